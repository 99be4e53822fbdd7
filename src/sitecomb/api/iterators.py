"""The iterators that callers get.

A run is an async generator of batches, on an event loop in a thread of its own. So the sync
iterators work inside a running loop, as in Jupyter; the async ones never block their caller's loop
on the store or a parser; and requests in flight go on while the caller is busy.
"""

import asyncio
import contextlib
import functools
import threading
import weakref
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, Self, TypeVar

from sitecomb.core.eventloop import enlarge_thread_pool, stopping
from sitecomb.core.records import Summary
from sitecomb.core.stats import RunStats

T = TypeVar("T")
_Result = list[T] | Exception | None
"""A batch, the error that ended the run, or its end."""

_stopping_threads: set[threading.Thread] = set()
"""Runs that were told to stop, and may still hold their sites. A new run waits for them."""


class Stream(Generic[T]):
    """An iterator over a run. Leaving `with`, calling `close` or dropping it stops the run."""

    def __init__(self, batches: AsyncGenerator[list[T]], stats: RunStats) -> None:
        self.summary: Summary = stats.summary
        self._batches = Batches(batches)
        self._batch: Iterator[T] = iter(())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        while (item := next(self._batch, None)) is None:
            self._batch = iter(next(self._batches))
        return item

    def close(self) -> None:
        self._batch = iter(())
        self._batches.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncStream(Generic[T]):
    """`Stream`, for `async for`, `async with` and `aclose`."""

    def __init__(self, batches: AsyncGenerator[list[T]], stats: RunStats) -> None:
        self.summary: Summary = stats.summary
        self._thread = _RunThread(batches)
        self._results = asyncio.Queue[_Result[T]]()
        self._supervisor: asyncio.Task[None] | None = None
        self._batch: Iterator[T] = iter(())
        self._is_waiting = self._is_closed = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (item := next(self._batch, None)) is None:
            if self._is_closed:
                raise StopAsyncIteration
            if self._supervisor is None:
                self._supervisor = asyncio.create_task(_stop_with_loop(self._thread))
                weakref.finalize(self, _abandon, self._thread, self._supervisor)
            if not self._is_waiting:  # It still is, if the caller timed out and has come back.
                self._is_waiting = True
                loop = asyncio.get_running_loop()
                self._thread.request(functools.partial(_call_on, loop, self._results.put_nowait))
            result = await self._results.get()
            self._is_waiting = False
            if not isinstance(result, list):
                await self.aclose()
                raise result or StopAsyncIteration
            self._batch = iter(result)
        return item

    async def aclose(self) -> None:
        self._batch, self._is_closed = iter(()), True
        if self._supervisor:
            _abandon(self._thread, self._supervisor)
            await asyncio.wait([self._supervisor])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


class Batches(Generic[T]):
    """A run's batches, for code that is not async."""

    def __init__(self, batches: AsyncGenerator[list[T]]) -> None:
        self._thread = _RunThread(batches)
        self._results: SimpleQueue[_Result[T]] = SimpleQueue()
        self.close = weakref.finalize(self, self._thread.stop)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> list[T]:
        if not self.close.alive:
            raise StopIteration
        try:
            self._thread.request(self._results.put)
            if not isinstance(result := self._results.get(), list):
                raise result or StopIteration
        except BaseException:
            self.close()
            raise
        return result


class _RunThread(Generic[T]):
    """Produces a batch for each request, so that a slow consumer slows the run."""

    def __init__(self, batches: AsyncGenerator[list[T]]) -> None:
        self._batches = batches
        self._requests = asyncio.Queue[Callable[[_Result[T]], object]]()
        self._thread = threading.Thread(target=self._run, name="sitecomb", daemon=True)
        self._task: Future[asyncio.Task[None]] = Future()
        self._stopping = threading.Event()
        self._predecessors: list[threading.Thread] = []

    def request(self, deliver: Callable[[_Result[T]], object]) -> None:
        """`deliver` is called in the run's thread."""
        if self._thread.ident is None:
            self._predecessors = list(_stopping_threads)
            self._thread.start()
        _call_on(self._task.result().get_loop(), self._requests.put_nowait, deliver)

    def cancel(self) -> None:
        """Tell the run to stop. A second call must not interrupt its cleaning up."""
        if self._thread.is_alive() and not self._stopping.is_set():
            self._stopping.set()
            _stopping_threads.add(self._thread)
            task = self._task.result()
            _call_on(task.get_loop(), task.cancel)

    def stop(self) -> None:
        self.cancel()
        # The garbage collector may call this in any thread.
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        async def main() -> None:
            enlarge_thread_pool()
            stopping.set(self._stopping)
            task = asyncio.create_task(self._serve())
            self._task.set_result(task)
            await asyncio.wait([task])

        asyncio.run(main())
        _stopping_threads.discard(self._thread)

    async def _serve(self) -> None:
        async with contextlib.aclosing(self._batches):
            for thread in self._predecessors:
                await asyncio.to_thread(thread.join)
            while True:
                deliver = await self._requests.get()
                try:
                    deliver(await anext(self._batches, None))
                except Exception as error:  # noqa: BLE001 - raised again for the caller
                    deliver(error)


async def _stop_with_loop(thread: _RunThread[T]) -> None:
    """Waits to be cancelled, as it also is when the caller's loop ends, and then ends the run."""
    try:
        await asyncio.Event().wait()
    finally:
        await asyncio.to_thread(thread.stop)


def _abandon(thread: _RunThread[T], supervisor: asyncio.Task[None]) -> None:
    thread.cancel()
    if not supervisor.cancelling():
        _call_on(supervisor.get_loop(), supervisor.cancel)


def _call_on(
    loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object
) -> None:
    with contextlib.suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(function, *arguments)
