"""The rows of a user's list of sites or pages: one to a line, or a table with a column of them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from sitecomb.core.errors import OptionsError
from sitecomb.core.table import CELL_PADDING, SEPARATORS, TableReader, TableRow, find_columns
from sitecomb.core.textfile import NOT_UNICODE, TextFile
from sitecomb.core.url_secrets import masked
from sitecomb.discovery.seed import SeedUrl

_WORDS = ("url", "sitemap", "website", "site", "domain", "host", "homepage", "address", "link")
_HEADINGS = [rf"(start|base|web|site|website)?{word}s?" for word in _WORDS]
_PICTURE = re.compile(r"image|img|photo|picture|thumb|logo", re.IGNORECASE)
_PADDING = CELL_PADDING + "'\"“”‘’<>`"
_LOOKS_LIKE_HOST = re.compile(r".*\.[^\W\d][\w-]+\.?|localhost|\d+(?:\.\d+){3}|.*:.*")
# A mistyped URL, or one after a bullet or before a note.
_LOOKS_LIKE_URL = re.compile(r"(?:[\W\d]+\s)?\S*\w\.[^\W\d]|.*://")
# A note or a second URL in the same cell, or the zeros of text in another encoding.
_MORE_THAN_A_URL = re.compile(r'[\s\0"]|^[^?]*(?:/[,;|]|[,;|]https?://)')
_SEPARATOR_IN_PATH = re.compile(r"[^?]*(?:[,|]|;(?!\w+=))")
_OTHER_FORMAT = re.compile(r'\s*(?:\{|\[\s*["{]|<\?xml|<!doctype|<html|<urlset)', re.IGNORECASE)

_SAMPLED_LINES = 2000
"""The layout is taken from these, so that a list of any length is read in little memory."""


class ListRow(NamedTuple):
    """One row of a list."""

    url: str
    """Its cell in the column of URLs, whatever that holds."""
    cells: dict[str, str]
    """Its other cells, by heading."""
    fault: str | None = None
    """Why `url` cannot be used."""


def list_rows(file: TextFile, noun: str) -> Iterator[ListRow]:
    """The rows, without titles, headers and comments. Messages call an entry a `noun`."""
    lines = file.lines()
    head = list(itertools.islice(lines, _SAMPLED_LINES))
    if _OTHER_FORMAT.match("\n".join(head)):
        raise OptionsError(f"{file.name} is JSON, XML or rich text; save it as plain text or CSV")
    separator = _find_separator(head)
    sample = _read_table(head, separator)[0]
    header = next((row for row in reversed(sample) if row.is_header), None)
    body = [row for row in sample if not header or row.line > header.line]
    first = next(filter(_has_url, body), None)

    def checked(row: TableRow, cell: str, others: dict[str, str]) -> ListRow:
        if header and row.line < header.line:
            fault = f"line {row.line}: {masked(cell)!r} is above the header"
        elif not is_url(cell):
            fault = _not_a_url(row.line, cell, noun)
        elif not file.is_certain(cell):
            fault = f"line {row.line}: {masked(cell)!r} {NOT_UNICODE}"
        else:
            fault = None
        return ListRow(cell, others, fault)

    rows = _whole_rows(_rows(itertools.chain(head, lines), _reader(separator)), file.name)
    if first is None:
        cells = ((row, _unquoted(cell)) for row in rows for cell in row.cells)
        yield from (checked(row, cell, {}) for row, cell in cells if _LOOKS_LIKE_URL.match(cell))
        return
    if len(sample) == 1 and len(urls := [c for c in first.cells if is_url(c) or "//" in c]) > 1:
        yield from (checked(first, cell, {}) for cell in urls)  # All on one line.
        return
    titles = [row for row in sample if row.line < first.line]
    headings = header or _widest([row for row in titles if len(first.cells) > 1])
    column = _url_column(file.name, headings.cells if headings else [], body)
    names: list[str] = []
    for row in rows:
        cell = _unquoted(row.cell(column))
        if headings and row.line == headings.line:
            names = _distinct(row.cells)
        elif row.is_comment:
            continue
        elif header and row.line < header.line:
            yield from [checked(row, cell, {})] if is_url(cell) else []
        elif headings and list(map(_unquoted, row.cells)) == headings.cells:
            continue  # Files that were joined each have the header.
        elif row.line >= (headings or first).line or _LOOKS_LIKE_URL.match(cell):
            yield checked(row, cell, _other_cells(row, names, column))


def _whole_rows(rows: Iterable[TableRow], name: str) -> Iterator[TableRow]:
    for row in rows:
        if row.cells:
            yield row
        elif not row.is_comment:
            raise OptionsError(f"{name} is not valid CSV: line {row.line} has a stray quote")


def _widest(titles: list[TableRow]) -> TableRow | None:
    """A header whose words are not known has more cells than a title."""
    return max(titles, key=lambda row: sum(map(bool, row.cells)), default=None)


def _distinct(headings: list[str]) -> list[str]:
    """Empty for a heading that an earlier column has."""
    lower = [heading.lower() for heading in headings]
    return [each if lower.index(lower[at]) == at else "" for at, each in enumerate(headings)]


def _other_cells(row: TableRow, names: list[str], column: int) -> dict[str, str]:
    pairs = enumerate(itertools.zip_longest(names, row.cells, fillvalue=""))
    return {
        name or f"column {at + 1}": cell
        for at, (name, cell) in pairs
        if at != column and (name or cell)
    }


def _not_a_url(line: int, cell: str, noun: str) -> str:
    if not cell:
        return f"line {line} has nothing in the column of {noun}s"
    if "\0" in cell:
        return f"line {line} is in another encoding than the rest; save the file as UTF-8"
    message = f"line {line}: {masked(cell)!r} is not a {noun}"
    if _LOOKS_LIKE_URL.match(cell) and (_MORE_THAN_A_URL.search(cell) or "," in cell):
        message += f"; put each {noun} on a line of its own, with # before a note"
        message += " and %20 for a space"
    return message


def _reader(separator: str) -> TableReader:
    return TableReader({"url": _HEADINGS}, is_url, separator)


def _rows(lines: Iterable[str], table: TableReader) -> Iterator[TableRow]:
    rows_with_urls, may_be_header = 0, True
    for line in lines:
        if row := table.read(line, may_be_header=may_be_header):
            yield row
            if not may_be_header or row.is_comment:
                continue
            if "://" in row.text or _has_url(_without_notes(row)):
                # One line of title above the header may name a host or a file.
                rows_with_urls += 1
                may_be_header = not table.header and rows_with_urls == 1
    yield from filter(None, [table.close()])


def _read_table(head: list[str], separator: str) -> tuple[list[TableRow], str]:
    """The rows, without comments, notes and quotation marks, and the separator that was used."""
    table = _reader(separator)
    rows = [_without_notes(row) for row in _rows(head, table) if not row.is_comment]
    is_cut_in_a_cell = len(head) == _SAMPLED_LINES and rows and not rows[-1].cells
    return rows[:-1] if is_cut_in_a_cell else rows, table.separator


def _without_notes(row: TableRow) -> TableRow:
    return row._replace(cells=list(map(_unquoted, row.cells)))


def _find_separator(head: list[str]) -> str:
    """The header's separator, or else one that splits most rows. Empty for a plain list."""
    lines, separator = _read_table(head, "")
    if separator or _is_one_column(lines):
        return separator
    text = "\n".join(head)
    if after_quotes := re.search(rf'(?m)^"[^"]*"([{SEPARATORS}])', text):
        return after_quotes[1]
    tables = {each: _read_table(head, each)[0] for each in SEPARATORS if each in text}
    # A comma in only a few rows is part of their URLs, but no URL contains a tab.
    scores = {
        each: (all(row.cells for row in rows), _count_split_urls(rows), share)
        for each, rows in tables.items()
        if (share := _share_split(rows)) > 0.5 or each == "\t"
    }
    return max(scores, key=scores.__getitem__, default="")


