"""A server's response: as it arrives, and read whole."""

import asyncio
import re
import tempfile
import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Self

from multidict import CIMultiDict, CIMultiDictProxy

from sitecomb.core.errors import FetchError, unusable_temporary_folder
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.url_secrets import UrlSecrets
from sitecomb.net.framing import FramedResponse
from sitecomb.net.truncation import EDGE_BYTES, GZIP_MAGIC, EndCheck, has_end_tag

_PIECE = 64 * 1024
_HELD_IN_MEMORY = 2 * 2**20
# Compressed data that outweighs its content by this much is padding without end.
_MAX_PADDING = 256 * 1024


@dataclass(frozen=True)
class Response:
    """A response with its whole body. `url` is where the redirects ended."""

    url: str
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def content_type(self) -> str:
        return content_type_of(self.headers)

    @property
    def robots_headers(self) -> list[str]:
        return [value for value in self.headers.getall("X-Robots-Tag", ()) if value.isascii()]


def content_type_of(headers: CIMultiDictProxy[str]) -> str:
    return re.sub(r"[^ -~]", "", headers.get("Content-Type", ""))


class StreamingResponse:
    """A response whose body is still to be read. Keys that it repeats become placeholders."""

    def __init__(
        self, url: str, raw: FramedResponse, secrets: UrlSecrets, deadline: asyncio.Timeout
    ) -> None:
        self.url = url
        self.status = raw.status
        self.headers = raw.headers
        if secrets:
            hidden = ((name, secrets.hide(value)) for name, value in raw.headers.items())
            self.headers = CIMultiDictProxy(CIMultiDict(hidden))
        self.end_check: EndCheck | None = None
        self._raw = raw
        self._secrets = secrets
        self._deadline = deadline
        self._peeked = b""
        self._rest: AsyncIterator[bytes] | None = None

    def allow_time(self, seconds: float) -> None:
        """Give the rest of the body this long, in place of the request's time limit."""
        self._deadline.reschedule(asyncio.get_running_loop().time() + seconds)

    async def peek(self, size: int) -> bytes:
        """The first `size` bytes or more, which are given again to whoever reads the body."""
        self._rest = self.chunks()
        async for chunk in self._rest:
            self._peeked += chunk
            if len(self._peeked) >= size:
                break
        return self._peeked

    async def _resumed(self, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        yield self._peeked
        async for chunk in rest:
            yield chunk

    def chunks(self) -> AsyncIterator[bytes]:
        """The body, decompressed in pieces of bounded size."""
        if self._rest:
            return self._resumed(self._rest)
        if not self._secrets:
            return self._decoded()
        # A .gz sitemap is otherwise left to its parser, but the keys in it must be seen here.
        plain = _inflate(self._decoded(), may_be_raw=False, gzip_only=True)
        return self._secrets.hide_in_stream(plain)

    async def _decoded(self) -> AsyncIterator[bytes]:
        encoding = self.headers.get("Content-Encoding", "").strip().lower()
        if encoding in ("br", "zstd", "compress"):
            raise FetchError(Reason.ENCODING, f"the body is in {encoding}, which was not requested")
        content_type = content_type_of(self.headers).lower()
        layers = re.findall("gzip|deflate", encoding)[:3]
        chunks = self._as_sent()
        for name in reversed(layers):
            chunks = _inflate(chunks, may_be_raw=name == "deflate")
        if not layers and content_type.startswith(("text/html", "text/plain")):
            chunks = _inflate(chunks, may_be_raw=False, gzip_only=True)  # Caches lose the header.
        head, tail, size = b"", b"", 0
        async for chunk in chunks:
            head += chunk[: EDGE_BYTES - len(head)]
            tail = (tail + chunk[-EDGE_BYTES:])[-EDGE_BYTES:]
            size += len(chunk)
            yield chunk
        if self._raw.surplus and not has_end_tag(tail):
            raise FetchError(Reason.BAD_RESPONSE, "the body is longer than its Content-Length")
        if self.end_check:
            framed = "Content-Length" in self.headers or "Transfer-Encoding" in self.headers
            # Too little came to show whether it was gzip.
            framed &= not layers or size >= len(GZIP_MAGIC)
            self.end_check.require_whole(content_type, head, tail, size, framed=framed)

    async def _as_sent(self) -> AsyncIterator[bytes]:
        async for chunk in self._raw.content.iter_chunked(_PIECE):
            yield chunk
        if self._raw.surplus:
            yield self._raw.surplus

    async def discard(self) -> None:
        """For a caller that needs only the status."""

    async def head(self, size: int) -> bytes:
        """At most the first `size` bytes of the body."""
        body = bytearray()
        async for chunk in self.chunks():
            body += chunk
            if len(body) >= size:
                break
        return bytes(body[:size])

    async def whole(self, limit: int) -> Response:
        if (self._raw.content_length or 0) <= limit:
            # Several pages without end, side by side, would each fill memory up to the limit.
            with Spool(_HELD_IN_MEMORY) as spool:
                held, size = [], 0  # To join them once is much quicker than to grow a buffer.
                async for chunk in self.chunks():
                    if (size := size + len(chunk)) > limit:
                        break
                    held.append(chunk)
                    if size > _HELD_IN_MEMORY:
                        spool.write(b"".join(held))
                        held.clear()
                else:
                    body = spool.read(0, size) if spool.size else b"".join(held)
                    return Response(self.url, self.status, self.headers, body)
        message = Message("the page is larger than {:,} bytes", limit, hint=" ({max_page_bytes})")
        raise FetchError(Reason.TOO_LARGE, message, self.status)


async def _inflate(
    chunks: AsyncIterator[bytes], *, may_be_raw: bool, gzip_only: bool = False
) -> AsyncIterator[bytes]:
    """Trust the bytes, not the header: servers label plain bodies as gzip."""
    inflater = None
    plain = False
    pending = b""
    padding = 0
    async for chunk in chunks:
        if padding > _MAX_PADDING:
            raise FetchError(Reason.ENCODING, "the compressed body goes on without content")
        pending += chunk
        padding += 0 if plain else len(chunk)
        while len(pending) >= 2 or (pending and inflater and not inflater.eof):
            if not plain and (inflater is None or inflater.eof):
                if pending.startswith(GZIP_MAGIC) or (not gzip_only and _is_zlib(pending)):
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
                piece = inflater.decompress(pending, _PIECE)
            except zlib.error as error:
                raise FetchError(Reason.ENCODING, "the compressed body is corrupt") from error
            padding = max(0, padding - 2 * len(piece))
            yield piece
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is None:
        yield pending
    elif not inflater.eof:
        yield inflater.flush()
        if not inflater.eof:
            raise FetchError(Reason.CUT_SHORT, "the compressed body is truncated")


def _is_zlib(head: bytes) -> bool:
    return head[0] == 0x78 and int.from_bytes(head[:2]) % 31 == 0


class Spool:
    """A body that is kept in memory while it is small, and then in a temporary file."""

    def __init__(self, held_in_memory: int) -> None:
        self.size = 0
        self._file = tempfile.SpooledTemporaryFile(held_in_memory)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def clear(self) -> None:
        self._file.truncate(0)
        self.size = 0

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def write(self, chunk: bytes) -> None:
        try:
            self._file.seek(self.size)
            self.size += self._file.write(chunk)
        except OSError as error:
            raise unusable_temporary_folder(error.strerror) from error
