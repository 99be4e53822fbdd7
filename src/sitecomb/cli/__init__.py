"""The command line: translate, call the library, print."""

import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from sitecomb.cli.audit import audit
from sitecomb.cli.console import Notes, complain, say
from sitecomb.cli.copy import copy
from sitecomb.cli.crawl import crawl
from sitecomb.cli.demo import demo
from sitecomb.cli.flags import flag_of
from sitecomb.cli.mcp import mcp
from sitecomb.cli.parse import parse
from sitecomb.cli.reading import changes, export, search
from sitecomb.cli.status import Status, Terminated
from sitecomb.cli.urls import urls
from sitecomb.cli.watch import watch
from sitecomb.errors import OptionsError, SitecombError
from sitecomb.options.fields import InvalidOption
from sitecomb.version import __version__


@click.group(
    commands=[parse, urls, crawl, changes, export, search, copy, watch, audit, mcp, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="sitecomb")
def sitecomb() -> None:
    """Turn a website into clean, current data, sitemaps first."""


def main() -> NoReturn:
    logging.getLogger("sitecomb").addHandler(logging.NullHandler())  # The summary tells it all.
    logging.getLogger("sitecomb.store").addHandler(Notes())  # But for why nothing is happening.
    signal.signal(signal.SIGTERM, _terminate)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _terminate)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as some schedulers leave them.
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    sys.exit(_run(sys.argv[1:]))


def _terminate(number: int, frame: object) -> NoReturn:
    raise Terminated


def _run(arguments: list[str]) -> int:
    try:
        with sitecomb.make_context("sitecomb", arguments) as context:
            return int(sitecomb.invoke(context) or Status.COMPLETE)
    except click.exceptions.Exit as early:
        return early.exit_code
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        for line in shown.getvalue().splitlines():
            say(line)
        return error.exit_code
    except InvalidOption as error:
        complain(f"{flag_of(error.name)} {error.complaint}")
        return Status.BAD_USAGE
    except SitecombError as error:
        complain(str(error))
        return Status.BAD_USAGE if isinstance(error, OptionsError) else Status.FAILED
    except KeyboardInterrupt:
        complain("interrupted")
        return Status.INTERRUPTED
    except Terminated:
        complain("terminated")
        return Status.TERMINATED
    except BrokenPipeError:
        return Status.PIPE_CLOSED
    finally:
        _flush_or_drop_stdout()


def _flush_or_drop_stdout() -> None:
    """Python would try again on its way out, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
