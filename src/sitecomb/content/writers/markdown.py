"""An outline as GitHub-flavoured markdown."""

import re
from collections.abc import Iterator

from sitecomb.content.blocks import STRONG, Block, Box
from sitecomb.content.outline import Group, Part, Table, blocks_in, items_of
from sitecomb.content.writers.inline import backticks_around, escape, escape_start, write_line
from sitecomb.content.writers.spans import tidy
from sitecomb.core.resolver import Resolver

_CLOSING_HASHES = re.compile(r"(?<!\S)#+$")
# Only these may begin on the line after a paragraph; any other list needs a blank line first.
_INTERRUPTING = ("- ", "1. ")
_LONGEST_REPEATED_CELL = 200


class MarkdownWriter:
    def __init__(self, resolver: Resolver, links: bool) -> None:
        self._resolver = resolver
        self._links = links

    def write(self, parts: list[Part]) -> str:
        return "\n\n".join(self._chunks(parts))

    def _chunks(self, parts: list[Part]) -> Iterator[str]:
        previous_list = None
        for part in _flattened(parts):
            this_list = None
            if isinstance(part, Block):
                text = self._block(part)
            elif isinstance(part, Table):
                text = self._table(part)
            elif part.shape == "list":
                # Two lists in a row would be read as one, unless their markers differ.
                is_ordered = part.box.tag == "ol"
                this_list = (is_ordered, previous_list == (is_ordered, False))
                text = self._list(part, other_marker=this_list[1])
            else:
                quoted = self.write(part.parts)
                text = quoted and "\n".join(f"> {x}" if x else ">" for x in quoted.split("\n"))
            if text:
                previous_list = this_list
                yield text

    def _block(self, block: Block) -> str:
        if block.kind == "paragraph":
            return "  \n".join(map(escape_start, self._lines(block)))
        if block.kind == "heading":
            title = _CLOSING_HASHES.sub(r"\\\g<0>", " ".join(self._lines(block, STRONG)))
            return f"{'#' * block.box.heading} {title}"
        if block.kind == "code":
            fence = backticks_around(block.text, 3)
            return f"{fence}{block.language}\n{block.text}\n{fence}"
        if block.kind == "maths":
            # Leading braces are nothing to TeX, and keep `- x` from being a list.
            guard = "" if escape_start(block.text) == block.text else "{}"
            return f"$$\n{guard}{block.text}\n$$"
        return "___" if block.box.tag == "li" else "---"

    def _lines(self, block: Block, applied: int = 0) -> list[str]:
        if len(block.lines) == 1 and len(block.lines[0]) == 1:
            run = block.lines[0][0]
            if not (run.style & ~applied or run.href):  # Plain words, which the walk has tidied.
                return [escape(block.text)] if block.text else []
        tidied = [tidy(line, self._resolver, self._links) for line in block.lines]
        return [write_line(runs, applied) for runs in tidied if runs]

    def _list(self, group: Group, *, other_marker: bool) -> str:
        bullet, dot = ("+", ")") if other_marker else ("-", ".")
        items = []
        is_loose = False
        for number, parts in items_of(group):
            chunks = list(self._chunks(parts))
            if not chunks:
                continue
            if len(chunks) == 2 and chunks[1].startswith(_INTERRUPTING) and _is_prose(parts[0]):
                chunks = ["\n".join(chunks)]
            is_loose |= len(chunks) > 1
            marker = f"{bullet} " if number is None else f"{number}{dot} "
            items.append(marker + _indented(_as_task("\n\n".join(chunks)), len(marker)))
        return ("\n\n" if is_loose else "\n").join(items)

    def _table(self, table: Table) -> str:
        texts: dict[Box | None, str] = {box: self._cell(cell) for box, cell in table.cells.items()}
        rows = []
        for slots in table.rows():
            # Markdown has no spans. A cell is repeated down its rows, so that each stands alone.
            row = [
                "" if at and slots[at - 1] is cell else texts.get(cell, "")
                for at, cell in enumerate(slots)
            ]
            rows.append(row)
            for cell, text in zip(slots, row, strict=True):
                if len(text) > _LONGEST_REPEATED_CELL:
                    texts[cell] = ""
        width = len(rows[0])
        header = rows.pop(0) if table.has_header() else [""] * width
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *rows))

    def _cell(self, cell: Group) -> str:
        lines = []
        for block in blocks_in(cell):
            if block.kind == "maths":
                lines.append(f"${block.text}$")
            else:
                lines += self._lines(block, STRONG if cell.box.tag == "th" else 0)
        return "<br>".join(lines).replace("|", "\\|")


def _flattened(parts: list[Part]) -> Iterator[Part]:
    """Markdown has no definition lists: a term is a bold paragraph, and its definition follows."""
    for part in parts:
        if isinstance(part, Group) and part.shape not in ("list", "quote"):
            yield from _flattened(part.parts)
        else:
            yield part


def _is_prose(part: Part) -> bool:
    return isinstance(part, Block) and part.kind == "paragraph"


def _as_task(item: str) -> str:
    box = {"☑ ": "[x] ", "☐ ": "[ ] "}.get(item[:2])
    return box + item[2:] if box else item


def _indented(text: str, width: int) -> str:
    return re.sub(r"\n(?=[^\n])", "\n" + " " * width, text) if "\n" in text else text
