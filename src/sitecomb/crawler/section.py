"""The crawl of one start URL: read its sitemaps, visit its pages, then remove what is gone."""

import functools
import itertools
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing

from msgspec.structs import replace

from sitecomb.content.document import Extra
from sitecomb.core.errors import FetchError, NothingToTake, SitecombError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler import freshness
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removals import Removals, SitemapCoverage
from sitecomb.crawler.scheduler import Scheduler
from sitecomb.crawler.visit import Visitor, removal
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.scope import nothing_to_take
from sitecomb.net.response import Response
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.loader import PageLoader
from sitecomb.pages.workers import Workers
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import PageState, StoredPage
from sitecomb.store.scratch.frontier import Candidate, Frontier, Stage

_TAKEN_AT_ONCE = 32
_REMOVED_AT_ONCE = 64

Visit = Callable[[], Awaitable[Outcome]]


class SectionCrawl:
    """The crawl loop: it takes pages from the frontier, visits them concurrently and commits."""

    _coverage: SitemapCoverage

    def __init__(
        self,
        discovery: Discovery,
        workers: Workers,
        recorder: Recorder,
        options: CrawlOptions,
        stats: RunStats,
    ) -> None:
        self._discovery, self._site, self._scope = discovery, discovery.site, discovery.scope
        self._recorder, self._options, self._stats = recorder, options, stats
        self._frontier = Frontier(discovery.scratch)
        self._scheduler = Scheduler(discovery, self._frontier, options, stats)
        self._loader = PageLoader(
            discovery.fetcher, workers, options.engine, options, Extra.COMPRESSED_BODY
        )
        converter = Converter(workers, options, options.product_token)
        self._visitor = Visitor(discovery, self._loader, converter, self._frontier, recorder)
        self._max_pages = options.max_pages or sys.maxsize
        self._depth = 0
        self._dequeued = 0
        self._counted = 0
        """How many of the dequeued pages count towards `max_pages`."""
        self._found_content = False
        self._trusts_lastmod = not freshness.is_distrusted(recorder.run)
        self._has_reported_distrust = False

    async def batches(self) -> AsyncGenerator[list[Page]]:
        scheduler = self._scheduler
        removals = await self._read_sitemaps()
        async with aclosing(self._drain()) as batches:
            async for batch in batches:
                yield batch
        scheduler.report_unfollowed()
        if left := (queued := self._frontier.count_queued()) - self._dequeued:
            self._stats.info(
                "max-pages", Message("{max_pages} left out {:,} of {:,}", left, queued)
            )
        elif (
            not self._site.named_sitemaps and self._found_content and not scheduler.is_cut_by_depth
        ):
            self._frontier.requeue(removals.to_request(), self._depth)
            async with aclosing(self._drain(changes_only=not scheduler.follows_links)) as batches:
                async for batch in batches:
                    yield batch
        # Filters that match nothing are mistyped, and must not empty the store.
        gone = removals.to_remove(
            excluded_too=self._options.remove_excluded and self._found_content
        )
        while reasons := dict(itertools.islice(gone, _REMOVED_AT_ONCE)):
            yield await self._remove(reasons)
        if not self._found_content and (failure := self._why_no_pages()):
            raise failure

    async def _read_sitemaps(self) -> Removals:
        """Fill the frontier, and find out which stored pages the sitemaps have dropped."""
        scheduler, discovery, pages = self._scheduler, self._discovery, self._recorder.pages
        await scheduler.read_sitemaps(pages.any_listed)
        if scheduler.follows_links:
            await self._start_links()
        fell_back = scheduler.follows_links and not scheduler.lists_pages
        first = discovery.traversal
        self._coverage = SitemapCoverage(discovery, self._options, credible=not fell_back)
        removals = Removals(self._scope, self._coverage, self._frontier, pages, self._options)
        if first.rewrites.changed_during_read or removals.any_are_dropped():
            await scheduler.read_sitemaps_again()
            self._coverage.second_reading = SitemapCoverage(
                discovery, self._options, credible=not fell_back
            )
            newly_damaged = discovery.traversal.damaged_sitemaps - first.damaged_sitemaps
            if newly_damaged or removals.any_are_unconfirmed():
                cause = Message(" ({})", discovery.failure) if discovery.failure else ""
                message = Message(
                    "a second reading of the sitemaps failed{}, so dropped pages stay", cause
                )
                self._stats.warning("sitemap-unconfirmed", message, self._site.start_url)
        if fell_back or first.roots_with_empty_children:
            removals.report_vanished_sitemaps(self._stats, all_are=fell_back)
        return removals

    async def _start_links(self) -> None:
        """Follow links from the start page, even if the filters leave that page out."""
        page, url, scheduler = self._site.start_page, self._site.start_url, self._scheduler
        if isinstance(page, FetchError) and (scheduler.lists_pages or page.reason == Reason.GONE):
            return
        if not self._scope.reject_reason(url):
            scheduler.add_start_page()
        elif isinstance(page, Response):
            loaded = await self._loader.load(
                url, on_redirect=self._scope.require_on_site, prefetched=page
            )
            scheduler.add_links(loaded.document.links if loaded.document else [], depth=0)

    async def _drain(self, *, changes_only: bool = False) -> AsyncGenerator[list[Page]]:
        """Empty the frontier one depth after another, so that each page gets its minimum depth."""
        while self._counted < self._max_pages and (depth := self._frontier.min_depth()) is not None:
            self._depth = depth
            self._stats.expected = min(self._frontier.count_queued(), self._max_pages)
            for visits in (self._waiting_pages, self._spot_checks, self._trusted_pages):
                async with aclosing(bounded_map(visits(), self._options.concurrency)) as finished:
                    async for outcomes in finished:
                        yield await self._commit(outcomes, changes_only)

    async def _waiting_pages(self) -> AsyncGenerator[Visit]:
        """Those whose `lastmod` says that they are unchanged wait for the spot checks."""
        for candidate, stored in self._take(Stage.WAITING):
            self._dequeued += 1
            if self._scheduler.is_trapped(candidate):
                continue
            if refused := await self._visitor.precheck(candidate, stored):
                yield functools.partial(_ready, refused)
                continue
            self._counted += 1
            if freshness.is_done_already(candidate, stored, self._recorder.run):
                yield functools.partial(self._visitor.from_store, candidate, stored)
            elif not self._options.revalidate and freshness.lastmod_unchanged(candidate, stored):
                self._frontier.trust(candidate.key, stored.state.checked_at or 0)
            else:
                yield functools.partial(self._visitor.fetch, candidate, stored)

    async def _spot_checks(self) -> AsyncGenerator[Visit]:
        trusted = self._frontier.count(Stage.TRUSTED)
        if self._trusts_lastmod:
            self._frontier.sample(freshness.spot_checks(trusted))
        elif trusted:
            self._distrust(f"it hid a change within the last {freshness.DISTRUST_DAYS} days")
        for candidate, stored in self._take(Stage.SAMPLED):
            yield functools.partial(self._visitor.fetch, candidate, stored)

    async def _trusted_pages(self) -> AsyncGenerator[Visit]:
        visit = self._visitor.from_store if self._trusts_lastmod else self._visitor.fetch
        for candidate, stored in self._take(Stage.TRUSTED):
            yield functools.partial(visit, candidate, stored)

    def _take(self, stage: Stage) -> Iterator[tuple[Candidate, StoredPage]]:
        while True:
            room = self._max_pages - self._counted if stage == Stage.WAITING else _TAKEN_AT_ONCE
            candidates = self._frontier.take(stage, self._depth, min(room, _TAKEN_AT_ONCE))
            if not candidates:
                return
            known = self._recorder.pages.load([candidate.key for candidate in candidates])
            for candidate in candidates:
                stored = known.get(candidate.key) or StoredPage(
                    PageState(candidate.key, candidate.url)
                )
                if candidate.roots:
                    candidate.roots = self._coverage.merge(candidate.roots, stored.state.roots)
                yield candidate, stored

    async def _commit(self, outcomes: list[Outcome], changes_only: bool) -> list[Page]:
        records = await self._recorder.commit(outcomes, self._stats, changes_only=changes_only)
        for outcome in outcomes:
            self._found_content |= outcome.change in ("added", "changed", "unchanged")
            # A redirect to a queued page does not count towards max_pages.
            self._counted -= outcome.page.state.reason == Reason.REDIRECT
            if outcome.lastmod_was_stale:
                self._distrust("this page changed and its date did not", outcome.page.state.url)
            self._scheduler.record_page(outcome.page, self._depth)
        return records

    def _distrust(self, why: str, url: str | None = None) -> None:
        self._trusts_lastmod = False
        if not self._has_reported_distrust:
            self._has_reported_distrust = True
            message = f"the site's lastmod is not trusted, as {why}; every page is revalidated"
            self._stats.info("lastmod-distrusted", message, url)

    async def _remove(self, reasons: dict[bytes, Reason]) -> list[Page]:
        outcomes = [
            removal(
                page, replace(page.state, reason=reasons[key].value, status=None, checked_run=None)
            )
            for key, page in self._recorder.pages.load(list(reasons)).items()
        ]
        return await self._recorder.commit(outcomes, self._stats)

    def _why_no_pages(self) -> SitecombError | None:
        """The error for a run that got no content, unless its records say enough."""
        site, scheduler, summary = self._site, self._scheduler, self._stats.summary
        if summary.removed or (summary.failed and (scheduler.lists_pages or site.named_sitemaps)):
            return None
        skipped = {
            code: count
            for code, count in summary.problem_counts.items()
            if code in (Reason.OTHER_SITE, Reason.ROBOTS)
        }
        if not summary.failed and (skipped or summary.left_out):
            return nothing_to_take(summary.left_out | skipped)
        if isinstance(error := site.start_page, FetchError) and not scheduler.lists_pages:
            message = Message("no sitemap lists pages, and {} fails: {}", site.start_url, error)
            return FetchError(error.reason, message)
        if not summary.urls and scheduler.follows_links:
            return NothingToTake(
                Message("no link on the start page passes {include} and {exclude}")
            )
        return None


async def _ready(outcome: Outcome) -> Outcome:
    return outcome
