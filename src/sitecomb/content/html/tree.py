"""UTF-8 to a Lexbor tree, within limits."""

import html
import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitecomb.content.html.parse_guard import VOID, untangled
from sitecomb.core.errors import ExtractError

MAX_BYTES = 64 * 2**20
MAX_TAGS = 1_000_000
"""Start tags, or end tags."""

_SELF_CLOSED = re.compile(
    rb"""<([a-zA-Z][\w:-]*+)((?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+)\s*+/>"""
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)


def parse(page: bytes, *, xhtml: bool = False) -> LexborHTMLParser:
    tags = page.count(b"<")
    if tags > MAX_TAGS and max(ends := page.count(b"</"), tags - ends) > MAX_TAGS:
        raise ExtractError(f"the page has more than {MAX_TAGS:,} tags")
    if xhtml or page[:100].lstrip().startswith(b"<?xml"):
        page = _CDATA.sub(lambda match: html.escape(match[1].decode(), False).encode(), page)
        xhtml = True
    if xhtml or b"http://www.w3.org/1999/xhtml" in page[:1024]:
        page = _SELF_CLOSED.sub(_with_end_tag, page)
    # Lexbor's mutation events take quadratic time over the options of a <select>.
    return LexborHTMLParser(untangled(page, tags), options=LexborDocumentOptions.WO_EVENTS)


def check_size(page: bytes | str) -> None:
    if len(page) > MAX_BYTES:
        raise ExtractError(f"the page is larger than {MAX_BYTES // 2**20} MiB")


def _with_end_tag(match: re.Match[bytes]) -> bytes:
    """To an HTML parser `<script/>` is a start tag, and swallows the rest of the page."""
    name, attributes = match.groups()
    return match[0] if name.lower() in VOID else b"<%b%b></%b>" % (name, attributes, name)
