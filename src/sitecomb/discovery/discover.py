"""The run behind `urls`: every page URL of a site, once."""

import contextlib
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from sitecomb.core.host_map import HostMap
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.scope import Selection, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.traversal import SitemapTraversal
from sitecomb.net.session import Session
from sitecomb.options.runs import UrlsOptions
from sitecomb.sitemap import AnyEntry, UrlEntry, parse_date
from sitecomb.sitemap.reporting import quote
from sitecomb.store.scratch.database import SeenUrls, scratch_database

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies


async def list_urls(
    start: SeedUrl, options: UrlsOptions, stats: RunStats, network: Session | None = None
) -> AsyncGenerator[list[UrlEntry]]:
    summary = stats.summary
    summary.url = start.url
    async with contextlib.AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_database())
        copies = stack.enter_context(sitemap_copies(start, options))
        site, fetcher = await stack.enter_async_context(
            open_site(start, options, stats, network or Session())
        )
        walk = SitemapTraversal(fetcher, options, scratch, copies, stats)
        stack.push_async_callback(walk.aclose)
        search = SitemapLocator(site, fetcher, walk, stats)
        selection, seen = Selection(site, options), SeenUrls(scratch)
        other_host = OtherHost(site)

        async for batch in await stack.enter_async_context(contextlib.aclosing(search.batches())):
            other_host.see(batch.entries)
            entries = (
                batch.entries if selection.takes_all else _wanted(batch.entries, selection, stats)
            )
            entries = seen.fresh(entries, [entry.loc for entry in entries])
            if options.max_pages:
                del entries[options.max_pages - summary.urls :]
            summary.urls += len(entries)
            yield list(noting_bad_dates(entries, stats))
            if summary.urls == options.max_pages:
                stats.info("max-pages", f"--max-pages stopped the list at {summary.urls:,}")
                break

    if other_host.advice:
        stats.info("other-host", other_host.advice, site.start_url)
    if not summary.urls and summary.left_out:
        raise nothing_to_take(summary.left_out)
    if not summary.urls and search.failure:
        raise search.failure
    stats.close()


def _wanted(entries: list[UrlEntry], selection: Selection, stats: RunStats) -> list[UrlEntry]:
    wanted = []
    for entry in entries:
        if reject_reason := selection.entry_reject_reason(entry):
            stats.leave_out(reject_reason)
        else:
            wanted.append(entry)
    return wanted


@contextlib.contextmanager
def sitemap_copies(start: SeedUrl, options: UrlsOptions) -> Iterator["SitemapCopies | None"]:
    if options.db is None:
        yield None
        return
    # Imported here, as SQLAlchemy takes longer to load than a small site takes to list.
    from sitecomb.store.connect import open_store
    from sitecomb.store.sitemaps import SitemapCopies
    from sitecomb.store.sites import register_site

    with open_store(options.db) as store:
        origin = HostMap(options.map_host).real(start.origin)
        yield SitemapCopies(store, register_site(store, origin))


class OtherHost:
    """Sees a site's entries go by, to tell whether all are on one host that is not the site's."""

    def __init__(self, site: Site) -> None:
        self.origin: Origin | None = None
        """That of the first entry, for as long as the others agree with it."""
        self._site = site
        self._is_ruled_out = False

    def see(self, entries: Sequence[UrlEntry]) -> None:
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

    @property
    def advice(self) -> str | None:
        if self.origin is None:
            return None
        host, here = self.origin.authority, self._site.host_map.real(self._site.search_roots[0][0])
        return (
            f"every URL in the sitemaps is on {host};"
            f" if this site stands in for it, give --map-host {host}={here}"
        )


E = TypeVar("E", bound=AnyEntry)


def noting_bad_dates(entries: Iterable[E], stats: RunStats) -> Iterator[E]:
    for entry in entries:
        if entry.raw_lastmod and parse_date(entry.raw_lastmod) is None:
            message = f"lastmod {quote(entry.raw_lastmod)} is no date, or could be two"
            stats.info("bad-date", f"{message}; write it as YYYY-MM-DD", entry.loc)
        yield entry
