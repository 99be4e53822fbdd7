"""The parser's input: bytes from memory, a stream or a file, with any gzip removed."""

import io
import os
import re
import zlib
from typing import Protocol, TypeAlias

from sitecomb.core.errors import NotASitemap, OptionsError, SitecombError
from sitecomb.sitemap.limits import MAX_BYTES
from sitecomb.sitemap.reporting import Reporter

# Small enough to keep the whole parser within 16 KiB of memory.
_READ_SIZE = 3072
_SLICE_SIZE = 16_384

_ONE_LINE = re.compile(r"[^<\r\n]{1,4096}")
_URL = re.compile(r"\s*(?:https?://|www\.)\S*\s*")
_FILE_NAME = re.compile(r"(?!\s*[{\[])(?:.*\.\w{1,5}|[^\s/\\]*[/\\]\S*)")


SitemapData: TypeAlias = str | bytes | bytearray | memoryview


_MAGIC = b"\x1f\x8b"
# Scripts print stray blank lines and byte order marks before compressed output too.
_LEADING_JUNK = re.compile(rb"[\s\xef\xbb\xbf]{0,64}")
_MAX_LAYERS = 4  # Real sites have up to two.
_OUTPUT_SIZE = 16_384
# Gzip makes a tiny or random file a little larger than it was.
_OVERHEAD = 65_536
# Past the protocol's size limit, a higher compression ratio is treated as a gzip bomb.
MAX_RATIO = 250
MAX_MEMBERS = 200_000  # Some scripts append a member for each entry.
MAX_IDLE_BYTES = 2**20  # Gzip data can be endless and still produce no output.


class Readable(Protocol):
    """A file or any other object with `read`."""

    def read(self, size: int, /) -> bytes | str: ...


SitemapSource: TypeAlias = SitemapData | os.PathLike[str] | Readable


class ByteSource:
    """The first stage: holds a document, or its latest chunk, and returns it in slices."""

    def __init__(self, charset: str | None = None, slice_size: int = _SLICE_SIZE) -> None:
        self.charset = charset
        self.is_text = False
        """Whether the source was `str`, so that its bytes are known to be UTF-8."""
        self.ended = False
        self._slice_size = slice_size
        self._piece: SitemapData = b""
        self._index = 0
        self._last = False

    def put(self, piece: SitemapData, *, last: bool = False) -> None:
        self._piece, self._index, self._last = piece, 0, last

    def read(self) -> bytes:
        start = self._index
        self._index += self._slice_size
        chunk = self._piece[start : self._index]
        if self._index >= len(self._piece):
            self._piece = b""
        self.ended = self._last and not chunk
        return self._encode(chunk) if isinstance(chunk, str) else bytes(chunk)

    def close(self) -> None:
        """Release the input. A stream that the caller opened stays open."""
        self._piece = b""

    def _encode(self, text: str) -> bytes:
        self.is_text = True
        try:
            return text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            return text.encode(errors="surrogatepass")


class _StreamSource(ByteSource):
    """Reads from the caller's stream."""

    def __init__(self, stream: Readable) -> None:
        super().__init__()
        self._stream = stream

    def read(self) -> bytes:
        try:
            chunk = self._stream.read(_READ_SIZE)
        except (OSError, EOFError, ValueError) as error:
            raise _unreadable("the stream", error) from error
        self.ended = not chunk
        if isinstance(chunk, bytes):
            return chunk
        if not isinstance(chunk, SitemapData):
            raise OptionsError(
                f"read() gave {type(chunk).__name__}, not bytes or str: "
                "feed a SitemapParser to parse a stream that is asynchronous or does not block"
            )
        return self._encode(chunk) if isinstance(chunk, str) else bytes(chunk)


