"""`extract`: from a page's HTML to its content, title, metadata and data."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sitecomb.content.html.blocks import Block, SegmentedPage
from sitecomb.content.html.charset import clean, to_utf8
from sitecomb.content.html.metadata import language_of, metadata_of, read_head
from sitecomb.content.html.parse_guard import check_size
from sitecomb.content.html.preprocess import label_panes, narrow
from sitecomb.content.html.tree import parse
from sitecomb.content.links import all_links
from sitecomb.content.main_content import BlockSelection, main_part, whole_page
from sitecomb.content.writers import write
from sitecomb.content.writers.outline import outline
from sitecomb.core.errors import OptionsError
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import ContentFilter, ContentOptions, Format

if TYPE_CHECKING:
    from sitecomb.content.filters import FilterReport

EXTRACTOR_VERSION = 3
"""Raise this whenever the same input gives another output."""


class Extraction(Struct, frozen=True):
    """What `extract` found in a page."""

    content: str
    title: str
    """Empty when the page has none."""
    metadata: dict[str, Any]
    links: list[str]
    """The http(s) links of the whole page: absolute, in order, each once."""
    data: dict[str, Any]
    """Every column that was asked for, with None where the page has no value."""

    @property
    def filter(self) -> "FilterReport | None":
        """What the content filter cut, if there was one."""
        return self.metadata.get("filter")


def extract(
    html: str | bytes,
    url: str | None = None,
    *,
    format: Format = "markdown",
    main_content: bool = True,
    links: bool = True,
    content_filter: ContentFilter = "none",
    query: str | None = None,
    select: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    data: Mapping[str, str] | Sequence[str] | None = None,
) -> Extraction:
    """Convert a page to markdown, text or plain HTML.

    `url` is where the page came from, and makes its links absolute. `main_content=False`
    converts all that a reader would see, and `links=False` keeps only the text of links.
    `select` and `drop` are CSS selectors that overrule the choice of content. `content_filter`
    is `prune`, or `bm25` with a `query`. `data` maps the names of columns to specs such as
    `schema:Product.offers.price` and `css:.sku`.

    Raises OptionsError for a bad argument, and ExtractError for a page that passes a limit.
    """
    options = ContentOptions(
        format=format,
        main_content=main_content,
        links=links,
        content_filter=content_filter,
        query=query,
        select=() if select is None else select,
        drop=() if drop is None else drop,
        data=() if data is None else data,
    )
    if not isinstance(html, str | bytes):
        raise OptionsError(f"html must be the page as str or bytes, not {type(html).__name__}")
    if url is not None and not (isinstance(url, str) and Resolver(None).absolute(url)):
        raise OptionsError(f"url must be an absolute http or https URL, not {url!r}")
    check_size(html)
    source = ParsedHtml(_encoded(html) if isinstance(html, str) else to_utf8(html, url=url), url)
    found = all_links(source.tree, source.resolver)
    page = Conversion(source, options)
    return Extraction(page.content, page.title, page.metadata, found, page.data)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Blocks form no cycles, and to search them for some takes a third of a long page's time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class ParsedHtml:
    """A parsed page. Read its links first: making a `Conversion` of it prunes the tree."""

    def __init__(self, utf8: bytes, url: str | None, *, xhtml: bool = False) -> None:
        self.tree = parse(utf8, xhtml=xhtml)
        self.head = read_head(self.tree)
        self.resolver = Resolver(url and clean(url), self.head.base)


class Conversion:
    """A page's content, chosen and written as the options say.

    `data` and `filters` are imported on first use, since most crawls need neither.
    """

    @_collector_paused()
    def __init__(self, source: ParsedHtml, options: ContentOptions) -> None:
        tree, head = source.tree, source.head
        self._source, self._options = source, options
        self._reports: dict[str, Any] = {}
        self.data = self._read_data() if options.data else {}
        if options.select or options.drop:
            selected = narrow(tree, options.select, options.drop)
            if options.select:
                self._reports["selected"] = selected
        label_panes(tree)
        main = self._main = whole_page(tree) if options.select else main_part(tree, head)
        self.title = head.title or head.first("og:title") or _first_title(main.blocks)
        chosen = self._chosen = main if options.main_content or options.select else whole_page(tree)
        is_filtered = options.content_filter != "none"
        self.content = self._filter(chosen) if is_filtered else self._write(*chosen)
        self.metadata = metadata_of(head, self.title, source.resolver) | self._reports

    @property
    def main_text(self) -> str:
        return text_of(self._main)

    def canonical(self) -> str:
        """The chosen content as unfiltered markdown with its links, however it is written."""
        options = self._options
        is_plain = options.links and options.content_filter == "none"
        if is_plain and options.format == "markdown":
            return self.content
        return write(outline(*self._chosen), "markdown", self._source.resolver, links=True)

    def _write(self, page: SegmentedPage, blocks: list[Block]) -> str:
        options, resolver = self._options, self._source.resolver
        return write(outline(page, blocks), options.format, resolver, links=options.links)

    def _read_data(self) -> dict[str, Any]:
        from sitecomb.content.data import read_columns

        source = self._source
        data, unread = read_columns(self._options.data, source.tree, source.head, source.resolver)
        if unread:
            self._reports["unread_data"] = unread
        return data

    def _filter(self, chosen: BlockSelection) -> str:
        from sitecomb.content.filters import filter_blocks

        language = language_of(self._source.head)
        write_blocks = partial(self._write, chosen.page)
        content, report = filter_blocks(*chosen, write_blocks, self._options, language)
        self._reports["filter"] = report
        return content


def text_of(selection: BlockSelection) -> str:
    return "\n".join(block.text for block in selection.blocks)


def _encoded(html: str) -> bytes:
    html = html.removeprefix("\ufeff")
    try:
        return html.encode()
    except UnicodeEncodeError:
        return clean(html).encode()


def _first_title(blocks: list[Block]) -> str:
    titles = (block.text for block in blocks if block.kind == "heading" and block.box.heading == 1)
    return next(titles, "").replace("\n", " ")
