"""Puts the chosen blocks back into their lists, quotes and tables, for a writer to render."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sitecomb.content.html.blocks import STRONG, Block, Box, SegmentedPage
from sitecomb.content.html.class_hints import is_admonition

_MAX_DATA_CELL_LENGTH = 1000  # A cell of several blocks with more text is layout.
# Spans and ragged rows let a few cells claim a vast grid. Such a table is read cell by cell.
_MAX_COLUMNS = 1000
_MAX_SLOTS_PER_CELL = 20


class Grid(Struct):
    """Rows of equal length. A cell is in every slot that it spans, and None is in the gaps."""

    rows: list[list[Box | None]]
    has_header: bool


def grid_of(table: Box, page: SegmentedPage) -> Grid | None:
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


def _is_layout(rows: list[list[Box]], table: Box, page: SegmentedPage) -> bool:
    if len(rows) < 2 and not _is_header(rows[0]):
        return True
    if any(block.box.heading in (1, 2) for block in page.within(table)):
        return True
    return any(
        sum(len(block.text) for block in page.within(cell)) > _MAX_DATA_CELL_LENGTH
        for row in rows
        for cell in row
        if cell.end - cell.start > 2
    )


def _is_header(row: list[Box]) -> bool:
    in_head = any(box.tag == "thead" for box in islice(row[0].chain(), 3))
    return in_head or all(cell.tag == "th" or cell.start == cell.end for cell in row)


def _place(rows: list[list[Box]]) -> list[list[Box | None]] | None:
    budget = _MAX_SLOTS_PER_CELL * sum(map(len, rows))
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
            if width > _MAX_COLUMNS or width * len(rows) > budget:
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


MAX_NESTING = 32
"""Deeper structure is flattened: writers may recurse, and indentation stays bounded."""

Shape = Literal["page", "list", "item", "quote", "definitions", "term", "definition", "cell"]

_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("ul", "ol", "menu", "dir"), "list"),
    "li": "item",
    "blockquote": "quote",
    "dl": "definitions",
    "dt": "term",
    "dd": "definition",
}
_TITLE_CLASS = re.compile(r"(?<!sub)title|heading|header", re.I)
_TABLE_PARTS = ("tr", "tbody", "thead", "tfoot")


class BlockGroup(Struct, eq=False):
    """A list, item, quote, definition or cell, or the whole page, with the parts inside it."""

    shape: Shape
    box: Box
    depth: int
    parts: list["Part"] = []


class TableGroup(Struct, eq=False):
    """A table of data, with the groups in its cells."""

    grid: Grid
    cells: dict[Box, BlockGroup] = {}
    """The cells that hold a chosen block."""

    def rows(self) -> Iterator[list[Box | None]]:
        return (row for row in self.grid.rows if not self.cells.keys().isdisjoint(row))

    def has_header(self) -> bool:
        return self.grid.has_header and next(self.rows()) is self.grid.rows[0]


Part = Block | BlockGroup | TableGroup


def outline(page: SegmentedPage, chosen: Iterable[Block]) -> BlockGroup:
    builder = _OutlineBuilder(page)
    for block in chosen:
        group = builder.group_of(block.box)
        is_title = group.shape == "quote" and not group.parts and _is_title(block.box, group.box)
        group.parts.append(_in_bold(block) if is_title else block)
    return builder.root


def _is_title(box: Box, admonition: Box) -> bool:
    inside = takewhile(lambda outer: outer is not admonition, box.chain())
    return any(_TITLE_CLASS.search(outer.get("class")) for outer in inside)


def _in_bold(block: Block) -> Block:
    lines = [[replace(run, style=run.style | STRONG) for run in line] for line in block.lines]
    return replace(block, lines=lines)


def blocks_in(group: BlockGroup) -> Iterator[Block]:
    for part in group.parts:
        if isinstance(part, Block):
            yield part
        else:
            for inner in part.cells.values() if isinstance(part, TableGroup) else [part]:
                yield from blocks_in(inner)


def items_of(group: BlockGroup) -> list[tuple[int | None, list[Part]]]:
    """The items of a list, each with its number if the list is ordered."""
    items: list[tuple[int | None, list[Part]]] = []
    number = _number(group.box.get("start"), 1) - 1
    for part in group.parts:
        if isinstance(part, BlockGroup) and part.shape == "item":
            number, parts = _number(part.box.get("value"), number + 1), list(part.parts)
        elif items:
            items[-1][1].append(part)  # Pages put a sublist after its item, not inside it.
            continue
        else:
            number, parts = number + 1, [part]
        items.append((number if group.box.tag == "ol" else None, parts))
    return items


def _number(value: str, default: int) -> int:
    return int(value) if value.isdecimal() and len(value) < 9 else default


class _OutlineBuilder:
    """Creates the groups around each block, as they are first needed."""

    def __init__(self, page: SegmentedPage) -> None:
        self.page = page
        self.root = BlockGroup("page", page.boxes[0], 0)
        self.groups = {page.boxes[0]: self.root}
        self.grids: dict[Box, Grid] = {}
        self.tables: dict[Box, TableGroup] = {}

    def group_of(self, box: Box) -> BlockGroup:
        """The group that a box's blocks go in, created along with the groups around it."""
        unplaced = []
        while box not in self.groups and box.parent is not None:
            unplaced.append(box)
            box = box.parent
        group = self.groups[box]
        for box in reversed(unplaced):
            if group.depth < MAX_NESTING:
                group = self.place(box, group)
            self.groups[box] = group
        return group

    def place(self, box: Box, around: BlockGroup) -> BlockGroup:
        if box.tag in ("td", "th"):
            return self.place_cell(box, around)
        if box.tag == "table" and (grid := grid_of(box, self.page)):
            self.grids[box] = grid
        shape = _SHAPES.get(box.tag)
        if shape is None and around.shape != "quote" and is_admonition(box):
            shape = "quote"
        if shape is None:
            return around
        group = BlockGroup(shape, box, around.depth + 1)
        around.parts.append(group)
        return group

    def place_cell(self, cell: Box, around: BlockGroup) -> BlockGroup:
        box = cell.parent
        while box is not None and box.tag in _TABLE_PARTS:
            box = box.parent
        if box is None or box not in self.grids or box.hidden != cell.hidden:
            return around
        # A table is placed at its first cell, and so after its caption.
        if box not in self.tables:
            self.tables[box] = TableGroup(self.grids[box])
            around.parts.append(self.tables[box])
        group = self.tables[box].cells[cell] = BlockGroup("cell", cell, around.depth + 1)
        return group
