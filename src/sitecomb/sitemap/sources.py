"""Where the bytes come from: whatever `entries` accepts, or what a push parser was fed."""

import io
import os
import re
from typing import Protocol, TypeAlias

from sitecomb.core.errors import OptionsError, SitecombError

# Small enough that all of the parser, with this much text in hand, stays within 16 KiB.
_READ_SIZE = 3072
_SLICE_SIZE = 16_384

_ONE_LINE = re.compile(r"[^<\r\n]{1,4096}")
_URL = re.compile(r"\s*(?:https?://|www\.)\S*\s*")
_FILE_NAME = re.compile(r"(?!\s*[{\[])(?:.*\.\w{1,5}|[^\s/\\]*[/\\]\S*)")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


Document: TypeAlias = str | bytes | bytearray | memoryview
Source: TypeAlias = Document | os.PathLike[str] | Readable


class Inlet:
    """The first stage: a document, or one piece of it after another, handed on in slices."""

    def __init__(self, charset: str | None = None, slice_size: int = _SLICE_SIZE) -> None:
        self.charset = charset
        self.is_text = False
        """Whether the source was decoded already, so that its bytes are UTF-8 of our making."""
        self.ended = False
        self._slice_size = slice_size
        self._piece: Document = b""
        self._index = 0
        self._last = False

    def put(self, piece: Document, *, last: bool = False) -> None:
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
        """Let go of the input. A stream that the caller opened stays open."""
        self._piece = b""

    def _encode(self, text: str) -> bytes:
        self.is_text = True
        try:
            return text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            return text.encode(errors="surrogatepass")


class _StreamInlet(Inlet):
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
        if not isinstance(chunk, Document):
            raise OptionsError(
                f"read() gave {type(chunk).__name__}, not bytes or str: "
                "feed a SitemapParser to parse a stream that is asynchronous or does not block"
            )
        return self._encode(chunk) if isinstance(chunk, str) else bytes(chunk)


class _FileInlet(Inlet):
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


def inlet_for(source: Source) -> Inlet:
    if isinstance(source, str):
        _refuse_a_name(source)
    if isinstance(source, Document):
        # A slice of text may take several times its length once it is encoded.
        is_wide = isinstance(source, str) and not source.isascii()
        inlet = Inlet(slice_size=_READ_SIZE // 3 if is_wide else _READ_SIZE)
        inlet.put(source, last=True)
        return inlet
    if hasattr(source, "read") and not hasattr(source, "__fspath__"):
        return _StreamInlet(source)
    if isinstance(source, os.PathLike):
        return _FileInlet(os.fsdecode(source))
    raise OptionsError(
        f"cannot read a sitemap from {type(source).__name__}: "
        "pass the document as bytes or str, a pathlib.Path, or an open file"
    )


def _refuse_a_name(text: str) -> None:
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
