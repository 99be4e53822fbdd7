"""The iterators that callers get. The engine is written once, async, and yields batches."""

import asyncio
import contextlib
import threading
import weakref
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, Self, TypeVar, cast

from sitecomb.records import Summary
from sitecomb.report import Report

T = TypeVar("T")


class AsyncStream(Generic[T]):
    """An async iterator over a run. Leaving `async with`, or `aclose`, stops the run."""

    def __init__(self, batches: AsyncGenerator[list[T]], report: Report) -> None:
        self.summary: Summary = report.summary
        self._batches = batches
        self._batch: Iterator[T] = iter(())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while (item := next(self._batch, None)) is None:
            self._batch = iter(await anext(self._batches))
        return item

    async def aclose(self) -> None:
        self._batch = iter(())
        await self._batches.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


class Stream(Generic[T]):
    """An iterator over a run. Leaving `with`, calling `close` or dropping it stops the run."""

    def __init__(self, batches: AsyncGenerator[list[T]], report: Report) -> None:
        self.summary: Summary = report.summary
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
        self._batches = batches
        self._thread = threading.Thread(target=self._run, name="sitecomb", daemon=True)
        self._started: Future[asyncio.Task[None]] = Future()
        self._wanted = asyncio.Semaphore(0)
        self._answers: SimpleQueue[list[T] | BaseException | None] = SimpleQueue()

    def next_batch(self) -> list[T] | None:
        if self._thread.ident is None:
            self._thread.start()
        self._started.result().get_loop().call_soon_threadsafe(self._wanted.release)
        answer = self._answers.get()
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def stop(self) -> None:
        if self._thread.is_alive():
            task = self._started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            if threading.current_thread() is not self._thread:  # The collector runs anywhere.
                self._thread.join()

    def _run(self) -> None:
        with contextlib.suppress(asyncio.CancelledError):
            asyncio.run(self._serve())

    async def _serve(self) -> None:
        """Answer each request for a batch, until cancelled."""
        self._started.set_result(cast("asyncio.Task[None]", asyncio.current_task()))
        async with contextlib.aclosing(self._batches):
            while await self._wanted.acquire():
                try:
                    self._answers.put(await anext(self._batches, None))
                except Exception as error:  # noqa: BLE001 - raised in the caller's thread
                    self._answers.put(error)
