"""The run behind `crawl`: sites side by side, and what is done once their pages are delivered."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence

from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.section import Commons, Job, crawl_section
from sitecomb.crawler.webhook import post_waiting
from sitecomb.crawler.workers import Workers
from sitecomb.errors import FetchError, NothingToTake
from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.network import Network
from sitecomb.records import Page
from sitecomb.store.database import Store, open_store
from sitecomb.store.history import prune
from sitecomb.store.scratch import scratch_database
from sitecomb.store.sites import (
    SiteHeld,
    StoredRun,
    begin_run,
    finish_runs,
    hold_site,
    register_site,
)

__all__ = ["Job", "crawl_sites"]


async def crawl_sites(
    jobs: Sequence[Job],
    *,
    at_once: int = 1,
    on_delivered: Callable[[], None] | None = None,
    workers: Workers | None = None,
    network: Network | None = None,
) -> AsyncGenerator[list[Page]]:
    """Crawl into the first job's store. A lone job's failure is raised; among many, reported.

    A run stays open, for the next crawl to resume, until the last page has been taken and
    `on_delivered` has returned. So no kill can come between a change and its delivery.
    `workers` and `network` are for a caller that shares its own among crawls.
    """
    by_site: dict[str, list[Job]] = {}
    for job in jobs:
        job.report.summary.url = job.start.url
        by_site.setdefault(job.start.origin.site, []).append(job)
    with open_store(jobs[0].options.db) as store:
        async with contextlib.AsyncExitStack() as stack:
            workers = workers or stack.enter_context(contextlib.closing(Workers()))
            if network is None:
                network = Network(chrome=Chrome(jobs[0].options))
                stack.push_async_callback(network.aclose)
            commons = Commons(store, workers, network)
            sites = [_SiteCrawl(sections, commons) for sections in by_site.values()]
            async with contextlib.aclosing(
                _merge((s.batches() for s in sites), at_once)
            ) as batches:
                async for batch in batches:
                    yield batch
        # With nothing to show, an earlier file is worth more than an empty one.
        if any(
            not job.failure or job.report.summary.urls > job.report.summary.failed for job in jobs
        ):
            if on_delivered:
                on_delivered()
            finish_runs(store, [(s.run, bool(s.options.webhook)) for s in sites if s.run])
        for site in sites:
            await site.conclude(store)

    if len(jobs) == 1 and jobs[0].failure:
        raise jobs[0].failure
    for job in jobs:
        if job.failure:
            job.report.fail(job.failure, job.start.url)
        job.report.close()


class _SiteCrawl:
    """One site's run. Its sections take turns, and the first one's options deliver it."""

    def __init__(self, sections: list[Job], commons: Commons) -> None:
        self.run: StoredRun | None = None
        self.options = sections[0].options
        self._sections = sections
        self._commons = commons

    async def batches(self) -> AsyncGenerator[list[Page]]:
        store, first = self._commons.store, self._sections[0]
        site_id = register_site(store, first.start.origin)
        try:
            with hold_site(store, site_id), scratch_database() as scratch:
                self.run = begin_run(store, site_id)
                ledger = Ledger(store, self.run, scratch, changed_only=self.options.changed_only)
                for job in self._sections:
                    job.report.summary.run = self.run.number
                    try:
                        async with contextlib.aclosing(
                            crawl_section(job, self._commons, ledger)
                        ) as pages:
                            async for batch in pages:
                                yield batch
                    except (FetchError, NothingToTake) as error:
                        job.failure = error
                for batch in ledger.undelivered(first.report):
                    yield batch
        except SiteHeld as error:
            for job in self._sections:
                job.failure = error

    async def conclude(self, store: Store) -> None:
        if self.run and self.options.webhook:
            await post_waiting(store, self.run.site_id, self.options, self._sections[0].report)
        if self.run and self.options.keep_runs:
            prune(store, self.run.site_id, self.options.keep_runs)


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
