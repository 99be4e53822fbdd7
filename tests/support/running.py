"""Running sitecomb as a user would, and reading what comes out."""

import json
import os
import pty
import subprocess
import sys
import time
from pathlib import Path

import sitecomb
from sitecomb.core.urls import split
from tests.support.forking import run_forked

COMMAND = [sys.executable, "-m", "sitecomb"]
QUICK = {"delay": 0, "retries": 0}


def run(*arguments, input="", limits=None):
    result = run_forked([*map(str, arguments)], input, limits or {})
    assert "Traceback" not in result.stderr
    return result


def launch(*arguments, **how):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | how)


def run_on_terminal(*arguments):
    """What a command prints there, which must fit in the terminal's buffer."""
    screen, terminal = pty.openpty()
    try:
        assert "Traceback" not in launch(*arguments, stdout=terminal).communicate()[1]
        os.set_blocking(screen, False)
        return os.read(screen, 2**16).decode()
    finally:
        os.close(screen)
        os.close(terminal)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def read_json(path):
    return json.loads(Path(path).read_text())


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def list_urls(url, **options):
    """The path of each URL, in order, and the summary."""
    found = sitecomb.urls(url, **QUICK | options)
    return [split(entry.loc)[1] for entry in found], found.summary


def crawl(url, **options):
    """Each page by its path, and the summary."""
    found = sitecomb.crawl(url, **QUICK | options)
    pages = list(found)
    assert len({page.url for page in pages}) == len(pages)
    return {split(page.url)[1] or page.url: page for page in pages}, found.summary


def outcomes(pages):
    return {
        path: f"{page.change} {page.reason}" if page.reason else page.change
        for path, page in pages.items()
    }


def codes(summary):
    return [problem.code for problem in summary.problems]


def differences(pages):
    """The outcomes of the pages that are not unchanged."""
    return {path: outcome for path, outcome in outcomes(pages).items() if outcome != "unchanged"}


def by_path(pages):
    return {split(page.url)[1]: page for page in pages}
