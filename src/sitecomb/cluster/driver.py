"""The driver: it hands out sites and adds up their summaries, and sees no page.

Ray places the workers, starts them again when they or their nodes die, and repeats their calls.
"""

import collections
import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sitecomb.cluster.joining import ClusterError, cpu_nodes, joined
from sitecomb.cluster.worker import ACTOR, Crawled
from sitecomb.crawler.section import Job
from sitecomb.crawler.sites import by_site, settle
from sitecomb.options.cluster import ClusterOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.report import Progress
from sitecomb.store.database import open_store
from sitecomb.store.sites import StoredRun, finish_runs
from sitecomb.version import __version__

MAX_RESTARTS = 10

_POLL_SECONDS = 0.5
_STOP_SECONDS = 10


def crawl_on_cluster(jobs: Sequence[Job], cluster: ClusterOptions, at_once: int) -> None:
    """Each worker crawls `at_once` sites side by side.

    As on one machine, every run stays open until the last site is done, so that the same
    command resumes them all.
    """
    sites, options = by_site(jobs), jobs[0].options
    with open_store(options.db) as store, joined(str(cluster.ray)):
        nodes = cpu_nodes()
        count = min(cluster.ray_workers or len(nodes), len(sites))
        with contextlib.ExitStack() as stack:
            crew = [
                _Member(node, options, cluster.ray_lease, at_once, sites)
                for node in itertools.islice(itertools.cycle(nodes), count)
            ]
            stack.callback(_dismiss, crew)
            runs = list(_hand_out(sites, crew, at_once))
            if any(job.has_results for job in jobs):
                finish_runs(store, runs)
    settle(jobs)


class _Member:
    """The driver's end of a worker."""

    def __init__(
        self, node: str, options: CrawlOptions, lease: float, at_once: int, sites: list[list[Job]]
    ) -> None:
        self.actor: Any = ACTOR.options(
            # With no CPU reserved, a dead node's workers find room on the others. Ray still
            # keeps them off a node that has no CPUs.
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
            max_restarts=MAX_RESTARTS,
            max_task_retries=-1,
            max_concurrency=at_once + 1,
        ).remote(options, lease, __version__)
        self._lease = lease
        self._sites = sites
        self._question = self.actor.progress.remote()
        self._last_word: dict[int, list[Progress]] = {}
        self._heard_at: float | None = None

    def follow(self) -> None:
        """Take in its progress. Ray does not notice a worker that hangs, so end one of those."""
        if not ray.wait([self._question], timeout=0)[0]:
            if self._heard_at and time.monotonic() - self._heard_at > self._lease:
                ray.kill(self.actor, no_restart=False)
                self._note_loss("hung")
            return
        try:
            self._last_word = ray.get(self._question)
            self._heard_at = time.monotonic()
        except RayError:
            self._note_loss("died")
        for number, sections in self._last_word.items():
            for job, progress in zip(self._sites[number], sections, strict=True):
                job.report.advance_to(progress)
        self._question = self.actor.progress.remote()

    def _note_loss(self, fate: str) -> None:
        for job, *_ in (self._sites[number] for number in self._last_word):
            job.report.remark("worker-lost", f"its worker {fate}, so it was resumed", job.start.url)
        self._last_word, self._heard_at = {}, None


def _hand_out(sites: list[list[Job]], crew: list[_Member], at_once: int) -> Iterator[StoredRun]:
    waiting, free = collections.deque(range(len(sites))), collections.deque(crew * at_once)
    running: dict[ray.ObjectRef[Crawled], tuple[int, _Member]] = {}
    while waiting or running:
        while waiting and free:
            number, member = waiting.popleft(), free.popleft()
            sections = [(job.start, job.options) for job in sites[number]]
            running[member.actor.crawl.remote(number, sections)] = number, member
        if not running:
            raise ClusterError("every worker has failed")
        done, _ = ray.wait(list(running), num_returns=len(running), timeout=_POLL_SECONDS)
        for member in crew:
            member.follow()
        for call in done:
            number, member = running.pop(call)
            try:
                crawled = ray.get(call)
            except RayError as error:
                cause = str(error).strip().splitlines()[-1]
                for job in sites[number]:
                    job.failure = ClusterError(f"its worker failed: {cause}")
                if isinstance(error, ray.exceptions.RayActorError):
                    continue  # It is gone for good, and gets no other site.
            else:
                for job, (report, job.failure) in zip(sites[number], crawled.sections, strict=True):
                    job.report.take_over(report)
                yield from filter(None, [crawled.run])
            free.append(member)


def _dismiss(crew: list[_Member]) -> None:
    stops = [member.actor.stop.remote() for member in crew]
    ray.wait(stops, num_returns=len(stops), timeout=_STOP_SECONDS)
