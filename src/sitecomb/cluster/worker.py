"""A worker of the cluster: the ordinary crawl, on many sites at once, into the shared store."""

import asyncio
import contextlib
from typing import Any, NamedTuple

import ray

from sitecomb.cluster.leases import LeasedHosts
from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.eventloop import enlarge_thread_pool
from sitecomb.core.messages import Front
from sitecomb.core.stats import Progress, RunStats
from sitecomb.crawler.job import Job
from sitecomb.crawler.news import PendingNotice
from sitecomb.crawler.run import Resources, SiteRun
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.chrome import Chrome
from sitecomb.net.session import Session
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.connect import open_store
from sitecomb.store.database import retrying
from sitecomb.store.locks import LockOwner, lock_owner
from sitecomb.store.positions import RunEnd
from sitecomb.version import __version__

Sections = list[tuple[SeedUrl, CrawlOptions]]


class SiteResult(NamedTuple):
    """What a worker returns for one site. The driver finishes its run."""

    end: RunEnd | None
    sections: list[tuple[RunStats, SitecombError | None, dict[str, PendingNotice]]]


class Worker:
    """A Ray actor. If it dies, Ray restarts it and retries its calls, which resume the crawls."""

    def __init__(self, options: CrawlOptions, lease: float, version: str) -> None:
        self._options = options
        self._lease = lease
        self._version = version
        self._stack = contextlib.AsyncExitStack()
        self._opened: tuple[Resources, LockOwner] | SitecombError | None = None
        self._running: dict[asyncio.Task[SiteResult], tuple[int, list[Job]]] = {}

    async def crawl(self, number: int, sections: Sections) -> SiteResult | SitecombError:
        """Crawl one site. Returns an error if it is fatal to the whole run, as a store error is."""
        jobs = [Job(start, options, RunStats(Front.CLI)) for start, options in sections]
        task = asyncio.create_task(self._crawl(jobs))
        self._running[task] = number, jobs
        try:
            return await task
        except SitecombError as error:  # Ray would wrap it in a traceback.
            return error
        finally:
            del self._running[task]

    # In a thread of its own, so that it answers while the crawl waits for the database.
    @ray.method(concurrency_group="progress", max_task_retries=0)
    async def progress(self) -> dict[int, list[Progress]]:
        running = list(self._running.values())
        return {number: [job.stats.progress for job in jobs] for number, jobs in running}

    @ray.method(max_task_retries=0)
    async def stop(self) -> None:
        """Release the sites and the hosts, so that the next run need not wait for them."""
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._stack.aclose()

    async def _crawl(self, jobs: list[Job]) -> SiteResult:
        if self._opened is None:
            try:
                self._opened = self._open()
            except SitecombError as error:  # Cached, so that each site does not wait for it again.
                self._opened = error
        if isinstance(self._opened, SitecombError):
            raise self._opened
        resources, holder = self._opened
        site = SiteRun(jobs)
        # The site's previous worker may have died without releasing its lock.
        batches = site.batches(resources, holder, wait=2 * self._lease)
        async with contextlib.aclosing(batches):
            async for _ in batches:
                pass
        await site.conclude()
        return SiteResult(site.end, [(job.stats, job.failure, job.notices) for job in jobs])

    def _open(self) -> tuple[Resources, LockOwner]:
        if self._version != __version__:
            raise OptionsError(f"a node has sitecomb {__version__}, and the driver {self._version}")
        enlarge_thread_pool()
        enter = self._stack.enter_context
        store = retrying(lambda: enter(open_store(self._options.db, lease=self._lease)))()
        holder = enter(lock_owner(store))
        workers = enter(contextlib.closing(Workers(size=1)))
        hosts = LeasedHosts(store, holder.lock, self._lease)
        self._stack.push_async_callback(hosts.aclose)
        session = Session(chrome=Chrome(self._options), lease=hosts)
        self._stack.push_async_callback(session.aclose)
        return Resources(store, workers, session), holder


ACTOR: Any = ray.remote(concurrency_groups={"progress": 1})(Worker)  # type: ignore[call-overload]
