"""Finds the block of a page's own heading, and the site's banner, which is often an <h1> too."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sitecomb.content.html.blocks import Block
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.metadata.stated import key_of

_MAX_HEADINGS = 60
_MAX_LENGTH = 500
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?[./]*(?:\w\w(?:-\w\w)?/)?(?:(?:index|home)\.\w+)?")
_LOGO = re.compile(r"logo|brand(?:ing)?$|site[-_]?(?:title|name)", re.I)


class Titles(NamedTuple):
    """The page's own heading, if it shows one, and the headings that name the site."""

    own: Block | None
    banners: list[Block]


def find_titles(blocks: Sequence[Block], head: PageHead, headline: str) -> Titles:
    """`headline` is the text of the page's heading, or else of its title."""
    headings = [b for b in blocks if b.kind == "heading" and not b.box.hidden][:_MAX_HEADINGS]
    first_level = [block for block in headings if block.box.heading == 1]
    own = block_saying(headline, headings)
    banners = [block for block in first_level if block is not own and _is_banner(block, head)]
    own = own or next((block for block in first_level if block not in banners), None)
    # Old templates put the heading in a <div> or a cell.
    own = own or block_saying(headline, [b for b in blocks if not (b.link_length or b.box.hidden)])
    # On a home page, the site's name is the page's too.
    own = own or next((b for b in banners if key_of(b.text) == key_of(head.title)), None)
    return Titles(own, [block for block in banners if block is not own])


def block_saying(text: str, blocks: Sequence[Block]) -> Block | None:
    """The first of the highest level. It may say a little more, as a heading with a kicker does."""
    key, length = key_of(text), len(text)
    found = [
        block
        for block in blocks
        if length - 5 < len(block.text) < (3 if block.box.heading == 1 else 1.2) * length + 5
        and key in key_of(block.text)
    ]
    return min(found, key=_rank, default=None) if key else None


def _rank(block: Block) -> tuple[int, bool]:
    return block.box.heading or 7, block.box.tag == "li"  # An item is a breadcrumb.


def _is_banner(heading: Block, head: PageHead) -> bool:
    key, box = key_of(heading.text[:_MAX_LENGTH]), heading.box
    if _LOGO.search(box.get("class") + box.get("id")) or key == key_of(head.first("og:site_name")):
        return True
    title = key_of(head.title[:_MAX_LENGTH])
    if title.endswith(key) and not title.startswith(key):
        return True
    links = (run.href for line in heading.lines for run in line if run.href)
    return heading.link_share > 0.9 and all(map(_HOME.fullmatch, links))
