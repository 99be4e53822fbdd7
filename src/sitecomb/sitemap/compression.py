"""Gzip, known by its bytes: a .gz URL often arrives unpacked, and a .xml one packed twice."""

import re
import zlib
from typing import Protocol

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.settings import MAX_BYTES

_MAGIC = b"\x1f\x8b"
# Scripts leak blank lines and byte order marks ahead of compressed output too.
_LEAKED = re.compile(rb"[\s\xef\xbb\xbf]{0,64}")
_MAX_LAYERS = 4
_PIECE = 16_384
# Gzip makes a tiny or random file a little larger than it was.
_OVERHEAD = 65_536
# Beyond the protocol's size, gzip must be no tighter than this. One entry repeated is tighter.
MAX_RATIO = 250
MAX_MEMBERS = 200_000  # Some scripts append a member for each entry.
MAX_IDLE_BYTES = 2**20


class ByteStream(Protocol):
    ended: bool

    def read(self) -> bytes:
        """The next bytes. None at all means that it has `ended`, or that it must be fed."""


class Unpacker:
    """Takes off however many layers of gzip there are, and gives at most `max_bytes` bytes."""

    def __init__(self, stream: ByteStream, max_bytes: int, reporter: Reporter) -> None:
        self.ended = False
        self._stream = stream
        self._max_bytes = max_bytes
        self._reporter = reporter
        self._layers: list[_Gunzip] = []
        self._head: bytes | None = b""
        self._room = max_bytes

    @property
    def bytes_read(self) -> int:
        return self._max_bytes - max(self._room, 0)

    def read(self) -> bytes:
        data = b""
        if self._room >= 0:
            data = self._stream.read() if self._head is None else self._unwrap(self._head)
        if self._layers and self._is_bomb():
            self.ended = True
            message = f"stopped at gzip data that unpacks to more than {MAX_RATIO} times its size"
            self._reporter.cut("too-large", message)
            return b""
        if len(data) <= self._room:
            self._room -= len(data)
            self.ended = not data and self._stream.ended
            return data
        if self._room > 0:
            data, self._room = data[: self._room], -1
            return data
        self.ended, self._room = True, -1
        _report_too_large(self._reporter, self._max_bytes)
        return b""

    def _is_bomb(self) -> bool:
        unpacked = self.bytes_read
        return (
            unpacked > MAX_BYTES and self._room > 0 and unpacked > MAX_RATIO * self._layers[0].taken
        )

    def _unwrap(self, head: bytes) -> bytes:
        """Add layers to the stream until what comes out of it is no longer gzip."""
        while True:
            data = self._stream.read()
            head += data
            rest = _LEAKED.sub(b"", head[:128], count=1)
            if rest.startswith(_MAGIC) and len(self._layers) < _MAX_LAYERS:
                if start := head.index(_MAGIC):
                    self._reporter.repair("junk-before-root", "skipped blanks before the gzip data")
                self._stream = _Gunzip(self._stream, head[start:], self._max_bytes, self._reporter)
                self._layers.append(self._stream)
                head = b""
            elif rest.startswith(_MAGIC):
                raise NotASitemap(
                    f"not a sitemap: it is gzipped more than {_MAX_LAYERS} times over"
                )
            elif len(rest) >= len(_MAGIC) or self._stream.ended:
                self._head = None
                return head
            elif not data:
                self._head = head
                return b""


class _Gunzip:
    """One layer: any number of members, and then perhaps junk."""

    def __init__(self, stream: ByteStream, head: bytes, max_bytes: int, reporter: Reporter) -> None:
        self.ended = False
        self._stream = stream
        self._max_bytes = max_bytes
        self._reporter = reporter
        self._member = zlib.decompressobj(wbits=31)
        self._input = head
        self._damage: zlib.error | None = None
        # What goes in is counted too, as it can be endless and yet unpack to nothing.
        self.taken = len(head)
        self._given = 0
        self._members = 1

    def read(self) -> bytes:
        while not self.ended:
            if self._damage:
                self.ended = True
                self._reporter.cut("bad-gzip", f"the gzip data is damaged ({self._damage})")
            elif self._member.eof:
                if not self._next_member() and not self._take_input():
                    break
            elif piece := self._inflate():
                self._given += len(piece)
                return piece
            elif not (self._member.eof or self._damage or self._take_input()):
                break
        return b""

    def _take_input(self) -> bool:
        data = self._stream.read()
        self._input += data
        self.taken += len(data)
        if self.taken > self._max_bytes + _OVERHEAD:
            self.ended = True
            _report_too_large(self._reporter, self._max_bytes)
        elif self.taken > 2 * self._given + MAX_IDLE_BYTES:
            self._stop(f"{MAX_IDLE_BYTES:,} bytes of gzip data that unpack to nothing")
        elif self._stream.ended:
            self.ended = True
            if not self._member.eof:
                self._reporter.cut("cut-short", "the gzip data is cut short")
        return bool(data)

    def _stop(self, limit: str) -> None:
        self.ended = True
        self._reporter.cut("too-much-junk", f"stopped at the limit of {limit}")

    def _inflate(self) -> bytes:
        member, before = self._member, self._member.copy()
        try:
            piece = member.decompress(self._input, _PIECE)
        except zlib.error as error:
            self._damage = error
            return _salvage(before, self._input)
        self._input = member.unused_data if member.eof else member.unconsumed_tail
        return piece

    def _next_member(self) -> bool:
        """Act on what follows a member, and say whether enough of it had come."""
        self._input = self._input.lstrip(b"\0 \t\r\n")
        if self._input.startswith(_MAGIC):
            self._member = zlib.decompressobj(wbits=31)
            self._members += 1
            if self._members > MAX_MEMBERS:
                self._stop(f"{MAX_MEMBERS:,} gzip members")
        elif _MAGIC.startswith(self._input):
            return False
        else:
            self.ended = True
            self._reporter.repair("junk-after-root", "ignored what follows the gzip data")
        return True


def _salvage(member: "zlib._Decompress", data: bytes) -> bytes:
    """What unpacks before the damage. zlib discards all the output of a call that fails."""
    sound = bytearray()
    for index in range(len(data)):
        try:
            sound += member.decompress(data[index : index + 1])
        except zlib.error:
            break
    return bytes(sound)


def _report_too_large(reporter: Reporter, max_bytes: int) -> None:
    reporter.cut("too-large", f"stopped at the limit of {max_bytes:,} bytes after decompression")
