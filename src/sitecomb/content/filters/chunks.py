"""Splits a page into chunks: the smallest parts that a filter keeps or drops."""

import re
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from sitecomb.content.html.blocks import Block, SegmentedPage
from sitecomb.content.markdown_syntax import heading_level, split_blocks
from sitecomb.content.writers.outline import BlockGroup, Part, TableGroup, blocks_in, outline

T = TypeVar("T")
Kind = Literal["prose", "heading", "item", "verbatim"]
"""An item is a list or a part of one. A verbatim block is code, a table or a formula."""

_TERM = 7
"""The heading level of a <dt>: it heads its definition, below every real heading."""
_MAX_STEPS_LENGTH = 2000
"""A numbered list up to this many characters is kept whole, as its steps belong together."""

_VERBATIM = re.compile(r"\A(?: {4}|\t)|^[ >|:]*+-[-: ]*+\|[-:| ]*+$", re.M)
_ITEM = re.compile(r"\s*(?:[-+*]|\d+[.)])\s")
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()\s]*\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")


@dataclass(eq=False, slots=True)
class TextChunk(Generic[T]):
    """A paragraph, heading, list item, code block or table. `source` is its blocks or markdown."""

    source: T
    kind: Kind
    text: str
    link_length: int = 0
    level: int = 0
    """The level of a heading, or 0."""
    parent: "TextChunk[T] | None" = None
    """The nearest heading above it."""


def chunks_from_blocks(page: SegmentedPage, chosen: list[Block]) -> list[TextChunk[list[Block]]]:
    chunks: list[TextChunk[list[Block]]] = []
    _gather(outline(page, chosen), chunks, None, "prose")
    return chunks


def chunks_from_markdown(markdown: str) -> list[TextChunk[str]]:
    chunks = []
    heading: TextChunk[str] | None = None
    for source, is_fenced in split_blocks(markdown):
        linked = _IMAGE.sub("", source)
        text = _LINK.sub(r"\1", linked).strip()
        chunk = TextChunk(source, "prose", text, sum(map(len, _LINK.findall(linked))))
        if is_fenced or _VERBATIM.search(source):
            chunk.kind, chunk.text = "verbatim", source
        elif level := heading_level(source):
            chunk.kind, chunk.level = "heading", level
        elif _ITEM.match(source):
            chunk.kind = "item"
        heading = _place(chunk, heading)
        chunks.append(chunk)
    return chunks


def _place(chunk: TextChunk[T], heading: TextChunk[T] | None) -> TextChunk[T] | None:
    """Set a chunk's parent, and return the heading for the next chunk."""
    while chunk.level and heading is not None and heading.level >= chunk.level:
        heading = heading.parent
    chunk.parent = heading
    return chunk if chunk.level else heading


def _gather(
    group: BlockGroup,
    chunks: list[TextChunk[list[Block]]],
    heading: TextChunk[list[Block]] | None,
    kind: Kind,
) -> TextChunk[list[Block]] | None:
    for part in group.parts:
        chunk = _passage(part, kind)
        if chunk and chunks and chunks[-1].level == chunk.level > _TERM:
            chunks[-1].source += chunk.source  # Terms in a row share their definition.
            chunks[-1].text += f"\n{chunk.text}"
        elif chunk:
            heading = _place(chunk, heading)
            chunks.append(chunk)
        elif isinstance(part, BlockGroup):
            inner = "item" if part.shape in ("item", "definition") else kind
            heading = _gather(part, chunks, heading, inner)
    # A term heads nothing beyond its own list.
    while heading is not None and heading.level > _TERM + group.depth:
        heading = heading.parent
    return heading


def _passage(part: Part, kind: Kind) -> TextChunk[list[Block]] | None:
    """The part as one chunk, or None for a group that is to be split."""
    if isinstance(part, TableGroup):
        return _whole([b for cell in part.cells.values() for b in blocks_in(cell)], "verbatim")
    if isinstance(part, Block):
        if part.kind == "heading":
            return _whole([part], "heading", part.box.heading)
        return _whole([part], "verbatim" if part.kind in ("code", "maths") else kind)
    if part.shape == "term":
        return _whole(list(blocks_in(part)), "heading", _TERM + part.depth)
    if part.box.tag == "ol":
        steps = _whole(list(blocks_in(part)), "item")
        if any(block.kind == "code" for block in steps.source):
            steps.kind = "verbatim"
        return steps if len(steps.text) <= _MAX_STEPS_LENGTH else None
    return None


def _whole(blocks: list[Block], kind: Kind, level: int = 0) -> TextChunk[list[Block]]:
    text = "\n".join(block.text for block in blocks)
    return TextChunk(blocks, kind, text, sum(block.link_length for block in blocks), level)
