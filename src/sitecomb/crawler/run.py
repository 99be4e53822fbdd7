"""The run behind `crawl`: sites side by side, and what is done once their pages are delivered."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence

from sitecomb.core.errors import FetchError, NothingToTake, OptionsError
from sitecomb.core.records import Page
from sitecomb.crawler.job import Job, Resources
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.section import crawl_section
from sitecomb.crawler.webhook import post_waiting
from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.session import Session
from sitecomb.pages.workers import Workers
from sitecomb.store.changes import prune
from sitecomb.store.connect import open_store
from sitecomb.store.database import Store
from sitecomb.store.locks import LockOwner, SiteLocked, lock_owner
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.sites import StoredRun, begin_run, finish_runs, register_site


async def crawl_sites(
    jobs: Sequence[Job],
    *,
    at_once: int = 1,
    on_delivered: Callable[[], None] | None = None,
    workers: Workers | None = None,
    network: Session | None = None,
) -> AsyncGenerator[list[Page]]:
    """Crawl into the first job's store.

    A run stays open, for the next crawl to resume, until the last page has been taken,
    `on_delivered` has returned and the webhook has been tried. So no kill loses a change.
    `workers` and `network` are for a caller that shares its own among crawls.
    """
    sites = [SiteRun(sections) for sections in by_site(jobs)]
    with open_store(jobs[0].options.db) as store, lock_owner(store) as holder:
        async with contextlib.AsyncExitStack() as stack:
            workers = workers or stack.enter_context(contextlib.closing(Workers()))
            if network is None:
                network = Session(chrome=Chrome(jobs[0].options))
                stack.push_async_callback(network.aclose)
            resources = Resources(store, workers, network)
            batches = _merge((site.batches(resources, holder) for site in sites), at_once)
            async for batch in await stack.enter_async_context(contextlib.aclosing(batches)):
                yield batch
        # With nothing to show, an earlier file is worth more than an empty one.
        is_delivered = any(job.has_results for job in jobs)
        if is_delivered and on_delivered:
            on_delivered()
        for site in sites:
            await site.conclude()
        if is_delivered:
            finish_runs(store, [site.run for site in sites if site.run])

    settle(jobs)


def by_site(jobs: Sequence[Job]) -> list[list[Job]]:
    sections: dict[str, list[Job]] = {}
    for job in jobs:
        job.stats.summary.url = job.start.url
        sections.setdefault(job.origin.site, []).append(job)
    for name, group in sections.items():
        if len({(j.options.webhook, j.options.keep_runs) for j in group}) > 1:
            raise OptionsError(
                f"the sections of {name} share a run, so they need the same webhook and keep_runs;"
                " give each a store of its own to part them"
            )
    return list(sections.values())


def settle(jobs: Sequence[Job]) -> None:
    """A lone job's failure is raised; among many, reported."""
    if len(jobs) == 1 and jobs[0].failure:
        raise jobs[0].failure
    for job in jobs:
        if job.failure:
            job.stats.fail(job.failure, job.start.url)
        job.stats.close()


async def _merge(
    sources: Iterable[AsyncGenerator[list[Page]]], at_once: int
) -> AsyncGenerator[list[Page]]:
    """The batches of several sources as they come. None runs more than a batch ahead."""
    waiting = iter(sources)
    pulling: dict[asyncio.Future[list[Page] | None], AsyncGenerator[list[Page]]] = {}

    def pull(source: AsyncGenerator[list[Page]]) -> None:
        pulling[asyncio.ensure_future(anext(source, None))] = source

    try:
        while True:
            while len(pulling) < at_once and (source := next(waiting, None)):
                pull(source)
            if not pulling:
                return
            done, _ = await asyncio.wait(pulling, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                if (batch := task.result()) is not None:
                    yield batch
                    pull(pulling[task])
                del pulling[task]
    finally:
        for task in pulling:
            task.cancel()
        await asyncio.gather(*pulling, return_exceptions=True)
        for source in pulling.values():
            await source.aclose()


_RETRY_SECONDS = 0.5


class SiteRun:
    def __init__(self, sections: list[Job]) -> None:
        self.run: StoredRun | None = None
        """None unless the site is ours."""
        self._sections = sections
        self._options = sections[0].options
        self._store: Store | None = None

    async def batches(
        self, resources: Resources, holder: LockOwner, patience: float = 0
    ) -> AsyncGenerator[list[Page]]:
        """`patience` is how many seconds to wait for a site that another crawl holds."""
        site_id = register_site(resources.store, self._sections[0].origin)
        try:
            self._store = await _take(holder, site_id, patience)
            resources = dataclasses.replace(resources, store=self._store)
            async with contextlib.aclosing(self._crawl(resources, site_id)) as batches:
                async for batch in batches:
                    yield batch
        except SiteLocked as error:
            self._give_way(error)

    async def conclude(self) -> None:
        if not (self.run and self._store):
            return
        site_id, stats = self.run.site_id, self._sections[0].stats
        try:
            if self._options.webhook:
                await post_waiting(self._store, site_id, self._options, stats)
            if self._options.keep_runs:
                prune(self._store, site_id, self._options.keep_runs)
        except SiteLocked as error:
            self._give_way(error)

    async def _crawl(self, resources: Resources, site_id: int) -> AsyncGenerator[list[Page]]:
        store, has_webhook = resources.store, bool(self._options.webhook)
        purpose = repr([(job.options.revalidate, job.options.engine) for job in self._sections])
        self.run = begin_run(store, site_id, purpose, has_webhook=has_webhook)
        with scratch_database() as scratch:
            recorder = Recorder(store, self.run, scratch)
            for job in self._sections:
                job.stats.summary.run = self.run.number
                try:
                    async with contextlib.aclosing(
                        crawl_section(job, resources, recorder)
                    ) as batches:
                        async for batch in batches:
                            yield job.wanted(batch)
                except (FetchError, NothingToTake) as error:
                    job.failure = error
            for batch in recorder.undelivered(self._sections[0].stats):
                yield batch

    def _give_way(self, error: SiteLocked) -> None:
        self.run = None
        for job in self._sections:
            job.failure = error


async def _take(holder: LockOwner, site_id: int, patience: float) -> Store:
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with contextlib.suppress(SiteLocked):
            return holder.acquire(site_id)
        await asyncio.sleep(_RETRY_SECONDS)
    return holder.acquire(site_id)
