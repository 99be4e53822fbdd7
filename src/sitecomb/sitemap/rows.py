"""The lines of a URL list that hold more than a URL, as when a spreadsheet saved it.

A URL may hold commas and semicolons too. So a line is cut at them only under a header, or where
what stands beside the URL shows that it is a row.
"""

import csv
import re
from itertools import product
from typing import NamedTuple

from sitecomb.sitemap.elements import PADDING

# Text that is copied from a page or an address bar brings marks of its direction with it.
CELL_PADDING = PADDING + "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
EMPTY_ROW = CELL_PADDING + ',;|"\x1a'  # DOS ends a file with Ctrl-Z.

_URL = re.compile(r"""(["']?)((?i:https?)://[^\s<][^<]*|/(?:/?[\w%~][^\s<]*)?)\1""")
# The loose forms are left for `re` to compile and cache, as most programs never meet one.
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T]\d[\d:.+ APMZ-]{0,30})?"
_CHANGEFREQ = r"(?:always|hourly|daily|weekly|monthly|yearly|never)"
_PRIORITY = r"[01]\.\d\d?"
# What parts a URL from the next, from a note, or from its fields as a browser shows them. A plain
# space does not, as sites leave spaces in their paths.
_SEPARATOR = (
    rf"(?i)\t|<br ?/?>|[,;|]?[\s\0\ufeff](?=https?://)| # [^\t]*"
    rf"| (?={_DATE}(?: ?{_CHANGEFREQ})?(?: {_PRIORITY})?(?:$| https?://))"
)
# The surest first: beside "URL", a column headed "Page" holds titles.
_HEADINGS = {
    "loc": (
        r"(page|full)?(urls?|loc)",
        r"(page|full|top|landing)?(location|address|adresse|(perma)?links?|pages?)",
        r"(?!image|video|thumbnail|sitemap)\w+urls?",
    ),
    "lastmod": (
        r"lastmod|(last|date)?(modified|modification|updated?|changed?)(date|at|on)?",
        r"date",
    ),
    "changefreq": (r"changefreq(uency)?",),
    "priority": (r"priority",),
}
_ANY_LOC = "|".join(_HEADINGS["loc"])


class TableHeader(NamedTuple):
    separator: str
    width: int
    columns: dict[str, int]
    """The place of `loc`, and of whichever other fields of an entry the table has."""

    def fields_of(self, row: str) -> dict[str, str] | None:
        """None if the row does not fit."""
        cells = _cells(row, self.separator)
        fields = {name: cells[at] for name, at in self.columns.items() if at < len(cells)}
        loc = fields.get("loc", "")
        fits = not any(cells[self.width :]) and _URL.fullmatch(loc) and "\n" not in loc
        return fields if fits else None

    def ends_in_quotes(self, line: str, *, starts_in_quotes: bool) -> bool:
        """Whether a cell goes on in the next line."""
        gap = re.escape(self.separator)
        cell = rf'(?>"(?:[^"]|"")*+"[^{gap}]*+|(?!")[^{gap}]*+)'
        return not re.fullmatch(rf"{cell}(?:{gap}{cell})*+", '"' * starts_in_quotes + line)


def header_in(line: str) -> TableHeader | None:
    for separator in "\t,;|":
        if separator not in line or "://" in line:
            continue
        names = [re.sub(r"[\W_]", "", cell.lower()) for cell in _cells(line, separator)]
        if not any(re.fullmatch(_ANY_LOC, name) for name in names):
            continue
        columns: dict[str, int] = {}
        for field, headings in _HEADINGS.items():
            for heading, (at, name) in product(headings, enumerate(names)):
                if re.fullmatch(heading, name):
                    columns.setdefault(field, at)
        # "Pages, May 2026" is a title.
        if len(columns) > 1 or f"{separator} " not in line:
            return TableHeader(separator, len(names), columns)
    return None


def urls_in(line: str, base_url: str | None) -> list[str]:
    """The URLs that a line lists. Prose that mentions one lists none."""
    cells = _cells_of_a_plain_row(line)
    if cells is None:
        cells = [cell.strip(CELL_PADDING) for cell in re.split(_SEPARATOR, line)]
        if not _URL.fullmatch(cells[0]) and "\t" not in line:
            return []
    urls = [found[2] for cell in cells if (found := _URL.fullmatch(cell))]
    return [url for url in urls if base_url or not url.startswith("/")]


def may_be_a_row(url: str, title: str = "") -> bool:
    """Whether it seems to run on into other cells, or has as many as the `title` above it."""
    if re.search(
        rf"(?i)\s|[,;|](?:https?://|(?:{_DATE}|{_CHANGEFREQ}|{_PRIORITY})(?:[,;|]|$))", url
    ):
        return True
    return any(
        0 < title.count(each) <= url.count(each) and f"{each} " not in title for each in ",;|"
    )


def _cells_of_a_plain_row(line: str) -> list[str] | None:
    """Its cells, if it is beyond doubt a row though it has no header."""
    for separator in ",;|":
        if separator not in line or "\t" in line or len(cells := _cells(line, separator)) < 2:
            continue
        if line.startswith('"'):
            is_row = line.startswith(f'"{cells[0]}"{separator}')
        elif _URL.fullmatch(cells[0]):
            is_row = not any(cells[1:]) or bool(re.fullmatch(_DATE, cells[1]))
        else:
            is_row = "://" not in cells[0] and f"{separator}http" in line.replace('"', "").lower()
        if is_row:
            return cells
    return None


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip(CELL_PADDING) for cell in cells]
