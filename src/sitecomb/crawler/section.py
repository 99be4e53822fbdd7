"""The crawl of one start URL, from the first request to the last removal."""

import contextlib
import itertools
import sqlite3
from collections.abc import AsyncGenerator

from msgspec.structs import replace

from sitecomb.core.errors import ExtractError, FetchError, NothingToTake, SitecombError
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.job import Job, Resources
from sitecomb.crawler.loop import Loop
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removals import Removals, SitemapCoverage
from sitecomb.crawler.scheduler import Scheduler
from sitecomb.crawler.visit import Visitor, convert_reply, removal
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.scope import Scope, nothing_to_take
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.traversal import SitemapTraversal
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response
from sitecomb.pages.loader import Engines
from sitecomb.store.rows import unpack_links
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.scratch.frontier import Frontier
from sitecomb.store.sitemaps import SitemapCopies
from sitecomb.store.sites import update_site_url

_REMOVED_AT_ONCE = 64


Batches = AsyncGenerator[list[Page]]


async def crawl_section(job: Job, resources: Resources, recorder: Recorder) -> Batches:
    if job.options.engine == "cdp":
        resources.network.chrome.require()
    async with contextlib.AsyncExitStack() as stack:
        arrival = open_site(job.start, job.options, job.stats, resources.network)
        site, fetcher = await stack.enter_async_context(arrival)
        update_site_url(resources.store, recorder.run, fetcher.host_map.real(site.origin))
        batches = _Section(job, resources, recorder, site, fetcher, stack).batches()
        async for batch in await stack.enter_async_context(contextlib.aclosing(batches)):
            yield batch


class _Section:
    def __init__(
        self,
        job: Job,
        resources: Resources,
        recorder: Recorder,
        site: Site,
        fetcher: Fetcher,
        stack: contextlib.AsyncExitStack,
    ) -> None:
        self._options, self._stats = job.options, job.stats
        self._recorder, self._site, self._fetcher, self._stack = recorder, site, fetcher, stack
        self._scratch = stack.enter_context(scratch_database())
        self._scope, self._frontier = Scope(site, job.options), Frontier(self._scratch)
        self._plan = Scheduler(site, self._scope, self._frontier, job.options, job.stats)
        self._copies = SitemapCopies(resources.store, recorder.run.site_id)
        self._engines = Engines(fetcher, resources.network.chrome, job.options.engine)
        self._converter = Converter(resources.workers, job.options, job.options.product_token)

    async def batches(self) -> Batches:
        plan, frontier, recorder = self._plan, self._frontier, self._recorder
        roots, removals = await self._read_sitemaps()
        visitor = Visitor(
            self._site,
            self._scope,
            self._engines,
            self._converter,
            frontier,
            recorder.pages,
            recorder.run,
        )
        loop = Loop(frontier, plan, roots, visitor, recorder, self._options, self._stats)
        async with contextlib.aclosing(loop.drain()) as batches:
            async for batch in batches:
                yield batch
        plan.report_unfollowed()
        if left := loop.known - loop.looked_at:
            self._stats.info("max-pages", f"--max-pages left out {left:,} of {loop.known:,}")
        elif not self._site.named_sitemaps and loop.found_content and not plan.is_cut_by_depth:
            frontier.revive(removals.to_ask_about(), loop.depth)
            async with contextlib.aclosing(loop.drain(only_news=not plan.follows_links)) as strays:
                async for batch in strays:
                    yield batch
        # Filters that take nothing are mistyped, and must not empty the store.
        excluded_too = self._options.remove_excluded and loop.found_content
        doomed = removals.to_remove(excluded_too=excluded_too)
        while reasons := dict(itertools.islice(doomed, _REMOVED_AT_ONCE)):
            yield await self._remove(reasons)
        if not loop.found_content and (failure := _why_nothing(self._site, plan, self._stats)):
            raise failure

    async def _read_sitemaps(self) -> tuple[SitemapCoverage, Removals]:
        """Fill the frontier, and find what the sitemaps can say of the stored pages."""
        plan, pages = self._plan, self._recorder.pages
        walk, search = self._search(self._scratch, self._stats)
        await plan.read_sitemaps(search, lambda: bool(walk.last_failure) or pages.any_listed())
        if plan.follows_links:
            await self._seed()
        fell_back = plan.follows_links and not plan.lists_pages
        roots = self._roots_of(walk, credible=not fell_back)
        removals = Removals(self._scope, roots, self._frontier, pages, self._options)
        if walk.editions.changed_during_read or removals.any_are_dropped():
            aside = RunStats()
            again, search = self._search(self._stack.enter_context(scratch_database()), aside)
            await plan.read_sitemaps_again(search, aside)
            roots.second_reading = self._roots_of(again, credible=not fell_back)
            if removals.any_are_in_dispute() or again.damaged_sitemaps - walk.damaged_sitemaps:
                cause = f" ({search.failure})" if search.failure else ""
                message = f"a second reading of the sitemaps failed{cause}, so dropped pages stay"
                self._stats.warning("sitemap-unconfirmed", message, self._site.start_url)
        if fell_back or walk.roots_with_empty_children:
            removals.report_vanished_sitemaps(self._stats, all_are=fell_back)
        return roots, removals

    def _search(
        self, scratch: sqlite3.Connection, stats: RunStats
    ) -> tuple[SitemapTraversal, SitemapLocator]:
        walk = SitemapTraversal(self._fetcher, self._options, scratch, self._copies, stats)
        self._stack.push_async_callback(walk.aclose)
        return walk, SitemapLocator(
            self._site, self._fetcher, walk, stats, can_fall_back_to_links=True
        )

    def _roots_of(self, walk: SitemapTraversal, *, credible: bool) -> SitemapCoverage:
        return SitemapCoverage(
            walk, self._options, searched=not self._site.named_sitemaps, credible=credible
        )

    async def _seed(self) -> None:
        """Start the links from the start page, even one that the filters leave out."""
        page, url, plan = self._site.start_page, self._site.start_url, self._plan
        if isinstance(page, FetchError) and (plan.lists_pages or page.code == "gone"):
            return
        if not self._scope.selection.reject_reason(url):
            self._frontier.add(plan.unmet([url]), depth=0)
        elif isinstance(page, Response):
            with contextlib.suppress(ExtractError, FetchError):
                page = await self._engines.complete(page, self._scope.require_on_site)
                converted = await convert_reply(self._converter, page)
                plan.add_links(unpack_links(converted.links), depth=0)

    async def _remove(self, reasons: dict[bytes, str]) -> list[Page]:
        outcomes = [
            removal(page, replace(page.state, reason=reasons[key], status=None, checked_run=None))
            for key, page in self._recorder.pages.load(list(reasons)).items()
        ]
        return await self._recorder.commit(outcomes, self._stats)


def _why_nothing(site: Site, plan: Scheduler, stats: RunStats) -> SitecombError | None:
    """The error for a run that came to no page at all."""
    summary = stats.summary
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
