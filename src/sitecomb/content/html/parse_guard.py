"""An estimate of what parsing a page would cost, by following its open elements and no more.

The rules are a sketch of the HTML standard's tree construction.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from sitecomb.core.errors import ExtractError

MAX_DEPTH = 32_000
MAX_ATTRIBUTES = 10_000
MAX_ALL_ATTRIBUTES = 2_000_000
# The parser searches the open elements at most tags, and compares each attribute with those before.
MAX_WORK = MAX_DEPTH**2 // 2


def _names(listing: bytes) -> frozenset[bytes]:
    return frozenset(listing.split())


VOID = _names(b"area base br col embed frame hr img input link meta source track wbr")
STYLES = _names(b"a b big code em font i nobr s small strike strong tt u")
_TABLE_PARTS = _names(b"caption colgroup tbody td tfoot th thead tr")
_ROOMS = _names(b"applet caption marquee object td template th")
"""A style that is left open in one of these ends with it."""
_SCOPES = _ROOMS | _names(b"desc foreignobject frameset select table")
"""No tag inside one of these closes an element around it, but for the parts of a table."""
_ENDS_PARAGRAPH = _names(
    b"""address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 header hgroup hr li listing main menu nav ol p pre search section summary
    ul"""
)
_BLOCKS = _ENDS_PARAGRAPH | _SCOPES | _TABLE_PARTS | _names(b"button noscript")
_WALLS = _BLOCKS - _names(b"address div p")
"""An item of a list ends the item before it, unless one of these lies between."""
_ENDS_FOREIGN = _BLOCKS | STYLES | _names(b"ruby span sub sup var")
_SAME = {b"th": b"td", b"dt": b"dd", b"thead": b"tbody", b"tfoot": b"tbody"}
_SAME |= {b"h%d" % level: b"h1" for level in range(2, 7)}


def html_pattern(pattern: bytes) -> re.Pattern[bytes]:
    r"""Write `\s` only inside brackets. Python's has the vertical tab, which HTML's has not."""
    return re.compile(pattern.replace(rb"\s", rb" \t\n\f\r"), re.I | re.S)


def _raw_text(name: bytes) -> bytes:
    """What an element of raw text holds."""
    bracket = rb"<(?!/%b[\s/>])" % name
    if name != b"script":
        return rb"[^<]*+(?:%b[^<]*+)*+" % bracket
    # Inside `<!--`, a script may write another, and the end tag of that one ends nothing.
    escaped = rb"[^<>]++|(?<!--)>|%b" % bracket
    inner = rb"<script[\s/>](?:%b)*+(?:</script|)" % escaped
    return rb"[^<]*+(?:%b(?:!--(?:%b|%b)*+|)[^<]*+)*+" % (bracket, inner, escaped)


RAW_TEXT = {
    name: _raw_text(name)
    for name in sorted(_names(b"iframe noembed noframes script style textarea title xmp"))
}
ATTRIBUTE = rb"""[\s/]*+[^\s>/][^\s>/=]*+(?:[\s]*+=[\s]*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
COMMENT = rb"!--(?:-?>|.*?(?:--!?>|\Z))|(?:[!?]|/(?![a-z]))[^>]*+"
_ATTRIBUTE = html_pattern(ATTRIBUTE + b"()")
_TAG = html_pattern(
    rb"<(?:(/?)([a-z][^\s/>]*+)((?:%b){0,%d}+)([\s/]*+)|%b)"
    % (ATTRIBUTE, MAX_ATTRIBUTES + 1, COMMENT)
)
_RAW_TEXT = {name: html_pattern(pattern) for name, pattern in RAW_TEXT.items()}
_CDATA = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)", re.S)


class ParseCost(NamedTuple):
    depth: int
    open_styles: int
    copies: int


def rehearse(page: bytes) -> ParseCost:
    """Raises ExtractError if the page is nested too deeply, or has too many attributes."""
    elements, attributes = _OpenElements(), _Attributes()
    stack, depth, work = elements.stack, 0, 0
    for tag in _tags(page, elements):
        is_end, name, written, closing = tag.groups()
        name = name.lower()
        if written:
            attributes.count(name, written)
        if is_end:
            elements.end(_SAME.get(name, name))
        elif not (closing.endswith(b"/") and elements.may_close_itself(name)):
            elements.start(_SAME.get(name, name), written)
        if len(stack) > depth:
            depth = len(stack)
        work += len(stack)
        if work > MAX_WORK:
            raise ExtractError(f"the page is nested too deeply ({len(stack):,} elements)")
    return ParseCost(depth, elements.most_styles, elements.copies)


