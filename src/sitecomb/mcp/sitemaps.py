"""A site's URLs for a tool call: from `discover` within its time limit, or from the store."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Protocol

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.stored import StoredSection
from sitecomb.net.fetcher import Fetcher
from sitecomb.sitemap import UrlEntry

Matches = Callable[[str], bool] | None


class UrlSource(Protocol):
    """The URLs of a site or a section, and the means to load their pages."""

    fetcher: Fetcher
    scope: Scope
    section: str

    @property
    def exists(self) -> bool:
        """Whether any list has been read."""

    @property
    def failure(self) -> FetchError | None:
        """Why a sitemap could not be read."""

    def batches(self, matches: Matches) -> AsyncGenerator[list[UrlEntry]]: ...

    async def name(self) -> str:
        """A result's `sitemap_source`."""


@contextlib.asynccontextmanager
async def open_urls(
    call: ToolCall, seed: SeedUrl, sitemap_url: str | None
) -> AsyncIterator[UrlSource]:
    if not sitemap_url and (stored := await call.stored_section(seed)):
        async with contextlib.aclosing(call.new_fetcher()) as fetcher:
            yield _StoredUrls(call, stored, fetcher)
    else:
        async with open_discovery(call, seed, sitemap_url) as discovery:
            yield SitemapUrls(call, discovery)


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


class SitemapUrls:
    """The site's own pages, once each, in sitemap order."""

    def __init__(self, call: ToolCall, discovery: Discovery) -> None:
        self.fetcher, self.scope = discovery.fetcher, discovery.scope
        self.section = discovery.site.section
        self._call = call
        self._discovery = discovery

    @property
    def exists(self) -> bool:
        return self._call.stats.summary.sitemaps > 0

    @property
    def failure(self) -> FetchError | None:
        return self._discovery.failure

    async def batches(self, matches: Matches = None) -> AsyncGenerator[list[UrlEntry]]:
        def is_wanted(entry: UrlEntry) -> bool:
            url = entry.loc = without_credentials(entry.loc)
            if matches and not matches(url):
                return False
            if not self.scope.accept_listed(url):
                self._call.note(
                    "URLs that the sitemap lists on other sites were left out;"
                    " pass it as sitemap_url to include them."
                )
                return False
            return True

        async with contextlib.aclosing(self._discovery.entries()) as batches:
            async for entries in batches:
                yield list(filter(is_wanted, entries))

    async def name(self) -> str:
        """The sitemap that was named or guessed, or the robots.txt that named it."""
        discovery, site = self._discovery, self._discovery.site
        if site.named_sitemaps:
            return site.named_sitemaps[0]
        root = discovery.first_root or min(discovery.traversal.empty_sitemaps, default=None)
        for origin, _ in site.search_roots:
            with contextlib.suppress(FetchError):
                if root in (await self.fetcher.robots(origin)).sitemaps:
                    return f"{origin}/robots.txt"
        return root or f"{site.origin}/sitemap.xml"


class _StoredUrls:
    """The pages that the operator's store holds, in the order of their URLs."""

    exists = True
    failure = None

    def __init__(self, call: ToolCall, stored: StoredSection, fetcher: Fetcher) -> None:
        site = Site(stored.seed.origin, stored.seed.target, fetcher.host_map, whole=False)
        self.fetcher, self.scope = fetcher, Scope(site, call.service.crawl_options())
        self.section = stored.folder
        self._stored = stored
        self._sitemap: str | None = None

    async def batches(self, matches: Matches) -> AsyncGenerator[list[UrlEntry]]:
        async for entries in self._stored.entries():
            self._sitemap = self._sitemap or next((e.sitemap for e in entries if e.sitemap), None)
            yield [entry for entry in entries if not matches or matches(entry.loc)]

    async def name(self) -> str:
        return self._sitemap or self._stored.seed.url
