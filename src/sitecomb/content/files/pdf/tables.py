"""Tables: rows of cells side by side, whose gaps line up."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from sitecomb.content.files.pdf.lines import BULLET, BodyText, TextLine

_MAX_ROW_GAP = 3.5  # In ems.
_MAX_CELL_LINES = 20  # Longer ones are the columns of a page.
_ITEM_NUMBER = re.compile(r"\(?\w{1,2}[.)]|\[\w+\]|[-–*o]")
_SECTION_NUMBER = re.compile(r"[\dA-Z]{1,2}(?:\.\d+)*\.?")


class PdfTable(NamedTuple):
    """Rows of equal length, with the lines of each cell."""

    rows: list[list[list[TextLine]]]


class _Cell(Struct):
    """Lines under one another, and how far they reach."""

    lines: list[TextLine]
    left: float
    right: float

    def add(self, line: TextLine) -> None:
        self.lines.append(line)
        self.left, self.right = min(self.left, line.left), max(self.right, line.right)


class _Row(Struct):
    """The cells in `lines[start:end]` of a page."""

    start: int
    end: int
    cells: list[_Cell]

    @property
    def top(self) -> float:
        return min(cell.lines[0].baseline - cell.lines[0].size for cell in self.cells)

    @property
    def bottom(self) -> float:
        return max(cell.lines[-1].baseline for cell in self.cells)

    def gaps(self) -> list[tuple[float, float]]:
        return [(cell.right, following.left) for cell, following in pairwise(self.cells)]


def with_tables(lines: list[TextLine], body: BodyText) -> Iterator[TextLine | PdfTable]:
    """The lines of a page, with a table in place of those that make one."""
    done = 0
    for rows in _aligned(_rows(lines, body), body):
        start, end = rows[0].start, rows[-1].end
        if table := _table(rows, lines[start:end]):
            yield from lines[done:start]
            yield table
            done = end
    yield from lines[done:]


def _rows(lines: list[TextLine], body: BodyText) -> Iterator[_Row]:
    """A file draws all the lines of a cell, and then goes up and right for the next cell."""
    row = _Row(0, 0, [])
    for at, line in enumerate(lines):
        first, *others = _cells(line, body)
        if row.cells and _continues_cell(row, first, bool(others), body):
            row.cells[-1].add(first)
        elif row.cells and first.left > row.cells[-1].lines[-1].right and _is_beside(row, first):
            others.insert(0, first)
        else:
            yield row
            row, others = _Row(at, at, []), [first, *others]
        if others and len(row.cells) == 1:
            _drop_lines_above(row, others[0])
        row.cells += [_Cell([each], each.left, each.right) for each in others]
        row.end = at + 1
    yield row


def _cells(line: TextLine, body: BodyText) -> list[TextLine]:
    """The gap after a list's marker or a heading's number makes no cell."""
    cells = sorted(line.cells(), key=lambda cell: cell.left)
    if len(cells) == 2:
        label, is_title = cells[0].text, body.is_smaller_than(line) or line.is_bold
        pattern = _SECTION_NUMBER if is_title else _ITEM_NUMBER
        if BULLET.fullmatch(label) or pattern.fullmatch(label):
            return [line]
    return cells


def _continues_cell(row: _Row, line: TextLine, has_more_cells: bool, body: BodyText) -> bool:
    last = row.cells[-1].lines[-1]
    if len(row.cells) > 1:
        return line.left > row.cells[-2].right and last.is_above(line, 1.5 * body.leading)
    return not has_more_cells and last.is_above(line, body.leading)


def _is_beside(row: _Row, line: TextLine) -> bool:
    return line.baseline > row.top - 2 * line.size and line.baseline - line.size < row.bottom


def _drop_lines_above(row: _Row, second: TextLine) -> None:
    """What seemed to be the first cell may begin with the paragraph above the table."""
    lines = row.cells[0].lines
    above = max(
        (at + 1 for at, line in enumerate(lines[:-1]) if line.right > second.left), default=0
    )
    kept = lines[above:]
    row.start += above
    row.cells[0] = _Cell(kept, min(line.left for line in kept), max(line.right for line in kept))


def _aligned(rows: Iterator[_Row], body: BodyText) -> Iterator[list[_Row]]:
    table: list[_Row] = []
    for row in rows:
        is_row = len(row.cells) > 1 and all(len(c.lines) <= _MAX_CELL_LINES for c in row.cells)
        if table and not (is_row and _is_next_row(table[-1], row, body)):
            yield table
            table = []
        if is_row:
            table.append(row)
    if table:
        yield table


def _is_next_row(row: _Row, below: _Row, body: BodyText) -> bool:
    is_near = -body.size < below.top - row.bottom < _MAX_ROW_GAP * body.size
    shared = sum(any(a < d and c < b for c, d in below.gaps()) for a, b in row.gaps())
    return (
        row.end == below.start and is_near and 2 * shared > min(len(row.gaps()), len(below.gaps()))
    )


def _table(rows: list[_Row], lines: list[TextLine]) -> PdfTable | None:
    if len(rows) < 2 or (all(line.words[0].is_code for line in lines) and _is_listing(lines)):
        return None
    columns = _columns(rows)
    grid: list[list[list[TextLine]]] = [[[] for _ in columns] for _ in rows]
    for slots, row in zip(grid, rows, strict=True):
        for cell in row.cells:
            overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in columns]
            # A cell that spans several columns goes in the first.
            at = next((at for at, x in enumerate(overlaps) if x > 0), overlaps.index(max(overlaps)))
            slots[at] += cell.lines
    return PdfTable(grid) if len(columns) > 1 else None


def _is_listing(lines: list[TextLine]) -> bool:
    return 2 * sum(word.is_code for line in lines for word in line.words) > 1.6 * sum(
        len(line.words) for line in lines
    )


def _columns(rows: list[_Row]) -> list[tuple[float, float]]:
    """The fullest rows come first. A cell widens its column, unless it spans several."""
    columns: list[tuple[float, float]] = []
    for row in sorted(rows, key=lambda row: -len(row.cells)):
        for cell in row.cells:
            under = [each for each in columns if each[0] < cell.right and cell.left < each[1]]
            if not under:
                columns.append((cell.left, cell.right))
            elif len(under) == 1:
                left, right = under[0]
                columns[columns.index(under[0])] = min(left, cell.left), max(right, cell.right)
    return sorted(columns)
