"""Markup that costs an HTML parser quadratic time or memory, found first and undone or refused.

Nothing can interrupt Lexbor once it has begun. One pattern reads every tag of a page, and an
ordinary page is spared the rest: a `rehearsal` of the parsing.
"""

import re
from itertools import accumulate

from sitecomb.content.rehearsal import (
    ATTRIBUTE,
    COMMENT,
    MAX_ALL_ATTRIBUTES,
    MAX_DEPTH,
    RAW_TEXT,
    STYLES,
    html_pattern,
    rehearse,
    weight_of,
)
from sitecomb.core.errors import ExtractError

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
_CDATA = rb"!\[CDATA\[[^<]*?\]\]>"
_IN_FOREIGN = rb"%b|%b%b(?=(?:[^<]*+<%b|)[^<]*+</%b)|%b|(?!!\[)(?:%b)" % (
    _PLAIN,
    _RAW_NAME,
    _REST_OF_TAG,
    _CDATA,
    _RAW_NAME,
    _CDATA,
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
