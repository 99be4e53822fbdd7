"""One site's run, in which its sections take turns."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import AsyncGenerator

from sitecomb.crawler.job import Commons, Job
from sitecomb.crawler.ledger import Ledger
from sitecomb.crawler.section import crawl_section
from sitecomb.crawler.webhook import post_waiting
from sitecomb.errors import FetchError, NothingToTake
from sitecomb.records import Page
from sitecomb.store.database import Store
from sitecomb.store.history import prune
from sitecomb.store.locks import Holder, SiteHeld
from sitecomb.store.scratch import scratch_database
from sitecomb.store.sites import StoredRun, begin_run, register_site

_RETRY_SECONDS = 0.5


class SiteRun:
    def __init__(self, sections: list[Job]) -> None:
        self.run: StoredRun | None = None
        """None unless the site is ours."""
        self._sections = sections
        self._options = sections[0].options
        self._store: Store | None = None

    async def batches(
        self, commons: Commons, holder: Holder, patience: float = 0
    ) -> AsyncGenerator[list[Page]]:
        """`patience` is how many seconds to wait for a site that another crawl holds."""
        site_id = register_site(commons.store, self._sections[0].origin)
        try:
            self._store = await _take(holder, site_id, patience)
            commons = dataclasses.replace(commons, store=self._store)
            async with contextlib.aclosing(self._crawl(commons, site_id)) as batches:
                async for batch in batches:
                    yield batch
        except SiteHeld as error:
            self._give_way(error)

    async def conclude(self) -> None:
        if not (self.run and self._store):
            return
        site_id, report = self.run.site_id, self._sections[0].report
        try:
            if self._options.webhook:
                await post_waiting(self._store, site_id, self._options, report)
            if self._options.keep_runs:
                prune(self._store, site_id, self._options.keep_runs)
        except SiteHeld as error:
            self._give_way(error)

    async def _crawl(self, commons: Commons, site_id: int) -> AsyncGenerator[list[Page]]:
        store, has_webhook = commons.store, bool(self._options.webhook)
        purpose = repr([(job.options.revalidate, job.options.engine) for job in self._sections])
        self.run = begin_run(store, site_id, purpose, has_webhook=has_webhook)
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
            for batch in ledger.undelivered(self._sections[0].report):
                yield batch

    def _give_way(self, error: SiteHeld) -> None:
        self.run = None
        for job in self._sections:
            job.failure = error


async def _take(holder: Holder, site_id: int, patience: float) -> Store:
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with contextlib.suppress(SiteHeld):
            return holder.take(site_id)
        await asyncio.sleep(_RETRY_SECONDS)
    return holder.take(site_id)
