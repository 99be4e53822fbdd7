"""The faults of a sitemap as a whole."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sitecomb.auditor.checks.xml_validation import NAMESPACE, XmlValidator, prolog_faults
from sitecomb.auditor.collector import MIN_GROUP_SIZE
from sitecomb.auditor.findings import Fault, quoted
from sitecomb.core.errors import FetchError
from sitecomb.core.problems import Problem
from sitecomb.core.urls import split
from sitecomb.discovery.observer import SitemapResult
from sitecomb.sitemap.limits import MAX_BYTES, MAX_ENTRIES

HOST_DOWN = "host-down None"
"""The cause of the failures that follow from a host's outage."""
XML_FORMATS = ("urlset", "sitemapindex")

_MAX_NEWS = 1000
# The entry's own finding says it better.
_REPORTED_PER_ENTRY = {"relative-loc", "loc-not-absolute"}
# The strict reading gets past these, so what it finds after them is a fault of its own.
_TEXT_PROBLEMS = {"raw-ampersand", "html-entity", *_REPORTED_PER_ENTRY}
_MAX_END_TAG = 32
_OUR_LIMITS = {"too-large": "--max-sitemap-bytes", "too-many-entries": "--max-sitemap-entries"}
_OUR_REFUSALS = {"private-address", "proxy", "crawl-delay", "too-large"}
_SAME_FOR_ALL = {"gone", "not-a-sitemap", "redirect-loop", "bad-url"}


def markup_faults(result: SitemapResult, validator: XmlValidator) -> Iterator[Fault]:
    kinds: dict[str, list[Problem]] = {}
    for problem in _without_truncation_effects(result.problems):
        kinds.setdefault(problem.code, []).append(problem)
    if result.format in XML_FORMATS:
        yield from prolog_faults(result.opening)
        yield from validator.faults(is_damaged=bool(kinds.keys() - _TEXT_PROBLEMS))
    for code, problems in kinds.items():
        if code not in _REPORTED_PER_ENTRY:
            yield from _problem_faults(problems)


def size_faults(result: SitemapResult, entries: int, news: int) -> Iterator[Fault]:
    if entries > MAX_ENTRIES:
        yield Fault(
            "too-many-entries", f"it has {entries:,} entries, and the most is {MAX_ENTRIES:,}"
        )
    elif news > _MAX_NEWS:
        yield Fault(
            "too-many-entries", f"it has {news:,} news entries, and the most is {_MAX_NEWS:,}"
        )
    if result.size > MAX_BYTES:
        message = f"it has {result.size:,} bytes, uncompressed, and the most is {MAX_BYTES:,}"
        yield Fault("too-large", message)
    if not entries and not is_damaged(result):
        yield Fault("empty-sitemap", "it lists nothing")


def fetch_fault(error: FetchError) -> Fault:
    code = "unread-sitemap" if error.code in _OUR_REFUSALS else "dead-sitemap"
    return Fault(code, error.message, f"{error.code} {error.status}")


def is_damaged(result: SitemapResult) -> bool:
    return bool(result.error) or any(problem.lossy for problem in result.problems)


def may_hide_entries(result: SitemapResult) -> bool:
    """Whether a search engine might find entries there that we did not."""
    if result.error and result.error.code not in _SAME_FOR_ALL:
        return True
    return any(problem.lossy and problem.code != "url-too-long" for problem in result.problems)


def _without_truncation_effects(problems: list[Problem]) -> list[Problem]:
    """Half a tag or half an entry at the end of a cut file is no fault of its own."""
    cut = next((problem for problem in problems if problem.code == "cut-short"), None)
    if cut is None:
        return problems

    def is_effect(problem: Problem) -> bool:
        if problem.code in ("stray-end-tag", "unclosed-tag") and problem.position and cut.position:
            return cut.position - problem.position < _MAX_END_TAG
        return problem.code in ("damaged-loc", "missing-loc") and problem is problems[-1]

    return [problem for problem in problems if not is_effect(problem)]


def _problem_faults(problems: list[Problem]) -> list[Fault]:
    """Damage that comes once in a file, or all through it, may be the template of every file."""
    first, last = problems[0], problems[-1]
    if 1 < len(problems) < MIN_GROUP_SIZE:
        return [_problem_fault(problem) for problem in problems]
    code, message, _ = _problem_fault(first)
    if last is not first and last.position is None:  # The parser's count of those it left out.
        message += f"; {last.message.rpartition(', ')[2]}"
    elif last is not first:
        message += f"; {len(problems)} in all"
    return [Fault(code, message, first.code)]


def _problem_fault(problem: Problem) -> Fault:
    if problem.code in _OUR_LIMITS:
        return Fault("unread-sitemap", f"{problem.message} ({_OUR_LIMITS[problem.code]})")
    if problem.code == "url-too-long":
        return Fault("url-too-long", problem.message)
    place = "" if problem.position is None else f", at character {problem.position:,}"
    right = f", {NAMESPACE}" if problem.code == "unknown-namespace" else ""
    return Fault("damaged-sitemap", f"{problem.message}{right} ({problem.code}{place})")


_MIN_UNIFORM_DATES = 10
# A generator that asks the clock at each entry spreads its dates this far.
_UNIFORM_SECONDS = 60


@dataclass
class LastmodRange:
    read: int = 0
    earliest: float = math.inf
    latest: float = -math.inf
    example: str = ""

    def add(self, seconds: list[int], example: str) -> None:
        if seconds:
            self.merge(LastmodRange(len(seconds), min(seconds), max(seconds), example))

    def merge(self, other: "LastmodRange") -> None:
        self.read += other.read
        self.earliest = min(self.earliest, other.earliest)
        self.latest = max(self.latest, other.latest)
        self.example = self.example or other.example

    @property
    def uniform_message(self) -> str | None:
        if self.read < _MIN_UNIFORM_DATES or self.latest - self.earliest > _UNIFORM_SECONDS:
            return None
        nearly = "" if self.latest == self.earliest else ", give or take a minute"
        return f"all {self.read:,} dated pages have the lastmod {quoted(self.example)}{nearly}"

    def year_is_in(self, sitemap: str) -> bool:
        """Whether it is the sitemap of one day or month, whose pages are alike with reason."""
        year = self.example[:4]
        return year.isdecimal() and bool(re.search(rf"(?<!\d){year}", split(sitemap)[1]))
