"""Many commands in one process, each at a time of the test's choosing, and some of them killed."""

import contextlib
import gc
import io
import multiprocessing
import os
import signal
import sys
import time
import traceback
from concurrent.futures import Future
from typing import NamedTuple

import sqlalchemy as sa

from sitecomb.cli.group import run
from sitecomb.core.errors import SitecombError
from sitecomb.crawler import run as crawler
from sitecomb.pages.workers import Workers

KILLED = -signal.SIGKILL

_HANG_SECONDS = 120


class Kill(NamedTuple):
    """SIGKILL before a step: a transaction's commit, or a file's renaming or deletion."""

    step: int
    counts_from_output: bool
    """Whether to count from the first file that is renamed, and not from the start."""


class Runner:
    """A process that has loaded the program. For a command that is to be killed, it forks."""

    def __init__(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,))
        self._process.start()
        theirs.close()

    def close(self):
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def run(self, arguments, now, kill=None):
        """The exit status, and what the command said."""
        self._pipe.send((dict(os.environ), arguments, now, kill))
        assert self._pipe.poll(_HANG_SECONDS), "the command has not ended"
        return self._pipe.recv()


class _InProcessWorkers(Workers):
    """A fork cannot share worker processes, and to start its own would cost more than its run."""

    def submit(self, task, share=None, *, is_document=False):
        future = Future()
        try:
            future.set_result(task())
        except SitecombError as error:
            future.set_exception(error)
        return future


def _serve(pipe):
    crawler.Workers = _InProcessWorkers
    gc.set_threshold(100_000)
    while True:
        environment, arguments, now, kill = pipe.recv()
        os.environ.clear()
        os.environ.update(environment)
        time.time = _clock_from(now)
        if not kill:
            pipe.send(_command(arguments))
        elif child := os.fork():
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                pipe.send((status, ""))
        else:
            _arrange(kill)
            pipe.send(_command(arguments))
            os._exit(0)


def _clock_from(now):
    offset = now - time.monotonic()
    return lambda: time.monotonic() + offset


def _command(arguments):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            return int(run(arguments)), said.getvalue()
        except Exception:  # noqa: BLE001 - the test reports it
            return None, traceback.format_exc()


def _arrange(kill):
    left, is_counting = kill.step, not kill.counts_from_output

    def step(*_):
        nonlocal left
        left -= is_counting
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, _):
        nonlocal is_counting
        if event in ("os.rename", "os.remove"):
            is_counting |= event == "os.rename"
            step()

    sa.event.listen(sa.Engine, "commit", step)
    sys.addaudithook(on_event)
