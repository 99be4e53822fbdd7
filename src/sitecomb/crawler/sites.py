"""The run behind `crawl`: sites side by side, and what is done once their pages are delivered."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence

from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.section import Commons, Job, crawl_section
from sitecomb.crawler.webhook import post_waiting
from sitecomb.crawler.workers import Workers
from sitecomb.errors import FetchError, NothingToTake, OptionsError
from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.network import Network
from sitecomb.records import Page
from sitecomb.store.database import Store, open_store
from sitecomb.store.history import prune
from sitecomb.store.locks import Holder, SiteHeld, holder_in
from sitecomb.store.scratch import scratch_database
from sitecomb.store.sites import (
    StoredRun,
    begin_run,
    finish_runs,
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

    A run stays open, for the next crawl to resume, until the last page has been taken,
    `on_delivered` has returned and the webhook has been tried. So no kill loses a change.
    `workers` and `network` are for a caller that shares its own among crawls.
    """
    sites = _by_site(jobs)
    with open_store(jobs[0].options.db) as store, holder_in(store) as holder:
        async with contextlib.AsyncExitStack() as stack:
            workers = workers or stack.enter_context(contextlib.closing(Workers()))
            if network is None:
                network = Network(chrome=Chrome(jobs[0].options))
                stack.push_async_callback(network.aclose)
            commons = Commons(store, workers, network)
            batches = _merge((site.batches(commons, holder) for site in sites), at_once)
            async for batch in await stack.enter_async_context(contextlib.aclosing(batches)):
                yield batch
        # With nothing to show, an earlier file is worth more than an empty one.
        is_delivered = any(job.has_results for job in jobs)
        if is_delivered and on_delivered:
            on_delivered()
        for site in sites:
            await site.conclude(store)
        if is_delivered:
            finish_runs(store, [site.run for site in sites if site.run])

    if len(jobs) == 1 and jobs[0].failure:
        raise jobs[0].failure
    for job in jobs:
        if job.failure:
            job.report.fail(job.failure, job.start.url)
        job.report.close()


def _by_site(jobs: Sequence[Job]) -> list["_SiteCrawl"]:
    sections: dict[str, list[Job]] = {}
    for job in jobs:
        job.report.summary.url = job.start.url
        sections.setdefault(job.start.origin.site, []).append(job)
    for name, group in sections.items():
        if len({(j.options.webhook, j.options.keep_runs) for j in group}) > 1:
            raise OptionsError(
                f"the sections of {name} share a run, so they need the same webhook and keep_runs;"
                " give each a store of its own to part them"
            )
    return [_SiteCrawl(group) for group in sections.values()]


class _SiteCrawl:
    """One site's run, in which its sections take turns."""

    def __init__(self, sections: list[Job]) -> None:
        self.run: StoredRun | None = None
        self.options = sections[0].options
        self._sections = sections

    async def batches(self, commons: Commons, holder: Holder) -> AsyncGenerator[list[Page]]:
        store, first = commons.store, self._sections[0]
        site_id = register_site(store, first.start.origin)
        try:
            holder.take(site_id)
        except SiteHeld as error:
            for job in self._sections:
                job.failure = error
            return
        purpose = repr([(job.options.revalidate, job.options.engine) for job in self._sections])
        self.run = begin_run(store, site_id, purpose, has_webhook=bool(self.options.webhook))
        with scratch_database() as scratch:
            ledger = Ledger(store, self.run, scratch)
            for job in self._sections:
                job.report.summary.run = self.run.number
                try:
                    async with contextlib.aclosing(crawl_section(job, commons, ledger)) as batches:
                        async for batch in batches:
                            yield job.wanted(batch)
                except (FetchError, NothingToTake) as error:
                    job.failure = error
            for batch in ledger.undelivered(first.report):
                yield batch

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
