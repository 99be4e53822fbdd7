"""Filling the frontier: from the sitemaps, and from links."""

from collections.abc import Callable
from contextlib import aclosing
from datetime import timedelta

import msgspec

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import (
    route_of,
    url_digest,
    without_credentials,
    without_fragment,
    without_tracking,
)
from sitecomb.crawler.recent_links import RecentLinks
from sitecomb.crawler.removals import root_token
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.scope import MAX_LINK_DEPTH, lastmod_precision
from sitecomb.discovery.traps import Traps
from sitecomb.discovery.traversal import Batch
from sitecomb.options.runs import CrawlOptions
from sitecomb.sitemap import UrlEntry
from sitecomb.store.rows import StoredPage, unpack_links
from sitecomb.store.scratch.database import KeySet
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage

_WESTERNMOST_ZONE = timedelta(hours=12)


class Scheduler:
    """Decides which URLs enter the frontier: those that sitemaps list, and those that links add."""

    def __init__(
        self, discovery: Discovery, frontier: Frontier, options: CrawlOptions, stats: RunStats
    ) -> None:
        self.follows_links = options.follow_links
        self.is_cut_by_depth = False
        self.lists_pages = False
        """Whether the sitemaps list anything in the section but the start page."""
        self._discovery = discovery
        self._site, self._scope = discovery.site, discovery.scope
        self._frontier = frontier
        self._options = options
        self._stats = stats
        self._max_depth = MAX_LINK_DEPTH if options.max_depth is None else options.max_depth
        # A limit keeps the nearest pages, so then each link is taken in its turn.
        self._defers_tracked_links = options.max_depth is None and not options.max_pages
        self._traps = Traps(options.max_similar_pages, stats)
        self._recent_links = RecentLinks()
        self._noted_documents = KeySet(discovery.scratch, "distant_documents")

    async def read_sitemaps(self, had_sitemap: Callable[[], bool]) -> None:
        """`had_sitemap` says whether an earlier run found pages in a sitemap."""
        discovery = self._discovery
        async with aclosing(discovery.batches(can_fall_back_to_links=True)) as batches:
            async for batch in batches:
                self._add_listed(batch, self._stats)
        discovery.note_other_host()
        if self._site.named_sitemaps:
            if discovery.failure and not discovery.found_pages:
                raise discovery.failure
        elif not self.lists_pages and "sitemaps" not in self._stats.summary.left_out:
            # Links would bring in pages that the sitemap leaves out, and those would stay.
            failure = None if self.follows_links else discovery.failure
            if (
                failure
                and failure.reason.is_outage
                and (discovery.traversal.last_failure or had_sitemap())
            ):
                hint = "; use {follow_links} to crawl without it"
                raise FetchError(failure.reason, Message("{}", failure, hint=hint))
            self.follows_links = True
            self._stats.info(
                "following-links",
                "no sitemap lists the pages here, so links are followed from the start page",
                self._site.start_url,
            )

    async def read_sitemaps_again(self) -> None:
        """Add what the first reading missed."""
        uncounted = RunStats()
        async with aclosing(self._discovery.batches_again()) as batches:
            async for batch in batches:
                self._add_listed(batch, uncounted)

    def is_trapped(self, candidate: Candidate) -> bool:
        return not candidate.listing and self._traps.stops(candidate.url, candidate.depth)

    def record_page(self, page: StoredPage, depth: int) -> None:
        """Add the links of a page that has been visited at `depth`."""
        if self.follows_links and page.version and not page.state.listed:
            self._traps.record(
                page.state.url, f"{page.version.title} {page.version.content}", depth
            )
        elif self.follows_links and page.state.reason == Reason.DUPLICATE:
            self._traps.record_copy(page.state.url, depth)
        self.add_links(unpack_links(page.state.links), depth)

    def add_start_page(self, url: str) -> None:
        self._frontier.add(self._unknown([url]), depth=0)

    def add_links(self, links: list[str], depth: int) -> None:
        """Add the links of a page at `depth`."""
        if not (fresh := self._recent_links.add(links)):
            return
        wanted = [without_credentials(link) for link in fresh if self._scope.wants_link(link)]
        wanted = self._unknown(wanted)
        if self._options.documents:
            self._note_distant_documents(fresh)
        if self._options.documents and not self.follows_links and depth < self._max_depth:
            self._frontier.add(filter(self._scope.is_wanted_document, wanted), depth + 1)
            wanted = [url for url in wanted if not self._scope.is_wanted_document(url)]
        if self.follows_links and depth < self._max_depth:
            if self._defers_tracked_links:
                tracked = [url for url in wanted if without_tracking(url) != url]
                self._frontier.add(tracked, depth + 1, Stage.DEFERRED)
                wanted = [url for url in wanted if without_tracking(url) == url]
            self._frontier.add(wanted, depth + 1)
        else:
            self._frontier.add(wanted, depth + 1, Stage.UNFOLLOWED)

    def _note_distant_documents(self, links: list[str]) -> None:
        """Sites often keep their files in a folder or on a host apart from their pages."""
        for url in filter(self._scope.is_wanted_document, links):
            if not self._scope.is_on_site(url):
                message = Message("it is on another site", hint="; use {allow_host} to include it")
            elif self._scope.reject_reason(url) == "section":
                message = Message("it is outside the section", hint="; use {whole_site} for it")
            else:
                continue
            if self._noted_documents.add(url_digest(url)):
                self._stats.info("document-left-out", message, without_credentials(url))

    def _unknown(self, urls: list[str]) -> list[str]:
        """Without those that the crawl already knows under a mapped host's other name."""
        host_map = self._site.host_map
        if not host_map:
            return urls
        firsts: dict[str, str] = {}
        for url in urls:
            route = route_of(url)
            keys = [self._frontier.key_of(each + route) for each in host_map.spellings(url)]
            if not self._frontier.find(keys):
                firsts.setdefault(without_fragment(host_map.real_url(url)) + route, url)
        return list(firsts.values())

    def report_unfollowed(self) -> None:
        count = self._frontier.count(Stage.UNFOLLOWED)
        if count and not self.follows_links:
            self._stats.summary.unlisted_links = count
        elif count:
            self.is_cut_by_depth = True
            # The default depth only guards against endless sites, so reaching it loses pages.
            note = self._stats.warning if self._options.max_depth is None else self._stats.info
            note(
                "max-depth",
                Message("{:,} links lie deeper than {} ({max_depth})", count, self._max_depth),
            )

    def _add_listed(self, batch: Batch, stats: RunStats) -> None:
        pages, own = [], []
        for entry in batch.entries:
            url = without_credentials(entry.loc)
            reject_reason = self._scope.entry_reject_reason(entry)
            if reject_reason:
                stats.leave_out(reject_reason)
            if reject_reason == "section":
                continue
            if self._scope.accept_listed(url):
                self.lists_pages = self.lists_pages or not self._site.is_start_page(url)
                own.append(url)
            pages.append((url, _listing(entry), Stage.FILTERED if reject_reason else Stage.WAITING))
        self._frontier.add_listed(root_token(batch.root, self._options), pages)
        self._recent_links.add(own)


def _listing(entry: UrlEntry) -> Listing:
    listing = Listing(entry.sitemap, priority=entry.priority)
    if alternates := entry.alternates:
        listing.alternates = msgspec.to_builtins(alternates)
    if lastmod := entry.lastmod:
        listing.lastmod = lastmod.timestamp()
        if span := lastmod_precision(entry):
            listing.lastmod_end = listing.lastmod + (span + _WESTERNMOST_ZONE).total_seconds()
    return listing
