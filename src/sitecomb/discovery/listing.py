"""The run behind `urls`: every page URL of a site, once."""

import contextlib
from collections.abc import AsyncGenerator, Iterator
from typing import TYPE_CHECKING

from sitecomb.discovery.arrival import arrive
from sitecomb.discovery.bad_dates import noting_bad_dates
from sitecomb.discovery.other_host import OtherHost
from sitecomb.discovery.search import Search
from sitecomb.discovery.selection import Selection, nothing_to_take
from sitecomb.discovery.start import Start
from sitecomb.discovery.walk import Walk
from sitecomb.host_map import HostMap
from sitecomb.net.network import Network
from sitecomb.options.runs import UrlsOptions
from sitecomb.report import Report
from sitecomb.sitemap import UrlEntry
from sitecomb.store.scratch import SeenUrls, scratch_database

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies


async def list_urls(
    start: Start, options: UrlsOptions, report: Report, network: Network | None = None
) -> AsyncGenerator[list[UrlEntry]]:
    summary = report.summary
    summary.url = start.url
    async with contextlib.AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_database())
        copies = stack.enter_context(sitemap_copies(start, options))
        site, fetcher = await stack.enter_async_context(
            arrive(start, options, report, network or Network())
        )
        walk = Walk(fetcher, options, scratch, copies, report)
        stack.push_async_callback(walk.aclose)
        search = Search(site, fetcher, walk, report)
        selection, seen = Selection(site, options), SeenUrls(scratch)
        other_host = OtherHost(site)

        async for batch in await stack.enter_async_context(contextlib.aclosing(search.batches())):
            other_host.see(batch.entries)
            entries = (
                batch.entries if selection.takes_all else _wanted(batch.entries, selection, report)
            )
            entries = seen.fresh(entries, [entry.loc for entry in entries])
            if options.max_pages:
                del entries[options.max_pages - summary.urls :]
            summary.urls += len(entries)
            yield list(noting_bad_dates(entries, report))
            if summary.urls == options.max_pages:
                report.remark("max-pages", f"--max-pages stopped the list at {summary.urls:,}")
                break

    if other_host.advice:
        report.remark("other-host", other_host.advice, site.start_url)
    if not summary.urls and summary.left_out:
        raise nothing_to_take(summary.left_out)
    if not summary.urls and search.failure:
        raise search.failure
    report.close()


def _wanted(entries: list[UrlEntry], selection: Selection, report: Report) -> list[UrlEntry]:
    wanted = []
    for entry in entries:
        if objection := selection.objection_to_entry(entry):
            report.leave_out(objection)
        else:
            wanted.append(entry)
    return wanted


@contextlib.contextmanager
def sitemap_copies(start: Start, options: UrlsOptions) -> Iterator["SitemapCopies | None"]:
    if options.db is None:
        yield None
        return
    # Imported here, as SQLAlchemy takes longer to load than a small site takes to list.
    from sitecomb.store.database import open_store
    from sitecomb.store.sitemaps import SitemapCopies
    from sitecomb.store.sites import register_site

    with open_store(options.db) as store:
        origin = HostMap(options.map_host).real(start.origin)
        yield SitemapCopies(store, register_site(store, origin))
