"""Page bodies to stored versions, by one set of options."""

import dataclasses
import functools
import hashlib
from concurrent.futures import Future

import msgspec
import zstandard

from sitecomb.content import EXTRACTOR_VERSION, convert
from sitecomb.options.content import ContentOptions
from sitecomb.pages.workers import Share, Workers
from sitecomb.store.rows import Extracted, StoredBody, pack_links


class Converted(msgspec.Struct):
    version: Extracted
    body: StoredBody
    links: bytes


class Converter:
    def __init__(self, workers: Workers, options: ContentOptions, agent: str = "sitecomb") -> None:
        chosen = {f.name: getattr(options, f.name) for f in dataclasses.fields(ContentOptions)}
        self.options_hash = hashlib.sha256(repr((EXTRACTOR_VERSION, chosen)).encode()).hexdigest()[
            :16
        ]
        """Versions of one recipe can be compared. Any other must be converted again first."""
        self._workers = workers
        self._share = Share()
        self._options = ContentOptions(**chosen)
        self._agent = agent

    def convert(
        self, url: str, html: bytes, content_type: str, robots_tags: list[str]
    ) -> Future[Converted]:
        return self._submit(url, StoredBody(content_type, robots_tags, b""), html)

    def convert_again(self, url: str, body: StoredBody) -> Future[Converted]:
        return self._submit(url, body, None)

    def _submit(self, url: str, body: StoredBody, html: bytes | None) -> Future[Converted]:
        task = functools.partial(
            _convert, url, body, html, self._options, self.options_hash, self._agent
        )
        return self._workers.submit(task, self._share)


def _convert(
    url: str,
    body: StoredBody,
    html: bytes | None,
    options: ContentOptions,
    options_hash: str,
    agent: str,
) -> Converted:
    """Runs in a worker, as does the packing of a new body and the unpacking of a stored one."""
    html = zstandard.decompress(body.packed) if html is None else html
    page = convert(
        html,
        url,
        options,
        content_type=body.content_type,
        robots_headers=body.robots_tags,
        agent=agent,
    )
    body.packed = body.packed or zstandard.compress(html)
    version = Extracted(
        page.fingerprint, options_hash, page.title, page.metadata, page.data, page.content
    )
    return Converted(version, body, pack_links(page.follow))
