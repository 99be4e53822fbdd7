"""The run behind `crawl`: sites side by side, and what is done once their pages are delivered."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence

from sitecomb.crawler.job import Commons, Job
from sitecomb.crawler.site_run import SiteRun
from sitecomb.crawler.workers import Workers
from sitecomb.errors import OptionsError
from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.network import Network
from sitecomb.records import Page
from sitecomb.store.database import open_store
from sitecomb.store.locks import holder_in
from sitecomb.store.sites import finish_runs


async def crawl_sites(
    jobs: Sequence[Job],
    *,
    at_once: int = 1,
    on_delivered: Callable[[], None] | None = None,
    workers: Workers | None = None,
    network: Network | None = None,
) -> AsyncGenerator[list[Page]]:
    """Crawl into the first job's store.

    A run stays open, for the next crawl to resume, until the last page has been taken,
    `on_delivered` has returned and the webhook has been tried. So no kill loses a change.
    `workers` and `network` are for a caller that shares its own among crawls.
    """
    sites = [SiteRun(sections) for sections in by_site(jobs)]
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
            await site.conclude()
        if is_delivered:
            finish_runs(store, [site.run for site in sites if site.run])

    settle(jobs)


def by_site(jobs: Sequence[Job]) -> list[list[Job]]:
    sections: dict[str, list[Job]] = {}
    for job in jobs:
        job.report.summary.url = job.start.url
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
            job.report.fail(job.failure, job.start.url)
        job.report.close()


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
