"""Drops boilerplate by the page's own markup: <main>, <nav>, ARIA roles, class names and ids.

The model never sees what is dropped here, so a new advert, footer or sidebar cannot change its
choice among the other blocks.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import accumulate, compress, filterfalse, islice
from operator import mul

from sitecomb.content.html.blocks import Block, Box, SegmentedPage
from sitecomb.content.html.class_hints import has_own_header, is_admonition, names
from sitecomb.content.main_content.title import Titles
from sitecomb.content.main_content.wording import has_cue

_BOILERPLATE_TAGS = names("nav footer aside dialog search")
_TELLING_TAGS = _BOILERPLATE_TAGS | names("article section main header button")
_BOILERPLATE_ROLES = names(
    "navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar"
)
_BOILERPLATE_WORDS = names(
    """ad ads adsense advert adverts advertisement advertising sponsored breadcrumb breadcrumbs
    respond disqus consent cookie cookies gdpr footer masthead menu nav navbar navigation
    navheader navfooter newsletter pager pagination popup related recommended recommendations
    share sharing sharedaddy social sidebar subscribe toolbar offcanvas
    werbung anzeige reklama publicidad publicidade theme-doc-toc-desktop theme-doc-toc-mobile"""
)
# Legal text in these is often longer than all that a short page has to say.
_NOTICES = names("footer contentinfo dialog alertdialog consent cookie cookies gdpr popup")
_CONTENT_NAMES = names(
    "article article-body body content entry entry-content post post-content text"
)
_NOT_CALLOUTS = _BOILERPLATE_WORDS - {"sidebar"} | names(
    "pull pullquote quote promo cta author bio"
)
_NAMEABLE = names("div section ul ol p header table details")
# `has-sidebar` describes the layout, `tag-social` the subject, and `sidebar-title` is
# Sphinx's caption for an example.
_NOT_A_NAME = re.compile(
    r"(?:^|[-_])(?:has|with|and|no|is|not|hide|layout|tag|category|scroll)[-_]"
    r"|[:\[]|^sidebar-title$"
)
# `topAd` has the word "ad", and a generated name such as `jXK9ad` has not.
_WORD = re.compile(r"(?:[A-Z]|(?<![A-Z\d]))[a-z][a-z\d]*|[A-Z\d]+(?![a-z])")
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
"""Boilerplate with this share of the prose is content, if the page's heading is inside it."""
_PARAGRAPH = 50
"""Characters outside links. A shorter block is a label or an item of a menu."""
_MAX_FOOTER = 10_000
"""Characters in paragraphs. A footer with more is a part of the layout."""
_MAX_LEAD = 20
"""Blocks between the heading and <main> that may be its introduction."""
_MAIN_SHARE = 0.65
"""A <main> with less of the prose than this may have been put around the wrong part."""
_LINK_WEIGHT = 0.1
_CALLOUT_LINKS = 0.2
_TEXT_TAGS = names("p h1 h2 h3 h4 h5 h6 pre")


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


def candidates(page: SegmentedPage, titles: Titles) -> list[Block]:
    """The blocks that are left without the boilerplate."""
    shown = _without_boilerplate(page, titles, [not block.box.hidden for block in page.blocks])
    length = sum([len(block.text) for block in shown])
    if length < (PLACEHOLDER if _fills_main(shown) else MIN_CONTENT):
        # The text may be in <noscript>, or wait for a script to show it.
        revealed = _without_boilerplate(page, titles, [True] * len(page.blocks))
        if sum(len(block.text) for block in revealed) > max(MIN_CONTENT, 5 * length):
            return revealed
    return shown


def _fills_main(blocks: list[Block]) -> bool:
    return bool(blocks) and any(box.is_main for box in blocks[-1].box.chain())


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


def _without_boilerplate(page: SegmentedPage, titles: Titles, kept: list[bool]) -> list[Block]:
    weights = [len(b.text) - b.link_length * (1 - _LINK_WEIGHT) for b in page.blocks]
    landmarks = _Landmarks(page, titles.own, _Prose(weights, kept))
    for box in landmarks.boilerplate():
        kept[box.start : box.end] = [False] * (box.end - box.start)
    for banner in titles.banners:
        kept[page.blocks.index(banner, banner.box.start)] = False

    main, prose = landmarks.main, _Prose(weights, kept)
    inside = prose.of(main)
    title = page.blocks.index(titles.own, titles.own.box.start) if titles.own else main.start
    if inside and (inside > _MAIN_SHARE * prose.total or prose.total - inside < MIN_CONTENT):
        start = title if 0 < main.start - title <= _MAX_LEAD else main.start
        kept[:start] = [False] * start
        kept[main.end :] = [False] * (len(kept) - main.end)
    if titles.own and any(kept):
        kept[title] = True
    return list(compress(page.blocks, kept))


