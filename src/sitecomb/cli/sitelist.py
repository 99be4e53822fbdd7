"""The `--sites` file: one site per line, or a CSV table with a column of sites."""

import re
from collections.abc import Iterable
from itertools import dropwhile, islice

from sitecomb.cli.textfile import NOT_UNICODE, read_text
from sitecomb.core.errors import OptionsError
from sitecomb.core.problems import Problem
from sitecomb.core.table import CELL_PADDING, SEPARATORS, TableReader, TableRow, find_columns
from sitecomb.core.url_secrets import masked
from sitecomb.discovery.seed import SeedUrl

_WORDS = ("url", "sitemap", "website", "site", "domain", "host", "homepage", "address", "link")
_HEADINGS = [rf"(start|base|web|site|website)?{word}s?" for word in _WORDS]
_PADDING = CELL_PADDING + "'\"“”‘’<>`"
_LOOKS_LIKE_HOST = re.compile(r".*\.[^\W\d][\w-]+\.?|localhost|\d+(?:\.\d+){3}|.*:.*")
# A mistyped site, or one after a bullet or before a note.
_LOOKS_LIKE_SITE = re.compile(r"(?:[\W\d]+\s)?\S*\w\.[^\W\d]|.*://")
# A note or a second site in the same cell, or the zeros of text in another encoding.
_MORE_THAN_A_SITE = re.compile(r'[\s\0"]|^[^?]*(?:/[,;|]|[,;|]https?://)')
_SEPARATOR_IN_PATH = re.compile(r"[^?]*(?:[,|]|;(?!\w+=))")
_OTHER_FORMAT = re.compile(r'\s*(?:\{|\[\s*["{]|<\?xml|<!doctype|<html|<urlset)', re.IGNORECASE)


def read_sites(path: str) -> tuple[list[str], list[Problem]]:
    """The sites, and a problem for each row that has none."""
    file = read_text(path)
    if _OTHER_FORMAT.match(file.text):
        raise OptionsError(f"{path} is JSON, XML or rich text; save it as plain text or CSV")
    rows, _ = _read_table(file.text, _find_separator(file.text))
    if broken := next((row for row in rows if not row.cells), None):
        raise OptionsError(f"{path} is not valid CSV: line {broken.line} has a stray quote")
    header = next((row for row in reversed(rows) if row.is_header), None)
    body = [row for row in rows if not header or row.line > header.line]
    first = next(filter(_has_site, body), None)
    if first is None:
        near = (_not_a_site(row, c) for row in body for c in row.cells if _LOOKS_LIKE_SITE.match(c))
        raise _no_site(path, near)
    if len(rows) == 1:  # All on one line.
        cells = [(first, cell) for cell in first.cells if _is_site(cell) or "//" in cell]
    else:
        headings = header or next((row for row in reversed(rows) if row.line < first.line), None)
        column = _site_column(path, headings.cells if headings else [], body)
        cells = [(row, row.cell(column)) for row in rows if not header or row.cells != header.cells]

    sites, messages = [], []
    for row, cell in cells:
        if header and row.line < header.line:
            if _is_site(cell):
                messages.append(f"line {row.line}: {masked(cell)!r} is above the header")
        elif not _is_site(cell):
            # Text above the first site is a title, unless it looks like a site.
            if header or row.line >= first.line or _LOOKS_LIKE_SITE.match(cell):
                messages.append(_not_a_site(row, cell))
        elif file.is_certain(cell):
            sites.append(cell)
        else:
            messages.append(f"line {row.line}: {masked(cell)!r} {NOT_UNICODE}")
    if not sites:
        raise _no_site(path, messages)
    return sites, [Problem("bad-site", message, url=path) for message in messages]


def _read_table(text: str, separator: str) -> tuple[list[TableRow], str]:
    """The rows, without comments, notes and quotation marks, and the separator that was used."""
    table = TableReader({"site": _HEADINGS}, _is_site, separator)
    rows, rows_with_sites, may_be_header = [], 0, True
    for line in text.split("\n"):
        if (row := table.read(line, may_be_header=may_be_header)) and not row.is_comment:
            rows.append(row := row._replace(cells=list(map(_clean, row.cells))))
            if may_be_header and _has_site(row):
                # One line of title above the header may name a host or a file.
                rows_with_sites += 1
                may_be_header = not table.header and rows_with_sites == 1
    return [*rows, *filter(None, [table.close()])], table.separator


