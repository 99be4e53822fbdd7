"""Chooses the blocks of a page that are its main content.

1. `title` finds the page's own heading, and `landmarks` drops clear boilerplate by rule.
2. `passages` groups the remaining blocks, and `box_names`, `block_stats` and `features`
   describe each group.
3. `model` scores each, and `smoothing` turns the scores into a choice without holes.
4. `essentials` adds the page's lead and callouts, and `product` its name and price.

`classify` runs steps 2 and 3, and `essentials`.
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
from sitecomb.content.main_content.product import name_and_price
from sitecomb.content.main_content.title import find_titles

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


def main_part(tree: LexborHTMLParser, head: PageHead, headline: str = "") -> BlockSelection:
    """The main content. It is never empty if the page has any text."""
    page = segment(tree, keep_boilerplate=False)
    titles = find_titles(page.blocks, head, headline)
    blocks = candidates(page, titles)
    size = sum([len(block.text.encode()) for block in blocks])  # In bytes, for CJK's sake.
    if size < PLACEHOLDER and len(html := embedded_html(tree, head)) > (MIN_CONTENT if size else 0):
        embedded = whole_page(parse(html))
        if any(block.text for block in embedded.blocks):
            return embedded
    if not size:
        return whole_page(tree)
    if size >= MIN_CONTENT and len(blocks) <= MAX_CLASSIFIED:
        # NumPy is slow to import, and a process that only fetches has no use for it.
        from sitecomb.content.main_content.classify import classify

        blocks = classify(blocks, head, titles.own)
    if offer := set(name_and_price(visible_blocks(page), titles.own, tree, head)):
        blocks = list(filter(offer.union(blocks).__contains__, page.blocks))
    return BlockSelection(page, blocks)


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