class _Landmarks:
    """Finds a page's <main> and its boxes of boilerplate."""

    def __init__(self, page: SegmentedPage, title: Block | None, prose: _Prose) -> None:
        self._page, self._prose = page, prose
        body = page.boxes[0]
        self.main = max([box for box in page.boxes if box.is_main], key=prose.of, default=body)
        if not prose.of(self.main):
            self.main = body
        self._ancestors = {*self.main.chain(), *(title.box.chain() if title else ())}

    def boilerplate(self) -> Iterator[Box]:
        main, prose = self.main, self._prose
        suspects = list(self._suspects_in(self._page.boxes[0]))
        rest = prose.total - sum(prose.of(box) for box, _ in suspects)
        # A name such as `content-sidebar-wrap` is not trusted on a box with this much prose.
        too_much = max(_MIN_WRAPPER_PROSE, _WRAPPER_RATIO * rest) if rest > 1 else MIN_CONTENT
        while suspects:
            box, is_certain = suspects.pop()
            size = prose.of(box)
            is_wrapper = not is_certain and size > too_much and main.index < box.index < main.after
            is_large = is_wrapper or (size > max(rest, MIN_CONTENT) and self._holds_most(box, rest))
            if is_large and not (rest > 1 and self._is_notice(box)):
                suspects += self._suspects_in(box)
            else:
                yield box

    def _holds_most(self, box: Box, rest: float) -> bool:
        """Whether it has most of the page's prose, so that no name or tag may drop it."""
        size, main = self._paragraphs.of(box), self.main
        is_in_main = main.index < box.index < main.after
        others = rest if main.index and is_in_main else self._paragraphs.total - size
        if size < max(others, MIN_CONTENT):
            return False
        if is_in_main or not main.index:
            return True
        return self._prose.of(main) < MIN_CONTENT and size > _MIN_WRAPPER_PROSE

    @cached_property
    def _paragraphs(self) -> _Prose:
        blocks = self._page.blocks
        lengths = [len(block.text) - block.link_length for block in blocks]
        shown = [n >= _PARAGRAPH and not b.box.hidden for n, b in zip(lengths, blocks, strict=True)]
        return _Prose(lengths, shown)

    def _is_notice(self, box: Box) -> bool:
        """Whether it is a footer, a dialog or a word on cookies, and apart from the article."""
        notices = _NOTICES & _words_in(box)
        if notices == {"footer"} and self._paragraphs.of(box) > _MAX_FOOTER:
            return False
        return (
            bool(notices)
            and _CONTENT_NAMES.isdisjoint(box.get("class").split())
            and not any(
                b.tag == "article" and b in self._ancestors for b in islice(box.chain(), 10)
            )
        )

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
            attributes = box.attributes
            is_plain = box.tag not in _TELLING_TAGS and not (
                "id" in attributes or "role" in attributes
            )
            if is_plain and not (box.tag in _NAMEABLE and _confidence_in(attributes.get("class"))):
                continue  # As nearly all boxes do, at the cost of no call.
            if box.after > content_ends and has_own_header(box):
                content_ends = box.after
            is_banner = box.tag == "header" and at > content_ends
            confidence = _Confidence.CERTAIN if is_banner else _confidence_of(box, self._page)
            if not confidence or is_callout(box, self._page):
                continue
            if not (box in self._ancestors and self._holds_content(box)):
                yield box, confidence is _Confidence.CERTAIN
                at = box.after

    def _holds_content(self, box: Box) -> bool:
        """Whether a box that has <main> or the page's heading in it is content."""
        holds_main = box.index <= self.main.index < box.after
        is_short = box.end - box.start <= _MAX_LEAD
        if holds_main or (box.tag == "header" and is_short):
            return True
        return self._prose.of(box) > _TITLE_BOX_SHARE * self._prose.total


def _words_in(box: Box) -> set[str]:
    """Its tag, and the words of its role and names."""
    label = f"{box.tag} {box.get('role')} {box.get('class')} {box.get('id')}"
    return set(map(str.lower, _WORD.findall(label)))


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
    confidence = _confidence_in(attributes.get("class"))
    return max(confidence, _confidence_in(identifier_of(box))) if "id" in attributes else confidence


@lru_cache(maxsize=4096)
def _confidence_in(attribute: str | None) -> _Confidence:
    if not attribute:
        return _Confidence.NONE
    if not _BOILERPLATE_WORDS.isdisjoint(attribute.lower().split()):
        return _Confidence.CERTAIN
    if _BOILERPLATE_WORDS.isdisjoint(" ".join(_WORD.findall(attribute)).lower().split()):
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


def is_callout(box: Box, page: SegmentedPage) -> bool:
    """Whether it is a sidebar of the author's: text of its own, among the paragraphs."""
    if not (box.tag == "aside" or (box.tag == "div" and "sidebar" in box.get("class"))):
        return False
    blocks = list(_first_blocks(box, page))
    if blocks and blocks[0].box.tag == "p" and blocks[0].box.get("class") == "sidebar-title":
        return blocks[0].box.parent is box  # As Sphinx writes it.
    around = page.blocks[max(0, box.start - 1) : box.start] + page.blocks[box.end : box.end + 1]
    neighbours = [b for b in around if b.box.parent is box.parent and b.box.tag in _TEXT_TAGS]
    length = sum([len(block.text) for block in blocks])
    return (
        len(neighbours) > (box.parent is None or box.parent.end > box.end)
        and length >= _PARAGRAPH
        and sum([block.link_length for block in blocks]) < _CALLOUT_LINKS * length
        and not any(block.box.tag in ("button", "form") or has_cue(block.text) for block in blocks)
        and _NOT_CALLOUTS.isdisjoint(_words_in(box))
    )


def _first_blocks(box: Box, page: SegmentedPage) -> Iterator[Block]:
    """The first blocks of a box. To read them all would be quadratic in boxes that nest."""
    return islice(page.within(box), 20)
