"""A site's sitemaps, as the tools read them."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator

from sitecomb.core.errors import FetchError
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.traversal import SitemapTraversal
from sitecomb.mcp.patterns import Pattern
from sitecomb.mcp.service import Call
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.runs import CrawlOptions
from sitecomb.sitemap import UrlEntry
from sitecomb.store.scratch.database import SeenUrls, scratch_database


class Sitemaps:
    def __init__(self, call: Call, site: Site, fetcher: Fetcher, options: CrawlOptions) -> None:
        self.site = site
        self.fetcher = fetcher
        self.scope = Scope(site, options)
        self.failure: FetchError | None = None
        """Why there may be a sitemap that could not be read."""
        self._call = call
        self._options = options
        self._first_root: str | None = None

    @property
    def were_found(self) -> bool:
        return self._call.stats.summary.sitemaps > 0

    async def batches(self, glob: str | None = None) -> AsyncGenerator[list[UrlEntry]]:
        """The site's own pages that `glob` matches, in sitemap order, each once."""
        pattern, stats = Pattern(glob) if glob else None, self._call.stats
        with scratch_database() as scratch:
            walk, seen = (
                SitemapTraversal(self.fetcher, self._options, scratch, None, stats),
                SeenUrls(scratch),
            )
            search = SitemapLocator(self.site, self.fetcher, walk, stats)
            async with contextlib.aclosing(walk), contextlib.aclosing(search.batches()) as batches:
                async for batch in batches:
                    self._first_root = self._first_root or batch.root
                    entries = [entry for entry in batch.entries if self._wants(entry, pattern)]
                    yield seen.fresh(entries, [entry.loc for entry in entries])
            self._first_root = self._first_root or min(walk.empty_sitemaps, default=None)
            self.failure = search.failure

    async def source(self) -> str:
        """The sitemap that was named or guessed, or the robots.txt that named it."""
        if self.site.named_sitemaps:
            return self.site.named_sitemaps[0]
        for origin, _ in self.site.search_roots:
            with contextlib.suppress(FetchError):
                if self._first_root in (await self.fetcher.robots(origin)).sitemaps:
                    return f"{origin}/robots.txt"
        return self._first_root or f"{self.site.origin}/sitemap.xml"

    def _wants(self, entry: UrlEntry, pattern: Pattern | None) -> bool:
        url = entry.loc = without_credentials(entry.loc)
        if not self.site.in_section(url) or (pattern and not pattern.matches(url)):
            return False
        if self.site.named_sitemaps:
            self.site.adopt(url)
        if not self.scope.is_on_site(url):
            self._call.note(
                "URLs that the sitemap lists on other sites were left out;"
                " naming it as sitemap_url takes them."
            )
            return False
        return True


@contextlib.asynccontextmanager
async def open_sitemaps(
    call: Call, start: SeedUrl, sitemap_url: str | None = None
) -> AsyncIterator[Sitemaps]:
    """Raises FetchError if the site cannot be reached, or not in time."""
    options = call.service.crawl_options(sitemap_url=sitemap_url)
    async with contextlib.AsyncExitStack() as stack:
        async with call.in_time():
            arrival = open_site(start, options, call.stats, call.service.network)
            site, fetcher = await stack.enter_async_context(arrival)
        if call.is_out_of_time:
            raise FetchError("timeout", f"{start.origin} did not answer in the time of a call")
        yield Sitemaps(call, site, fetcher, options)
