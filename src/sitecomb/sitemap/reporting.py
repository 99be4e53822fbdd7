"""Reporting problems: to the caller's handler, as warnings or as errors."""

import sys
import warnings
from collections.abc import Callable

from sitecomb.core.errors import NotASitemap, OptionsError, SitemapError, SitemapWarning
from sitecomb.core.problems import Problem

ProblemHandler = Callable[[Problem], object]

# A template repeats its mistake in every entry, so after this many the rest are only counted.
_MAX_EXAMPLES = 10


class StopReading(Exception):
    """A limit was reached and has been reported. The entries before it are kept."""


class Reporter:
    """Counts and reports the problems of one document."""

    def __init__(self, url: str | None, handler: ProblemHandler | None, strict: bool) -> None:
        if handler is not None and not callable(handler):
            raise OptionsError(f"on_problem must be a function of one argument, not {handler!r}")
        self._url = url
        self._handler = handler
        self._strict = strict
        self._counts: dict[tuple[str, bool], int] = {}
        self.truncated = False
        """Whether the document is known to end early."""
        self.garbled_at = sys.maxsize
        """Where U+FFFD first replaced undecodable bytes. Any before that is in the document."""

    def repair(self, code: str, message: str, position: int | None = None) -> None:
        """Report a problem that lost no entry."""
        self.report(code, message, position, lossy=False)

    def loss(self, code: str, message: str, position: int | None = None) -> None:
        """Report a problem that may have lost an entry."""
        self.report(code, message, position, lossy=True)

    def truncate(self, code: str, message: str, position: int | None = None) -> None:
        """Report why the document ends early. Only the first cause is reported."""
        if not self.truncated:
            self.truncated = True
            self.loss(code, message, position)

    def report(self, code: str, message: str, position: int | None, *, lossy: bool) -> None:
        count = self._counts[code, lossy] = self._counts.get((code, lossy), 0) + 1
        if count <= _MAX_EXAMPLES:
            self._send(Problem(code, message, position, self._url, lossy))

    def count_repairs(self, counts: dict[str, int]) -> bool:
        """Count many repairs at once. False, and none is counted, if one must still be reported."""
        for code, count in counts.items():
            if count and self._counts.get((code, False), 0) < _MAX_EXAMPLES:
                return False
        for code, count in counts.items():
            self._counts[code, False] = self._counts.get((code, False), 0) + count
        return True

    def totals(self) -> dict[str, int]:
        return {code: count for (code, _), count in self._counts.items()}

    def report_totals(self) -> None:
        """Report how many problems of each kind were only counted."""
        for (code, lossy), count in self._counts.items():
            if count > _MAX_EXAMPLES:
                message = f"{count - _MAX_EXAMPLES:,} more of the kind {code}, {count:,} in all"
                self._send(Problem(code, message, None, self._url, lossy))

    def _send(self, problem: Problem) -> None:
        if self._handler is not None:
            self._handler(problem)
        if self._strict:
            raise SitemapError(problem)
        if self._handler is None and problem.lossy:
            warnings.warn(str(problem), SitemapWarning, stacklevel=_level_of_caller())


def _level_of_caller() -> int:
    """The `stacklevel` of the first frame outside this package."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    return level


def not_a_sitemap(what: str) -> NotASitemap:
    return NotASitemap(f"not a sitemap: it is {what}")


def quote(text: str) -> str:
    """Text from a site, shortened and escaped for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")
