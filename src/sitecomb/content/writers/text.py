"""An outline as plain text: the words alone, with no markup."""

from sitecomb.content.html.blocks import Block, Box
from sitecomb.content.writers.outline import Part, TableGroup, blocks_in


def write_text(parts: list[Part], separator: str = "\n\n") -> str:
    return separator.join(filter(None, (_part(part, separator) for part in parts)))


def _part(part: Part, separator: str) -> str:
    if isinstance(part, Block):
        return part.text
    if isinstance(part, TableGroup):
        return _table(part)
    return write_text(part.parts, "\n" if part.shape == "list" else separator)


def _table(table: TableGroup) -> str:
    """A line for each row, and tabs between cells. One that spans is written once."""
    unwritten: dict[Box | None, str] = {
        box: " ".join(" ".join(block.text for block in blocks_in(cell)).split())
        for box, cell in table.cells.items()
    }
    rows = ("\t".join([unwritten.pop(cell, "") for cell in row]) for row in table.rows())
    return "\n".join(row.rstrip("\t") for row in rows if row.strip())
