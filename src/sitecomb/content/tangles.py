"""Markup that costs an HTML parser quadratic time or memory, found first and undone or refused.

Nothing can interrupt Lexbor once it has begun. One pattern reads every tag of a page, and an
ordinary page is spared the rest: a `rehearsal` of the parsing.
"""

import re
from itertools import accumulate

from sitecomb.content.rehearsal import (
    ATTRIBUTE,
    COMMENT,
    MAX_DEPTH,
    RAW_TEXT,
    STYLES,
    rehearse,
    weight_of,
)
from sitecomb.errors import ExtractError

FLAT_DEPTH = 512
"""Containers any deeper become paragraphs. Browsers stop nesting at this depth too."""
MAX_COPIES = 1_000_000
"""Each paragraph gets a copy of every <a>, <b> or <font> that was left open before it."""

# A page within these passes no limit of the rehearsal, however its tags are arranged.
_FEW_BYTES = 4_000_000
_FEW_ATTRIBUTES = 200
_FEW_BODIES = 10

_FEW_TAGS = 5000
_FEW_COPIES = 50_000

_REST_OF_TAG = rb"(?:%b){0,%d}+[\s/]*+(?:>|\Z)" % (ATTRIBUTE, _FEW_ATTRIBUTES)
_WATCHED = rb"(?:%b|body|html)(?=[\s/>])" % b"|".join(sorted(STYLES))
_RAW_ELEMENT = b"|".join(
    rb"%b(?=[\s/>])%b[^<]*+(?:<(?!/%b)[^<]*+)*+" % (name, _REST_OF_TAG, name)
    for name in sorted(RAW_TEXT)
)
# Most tags are one of these, and this is much the quickest way past them.
_COMMON = (
    rb"/[a-z0-9]++>|(?:[dglmoprv][a-z]*+|span|svg|img|ul|td|tr|h[1-6]|br|button)"
    rb'(?: [a-z-]++="[^"]*+"){0,20}+ ?/?>'
    rb'|a(?: [a-z-]{1,30}+="[^"]{0,170}+"){0,6}+>'
)
_WEIGHT_OF_COMMON_LINK = 20
_OTHER = rb"(?-i:%b)|(?!%b)(?:%b|/?[a-z]%b)|%b|(?![a-z/])" % (
    _COMMON,
    _WATCHED,
    _RAW_ELEMENT,
    _REST_OF_TAG,
    COMMENT,
)
# It passes over all else up to a watched tag, or to a tag with many attributes.
_NEXT_WATCHED = re.compile(
    rb"(?:[^<]*+<(?:%b))*+[^<]*+(?:<((%b)%b)(?:[^<]*+</([a-z]++)>|)|(<)|\Z)"
    % (_OTHER, _WATCHED, _REST_OF_TAG),
    re.I | re.S,
)
_STYLE_WITH_ATTRIBUTES = re.compile(
    rb"<(%b)(?=[\s/])(?:%b)*+[\s/]*+>?" % (b"|".join(sorted(STYLES - {b"a"})), ATTRIBUTE), re.I
)
_CONTAINER = re.compile(
    rb"<(/?)(?:div|section|article|aside|nav|blockquote|center|details|figure|[uod]l)(?=[\s>])",
    re.I,
)


def untangled(page: bytes, tags: int) -> bytes:
    if len(page) > _FEW_BYTES or tags > MAX_DEPTH or not _is_ordinary(page, tags):
        forecast = rehearse(page)
        if forecast.copies > _FEW_COPIES or forecast.open_styles > FLAT_DEPTH:
            # Of styles that are the same, only three are kept open.
            page = _STYLE_WITH_ATTRIBUTES.sub(rb"<\1>", page)
            if forecast.copies > MAX_COPIES and rehearse(page).copies > MAX_COPIES:
                raise ExtractError(f"tags left open would be copied more than {MAX_COPIES:,} times")
        if forecast.depth <= FLAT_DEPTH:
            return page
    return _flattened(page) if tags > _FEW_TAGS else page


def _is_ordinary(page: bytes, tags: int) -> bool:
    link, bodies, styles = _WEIGHT_OF_COMMON_LINK, 0, set()
    for found in _NEXT_WATCHED.finditer(page):
        tag, name, next_end_tag, has_many_attributes = found.groups()
        if has_many_attributes:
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
    return bodies <= _FEW_BODIES and tags * weight <= MAX_COPIES


def _flattened(page: bytes) -> bytes:
    """At most tags the parser searches all the open elements."""
    steps = (-1 if slash else 1 for slash in _CONTAINER.findall(page))
    if max(accumulate(steps, lambda depth, step: max(0, depth + step)), default=0) <= FLAT_DEPTH:
        return page
    depth = 0

    def flatten(tag: re.Match[bytes]) -> bytes:
        nonlocal depth
        own_depth = depth if tag[1] else depth + 1
        depth = max(0, depth - 1) if tag[1] else depth + 1
        return b"<%bp" % tag[1] if own_depth > FLAT_DEPTH else tag[0]

    return _CONTAINER.sub(flatten, page)
