"""Detecting a truncated body when HTTP alone cannot.

A body that ends with its connection may have been cut anywhere, and a proxy may give a cut page a
length of its own. But many whole documents also lack a proper end, so the request is repeated.
"""

import re
from dataclasses import dataclass, field

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason

GZIP_MAGIC = b"\x1f\x8b"
EDGE_BYTES = 4096
"""How much of a body's start and end is looked at."""

_PAGE_START = re.compile(rb"<(?:html|body)\b", re.IGNORECASE)
_XML_START = re.compile(rb"<(?:\?xml|urlset|sitemapindex|rss|feed)\b")
_END = re.compile(rb"</(?:\w+:)?(?:html|body|urlset|sitemapindex|rss|feed|rdf)\s*>", re.IGNORECASE)
_TINY_BYTES = 128
_COMPARED_BYTES = 24
_DOUBTS_PER_REQUEST = 3
_ENOUGH_OPEN_PAGES = 3


class PossiblyTruncated(FetchError):
    """The body has no proper end. Another request will show whether that is how it is."""

    def __init__(self) -> None:
        super().__init__(Reason.CUT_SHORT, "the body is truncated, at a different place each time")


def has_end_tag(tail: bytes) -> bool:
    return b"</html>" in tail or bool(_END.search(tail))


@dataclass
class HostEndings:
    """How one host ends its pages."""

    has_closed_a_page: bool = False
    open_pages: int = 0
    """How many were found to have no end tag, though whole. A minifier leaves them out."""


@dataclass
class EndCheck:
    """Compares the ends of the attempts at one request."""

    host: HostEndings
    _doubted: list[tuple[int, bytes]] = field(default_factory=list)

    @property
    def may_repeat(self) -> bool:
        return len(self._doubted) < _DOUBTS_PER_REQUEST

    def require_whole(
        self, content_type: str, head: bytes, tail: bytes, size: int, *, framed: bool
    ) -> None:
        """`framed` means that HTTP marked the end. Raises DoubtfulEnd."""
        is_html = "html" in content_type
        is_page = is_html and bool(
            _PAGE_START.search(head) or (len(head) < _TINY_BYTES and not framed)
        )
        if (framed and not is_page) or head.startswith(GZIP_MAGIC):
            return
        if has_end_tag(tail):
            self.host.has_closed_a_page |= is_page
            return
        if is_page:
            is_doubtful = self.host.open_pages < _ENOUGH_OPEN_PAGES and (
                self.host.has_closed_a_page or not framed
            )
        elif "text/plain" in content_type and not _XML_START.search(head):
            is_doubtful = not tail.endswith(b"\n")
        else:
            is_doubtful = "xml" in content_type or bool(_XML_START.search(head))
        end = tail[-_COMPARED_BYTES:]
        # A page that is made afresh may differ a little in its length, or end in the time.
        if is_doubtful and not any(end == e or abs(size - n) <= n // 100 for n, e in self._doubted):
            self._doubted.append((size, end))
            raise PossiblyTruncated
        self.host.open_pages += is_doubtful and is_page
