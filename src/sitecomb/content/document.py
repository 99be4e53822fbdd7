"""A response's body to a `Document`: everything that sitecomb reads from it, in one parse."""

import enum
import re
from collections.abc import Sequence
from html import escape
from typing import Any

from msgspec import Struct, field

from sitecomb.content.fingerprint import fingerprint, identity
from sitecomb.content.html.charset import clean, plain_text, to_utf8
from sitecomb.content.html.metadata import language_of
from sitecomb.content.html.parse_guard import check_size
from sitecomb.content.js_detection import ScriptSignals, script_signals
from sitecomb.content.links import (
    HeadLinks,
    all_links,
    count_links,
    head_links,
    link_texts,
    links_to_follow,
)
from sitecomb.content.media import DOCUMENTS, media_of
from sitecomb.content.parsed import ParsedHtml, collector_paused
from sitecomb.content.robots import RobotsSignals, signals_of_headers
from sitecomb.content.sections import Section, sections_of_markdown
from sitecomb.core.compression import compress
from sitecomb.core.usage import add_usage
from sitecomb.options.content import ContentOptions

_MARKDOWN_TITLE = re.compile(r"\s*(?:---\n.*?\n---\s+)?# +([^\n]+)", re.S)
# Forums have a hidden form on every page, for password managers.
_PASSWORD_FIELD = "input[type=password i]:not(form[hidden] *, form[style*=none i] *)"
_CREDENTIAL_INPUT = (
    "input[type=password i], input[name*=password i], input[autocomplete=one-time-code i],"
    " input[name*=secret i], input[name*=api i][name*=key i]"
)


class Extra(enum.Flag):
    """The parts of a document that take time, and that only some callers need."""

    NONE = 0
    ALL_LINKS = enum.auto()
    HEAD_LINKS = enum.auto()
    LINK_TEXTS = enum.auto()
    """With `link_count`."""
    CREDENTIAL_INPUT = enum.auto()
    BODY_HTML = enum.auto()
    BODY_TEXT = enum.auto()
    COMPRESSED_BODY = enum.auto()
    MAIN_TEXT = enum.auto()
    """With `has_password_field`."""


class Document(Struct):
    """A parsed page. The crawler stores it, the auditor checks it, and MCP returns it."""

    title: str = ""
    content: str = ""
    sections: list[Section] = []
    """Of `content`, if that is markdown."""
    metadata: dict[str, Any] = {}
    data: dict[str, Any] = {}
    fingerprint: str = ""
    """It differs if the page has changed. The format, links and filter options do not affect it."""
    identity: bytes = b""
    """It is the same for copies of one page."""
    language: str = ""
    links: list[str] = []
    """The links that a crawler may follow, without fragments other than routes."""
    robots: RobotsSignals = field(default_factory=RobotsSignals)
    scripts: ScriptSignals | None = None
    """None unless it is HTML."""

    # Each of these is filled only for the `Extra` of its name.
    all_links: list[str] = []
    head_links: HeadLinks = field(default_factory=HeadLinks)
    link_texts: dict[str, list[str]] = {}
    """What the page says of each of `links`."""
    link_count: int = 0
    has_credential_input: bool = False
    body_html: str = ""
    body_text: str = ""
    compressed_body: bytes = b""
    main_text: str = ""
    """The plain text of the main content, whichever part of the page `content` is."""
    has_password_field: bool = False


@collector_paused()
def parse_document(
    body: bytes,
    url: str,
    options: ContentOptions | None,
    *,
    content_type: str = "",
    robots_headers: Sequence[str] = (),
    link_headers: Sequence[str] = (),
    agent: str = "sitecomb",
    extras: Extra = Extra.NONE,
    is_rendered: bool = False,
) -> Document:
    """With no `options`, it reads the links and signals and converts no content.

    `robots_headers` and `link_headers` are the values of the X-Robots-Tag and Link headers.
    """
    document = Document(robots=signals_of_headers(url, robots_headers, link_headers, agent))
    if (media := media_of(content_type, body)) not in DOCUMENTS:
        check_size(body)
    if media in ("html", "xhtml"):
        page = ParsedHtml(to_utf8(body, content_type, url), url, xhtml=media == "xhtml")
        _read_tree(document, page, agent, extras, is_rendered)
        if options:
            _convert(document, page, options, extras)
    elif media in DOCUMENTS and options:
        page = ParsedHtml.from_file(body, url, is_pdf=media == "pdf")
        _read_tree(document, page, agent, extras, is_rendered)
        document.scripts = None
        _convert(document, page, options, extras)
    elif media and options:
        _pass_through(document, plain_text(body, content_type, url), options)
    if Extra.COMPRESSED_BODY in extras:
        document.compressed_body = compress(body)
    return document


