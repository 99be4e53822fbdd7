"""Running a bounded number of jobs concurrently, and giving their results nearly in order."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

# Jobs that are started and not yet delivered: all the work that a kill can lose.
_MIN_PENDING = 16
_MAX_PENDING = 64
# Each may hold a page, so the maps of one process share this many.
_MAX_PENDING_IN_PROCESS = 512
_OVERTAKE_SECONDS = 1.0
_LINGER_SECONDS = 0.5  # At the default rate, that gathers about six.

_running: set[object] = set()


async def bounded_map(
    jobs: AsyncGenerator[Callable[[], Awaitable[T]]], concurrency: int
) -> AsyncGenerator[list[T]]:
    """No job is started while the consumer is busy, so a slow consumer slows the jobs.

    A job that keeps the others waiting is overtaken, unless they go one at a time anyway.
    """
    pending: list[asyncio.Future[T]] = []
    overtaken: list[asyncio.Future[T]] = []
    _running.add(jobs)
    try:
        while True:
            room = _room(concurrency)
            while len(pending) + len(overtaken) < room and (job := await anext(jobs, None)):
                pending.append(asyncio.ensure_future(job()))
            if not pending and not overtaken:
                return
            timeout = _OVERTAKE_SECONDS if pending and concurrency > 1 else None
            awaited = [*pending[:1], *overtaken]
            done, _ = await asyncio.wait(awaited, timeout=timeout, return_when="FIRST_COMPLETED")
            if not done:
                overtaken.append(pending.pop(0))
            elif pending and not pending[len(pending) // 2].done():
                # A commit of several results costs little more than one of one.
                await asyncio.wait(pending[: len(pending) // 2 + 1], timeout=_LINGER_SECONDS)
            ready = list(itertools.takewhile(lambda task: task.done(), pending))
            finished = [task for task in overtaken if task.done()] + ready
            results = [task.result() for task in finished]
            pending, overtaken = pending[len(ready) :], [t for t in overtaken if not t.done()]
            if results:
                yield results
    finally:
        _running.discard(jobs)
        for task in (*pending, *overtaken):
            task.cancel()
        await asyncio.gather(*pending, *overtaken, return_exceptions=True)
        await jobs.aclose()


def _room(concurrency: int) -> int:
    alone = max(_MIN_PENDING, min(4 * concurrency, _MAX_PENDING))
    return max(concurrency, min(alone, _MAX_PENDING_IN_PROCESS // len(_running)))
