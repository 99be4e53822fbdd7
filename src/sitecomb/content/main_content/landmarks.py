"""Drops boilerplate by the page's own markup: <main>, <nav>, ARIA roles, class names and ids.

The model never sees what is dropped here, so a new advert, footer or sidebar cannot change its
choice among the other blocks.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, compress, filterfalse, islice
from operator import mul

from sitecomb.content.html.blocks import Block, Box, SegmentedPage
from sitecomb.content.html.class_hints import has_own_header, is_admonition, is_main, names

_BOILERPLATE_TAGS = names("nav footer aside dialog search")
_BOILERPLATE_ROLES = names(
    "navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar"
)
_BOILERPLATE_WORDS = names(
    """ad ads adsense advert adverts advertisement advertising sponsored breadcrumb breadcrumbs
    respond disqus consent cookie cookies gdpr footer masthead menu nav navbar navigation
    navheader navfooter newsletter pager pagination popup related recommended recommendations
    share sharing sharedaddy social sidebar subscribe toolbar offcanvas"""
)
_NAMEABLE = names("div section ul ol p header table details")
# `has-sidebar` describes the layout, `tag-social` the subject, and `sidebar-title` is
# Sphinx's caption for an example.
_NOT_A_NAME = re.compile(
    r"(?:^|[-_])(?:has|with|and|no|is|not|hide|layout|tag|category|scroll)[-_]"
    r"|[:\[]|^sidebar-title$"
)
_WORD = re.compile(r"[A-Z]?[a-z\d]+|[A-Z\d]+")
_TITLED = re.compile(r"(?:ref)?(?:sect(?:ion|\d)|entry)|chapter|table|example|figure")

MIN_CONTENT = 300
"""Characters of prose. Shorter content is probably the wrong part, if the page has much more."""
PLACEHOLDER = 40
"""So little text may be no more than "Loading"."""
_MIN_WRAPPER_PROSE = 1000
"""A box that is named like boilerplate may wrap the content, if it has this much prose."""
_WRAPPER_RATIO = 0.5
"""It must also have this much for each character outside all boilerplate."""
_TITLE_BOX_SHARE = 0.1
"""Boilerplate with this share of the prose is content, if the first <h1> is inside it."""
_MAIN_SHARE = 0.65
"""A <main> with less of the prose than this may have been put around the wrong part."""
_LINK_WEIGHT = 0.1


class _Confidence(IntEnum):
    """How clearly a box is marked as boilerplate."""

    NONE = 0
    LIKELY = 1
    """By one word of a longer name, say, as in `sidebar-container`."""
    CERTAIN = 2
    """By its tag, its role or a whole name."""


def visible_blocks(page: SegmentedPage) -> list[Block]:
    """All that a reader sees. If all the text is hidden until scripts run, it counts as shown."""
    shown = [block for block in page.blocks if not block.box.hidden]
    return shown if any(block.text for block in shown) else page.blocks


def candidates(page: SegmentedPage) -> list[Block]:
    """The blocks that are left without the boilerplate."""
    shown = _without_boilerplate(page, [not block.box.hidden for block in page.blocks])
    length = sum([len(block.text) for block in shown])
    if length < (PLACEHOLDER if _fills_main(shown) else MIN_CONTENT):
        # The text may be in <noscript>, or wait for a script to show it.
        revealed = _without_boilerplate(page, [True] * len(page.blocks))
        if sum(len(block.text) for block in revealed) > max(MIN_CONTENT, 5 * length):
            return revealed
    return shown


def _fills_main(blocks: list[Block]) -> bool:
    return bool(blocks) and any(map(is_main, blocks[-1].box.chain()))


def identifier_of(box: Box) -> str:
    """A box's id, unless it was made from its title: a manual may have a section on cookies."""
    identifier = box.attributes.get("id")
    if not identifier or box.heading or box.tag == "dt":
        return ""
    classes = box.attributes.get("class")
    return "" if (_TITLED.match(classes) if classes else box.tag == "section") else identifier


class _Prose:
    """How much prose each box holds in the blocks that are kept."""

    def __init__(self, weights: Sequence[float], kept: Sequence[bool]) -> None:
        self._before = [0.0, *accumulate(map(mul, weights, kept))]
        self.total = self._before[-1]

    def of(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]


def _without_boilerplate(page: SegmentedPage, kept: list[bool]) -> list[Block]:
    weights = [len(b.text) - b.link_length * (1 - _LINK_WEIGHT) for b in page.blocks]
    landmarks = _Landmarks(page, _Prose(weights, kept))
    for box in landmarks.boilerplate():
        kept[box.start : box.end] = [False] * (box.end - box.start)

    main, prose = landmarks.main, _Prose(weights, kept)
    inside = prose.of(main)
    if inside and (inside > _MAIN_SHARE * prose.total or prose.total - inside < MIN_CONTENT):
        places = (*_title_above(page, main, kept), *range(main.start, main.end))
        return [page.blocks[at] for at in places if kept[at]]
    return list(compress(page.blocks, kept))


