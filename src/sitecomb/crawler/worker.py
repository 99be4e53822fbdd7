"""A conversion process: it reads tasks from standard input and writes their results."""

import contextlib
import faulthandler
import os
import pickle
import queue
import sys
import threading
from typing import BinaryIO

import msgspec
import zstandard

from sitecomb.content import convert
from sitecomb.errors import ExtractError
from sitecomb.options.content import ContentOptions
from sitecomb.store.rows import Body, Version, pack_links

MAX_SECONDS = 60
MAX_MEMORY = 4 * 2**30


class Task(msgspec.Struct):
    url: str
    body: Body
    html: bytes | None
    """None when the body is a stored one, and so is already packed."""
    options: ContentOptions
    recipe: str
    agent: str


class Converted(msgspec.Struct):
    version: Version
    body: Body
    links: bytes


def serve() -> None:
    tasks = queue.SimpleQueue[Task]()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, tasks), daemon=True).start()
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    _limit_memory()
    with open(os.devnull, "w") as nowhere, contextlib.suppress(BrokenPipeError):  # noqa: PTH123
        while task := tasks.get():
            # This watchdog needs no interpreter lock, so it also ends a parser that is stuck in C.
            faulthandler.dump_traceback_later(MAX_SECONDS, exit=True, file=nowhere)
            result = _attempt(task)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(result, results)
            results.flush()
    os._exit(0)


def _listen(source: BinaryIO, tasks: "queue.SimpleQueue[Task]") -> None:
    """The pipe closes when the crawl ends, however it ends, and the worker goes with it."""
    try:
        while True:
            tasks.put(pickle.load(source))
    finally:
        os._exit(0)


def _limit_memory() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _attempt(task: Task) -> Converted | ExtractError:
    try:
        return _convert(task)
    except ExtractError as error:
        return error
    except MemoryError:
        return ExtractError(f"its conversion needs more than {MAX_MEMORY // 2**30} GiB")
    except Exception as error:  # noqa: BLE001 - a bug that one page meets must cost only that page
        return ExtractError(f"its conversion failed: {error!r}")


def _convert(task: Task) -> Converted:
    body = task.body
    html = zstandard.decompress(body.packed) if task.html is None else task.html
    page = convert(
        html,
        task.url,
        task.options,
        content_type=body.content_type,
        robots_headers=body.robots_tags,
        agent=task.agent,
    )
    body.packed = body.packed or zstandard.compress(html)
    version = Version(
        page.fingerprint, task.recipe, page.title, page.metadata, page.data, page.content
    )
    return Converted(version, body, pack_links(page.follow))
