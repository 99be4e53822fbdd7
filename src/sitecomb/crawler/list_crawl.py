"""The crawl of a list of URLs: one job for each host, with no sitemaps and no links."""

import dataclasses
import itertools
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing

from msgspec.structs import replace

from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler.job import Destination, Job
from sitecomb.crawler.list_run import ListRun
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.removal_guard import held
from sitecomb.crawler.removals import ANY_ROOT
from sitecomb.crawler.section import SectionCrawl
from sitecomb.crawler.visit import Visit, removal
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.url_list import UrlList
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import PageState, StoredPage
from sitecomb.store.scratch.frontier import Candidate, Listing, Stage

_BATCH = 64


def list_jobs(
    urls: UrlList,
    options_for: Callable[[SeedUrl | None], CrawlOptions],
    stats: RunStats,
    destination: Destination = Destination(),  # noqa: B008
) -> list[Job]:
    """A job for each host that the list has, or had. `options_for(None)` are the general ones."""
    run = ListRun(urls, options_for(None), stats)
    for problem in urls.problems:
        stats.add(problem)

    def job(seed: SeedUrl) -> Job:
        # A short link or a shop that has moved leads to another host.
        options = dataclasses.replace(options_for(seed), allow_host=["*"])
        return Job(seed, options, RunStats(whole=stats), destination, run)

    jobs = [job(each.site) for each in urls.sites.values()]
    listed = {each.origin.site for each in jobs}
    left = (url for name, url in run.left_sites.items() if name not in listed)
    return [*jobs, *map(job, map(SeedUrl.parse, left))]


class ListCrawl(SectionCrawl):
    """One host's part of a list. Each of its pages is requested, conditionally if it is stored."""

    def __init__(
        self, discovery: Discovery, workers: Workers, recorder: Recorder, job: Job, run: ListRun
    ) -> None:
        super().__init__(discovery, workers, recorder, job)
        self._run, self._urls, self._name = run, run.urls, job.start.origin.site
        self._stored_name = job.origin.site
        if (site := run.urls.sites.get(self._name)) and site.keyed_url:
            discovery.fetcher.url_secrets.add(site.keyed_url)

    async def batches(self) -> AsyncGenerator[list[Page]]:
        if self._name == next(iter(self._urls.sites)):
            bad_rows = self._bad_rows()
            while batch := list(itertools.islice(bad_rows, _BATCH)):
                yield batch
        # Pinned, as URLs that differ only in a tracking parameter are both wanted.
        self._frontier.pin(self._urls.urls(self._name, self._site.origin.scheme))
        self._frontier.add_listed("", self._listed())
        guard = self._guard
        async with aclosing(self._drain()) as batches:
            async for batch in batches:
                yield batch
        guard.any_page_works = guard.any_page_works or await self._run.any_page_works()
        for outcomes in guard.settle(self._stats, self._site.start_url):
            yield await self._recorder.commit(outcomes, self._stats)
        async with aclosing(self._remove_left()) as batches:
            async for batch in batches:
                yield batch

    def _bad_rows(self) -> Iterator[Page]:
        for row in self._urls.bad_rows():
            self._stats.info(Reason.BAD_URL, row.fault or "", self._urls.name)
            self._stats.summary.urls += 1
            self._stats.summary.skipped += 1
            yield Page(
                site="",
                run=self._recorder.run.number,
                url=row.url,
                change="skipped",
                reason=Reason.BAD_URL.value,
                error=row.fault,
                input=row.cells,
            )

    def _listed(self) -> Iterator[tuple[str, Listing, Stage]]:
        for url in self._urls.urls(self._name, self._site.origin.scheme):
            if reason := self._scope.reject_reason(url):
                self._stats.leave_out(reason)
            else:
                yield url, Listing(), Stage.WAITING

    def _with_stored(self, candidates: list[Candidate]) -> Iterator[tuple[Candidate, StoredPage]]:
        for candidate, stored in super()._with_stored(candidates):
            candidate.rows = self._urls.token, self._urls.rows(candidate.url)
            yield candidate, stored

    async def _commit(self, visits: list[Visit], changes_only: bool, *, flush: bool) -> list[Page]:
        for outcome in (visit.outcome for visit in visits if self._run.has_run_before):
            outcome.joins_list = not outcome.before.state.is_in_list(self._urls.token)
        records = await super()._commit(visits, changes_only, flush=flush)
        self._run.has_working_page |= self._guard.any_page_works
        return records

    def _follow_links(self, visit: Visit) -> None:
        pass

    async def _remove_left(self) -> AsyncGenerator[list[Page]]:
        """The pages that have left the list are not requested."""
        pages, count = self._recorder.pages, 0
        if self._stored_name not in self._run.left_sites:
            return
        for keys in pages.key_batches():
            left = [state.key for state in pages.states(keys) if self._run.has_left(state)]
            outcomes, shared = [], []
            for page in pages.load(left).values():
                state = page.state.without_list(self._urls.token)
                found = replace(state, reason=Reason.UNLISTED.value, status=None, checked_run=None)
                if page.version and (self._run.holds(state) or not self._guard.any_page_works):
                    count += not self._run.holds(state)
                    outcomes.append(held(page, _as_held(found), self._run.now))
                elif page.version and not (state.lists or state.roots.strip(ANY_ROOT)):
                    outcomes.append(removal(page, found))
                else:
                    outcomes.append(Outcome("unchanged", replace(page, state=state), page))
                    shared += [StoredPage(found, page.version)] if page.version else []
            records = await self._recorder.commit(outcomes, self._stats, changes_only=True)
            yield records + self._recorder.withdraw(shared, self._stats)
        if count:
            message = Message("{} held, as no page of the list works", counted(count, "removal"))
            self._stats.warning(Reason.REMOVAL_HELD, message, self._site.start_url)


def _as_held(state: PageState) -> PageState:
    """Another reason starts the wait again."""
    since = state.held_since if state.held_as == Reason.UNLISTED else None
    return replace(state, held_since=since, held_as=Reason.UNLISTED.value)
