"""Telling a URL list from XML, and both from what is neither, by the first lines."""

import re
from typing import Literal

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap.rows import CELL_PADDING, EMPTY_ROW, Header, header_in, urls_in

_WINDOW = 8192
# A few lines of title may stand above a list. More than that is prose that mentions a URL.
_TITLE_LINES = 5
# PHP prints its warnings with <br> and <b>, and does so above lists too.
_MARKUP = re.compile(r"<(?!br?\b|https?:)[A-Za-z?!][^<]{5}")
_LINE = re.compile(r"[^\r\n]+")
_FOREIGN = {
    "JSON": re.compile(r'\{\s*["}]|\[\s*(?:[{"\]]|\[\s*["\d])'),
    "a PDF file": re.compile(r"%PDF-"),
    "rich text, which must be saved as plain text first": re.compile(r"\{\\rtf"),
    "an Excel workbook, which must be saved as CSV first": re.compile(
        r"(?s)PK\x03\x04.{10,26}(?:\[Content_Types\]|_rels/|docProps/|xl/)|ÐÏ\x11"
    ),
    "a ZIP archive, which must be unpacked first": re.compile(r"PK\x03\x04"),
    "an image": re.compile(r".PNG\r\n|GIF8[79]a|.{6}JFIF|RIFF.{4}WEBP"),
}


def not_a_sitemap(what: str) -> NotASitemap:
    return NotASitemap(f"not a sitemap: it is {what}")


class Sniffer:
    """Judges each line once, in however many pieces the start of a document comes."""

    def __init__(self, base_url: str | None) -> None:
        self._base_url = base_url
        self._judged = 0
        self._titles = 0
        self._header: Header | None = None

    def sniff(self, head: str, *, final: bool) -> Literal["text", "xml"] | None:
        """How to read a document that starts with `head`, or None if more must be seen.

        Whatever is no list goes to the XML reader, which looks for a root behind any junk.
        """
        final = final or len(head) >= _WINDOW
        head = head[:_WINDOW]
        for what, signature in _FOREIGN.items():
            if signature.match(head):
                raise not_a_sitemap(what)
        for found in _LINE.finditer(head, self._judged):
            if _MARKUP.search(head, *found.span()) or head.startswith("<!--", found.start()):
                return "xml"
            if found.end() == len(head) and not final:
                return None
            line, self._judged = found[0].strip(CELL_PADDING), found.end()
            if "&lt;loc&gt;" in line:
                raise not_a_sitemap("XML whose brackets are escaped, as &lt;")
            if urls_in(line, self._base_url) or (self._header and self._header.fields_of(line)):
                return "text"
            self._header = header_in(line) or self._header
            self._titles += bool(line.strip(EMPTY_ROW)) and not line.startswith("#")
            if self._titles > _TITLE_LINES:
                return "xml"
        return "xml" if final else None
