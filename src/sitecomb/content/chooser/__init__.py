"""Which blocks of a page are its main content.

    landmarks -> survey -> lexicon -> features -> network -> coherence
    firm rules   arrays    weights    per block   chances    whole regions
                           of terms

The lexicon and the network are learned, and `model` holds them. `judgement` runs those steps.
"""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.blocks import Block, Page
from sitecomb.content.chooser.embedded import embedded_html
from sitecomb.content.chooser.landmarks import PLACEHOLDER, SCANT, candidates, visible_blocks
from sitecomb.content.metadata import Head
from sitecomb.content.tree import parse
from sitecomb.content.walk import cut

__all__ = ["Choice", "main_part", "whole_page"]

MAX_JUDGED = 20_000
"""Blocks. A longer page is a book or a table of data, and only loses its furniture."""


class Choice(NamedTuple):
    page: Page
    blocks: list[Block]


def whole_page(tree: LexborHTMLParser) -> Choice:
    page = cut(tree)
    return Choice(page, visible_blocks(page))


def main_part(tree: LexborHTMLParser, head: Head) -> Choice:
    """It has text whenever the page has."""
    page = cut(tree, frame=False)
    blocks = candidates(page)
    size = sum([len(block.text.encode()) for block in blocks])  # Bytes are fair to every script.
    if size < PLACEHOLDER and len(html := embedded_html(tree, head)) > (SCANT if size else 0):
        embedded = whole_page(parse(html))
        if any(block.text for block in embedded.blocks):
            return embedded
    if not size:
        return whole_page(tree)
    if size < SCANT or len(blocks) > MAX_JUDGED:
        return Choice(page, blocks)
    # NumPy is slow to import, and a process that only fetches has no use for it.
    from sitecomb.content.chooser.judgement import judge

    return Choice(page, judge(blocks, head))
