"""Parsing UTF-8 HTML or XHTML into a Lexbor tree."""

import html
import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from sitecomb.content.html.assembly import assemble
from sitecomb.content.html.parse_guard import VOID, check_tags

_SELF_CLOSED = re.compile(
    rb"""<([a-zA-Z][\w:-]*+)((?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+)\s*+/>"""
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)


def parse(page: bytes, *, xhtml: bool = False) -> LexborHTMLParser:
    """Raises ExtractError if the page passes a limit of `parse_guard`."""
    if xhtml or page[:100].lstrip().startswith(b"<?xml"):
        page = _CDATA.sub(_as_text, page)
        xhtml = True
    if xhtml or b"http://www.w3.org/1999/xhtml" in page[:1024]:
        page = _SELF_CLOSED.sub(_with_end_tag, page)
    check_tags(page)
    # Lexbor's mutation events take quadratic time over the options of a <select>.
    tree = LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS)
    assemble(tree)
    return tree


def _as_text(cdata: re.Match[bytes]) -> bytes:
    return html.escape(cdata[1].decode(errors="replace"), False).encode()


def _with_end_tag(match: re.Match[bytes]) -> bytes:
    """To an HTML parser `<script/>` is a start tag, and swallows the rest of the page."""
    name, attributes = match.groups()
    return match[0] if name.lower() in VOID else b"<%b%b></%b>" % (name, attributes, name)
