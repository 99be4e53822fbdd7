"""Text files as people's editors and spreadsheets save them."""

import codecs
import re
import sys
from pathlib import Path

from sitecomb.core.errors import OptionsError

NOT_UNICODE = "has letters in an unknown encoding; save the file as UTF-8"

# Windows' code pages agree on these, and on no letter.
_OF_ONE_CODE_PAGE = re.compile("[^\0-\x7f\xa0“”‘’•]")
# PowerShell's `>>` appends UTF-16 to a file in any encoding. Zeros after a word only pad it.
_ZEROS_IN_A_WORD = re.compile(r"\w\0++\w")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: str) -> str:
    """`-` is standard input. Lines end in a line feed, whatever they ended in.

    A letter in a legacy code page becomes U+FFFD: harmless in a note, and never a wrong host.
    """
    try:
        raw = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise OptionsError(f"cannot read {path}: {error.strerror}") from error
    except RuntimeError as error:
        raise OptionsError(f"cannot read {path}: there is no such home folder") from error
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise OptionsError(f"{path} is a workbook or an archive; save it as text or CSV")
    try:
        text = raw.decode(_encoding(raw))
    except UnicodeDecodeError:
        text = _OF_ONE_CODE_PAGE.sub("\ufffd", raw.decode("cp1252", "replace"))
    if _ZEROS_IN_A_WORD.search(text):
        raise OptionsError(f"{path} mixes encodings or is not text; save it as UTF-8")
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    if b"\0" in raw[:2]:
        return "utf-16-be" if raw[0] == 0 else "utf-16-le"
    return "utf-8"
