"""The crawl loop: take pages from the frontier, visit them side by side, commit, deliver."""

import functools
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler import freshness
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removals import SitemapCoverage
from sitecomb.crawler.scheduler import Scheduler
from sitecomb.crawler.visit import Visitor
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import PageState, StoredPage
from sitecomb.store.scratch.frontier import Candidate, Frontier, Stage

_TAKEN_AT_ONCE = 32

Job = Callable[[], Awaitable[Outcome]]


@dataclass
class Loop:
    frontier: Frontier
    plan: Scheduler
    roots: SitemapCoverage
    visitor: Visitor
    recorder: Recorder
    options: CrawlOptions
    stats: RunStats

    def __post_init__(self) -> None:
        self.depth = 0
        self.looked_at = 0
        self.found_content = False
        self._taken = 0
        self._trusts_lastmod = not freshness.is_distrusted(self.recorder.run)
        self._has_said_so = False

    @property
    def _budget(self) -> int:
        """How many more pages may be taken now."""
        return min(_TAKEN_AT_ONCE, (self.options.max_pages or sys.maxsize) - self._taken)

    @property
    def known(self) -> int:
        return self.frontier.count(*(stage for stage in Stage if stage <= Stage.TAKEN))

    async def drain(self, *, only_news: bool = False) -> AsyncGenerator[list[Page]]:
        """Work through the frontier, one depth after another, so that each page gets its least."""
        while self._budget and (depth := self.frontier.least_depth()) is not None:
            self.depth = depth
            self.stats.expected = min(self.known, self.options.max_pages or sys.maxsize)
            for jobs in (self._first_look, self._spot_checks, self._trusted):
                async with aclosing(bounded_map(jobs(), self.options.concurrency)) as finished:
                    async for outcomes in finished:
                        yield await self._commit(outcomes, only_news)

    async def _first_look(self) -> AsyncGenerator[Job]:
        for candidate, stored in self._take(Stage.WAITING):
            self.looked_at += 1
            if self.plan.is_trapped(candidate):
                continue
            if refusal := await self.visitor.refusal(candidate, stored):
                yield functools.partial(_settled, refusal)
                continue
            self._taken += 1
            if freshness.is_done_already(candidate, stored, self.recorder.run):
                yield functools.partial(self.visitor.recall, candidate, stored)
            elif not self.options.revalidate and freshness.lastmod_unchanged(candidate, stored):
                self.frontier.trust(candidate.key, stored.state.checked_at or 0)
            else:
                yield functools.partial(self.visitor.ask, candidate, stored)

    async def _spot_checks(self) -> AsyncGenerator[Job]:
        if self._trusts_lastmod:
            self.frontier.sample(freshness.spot_checks(self.frontier.count(Stage.TRUSTED)))
        elif self.frontier.count(Stage.TRUSTED):
            self._distrust(f"it hid a change within the last {freshness.DISTRUST_DAYS} days")
        for candidate, stored in self._take(Stage.SAMPLED):
            yield functools.partial(self.visitor.ask, candidate, stored)

    async def _trusted(self) -> AsyncGenerator[Job]:
        visit = self.visitor.recall if self._trusts_lastmod else self.visitor.ask
        for candidate, stored in self._take(Stage.TRUSTED):
            yield functools.partial(visit, candidate, stored)

    def _distrust(self, why: str, url: str | None = None) -> None:
        self._trusts_lastmod = False
        if not self._has_said_so:
            self._has_said_so = True
            message = f"the site's lastmod is not trusted, as {why}; every page is revalidated"
            self.stats.info("lastmod-distrusted", message, url)

    def _take(self, stage: Stage) -> Iterator[tuple[Candidate, StoredPage]]:
        while candidates := self.frontier.take(
            stage, self.depth, self._budget if stage == Stage.WAITING else _TAKEN_AT_ONCE
        ):
            known = self.recorder.pages.load([candidate.key for candidate in candidates])
            for candidate in candidates:
                stored = known.get(candidate.key) or StoredPage(
                    PageState(candidate.key, candidate.url)
                )
                if candidate.roots:
                    candidate.roots = self.roots.merge(candidate.roots, stored.state.roots)
                yield candidate, stored

    async def _commit(self, outcomes: list[Outcome], only_news: bool) -> list[Page]:
        records = await self.recorder.commit(outcomes, self.stats, only_news=only_news)
        for outcome in outcomes:
            self.found_content |= outcome.change in ("added", "changed", "unchanged")
            # It stood aside for another page, which must have its place.
            self._taken -= outcome.page.state.reason == "redirect"
            if outcome.lastmod_was_stale:
                self._distrust("this page changed and its date did not", outcome.page.state.url)
            self.plan.record_page(outcome.page, self.depth)
        return records


async def _settled(outcome: Outcome) -> Outcome:
    return outcome
