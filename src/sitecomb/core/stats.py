"""A run's counts and problems, as they accumulate into its summary."""

import logging
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, get_args

import msgspec

from sitecomb.core.errors import FetchError, SitecombError
from sitecomb.core.messages import Front, spell
from sitecomb.core.problems import Problem
from sitecomb.core.records import Change, Summary

_KEPT_PER_CODE = 100
_COUNTS = ("urls", *get_args(Change), "requests", "not_requested", "sitemaps", "unlisted_links")

_log = logging.getLogger("sitecomb")


class Progress(NamedTuple):
    """How far a run has got, for a progress bar in another process."""

    urls: int
    failed: int
    requests: int
    expected: int | None


class RunStats:
    """Collects what happens in a run, in bounded memory."""

    def __init__(self, front: Front = Front.PYTHON, *, whole: "RunStats | None" = None) -> None:
        """`whole` is the statistics of several sites, of which this one is a part."""
        self.front: Front = whole.front if whole else front
        """Who the run's messages are worded for."""
        self.summary = Summary()
        self.expected: int | None = None
        """How many URLs the run will include, as far as is known."""
        self.parts: list[RunStats] = []
        self._whole = whole
        self._lossy = False
        self._with_column = Counter[str]()
        self._with_value = Counter[str]()
        if whole:
            whole.parts.append(self)
            whole.summary.sites.append(self.summary)

    def add(self, problem: Problem) -> None:
        message = spell(problem.message, self.front)
        problem = msgspec.structs.replace(problem, code=str(problem.code), message=message)
        counts = self.summary.problem_counts
        counts[problem.code] = counts.get(problem.code, 0) + 1
        self._lossy |= problem.lossy
        if is_kept := counts[problem.code] <= _KEPT_PER_CODE:
            self.summary.problems.append(problem)
        if self._whole:
            self._whole.add(problem)
        elif is_kept:
            _log.log(logging.WARNING if problem.lossy else logging.INFO, "%s", problem)

    def warning(self, code: str, message: str, url: str | None = None) -> None:
        """Record something that makes the run partial."""
        self.add(Problem(code, message, url=url))

    def info(self, code: str, message: str, url: str | None = None) -> None:
        self.add(Problem(code, message, url=url, lossy=False))

    def fail(self, error: SitecombError, url: str | None = None) -> None:
        """Record the error that ended a run."""
        name = re.sub(r"\B(?=[A-Z])", "-", type(error).__name__).lower()
        self.warning(error.code if isinstance(error, FetchError) else name, error.message, url)
        self.summary.complete = False

    def leave_out(self, option: str, count: int = 1) -> None:
        self.summary.left_out[option] = self.summary.left_out.get(option, 0) + count
        if self._whole:
            self._whole.leave_out(option, count)

    def count_data(self, data: Mapping[str, object]) -> None:
        for name, value in data.items():
            self._count_column(name, 1, value is not None)

    @property
    def is_lossy(self) -> bool:
        return self._lossy

    @property
    def progress(self) -> Progress:
        summary = self.summary
        return Progress(summary.urls, summary.failed, summary.requests, self.expected)

    def advance_to(self, progress: Progress) -> None:
        """Follow a run in another process."""
        self.summary.urls, self.summary.failed, self.summary.requests, self.expected = progress

    def take_over(self, other: "RunStats") -> None:
        """Merge the statistics of a run that has ended in another process."""
        for name in ("run", *_COUNTS):
            setattr(self.summary, name, getattr(other.summary, name))
        self.expected = other.expected
        for problem in other.summary.problems:
            self.add(problem)
        kept = Counter(problem.code for problem in other.summary.problems)
        self._count_unkept(Counter(other.summary.problem_counts) - kept, other._lossy)
        for option, count in other.summary.left_out.items():
            self.leave_out(option, count)
        for name, pages in other._with_column.items():
            self._count_column(name, pages, other._with_value[name])

    def _count_unkept(self, problems: Counter[str], lossy: bool) -> None:
        self._lossy |= lossy
        for code, count in problems.items():
            self.summary.problem_counts[code] += count
        if self._whole:
            self._whole._count_unkept(problems, lossy)

    def _count_column(self, name: str, pages: int, with_value: int) -> None:
        self._with_column[name] += pages
        self._with_value[name] += with_value
        self.summary.fill_rates[name] = round(self._with_value[name] / self._with_column[name], 4)
        if self._whole:
            self._whole._count_column(name, pages, with_value)

    def add_up(self) -> None:
        """Set the counts to the sums of the parts."""
        if self.parts:
            for name in _COUNTS:
                setattr(self.summary, name, sum(getattr(p.summary, name) for p in self.parts))
            self.summary.run = max(part.summary.run or 0 for part in self.parts) or None
            self.expected = sum(part.expected or 0 for part in self.parts) or None

    def close(self) -> None:
        self.add_up()
        self.summary.complete = not self._lossy
