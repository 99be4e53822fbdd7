"""The driver: it assigns sites to workers and adds up their summaries. It never sees a page.

Ray places the workers, restarts them when they or their nodes die, and retries their calls.
"""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncGenerator, Awaitable, Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sitecomb.cluster.connect import ClusterError, connect, cpu_nodes
from sitecomb.cluster.worker import ACTOR, SiteResult
from sitecomb.core.errors import SitecombError
from sitecomb.core.messages import Message
from sitecomb.core.records import Page
from sitecomb.core.stats import Progress
from sitecomb.crawler.job import Job
from sitecomb.crawler.notices import send_notices
from sitecomb.crawler.run import by_site, settle
from sitecomb.options.commands import ClusterOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.connect import open_store
from sitecomb.store.positions import RunEnd, finish_runs
from sitecomb.version import __version__

MAX_RESTARTS = 10  # Per worker, so that a site that crashes every worker cannot loop for ever.

_POLL_SECONDS = 0.5
_STOP_SECONDS = 10

Sites = Iterator[tuple[int, list[Job]]]


async def crawl_on_cluster(
    jobs: Sequence[Job], cluster: ClusterOptions, at_once: int
) -> AsyncGenerator[list[Page]]:
    """Like `crawl_sites`, but it yields no pages. Each worker crawls `at_once` sites in parallel.

    As on one machine, every run stays open until the last site is done, so that the same
    command resumes them all.
    """
    sites, options = by_site(jobs), jobs[0].options
    waiting = iter(enumerate(sites))
    with open_store(options.db) as store, connect(str(cluster.ray)):
        nodes = cpu_nodes()
        count = min(cluster.ray_workers or len(nodes), len(sites))
        workers = [
            WorkerHandle(node, options, cluster.ray_lease, at_once)
            for node in itertools.islice(itertools.cycle(nodes), count)
        ]
        tasks = [asyncio.create_task(worker.serve(waiting)) for worker in workers * at_once]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*(worker.stop() for worker in workers))
        for _, sections in waiting:
            _fail(sections, "every worker has failed")
        ends = [end for worker in workers for end in worker.ends]
        await send_notices(jobs, ends)
        if any(job.has_results for job in jobs):
            finish_runs(store, ends)
    settle(jobs)
    yield []


class WorkerHandle:
    """The driver's handle on one worker: it sends it sites, polls progress and detects a hang."""

    def __init__(self, node: str, options: CrawlOptions, lease: float, at_once: int) -> None:
        self.ends: list[RunEnd] = []
        self._actor: Any = ACTOR.options(
            # With no CPU reserved, a dead node's workers find room on the others.
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
            max_restarts=MAX_RESTARTS,
            max_task_retries=-1,
            max_concurrency=at_once + 1,
        ).remote(options, lease, __version__)
        self._lease = lease
        self._crawling: dict[int, list[Job]] = {}
        self._cancelled_calls: list[Awaitable[object]] = []
        self._monitor_task = asyncio.create_task(self._monitor())

    async def serve(self, waiting: Sites) -> None:
        """Send the worker one site after another, until none is waiting."""
        for number, jobs in waiting:
            self._crawling[number] = jobs
            try:
                call = self._actor.crawl.remote(number, [(job.start, job.options) for job in jobs])
                result: SiteResult | SitecombError = await call
            except asyncio.CancelledError:
                self._cancelled_calls.append(call)
                raise
            except RayError as error:
                _fail(jobs, f"its worker failed: {str(error).strip().splitlines()[-1]}")
                if isinstance(error, RayActorError):
                    return  # Ray will not restart it again.
            else:
                if isinstance(result, SitecombError):
                    raise ClusterError(Message("on a worker, {}", result))
                for job, (stats, failure, notices) in zip(jobs, result.sections, strict=True):
                    job.stats.take_over(stats)
                    job.failure, job.notices = failure, notices
                self.ends += filter(None, [result.end])
            finally:
                del self._crawling[number]

    async def stop(self) -> None:
        self._monitor_task.cancel()
        with contextlib.suppress(RayError, TimeoutError):
            await asyncio.wait_for(self._actor.stop.remote(), _STOP_SECONDS)
        # As it shuts down, Ray would retry each call that is still open, and print an error.
        ray.kill(self._actor)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await asyncio.gather(*self._cancelled_calls, return_exceptions=True)

    async def _monitor(self) -> None:
        is_up = False  # No timeout until it has started, which can take long.
        while True:
            try:
                async with asyncio.timeout(self._lease if is_up else None):
                    self._advance(await self._actor.progress.remote())
                is_up = True
            except (RayError, TimeoutError) as error:
                if not isinstance(error, RayError):  # Ray does not notice a worker that hangs.
                    ray.kill(self._actor, no_restart=False)
                if is_up:
                    self._report_lost("died" if isinstance(error, RayError) else "hung")
                is_up = False
            await asyncio.sleep(_POLL_SECONDS)

    def _advance(self, sites: dict[int, list[Progress]]) -> None:
        for number in sites.keys() & self._crawling.keys():
            for job, progress in zip(self._crawling[number], sites[number], strict=True):
                job.stats.advance_to(progress)

    def _report_lost(self, cause: str) -> None:
        for job, *_ in self._crawling.values():
            job.stats.info(
                "worker-lost", f"its worker {cause}, so its crawl is resumed", job.start.url
            )


def _fail(jobs: list[Job], message: str) -> None:
    for job in jobs:
        job.failure = ClusterError(message)
