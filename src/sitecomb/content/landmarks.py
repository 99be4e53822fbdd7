"""Which blocks are the main content, judged by landmarks: <main>, <nav>, roles and class names.

Furniture is dropped first. What is left is narrowed to the innermost landmark of content that
holds most of it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from operator import mul

from sitecomb.content.blocks import Block, Box, Page
from sitecomb.content.habits import is_admonition, names

_FURNITURE_TAGS = names("nav footer aside dialog search")
_FURNITURE_ROLES = names(
    "navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar"
)
_FURNITURE_WORDS = names(
    """ad ads advert advertisement adsense sponsored breadcrumb breadcrumbs comments commentlist
    respond disqus consent cookie cookies gdpr footer masthead menu modal nav navbar navigation
    navheader navfooter newsletter pager pagination popup related recommended recommendations
    share sharing sharedaddy social sidebar subscribe toolbar offcanvas drawer"""
)
_NAMEABLE = names("div section ul ol p header table details")
# `has-sidebar` tells of the layout, `tag-social` of the subject, and `sidebar-title` is
# Sphinx's caption for an example.
_NOT_A_NAME = re.compile(
    r"(?:^|[-_])(?:has|with|no|is|hide|layout|tag|category)[-_]|[:\[]|^sidebar-title$"
)
_WORD = re.compile(r"[A-Z]?[a-z\d]+|[A-Z\d]+")
# The ids of these are made from their titles, and a manual may have a section on cookies.
_TITLED = re.compile(r"(?:ref)?(?:sect(?:ion|\d)|entry)|chapter|table|example|figure")
_CONTENT_NAMES = re.compile(
    r"(?:^|\s)(?:(?:entry|post|article|story|blog|main|page|markdown)[-_]*(?:content|body|text)"
    r"|content|main)(?:\s|$)",
    re.I,
)

_WRAPPER_SHARE = 0.6
"""A box with more of the page's prose than this is content, unless it lies beside <main>."""
_HOLDER_SHARE = 0.1
"""And so does one with this much, when <main> or the first <h1> is inside it."""
_MAIN_SHARE = 0.25
"""A <main> with less of the prose than this has been put round the wrong thing."""
_CONTENT_SHARE = 0.65
"""An <article>, or a box named as content, is the whole of it when it holds this much."""
_SCANT = 300
"""Characters of prose. Content shorter than this is doubted, if the page has much more."""
_LINK_WEIGHT = 0.1


def visible_blocks(page: Page) -> list[Block]:
    """All that a reader sees. A page that waits for scripts to reveal it is taken as revealed."""
    shown = [block for block in page.blocks if not block.box.hidden]
    return shown if any(block.text for block in shown) else page.blocks


def main_blocks(page: Page) -> list[Block]:
    """The main content, which has text whenever the page has."""
    chosen = _choose(page, [not block.box.hidden for block in page.blocks])
    length = sum(len(block.text) for block in chosen)
    if length < _SCANT:
        # The text may be in <noscript>, or wait for a script to show it.
        revealed = _choose(page, [True] * len(page.blocks))
        if sum(len(block.text) for block in revealed) > max(_SCANT, 5 * length):
            return revealed
    return chosen if length else visible_blocks(page)


def _choose(page: Page, kept: list[bool]) -> list[Block]:
    weights = [len(b.text) - b.link_length * (1 - _LINK_WEIGHT) for b in page.blocks]
    _drop_furniture(page, kept, _Prose(weights, kept))
    root = _content_root(page, _Prose(weights, kept))
    places = (*_title_above(page, root, kept), *range(root.start, root.end))
    return [page.blocks[at] for at in places if kept[at]]


class _Prose:
    """How much prose each box holds in the blocks that are kept."""

    def __init__(self, weights: Sequence[float], kept: Sequence[bool]) -> None:
        self._before = [0.0, *accumulate(map(mul, weights, kept))]

    def share(self, box: Box, of: Box) -> float:
        before = self._before
        whole = before[of.end] - before[of.start]
        return (before[box.end] - before[box.start]) / whole if whole else 0.0


