"""Running a bounded number of jobs side by side, and giving their results nearly in order."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

# Jobs that are begun and not yet given: all that a kill can cost.
_FEWEST_IN_HAND = 16
_MOST_IN_HAND = 64
# Each may hold a page, so the sweeps of one process share this many among them.
_IN_HAND_TOGETHER = 512
_PATIENCE_SECONDS = 1.0
_LINGER_SECONDS = 0.5  # At the default pace, that gathers about six.

_running: set[object] = set()


async def bounded_map(
    jobs: AsyncGenerator[Callable[[], Awaitable[T]]], concurrency: int
) -> AsyncGenerator[list[T]]:
    """No job is begun while the consumer is busy, so its pace is the sweep's.

    A job that keeps the others waiting is overtaken, unless they go one at a time anyway.
    """
    in_line: list[asyncio.Future[T]] = []
    overtaken: list[asyncio.Future[T]] = []
    _running.add(jobs)
    try:
        while True:
            room = _room(concurrency)
            while len(in_line) + len(overtaken) < room and (job := await anext(jobs, None)):
                in_line.append(asyncio.ensure_future(job()))
            if not in_line and not overtaken:
                return
            patience = _PATIENCE_SECONDS if in_line and concurrency > 1 else None
            awaited = [*in_line[:1], *overtaken]
            done, _ = await asyncio.wait(awaited, timeout=patience, return_when="FIRST_COMPLETED")
            if not done:
                overtaken.append(in_line.pop(0))
            elif in_line and not in_line[len(in_line) // 2].done():
                # A commit of several results costs little more than one of one.
                await asyncio.wait(in_line[: len(in_line) // 2 + 1], timeout=_LINGER_SECONDS)
            ready = list(itertools.takewhile(lambda task: task.done(), in_line))
            finished = [task for task in overtaken if task.done()] + ready
            results = [task.result() for task in finished]
            in_line, overtaken = in_line[len(ready) :], [t for t in overtaken if not t.done()]
            if results:
                yield results
    finally:
        _running.discard(jobs)
        for task in (*in_line, *overtaken):
            task.cancel()
        await asyncio.gather(*in_line, *overtaken, return_exceptions=True)
        await jobs.aclose()


def _room(concurrency: int) -> int:
    alone = max(_FEWEST_IN_HAND, min(4 * concurrency, _MOST_IN_HAND))
    return max(concurrency, min(alone, _IN_HAND_TOGETHER // len(_running)))
