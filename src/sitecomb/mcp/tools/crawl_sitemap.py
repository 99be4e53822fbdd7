"""crawl_sitemap, whose arguments, result and errors are those of OpenChrome's tool of that name."""

import math
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from typing import get_args

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.arguments import VerbatimError, number, short_text, url_argument, web_url
from sitecomb.mcp.budget import Record, clip, dump
from sitecomb.mcp.caching import CacheMode, CachePolicy, CacheScope
from sitecomb.mcp.page_list import PageList, PagesArguments, fail_for_want_of_query
from sitecomb.mcp.pages import Reader, in_order, too_slow
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import SitemapListing, open_sitemaps
from sitecomb.mcp.tools.tool import tool
from sitecomb.options import fields
from sitecomb.options.fields import option

_MORE_THAN_FIT = 1000
_LISTING_SHARE = 0.8
"""Of the call's time, so that some is left for the pages."""
_FIRST_PLACES = ("robots.txt", "sitemap.xml", "sitemap_index.xml")
_LONGEST_CAUSE = 1000


def _among(choices: object) -> fields.Reader:
    def read(value: object) -> object:
        if value not in get_args(choices):
            raise ValueError(f"must be one of {', '.join(get_args(choices))}")
        return value

    return read


def _lifetime(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return number(value) if is_number and number(value) >= 0 else None


@dataclass(frozen=True, kw_only=True)
class CrawlSitemapArguments(PagesArguments):
    url: str = url_argument("The site. Only its origin counts: narrow it with filter.")
    sitemap_url: str | None = option(
        None, web_url("sitemap_url"), "Read this sitemap, and look for no other."
    )
    filter: str | None = option(
        None,
        short_text,
        "A glob over the whole URL, such as **/blog/**. ** is any run of characters, * any run"
        " without /, and ? any one.",
    )
    max_pages: int = option(
        50, lambda value: math.floor(number(value)), "The most pages, counted after filter."
    )
    cache_mode: CacheMode = option(
        "disabled",
        _among(CacheMode),
        "enabled reads and writes the cache, read_only reads, write_only and bypass write.",
    )
    cache_ttl_ms: float | None = option(
        None, _lifetime, "Cached pages older than this are fetched again. Default: no expiry."
    )
    cache_scope: CacheScope = option(
        "public", _among(CacheScope), "session entries are served to this client alone."
    )


@tool(CrawlSitemapArguments, read_only=False, lenient=True)
async def crawl_sitemap(arguments: CrawlSitemapArguments, call: ToolCall) -> Record:
    """Read many pages of a site in one call, in the order of its sitemap. The pages share 50,000
    characters, so the fewer you ask for, the more of each you get. Use it to survey a site, or a
    part of it chosen with filter. Do not use it to answer a question (search_pages), to read one
    page (read_page), just to see what is there (list_urls), or on a site with no sitemap (crawl).
    """
    start = SeedUrl(SeedUrl.parse(arguments.url).origin, "/", bare=False)
    async with AsyncExitStack() as stack:
        try:
            opening = open_sitemaps(call, start, arguments.sitemap_url)
            sitemaps = await stack.enter_async_context(opening)
        except FetchError as error:
            raise _no_sitemap(arguments, error) from error
        urls, has_more = await _choose(sitemaps, arguments, call)
        if not urls:
            raise await _why_none(sitemaps, arguments, call)

        on_redirect = sitemaps.scope.require_on_site
        reader = Reader(call, sitemaps.fetcher, arguments.recipe, arguments.engine, on_redirect)
        pages = await _read(urls, reader, arguments)
        has_more |= len(pages.records) < len(urls)
        return pages.result({"sitemap_source": await sitemaps.source()}, has_more=has_more)


async def _choose(
    sitemaps: SitemapListing, arguments: CrawlSitemapArguments, call: ToolCall
) -> tuple[list[str], bool]:
    """The URLs to read, and whether there may be more."""
    wanted, to_skip = min(max(arguments.max_pages, 0), _MORE_THAN_FIT), arguments.offset
    urls: list[str] = []
    async with (
        call.time_limit(_LISTING_SHARE),
        aclosing(sitemaps.batches(arguments.filter)) as listed,
    ):
        async for entries in listed:
            urls += (entry.loc for entry in entries[to_skip:])
            to_skip = max(to_skip - len(entries), 0)
            if len(urls) > wanted:
                break
    return urls[:wanted], len(urls) > wanted or call.is_out_of_time


async def _read(urls: list[str], reader: Reader, arguments: CrawlSitemapArguments) -> PageList:
    cache = CachePolicy(
        reader,
        arguments.cache_mode,
        arguments.cache_scope,
        arguments.cache_ttl_ms,
        variant=(arguments.filter, arguments.return_raw, arguments.return_fit),
    )
    visit = fail_for_want_of_query if arguments.lacks_query else cache.visit
    pages = PageList("crawl_sitemap", arguments, reader.call)
    async with aclosing(in_order(reader.call, urls, visit, arguments.concurrency)) as visits:
        async for visited in visits:
            await pages.add(visited, len(urls))
            if pages.is_full:
                break
    if not pages.records:  # Or the next call would wait for the same page.
        await pages.add(too_slow(urls[0]), len(urls))
    return pages


async def _why_none(
    sitemaps: SitemapListing, arguments: CrawlSitemapArguments, call: ToolCall
) -> Exception:
    if call.is_out_of_time:
        message = "time ran out before the sitemaps listed a matching URL; name one as sitemap_url"
        return FetchError(Reason.TIMEOUT, message)
    if not sitemaps.were_found:
        return _no_sitemap(arguments, sitemaps.failure)
    suggestion = (
        "A filter is matched against the whole URL, as in **/blog/**, and max_pages must be 1 or"
        " more. list_urls shows what the sitemap has."
    )
    if sitemaps.failure:
        suggestion = "A sitemap that may list them could not be read: see problems."
    elif arguments.offset:
        suggestion = f"No URL is left at offset {arguments.offset}."
    refusal = {
        "error": "Sitemap found but no matching URLs",
        "sitemap_source": await sitemaps.source(),
        "filter": arguments.filter or "none",
        "suggestion": suggestion,
    }
    return VerbatimError(dump(refusal | call.notes()))


def _no_sitemap(arguments: CrawlSitemapArguments, cause: FetchError | None) -> VerbatimError:
    origin = SeedUrl.parse(arguments.url).origin
    tried = [f"{origin}/{name}" for name in _FIRST_PLACES]
    suggestion = "Name the sitemap as sitemap_url, or use crawl, which follows links."
    if cause:
        suggestion = f"It could not be read: {clip(str(cause), _LONGEST_CAUSE)}"
    refusal = {
        "error": "No sitemap found",
        "tried": [arguments.sitemap_url] if arguments.sitemap_url else tried,
        "suggestion": suggestion,
    }
    return VerbatimError(dump(refusal))
