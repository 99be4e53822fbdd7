"""Filling the frontier: from the sitemaps, and from links."""

from collections.abc import Callable
from contextlib import aclosing
from datetime import timedelta

import msgspec

from sitecomb.core.errors import FetchError
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import url_digest, without_credentials
from sitecomb.crawler.removals import root_token
from sitecomb.discovery.discover import OtherHost
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.scope import Scope, lastmod_precision
from sitecomb.discovery.site import Site
from sitecomb.discovery.traps import Traps
from sitecomb.discovery.traversal import Batch
from sitecomb.options.runs import CrawlOptions
from sitecomb.sitemap import UrlEntry
from sitecomb.store.rows import StoredPage, unpack_links
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage

MAX_LINK_DEPTH = 100

_WESTERNMOST_ZONE = timedelta(hours=12)
_RECENT_LINKS = 50_000
_OUTAGES = {
    *("timeout", "connection", "cut-short", "bad-response", "encoding", "redirect-loop"),
    *("http-error", "rate-limited", "retry-later", "host-down"),
}


class Scheduler:
    def __init__(
        self, site: Site, scope: Scope, frontier: Frontier, options: CrawlOptions, stats: RunStats
    ) -> None:
        self.follows_links = options.follow_links
        self.is_cut_by_depth = False
        self.lists_pages = False
        """Whether the sitemaps list anything in the section but the start page."""
        self._site = site
        self._scope = scope
        self._frontier = frontier
        self._options = options
        self._stats = stats
        self._max_depth = MAX_LINK_DEPTH if options.max_depth is None else options.max_depth
        self._traps = Traps(options.max_similar_pages, stats)
        # Most of a page's links are the site's navigation, and this spares SQL nearly all of them.
        self._recent_links: set[str] = set()

    async def read_sitemaps(self, search: SitemapLocator, has_sitemap: Callable[[], bool]) -> None:
        """`has_sitemap` says whether the site is known to have one, read or not."""
        other_host = OtherHost(self._site)
        async with aclosing(search.batches()) as batches:
            async for batch in batches:
                other_host.see(batch.entries)
                self._add_listed(batch, self._stats)
        if other_host.advice and not self._scope.is_allowed_host(other_host.origin):
            self._stats.info("other-host", other_host.advice, self._site.start_url)
        if self._site.named_sitemaps:
            if search.failure and not search.found_any:
                raise search.failure
        elif not self.lists_pages and "sitemaps" not in self._stats.summary.left_out:
            # Links would bring in pages that the sitemap leaves out, and those would stay.
            failure = None if self.follows_links else search.failure
            if failure and failure.code in _OUTAGES and has_sitemap():
                raise FetchError(failure.code, f"{failure}; --follow-links crawls without it")
            self.follows_links = True
            self._stats.info(
                "following-links",
                "no sitemap lists the pages here, so links are followed from the start page",
                self._site.start_url,
            )

    async def read_sitemaps_again(self, search: SitemapLocator, stats: RunStats) -> None:
        """Add what the first reading missed. With a `stats` of its own, nothing counts twice."""
        async with aclosing(search.batches()) as batches:
            async for batch in batches:
                self._add_listed(batch, stats)

    def is_trapped(self, candidate: Candidate) -> bool:
        return not candidate.listing and self._traps.stops(candidate.url, candidate.depth)

    def lead_on(self, page: StoredPage, depth: int) -> None:
        """Take in a page that has been visited at `depth`."""
        if self.follows_links and page.version and not page.state.listed:
            self._traps.see(page.state.url, f"{page.version.title} {page.version.content}", depth)
        self.add_links(unpack_links(page.state.links), depth)

    def add_links(self, links: list[str], depth: int) -> None:
        """Take in the links of a page at `depth`."""
        if len(self._recent_links) > _RECENT_LINKS:
            self._recent_links.clear()
        fresh = [link for link in links if link not in self._recent_links]
        self._recent_links.update(fresh)
        wanted = [without_credentials(link) for link in fresh if self._scope.wants_link(link)]
        wanted = self.unmet(wanted)
        if self.follows_links and depth < self._max_depth:
            self._frontier.add(wanted, depth + 1)
        else:
            self._frontier.add(wanted, depth + 1, Stage.UNFOLLOWED)

    def unmet(self, urls: list[str]) -> list[str]:
        """Less those that the crawl knows already under a mapped host's other name."""
        host_map = self._site.host_map
        if not host_map:
            return urls
        firsts: dict[str, str] = {}
        for url in urls:
            if not self._frontier.find([url_digest(each) for each in host_map.spellings(url)]):
                firsts.setdefault(host_map.real_url(url), url)
        return list(firsts.values())

    def report_unfollowed(self) -> None:
        count = self._frontier.count(Stage.UNFOLLOWED)
        if count and not self.follows_links:
            self._stats.summary.unlisted_links = count
        elif count:
            self.is_cut_by_depth = True
            # The default depth only guards against endless sites, so reaching it is a loss.
            note = self._stats.warning if self._options.max_depth is None else self._stats.info
            note("max-depth", f"{count:,} links lie deeper than {self._max_depth} (--max-depth)")

    def _add_listed(self, batch: Batch, stats: RunStats) -> None:
        pages = []
        for entry in batch.entries:
            url = without_credentials(entry.loc)
            reject_reason = self._scope.selection.entry_reject_reason(entry)
            if reject_reason:
                stats.leave_out(reject_reason)
            if reject_reason == "section":
                continue
            if self._site.named_sitemaps:
                self._site.adopt(url)
            if not self.lists_pages:
                self.lists_pages = self._scope.is_on_site(url) and not self._site.is_start_page(url)
            pages.append((url, _listing(entry), Stage.FILTERED if reject_reason else Stage.WAITING))
        self._frontier.add_listed(root_token(batch.root, self._options), pages)


def _listing(entry: UrlEntry) -> Listing:
    alternates = msgspec.to_builtins(entry.alternates)
    listing = Listing(entry.sitemap, priority=entry.priority, alternates=alternates)
    if lastmod := entry.lastmod:
        listing.lastmod = lastmod.timestamp()
        if span := lastmod_precision(entry):
            listing.lastmod_end = listing.lastmod + (span + _WESTERNMOST_ZONE).total_seconds()
    return listing
