"""Gzip, known by its bytes: a .gz URL often arrives unpacked, and a .xml one packed twice."""

import re
import zlib
from collections.abc import Iterator

from sitecomb.sitemap.reporting import Halt, Reporter

_MAGIC = b"\x1f\x8b"
# Scripts leak blank lines and byte order marks ahead of compressed output too.
_LEAKED = re.compile(rb"[\s\xef\xbb\xbf]{0,64}")
_MAX_LAYERS = 4
_PIECE = 16_384
# Gzip makes a tiny or random file a little larger than it was.
_OVERHEAD = 65_536


class Unpacker:
    """Takes off however many layers of gzip there are, and yields at most `max_bytes` bytes."""

    def __init__(self, max_bytes: int, reporter: Reporter, layer: int = 0) -> None:
        self._max_bytes = max_bytes
        self._reporter = reporter
        self._layer = layer
        self._head: bytes | None = b""
        self._gzip: _Gzip | None = None
        self._room = max_bytes

    def feed(self, data: bytes, final: bool = False) -> Iterator[bytes]:
        if self._head is not None:
            data = self._recognise(self._head + data, final)
        # Every layer is counted, as an inner one can be endless and yet unpack to nothing.
        allowed = data[: self._room]
        self._room -= len(allowed)
        if self._gzip:
            yield from self._gzip.feed(allowed, final)
        elif allowed:
            yield allowed
        if len(allowed) < len(data):
            message = f"stopped at the limit of {self._max_bytes:,} bytes after decompression"
            raise Halt("too-large", message)

    def _recognise(self, head: bytes, final: bool) -> bytes:
        rest = _LEAKED.sub(b"", head[:128], count=1)
        if len(rest) < len(_MAGIC) and not final:
            self._head = head
            return b""
        self._head = None
        if not rest.startswith(_MAGIC):
            return head
        if self._layer == _MAX_LAYERS:
            raise Halt("bad-gzip", f"the file has more than {_MAX_LAYERS} layers of gzip")
        if start := head.index(_MAGIC):
            self._reporter.repair("junk-before-root", "skipped blank space before the gzip data")
        inner = Unpacker(self._max_bytes, self._reporter, self._layer + 1)
        self._gzip = _Gzip(inner, self._reporter)
        self._room += _OVERHEAD
        return head[start:]


class _Gzip:
    """One layer: any number of members, and then perhaps junk."""

    def __init__(self, inner: Unpacker, reporter: Reporter) -> None:
        self._inner = inner
        self._reporter = reporter
        self._member = zlib.decompressobj(wbits=31)
        self._between = b""
        self._ended = False

    def feed(self, data: bytes, final: bool) -> Iterator[bytes]:
        for piece in self._inflate(data):
            yield from self._inner.feed(piece)
        if final:
            if not self._member.eof:
                raise Halt("cut-short", "the gzip data is cut short")
            yield from self._inner.feed(b"", final=True)

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        while not self._ended:
            if self._member.eof and not (data := self._next_member(data)):
                return
            before = self._member.copy()
            try:
                piece = self._member.decompress(data, _PIECE)
            except zlib.error as error:
                yield _salvage(before, data)
                raise Halt("bad-gzip", f"the gzip data is damaged ({error})") from error
            yield piece
            if self._member.eof:
                data = self._member.unused_data
            elif not (data := self._member.unconsumed_tail) and len(piece) < _PIECE:
                return

    def _next_member(self, data: bytes) -> bytes:
        data = (self._between + data).lstrip(b"\0 \t\r\n")
        self._between = b""
        if data.startswith(_MAGIC):
            self._member = zlib.decompressobj(wbits=31)
            return data
        if _MAGIC.startswith(data):
            self._between = data
        else:
            self._ended = True
            self._reporter.repair("junk-after-root", "ignored what follows the gzip data")
        return b""


def _salvage(member: "zlib._Decompress", data: bytes) -> bytes:
    """What unpacks before the damage. zlib discards all the output of a call that fails."""
    sound = bytearray()
    for index in range(len(data)):
        try:
            sound += member.decompress(data[index : index + 1])
        except zlib.error:
            break
    return bytes(sound)
