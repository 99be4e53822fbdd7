"""The command line: translate, call the library, print.

Imports are deferred to `_run`, so that Ctrl-C during start-up exits cleanly, with no traceback.
"""

import gc
import os
import signal
import sys
from typing import NoReturn

from sitecomb.cli.status import ExitStatus, Terminated


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _terminate)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _terminate)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as some schedulers leave them.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    gc.set_threshold(20_000)  # At the usual 700, it searches all modules again and again.
    status = _run(sys.argv[1:])
    gc.freeze()  # Garbage collection at exit would take an eighth of a short run.
    sys.exit(status)


def _terminate(number: int, frame: object) -> NoReturn:
    raise Terminated


def _run(arguments: list[str]) -> int:
    try:
        from sitecomb.cli.group import run

        return run(arguments)
    except KeyboardInterrupt:
        sys.stderr.write("sitecomb: interrupted\n")
        return ExitStatus.INTERRUPTED
    except Terminated:
        sys.stderr.write("sitecomb: terminated\n")
        return ExitStatus.TERMINATED
    except BrokenPipeError:
        return ExitStatus.PIPE_CLOSED
    finally:
        _flush_or_drop_stdout()


def _flush_or_drop_stdout() -> None:
    """If the flush fails, Python would retry it at exit and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