def _read_tree(
    document: Document, page: ParsedHtml, agent: str, extras: Extra, is_rendered: bool
) -> None:
    tree, head, resolver = page.tree, page.head, page.resolver
    document.title, document.language = head.title, language_of(head)
    document.scripts = script_signals(tree, head, resolver)
    document.robots.add_head(head, resolver, agent)
    if Extra.HEAD_LINKS in extras:
        document.head_links = head_links(tree, resolver)
    if not document.robots.nofollow:
        is_app = is_rendered or document.scripts.may_have_routes
        document.links = links_to_follow(tree, head, resolver, is_app=is_app)
    if Extra.ALL_LINKS in extras:
        document.all_links = all_links(tree, resolver)
    if Extra.LINK_TEXTS in extras:
        document.link_texts = link_texts(tree, resolver, document.links)
        document.link_count = count_links(tree)
    if Extra.CREDENTIAL_INPUT in extras:
        document.has_credential_input = tree.css_first(_CREDENTIAL_INPUT) is not None
    if Extra.BODY_HTML in extras and tree.body:
        document.body_html = tree.body.inner_html or ""
    if Extra.BODY_TEXT in extras and tree.body:
        body = tree.body.clone()  # The conversion may need the scripts.
        body.strip_tags(["script", "style"])
        document.body_text = body.text(separator=" ")


def _convert(document: Document, page: ParsedHtml, options: ContentOptions, extras: Extra) -> None:
    # Slow to import, and only the workers of a crawl convert.
    from sitecomb.content.conversion import Conversion, text_of
    from sitecomb.content.main_content import main_part

    if Extra.MAIN_TEXT in extras:
        document.has_password_field = page.tree.css_first(_PASSWORD_FIELD) is not None
        if options.select:  # Before the selection prunes the tree.
            document.main_text = text_of(main_part(page.tree, page.head))
    conversion = Conversion(page, options)
    if Extra.MAIN_TEXT in extras and not options.select:
        document.main_text = conversion.main_text
    document.title, document.content = conversion.title, conversion.content
    document.sections = conversion.sections
    document.metadata, document.data = conversion.metadata, conversion.data
    # Pages that are alike in a selected part need not be copies.
    _add_digests(document, conversion.canonical(), document.main_text if options.select else "")


def _add_digests(document: Document, markdown: str, rest: str = "") -> None:
    title, metadata, data = document.title, document.metadata, document.data
    if rules := document.robots.header_rules:
        metadata["robots"] = list(dict.fromkeys([*metadata.get("robots", ()), *rules]))
    add_usage(metadata, document.robots.usage)
    document.fingerprint = fingerprint(title, markdown, metadata, data)
    document.identity = identity(title, markdown and markdown + rest, data)


def _pass_through(document: Document, text: str, options: ContentOptions) -> None:
    """Plain text and markdown are their own content."""
    text = document.main_text = clean(text)
    if (heading := _MARKDOWN_TITLE.match(text)) and (title := heading[1].strip()):
        document.title = document.metadata["title"] = title
    document.data = dict.fromkeys(options.data_columns)
    _add_digests(document, text)
    if options.content_filter != "none":
        from sitecomb.content.filters import filter_markdown

        text, document.metadata["filter"] = filter_markdown(text, options)
    document.content = f"<pre>{escape(text, False)}</pre>" if options.format == "html" else text
    if options.format == "markdown":
        document.sections = sections_of_markdown(text)
