"""`discover` for a tool call: within its time limit, and with notes on what is left out."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.service import ToolCall
from sitecomb.sitemap import UrlEntry


@contextlib.asynccontextmanager
async def open_discovery(
    call: ToolCall, seed: SeedUrl, sitemap_url: str | None = None
) -> AsyncIterator[Discovery]:
    """Raises FetchError if the site cannot be reached in time."""
    options = call.service.crawl_options(sitemap_url=sitemap_url)
    async with contextlib.AsyncExitStack() as stack:
        async with call.time_limit():
            opening = discover(seed, options, call.stats, call.service.network)
            discovery = await stack.enter_async_context(opening)
        if call.is_out_of_time:
            message = f"{seed.origin} did not answer within the call's time limit"
            raise FetchError(Reason.TIMEOUT, message)
        yield discovery


async def listed_pages(
    call: ToolCall, discovery: Discovery, matches: Callable[[str], bool] | None = None
) -> AsyncGenerator[list[UrlEntry]]:
    """The site's own pages whose URL `matches`, once each, in sitemap order."""

    def is_wanted(entry: UrlEntry) -> bool:
        url = entry.loc = without_credentials(entry.loc)
        if matches and not matches(url):
            return False
        if not discovery.scope.accept_listed(url):
            call.note(
                "URLs that the sitemap lists on other sites were left out;"
                " pass it as sitemap_url to include them."
            )
            return False
        return True

    async with contextlib.aclosing(discovery.entries()) as batches:
        async for entries in batches:
            yield list(filter(is_wanted, entries))


async def sitemap_source(discovery: Discovery) -> str:
    """The sitemap that was named or guessed, or the robots.txt that named it."""
    site = discovery.site
    if site.named_sitemaps:
        return site.named_sitemaps[0]
    root = discovery.first_root or min(discovery.traversal.empty_sitemaps, default=None)
    for origin, _ in site.search_roots:
        with contextlib.suppress(FetchError):
            if root in (await discovery.fetcher.robots(origin)).sitemaps:
                return f"{origin}/robots.txt"
    return root or f"{site.origin}/sitemap.xml"
