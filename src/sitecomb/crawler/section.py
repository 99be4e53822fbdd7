"""The crawl of one start URL, from the first request to the last removal."""

import contextlib
import itertools
import sqlite3
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from sitecomb.crawler.absent import Absentees
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.engines import Engines
from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.loop import Loop
from sitecomb.crawler.plan import Plan
from sitecomb.crawler.roots import Roots
from sitecomb.crawler.scope import Scope
from sitecomb.crawler.visit import Visitor, convert_reply, removal
from sitecomb.crawler.workers import Workers
from sitecomb.discovery.arrival import arrive
from sitecomb.discovery.search import Search
from sitecomb.discovery.selection import nothing_to_take
from sitecomb.discovery.site import Site
from sitecomb.discovery.start import Start
from sitecomb.discovery.walk import Walk
from sitecomb.errors import ExtractError, FetchError, NothingToTake, SitecombError
from sitecomb.host_map import HostMap
from sitecomb.locations import Origin
from sitecomb.net.network import Network
from sitecomb.net.response import Reply
from sitecomb.options.runs import CrawlOptions
from sitecomb.records import DIFFERENCES, Page
from sitecomb.report import Report
from sitecomb.store.database import Store
from sitecomb.store.frontier import Frontier
from sitecomb.store.rows import unpack_links
from sitecomb.store.scratch import scratch_database
from sitecomb.store.sitemaps import SitemapCopies
from sitecomb.store.sites import name_site

_REMOVED_AT_ONCE = 64


@dataclass
class Job:
    start: Start
    options: CrawlOptions
    report: Report
    failure: SitecombError | None = None

    @property
    def origin(self) -> Origin:
        """The site as the store knows it. A staging site's history is not production's."""
        return HostMap(self.options.map_host).real(self.start.origin)

    @property
    def has_results(self) -> bool:
        return not self.failure or self.report.summary.urls > self.report.summary.failed

    def wanted(self, pages: list[Page]) -> list[Page]:
        return [p for p in pages if p.change in DIFFERENCES] if self.options.changed_only else pages


@dataclass(frozen=True)
class Commons:
    """What crawls that run side by side share."""

    store: Store
    workers: Workers
    network: Network


async def crawl_section(job: Job, commons: Commons, ledger: Ledger) -> AsyncGenerator[list[Page]]:
    options, report, pages = job.options, job.report, ledger.pages
    converter = Converter(commons.workers, options, options.product_token)
    if options.engine == "cdp":
        commons.network.chrome.require()
    async with contextlib.AsyncExitStack() as stack:
        scratch = stack.enter_context(scratch_database())
        arrival = arrive(job.start, options, report, commons.network)
        site, fetcher = await stack.enter_async_context(arrival)
        name_site(commons.store, ledger.run, fetcher.host_map.real(site.origin))

        scope, frontier = Scope(site, options), Frontier(scratch)
        plan = Plan(site, scope, frontier, options, report)
        copies = SitemapCopies(commons.store, ledger.run.site_id)

        def new_search(scratch: sqlite3.Connection, report: Report) -> tuple[Walk, Search]:
            walk = Walk(fetcher, options, scratch, copies, report)
            stack.push_async_callback(walk.aclose)
            return walk, Search(site, fetcher, walk, report, links_will_do=True)

        walk, search = new_search(scratch, report)
        await plan.read_sitemaps(search, lambda: bool(walk.last_failure) or pages.any_listed())
        engines = Engines(fetcher, commons.network.chrome, options.engine)
        if plan.follows_links:
            await _seed(site, scope, plan, frontier, engines, converter)
        searched = not site.named_sitemaps
        fell_back = plan.follows_links and not plan.lists_pages
        roots = Roots(walk, options, searched=searched, credible=not fell_back)
        absentees = Absentees(scope, roots, frontier, pages, options)
        if walk.editions.are_mixed or absentees.any_are_dropped():
            aside = Report()
            second_walk, search = new_search(stack.enter_context(scratch_database()), aside)
            await plan.read_sitemaps_again(search, aside)
            roots.second_reading = Roots(
                second_walk, options, searched=searched, credible=not fell_back
            )
            if (
                absentees.any_are_in_dispute()
                or second_walk.damaged_sitemaps - walk.damaged_sitemaps
            ):
                cause = f" ({search.failure})" if search.failure else ""
                message = f"a second reading of the sitemaps failed{cause}, so dropped pages stay"
                report.loss("sitemap-unconfirmed", message, site.start_url)
        if fell_back or walk.hollow_roots:
            absentees.report_vanished_sitemaps(report, all_are=fell_back)

        visitor = Visitor(site, scope, engines, converter, frontier, pages, ledger.run)
        loop = Loop(frontier, plan, roots, visitor, ledger, options, report)
        async for batch in await stack.enter_async_context(contextlib.aclosing(loop.drain())):
            yield batch
        left_by_limit = loop.known - loop.looked_at
        plan.report_unfollowed()
        if left_by_limit:
            report.remark("max-pages", f"--max-pages left out {left_by_limit:,} of {loop.known:,}")
        elif searched and loop.found_content and not plan.is_cut_by_depth:
            frontier.revive(absentees.to_ask_about(), loop.depth)
            strays = loop.drain(only_news=not plan.follows_links)
            async for batch in await stack.enter_async_context(contextlib.aclosing(strays)):
                yield batch
        # Filters that take nothing are mistyped, and must not empty the store.
        doomed = absentees.to_remove(excluded_too=options.remove_excluded and loop.found_content)
        removals = _remove(doomed, ledger, report)
        async for batch in await stack.enter_async_context(contextlib.aclosing(removals)):
            yield batch
        if not loop.found_content and (failure := _why_nothing(site, plan, report)):
            raise failure


async def _seed(
    site: Site, scope: Scope, plan: Plan, frontier: Frontier, engines: Engines, converter: Converter
) -> None:
    """Start the links from the start page, even one that the filters keep out of the results."""
    page = site.start_page
    if isinstance(page, FetchError) and (plan.lists_pages or page.code == "gone"):
        return
    if not scope.selection.objection(site.start_url):
        frontier.add(plan.unmet([site.start_url]), depth=0)
    elif isinstance(page, Reply):
        with contextlib.suppress(ExtractError, FetchError):
            page = await engines.complete(page, scope.require_on_site)
            plan.add_links(unpack_links((await convert_reply(converter, page)).links), depth=0)


async def _remove(
    doomed: Iterator[tuple[bytes, str]], ledger: Ledger, report: Report
) -> AsyncGenerator[list[Page]]:
    while reasons := dict(itertools.islice(doomed, _REMOVED_AT_ONCE)):
        pages = ledger.pages.load(list(reasons)).items()
        outcomes = [
            removal(p, replace(p.state, reason=reasons[key], status=None, checked_run=None))
            for key, p in pages
        ]
        yield await ledger.commit(outcomes, report)


def _why_nothing(site: Site, plan: Plan, report: Report) -> SitecombError | None:
    """The error for a run that came to no page at all."""
    summary = report.summary
    if summary.removed:
        return None
    if summary.failed and (plan.lists_pages or site.named_sitemaps):
        return None
    causes = {c: n for c, n in summary.problem_counts.items() if c in ("other-site", "robots")}
    if not summary.failed and (causes or summary.left_out):
        return nothing_to_take(summary.left_out | causes)
    page = site.start_page
    if isinstance(page, FetchError) and not plan.lists_pages:
        return FetchError(page.code, f"no sitemap lists pages, and {site.start_url} fails: {page}")
    if not summary.urls and plan.follows_links:
        return NothingToTake("no link on the start page passes --include and --exclude")
    return None
