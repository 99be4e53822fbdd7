"""The file of `--sites`: one site a line, or a spreadsheet's CSV."""

import csv
import io
import re
from typing import NamedTuple

from sitecomb.cli.textfile import read_text
from sitecomb.discovery.start import Start
from sitecomb.errors import OptionsError
from sitecomb.locations import masked
from sitecomb.problems import Problem

_DELIMITERS = "\t;,|"
_HEADINGS = ("url", "sitemap", "website", "site", "domain", "host", "homepage", "address", "link")
_LOOKS_LIKE_HOST = re.compile(r".*\.[^\W\d][\w-]+\.?|localhost|\d+(?:\.\d+){3}|.*:.*")
_PADDING = " \t\xa0\u200b\ufeff'\"<>"


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_sites(path: str) -> tuple[list[str], list[Problem]]:
    """The sites, and a problem for each row that names none."""
    rows = _rows(path)
    first = next((n for n, row in enumerate(rows) if any(map(_is_site, row.cells))), None)
    if first is None:
        raise OptionsError(f"{path} lists no site, such as https://example.com or example.com")
    if len(rows) == 1:
        return list(filter(_is_site, rows[0].cells)), []
    column = _column(path, header=rows[first - 1].cells if first else [], rows=rows[first:])
    sites, problems = [], []
    for number, row in enumerate(rows):
        cell = row.cell(column)
        if _is_site(cell):
            sites.append(cell)
        # Above the first site stand titles and headings, unless they are mistyped URLs.
        elif number >= first or re.fullmatch(r"\S*(?://|\w\.\w)\S*", cell):
            message = f"line {row.line}: {masked(cell)!r} is not a site"
            problems.append(Problem("bad-site", message, url=path))
    return sites, problems


def _rows(path: str) -> list[_Row]:
    text = re.sub(r"\A(?:sep=.)?", "", read_text(path))
    readings, faults = [], []
    for delimiter in ("\0", *(each for each in _DELIMITERS if each in text)):
        try:
            readings.append(_split(text, delimiter))
        except csv.Error as error:
            faults.append(error)
    # A comma in a few of the rows belongs to their URLs, so a separator needs most of them.
    if tables := [rows for rows in readings if _split_share(rows) > 0.5]:
        return max(tables, key=_split_share)
    if faults:
        raise OptionsError(f"{path} is not valid CSV; look for a stray quote ({faults[0]})")
    return readings[0]


def _split_share(rows: list[_Row]) -> float:
    return sum(len(row.cells) > 1 for row in rows) / max(len(rows), 1)


def _split(text: str, delimiter: str) -> list[_Row]:
    text = re.sub(r'(?m)(?<=")[ \xa0]+$', "", text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = (
        _Row(reader.line_num, [_bare(cell) for cell in row])
        for row in reader
        if row and not _is_comment(row[0])
    )
    return [row for row in rows if any(row.cells)]


def _is_comment(cell: str) -> bool:
    """`#` alone heads a column of numbers, and `#1` is one of them."""
    return re.match(r"\s*#\s*[^\d\s]", cell) is not None


def _bare(cell: str) -> str:
    return re.split(r"(?:^|\s)#", cell, maxsplit=1)[0].strip(_PADDING)


def _column(path: str, header: list[str], rows: list[_Row]) -> int:
    width = max(len(row.cells) for row in rows)
    counts = [sum(_is_site(row.cell(column)) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    for heading in _HEADINGS:
        for column in columns:
            if heading in re.findall("[a-z]+", _Row(0, header).cell(column).lower()):
                return column
    # A column of names such as Booking.com yields to one of full URLs.
    full = [column for column in columns if any("://" in row.cell(column) for row in rows)]
    if len(full or columns) > 1:
        raise OptionsError(f"{path} has several columns of sites; head the right one with `url`")
    return (full or columns)[0]


def _is_site(cell: str) -> bool:
    try:
        start = Start.read(cell)
    except OptionsError:
        return False
    return not start.bare or (
        "@" not in cell and bool(_LOOKS_LIKE_HOST.fullmatch(start.origin.host))
    )
