"""The chosen blocks, put back in their lists, quotes and tables for a writer to render."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from sitecomb.content.blocks import Block, Box, Page
from sitecomb.content.habits import is_admonition
from sitecomb.content.tables import Grid, grid_of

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
_TABLE_PARTS = ("tr", "tbody", "thead", "tfoot")


class Group(Struct, eq=False):
    shape: Shape
    box: Box
    depth: int
    parts: list["Part"] = []


class Table(Struct, eq=False):
    grid: Grid
    cells: dict[Box, Group] = {}
    """The cells that hold a chosen block."""

    def rows(self) -> Iterator[list[Box | None]]:
        return (row for row in self.grid.rows if not self.cells.keys().isdisjoint(row))

    def has_header(self) -> bool:
        return self.grid.has_header and next(self.rows()) is self.grid.rows[0]


Part = Block | Group | Table


def outline(page: Page, chosen: Iterable[Block]) -> Group:
    builder = _Builder(page)
    for block in chosen:
        builder.group_of(block.box).parts.append(block)
    return builder.root


def blocks_in(group: Group) -> Iterator[Block]:
    for part in group.parts:
        if isinstance(part, Block):
            yield part
        else:
            for inner in part.cells.values() if isinstance(part, Table) else [part]:
                yield from blocks_in(inner)


def items_of(group: Group) -> list[tuple[int | None, list[Part]]]:
    """The items of a list, each with its number if the list is ordered."""
    items: list[tuple[int | None, list[Part]]] = []
    number = _number(group.box.get("start"), 1) - 1
    for part in group.parts:
        if isinstance(part, Group) and part.shape == "item":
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


class _Builder:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.root = Group("page", page.boxes[0], 0)
        self.groups = {page.boxes[0]: self.root}
        self.grids: dict[Box, Grid] = {}
        self.tables: dict[Box, Table] = {}

    def group_of(self, box: Box) -> Group:
        """The group that a box's blocks go in, made along with any that it lies in."""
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

    def place(self, box: Box, around: Group) -> Group:
        if box.tag in ("td", "th"):
            return self.place_cell(box, around)
        if box.tag == "table" and (grid := grid_of(box, self.page)):
            self.grids[box] = grid
        shape = _SHAPES.get(box.tag)
        if shape is None and around.shape != "quote" and is_admonition(box):
            shape = "quote"
        if shape is None:
            return around
        group = Group(shape, box, around.depth + 1)
        around.parts.append(group)
        return group

    def place_cell(self, cell: Box, around: Group) -> Group:
        box = cell.parent
        while box is not None and box.tag in _TABLE_PARTS:
            box = box.parent
        if box is None or box not in self.grids or box.hidden != cell.hidden:
            return around
        # A table is placed at its first cell, and so after its caption.
        if box not in self.tables:
            self.tables[box] = Table(self.grids[box])
            around.parts.append(self.tables[box])
        group = self.tables[box].cells[cell] = Group("cell", cell, around.depth + 1)
        return group
