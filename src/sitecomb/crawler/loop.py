"""The crawl loop: take pages from the frontier, visit them side by side, commit, deliver."""

import asyncio
import functools
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.crawler import delta
from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.plan import Plan
from sitecomb.crawler.visit import Visitor
from sitecomb.options.runs import CrawlOptions
from sitecomb.records import Page
from sitecomb.report import Report
from sitecomb.store.frontier import Candidate, Frontier, Stage
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import PageState, StoredPage, unpack_links

# Pages between the frontier and the store: all that a kill can cost.
_FEWEST_IN_HAND = 16
_MOST_IN_HAND = 64
_TAKEN_AT_ONCE = 32
_LINGER_SECONDS = 0.05

Job = Callable[[], Awaitable[Outcome]]


@dataclass
class Loop:
    frontier: Frontier
    plan: Plan
    visitor: Visitor
    ledger: Ledger
    options: CrawlOptions
    report: Report

    def __post_init__(self) -> None:
        self.depth = 0
        self.looked_at = 0
        self.found_content = False
        self._taken = 0
        self._trusts_lastmod = not self.options.revalidate and not delta.is_distrusted(
            self.ledger.run
        )
        self._has_said_so = False

    @property
    def is_full(self) -> bool:
        return self._taken == self.options.max_pages

    @property
    def known(self) -> int:
        return self.frontier.count(*(stage for stage in Stage if stage <= Stage.TAKEN))

    async def drain(self) -> AsyncGenerator[list[Page]]:
        """Work through the frontier, one depth after another, so that each page gets its least."""
        while self.frontier.count(Stage.WAITING) and not self.is_full:
            for jobs in (self._first_look, self._spot_checks, self._trusted):
                async with aclosing(self._sweep(jobs())) as batches:
                    async for batch in batches:
                        yield batch
            self.depth += 1

    async def _first_look(self) -> AsyncGenerator[Job]:
        for candidate, stored in self._take(Stage.WAITING):
            if self.is_full:
                return
            self.looked_at += 1
            if refusal := await self.visitor.refusal(candidate, stored):
                yield functools.partial(_settled, refusal)
                continue
            self._taken += 1
            if delta.is_done_already(candidate, stored, self.ledger.run):
                yield functools.partial(self.visitor.recall, candidate, stored)
            elif not self.options.revalidate and delta.lastmod_vouches(candidate, stored):
                self.frontier.trust(candidate.key, stored.state.checked_at or 0)
            else:
                yield functools.partial(self.visitor.ask, candidate, stored)

    async def _spot_checks(self) -> AsyncGenerator[Job]:
        if self._trusts_lastmod:
            self.frontier.sample(delta.spot_checks(self.frontier.count(Stage.TRUSTED)))
        elif self.frontier.count(Stage.TRUSTED):
            self._distrust(f"it hid a change within the last {delta.DISTRUST_DAYS} days")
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
            self.report.remark("lastmod-distrusted", message, url)

    def _take(self, stage: Stage) -> Iterator[tuple[Candidate, StoredPage]]:
        while candidates := self.frontier.take(stage, self.depth, _TAKEN_AT_ONCE):
            known = self.ledger.pages.load([candidate.key for candidate in candidates])
            for c in candidates:
                yield c, known.get(c.key) or StoredPage(PageState(c.key, c.url))

    async def _sweep(self, jobs: AsyncGenerator[Job]) -> AsyncGenerator[list[Page]]:
        """Run the jobs. None is started while the consumer is busy, so its pace is the crawl's."""
        concurrency = self.options.concurrency
        room = max(_FEWEST_IN_HAND, min(4 * concurrency, _MOST_IN_HAND), concurrency)
        in_hand: list[asyncio.Future[Outcome]] = []
        self._expect()
        try:
            while True:
                while len(in_hand) < room and (job := await anext(jobs, None)):
                    in_hand.append(asyncio.ensure_future(job()))
                if not in_hand:
                    return
                # One request at a time gives the queue's order exactly, at no cost in speed.
                done = await _some_of(in_hand[:1] if concurrency == 1 else in_hand)
                outcomes = [task.result() for task in in_hand if task in done]
                in_hand = list(itertools.filterfalse(done.__contains__, in_hand))
                yield self._commit(outcomes)
        finally:
            for task in in_hand:
                task.cancel()
            await asyncio.gather(*in_hand, return_exceptions=True)
            await jobs.aclose()

    def _commit(self, outcomes: list[Outcome]) -> list[Page]:
        records = self.ledger.record(outcomes, self.report)
        for outcome in outcomes:
            self.found_content |= outcome.change in ("added", "changed", "unchanged")
            if outcome.belies_lastmod:
                self._distrust("this page changed and its date did not", outcome.page.state.url)
            self.plan.add_links(unpack_links(outcome.page.state.links), self.depth)
        return records

    def _expect(self) -> None:
        self.report.expected = min(self.known, self.options.max_pages or self.known)


async def _settled(outcome: Outcome) -> Outcome:
    return outcome


async def _some_of(tasks: list[asyncio.Future[Outcome]]) -> set[asyncio.Future[Outcome]]:
    """Wait for one to finish, and a moment for others: a commit of several costs little more."""
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    if 2 * len(done) < len(tasks):
        done, _ = await asyncio.wait(tasks, timeout=_LINGER_SECONDS)
    return done
