"""The crawl of one start URL: read its sitemaps, visit its pages, then remove what is gone."""

import asyncio
import functools
import itertools
import sys
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing

from msgspec.structs import replace

from sitecomb.content.document import Extra
from sitecomb.content.files import needs_extra
from sitecomb.core.errors import FetchError, NothingToTake, SitecombError
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.core.urls import url_digest
from sitecomb.crawler import freshness
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.duplicates import DuplicateFilter
from sitecomb.crawler.job import Job
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removal_guard import RemovalGuard
from sitecomb.crawler.removals import Removals, SitemapCoverage
from sitecomb.crawler.scheduler import Scheduler
from sitecomb.crawler.substitutes import SubstituteDetector
from sitecomb.crawler.visit import Visit, Visitor, removal
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.scope import nothing_to_take
from sitecomb.net.response import Response
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.loader import PageLoader
from sitecomb.pages.workers import Workers
from sitecomb.store.rows import PageState, StoredPage, unpack_links
from sitecomb.store.scratch.frontier import Candidate, Frontier, Stage
from sitecomb.store.scratch.removals import PendingRemovals

_TAKEN_AT_ONCE = 32
_TRUSTED_AT_ONCE = 256
_REMOVED_AT_ONCE = 64
_UNLISTED_SAMPLE = 20

Task = Callable[[], Awaitable[Visit]]


