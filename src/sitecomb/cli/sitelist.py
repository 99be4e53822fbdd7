"""The file of `--sites`: one site a line, or a spreadsheet's CSV."""

import csv
import io
import re
from typing import NamedTuple

from sitecomb.cli.textfile import read_text
from sitecomb.discovery.start import Start
from sitecomb.errors import OptionsError
from sitecomb.locations import without_credentials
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
            message = f"line {row.line}: {without_credentials(cell)!r} is not a site"
            problems.append(Problem("bad-site", message, url=path))
    return sites, problems


def _rows(path: str) -> list[_Row]:
    text = re.sub(r"(?m)^(?:sep=.|[ \t]*#.*)$|[ \t]+#.*$", "", read_text(path))
    lines = [line for line in text.split("\n") if line.strip()]
    # A comma in a few of the lines belongs to their URLs.
    delimiter = max(_DELIMITERS, key=lambda d: sum(d in line for line in lines))
    if 2 * sum(delimiter in line for line in lines) <= len(lines):
        delimiter = "\0"
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [_Row(reader.line_num, [cell.strip(_PADDING) for cell in row]) for row in reader]
    except csv.Error as error:
        raise OptionsError(f"{path}, line {reader.line_num}: {error}") from error
    return [row for row in rows if any(row.cells)]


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
