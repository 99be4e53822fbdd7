"""Faults of a sitemap as a whole: its request, its markup, its size and uniform dates."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sitecomb.auditor.checks.xml_validation import NAMESPACE, XmlValidator, prolog_faults
from sitecomb.auditor.collector import MIN_GROUP_SIZE
from sitecomb.auditor.findings import Fault, failure_cause, is_our_refusal, quoted
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.problems import Problem
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import split
from sitecomb.discovery.observer import SitemapResult
from sitecomb.sitemap.limits import MAX_BYTES, MAX_ENTRIES

XML_FORMATS = ("urlset", "sitemapindex")

_MAX_NEWS = 1000  # Google's limit.
_MIN_UNIFORM_DATES = 10
# A generator that reads the clock for each entry spreads its dates this far.
_UNIFORM_SECONDS = 60

# Codes of the parser's problems. These already have a finding for their entry.
_REPORTED_PER_ENTRY = {"relative-loc", "loc-not-absolute"}
# XmlValidator reads past these, so what it finds after them is a separate fault.
_TEXT_PROBLEMS = {"raw-ampersand", "html-entity", *_REPORTED_PER_ENTRY}
_OPTION_OF_LIMIT = {
    "too-large": Message("{max_sitemap_bytes}"),
    "too-many-entries": Message("{max_sitemap_entries}"),
}
# A tag problem within this many characters of a truncation is caused by it.
_MAX_END_TAG = 32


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
            "too-many-entries", f"it has {entries:,} entries, and the limit is {MAX_ENTRIES:,}"
        )
    elif news > _MAX_NEWS:
        yield Fault(
            "too-many-entries", f"it has {news:,} news entries, and the limit is {_MAX_NEWS:,}"
        )
    if result.size > MAX_BYTES:
        message = f"it has {result.size:,} bytes, uncompressed, and the limit is {MAX_BYTES:,}"
        yield Fault("too-large", message)
    if not entries and not is_damaged(result):
        yield Fault("empty-sitemap", "it lists nothing")


def fetch_fault(url: str, error: FetchError) -> Fault:
    is_ours = is_our_refusal(error.reason) or error.reason == Reason.TOO_LARGE
    return Fault(
        "unread-sitemap" if is_ours else "dead-sitemap",
        Message("{} cannot be read: {}", quoted(url), error),
        failure_cause(error.reason, error.status),
    )


def is_damaged(result: SitemapResult) -> bool:
    return bool(result.error) or any(problem.lossy for problem in result.problems)


def may_hide_entries(result: SitemapResult) -> bool:
    """Whether a search engine might find entries there that we did not."""
    fails_for_everyone = (Reason.GONE, Reason.NOT_A_SITEMAP, Reason.REDIRECT_LOOP, Reason.BAD_URL)
    if result.error and result.error.reason not in fails_for_everyone:
        return True
    return any(problem.lossy and problem.code != "url-too-long" for problem in result.problems)


def _without_truncation_effects(problems: list[Problem]) -> list[Problem]:
    """Half a tag or half an entry at the end of a truncated file is not a separate fault."""
    cut = next((problem for problem in problems if problem.code == "cut-short"), None)
    if cut is None:
        return problems

    def is_effect(problem: Problem) -> bool:
        if problem.code in ("stray-end-tag", "unclosed-tag") and problem.position and cut.position:
            return cut.position - problem.position < _MAX_END_TAG
        return problem.code in ("damaged-loc", "missing-loc") and problem is problems[-1]

    return [problem for problem in problems if not is_effect(problem)]


def _problem_faults(problems: list[Problem]) -> list[Fault]:
    """Damage that occurs once in a file, or all through it, may come from every file's template."""
    first, last = problems[0], problems[-1]
    if 1 < len(problems) < MIN_GROUP_SIZE:
        return [_problem_fault(problem) for problem in problems]
    code, message, _ = _problem_fault(first)
    if last is not first:
        # Past a few examples, the parser ends with a count, which has no position.
        total = last.message if last.position is None else f"{len(problems)} in all"
        message = Message("{}; {}", message, total)
    return [Fault(code, message, first.code)]


def _problem_fault(problem: Problem) -> Fault:
    if option := _OPTION_OF_LIMIT.get(problem.code):
        return Fault("unread-sitemap", Message("{} ({})", problem.message, option))
    if problem.code == "url-too-long":
        return Fault("url-too-long", problem.message)
    position = "" if problem.position is None else f", at character {problem.position:,}"
    expected = f", {NAMESPACE}" if problem.code == "unknown-namespace" else ""
    message = Message("{}{} ({}{})", problem.message, expected, problem.code, position)
    return Fault("damaged-sitemap", message)


@dataclass
class LastmodRange:
    """The span of some lastmods. If all are equal, they date the sitemap and not its pages."""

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
        nearly = "" if self.latest == self.earliest else ", to within a minute"
        return f"all {self.read:,} dated pages have the lastmod {quoted(self.example)}{nearly}"

    def year_is_in(self, sitemap: str) -> bool:
        """If so, it is probably the sitemap of one day or month, where equal dates are right."""
        year = self.example[:4]
        return year.isdecimal() and bool(re.search(rf"(?<!\d){year}", split(sitemap)[1]))
