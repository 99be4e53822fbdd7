"""`discover`: from a site, a sitemap or a local file to the pages that it lists."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from typing import TYPE_CHECKING

from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import Message
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of
from sitecomb.discovery.bad_dates import noting_bad_dates
from sitecomb.discovery.local import LocalFile, LocalTraversal
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.observer import Observer
from sitecomb.discovery.scope import Scope, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.traversal import Batch, SitemapTraversal
from sitecomb.discovery.url_list import ListedSite
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.runs import UrlsOptions
from sitecomb.sitemap import UrlEntry
from sitecomb.store.scratch.database import SeenUrls, require_sqlite, scratch_database

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies


_NO_ORIGIN = Origin("https", "", None)


@contextlib.asynccontextmanager
async def discover(
    source: SeedUrl | LocalFile | ListedSite,
    options: UrlsOptions,
    stats: RunStats,
    session: Session,
    copies: "SitemapCopies | None" = None,
) -> AsyncIterator["Discovery"]:
    """Reach the site, ready to read its sitemaps. Raises FetchError if it cannot be reached.

    `copies` is for a caller that has the store open already. Otherwise `options.db` is opened.
    """
    require_sqlite()
    file = source if isinstance(source, LocalFile) else None
    is_listed = isinstance(source, ListedSite)
    seed = source if isinstance(source, SeedUrl) else source.site
    async with contextlib.AsyncExitStack() as stack:
        if seed is None:
            fetcher = Fetcher(options, TrustedHosts(), stats.summary, session)
            stack.push_async_callback(fetcher.aclose)
            site = Site(_NO_ORIGIN, "/", fetcher.host_map, whole=True)
        else:
            if options.db and copies is None:
                copies = stack.enter_context(_stored_copies(seed, options))
            named = dataclasses.replace(options, sitemap_url=[file.url]) if file else options
            opening = open_site(seed, named, stats, session, is_listed=is_listed)
            site, fetcher = await stack.enter_async_context(opening)
        if file:
            site.named_sitemaps = [file.url]
        yield Discovery(site, fetcher, options, stats, copies, file, stack)


class Discovery:
    """A site that has been reached, and the reading of its sitemaps.

    `traversal`, `failure` and `found_pages` describe the latest reading.
    """

    traversal: SitemapTraversal
    _locator: SitemapLocator

    def __init__(
        self,
        site: Site,
        fetcher: Fetcher,
        options: UrlsOptions,
        stats: RunStats,
        copies: "SitemapCopies | None",
        file: LocalFile | None,
        stack: contextlib.AsyncExitStack,
    ) -> None:
        self.site = site
        self.fetcher = fetcher
        self.scope = Scope(site, options)
        self.scratch = stack.enter_context(scratch_database())
        """For the caller's temporary tables too."""
        self.first_root: str | None = None
        """The first root sitemap under which a page was listed."""
        self._options = options
        self._stats = stats
        self._copies = copies
        self._file = file
        self._stack = stack
        self._other_host = _OtherHost(site)

    @property
    def failure(self) -> FetchError | None:
        """Why there may be a sitemap that could not be read."""
        return self._locator.failure

    @property
    def found_pages(self) -> bool:
        return self._locator.found_pages

    async def entries(self) -> AsyncGenerator[list[UrlEntry]]:
        """The listed pages that pass the filters, once each, in the sitemaps' order.

        Sitemaps that change meanwhile are read again, for the pages that moved between them.
        """
        seen = SeenUrls(self.scratch)

        def fresh(batch: Batch, stats: RunStats) -> list[UrlEntry]:
            entries = (
                self._filtered(batch.entries, stats) if self.scope.has_filters else batch.entries
            )
            return seen.fresh(entries, [entry.loc for entry in entries])

        async with contextlib.aclosing(self.batches()) as batches:
            async for batch in batches:
                yield fresh(batch, self._stats)
        first = self.traversal
        if not first.rewrites.changed_during_read:
            return
        async with contextlib.aclosing(self.batches_again()) as batches:
            async for batch in batches:
                yield fresh(batch, RunStats())
        second, changed = self.traversal, "the sitemaps changed while they were read"
        if (
            second.rewrites.changed_during_read
            or second.damaged_sitemaps - first.damaged_sitemaps
            or first.listing_roots - second.listing_roots
            or second.empty_sitemaps - first.empty_sitemaps
        ):
            message = f"{changed}, and a second reading did not settle it, so URLs may be missing"
            self._stats.warning("sitemaps-changed", message, self.site.start_url)
        else:
            self._stats.info(
                "sitemaps-changed", f"{changed}, so they were read again", self.site.start_url
            )

    def batches(
        self, observer: Observer | None = None, *, can_fall_back_to_links: bool = False
    ) -> AsyncGenerator[Batch]:
        """Every listed page, repeats included, with the root sitemap that led to it."""
        return self._read(self.scratch, self._stats, observer, can_fall_back_to_links)

    def batches_again(self) -> AsyncGenerator[Batch]:
        """A second reading, whose problems are not reported again."""
        return self._read(self._stack.enter_context(scratch_database()), RunStats(), None, True)

    def note_other_host(self) -> None:
        """Tell the user if this looks like a staging site whose sitemaps name production."""
        if (origin := self._other_host.origin) and not self.scope.is_allowed_host(origin):
            message = Message(
                "every URL in the sitemaps is on {0}",
                origin.authority,
                self.site.host_map.real(self.site.search_roots[0][0]),
                hint="; if this site stands in for it, give {map_host} {0}={1}",
            )
            self._stats.info("other-host", message, self.site.start_url)

    async def _read(
        self,
        scratch: sqlite3.Connection,
        stats: RunStats,
        observer: Observer | None,
        can_fall_back_to_links: bool,
    ) -> AsyncGenerator[Batch]:
        parts = (self.fetcher, self._options, scratch, self._copies, stats, observer)
        self.traversal = (
            LocalTraversal(self._file, *parts) if self._file else SitemapTraversal(*parts)
        )
        self._locator = SitemapLocator(
            self.site,
            self.fetcher,
            self.traversal,
            stats,
            can_fall_back_to_links=can_fall_back_to_links,
        )
        async with (
            contextlib.aclosing(self.traversal),
            contextlib.aclosing(self._locator.batches()) as batches,
        ):
            async for batch in batches:
                self.first_root = self.first_root or batch.root
                self._other_host.record(batch.entries)
                yield batch

    def _filtered(self, entries: list[UrlEntry], stats: RunStats) -> list[UrlEntry]:
        wanted = []
        for entry in entries:
            if reason := self.scope.entry_reject_reason(entry):
                stats.leave_out(reason)
            else:
                wanted.append(entry)
        return wanted


