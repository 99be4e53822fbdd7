"""`extract`: from a page or a document to its content, title, metadata and data."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sitecomb.content.conversion import Conversion
from sitecomb.content.html.charset import clean, to_utf8
from sitecomb.content.html.parse_guard import check_size
from sitecomb.content.links import all_links
from sitecomb.content.media import DOCUMENTS, ZIP, media_of
from sitecomb.content.parsed import ParsedHtml, collector_paused
from sitecomb.core.errors import OptionsError
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import ContentFilter, ContentOptions, Format

if TYPE_CHECKING:
    from sitecomb.content.filters import FilterReport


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

    With the `documents` extra, `html` may also be the bytes of a PDF or an Office file.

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
    return _extract(html, url, options)


@collector_paused()
def _extract(html: str | bytes, url: str | None, options: ContentOptions) -> Extraction:
    source = _parsed(html, url)
    found = all_links(source.tree, source.resolver)
    page = Conversion(source, options, anchors=False)
    return Extraction(page.content, page.title, page.metadata, found, page.data)


def _parsed(html: str | bytes, url: str | None) -> ParsedHtml:
    if isinstance(html, bytes):
        # Its first file may not show what an archive is, but it is never HTML.
        media = "office" if html.startswith(ZIP) else media_of("", html)
        if media in DOCUMENTS:
            return ParsedHtml.from_file(html, url, is_pdf=media == "pdf")
    check_size(html)
    return ParsedHtml(_encoded(html) if isinstance(html, str) else to_utf8(html, url=url), url)


def _encoded(html: str) -> bytes:
    html = html.removeprefix("\ufeff")
    try:
        return html.encode()
    except UnicodeEncodeError:
        return clean(html).encode()
