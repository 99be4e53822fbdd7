"""CSV that a spreadsheet opens correctly, with formula injection escaped."""

import codecs
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from sitecomb.output.columns import OutputColumn, Record, row_of
from sitecomb.output.text import as_text, encodable, percent_encoded
from sitecomb.output.writers import Writer

# OWASP's list, with the full-width forms. Some spreadsheets trim a cell before they look at it.
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff]*[=+\-@＝＋－＠]")
# In locales where Excel splits on semicolons, it ignores a quote that follows a comma, so a cell
# begins after each semicolon and line break. Markdown lists begin with -, so text that starts
# with +, - or @ is escaped only if it could do harm.
_FORMULA_INSIDE = re.compile(
    r"""([;\r\n]) (?= [ \t\xa0"]* (?:
        [=＝]
        | [+\-@＋－＠] (?!\ *`) (?:
            [^;\r\n]* \w\(                  # It calls a function,
            | (?=[^;\r\n]*\|) [^;\r\n]* !   # or another program.
        )
    ))""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_DELIMITER = re.compile(r'[",;\t\r\n]')
# A fast path: nearly every cell in a list of URLs needs no escaping.
_HARMLESS = re.compile(r"[A-Za-z][\w:/.?=&%+~#@ -]*", re.ASCII)


class CsvWriter(Writer):
    """A header, then a row for each record."""

    def __init__(self, stream: BinaryIO, columns: Sequence[OutputColumn]) -> None:
        self._stream = stream
        self._columns = columns
        # Excel needs the BOM to read a file as UTF-8, but it confuses programs that read a pipe.
        bom = codecs.BOM_UTF8 if stream.seekable() else b""
        self._unsent_header = bom + _line(column.name for column in columns)

    def write(self, record: Record) -> None:
        self._stream.write(self._unsent_header + _line(row_of(record, self._columns)))
        self._unsent_header = b""

    def finish(self) -> None:
        self._stream.write(self._unsent_header)


def _line(row: Iterable[object]) -> bytes:
    # Readers skip an empty line, so a lone empty cell is quoted.
    line = ",".join(["" if value is None else _cell(value) for value in row]) or '""'
    if '"' in line:
        line = _FORMULA_INSIDE.sub(r"\1'", line)
    return line.encode() + b"\r\n"


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value if _HARMLESS.fullmatch(value) else _text_cell(value)
    if isinstance(value, (list, dict)):
        return _text_cell(as_text(value)) if value else ""
    return as_text(value)


def _text_cell(text: str) -> str:
    text = _CONTROL.sub(percent_encoded, encodable(text))
    if _FORMULA.match(text):
        return _quoted("'" + text)
    # The quotes tell an identifier such as 007 from a number, for readers that use them.
    return _quoted(text) if text[:1].isdigit() or _DELIMITER.search(text) else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
