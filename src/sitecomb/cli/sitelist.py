"""The file of `--sites`: one site a line, or a spreadsheet's CSV."""

import re
from collections.abc import Sequence

from sitecomb.cli.table import Row, readings
from sitecomb.cli.textfile import NOT_UNICODE, read_text
from sitecomb.core.errors import OptionsError
from sitecomb.core.problems import Problem
from sitecomb.core.urls import masked
from sitecomb.discovery.seed import SeedUrl

_HEADINGS = ("url", "sitemap", "website", "site", "domain", "host", "homepage", "address", "link")
_HEADING = re.compile(rf"(?:(?:start|base|web|site|website)[ _-]?)?({'|'.join(_HEADINGS)})s?:?")
_LOOKS_LIKE_HOST = re.compile(r".*\.[^\W\d][\w-]+\.?|localhost|\d+(?:\.\d+){3}|.*:.*")
_LOOKS_LIKE_URL = re.compile(r"\S*(?://|\w\.\w)\S*|.*://.*")
_MEANT_AS_SITE = re.compile(r"//|\ufffd\S*\.\w")
# A separator that a row has to itself, as before a note or a second site.
_RUNS_ON = re.compile(r"\s|^[^?]*(?:/[,;|]|[,;|]https?://)")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
_OTHER_FORMAT = re.compile(r'\s*(?:\{|\[\s*["{]|<\?xml|<!doctype|<html|<urlset)', re.IGNORECASE)


def read_sites(path: str) -> tuple[list[str], list[Problem]]:
    """The sites, and a problem for each row that names none."""
    text = read_text(path)
    if _OTHER_FORMAT.match(text):
        raise OptionsError(f"{path} is JSON, XML or rich text; save it as plain text or CSV")
    rows = _best_reading(path, text)
    header = _header(rows)
    body = [row for row in rows if not header or row.line > header.line]
    first = next((row for row in body if _has_site(row)), None)
    if first is None:
        near = [(row, cell) for row in body for cell in row.cells if _LOOKS_LIKE_URL.search(cell)]
        hint = f"; {_complaint(*near[0])}" if near else ""
        raise OptionsError(
            f"{path} lists no site, such as https://example.com or example.com{hint}"
        )
    if len(rows) == 1:
        bad = [cell for cell in first.cells if _MEANT_AS_SITE.search(cell) and not _is_site(cell)]
        problems = [Problem("bad-site", _complaint(first, cell), url=path) for cell in bad]
        return list(filter(_is_site, first.cells)), problems
    headings = header or next((row for row in reversed(rows) if row.line < first.line), None)
    column = _column(path, headings.cells if headings else [], body)

    sites, complaints = [], []
    for row in rows:
        cell = row.cell(column)
        if header and (row.cells == header.cells or _is_total(row)):
            continue
        if header and row.line < header.line:
            if _is_site(cell):
                complaints.append(f"line {row.line}: {masked(cell)!r} stands above the header")
        elif _is_site(cell):
            sites.append(cell)
        # Above the first site stand titles and headings, unless they are mistyped URLs.
        elif header or row.line >= first.line or _LOOKS_LIKE_URL.fullmatch(cell):
            complaints.append(_complaint(row, cell))
    return sites, [Problem("bad-site", complaint, url=path) for complaint in complaints]


def _best_reading(path: str, text: str) -> list[Row]:
    tables, fault = readings(text)
    headed = [(len(header.cells), rows) for rows in tables.values() if (header := _header(rows))]
    if headed and (widest := max(headed, key=lambda pair: pair[0]))[0] > 1:
        return widest[1]
    lines = tables.get(None, [])
    if len(lines) == 1 and _is_site(url := lines[0].cell(0)) and re.search(r"\?|;\w+=", url):
        return lines
    if lines and _heading(lines[0].cell(0)) == "url" and all(map(_has_site, lines[1:])):
        return lines
    # A comma in a few of the rows belongs to their URLs, so a separator needs most of them.
    if split := [rows for rows in tables.values() if _split_share(rows) > 0.5]:
        return max(split, key=_split_share)
    if "\t" in tables:  # No URL has one.
        return tables["\t"]
    if fault:
        raise OptionsError(f"{path} is not valid CSV; look for a stray quote ({fault})")
    return lines


def _split_share(rows: Sequence[Row]) -> float:
    """Of the rows from the first site on."""
    first = next((n for n, row in enumerate(rows) if _has_site(row)), len(rows))
    return sum(len(row.cells) > 1 for row in rows[first:]) / max(len(rows) - first, 1)


def _header(rows: Sequence[Row]) -> Row | None:
    """A title above it may name a host or a file, but the list cannot have begun."""
    header, sites_above = None, 0
    for row in rows:
        if _has_site(row):
            if header or (sites_above := sites_above + 1) > 1:
                return header
        elif any(map(_heading, row.cells)):
            header = row
    return None if sites_above else header


def _heading(cell: str) -> str | None:
    match = _HEADING.fullmatch(cell.lower())
    return match[1] if match else None


def _column(path: str, headings: list[str], rows: list[Row]) -> int:
    width = max(len(row.cells) for row in rows)
    counts = [sum(_is_site(row.cell(column)) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    named = dict(enumerate(heading.lower() for heading in headings[:width]))
    choices = [
        [column for column, name in named.items() if _heading(name) == "url" and counts[column]],
        *([c for c in columns if _heading(named.get(c, "")) == word] for word in _HEADINGS),
        *(
            [c for c in columns if word in re.split("[^a-z]", named.get(c, ""))]
            for word in _HEADINGS
        ),
        # A column of names such as Booking.com yields to one of full URLs.
        [column for column in columns if any("://" in row.cell(column) for row in rows)],
        columns,
    ]
    choice = next(filter(None, choices))
    if len(choice) > 1:
        raise OptionsError(f"{path} has several columns of sites; head the right one with `url`")
    return choice[0]


def _complaint(row: Row, cell: str) -> str:
    if not cell:
        return f"line {row.line} has nothing in the column of sites"
    if "\ufffd" in cell:
        return f"line {row.line}: {masked(cell)!r} {NOT_UNICODE}"
    runs_on = _LOOKS_LIKE_URL.search(cell) and (_RUNS_ON.search(cell) or "," in cell)
    hint = (
        "; put each on a line of its own, # before a note, and %20 for a space" if runs_on else ""
    )
    return f"line {row.line}: {masked(cell)!r} is not a site{hint}"


def _is_total(row: Row) -> bool:
    return bool(_TOTAL.fullmatch(row.cell(0))) and not _has_site(row)


def _has_site(row: Row) -> bool:
    return any(map(_is_site, row.cells))


def _is_site(cell: str) -> bool:
    if "\ufffd" in cell or _RUNS_ON.search(cell):
        return False
    try:
        start = SeedUrl.parse(cell)
    except OptionsError:
        return False
    return not start.bare or (
        "@" not in cell and bool(_LOOKS_LIKE_HOST.fullmatch(start.origin.host))
    )
