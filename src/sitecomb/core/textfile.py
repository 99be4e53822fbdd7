"""Reading a user's text file, whatever its encoding."""

import contextlib
import io
import itertools
import shutil
import tempfile
from collections.abc import Iterator
from os import PathLike
from typing import BinaryIO, NamedTuple

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.workbook import open_list

NOT_UNICODE = "has non-ASCII characters in an unknown encoding; save the file as UTF-8"

# Unicode, and the code pages in which Windows saves text.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (932, 949, 950, *range(1250, 1258))),
    "gb18030",
)
_SAMPLED_LINES = 1000


class TextFile(NamedTuple):
    """An open text file, with line feeds as its line ends."""

    stream: "io.TextIOWrapper[BinaryIO]"
    name: str

    @property
    def is_unicode(self) -> bool:
        return self.stream.encoding.lower().startswith(("utf", "ascii"))

    def is_certain(self, part: str) -> bool:
        """A legacy code page is only ever a guess, which could turn one host into another."""
        return part.isascii() or (self.is_unicode and "\ufffd" not in part)

    def lines(self) -> Iterator[str]:
        return (line.removesuffix("\n").lstrip("\ufeff") for line in self.stream)


@contextlib.contextmanager
def open_bytes(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A copy of the file that can be read twice. `-` is standard input, and a workbook is CSV."""
    with tempfile.TemporaryFile() as copy:
        try:
            with open_list(None if path == "-" else path) as file:
                shutil.copyfileobj(file, copy)
        except SitecombError as error:  # Here the file is the value of an option.
            raise OptionsError(error.message) from error
        copy.seek(0)
        yield copy


@contextlib.contextmanager
def decoded(file: BinaryIO, name: str) -> Iterator[TextFile]:
    import chardet  # Slow to import, and most commands read no such file.

    sample = b"".join(itertools.islice(file, _SAMPLED_LINES))
    if b"\0" not in sample:  # A code page shows only in the lines that are not ASCII.
        file.seek(0)
        telling = (line for line in file if not line.isascii())
        sample = b"".join(itertools.islice(telling, _SAMPLED_LINES)) or sample
    # Not charset_normalizer, which takes some short, valid UTF-8 files for a Korean code page.
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)
    if not (encoding := found["encoding"]):
        raise OptionsError(f"{name} is not plain text; save it as text or CSV, in UTF-8")
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as stream:
        yield TextFile(stream, name)


@contextlib.contextmanager
def open_text(path: str) -> Iterator[TextFile]:
    with open_bytes(path) as file, decoded(file, path) as text:
        yield text