class _FileSource(ByteSource):
    """Opens its file at the first read, so that an iterator that is never used leaks nothing."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path
        self._file: io.FileIO | None = None

    def read(self) -> bytes:
        try:
            self._file = self._file or io.FileIO(self._path)
            chunk = self._file.read(_READ_SIZE)
        except (OSError, ValueError) as error:
            raise _unreadable(self._path, error) from error
        self.ended = not chunk
        return chunk

    def close(self) -> None:
        if self._file:
            self._file.close()


def open_source(source: SitemapSource) -> ByteSource:
    if isinstance(source, str):
        _reject_url_or_path(source)
    if isinstance(source, SitemapData):
        # A slice of text may take several times its length once it is encoded.
        is_wide = isinstance(source, str) and not source.isascii()
        data = ByteSource(slice_size=_READ_SIZE // 3 if is_wide else _READ_SIZE)
        data.put(source, last=True)
        return data
    if hasattr(source, "read") and not hasattr(source, "__fspath__"):
        return _StreamSource(source)
    if isinstance(source, os.PathLike):
        return _FileSource(os.fsdecode(source))
    raise OptionsError(
        f"cannot read a sitemap from {type(source).__name__}: "
        "pass the document as bytes or str, a pathlib.Path, or an open file"
    )


def _reject_url_or_path(text: str) -> None:
    if not _ONE_LINE.fullmatch(text):
        return
    if _URL.fullmatch(text.lower()):
        raise OptionsError(
            f"{text!r} is a URL, and entries() fetches nothing: "
            "pass the document itself, or call sitecomb.urls() with the URL"
        )
    if _FILE_NAME.fullmatch(text) or os.path.exists(text):  # noqa: PTH110
        raise OptionsError(
            f"{text!r} looks like a file name, and a str is read as the document itself: "
            f"pass pathlib.Path({text!r}) or an open file"
        )


def _unreadable(name: str, error: Exception) -> SitecombError:
    advice = "; open it in binary mode" if isinstance(error, UnicodeError) else ""
    return SitecombError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}{advice}")


class ByteStream(Protocol):
    """A stage that produces bytes."""

    ended: bool

    def read(self) -> bytes:
        """The next bytes. Empty if the input has `ended`, or if more is needed."""


class Gunzip:
    """Removes any layers of gzip, and returns at most `max_bytes` bytes.

    Gzip is detected by its bytes: a .gz URL often arrives decompressed, and a .xml one gzipped.
    """

    def __init__(self, stream: ByteStream, max_bytes: int, reporter: Reporter) -> None:
        self.ended = False
        self._stream = stream
        self._max_bytes = max_bytes
        self._reporter = reporter
        self._layers: list[_GzipLayer] = []
        self._head: bytes | None = b""
        self._remaining = max_bytes

    @property
    def bytes_read(self) -> int:
        return self._max_bytes - max(self._remaining, 0)

    def read(self) -> bytes:
        data = b""
        if self._remaining >= 0:
            data = self._stream.read() if self._head is None else self._unwrap(self._head)
        if self._layers and self._is_bomb():
            self.ended = True
            message = f"stopped at gzip data that unpacks to more than {MAX_RATIO} times its size"
            self._reporter.truncate("too-large", message)
            return b""
        if len(data) <= self._remaining:
            self._remaining -= len(data)
            self.ended = not data and self._stream.ended
            return data
        if self._remaining > 0:
            data, self._remaining = data[: self._remaining], -1
            return data
        self.ended, self._remaining = True, -1
        _report_too_large(self._reporter, self._max_bytes)
        return b""

    def _is_bomb(self) -> bool:
        unpacked = self.bytes_read
        return (
            unpacked > MAX_BYTES
            and self._remaining > 0
            and unpacked > MAX_RATIO * self._layers[0].bytes_in
        )

    def _unwrap(self, head: bytes) -> bytes:
        """Add layers to the stream until what comes out of it is no longer gzip."""
        while True:
            data = self._stream.read()
            head += data
            rest = _LEADING_JUNK.sub(b"", head[:128], count=1)
            if rest.startswith(_MAGIC) and len(self._layers) < _MAX_LAYERS:
                if start := head.index(_MAGIC):
                    self._reporter.repair(
                        "junk-before-root", "skipped white space before the gzip data"
                    )
                self._stream = _GzipLayer(
                    self._stream, head[start:], self._max_bytes, self._reporter
                )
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


class _GzipLayer:
    """Decompresses one layer: any number of members, possibly followed by junk."""

    def __init__(self, stream: ByteStream, head: bytes, max_bytes: int, reporter: Reporter) -> None:
        self.ended = False
        self._stream = stream
        self._max_bytes = max_bytes
        self._reporter = reporter
        self._member = zlib.decompressobj(wbits=31)
        self._input = head
        self._damage: zlib.error | None = None
        # The input is counted too, because it can be endless and produce no output.
        self.bytes_in = len(head)
        self._bytes_out = 0
        self._members = 1

    def read(self) -> bytes:
        while not self.ended:
            if self._damage:
                self.ended = True
                self._reporter.truncate("bad-gzip", f"the gzip data is damaged ({self._damage})")
            elif self._member.eof:
                if not self._next_member() and not self._take_input():
                    break
            elif piece := self._inflate():
                self._bytes_out += len(piece)
                return piece
            elif not (self._member.eof or self._damage or self._take_input()):
                break
        return b""

    def _take_input(self) -> bool:
        data = self._stream.read()
        self._input += data
        self.bytes_in += len(data)
        if self.bytes_in > self._max_bytes + _OVERHEAD:
            self.ended = True
            _report_too_large(self._reporter, self._max_bytes)
        elif self.bytes_in > 2 * self._bytes_out + MAX_IDLE_BYTES:
            self._stop(f"{MAX_IDLE_BYTES:,} bytes of gzip data that unpack to nothing")
        elif self._stream.ended:
            self.ended = True
            if not self._member.eof:
                self._reporter.truncate("cut-short", "the gzip data is cut short")
        return bool(data)

    def _stop(self, limit: str) -> None:
        self.ended = True
        self._reporter.truncate("too-much-junk", f"stopped at the limit of {limit}")

    def _inflate(self) -> bytes:
        member, before = self._member, self._member.copy()
        try:
            piece = member.decompress(self._input, _OUTPUT_SIZE)
        except zlib.error as error:
            self._damage = error
            return _salvage(before, self._input)
        self._input = member.unused_data if member.eof else member.unconsumed_tail
        return piece

    def _next_member(self) -> bool:
        """Handle what follows a member. False if more input is needed."""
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
    """The output before the corrupt data. zlib discards all the output of a call that fails."""
    recovered = bytearray()
    for index in range(len(data)):
        try:
            recovered += member.decompress(data[index : index + 1])
        except zlib.error:
            break
    return bytes(recovered)


def _report_too_large(reporter: Reporter, max_bytes: int) -> None:
    reporter.truncate(
        "too-large", f"stopped at the limit of {max_bytes:,} bytes after decompression"
    )