def _find_separator(text: str) -> str:
    """The header's separator, or else one that splits most rows. Empty for a plain list."""
    lines, separator = _read_table(text, "")
    if separator or _is_one_column(lines):
        return separator
    if after_quotes := re.search(rf'(?m)^"[^"]*"([{SEPARATORS}])', text):
        return after_quotes[1]
    tables = {each: _read_table(text, each)[0] for each in SEPARATORS if each in text}
    # A comma in only a few rows is part of their URLs, but no URL contains a tab.
    scores = {
        each: (all(row.cells for row in rows), share)
        for each, rows in tables.items()
        if (share := _share_split(rows)) > 0.5 or each == "\t"
    }
    return max(scores, key=scores.__getitem__, default="")


def _is_one_column(lines: list[TableRow]) -> bool:
    """Whether each line is one site, even if most of them contain a separator."""
    body = list(dropwhile(lambda line: not _LOOKS_LIKE_SITE.search(line.text), lines))
    if not body or not all(map(_has_site, body)):
        return False
    headings = [line.cell(0) for line in lines if line.is_header]
    if find_columns(headings, _HEADINGS[:1]):
        return True
    in_query = not any(_SEPARATOR_IN_PATH.match(line.cell(0)) for line in lines)
    return in_query and (bool(headings) or len(body) == 1)


def _share_split(rows: list[TableRow]) -> float:
    """The share of rows below the title that are not a single cell."""
    rows = list(dropwhile(lambda row: row.cells and not _has_site(row), rows))
    return sum(len(row.cells) != 1 for row in rows) / max(len(rows), 1)


def _site_column(path: str, headings: list[str], rows: list[TableRow]) -> int:
    width = max(len(row.cells) for row in rows)
    counts = [sum(_is_site(row.cell(column)) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    words = [re.split("[^a-z]", heading.lower()) for heading in headings]
    choices = [
        [c for c in find_columns(headings[:width], _HEADINGS[:1]) if counts[c]],
        *([c for c in find_columns(headings, [each]) if c in columns] for each in _HEADINGS),
        *([c for c in columns if c < len(words) and word in words[c]] for word in _WORDS),
        # Prefer full URLs to a column of names such as Booking.com.
        [column for column in columns if any("://" in row.cell(column) for row in rows)],
        columns,
    ]
    choice = next(filter(None, choices))
    if len(choice) > 1:
        raise OptionsError(f"{path} has several columns of sites; name the right one `url`")
    return choice[0]


def _clean(cell: str) -> str:
    return re.split(r"(?:^|\s)#", cell, maxsplit=1)[0].rstrip(_PADDING + ",;").lstrip(_PADDING)


def _no_site(path: str, causes: Iterable[str]) -> OptionsError:
    message = f"{path} lists no site, such as https://example.com or example.com"
    return OptionsError("; ".join([message, *islice(causes, 1)]))


def _not_a_site(row: TableRow, cell: str) -> str:
    if not cell:
        return f"line {row.line} has nothing in the column of sites"
    if "\0" in cell:
        return f"line {row.line} is in another encoding than the rest; save the file as UTF-8"
    message = f"line {row.line}: {masked(cell)!r} is not a site"
    if _LOOKS_LIKE_SITE.match(cell) and (_MORE_THAN_A_SITE.search(cell) or "," in cell):
        message += "; put each site on a line of its own, with # before a note and %20 for a space"
    return message


def _has_site(row: TableRow) -> bool:
    return any(map(_is_site, row.cells))


def _is_site(cell: str) -> bool:
    if _MORE_THAN_A_SITE.search(cell):
        return False
    try:
        seed = SeedUrl.parse(cell)
    except OptionsError:
        return False
    return not seed.bare or ("@" not in cell and bool(_LOOKS_LIKE_HOST.fullmatch(seed.origin.host)))
