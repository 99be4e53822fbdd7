"""Reading a user's text file, whatever its encoding."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from sitecomb.core.errors import OptionsError

NOT_UNICODE = "has non-ASCII characters in an unknown encoding; save the file as UTF-8"
# Only ASCII is trusted in a legacy code page, so cp1252 can stand in for all of them.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class FileText(NamedTuple):
    """The text of a file, with line feeds as its line ends."""

    text: str
    is_unicode: bool

    def is_certain(self, part: str) -> bool:
        """A legacy code page is only ever a guess, which could turn one host into another."""
        return part.isascii() or (self.is_unicode and "\ufffd" not in part)


def read_text(path: str) -> FileText:
    """`-` is standard input."""
    import chardet  # Slow to import, and most commands read no such file.

    try:
        raw = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise OptionsError(f"cannot read {path}: {error.strerror}") from error
    except RuntimeError as error:
        raise OptionsError(f"cannot read {path}: there is no such home folder") from error
    # Not charset_normalizer, which takes some short, valid UTF-8 files for a Korean code page.
    found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw) + 1)
    if not (encoding := found["encoding"]):
        raise OptionsError(f"{path} is not plain text; save it as text or CSV, in UTF-8")
    text = re.sub(r"\r\n?", "\n", raw.decode(encoding, "replace")).lstrip("\ufeff")
    return FileText(text, encoding.lower().startswith("utf"))
