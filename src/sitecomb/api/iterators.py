"""The iterators that callers get. The engine is written once, async, and yields batches."""

import asyncio
import contextlib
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
_Answer = list[T] | Exception | None
"""A batch, the error that ended the run, or its end."""


class AsyncStream(Generic[T]):
    """An async iterator over a run. Leaving `async with`, or `aclose`, stops the run."""

    def __init__(self, batches: AsyncGenerator[list[T]], stats: RunStats) -> None:
        self.summary: Summary = stats.summary
        self._pump = _Pump(batches)
        self._answers = asyncio.Queue[_Answer[T]]()
        self._task: asyncio.Task[None] | None = None
        self._batch: Iterator[T] = iter(())
        self._is_asking = self._is_over = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (item := next(self._batch, None)) is None:
            if self._is_over:
                raise StopAsyncIteration
            if self._task is None:
                # In a task of its own, the run unwinds in order when dropped or when the loop ends.
                self._task = asyncio.create_task(self._pump.serve(self._answers.put_nowait))
                weakref.finalize(self, _cancel, self._task)
            if not self._is_asking:  # It still is, if the caller timed out and has come back.
                self._is_asking = True
                self._pump.wanted.release()
            answer = await self._answers.get()
            self._is_asking = False
            if not isinstance(answer, list):
                await self.aclose()
                raise answer or StopAsyncIteration
            self._batch = iter(answer)
        return item

    async def aclose(self) -> None:
        self._batch, self._is_over = iter(()), True
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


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


class Batches(Generic[T]):
    """The engine's batches, for code that is not async."""

    def __init__(self, batches: AsyncGenerator[list[T]]) -> None:
        self._engine = _Engine(batches)
        self.close = weakref.finalize(self, self._engine.stop)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> list[T]:
        try:
            batch = self._engine.next_batch() if self.close.alive else None
            if batch is None:
                raise StopIteration
        except BaseException:
            self.close()
            raise
        return batch


class _Engine(Generic[T]):
    """Runs the batches on a loop in a thread of its own.

    So it works where a loop is already running, as in Jupyter, and requests in flight go on
    while the caller is busy.
    """

    def __init__(self, batches: AsyncGenerator[list[T]]) -> None:
        self._pump = _Pump(batches)
        self._thread = threading.Thread(target=self._run, name="sitecomb", daemon=True)
        self._stopping = threading.Event()
        self._started: Future[asyncio.Task[None]] = Future()
        self._answers: SimpleQueue[_Answer[T]] = SimpleQueue()

    def next_batch(self) -> list[T] | None:
        if self._thread.ident is None:
            self._thread.start()
        self._started.result().get_loop().call_soon_threadsafe(self._pump.wanted.release)
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        if self._thread.is_alive():
            self._stopping.set()
            _cancel(self._started.result())
            if threading.current_thread() is not self._thread:  # The collector runs anywhere.
                self._thread.join()

    def _run(self) -> None:
        async def serve() -> None:
            enlarge_thread_pool()
            stopping.set(self._stopping)
            task = asyncio.create_task(self._pump.serve(self._answers.put))
            self._started.set_result(task)
            await asyncio.wait([task])

        asyncio.run(serve())


class _Pump(Generic[T]):
    def __init__(self, batches: AsyncGenerator[list[T]]) -> None:
        self.wanted = asyncio.Semaphore(0)
        self._batches = batches

    async def serve(self, answer: Callable[[_Answer[T]], None]) -> None:
        """Answer each wish for a batch, until cancelled."""
        async with contextlib.aclosing(self._batches):
            while await self.wanted.acquire():
                try:
                    answer(await anext(self._batches, None))
                except Exception as error:  # noqa: BLE001 - raised again for the caller
                    answer(error)


def _cancel(task: asyncio.Task[None]) -> None:
    if not task.done() and not task.get_loop().is_closed():
        task.get_loop().call_soon_threadsafe(task.cancel)
