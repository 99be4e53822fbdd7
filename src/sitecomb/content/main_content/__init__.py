"""Chooses the blocks of a page that are its main content.

1. `landmarks` drops clear boilerplate by rule.
2. `block_stats` and `features` describe each remaining block in numbers.
3. `model` gives each a probability of being main content.
4. `smoothing` turns the probabilities into a choice without gaps.

`classify` runs steps 2 to 4.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.html import jsonld
from sitecomb.content.html.blocks import Block, SegmentedPage
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.html.segment import segment
from sitecomb.content.html.tree import parse
from sitecomb.content.main_content.landmarks import (
    MIN_CONTENT,
    PLACEHOLDER,
    candidates,
    visible_blocks,
)

__all__ = ["BlockSelection", "main_part", "whole_page"]

MAX_CLASSIFIED = 20_000
"""A page with more blocks is a book or a table of data, and only `landmarks` is applied to it."""


class BlockSelection(NamedTuple):
    """A segmented page, and the blocks of it that are to be written."""

    page: SegmentedPage
    blocks: list[Block]


def whole_page(tree: LexborHTMLParser) -> BlockSelection:
    page = segment(tree)
    return BlockSelection(page, visible_blocks(page))


def main_part(tree: LexborHTMLParser, head: PageHead) -> BlockSelection:
    """The main content. It is never empty if the page has any text."""
    page = segment(tree, keep_boilerplate=False)
    blocks = candidates(page)
    size = sum([len(block.text.encode()) for block in blocks])  # In bytes, for CJK's sake.
    if size < PLACEHOLDER and len(html := embedded_html(tree, head)) > (MIN_CONTENT if size else 0):
        embedded = whole_page(parse(html))
        if any(block.text for block in embedded.blocks):
            return embedded
    if not size:
        return whole_page(tree)
    if size < MIN_CONTENT or len(blocks) > MAX_CLASSIFIED:
        return BlockSelection(page, blocks)
    # NumPy is slow to import, and a process that only fetches has no use for it.
    from sitecomb.content.main_content.classify import classify

    return BlockSelection(page, classify(blocks, head))


_PARAGRAPH = re.compile(r"<p[ >]")


def embedded_html(tree: LexborHTMLParser, head: PageHead) -> bytes:
    """For a page that scripts fill: JSON-LD's body text, or the longest HTML in preloaded JSON."""
    stated = [
        body
        for item in jsonld.top_level_items(head.json_ld)
        for body in (item.get("articleBody"), item.get("text"))
        if isinstance(body, str)
    ]
    body = max(stated or filter(_PARAGRAPH.search, _preloaded(tree)), key=len, default="")
    if not _PARAGRAPH.search(body):
        body = "".join(f"<p>{escape(line)}" for line in body.splitlines())
    return body.encode()


def _preloaded(tree: LexborHTMLParser) -> Iterator[str]:
    scripts = tree.css('script[type="application/json"]')
    for block in jsonld.read_all(script.text() for script in scripts):
        yield from _strings(block)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