async def list_urls(
    seed: SeedUrl, options: UrlsOptions, stats: RunStats, session: Session | None = None
) -> AsyncGenerator[list[UrlEntry]]:
    """The run behind `urls`."""
    summary = stats.summary
    summary.url = seed.url
    async with (
        discover(seed, options, stats, session or Session()) as discovery,
        contextlib.aclosing(discovery.entries()) as batches,
    ):
        async for entries in batches:
            if options.max_pages:
                del entries[options.max_pages - summary.urls :]
            summary.urls += len(entries)
            yield list(noting_bad_dates(entries, stats))
            if summary.urls == options.max_pages:
                stats.info(
                    "max-pages", Message("{max_pages} stopped the list at {:,}", summary.urls)
                )
                break
    discovery.note_other_host()
    if not summary.urls and summary.left_out:
        raise nothing_to_take(summary.left_out)
    if not summary.urls and discovery.failure:
        raise discovery.failure
    stats.close()


@contextlib.contextmanager
def _stored_copies(seed: SeedUrl, options: UrlsOptions) -> Iterator["SitemapCopies"]:
    # Imported here, as SQLAlchemy takes longer to load than a small site takes to list.
    from sitecomb.store.connect import open_store
    from sitecomb.store.sitemaps import SitemapCopies
    from sitecomb.store.sites import register_site

    with open_store(options.db) as store:
        origin = HostMap(options.map_host).real(seed.origin)
        yield SitemapCopies(store, register_site(store, origin))


class _OtherHost:
    """Finds out whether all entries are on one host that is not the site's."""

    def __init__(self, site: Site) -> None:
        self.origin: Origin | None = None
        """That of the first entry, for as long as the others agree with it."""
        self._site = site
        self._is_ruled_out = False

    def record(self, entries: Sequence[UrlEntry]) -> None:
        if self._is_ruled_out:
            return
        usual = f"{self.origin}/"
        for entry in entries:
            if entry.loc.startswith(usual) or (origin := origin_of(entry.loc)) is None:
                continue
            if self.origin is None and not self._site.has_host(origin):
                self.origin, usual = origin, f"{origin}/"
            elif self.origin is None or origin.site != self.origin.site:
                self.origin, self._is_ruled_out = None, True
                return
