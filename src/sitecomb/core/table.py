"""A streaming reader for lists and CSV tables, as people and spreadsheets save them.

It finds the header and the separator, and splits the rows. What a cell means is up to the caller.
"""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

SEPARATORS = "\t;|,"
"""In order of preference, as the later ones are more common inside a cell."""
CELL_PADDING = (
    " \n\t\r\v\f\0\x1a\x85\xa0\u2002\u2003\u2009\u200b\u2028\u2029\u202f\u3000\ufeff"
    "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
)
"""White space, and the invisible characters that come with pasted text."""

_EMPTY_ROW = CELL_PADDING + SEPARATORS + '"-=:'
# An unclosed quote must not take unbounded memory. The rest of a longer row is dropped.
_MAX_ROW_LENGTH = 100_000
# `#` can also be the heading of a column of numbers, and `#1` or `#A-12` one of those numbers.
_COMMENT = re.compile(rf'"?#(?!(?:[A-Z-]*\d[A-Z\d-]*)?[ "]*[{SEPARATORS}])')
_EXCEL_SEPARATOR_LINE = re.compile(rf'"?sep=([{SEPARATORS}])"?')

Headings = Mapping[str, Sequence[str]]
"""For each field, patterns for its heading, best first. A header must have the first field."""


class TableHeader(NamedTuple):
    """What a header row says about the rows below it."""

    width: int
    columns: dict[str, int]
    """The column of each field that the table has."""


class TableRow(NamedTuple):
    """One row, which a quoted cell may spread over several lines."""

    line: int
    """The number of its first line."""
    text: str
    cells: list[str]
    """The whole line if no separator is known. Empty if a stray quote made the row unreadable."""
    is_header: bool = False
    is_comment: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class TableReader:
    """Turns lines into rows, one line at a time.

    A URL can contain commas and semicolons, so lines are not split until the separator is known:
    from the caller, from Excel's `sep=` line or from a header. A line that has a cell for which
    `is_data` is true is never a header.
    """

    def __init__(
        self, headings: Headings, is_data: Callable[[str], object], separator: str = ""
    ) -> None:
        self.separator = separator
        self.header: TableHeader | None = None
        self.open_row = ""
        """The start of a row whose quoted cell continues on the next line."""
        self._headings = headings
        self._is_data = is_data
        self._candidates = separator or SEPARATORS
        self._line = self._first_line = 0

    def read(self, line: str, *, may_be_header: bool) -> TableRow | None:
        """The row that this line completes. None for an empty or unfinished row."""
        self._line += 1
        if self.open_row:
            self.open_row = f"{self.open_row}\n{line}"[:_MAX_ROW_LENGTH]
            cells, is_open = _parse(f'"{line.rstrip()}', self.separator, strict=True)
            if is_open:
                return None
            if not cells:  # This quote opens a later row's cell, so the first one was stray.
                return self.close()
        else:
            self._first_line = self._line
        text, self.open_row = self.open_row or line, ""
        if may_be_header and (declared := _EXCEL_SEPARATOR_LINE.fullmatch(text)):
            self.separator = self._candidates = declared[1]
            return None
        is_comment = bool(_COMMENT.match(text.lstrip(CELL_PADDING)))
        is_header = may_be_header and not is_comment and self._read_header(text)
        cells, is_open = _parse(text, self.separator)
        if is_open and not is_comment and text == line:
            self.open_row = text
        elif text.strip(_EMPTY_ROW):
            return TableRow(self._first_line, text, cells, is_header, is_comment)
        return None

    def close(self) -> TableRow | None:
        """The last row, with no cells, if its quote was never closed."""
        text, self.open_row = self.open_row, ""
        return TableRow(self._first_line, text, []) if text else None

    def _read_header(self, text: str) -> bool:
        """A title can look like a header, so a later header replaces it unless it is narrower."""
        key, is_header = next(iter(self._headings)), False
        for separator in [each for each in reversed(self._candidates) if each in text] or [""]:
            cells = split_cells(text, separator)
            if self.header and len(cells) < self.header.width:
                continue
            columns = {
                field: found[0]
                for field, patterns in self._headings.items()
                if (found := find_columns(cells, patterns))
            }
            if key not in columns or "://" in text or any(map(self._is_data, cells)):
                continue
            # "Pages, May 2026" is a title, but "Name, URL" is a header.
            is_prose = separator and f"{separator} " in text and len(columns) == 1
            if not is_prose or find_columns(cells, self._headings[key][:1]):
                self.header, is_header = TableHeader(len(cells), columns), True
                self.separator = separator if len(cells) > 1 else self.separator
        return is_header


def find_columns(headings: Sequence[str], patterns: Iterable[str]) -> list[int]:
    """The columns whose heading matches, best first. Case, spaces and punctuation are ignored."""
    names = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    return [at for each in patterns for at, name in enumerate(names) if re.fullmatch(each, name)]


def split_cells(text: str, separator: str) -> list[str]:
    return _parse(text, separator)[0]


def _parse(text: str, separator: str, *, strict: bool = False) -> tuple[list[str], bool]:
    """The cells, and whether the text ends inside quotes: only then does `csv` take a next line."""
    if not separator:
        return [text.strip(CELL_PADDING)], False
    reader = csv.reader([text, '"'], delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return [cell.strip(CELL_PADDING) for cell in next(reader)], reader.line_num > 1
    except csv.Error:  # A misplaced quote or line end, or a cell over the module's size limit.
        return [], False
