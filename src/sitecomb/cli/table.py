"""The rows of a typed list or a spreadsheet's CSV, less comments and decoration."""

import csv
import io
import re
from typing import NamedTuple

from sitecomb.sitemap.rows import CELL_PADDING

_SEPARATORS = "\t;,|"
_PADDING = CELL_PADDING + "'\"“”‘’<>`"
# `#` alone heads a column of numbers, and `#1` is one of them.
_COMMENT = re.compile(r"\s*(?:#(?!\d*\s*$)|```)")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_MARKDOWN_LINK = re.compile(r"^\[[^\]]*\]\((\S+)\)$")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def readings(text: str) -> tuple[dict[str | None, list[Row]], csv.Error | None]:
    """The rows under each separator that can read them, or under none; and why another cannot."""
    text = re.sub(r'\Asep=.|(?<=")[ \xa0]+$', "", text, flags=re.MULTILINE)
    tables, fault = {}, None
    for separator in (None, *(each for each in _SEPARATORS if each in text)):
        try:
            tables[separator] = _split(text, separator or "\0")
        except csv.Error as error:
            fault = fault or error
    return tables, fault


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows = (
        Row(reader.line_num, [_bare(cell) for cell in row])
        for row in reader
        if row and not _COMMENT.match(row[0])
    )
    # A row of dashes is a rule.
    return [row for row in rows if any(cell.strip("-=:") for cell in row.cells)]


def _bare(cell: str) -> str:
    cell = re.split(r"(?:^|\s)#", cell, maxsplit=1)[0].rstrip(_PADDING + ",;").lstrip(_PADDING)
    return _MARKDOWN_LINK.sub(r"\1", _BULLET.sub("", cell)).strip(_PADDING)
