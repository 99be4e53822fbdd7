"""Tables: telling data from layout, and placing cells on a grid."""

from itertools import islice

from msgspec import Struct

from sitecomb.content.blocks import Box, Page

_MAX_COLUMNS = 1000
_LONGEST_DATUM = 1000
# Spans and ragged rows let a few cells claim a vast grid. Such a table is read cell by cell.
_MAX_SLOTS_PER_CELL = 20


class Grid(Struct):
    """Rows of equal length. A cell is in every slot that it spans, and None is in the gaps."""

    rows: list[list[Box | None]]
    has_header: bool


def grid_of(table: Box, page: Page) -> Grid | None:
    """The grid of a table of data, or None for a table that only lays out a page."""
    if table.get("role") in ("presentation", "none"):
        return None
    rows: list[list[Box]] = []
    for at in range(table.index + 1, table.after):
        box = page.boxes[at]
        # A markdown cell can hold neither a table nor the lines of a code block.
        if box.tag in ("table", "pre"):
            return None
        if box.hidden != table.hidden:
            continue
        if box.tag == "tr":
            rows.append([])
        elif box.tag in ("td", "th") and rows:
            rows[-1].append(box)

    rows = [row for row in rows if row]
    if not rows or max(map(len, rows)) < 2:
        return None
    if not any(cell.tag == "th" for row in rows for cell in row) and _is_layout(rows, table, page):
        return None
    slots = _place(rows)
    return Grid(slots, _is_header(rows[0])) if slots else None


def _is_layout(rows: list[list[Box]], table: Box, page: Page) -> bool:
    if len(rows) < 2 and not _is_header(rows[0]):
        return True
    if any(block.box.heading in (1, 2) for block in page.within(table)):
        return True
    return any(
        sum(len(block.text) for block in page.within(cell)) > _LONGEST_DATUM
        for row in rows
        for cell in row
        if cell.end - cell.start > 2
    )


def _is_header(row: list[Box]) -> bool:
    in_head = any(box.tag == "thead" for box in islice(row[0].chain(), 3))
    return in_head or all(cell.tag == "th" or cell.start == cell.end for cell in row)


def _place(rows: list[list[Box]]) -> list[list[Box | None]] | None:
    room = _MAX_SLOTS_PER_CELL * sum(map(len, rows))
    grid: list[list[Box | None]] = [[] for _ in rows]
    width = 0
    for top, row in enumerate(rows):
        slots, column = grid[top], 0
        for cell in row:
            while column < len(slots) and slots[column] is not None:
                column += 1
            across, down = _span(cell, "colspan"), _span(cell, "rowspan")
            if len(row) == 1 and not slots:
                across = min(across, max(width, max(map(len, rows[top : top + 3]))))
            width = max(width, column + across)
            if width > _MAX_COLUMNS or width * len(rows) > room:
                return None
            for covered in grid[top : top + down]:
                covered += [None] * (column - len(covered))
                covered[column : column + across] = [cell] * across
            column += across
    for slots in grid:
        slots += [None] * (width - len(slots))
    return grid


def _span(cell: Box, attribute: str) -> int:
    value = cell.attributes.get(attribute)
    return max(1, int(value.strip()[:6])) if value and value.strip().isdecimal() else 1
