"""UTF-8 to a Lexbor tree, within limits."""

import html
import re
from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitecomb.content.tangles import untangled
from sitecomb.errors import ExtractError

MAX_BYTES = 64 * 2**20
MAX_TAGS = 3_000_000
MAX_DEPTH = 32_000
# HTML parsing searches the open elements at most tags, so its work is the sum of their depths.
_MAX_WORK = MAX_DEPTH**2 // 2

_VOID = frozenset(b"area base br col embed frame hr img input link meta source track wbr".split())
_BLOCKS = (b"div", b"table", b"ul", b"ol", b"dl", b"blockquote", b"section", b"article")
# Elements that the next of their kind closes, unless one of these was opened in between.
_CLOSED_BY_SIBLING = {
    b"li": (b"ul", b"ol"),
    **dict.fromkeys((b"dd", b"dt"), (b"dl",)),
    **dict.fromkeys((b"tr", b"td", b"th"), (b"table",)),
    **dict.fromkeys((b"p", b"a", b"option"), _BLOCKS),
}
# And those whose end tags cannot close a block that was left open inside them.
_INLINE = dict.fromkeys((b"span", b"a", b"b", b"i", b"em", b"strong", b"font"), _BLOCKS)
_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|<svg\b[^<]*+(?:<(?!/svg|div|[uod]l)[^<]*+)*+"
    rb"|<(/?)([a-z][^\s/<>]*)",
    re.S,
)
_SELF_CLOSED = re.compile(
    rb"""<([a-zA-Z][\w:-]*+)((?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+)\s*+/>"""
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)


def parse(page: bytes, *, xhtml: bool = False) -> LexborHTMLParser:
    tags = page.count(b"<")
    if tags > MAX_TAGS:
        raise ExtractError(f"the page has more than {MAX_TAGS:,} tags")
    if xhtml or page[:100].lstrip().startswith(b"<?xml"):
        page = _CDATA.sub(lambda match: html.escape(match[1].decode(), False).encode(), page)
        xhtml = True
    if xhtml or b"http://www.w3.org/1999/xhtml" in page[:1024]:
        page = _SELF_CLOSED.sub(_with_end_tag, page)
    if tags > MAX_DEPTH:
        _check_nesting(page)
    # Lexbor's mutation events take quadratic time over the options of a <select>.
    return LexborHTMLParser(untangled(page, tags), options=LexborDocumentOptions.WO_EVENTS)


def check_size(page: bytes | str) -> None:
    if len(page) > MAX_BYTES:
        raise ExtractError(f"the page is larger than {MAX_BYTES // 2**20} MiB")


def _with_end_tag(match: re.Match[bytes]) -> bytes:
    """To an HTML parser `<script/>` is a start tag, and swallows the rest of the page."""
    name, attributes = match.groups()
    return match[0] if name.lower() in _VOID else b"<%b%b></%b>" % (name, attributes, name)


def _check_nesting(page: bytes) -> None:
    """Estimate the parser's work beforehand, since nothing can interrupt it once it has begun."""
    stack: list[bytes] = []
    depths: defaultdict[bytes, list[int]] = defaultdict(lambda: [-1])  # Where each name is open.
    work = 0

    def is_open(barriers: tuple[bytes, ...], inside: int) -> bool:
        return inside < len(stack) - 1 and any(depths[name][-1] > inside for name in barriers)

    for match in _TAG.finditer(page.lower()):
        is_end, name = match.groups()
        if not name or name in _VOID:
            continue
        depth = depths[name][-1]
        barriers = _INLINE.get(name, ()) if is_end else _CLOSED_BY_SIBLING.get(name)
        if depth >= 0 and barriers is not None and not (barriers and is_open(barriers, depth)):
            while len(stack) > depth:
                depths[stack.pop()].pop()
            if is_end:
                continue
        work += len(stack)
        if work > _MAX_WORK:
            raise ExtractError(f"the page is nested too deeply ({len(stack):,} elements)")
        if not is_end:
            depths[name].append(len(stack))
            stack.append(name)
