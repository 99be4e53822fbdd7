"""Finding the processes that a process has started, through /proc."""

import contextlib
from pathlib import Path


def descendants(parent, named):
    """Those whose command line holds `named`, parents first."""
    found = []
    for file in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, file.read_text().split()):
                is_match = named in Path(f"/proc/{child}/cmdline").read_bytes()
                found += [child] * is_match + descendants(child, named)
    return found


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
