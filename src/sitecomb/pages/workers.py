"""Worker processes that parse pages: one for each core, up to as many as a crawl can feed.

They are plain subprocesses: multiprocessing would import the caller's script again, which then
needs a `__main__` guard, and its pool breaks as a whole when one worker dies.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, Generic, TypeVar

from sitecomb.core.errors import ExtractError, SitecombError

T = TypeVar("T")

COMMAND = "from sitecomb.pages.worker import serve; serve()"
MAX_SECONDS = 60  # The largest real pages need a few.
MAX_DOCUMENT_SECONDS = 600  # A manual of 3,000 pages needs a minute of a core that it may share.
# Fetching and storing a page take about a quarter as long as converting it, in one process.
_MAX_PROCESSES = 6
_PIPE_BYTES = 2**19


class Share:
    """How much of the workers' time one site has used."""

    seconds = 0.0


class FairQueue(Generic[T]):
    """Serves the share that has had least time, so that heavy pages delay only their own site."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[Share, deque[T]] = {}
        self._served_up_to = 0.0

    def put(self, share: Share, item: T) -> None:
        with self._lock:
            # Time that a share left unused is not owed to it, or a newcomer would shut others out.
            share.seconds = max(share.seconds, self._served_up_to)
            self._waiting.setdefault(share, deque()).append(item)

    def take(self) -> tuple[Share, T]:
        with self._lock:
            share = min(self._waiting, key=lambda share: share.seconds)
            self._served_up_to = share.seconds
            item = self._waiting[share].popleft()
            if not self._waiting[share]:
                del self._waiting[share]
            return share, item

    def charge(self, share: Share, seconds: float) -> None:
        with self._lock:
            share.seconds += seconds


class Workers:
    """The pool of worker processes. Each is driven by a thread, and started on demand."""

    def __init__(self, size: int | None = None) -> None:
        self.size = size or min(_cores(), _MAX_PROCESSES)
        self._threads = ThreadPoolExecutor(self.size, "sitecomb-worker")
        self._queue = FairQueue[tuple[Callable[[], Any], int, Future[Any]]]()
        self._lock = threading.Lock()
        self._all: set[subprocess.Popen[bytes]] = set()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def submit(
        self, task: Callable[[], T], share: Share | None = None, *, is_document: bool = False
    ) -> Future[T]:
        """`task` is a `functools.partial` of a module's function, or anything else that pickles."""
        future = Future[T]()
        seconds = MAX_DOCUMENT_SECONDS if is_document else MAX_SECONDS
        self._queue.put(share or Share(), (task, seconds, future))
        self._threads.submit(self._serve_next)
        return future

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._all:
                process.kill()
        self._threads.shutdown()
        for process in list(self._all):
            self._reap(process)

    def _serve_next(self) -> None:
        share, (task, seconds, future) = self._queue.take()
        if self._closed:
            future.cancel()
        if not future.set_running_or_notify_cancel():
            return
        started = time.monotonic()
        try:
            future.set_result(self._convert(task, seconds))
        except Exception as error:  # noqa: BLE001 - raised again for whoever waits
            future.set_exception(error)
        self._queue.charge(share, time.monotonic() - started)

    def _convert(self, task: Callable[[], T], seconds: int, *, may_retry: bool = True) -> T:
        process, started = self._take(), time.monotonic()
        assert process.stdin is not None and process.stdout is not None  # noqa: PT018
        try:
            pickle.dump((task, seconds), process.stdin)
            process.stdin.flush()
            result: T | SitecombError = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._reap(process)
            if time.monotonic() - started >= seconds:
                raise ExtractError(f"its conversion took more than {seconds} s") from None
            if not may_retry:
                raise ExtractError(
                    f"its conversion crashed (status {process.returncode})"
                ) from None
            # The page may not have been the cause.
            return self._convert(task, seconds, may_retry=False)
        with self._lock:
            self._idle.append(process)
        if isinstance(result, SitecombError):
            raise result
        return result

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise ExtractError("the crawl has stopped")
            while self._idle:
                if (process := self._idle.pop()).poll() is None:
                    return process
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", COMMAND],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the crawl to handle.
            )
            self._all.add(process)
            _widen(process.stdin)
            return process

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            self._all.discard(process)
        with contextlib.suppress(OSError), process:
            process.kill()
        process.wait()


def _widen(pipe: IO[bytes] | None) -> None:
    """So that most pages pass in one write, and neither process waits for the other."""
    if sys.platform == "linux" and pipe:
        import fcntl

        with contextlib.suppress(OSError):  # Over the user's quota.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
