"""An outline as plain HTML: structure and text, with no scripts, styles or classes of the page."""

from collections import Counter
from html import escape

from sitecomb.content.html.blocks import (
    CODE,
    EMPHASIS,
    IMAGE,
    MATHS,
    PLAYER,
    STRONG,
    STRUCK,
    Block,
    Line,
    TextRun,
)
from sitecomb.content.writers.outline import BlockGroup, Part, TableGroup, items_of
from sitecomb.content.writers.spans import LINK, nest, tidy
from sitecomb.core.resolver import Resolver

_SPAN_TAGS = {STRONG: "strong", EMPHASIS: "em", STRUCK: "del"}
_GROUP_TAGS = {"quote": "blockquote", "definitions": "dl", "term": "dt", "definition": "dd"}


class HtmlWriter:
    """Writes the parts of an outline as HTML."""

    def __init__(self, resolver: Resolver, links: bool) -> None:
        self._resolver = resolver
        self._links = links

    def write(self, parts: list[Part]) -> str:
        return "\n".join(filter(None, map(self._part, parts)))

    def _part(self, part: Part) -> str:
        if isinstance(part, Block):
            return self._block(part)
        if isinstance(part, TableGroup):
            return self._table(part)
        if part.shape == "list":
            return self._list(part)
        if part.shape == "term":
            return _element("dt", self._contents(part.parts, STRONG))
        if part.shape in _GROUP_TAGS:
            return _element(_GROUP_TAGS[part.shape], self.write(part.parts))
        return self.write(part.parts)

    def _block(self, block: Block) -> str:
        if block.kind == "paragraph":
            return _element("p", self._lines(block))
        if block.kind == "heading":
            return _element(f"h{block.box.heading}", self._lines(block, STRONG))
        if block.kind == "code":
            language = f' class="language-{block.language}"' if block.language else ""
            return f"<pre><code{language}>{escape(block.text, False)}</code></pre>"
        if block.kind == "maths":
            return f'<div class="math">\\[{escape(block.text, False)}\\]</div>'
        return "<hr>"

    def _lines(self, block: Block, applied: int = 0) -> str:
        tidied = [tidy(line, self._resolver, self._links) for line in block.lines]
        return "<br>".join(_line(runs, applied) for runs in tidied if runs)

    def _contents(self, parts: list[Part], applied: int = 0) -> str:
        """The inside of an item or a cell, where a lone paragraph needs no <p>."""
        if len(parts) == 1 and isinstance(parts[0], Block) and parts[0].kind == "paragraph":
            return self._lines(parts[0], applied)
        return self.write(parts)

    def _list(self, group: BlockGroup) -> str:
        items = items_of(group)
        inside = "\n".join(f"<li>{self._contents(parts)}</li>" for _, parts in items)
        first = items[0][0]
        if first is None:
            return f"<ul>\n{inside}\n</ul>"
        start = "" if first == 1 else f' start="{first}"'
        return f"<ol{start}>\n{inside}\n</ol>"

    def _table(self, table: TableGroup) -> str:
        rows = list(table.rows())
        slots = Counter(cell for row in rows for cell in row)
        lines = []
        for row in rows:
            widths = Counter(row)
            cells = []
            for cell in row:
                if cell is None:
                    cells.append("<td></td>")
                elif area := slots.pop(cell, 0):
                    spans = {"colspan": widths[cell], "rowspan": area // widths[cell]}
                    attributes = "".join(f' {name}="{n}"' for name, n in spans.items() if n > 1)
                    inside = self._contents(table.cells[cell].parts) if cell in table.cells else ""
                    cells.append(f"<{cell.tag}{attributes}>{inside}</{cell.tag}>")
            lines.append(f"<tr>{''.join(cells)}</tr>")
        return "\n".join(("<table>", *lines, "</table>"))


def _element(tag: str, inside: str) -> str:
    return f"<{tag}>{inside}</{tag}>" if inside else ""


def _line(runs: Line, applied: int) -> str:
    written = []
    for part in nest(runs, applied):
        if isinstance(part, TextRun):
            written.append(_run(part))
            continue
        inside = _line(part.runs, applied | part.style)
        if part.style == LINK:
            written.append(f'<a href="{escape(part.runs[0].href)}">{inside}</a>')
        else:
            written.append(_element(_SPAN_TAGS[part.style], inside))
    return "".join(written)


def _run(run: TextRun) -> str:
    if run.style & PLAYER:
        return f'<a href="{escape(run.src)}">{escape(run.text, False)}</a>'
    if run.style & IMAGE:
        return f'<img src="{escape(run.src)}" alt="{escape(run.text)}">'
    text = escape(run.text, False)
    if run.style & MATHS:
        return f'<span class="math">\\({text}\\)</span>'
    return _element("code", text) if run.style & CODE else text
