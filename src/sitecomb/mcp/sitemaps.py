"""A site's sitemaps, as the tools read them."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.patterns import Pattern
from sitecomb.mcp.service import ToolCall
from sitecomb.sitemap import UrlEntry


class SitemapListing:
    def __init__(self, call: ToolCall, discovery: Discovery) -> None:
        self.site, self.fetcher, self.scope = discovery.site, discovery.fetcher, discovery.scope
        self._call = call
        self._discovery = discovery

    @property
    def failure(self) -> FetchError | None:
        return self._discovery.failure

    @property
    def were_found(self) -> bool:
        return self._call.stats.summary.sitemaps > 0

    async def batches(self, glob: str | None = None) -> AsyncGenerator[list[UrlEntry]]:
        """The site's own pages that `glob` matches, in sitemap order, each once."""
        pattern = Pattern(glob) if glob else None
        async with contextlib.aclosing(self._discovery.entries()) as batches:
            async for entries in batches:
                yield [entry for entry in entries if self._wants(entry, pattern)]

    async def source(self) -> str:
        """The sitemap that was named or guessed, or the robots.txt that named it."""
        if self.site.named_sitemaps:
            return self.site.named_sitemaps[0]
        discovery = self._discovery
        root = discovery.first_root or min(discovery.traversal.empty_sitemaps, default=None)
        for origin, _ in self.site.search_roots:
            with contextlib.suppress(FetchError):
                if root in (await self.fetcher.robots(origin)).sitemaps:
                    return f"{origin}/robots.txt"
        return root or f"{self.site.origin}/sitemap.xml"

    def _wants(self, entry: UrlEntry, pattern: Pattern | None) -> bool:
        url = entry.loc = without_credentials(entry.loc)
        if pattern and not pattern.matches(url):
            return False
        if not self.scope.accept_listed(url):
            self._call.note(
                "URLs that the sitemap lists on other sites were left out;"
                " naming it as sitemap_url includes them."
            )
            return False
        return True


@contextlib.asynccontextmanager
async def open_sitemaps(
    call: ToolCall, start: SeedUrl, sitemap_url: str | None = None
) -> AsyncIterator[SitemapListing]:
    """Raises FetchError if the site cannot be reached, or not in time."""
    options = call.service.crawl_options(sitemap_url=sitemap_url)
    async with contextlib.AsyncExitStack() as stack:
        async with call.time_limit():
            opening = discover(start, options, call.stats, call.service.network)
            discovery = await stack.enter_async_context(opening)
        if call.is_out_of_time:
            raise FetchError(Reason.TIMEOUT, f"{start.origin} did not answer in the time of a call")
        yield SitemapListing(call, discovery)
