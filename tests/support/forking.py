"""The command line in a process of its own, forked from one that has loaded the libraries.

Loading them is most of the cost of a short command. `launch`, and the tests of the manual and of
the package, start from nothing.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from sitecomb.cli import main

_STREAMS = {"stdin": os.O_RDONLY, "stdout": os.O_WRONLY, "stderr": os.O_WRONLY}
_SECONDS = 120

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        "alembic.command",
        "sitecomb.cli.commands.crawl",
        "sitecomb.crawler.run",
        "sitecomb.store.postgres",
    ]
)


def run_forked(arguments, typed, limits):
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in _STREAMS)
        for file, text in ((stdin, typed), (stdout, ""), (stderr, "")):
            file.write_text(text, "utf-8")
        setting = (dict(os.environ), folder, limits)
        process = _forks.Process(target=_command, args=(arguments, *setting))
        process.start()
        process.join(_SECONDS)
        status = process.exitcode
        process.kill()
        output, said = stdout.read_text("utf-8"), stderr.read_text("utf-8")
    assert status is not None, f"it has not ended, and has said: {said}"
    return subprocess.CompletedProcess(arguments, status, output, said)


def _command(arguments, environment, folder, limits):
    os.environ.clear()
    os.environ.update(environment)
    for name, mode in _STREAMS.items():
        os.dup2(os.open(Path(folder, name), mode), getattr(sys, name).fileno())
    for limit in limits.items():
        resource.setrlimit(*limit)
    sys.argv = ["sitecomb", *arguments]
    main()
