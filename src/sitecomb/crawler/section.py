"""The crawl of one start URL, from the first request to the last removal."""

import contextlib
import itertools
from collections.abc import AsyncGenerator

from msgspec.structs import replace

from sitecomb.core.errors import ExtractError, FetchError, NothingToTake, SitecombError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.job import Job, Resources
from sitecomb.crawler.loop import Loop
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removals import Removals, SitemapCoverage
from sitecomb.crawler.scheduler import Scheduler
from sitecomb.crawler.visit import Visitor, convert_reply, removal
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.scope import nothing_to_take
from sitecomb.discovery.site import Site
from sitecomb.discovery.traversal import SitemapTraversal
from sitecomb.net.response import Response
from sitecomb.pages.loader import Engines
from sitecomb.store.rows import unpack_links
from sitecomb.store.scratch.frontier import Frontier
from sitecomb.store.sitemaps import SitemapCopies
from sitecomb.store.sites import update_site_url

_REMOVED_AT_ONCE = 64


Batches = AsyncGenerator[list[Page]]


async def crawl_section(job: Job, resources: Resources, recorder: Recorder) -> Batches:
    if job.options.engine == "cdp":
        resources.network.chrome.require()
    async with contextlib.AsyncExitStack() as stack:
        copies = SitemapCopies(resources.store, recorder.run.site_id)
        discovery = await stack.enter_async_context(
            discover(job.start, job.options, job.stats, resources.network, copies)
        )
        site, fetcher = discovery.site, discovery.fetcher
        update_site_url(resources.store, recorder.run, fetcher.host_map.real(site.origin))
        batches = _Section(job, resources, recorder, discovery).batches()
        async for batch in await stack.enter_async_context(contextlib.aclosing(batches)):
            yield batch


class _Section:
    def __init__(
        self,
        job: Job,
        resources: Resources,
        recorder: Recorder,
        discovery: Discovery,
    ) -> None:
        self._options, self._stats = job.options, job.stats
        self._recorder, self._site, self._discovery = recorder, discovery.site, discovery
        self._scope, self._frontier = discovery.scope, Frontier(discovery.scratch)
        self._plan = Scheduler(discovery, self._frontier, job.options, job.stats)
        fetcher = discovery.fetcher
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
            self._stats.info(
                "max-pages", Message("{max_pages} left out {:,} of {:,}", left, loop.known)
            )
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
        await plan.read_sitemaps(pages.any_listed)
        walk = self._discovery.traversal
        if plan.follows_links:
            await self._seed()
        fell_back = plan.follows_links and not plan.lists_pages
        roots = self._roots_of(walk, credible=not fell_back)
        removals = Removals(self._scope, roots, self._frontier, pages, self._options)
        if walk.rewrites.changed_during_read or removals.any_are_dropped():
            await plan.read_sitemaps_again()
            again, search = self._discovery.traversal, self._discovery
            roots.second_reading = self._roots_of(again, credible=not fell_back)
            if removals.any_are_in_dispute() or again.damaged_sitemaps - walk.damaged_sitemaps:
                cause = f" ({search.failure})" if search.failure else ""
                message = f"a second reading of the sitemaps failed{cause}, so dropped pages stay"
                self._stats.warning("sitemap-unconfirmed", message, self._site.start_url)
        if fell_back or walk.roots_with_empty_children:
            removals.report_vanished_sitemaps(self._stats, all_are=fell_back)
        return roots, removals

    def _roots_of(self, walk: SitemapTraversal, *, credible: bool) -> SitemapCoverage:
        return SitemapCoverage(
            walk, self._options, searched=not self._site.named_sitemaps, credible=credible
        )

    async def _seed(self) -> None:
        """Start the links from the start page, even one that the filters leave out."""
        page, url, plan = self._site.start_page, self._site.start_url, self._plan
        if isinstance(page, FetchError) and (plan.lists_pages or page.reason == Reason.GONE):
            return
        if not self._scope.reject_reason(url):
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
        return FetchError(
            page.reason, f"no sitemap lists pages, and {site.start_url} fails: {page}"
        )
    if not summary.urls and plan.follows_links:
        return NothingToTake(Message("no link on the start page passes {include} and {exclude}"))
    return None
