"""Whatever `entries` accepts as a document, in small chunks."""

import os
import re
from collections.abc import Generator
from typing import Protocol, TypeAlias

from sitecomb.errors import OptionsError, SitecombError

# Small enough that a chunk, its text and the entry in hand stay within 16 KiB.
_CHUNK = 2560


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str] | Readable
Chunks: TypeAlias = Generator[bytes | str, None, None]

_ONE_WORD = re.compile(r"[^<\r\n]{1,4096}")
_URL = re.compile(r"(?i)\s*(?:https?://|www\.)\S*\s*")
_FILE_NAME = re.compile(r"(?!\s*[{\[])(?:.*\.\w{1,5}|[^\s/\\]*[/\\]\S*)")


def chunks_of(source: Source) -> Chunks:
    """Check `source` now, and read it when asked."""
    if isinstance(source, str):
        _refuse_a_name(source)
    if isinstance(source, str | bytes | bytearray | memoryview):
        return _slices(source)
    if isinstance(source, os.PathLike):
        return _file(source)
    if callable(getattr(source, "read", None)):
        return _stream(source, "the stream")
    raise OptionsError(
        f"cannot read a sitemap from {type(source).__name__}: "
        "pass the document as bytes or str, a pathlib.Path, or an open file"
    )


def _refuse_a_name(text: str) -> None:
    if not _ONE_WORD.fullmatch(text):
        return
    if _URL.fullmatch(text):
        raise OptionsError(
            f"{text!r} is a URL, and entries() fetches nothing: "
            "pass the document itself, or call sitecomb.urls() with the URL"
        )
    if _FILE_NAME.fullmatch(text) or os.path.exists(text):  # noqa: PTH110
        raise OptionsError(
            f"{text!r} looks like a file name, and a str is read as the document itself: "
            f"pass pathlib.Path({text!r}) or an open file"
        )


def _slices(document: str | bytes | bytearray | memoryview) -> Chunks:
    for start in range(0, len(document), _CHUNK):
        chunk = document[start : start + _CHUNK]
        yield chunk if isinstance(chunk, str) else bytes(chunk)


def _file(path: os.PathLike[str]) -> Chunks:
    name = os.fsdecode(path)
    try:
        file = open(path, "rb", buffering=0)  # noqa: PTH123, SIM115
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from error
    with file:
        yield from _stream(file, name)


def _stream(stream: Readable, name: str) -> Chunks:
    while True:
        try:
            chunk = stream.read(_CHUNK)
        except UnicodeError as error:
            raise SitecombError(f"cannot read {name}: open it in binary mode ({error})") from error
        except (OSError, EOFError, ValueError) as error:
            raise _unreadable(name, error) from error
        if not isinstance(chunk, str | bytes | bytearray | memoryview):
            raise OptionsError(
                f"read() gave {type(chunk).__name__}, not bytes or str: "
                "feed a SitemapParser to parse a stream that is asynchronous or does not block"
            )
        if not chunk:
            return
        yield from _slices(chunk)


def _unreadable(name: str, error: Exception) -> SitecombError:
    return SitecombError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}")