def _is_one_column(lines: list[TableRow]) -> bool:
    """Whether each line is one site, even if most of them contain a separator."""
    body = list(dropwhile(lambda line: not _LOOKS_LIKE_URL.search(line.text), lines))
    if not body or not all(map(_has_url, body)):
        return False
    headings = [line.cell(0) for line in lines if line.is_header]
    if find_columns(headings, _HEADINGS[:1]):
        return True
    in_query = not any(_SEPARATOR_IN_PATH.match(line.cell(0)) for line in lines)
    return in_query and (bool(headings) or len(body) == 1)


def _share_split(rows: list[TableRow]) -> float:
    """The share of rows below the title that are not a single cell."""
    rows = list(dropwhile(lambda row: row.cells and not _has_url(row), rows))
    return sum(len(row.cells) != 1 for row in rows) / max(len(rows), 1)


def _count_split_urls(rows: list[TableRow]) -> int:
    return sum(len(row.cells) > 1 and _has_url(row) for row in rows)


def _url_column(path: str, headings: list[str], rows: list[TableRow]) -> int:
    width = max(len(row.cells) for row in rows)
    counts = [sum(is_url(row.cell(column)) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    words = [re.split("[^a-z]", heading.lower()) for heading in headings]
    pictures = [c for c, heading in enumerate(headings) if _PICTURE.search(heading)]
    columns = [column for column in columns if column not in pictures] or columns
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
        raise OptionsError(f"{path} has several columns of URLs; name the right one `url`")
    return choice[0]


def _unquoted(cell: str) -> str:
    return re.split(r"(?:^|\s)#", cell, maxsplit=1)[0].rstrip(_PADDING + ",;").lstrip(_PADDING)


def _has_url(row: TableRow) -> bool:
    return any(map(is_url, row.cells))


def is_url(cell: str) -> bool:
    if _MORE_THAN_A_URL.search(cell):
        return False
    try:
        seed = SeedUrl.parse(cell)
    except OptionsError:
        return False
    return not seed.bare or ("@" not in cell and bool(_LOOKS_LIKE_HOST.fullmatch(seed.origin.host)))