class SectionCrawl:
    """The crawl loop: it takes pages from the frontier, visits them concurrently and commits."""

    _coverage: SitemapCoverage

    def __init__(
        self,
        discovery: Discovery,
        workers: Workers,
        recorder: Recorder,
        job: Job,
    ) -> None:
        options, stats = job.options, job.stats
        self._discovery, self._site, self._scope = discovery, discovery.site, discovery.scope
        self._recorder, self._options, self._stats = recorder, options, stats
        self._frontier = Frontier(discovery.scratch)
        self._scheduler = Scheduler(discovery, self._frontier, options, stats)
        self._loader = PageLoader(
            discovery.fetcher,
            workers,
            options.engine,
            options,
            Extra.COMPRESSED_BODY | Extra.MAIN_TEXT,
        )
        converter = Converter(workers, options, options.product_token)
        self._visitor = Visitor(
            discovery, self._loader, converter, self._frontier, recorder, options
        )
        pending = PendingRemovals(discovery.scratch)
        self._substitutes = SubstituteDetector(
            discovery, self._loader, self._frontier, recorder.pages
        )
        self._duplicates = DuplicateFilter(self._frontier, recorder.pages, pending)
        self._guard = RemovalGuard(self._frontier, pending, recorder.pages, options.max_removals)
        # Shops change prices without touching `lastmod`.
        self._revalidates = options.revalidate or (bool(options.data) and not options.trust_lastmod)
        self._gives_unchanged = bool(job.destination.mirror) or not options.changed_only
        self._max_pages = options.max_pages or sys.maxsize
        self._depth = 0
        self._dequeued = 0
        self._counted = 0
        """How many of the dequeued pages count towards `max_pages`."""
        self._found_content = False
        self._skipped_documents = 0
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
        await self._check_unlisted(removals)
        for outcomes in self._guard.settle(self._stats, self._site.start_url):
            yield await self._recorder.commit(outcomes, self._stats)
        # Filters that match nothing are mistyped, and must not empty the store.
        excluded = removals.excluded()
        while (
            self._options.remove_excluded
            and self._guard.any_page_works
            and (states := list(itertools.islice(excluded, _REMOVED_AT_ONCE)))
        ):
            yield await self._remove_excluded(states)
        if not self._found_content and (failure := self._why_no_pages()):
            raise failure

    def report_skipped_documents(self) -> None:
        if self._skipped_documents:
            message = f"{counted(self._skipped_documents, 'document')} skipped. {needs_extra()}"
            self._stats.info("documents-skipped", message)

    async def _read_sitemaps(self) -> Removals:
        """Fill the frontier, and find out which stored pages the sitemaps have dropped."""
        scheduler, discovery, pages = self._scheduler, self._discovery, self._recorder.pages
        self._frontier.pin(pages.urls_with_content())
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
        # A stored start page that is sent elsewhere for now may be behind a notice or a wall.
        if (before := self._site.temporarily_moved_from) and self._is_stored(before):
            url = before
        if not self._scope.reject_reason(url):
            scheduler.add_start_page(url)
        elif isinstance(page, Response):
            loaded = await self._loader.load(
                url, on_redirect=self._scope.require_on_site, prefetched=page
            )
            scheduler.add_links(loaded.document.links if loaded.document else [], depth=0)

    def _is_stored(self, url: str) -> bool:
        return any(page.version for page in self._recorder.pages.load([url_digest(url)]).values())

    async def _drain(self, *, changes_only: bool = False) -> AsyncGenerator[list[Page]]:
        """Empty the frontier one depth after another, so that each page gets its minimum depth."""
        while self._room > 0 and (depth := self._frontier.min_depth()) is not None:
            self._depth = depth
            self._stats.expected = min(self._frontier.count_queued(), self._max_pages)
            for tasks in (self._waiting_pages, self._spot_checks, self._trusted_pages):
                async with aclosing(bounded_map(tasks(), self._options.concurrency)) as finished:
                    async for visits in finished:
                        yield await self._commit(visits, changes_only, flush=False)
                if tasks == self._spot_checks and await self._substitutes.suspects_deletions():
                    self._trusts_lastmod = False  # The other pages may show that it is a wall.
                # Suspects bear on whether `lastmod` is trusted, so they are settled before it is.
                elif tasks != self._waiting_pages and (
                    records := await self._commit([], changes_only, flush=True)
                ):
                    yield records

    async def _waiting_pages(self) -> AsyncGenerator[Task]:
        visitor, at_once = self._visitor, _TAKEN_AT_ONCE
        while candidates := self._take(Stage.WAITING, min(at_once, self._room)):
            self._dequeued += len(candidates)
            others = await self._set_aside_trusted(candidates)
            at_once = _TRUSTED_AT_ONCE if 2 * len(others) < len(candidates) else _TAKEN_AT_ONCE
            for candidate, stored in self._with_stored(others):
                self._guard.stored_pages += stored.version is not None
                if self._scheduler.is_trapped(candidate):
                    continue
                if refusal := await visitor.refusal(candidate.url):
                    yield functools.partial(visitor.refuse, candidate, stored, refusal)
                    continue
                self._counted += 1
                is_done = freshness.is_done_already(candidate, stored.state, self._recorder.run)
                visit = visitor.from_store if is_done else visitor.fetch
                yield functools.partial(visit, candidate, stored)

    async def _set_aside_trusted(self, candidates: list[Candidate]) -> list[Candidate]:
        """Those whose `lastmod` says that they are unchanged wait for the spot checks."""
        if self._revalidates:
            return candidates
        dated = {c.key: c for c in candidates if c.listing and c.listing.lastmod is not None}
        trusted = {}
        for key, (state, has_content) in self._recorder.pages.last_checks(list(dated)).items():
            if (
                freshness.lastmod_unchanged(dated[key], state, has_content=has_content)
                and not freshness.is_done_already(dated[key], state, self._recorder.run)
                and not await self._visitor.refusal(dated[key].url)
            ):
                trusted[key] = state.checked_at or 0
                self._guard.stored_pages += has_content
        self._counted += len(trusted)
        self._frontier.trust(trusted)
        await asyncio.sleep(0)  # Other sites share the loop, and nothing here has to wait.
        return [candidate for candidate in candidates if candidate.key not in trusted]

    async def _spot_checks(self) -> AsyncGenerator[Task]:
        trusted = self._frontier.count(Stage.TRUSTED)
        self._frontier.sample(freshness.spot_checks(trusted), self._substitutes.waiting_folders())
        if trusted and not self._trusts_lastmod and freshness.is_distrusted(self._recorder.run):
            self._distrust(f"it hid a change within the last {freshness.DISTRUST_DAYS} days")
        while candidates := self._take(Stage.SAMPLED, _TAKEN_AT_ONCE):
            for candidate, stored in self._with_stored(candidates):
                yield functools.partial(self._visitor.fetch, candidate, stored)

    async def _trusted_pages(self) -> AsyncGenerator[Task]:
        trusts = self._trusts_lastmod
        visit = self._visitor.from_store if trusts else self._visitor.fetch
        while candidates := self._take(Stage.TRUSTED, _TRUSTED_AT_ONCE):
            self._stats.summary.not_requested += trusts * len(candidates)
            if trusts and not self._gives_unchanged:
                candidates = self._count_unchanged(candidates)
                await asyncio.sleep(0)
            for candidate, stored in self._with_stored(candidates):
                yield functools.partial(visit, candidate, stored)

    def _count_unchanged(self, candidates: list[Candidate]) -> list[Candidate]:
        """Settle the pages that need no visit, without loading their text. Returns the others."""
        recorder, unchanged, others = self._recorder, [], []
        synopses = recorder.pages.synopses([candidate.key for candidate in candidates])
        for candidate in candidates:
            if (page := synopses.get(candidate.key)) and not recorder.is_behind(candidate.key):
                self._merge_roots(candidate, page.state)
                if self._visitor.is_as_stored(candidate, page):
                    unchanged.append(page)
                    continue
            others.append(candidate)
        recorder.count_unchanged(unchanged, self._stats)
        self._found_content |= bool(unchanged)
        links = [link for page in unchanged for link in unpack_links(page.state.links)]
        self._scheduler.add_links(list(dict.fromkeys(links)), self._depth)
        return others

    @property
    def _room(self) -> int:
        return self._max_pages - self._counted

    def _take(self, stage: Stage, count: int) -> list[Candidate]:
        return self._frontier.take(stage, self._depth, count)

    def _with_stored(self, candidates: list[Candidate]) -> Iterator[tuple[Candidate, StoredPage]]:
        for start in range(0, len(candidates), _TAKEN_AT_ONCE):
            batch = candidates[start : start + _TAKEN_AT_ONCE]
            known = self._recorder.pages.load([candidate.key for candidate in batch])
            for candidate in batch:
                key = candidate.key
                stored = known.get(key) or StoredPage(PageState(key, candidate.url))
                self._merge_roots(candidate, stored.state)
                yield candidate, stored

    def _merge_roots(self, candidate: Candidate, state: PageState) -> None:
        if candidate.roots and candidate.roots != state.roots:
            candidate.roots = self._coverage.merge(candidate.roots, state.roots)

    async def _commit(self, visits: list[Visit], changes_only: bool, *, flush: bool) -> list[Page]:
        """Let the pages be judged beside each other, and commit those that are settled."""
        visits = await self._substitutes.review(visits, flush=flush)
        for visit in visits:
            outcome, listing = visit.outcome, visit.candidate.listing
            is_gone = outcome.change == "removed" and outcome.page.state.reason != Reason.NOINDEX
            if outcome.lastmod_was_stale:
                self._distrust("this page changed and its date did not", outcome.page.state.url)
            elif is_gone and visit.was_requested and listing and listing.lastmod is not None:
                self._trusts_lastmod = False  # Only requests can show how many more are gone.
            # A redirect to a queued page does not count towards max_pages.
            self._counted -= outcome.page.state.reason == Reason.REDIRECT
        visits = self._duplicates.review(self._guard.defer(visits), flush=flush)
        outcomes = [visit.outcome for visit in visits]
        records = await self._recorder.commit(outcomes, self._stats, changes_only=changes_only)
        for visit in visits:
            self._found_content |= visit.has_content
            self._skipped_documents += visit.needs_extra
            self._counted -= visit.outcome.page.state.reason == Reason.DUPLICATE
            self._follow_links(visit)
        return records

    def _follow_links(self, visit: Visit) -> None:
        self._scheduler.record_page(visit.outcome.page, self._depth)

    async def _check_unlisted(self, removals: Removals) -> None:
        """Request the pages that left the sitemaps, so that the reason for each removal is true.

        If so many left that they will be held, a sample is enough, unless it shows a site's move.
        """
        guard = self._guard
        confirmed = Counter(guard.is_confirmed(state.held_since) for state in removals.unlisted())
        if not confirmed:
            return
        guard.stored_pages += confirmed.total()
        needs_all = not guard.is_too_many(confirmed[False])

        async def tasks(
            states: Iterator[PageState], *, request: bool
        ) -> AsyncGenerator[Callable[[], Awaitable[tuple[PageState, bool]]]]:
            for state in states:
                if request or guard.is_confirmed(state.held_since):
                    yield functools.partial(self._visitor.check_unlisted, state)
                else:
                    guard.add_unrequested(state)

        unlisted = removals.unlisted()
        for states in (itertools.islice(unlisted, _UNLISTED_SAMPLE), unlisted):
            checks = tasks(states, request=needs_all or states is not unlisted)
            async with aclosing(bounded_map(checks, self._options.concurrency)) as finished:
                async for results in finished:
                    for state, has_moved in results:
                        guard.add(state, is_permanent=has_moved, is_unlisted=True)
                        needs_all |= has_moved

    def _distrust(self, why: str, url: str | None = None) -> None:
        self._trusts_lastmod = False
        if not self._has_reported_distrust:
            self._has_reported_distrust = True
            message = f"the site's lastmod is not trusted, as {why}; every page is revalidated"
            self._stats.info("lastmod-distrusted", message, url)

    async def _remove_excluded(self, states: list[PageState]) -> list[Page]:
        reason = Reason.EXCLUDED.value
        outcomes = [
            removal(page, replace(page.state, reason=reason, status=None, checked_run=None))
            for page in self._recorder.pages.load([state.key for state in states]).values()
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
