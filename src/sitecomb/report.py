"""The keeping of a run's summary."""

import logging
import re

from sitecomb.errors import FetchError, SitecombError
from sitecomb.problems import Problem
from sitecomb.records import Summary

_KEPT_PER_CODE = 100

_log = logging.getLogger("sitecomb")


class Report:
    """Collects what happens in a run, in bounded memory."""

    def __init__(self) -> None:
        self.summary = Summary()
        self.expected: int | None = None
        """How many URLs the run will take, as far as is known."""
        self._lossy = False

    def add(self, problem: Problem) -> None:
        counts = self.summary.problem_counts
        counts[problem.code] = counts.get(problem.code, 0) + 1
        self._lossy |= problem.lossy
        if counts[problem.code] <= _KEPT_PER_CODE:
            self.summary.problems.append(problem)
            _log.log(logging.WARNING if problem.lossy else logging.INFO, "%s", problem)

    def loss(self, code: str, message: str, url: str | None = None) -> None:
        """Record something that makes the run partial."""
        self.add(Problem(code, message, url=url))

    def remark(self, code: str, message: str, url: str | None = None) -> None:
        self.add(Problem(code, message, url=url, lossy=False))

    def leave_out(self, option: str, count: int = 1) -> None:
        self.summary.left_out[option] = self.summary.left_out.get(option, 0) + count

    def fail(self, error: SitecombError, url: str | None = None) -> None:
        """Record the error that ended a run."""
        name = re.sub(r"\B(?=[A-Z])", "-", type(error).__name__).lower()
        self.loss(error.code if isinstance(error, FetchError) else name, str(error), url)
        self.summary.complete = False

    def close(self) -> None:
        self.summary.complete = not self._lossy
