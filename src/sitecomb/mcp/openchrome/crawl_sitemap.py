"""crawl_sitemap, with OpenChrome's result and error texts."""

from contextlib import AsyncExitStack, aclosing

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Front, spell
from sitecomb.core.reasons import Reason
from sitecomb.core.url_secrets import redact
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.budget import Record, clip, dump
from sitecomb.mcp.openchrome.arguments import CrawlSitemapArguments
from sitecomb.mcp.openchrome.loading import OpenChromeLoader
from sitecomb.mcp.openchrome.url_filter import UrlFilter
from sitecomb.mcp.page_list import PageList
from sitecomb.mcp.pages import PageResult, load_in_order
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import UrlSource, open_urls
from sitecomb.mcp.tool import VerbatimError, tool
from sitecomb.pages.loader import Failure

_MAX_PAGES = 1000  # More than fit in a result of the default size.
_LISTING_SHARE = 0.8  # Of the call's time, so that some is left for the pages.
_MAX_CAUSE_LENGTH = 1000  # A cause may quote a long URL.
_TRIED = ("robots.txt", "sitemap.xml", "sitemap_index.xml")
_NO_QUERY = 'content_filter="bm25" requires a non-empty query'
_NON_HTML = (Reason.NOT_TEXT, Reason.SCANNED, Reason.ENCRYPTED, Reason.DAMAGED)
_STATIC_REASONS = {Reason.TOO_LARGE: "too-large", **dict.fromkeys(_NON_HTML, "non-html")}


@tool(CrawlSitemapArguments, read_only=False)
async def crawl_sitemap(arguments: CrawlSitemapArguments, call: ToolCall) -> Record:
    """Read many pages of a site in one call, in sitemap order. The pages share one result's size
    limit, so fewer pages give more of each. Use it to survey a site, or a part chosen with filter.
    Do not use it to answer a question (search_pages), to read one page (read_page), to list URLs
    (list_urls), or on a site with no sitemap (crawl).
    """
    seed = SeedUrl(SeedUrl.parse(arguments.url).origin, "/", bare=False)
    async with AsyncExitStack() as stack:
        try:
            opening = open_urls(call, seed, arguments.sitemap_url)
            source = await stack.enter_async_context(opening)
        except FetchError as error:
            raise _no_sitemap_error(arguments, error) from error
        urls, has_more = await _select_urls(arguments, call, source)
        if not urls:
            raise await _no_urls_error(arguments, call, source)

        pages = _OpenChromePageList("crawl_sitemap", arguments, call)
        await pages.fill(urls, OpenChromeLoader(arguments, call, source))
        about = {"sitemap_source": await source.name()}
        return pages.result(about, has_more=has_more or len(pages) < len(urls))


async def _select_urls(
    arguments: CrawlSitemapArguments, call: ToolCall, source: UrlSource
) -> tuple[list[str], bool]:
    """The URLs to read, and whether there may be more."""
    wanted, to_skip = min(max(arguments.max_pages, 0), _MAX_PAGES), arguments.offset
    matches = UrlFilter(arguments.filter).matches if arguments.filter else None
    urls: list[str] = []
    batches = source.batches(matches)
    async with call.time_limit(_LISTING_SHARE), aclosing(batches):
        async for entries in batches:
            urls += (entry.loc for entry in entries[to_skip:])
            to_skip = max(to_skip - len(entries), 0)
            if len(urls) > wanted:
                break
    return urls[:wanted], len(urls) > wanted or call.is_out_of_time


class _OpenChromePageList(PageList):
    """Sanitizes only markdown-clean, and words failures as OpenChrome does."""

    async def fill(self, urls: list[str], loader: OpenChromeLoader) -> None:
        if self._arguments.lacks_query:
            for url in urls:
                await self.add_failed(
                    url, len(urls), error=_NO_QUERY, engine_used=self._first_engine
                )
            return
        loading = load_in_order(self._call, urls, loader.load, self._arguments.concurrency)
        async with aclosing(loading):
            async for page in loading:
                await self.add(page, len(urls), cache=loader.cache_reports.get(page.url))
                if self.is_full:
                    break
        if not self:  # Otherwise the next call would wait for the same page.
            await self.add(PageResult.timed_out(urls[0]), len(urls))

    def _is_sanitized(self) -> bool:
        return self._arguments.output_format == "markdown-clean"

    def _failure(self, failure: Failure) -> Record:
        fields, engine = super()._failure(failure), self._arguments.engine
        if failure.reason == Reason.ROBOTS:
            return fields | {"error": "Blocked by robots.txt"}
        if failure.reason == Reason.OTHER_SITE:
            return fields | {"error": f"{fields['error']}; read_page can read it"}
        reason = _static_reason(failure) if engine in ("static", "auto") else None
        fields["static_reason"] = reason
        if reason and engine == "static":
            detail = None if failure.reason.needs_browser else fields["error"]
            fields |= {"error": f"static-insufficient: {reason}", "error_detail": detail}
        return fields


def _static_reason(failure: Failure) -> str | None:
    """OpenChrome's name for why a static fetch was rejected. None if the cause is on our side."""
    reason = failure.reason
    if reason.needs_browser:
        return reason.value
    is_network_failure = reason.affects_host or reason == Reason.PROXY
    if reason.is_local and not is_network_failure:
        return None
    has_bad_status = failure.status is not None and failure.status >= 300
    return _STATIC_REASONS.get(reason, "non-2xx" if has_bad_status else "fetch-error")


async def _no_urls_error(
    arguments: CrawlSitemapArguments, call: ToolCall, source: UrlSource
) -> Exception:
    if call.is_out_of_time:
        message = "time ran out before a matching URL was found; pass one sitemap as sitemap_url"
        return FetchError(Reason.TIMEOUT, message)
    if not source.exists:
        return _no_sitemap_error(arguments, source.failure)
    suggestion = (
        "A filter is matched against the whole URL, as in **/blog/**, and max_pages must be 1 or"
        " more. list_urls shows what the sitemap has."
    )
    if source.failure:
        suggestion = "A sitemap that may list them could not be read: see problems."
    elif arguments.offset:
        suggestion = f"No URL is left at offset {arguments.offset}."
    error = {
        "error": "Sitemap found but no matching URLs",
        "sitemap_source": await source.name(),
        "filter": arguments.filter or "none",
        "suggestion": suggestion,
    }
    return VerbatimError(dump(error | call.notes()))


def _no_sitemap_error(arguments: CrawlSitemapArguments, cause: FetchError | None) -> VerbatimError:
    origin = SeedUrl.parse(arguments.url).origin
    tried = [f"{origin}/{name}" for name in _TRIED]
    suggestion = "Pass the sitemap as sitemap_url, or use crawl, which follows links."
    if cause:
        suggestion = f"It could not be read: {clip(spell(cause, Front.MCP), _MAX_CAUSE_LENGTH)}"
    error = {
        "error": "No sitemap found",
        "tried": [redact(arguments.sitemap_url)] if arguments.sitemap_url else tried,
        "suggestion": suggestion,
    }
    return VerbatimError(dump(error))
