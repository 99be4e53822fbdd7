"""A worker process: it reads tasks from standard input and writes their results."""

import contextlib
import faulthandler
import gc
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import BinaryIO

from sitecomb.core.errors import ExtractError, SitecombError

MAX_MEMORY = 4 * 2**30  # The largest real pages need some hundred MiB.


Task = Callable[[], object]
TimedTask = tuple[Task, float]
"""With the seconds that it may take."""


def serve() -> None:
    gc.set_threshold(20_000)  # Conversion makes many objects, and hardly any cycles.
    tasks = queue.SimpleQueue[TimedTask]()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, tasks), daemon=True).start()
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    _limit_memory()
    with open(os.devnull, "w") as nowhere, contextlib.suppress(BrokenPipeError):  # noqa: PTH123
        while True:
            task, seconds = tasks.get()
            # This watchdog needs no interpreter lock, so it also ends a parser that is stuck in C.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            result = _attempt(task)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(result, results)
            results.flush()
    os._exit(0)


def _listen(source: BinaryIO, tasks: "queue.SimpleQueue[TimedTask]") -> None:
    """The pipe closes when the crawl ends, however it ends, and the worker goes with it."""
    try:
        while True:
            tasks.put(pickle.load(source))
    except (EOFError, pickle.UnpicklingError):
        pass
    except Exception:  # noqa: BLE001 - such as a broken installation, which the user must see
        traceback.print_exc()
    finally:
        os._exit(0)


def _limit_memory() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _attempt(task: Task) -> object:
    try:
        return task()
    except SitecombError as error:
        return error
    except MemoryError:
        return ExtractError(f"its conversion needs more than {MAX_MEMORY // 2**30} GiB")
    except Exception as error:  # noqa: BLE001 - a bug that one page meets must cost only that page
        return ExtractError(f"its conversion failed: {error!r}")