def weight_of(attributes: bytes) -> int:
    """About how many bare elements take the memory of one with these attributes."""
    return 1 + len(attributes) // 64


def _tags(page: bytes, elements: "_OpenElements") -> Iterator[re.Match[bytes]]:
    at = 0
    while tag := _TAG.search(page, at):
        at = tag.end()
        if name := tag[2]:
            raw_text = not tag[1] and _RAW_TEXT.get(name.lower())
            if raw_text and not elements.are_foreign() and (text := raw_text.match(page, at)):
                at = text.end()
            yield tag
        elif elements.are_foreign() and (cdata := _CDATA.match(page, tag.start())):
            at = cdata.end()


class _Attributes:
    def __init__(self) -> None:
        self._total = self._work = self._of_body = 0

    def count(self, name: bytes, written: bytes) -> None:
        count = in_tag = len(_ATTRIBUTE.findall(written))
        if name in (b"body", b"html"):  # Each further one adds its attributes to the first.
            in_tag = self._of_body = self._of_body + count
        self._total += count
        self._work += count * in_tag // 2
        if in_tag > MAX_ATTRIBUTES:
            raise ExtractError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
        if self._total > MAX_ALL_ATTRIBUTES:
            raise ExtractError(f"the page has more than {MAX_ALL_ATTRIBUTES:,} attributes")
        if self._work > MAX_WORK:
            raise ExtractError("too many tags have thousands of attributes")


class _LeftOpen:
    """The styles that a block closed, and that the parser opens again in each block after it."""

    def __init__(self) -> None:
        self.weight = 0
        self._by_name: defaultdict[bytes, list[bytes]] = defaultdict(list)
        self._counts: Counter[tuple[bytes, bytes]] = Counter()

    def add(self, name: bytes, attributes: bytes) -> None:
        if self._counts[name, attributes] < 3:
            self._counts[name, attributes] += 1
            self._by_name[name].append(attributes)
            self.weight += weight_of(attributes)

    def close(self, name: bytes) -> None:
        if self._by_name.get(name):
            attributes = self._by_name[name].pop()
            self._counts[name, attributes] -= 1
            self.weight -= weight_of(attributes)