def _drop_furniture(page: Page, kept: list[bool], prose: _Prose) -> None:
    boxes, body = page.boxes, page.boxes[0]
    main = next((box for box in boxes if _is_main(box) and prose.share(box, body)), body)
    title = next((box for box in boxes if box.tag == "h1" and prose.share(box, body)), body)
    holders = {*main.chain(), *title.chain()}

    def wraps_content(box: Box) -> bool:
        share = prose.share(box, body)
        if box not in holders:
            return main.index < box.index < main.after and share > _WRAPPER_SHARE
        # A <header> with no links is the title of the page, not the banner of the site.
        is_title = box.tag == "header" and not any(b.link_length for b in _opening(box, page))
        return is_title or share > _HOLDER_SHARE

    at = 1
    content_ends = 0
    while at < len(boxes):
        box = boxes[at]
        at += 1
        if box.start == box.end:
            at = box.after
        elif box.tag == "article" or _is_main(box):
            content_ends = max(content_ends, box.after)
        elif _is_furniture(box, page, in_content=at <= content_ends) and not wraps_content(box):
            kept[box.start : box.end] = [False] * (box.end - box.start)
            at = box.after


def _is_furniture(box: Box, page: Page, *, in_content: bool) -> bool:
    tag, attributes = box.tag, box.attributes
    if tag in _FURNITURE_TAGS:
        return tag != "aside" or not _is_part_of_text(box, page)
    if tag == "header" and not in_content:
        return True
    if tag == "form":  # Some frameworks wrap threads and tables in one; it is not all fields.
        return all(len(block.text) < _SCANT for block in page.within(box))
    if tag == "button":  # One that opens a fold is the title of what it hides.
        return not (box.heading or "aria-expanded" in attributes or "accordion" in box.get("class"))
    if attributes.get("role") in _FURNITURE_ROLES:
        return True
    if not attributes or tag not in _NAMEABLE:
        return False
    classes, identifier = attributes.get("class"), attributes.get("id")
    if classes and _names_furniture(classes):
        return True
    if not identifier or (_TITLED.match(classes) if classes else tag == "section"):
        return False
    return _names_furniture(identifier)


@lru_cache(maxsize=4096)
def _names_furniture(attribute: str) -> bool:
    return any(
        word.lower() in _FURNITURE_WORDS
        for name in attribute.split()
        if not _NOT_A_NAME.search(name)
        for word in _WORD.findall(name)
    )


def _is_part_of_text(aside: Box, page: Page) -> bool:
    """Manuals put their notes, footnotes and examples in an <aside> too."""
    return (
        is_admonition(aside)
        or any(name.startswith(("footnote", "topic")) for name in aside.get("class").split())
        or any(block.kind == "code" for block in _opening(aside, page))
    )


def _opening(box: Box, page: Page) -> Iterator[Block]:
    """The first blocks of a box. To read them all would be quadratic in boxes that nest."""
    return islice(page.within(box), 20)


def _is_main(box: Box) -> bool:
    return box.tag == "main" or box.attributes.get("role") == "main"


def _content_root(page: Page, prose: _Prose) -> Box:
    """The innermost landmark of content that holds most of <main>, or of the page."""
    root = main = page.boxes[0]
    at = 1
    while at < root.after:
        box = page.boxes[at]
        share = prose.share(box, main)
        at += 1
        if share < _MAIN_SHARE:
            at = box.after
        elif main is page.boxes[0] and _is_main(box):
            root = main = box
        elif share >= _CONTENT_SHARE and _is_content(box):
            root = box
    return root


def _is_content(box: Box) -> bool:
    return (
        box.tag == "article"
        or box.get("itemprop") == "articleBody"
        or bool(_CONTENT_NAMES.search(f"{box.get('class')} {box.get('id')}"))
    )


def _title_above(page: Page, root: Box, kept: Sequence[bool]) -> list[int]:
    """The place of the <h1> above the content, when the content has none of its own."""
    titles = [at for at in range(root.end) if kept[at] and page.blocks[at].box.heading == 1]
    return titles[-1:] if titles and titles[-1] < root.start else []
