"""The time and memory of a command, with every process that it starts."""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import psutil

SITECOMB = (sys.executable, "-m", "sitecomb")
_SAMPLE_SECONDS = 0.05
_SAMPLES_PER_CENSUS = 10  # Finding the children costs far more than reading their memory.


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    """The greatest sum of resident memory, which counts a shared library once for each process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.peak_mib:.0f} MiB"


def measure(*command: object, folder: str | PathLike[str], statuses: Sequence[int] = (0,)) -> Cost:
    """Run `command` in `folder`. An exit status outside `statuses` ends the benchmark."""
    with tempfile.TemporaryFile("w+") as said:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=said, stderr=said)
        gauge = _Gauge(psutil.Process(process.pid))
        gauge.start()
        process.wait()
        seconds = time.perf_counter() - started
        gauge.is_over.set()
        gauge.join()
        said.seek(0)
        check(process.returncode in statuses, f"status {process.returncode}: {said.read()[-2000:]}")
    return Cost(seconds, sum(gauge.cpu_seconds.values()), gauge.peak_bytes / 2**20)


def check(holds: bool, failure: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {failure}")


def rates_by_tenth(moments: Sequence[float]) -> str:
    """Events a second in each tenth of these, which are in order."""
    edges = [moments[(len(moments) - 1) * tenth // 10] for tenth in range(11)]
    return " ".join(f"{len(moments) / 10 / (b - a):,.0f}" for a, b in itertools.pairwise(edges))


class _Gauge(threading.Thread):
    def __init__(self, root: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.is_over = threading.Event()
        self.peak_bytes = 0
        self.cpu_seconds: dict[int, float] = {}
        self._root = root

    def run(self) -> None:
        family = [self._root]
        for sample in itertools.count():
            if sample % _SAMPLES_PER_CENSUS == 0:
                with contextlib.suppress(psutil.Error):
                    family = [self._root, *self._root.children(recursive=True)]
            self.peak_bytes = max(self.peak_bytes, sum(map(self._read, family)))
            if self.is_over.wait(_SAMPLE_SECONDS):
                return

    def _read(self, process: psutil.Process) -> int:
        try:
            times = process.cpu_times()
            self.cpu_seconds[process.pid] = times.user + times.system
            return process.memory_info().rss
        except psutil.Error:
            return 0