class _OpenElements:
    def __init__(self) -> None:
        self.stack: list[bytes] = []
        """Their names. One that was closed out of turn leaves an empty name."""
        self.copies = 0
        self.most_styles = 0
        # The places in the stack of each name and of each kind, innermost last.
        self._places: defaultdict[bytes, list[int]] = defaultdict(lambda: [-1])
        self._blocks, self._walls, self._scopes, self._rooms = [-1], [-1], [-1], [-1]
        self._styles: dict[int, bytes] = {}
        self._left_open: dict[int, _LeftOpen] = {}  # By the place of their room.

    def are_foreign(self) -> bool:
        return max(self._places[b"svg"][-1], self._places[b"math"][-1]) > self._blocks[-1]

    def may_close_itself(self, name: bytes) -> bool:
        return name in (b"svg", b"math") or (name not in _ENDS_FOREIGN and self.are_foreign())

    def start(self, name: bytes, attributes: bytes) -> None:
        if name in (b"html", b"head", b"body") or not self._make_way_for(name) or name in VOID:
            return
        place = len(self.stack)
        self.stack.append(name)
        self._places[name].append(place)
        if name in STYLES:
            self._styles[place] = attributes
            self.most_styles = max(self.most_styles, len(self._styles))
        elif name in _BLOCKS:
            self._blocks.append(place)
            if name in _WALLS:
                self._walls.append(place)
            if name in _SCOPES:
                self._scopes.append(place)
            if name in _ROOMS:
                self._rooms.append(place)

    def end(self, name: bytes) -> None:
        place = self._places[name][-1] if name in self._places else -1
        if name in _TABLE_PARTS or name == b"table":
            barrier = self._places[b"table"][-1]
        else:
            barrier = (self._scopes if name in _BLOCKS or name in STYLES else self._blocks)[-1]
        if place < max(barrier, 0):
            if name in STYLES and (left_open := self._left_open.get(self._rooms[-1])):
                left_open.close(name)
        elif name not in _BLOCKS and place < max(self._blocks[-1], next(reversed(self._styles), 0)):
            # The parser keeps the block or the style inside it open.
            self.stack[place] = b""
            self._places[name].pop()
            self._styles.pop(place, None)
        elif name != b"form" or place == len(self.stack) - 1:
            self._styles.pop(place, None)
            self._close_down_to(place)

    def _make_way_for(self, name: bytes) -> bool:
        """Close what a start tag closes. False if the parser ignores the tag."""
        if name in _TABLE_PARTS:
            if self._places[b"table"][-1] < 0:
                return False
            self.end(b"td")
            self.end(name)
        elif name in (b"li", b"dd"):
            if self._places[name][-1] == self._walls[-1]:
                self.end(name)
        elif self._ends_its_namesake(name) and not self.are_foreign():
            self.end(name)
        if name in _ENDS_PARAGRAPH and self._places[b"p"][-1] > self._places[b"button"][-1]:
            self.end(b"p")
        return True

    def _ends_its_namesake(self, name: bytes) -> bool:
        return name in (b"a", b"nobr") or (name in (b"option", b"h1") and self.stack[-1:] == [name])

    def _close_down_to(self, place: int) -> None:
        stack, ends_block = self.stack, place <= self._blocks[-1]
        while len(stack) > place or (stack and not stack[-1]):
            name = stack.pop()
            top = len(stack)
            if name:
                self._places[name].pop()
            if top in self._styles:
                left_open = self._left_open.get(self._rooms[-1]) or _LeftOpen()
                left_open.add(name, self._styles.pop(top))
                self._left_open[self._rooms[-1]] = left_open
            elif top == self._blocks[-1]:
                for places in (self._blocks, self._walls, self._scopes, self._rooms):
                    if places[-1] == top:
                        places.pop()
                self._left_open.pop(top, None)
        if ends_block and self._rooms[-1] in self._left_open:
            self.copies += self._left_open[self._rooms[-1]].weight


FLAT_DEPTH = 512
"""Containers any deeper become paragraphs. Browsers stop nesting at this depth too."""
MAX_COPIES = 1_000_000
"""Each paragraph gets a copy of every <a>, <b> or <font> that was left open before it."""

# A page within these passes no limit of the rehearsal, however its tags are arranged.
_FEW_ATTRIBUTES = 200
_FEW_BODIES = 10

_FEW_TAGS = 5000
_FEW_COPIES = 50_000

_REST_OF_TAG = rb"(?:%b){0,%d}+[\s/]*+(?:>|\Z)" % (ATTRIBUTE, _FEW_ATTRIBUTES)
_WATCHED = rb"(?:%b|body|html)(?=[\s/>])" % b"|".join(sorted(STYLES))
_RAW_NAME = rb"(?:%b)(?=[\s/>])" % b"|".join(RAW_TEXT)
_RAW_ELEMENT = b"|".join(
    rb"%b(?=[\s/>])%b%b" % (name, _REST_OF_TAG, text) for name, text in RAW_TEXT.items()
)
_FOREIGN_NAME = rb"(?:svg|math)(?=[\s/>])"
# Most tags are one of these, and this is much the quickest way past them.
_COMMON = (
    rb"(?-i:/[a-z0-9]++>|(?:[dglopvr][a-z]*+|span|img|input|ul|td|tr|h[1-6]|br|button|meta)"
    rb'(?:>|(?:[\s]++[a-zA-Z0-9:_-]++="[^"]*+"){0,20}+[\s]*+/?>)'
    rb'|a(?: [a-z-]{1,30}+="[^"]{0,170}+"){0,6}+>)'
)
_WEIGHT_OF_COMMON_LINK = 20
_PLAIN = rb"(?!%b|%b|%b)/?[a-z][^\s/>]*+%b" % (_WATCHED, _RAW_NAME, _FOREIGN_NAME, _REST_OF_TAG)
# In a drawing or a formula, <style> and its like hold tags, and CDATA holds none. These read the
# same either way.
_SHORT_CDATA = rb"!\[CDATA\[[^<]*?\]\]>"
_IN_FOREIGN = rb"%b|%b%b(?=(?:[^<]*+<%b|)[^<]*+</%b)|%b|(?!!\[)(?:%b)" % (
    _PLAIN,
    _RAW_NAME,
    _REST_OF_TAG,
    _SHORT_CDATA,
    _RAW_NAME,
    _SHORT_CDATA,
    COMMENT,
)


