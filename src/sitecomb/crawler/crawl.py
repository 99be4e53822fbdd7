"""The run behind `crawl`, from the first request to the last record."""

import contextlib
import itertools
from collections.abc import AsyncGenerator, Callable, Iterator

from msgspec.structs import replace

from sitecomb.crawler.absent import Absentees
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.loop import Loop
from sitecomb.crawler.plan import Plan
from sitecomb.crawler.scope import Scope
from sitecomb.crawler.visit import Visitor, removal
from sitecomb.discovery.arrival import arrive
from sitecomb.discovery.search import Search
from sitecomb.discovery.selection import nothing_to_take
from sitecomb.discovery.site import Site
from sitecomb.discovery.start import Start
from sitecomb.discovery.walk import Walk
from sitecomb.errors import ExtractError, FetchError, NothingToTake, SitecombError
from sitecomb.net.response import Reply
from sitecomb.options.runs import CrawlOptions
from sitecomb.records import Page
from sitecomb.report import Report
from sitecomb.store.database import open_store
from sitecomb.store.frontier import Frontier, Stage
from sitecomb.store.history import prune
from sitecomb.store.pages import Pages
from sitecomb.store.rows import unpack_links
from sitecomb.store.scratch import scratch_database
from sitecomb.store.sitemaps import SitemapCopies
from sitecomb.store.sites import begin_run, finish_run, hold_site, register_site

_REMOVED_AT_ONCE = 64


async def crawl_site(
    start: Start,
    options: CrawlOptions,
    report: Report,
    on_delivered: Callable[[], None] | None = None,
) -> AsyncGenerator[list[Page]]:
    """Crawl one site. The run stays open, for the next one to resume, until its last page has
    been taken and `on_delivered` has returned."""
    async with contextlib.AsyncExitStack() as stack:
        store = stack.enter_context(open_store(options.db))
        site_id = register_site(store, start.origin)
        stack.enter_context(hold_site(store, site_id))
        scratch = stack.enter_context(scratch_database())
        converter = stack.enter_context(contextlib.closing(Converter(options)))
        site, fetcher = await stack.enter_async_context(arrive(start, options, report))

        scope, frontier = Scope(site, options), Frontier(scratch)
        plan = Plan(site, scope, frontier, options, report)
        walk = Walk(fetcher, options, scratch, SitemapCopies(store, site_id), report)
        async with contextlib.aclosing(walk):
            await plan.read_sitemaps(Search(site, fetcher, walk, report))
        if plan.follows_links:
            await _seed(site, scope, plan, frontier, converter)

        run = begin_run(store, site_id, site.origin)
        report.summary.run = run.number
        pages = Pages(store, run)
        ledger = Ledger(store, run, pages, frontier, report, changed_only=options.changed_only)
        visitor = Visitor(site, scope, fetcher, converter, frontier, pages, run)
        loop = Loop(frontier, plan, visitor, pages, ledger, run, options, report)
        absentees = Absentees(scope, walk, plan, frontier, pages, options)
        absentees.report_vanished_sitemaps(report)

        async for batch in await stack.enter_async_context(contextlib.aclosing(loop.drain())):
            yield batch
        if _has_content(report):
            frontier.add(absentees.to_ask_about(), loop.depth)
            async for batch in await stack.enter_async_context(contextlib.aclosing(loop.drain())):
                yield batch
        for batch in itertools.chain(_remove(absentees, pages, ledger), ledger.undelivered()):
            yield batch

        plan.report_unfollowed()
        if left := frontier.count(Stage.WAITING, Stage.TAKEN):
            report.remark("max-pages", f"{left:,} more pages were left out (--max-pages)")
        failure = _why_nothing(site, plan, report)
        if not failure:
            report.close()
        if on_delivered and (not failure or report.summary.skipped):
            on_delivered()
        finish_run(store, run)
        if options.keep_runs:
            prune(store, site_id, options.keep_runs)
        if failure:
            raise failure


async def _seed(
    site: Site, scope: Scope, plan: Plan, frontier: Frontier, converter: Converter
) -> None:
    """Start the links from the start page, even one that the filters keep out of the results."""
    page = site.start_page
    if isinstance(page, FetchError) and (plan.lists_pages or page.code == "gone"):
        return
    if not scope.selection.objection(site.start_url):
        frontier.add([site.start_url], depth=0)
    elif isinstance(page, Reply):
        with contextlib.suppress(ExtractError):
            plan.add_links(unpack_links((await converter.convert(page)).links), depth=0)


def _remove(absentees: Absentees, pages: Pages, ledger: Ledger) -> Iterator[list[Page]]:
    doomed = absentees.to_remove()
    while reasons := dict(itertools.islice(doomed, _REMOVED_AT_ONCE)):
        yield ledger.record(
            [
                removal(page, replace(page.state, reason=reasons[key], status=None))
                for key, page in pages.load(list(reasons)).items()
            ]
        )


def _has_content(report: Report) -> bool:
    summary = report.summary
    return summary.added + summary.changed + summary.unchanged > 0


def _why_nothing(site: Site, plan: Plan, report: Report) -> SitecombError | None:
    """The error for a run that came to no page at all."""
    summary = report.summary
    if _has_content(report) or summary.removed:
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
