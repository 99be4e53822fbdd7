"""A server's answer: as it arrives, and read whole."""

import re
import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import aiohttp
from multidict import CIMultiDictProxy

from sitecomb.errors import FetchError

_GZIP_MAGIC = b"\x1f\x8b"
_PIECE = 64 * 1024


@dataclass(frozen=True)
class Reply:
    """An answer with its whole body. `url` is where the redirects ended."""

    url: str
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    engine: str = "static"
    static_reason: str | None = None
    """Why it was rendered, if HTTP alone was tried first."""

    @property
    def content_type(self) -> str:
        return content_type_of(self.headers)


def content_type_of(headers: CIMultiDictProxy[str]) -> str:
    return re.sub(r"[^ -~]", "", headers.get("Content-Type", ""))


class Response:
    """An answer whose body is still to be read."""

    def __init__(self, url: str, raw: aiohttp.ClientResponse) -> None:
        self.url = url
        self.status = raw.status
        self.headers = raw.headers
        self.cookies = raw.cookies
        self._raw = raw

    async def chunks(self) -> AsyncIterator[bytes]:
        """The body, freed of its Content-Encoding in pieces of bounded size."""
        encoding = self.headers.get("Content-Encoding", "").strip().lower()
        if encoding in ("br", "zstd", "compress"):
            raise FetchError("encoding", f"the body is in {encoding}, which was not asked for")
        chunks: AsyncIterator[bytes] = self._raw.content.iter_chunked(_PIECE)
        for name in reversed(re.findall("gzip|deflate", encoding)[:3]):
            chunks = _inflate(chunks, may_be_raw=name == "deflate")
        async for chunk in chunks:
            yield chunk

    async def head(self, size: int) -> bytes:
        """At most the first `size` bytes of the body."""
        body = bytearray()
        async for chunk in self.chunks():
            body += chunk
            if len(body) >= size:
                break
        return bytes(body[:size])

    async def whole(self, limit: int) -> Reply:
        promised = self._raw.content_length or 0
        if promised > limit or len(body := await self.head(limit + 1)) > limit:
            message = f"the page is larger than {limit:,} bytes (--max-page-bytes)"
            raise FetchError("too-large", message, self.status)
        return Reply(self.url, self.status, self.headers, body)


async def _inflate(chunks: AsyncIterator[bytes], *, may_be_raw: bool) -> AsyncIterator[bytes]:
    """Trust the bytes, not the header: servers label plain bodies as gzip."""
    inflater = None
    plain = False
    pending = b""
    async for chunk in chunks:
        pending += chunk
        while len(pending) >= 2 or (pending and inflater and not inflater.eof):
            if not plain and (inflater is None or inflater.eof):
                if _is_compressed(pending):
                    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
                elif inflater:
                    return  # Caches append comments after the compressed data.
                elif may_be_raw and not pending.lstrip().startswith(b"<"):
                    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
                else:
                    plain = True
            if inflater is None:
                yield pending
                pending = b""
                continue
            try:
                yield inflater.decompress(pending, _PIECE)
            except zlib.error as error:
                raise FetchError("encoding", "the compressed body is corrupt") from error
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is None:
        yield pending
    elif not inflater.eof:
        yield inflater.flush()
        if not inflater.eof:
            raise FetchError("cut-short", "the compressed body stops part-way")


def _is_compressed(head: bytes) -> bool:
    is_zlib = head[0] == 0x78 and int.from_bytes(head[:2]) % 31 == 0
    return is_zlib or head.startswith(_GZIP_MAGIC)