def _foreign(name: bytes, *inside: bytes) -> bytes:
    content = rb"(?:[^<]*+<(?!/%b[\s/>])(?:%b))*+" % (name, b"|".join(inside))
    return rb"%b(?=[\s/>])%b%b[^<]*+</%b>" % (name, _REST_OF_TAG, content, name)


_FOREIGN = b"%b|%b" % (
    _foreign(b"svg", _COMMON, _IN_FOREIGN, _foreign(b"svg", _IN_FOREIGN)),
    _foreign(b"math", _PLAIN),
)
_OTHER = rb"%b|%b|%b|%b|%b|(?![a-z/])" % (_COMMON, _FOREIGN, _RAW_ELEMENT, _PLAIN, COMMENT)
# It passes over all else up to a watched tag, or to one that needs the rehearsal.
_NEXT_WATCHED = html_pattern(
    rb"(?:[^<]*+<(?:%b))*+[^<]*+(?:<((%b)%b)(?:[^<]*+</([a-z]++)>|)|(<)|\Z)"
    % (_OTHER, _WATCHED, _REST_OF_TAG)
)
_STYLE_WITH_ATTRIBUTES = html_pattern(
    rb"<(%b)(?=[\s/])(?:%b)*+[\s/]*+>?" % (b"|".join(sorted(STYLES - {b"a"})), ATTRIBUTE)
)
_CONTAINER = html_pattern(
    rb"<(/?+)(?:div|section|article|aside|nav|blockquote|center|details|figure|ul|ol|dl)(?=[\s>])"
)


def untangled(page: bytes, tags: int) -> bytes:
    if not _is_ordinary(page, tags):
        forecast = rehearse(page)
        if forecast.copies > _FEW_COPIES or forecast.open_styles > FLAT_DEPTH:
            # Of styles that are the same, only three are kept open.
            page = _STYLE_WITH_ATTRIBUTES.sub(rb"<\1>", page)
            if forecast.copies > MAX_COPIES and rehearse(page).copies > MAX_COPIES:
                raise ExtractError(f"tags left open would be copied more than {MAX_COPIES:,} times")
        if forecast.depth > FLAT_DEPTH and tags > _FEW_TAGS:
            return _flattened(page)
    return page


def _is_ordinary(page: bytes, tags: int) -> bool:
    if tags > MAX_DEPTH or min(len(page) // 2, tags * _FEW_ATTRIBUTES) > MAX_ALL_ATTRIBUTES:
        return False
    link, bodies, styles = _WEIGHT_OF_COMMON_LINK, 0, set()
    for found in _NEXT_WATCHED.finditer(page):
        tag, name, next_end_tag, is_unusual = found.groups()
        if is_unusual:
            return False
        if name is None or (name == next_end_tag and name.lower() in STYLES):
            continue
        if name in b"aA":
            link = max(link, weight_of(tag))
        elif name.lower() in STYLES:
            styles.add(tag)
        else:
            bodies += 1
    # Three of each style can be left open at once, but only one link.
    weight = 3 * sum(map(weight_of, styles)) + link
    if bodies > _FEW_BODIES or tags * weight > MAX_COPIES:
        return False
    return tags <= _FEW_TAGS or not _may_be_deep(page)


def _may_be_deep(page: bytes) -> bool:
    """Only the rehearsal knows which of the containers that have no end tag stay open."""
    depths = [0, *accumulate(map({b"": 1, b"/": -1}.__getitem__, _CONTAINER.findall(page)))]
    return max(depths) - min(depths) > FLAT_DEPTH


def _flattened(page: bytes) -> bytes:
    """At most tags the parser searches all the open elements."""
    depth = 0

    def flatten(tag: re.Match[bytes]) -> bytes:
        nonlocal depth
        own_depth = depth if tag[1] else depth + 1
        depth = max(0, depth - 1) if tag[1] else depth + 1
        return b"<%bp" % tag[1] if own_depth > FLAT_DEPTH else tag[0]

    return _CONTAINER.sub(flatten, page)
