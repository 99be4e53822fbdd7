"""Markup that costs an HTML parser quadratic time, found beforehand and undone or refused.

Nothing can interrupt Lexbor once it has begun. An ordinary page passes a quick look, and is spared
the rest.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from sitecomb.errors import ExtractError

MAX_ATTRIBUTES = 10_000
FLAT_DEPTH = 512
"""Containers any deeper become paragraphs. Browsers stop nesting at this depth too."""

_FEW_TAGS = 5000
_MANY_TAGS = 20_000
_STRETCH = 32 * 1024
_SAMPLE = 8 * 1024
_BURST = 100
"""More start tags than end tags by this many, at the start of a stretch, earn a closer look."""

_CONTAINER = re.compile(
    rb"<(/?)(?:div|section|article|aside|nav|blockquote|center|details|figure|[uod]l)(?=[\s>])",
    re.I,
)

_MAX_OPEN_STYLES = 20
_STYLES = rb"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_STYLE_WITH_ATTRIBUTES = re.compile(rb"<(?=[bcefinstu])(%b)\s[^<>]*+>" % _STYLES, re.I)
_STYLE_TAG = re.compile(rb"<(/?)(?:%b)[\s>]" % _STYLES, re.I)

_ATTRIBUTE = rb"""[\s/]*+[^\s>/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_START_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style)\b[^<]*+(?:<(?!/\1)[^<]*+)*+|<[a-z](?:%b){0,%d}+(%b)?"
    % (_ATTRIBUTE, MAX_ATTRIBUTES, _ATTRIBUTE),
    re.S | re.I,
)


def untangled(page: bytes, tags: int) -> bytes:
    _check_attributes(page)
    if tags < _MANY_TAGS and not _opens_in_bursts(page):
        return page
    page = _with_plain_styles(page)
    return _flattened(page) if tags > _FEW_TAGS else page


def _opens_in_bursts(page: bytes) -> bool:
    return any(
        page.count(b"<", at, at + _SAMPLE) - 2 * page.count(b"</", at, at + _SAMPLE) > _BURST
        for at in range(0, len(page), _STRETCH)
    )


def _check_attributes(page: bytes) -> None:
    """The parser compares each attribute of a tag with all before it."""
    suspects = filter(None, (_START_TAG.match(page, at) for at in _long_tags(page)))
    # A suspect may be only the text of a script, which takes a reading of the whole page to tell.
    if any(tag[2] for tag in suspects) and any(tag[2] for tag in _START_TAG.finditer(page)):
        raise ExtractError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")


def _long_tags(page: bytes) -> Iterator[int]:
    """The place of each `<` that a whole stretch follows with no `>` in it."""
    at = 0
    while at < len(page):
        end = found if (found := page.find(b">", at)) >= 0 else len(page)
        if end - at > _STRETCH:
            start = page.find(b"<", page.rfind(b">", 0, at) + 1, end - _STRETCH)
            if start >= 0:
                yield start
        at = max(end, at + _STRETCH)


def _with_plain_styles(page: bytes) -> bytes:
    """Each paragraph reopens every <b> or <font> left open, but only three that are the same."""
    if len({tag[0] for tag in _STYLE_WITH_ATTRIBUTES.finditer(page)}) <= _MAX_OPEN_STYLES:
        return page
    slashes = _STYLE_TAG.findall(page)
    if slashes.count(b"") - slashes.count(b"/") <= _MAX_OPEN_STYLES:
        return page
    return _STYLE_WITH_ATTRIBUTES.sub(rb"<\1>", page)


def _flattened(page: bytes) -> bytes:
    """At most tags the parser searches all the open elements."""
    steps = (-1 if slash else 1 for slash in _CONTAINER.findall(page))
    if max(accumulate(steps), default=0) <= FLAT_DEPTH:
        return page
    depth = 0

    def flatten(tag: re.Match[bytes]) -> bytes:
        nonlocal depth
        own_depth = depth if tag[1] else depth + 1
        depth += -1 if tag[1] else 1
        return b"<%bp" % tag[1] if own_depth > FLAT_DEPTH else tag[0]

    return _CONTAINER.sub(flatten, page)
