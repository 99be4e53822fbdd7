"""The two ways in: `extract` for users, and `convert` for the crawler."""

import hashlib
import re
from collections.abc import Sequence
from html import escape
from typing import Any

from msgspec import Struct

from sitecomb.content.blocks import Block
from sitecomb.content.charset import clean, to_utf8
from sitecomb.content.landmarks import main_blocks, visible_blocks
from sitecomb.content.links import all_links, links_to_follow, says_nofollow
from sitecomb.content.media import media_of
from sitecomb.content.metadata import metadata_of, read_head
from sitecomb.content.outline import outline
from sitecomb.content.tabs import label_panes
from sitecomb.content.tree import check_size, parse
from sitecomb.content.urls import Resolver
from sitecomb.content.walk import cut
from sitecomb.content.writers import write
from sitecomb.errors import OptionsError
from sitecomb.options.content import ContentOptions, Format

EXTRACTOR_VERSION = 1
"""Raise this whenever the same input gives another output."""

_CANONICAL = ContentOptions(format="markdown", main_content=True, links=True)
_MARKDOWN_TITLE = re.compile(r"\s*(?:---\n.*?\n---\s+)?# +([^\n]+)", re.S)


class Extraction(Struct, frozen=True):
    """What `extract` found in a page."""

    content: str
    title: str
    """Empty when the page has none."""
    metadata: dict[str, Any]
    links: list[str]
    """The http(s) links of the whole page: absolute, in order, each once."""
    data: dict[str, Any]


class Conversion(Struct, frozen=True):
    """What the crawler keeps of a page."""

    content: str
    title: str
    metadata: dict[str, Any]
    data: dict[str, Any]
    follow: list[str]
    """The links that a crawler may follow, without their fragments."""
    fingerprint: str
    """A digest of the title and the main content, which no option of presentation moves."""


def extract(
    html: str | bytes,
    url: str | None = None,
    *,
    format: Format = "markdown",
    main_content: bool = True,
    links: bool = True,
) -> Extraction:
    """Convert a page to markdown, text or plain HTML.

    `url` is where the page came from, and makes its links absolute. `main_content=False`
    converts all that a reader would see, and `links=False` keeps only the text of links.

    Raises OptionsError for a bad argument, and ExtractError for a page that passes a limit.
    """
    options = ContentOptions(format=format, main_content=main_content, links=links)
    if not isinstance(html, str | bytes):
        raise OptionsError(f"html must be the page as str or bytes, not {type(html).__name__}")
    if url is not None and not (isinstance(url, str) and Resolver(None).absolute(url)):
        raise OptionsError(f"url must be an absolute http or https URL, not {url!r}")
    check_size(html)
    document = _Document(_encoded(html) if isinstance(html, str) else to_utf8(html), url)
    return Extraction(
        content=document.write(options),
        title=document.title,
        metadata=document.metadata,
        links=all_links(document.tree, document.resolver),
        data={},
    )


def convert(
    body: bytes,
    url: str,
    options: ContentOptions,
    *,
    content_type: str = "",
    robots_headers: Sequence[str] = (),
    agent: str = "sitecomb",
) -> Conversion:
    """Convert a response. `robots_headers` are the values of its X-Robots-Tag headers."""
    check_size(body)
    media = media_of(content_type, body)
    if media in ("plain", "markdown"):
        return _pass_through(to_utf8(body, content_type, markup=False).decode(), options)

    document = _Document(to_utf8(body, content_type), url, xhtml=media == "xhtml")
    canonical = document.write(_CANONICAL)
    nofollow = says_nofollow(document.head, robots_headers, agent)
    return Conversion(
        content=canonical if options == _CANONICAL else document.write(options),
        title=document.title,
        metadata=document.metadata,
        data={},
        follow=[] if nofollow else links_to_follow(document.tree, document.head, document.resolver),
        fingerprint=_fingerprint(document.title, canonical),
    )


class _Document:
    """A page that has been parsed and walked once, and can be written in any way."""

    def __init__(self, utf8: bytes, url: str | None, *, xhtml: bool = False) -> None:
        self.tree = parse(utf8, xhtml=xhtml)
        self.head = read_head(self.tree)
        self.resolver = Resolver(url and clean(url), self.head.base)
        label_panes(self.tree)
        self.page = cut(self.tree)
        self.main = main_blocks(self.page)
        self.title = self.head.title or self.head.first("og:title") or _first_title(self.main)
        self.metadata = metadata_of(self.head, self.title, self.resolver)

    def write(self, options: ContentOptions) -> str:
        chosen = self.main if options.main_content else visible_blocks(self.page)
        return write(outline(self.page, chosen), options.format, self.resolver, links=options.links)


def _encoded(html: str) -> bytes:
    html = html.removeprefix("\ufeff")
    try:
        return html.encode()
    except UnicodeEncodeError:
        return clean(html).encode()


def _first_title(blocks: list[Block]) -> str:
    titles = (block.text for block in blocks if block.kind == "heading" and block.box.heading == 1)
    return next(titles, "").replace("\n", " ")


def _pass_through(text: str, options: ContentOptions) -> Conversion:
    text = clean(text)
    heading = _MARKDOWN_TITLE.match(text)
    title = heading[1].strip() if heading else ""
    return Conversion(
        content=f"<pre>{escape(text, False)}</pre>" if options.format == "html" else text,
        title=title,
        metadata={"title": title} if title else {},
        data={},
        follow=[],
        fingerprint=_fingerprint(title, text),
    )


def _fingerprint(title: str, content: str) -> str:
    return hashlib.sha256(f"{title}\0{content}".encode()).hexdigest()
