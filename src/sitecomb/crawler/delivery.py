"""Serving a run's consumers: the caller or its output, the webhook, and receivers of notices."""

import contextlib
import dataclasses
import math
from collections.abc import AsyncGenerator, Sequence

from sitecomb.core.records import DIFFERENCES, Page
from sitecomb.crawler.backlog import Backlog
from sitecomb.crawler.consumers import Consumers
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.job import Job
from sitecomb.crawler.mirror import restore
from sitecomb.crawler.news import gather_news
from sitecomb.crawler.recorder import Recorder
from sitecomb.crawler.selection import Selection
from sitecomb.crawler.webhook import Webhook
from sitecomb.discovery.site import Site
from sitecomb.options.runs import parse_since
from sitecomb.pages.workers import Workers
from sitecomb.store.changes import prune
from sitecomb.store.database import Store
from sitecomb.store.positions import Position, RunEnd
from sitecomb.store.rows import PageState
from sitecomb.store.runs import count_changes
from sitecomb.store.sites import record_options


class JobDelivery:
    """Gives one job's consumers what they lack, in the job's scope and with its options."""

    def __init__(
        self, job: Job, recorder: Recorder, consumers: Consumers, converter: Converter
    ) -> None:
        self.job = job
        self._recorder, self._consumers, self._converter = recorder, consumers, converter
        self._subscription = consumers.subscribe(
            job.start, job.options, job.destination.path, job.list_token
        )
        self._backlog: Backlog | None = None
        """None until the site has responded."""
        self._has_changes = False

    def begin(self, site: Site) -> None:
        """To be called before the job's first page is committed."""
        job, recorder, position = self.job, self._recorder, self._subscription.records
        selection = Selection.from_site(site, job.options, job.list_token)
        self._consumers.select(self._subscription, selection)
        if mirror := job.destination.mirror:
            name, options_hash = job.origin.site, self._converter.options_hash
            restore(mirror, name, selection, recorder.pages, options_hash)
        self._backlog = self._backlog_of(position)
        others = self._consumers.comparing_otherwise(position)
        recorder.begin_section(self._backlog, position.served, others)

    def wanted(self, pages: list[Page]) -> list[Page]:
        """Those of a batch that the job's destination gets."""
        changes, destination = [p for p in pages if p.change in DIFFERENCES], self.job.destination
        if changes and not self._has_changes:
            self._has_changes = True
            if not destination.is_atomic:
                self._consumers.mark_in_doubt(self._subscription)
        if destination.mirror:
            self._recorder.note_mirrored(pages)
            return pages
        return changes if self.job.options.changed_only else pages

    async def remaining(self) -> AsyncGenerator[list[Page]]:
        """The records of pages that the crawl did not reach."""
        recorder, backlog = self._recorder, self._backlog
        if backlog is None:
            return
        sources = [recorder.missed(backlog, self._subscription.records.served, self.job.stats)]
        if self.job.destination.mirror:
            since = parse_since(self.job.options.since) if self.job.options.since else None
            oldest = since.timestamp() if since else -math.inf

            def is_wanted(state: PageState) -> bool:
                is_old = not state.reason and (state.lastmod or math.inf) < oldest
                return backlog.is_in_scope(state) and not is_old

            sources.append(recorder.rest(backlog, is_wanted))
        for source in sources:
            async with contextlib.aclosing(source):
                async for batch in source:
                    yield batch
        self._subscription.served = max(recorder.history.end(), self._subscription.records.served)

    def before_output(self) -> None:
        if self._has_changes and self.job.destination.is_atomic:
            self._consumers.mark_in_doubt(self._subscription)

    async def post(self) -> Backlog | None:
        """Post to the job's webhook. Returns its backlog if all of that was accepted."""
        position = self._subscription.webhook
        if position is None or position.selection is None:
            return None
        backlog = self._backlog_of(position)
        await Webhook(self._recorder, position, backlog, self.job.options).post_waiting(
            self.job.stats
        )
        return backlog if position.offered == position.served else None

    async def gather_news(self) -> None:
        if self._backlog:
            for receiver, position in self._subscription.notices.items():
                backlog = self._backlog_of(position)
                self.job.notices[receiver] = await gather_news(self._recorder, position, backlog)

    def _backlog_of(self, position: Position) -> Backlog:
        return Backlog(
            self._recorder.history,
            self._recorder.pages,
            self._converter,
            position,
            self._consumers.ahead_of(position),
            remove_excluded=self.job.options.remove_excluded,
        )


class SiteDelivery:
    """The deliveries of the jobs that share one site's run."""

    def __init__(
        self, store: Store, recorder: Recorder, workers: Workers, jobs: Sequence[Job]
    ) -> None:
        self._store, self._recorder = store, recorder
        self._consumers = Consumers(recorder.history, recorder.run)
        self.sections: list[JobDelivery] = []
        for job in jobs:
            converter = Converter(workers, job.options, job.options.product_token)
            record_options(store, converter.options_hash, dataclasses.asdict(converter.options))
            self.sections.append(JobDelivery(job, recorder, self._consumers, converter))
        recorder.history.release()

    def before_output(self) -> None:
        for section in self.sections:
            section.before_output()

    async def conclude(self) -> RunEnd:
        """Gather the notices, post to the webhooks, and prune the history."""
        for section in self.sections:
            await section.gather_news()
        if served := [backlog for each in self.sections if (backlog := await each.post())]:
            self._clear_waiting_posts(served)
        if keep_runs := self.sections[0].job.options.keep_runs:
            prune(self._store, self._recorder.run.site_id, keep_runs)
        return self._consumers.run_end(self._counts())

    def _counts(self) -> dict[str, int]:
        """The changes are the store's, as a summary counts those of its job's consumer."""
        jobs = [section.job for section in self.sections]
        counts = count_changes(self._store, self._recorder.run.id)
        for name in ("failed", "skipped"):
            counts[name] = sum(getattr(job.stats.summary, name) for job in jobs)
        pages = max(sum(job.stats.summary.urls for job in jobs), sum(counts.values()))
        return counts | {
            "pages": pages,
            "unchanged": pages - sum(counts.values()),
            "requests": sum(job.stats.summary.requests for job in jobs),
            "complete": not any(job.failure or job.stats.is_lossy for job in jobs),
        }

    def _clear_waiting_posts(self, served: list[Backlog]) -> None:
        """Those that release 0.1.0 left wait until a webhook whose scope has them is served."""
        history, pages = self._recorder.history, self._recorder.pages
        for posts in history.waiting_posts():
            if all(
                any(backlog.is_in_scope(page.state) for backlog in served)
                for keys in history.changed_pages(posts.first - 1, posts.last)
                for page in pages.load(list(keys)).values()
            ):
                history.mark_posted(posts)
