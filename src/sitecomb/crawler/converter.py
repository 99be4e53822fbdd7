"""Page bodies to stored versions, off the event loop."""

import asyncio
import dataclasses
import hashlib
import zlib
from concurrent.futures import ThreadPoolExecutor

import msgspec

from sitecomb.content import EXTRACTOR_VERSION, convert
from sitecomb.errors import ExtractError
from sitecomb.net.response import Reply
from sitecomb.options.content import ContentOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.rows import Body, Version, pack_links


class Converted(msgspec.Struct):
    version: Version
    body: Body
    links: bytes


class Converter:
    def __init__(self, options: CrawlOptions) -> None:
        chosen = {f.name: getattr(options, f.name) for f in dataclasses.fields(ContentOptions)}
        self._options = ContentOptions(**chosen)
        self._agent = options.user_agent.partition("/")[0]
        self.recipe = hashlib.sha256(repr((EXTRACTOR_VERSION, chosen)).encode()).hexdigest()[:16]
        """Versions of one recipe can be compared. Any other must be converted again first."""
        self._thread = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    async def convert(self, reply: Reply) -> Converted:
        tags = [tag for tag in reply.headers.getall("X-Robots-Tag", ()) if tag.isascii()]
        return await self._run(reply.url, Body(reply.content_type, tags, b""), reply.body)

    async def convert_again(self, url: str, body: Body) -> Converted:
        return await self._run(url, body, zlib.decompress(body.packed))

    async def _run(self, url: str, body: Body, html: bytes) -> Converted:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._convert, url, body, html)

    def _convert(self, url: str, body: Body, html: bytes) -> Converted:
        try:
            page = convert(
                html,
                url,
                self._options,
                content_type=body.content_type,
                robots_headers=body.robots_tags,
                agent=self._agent,
            )
        except ExtractError:
            raise
        except Exception as error:  # A bug that one page meets must cost only that page.
            raise ExtractError(f"the conversion failed: {error!r}") from error
        body.packed = body.packed or zlib.compress(html, 1)
        version = Version(
            page.fingerprint, self.recipe, page.title, page.metadata, page.data, page.content
        )
        return Converted(version, body, pack_links(page.follow))
