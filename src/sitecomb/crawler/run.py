"""The run behind `crawl`: sites run concurrently, and each site's sections in turn."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sitecomb.core.errors import FetchError, NothingToTake, OptionsError
from sitecomb.core.records import Page
from sitecomb.crawler.delivery import JobDelivery, SiteDelivery
from sitecomb.crawler.job import Job
from sitecomb.crawler.list_crawl import ListCrawl
from sitecomb.crawler.notices import send_notices
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.section import SectionCrawl
from sitecomb.discovery.discover import discover
from sitecomb.discovery.url_list import ListedSite
from sitecomb.net.chrome import Chrome
from sitecomb.net.session import Session
from sitecomb.pages.workers import Workers
from sitecomb.store.connect import open_store
from sitecomb.store.database import Store
from sitecomb.store.locks import LockOwner, SiteLocked, lock_owner
from sitecomb.store.positions import RunEnd, finish_runs
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.sitemaps import SitemapCopies
from sitecomb.store.sites import begin_run, register_site, update_site_url

_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Resources:
    """What concurrent crawls share."""

    store: Store
    workers: Workers
    session: Session


async def crawl_sites(
    jobs: Sequence[Job],
    *,
    at_once: int = 1,
    on_delivered: Callable[[], None] | None = None,
    workers: Workers | None = None,
    session: Session | None = None,
) -> AsyncGenerator[list[Page]]:
    """Crawl into the first job's store.

    A run stays open, for the next crawl to resume, until the last page has been consumed,
    `on_delivered` has returned and the webhook has been tried. So no kill loses a change.
    `workers` and `session` are for a caller that shares its own among crawls.
    """
    sites = [SiteRun(sections) for sections in by_site(jobs)]
    with open_store(jobs[0].options.db) as store, lock_owner(store) as owner:
        async with contextlib.AsyncExitStack() as stack:
            workers = workers or stack.enter_context(contextlib.closing(Workers()))
            if session is None:
                session = Session(chrome=Chrome(jobs[0].options))
                stack.push_async_callback(session.aclose)
            resources = Resources(store, workers, session)
            batches = _merge((site.batches(resources, owner) for site in sites), at_once)
            async with contextlib.aclosing(batches):
                async for batch in batches:
                    yield batch
            # With no results, the earlier output file is kept.
            is_delivered = any(job.has_results for job in jobs)
            if is_delivered and on_delivered:
                for site in sites:
                    site.before_output()
                on_delivered()
            for site in sites:
                await site.conclude()
        ends = [site.end for site in sites if site.end]
        await send_notices(jobs, ends)
        if is_delivered:
            finish_runs(store, ends)

    settle(jobs)


def by_site(jobs: Sequence[Job]) -> list[list[Job]]:
    sections: dict[str, list[Job]] = {}
    for job in jobs:
        job.stats.summary.url = job.start.url
        sections.setdefault(job.origin.site, []).append(job)
    for name, group in sections.items():
        if len({job.options.keep_runs for job in group}) > 1:
            raise OptionsError(
                f"the sections of {name} share a run, so they need the same keep_runs;"
                " or give each a store of its own"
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


class SiteRun:
    """One numbered run of one site. It holds the site's lock, and crawls its sections in turn."""

    def __init__(self, sections: list[Job]) -> None:
        self.end: RunEnd | None = None
        """Set by `conclude`, if this crawl still holds the site."""
        self._sections = sections
        self._delivery: SiteDelivery | None = None

    async def batches(
        self, resources: Resources, owner: LockOwner, wait: float = 0
    ) -> AsyncGenerator[list[Page]]:
        """`wait` is how many seconds to wait for a site that another crawl holds."""
        site_id = register_site(resources.store, self._sections[0].origin)
        with self._holding_lock():
            resources = dataclasses.replace(resources, store=await _take(owner, site_id, wait))
            async with contextlib.aclosing(self._crawl(resources, site_id)) as batches:
                async for batch in batches:
                    yield batch

    def before_output(self) -> None:
        """To be called before a file or a tree shows this run's records."""
        if self._delivery:
            with self._holding_lock():
                self._delivery.before_output()

    async def conclude(self) -> None:
        if self._delivery:
            with self._holding_lock():
                self.end = await self._delivery.conclude()

    async def _crawl(self, resources: Resources, site_id: int) -> AsyncGenerator[list[Page]]:
        store = resources.store
        purpose = repr([(job.options.revalidate, job.options.engine) for job in self._sections])
        run = begin_run(store, site_id, purpose)
        with scratch_database() as scratch:
            recorder = Recorder(store, run, scratch)
            self._delivery = SiteDelivery(store, recorder, resources.workers, self._sections)
            for delivery in self._delivery.sections:
                job = delivery.job
                job.stats.summary.run = run.number
                try:
                    crawling = _crawl_section(delivery, resources, recorder)
                    async with contextlib.aclosing(crawling) as batches:
                        async for batch in batches:
                            yield delivery.wanted(batch)
                except (FetchError, NothingToTake) as error:
                    job.failure = error
            for delivery in self._delivery.sections:
                async with contextlib.aclosing(delivery.remaining()) as batches:
                    async for batch in batches:
                        yield delivery.wanted(batch)

    @contextlib.contextmanager
    def _holding_lock(self) -> Iterator[None]:
        """Fail the site's jobs if another crawl has its lock."""
        try:
            yield
        except SiteLocked as error:
            self._delivery = None
            for job in self._sections:
                job.failure = error


async def _crawl_section(
    delivery: JobDelivery, resources: Resources, recorder: Recorder
) -> AsyncGenerator[list[Page]]:
    job, store, session = delivery.job, resources.store, resources.session
    if job.options.engine == "cdp":
        session.chrome.require()
    copies, listed = SitemapCopies(store, recorder.run.site_id), job.url_list
    source = ListedSite(job.start) if listed else job.start
    async with contextlib.AsyncExitStack() as stack:
        if listed:
            stack.enter_context(listed.crawling())
        discovery = await stack.enter_async_context(
            discover(source, job.options, job.stats, session, copies)
        )
        update_site_url(store, recorder.run, discovery.site.host_map.real(discovery.site.origin))
        delivery.begin(discovery.site)
        section = (
            ListCrawl(discovery, resources.workers, recorder, job, listed)
            if listed
            else SectionCrawl(discovery, resources.workers, recorder, job)
        )
        async with contextlib.aclosing(section.batches()) as batches:
            async for batch in batches:
                yield batch
        section.report_skipped_documents()


async def _take(owner: LockOwner, site_id: int, wait: float) -> Store:
    deadline = time.monotonic() + wait
    while time.monotonic() < deadline:
        with contextlib.suppress(SiteLocked):
            return owner.acquire(site_id)
        await asyncio.sleep(_RETRY_SECONDS)
    return owner.acquire(site_id)