class _Landmarks:
    """Finds a page's <main> and its boxes of boilerplate."""

    def __init__(self, page: SegmentedPage, prose: _Prose) -> None:
        self._page, self._prose = page, prose
        body = page.boxes[0]
        self.main = max(filter(is_main, page.boxes), key=prose.of, default=body)
        if not prose.of(self.main):
            self.main = body
        title = next((box for box in page.boxes if box.tag == "h1" and prose.of(box)), body)
        self._ancestors = {*self.main.chain(), *title.chain()}

    def boilerplate(self) -> Iterator[Box]:
        main, prose = self.main, self._prose
        suspects = list(self._suspects_in(self._page.boxes[0]))
        rest = prose.total - sum(prose.of(box) for box, _ in suspects)
        # A name such as `content-sidebar-wrap` is not trusted on a box with this much prose.
        too_much = max(_MIN_WRAPPER_PROSE, _WRAPPER_RATIO * rest) if rest > 1 else MIN_CONTENT
        while suspects:
            box, is_certain = suspects.pop()
            if not is_certain and prose.of(box) > too_much and main.index < box.index < main.after:
                suspects += self._suspects_in(box)
            else:
                yield box

    def _suspects_in(self, root: Box) -> Iterator[tuple[Box, bool]]:
        """The outermost boxes that look like boilerplate, and whether each certainly is."""
        boxes = self._page.boxes
        at = root.index + 1
        content_ends = root.after if root.index else 0
        while at < root.after:
            box = boxes[at]
            at += 1
            if box.start == box.end:
                at = box.after
                continue
            if box.after > content_ends and has_own_header(box):
                content_ends = box.after
            is_banner = box.tag == "header" and at > content_ends
            confidence = _Confidence.CERTAIN if is_banner else _confidence_of(box, self._page)
            if confidence and not (box in self._ancestors and self._holds_content(box)):
                yield box, confidence is _Confidence.CERTAIN
                at = box.after

    def _holds_content(self, box: Box) -> bool:
        """Whether a box that has <main> or the first <h1> in it is content."""
        # A <header> with no links is the title of the page, not the banner of the site.
        if box.tag == "header" and not any(b.link_length for b in _first_blocks(box, self._page)):
            return True
        holds_main = box.index <= self.main.index < box.after
        return holds_main or self._prose.of(box) > _TITLE_BOX_SHARE * self._prose.total


def _confidence_of(box: Box, page: SegmentedPage) -> _Confidence:
    tag, attributes = box.tag, box.attributes
    if tag in _BOILERPLATE_TAGS:
        return (
            _Confidence.NONE
            if tag == "aside" and _is_part_of_text(box, page)
            else _Confidence.CERTAIN
        )
    if tag == "button":  # One that opens an accordion is the title of what it hides.
        is_title = box.heading or "aria-expanded" in attributes or "accordion" in box.get("class")
        return _Confidence.NONE if is_title else _Confidence.LIKELY
    if attributes.get("role") in _BOILERPLATE_ROLES:
        return _Confidence.CERTAIN
    if not attributes or tag not in _NAMEABLE:
        return _Confidence.NONE
    confidence = _confidence_in(attributes.get("class") or "")
    return max(confidence, _confidence_in(identifier_of(box))) if "id" in attributes else confidence


@lru_cache(maxsize=4096)
def _confidence_in(attribute: str) -> _Confidence:
    if not _BOILERPLATE_WORDS.isdisjoint(attribute.lower().split()):
        return _Confidence.CERTAIN
    if _BOILERPLATE_WORDS.isdisjoint(map(str.lower, _WORD.findall(attribute))):
        return _Confidence.NONE
    named = " ".join(filterfalse(_NOT_A_NAME.search, attribute.split()))
    is_named = not _BOILERPLATE_WORDS.isdisjoint(map(str.lower, _WORD.findall(named)))
    return _Confidence.LIKELY if is_named else _Confidence.NONE


def _is_part_of_text(aside: Box, page: SegmentedPage) -> bool:
    """Manuals put their notes, footnotes and examples in an <aside> too."""
    return (
        is_admonition(aside)
        or any(name.startswith(("footnote", "topic")) for name in aside.get("class").split())
        or any(block.kind == "code" for block in _first_blocks(aside, page))
    )


def _first_blocks(box: Box, page: SegmentedPage) -> Iterator[Block]:
    """The first blocks of a box. To read them all would be quadratic in boxes that nest."""
    return islice(page.within(box), 20)


def _title_above(page: SegmentedPage, root: Box, kept: Sequence[bool]) -> list[int]:
    """The index of the <h1> above the content, when the content has none of its own."""
    titles = [at for at in range(root.end) if kept[at] and page.blocks[at].box.heading == 1]
    return titles[-1:] if titles and titles[-1] < root.start else []
