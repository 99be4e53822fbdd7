"""Which blocks are the main content, judged by landmarks: <main>, <nav>, roles and class names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from sitecomb.content.blocks import Block, Box, Page
from sitecomb.content.habits import is_admonition, names

_FURNITURE_TAGS = frozenset({"nav", "footer", "aside", "dialog", "search", "form", "button"})
_FURNITURE_ROLES = names(
    """navigation banner contentinfo complementary search dialog alertdialog menu menubar
    toolbar"""
)
_FURNITURE_WORDS = names(
    """ad ads advert advertisement adsense sponsored promo breadcrumb breadcrumbs comments
    commentlist respond disqus consent cookie cookies gdpr footer masthead menu modal nav navbar
    navigation navheader navfooter newsletter pager pagination popup related recommended share
    sharing sharedaddy social sidebar skip subscribe toolbar dropdown offcanvas drawer"""
)
# `has-sidebar` tells of the layout, and `tag-social` of the subject.
_NOT_A_NAME = re.compile(r"(?:has|with|no|is|tag|category|topic|author)[-_]|.*[:\[]")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# The ids of these are made from their titles, and a manual may have a section on cookies.
_TITLED = re.compile(r"(?:ref)?(?:sect(?:ion|\d)|entry)|chapter|table|example|figure")
_NAMEABLE = frozenset({"div", "section", "ul", "ol", "p", "header", "table", "article", "details"})
_CONTENT_NAMES = re.compile(
    r"(?:^|\s)(?:(?:entry|post|article|story|blog|main|page|markdown)[-_]*(?:content|body|text)"
    r"|content|main)(?:\s|$)",
    re.I,
)

_WRAPPER_SHARE = 0.6
"""A box with more of the page's prose than this wraps the content, whatever it is called."""
_MAIN_SHARE = 0.25
"""A <main> with less of the prose than this has been put round the wrong thing."""
_CONTENT_SHARE = 0.65
"""An <article>, or a box named as content, is the whole of it when it holds this much."""


def visible_blocks(page: Page) -> list[Block]:
    """All that a reader sees. A page that waits for scripts to reveal it is taken as revealed."""
    shown = [block for block in page.blocks if not block.box.hidden]
    return shown if any(block.text for block in shown) else page.blocks


def main_blocks(page: Page) -> list[Block]:
    """The main content, which has text whenever the page has."""
    kept = [not block.box.hidden for block in page.blocks]
    everything = _Prose(page, [True] * len(kept))
    if _Prose(page, kept).total < min(200, everything.total / 4):
        kept = [True] * len(kept)  # The text is in <noscript>, or waits for a script to show it.

    _drop_furniture(page, kept)
    root = _content_root(page, _Prose(page, kept))
    start = _with_title(page, root, kept)
    chosen = [page.blocks[at] for at in (*start, *range(root.start, root.end)) if kept[at]]
    return chosen if any(block.text for block in chosen) else visible_blocks(page)


class _Prose:
    """How much text that is not a link each box holds, counting the kept blocks."""

    def __init__(self, page: Page, kept: Sequence[bool]) -> None:
        lengths = (
            len(block.text) - block.link_length * 0.9 if keep else 0
            for block, keep in zip(page.blocks, kept, strict=True)
        )
        self._before = [0, *accumulate(lengths)]
        self.total = self._before[-1]

    def within(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]


def _drop_furniture(page: Page, kept: list[bool]) -> None:
    prose = _Prose(page, kept)
    # Whatever holds the page's main landmark or its title is more than furniture.
    holders: set[Box] = set()
    for wanted in (_is_main, _is_title):
        found = (box for box in page.boxes if wanted(box) and prose.within(box))
        if (first := next(found, None)) is not None:
            holders.update(first.chain())

    at = 1
    content_ends = 0
    while at < len(page.boxes):
        box = page.boxes[at]
        if box.start == box.end:
            at = box.after
            continue
        if box.tag == "article" or _is_main(box):
            content_ends = max(content_ends, box.after)
        if _is_furniture(box, in_content=at < content_ends):
            share = prose.within(box) / (prose.total or 1)
            if share <= (0.1 if box in holders else _WRAPPER_SHARE) and not _is_main(box):
                kept[box.start : box.end] = [False] * (box.end - box.start)
                at = box.after
                continue
        at += 1


def _is_furniture(box: Box, *, in_content: bool) -> bool:
    tag, attributes = box.tag, box.attributes
    if tag == "aside" and (is_admonition(box) or "footnote" in box.get("class")):
        return False
    if tag == "button":
        return not (box.heading or "aria-controls" in attributes)  # Those open a fold.
    if tag in _FURNITURE_TAGS or (tag == "header" and not in_content):
        return True
    if not attributes:
        return False
    if attributes.get("role") in _FURNITURE_ROLES:
        return True
    if tag not in _NAMEABLE:
        return False
    classes = box.get("class")
    if classes and _names_furniture(classes):
        return True
    is_titled = _TITLED.match(classes) if classes else tag == "section"
    return "id" in attributes and not is_titled and _names_furniture(box.get("id"))


@lru_cache(maxsize=4096)
def _names_furniture(attribute: str) -> bool:
    return any(
        word.lower() in _FURNITURE_WORDS
        for name in attribute.split()
        if not _NOT_A_NAME.match(name)
        for word in _WORD.findall(name)
    )


def _is_main(box: Box) -> bool:
    return box.tag == "main" or box.attributes.get("role") == "main"


def _is_title(box: Box) -> bool:
    return box.tag == "h1"


def _content_root(page: Page, prose: _Prose) -> Box:
    """The innermost landmark that holds enough of the prose of the one around it."""
    root = page.boxes[0]
    at = 1
    while at < root.after:
        box = page.boxes[at]
        share = prose.within(box) / (prose.within(root) or 1)
        if share < _MAIN_SHARE:
            at = box.after
            continue
        if _is_main(box) or (share >= _CONTENT_SHARE and _is_content(box)):
            root = box
        at += 1
    return root


def _is_content(box: Box) -> bool:
    return (
        box.tag == "article"
        or box.get("itemprop") == "articleBody"
        or bool(_CONTENT_NAMES.search(f"{box.get('class')} {box.get('id')}"))
    )


def _with_title(page: Page, root: Box, kept: Sequence[bool]) -> list[int]:
    """The <h1> above the content, when the content has none of its own."""
    titles = [at for at in range(root.end) if kept[at] and page.blocks[at].box.heading == 1]
    return titles[-1:] if titles and titles[-1] < root.start else []
