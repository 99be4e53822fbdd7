"""The faults of a sitemap as a whole."""

from collections.abc import Iterator

from sitecomb.auditor.fields import Fault
from sitecomb.auditor.findings import FEWEST_FOLDED
from sitecomb.auditor.opening import NAMESPACE, faults_of_opening
from sitecomb.auditor.proofreader import Proofreader
from sitecomb.core.errors import FetchError
from sitecomb.core.problems import Problem
from sitecomb.discovery.observer import SitemapResult
from sitecomb.sitemap.limits import MAX_BYTES, MAX_ENTRIES

HOST_DOWN = "host-down None"
"""The cause of the failures that follow from a host's outage."""
OF_THE_PROTOCOL = ("urlset", "sitemapindex")

_MAX_NEWS = 1000
# The entry's own finding says it better.
_TOLD_BY_THE_ENTRY = {"relative-loc", "loc-not-absolute"}
# The strict reading gets past these, so what it finds after them is a fault of its own.
_OF_TEXT = {"raw-ampersand", "html-entity", *_TOLD_BY_THE_ENTRY}
_LONGEST_END_TAG = 32
_OUR_LIMITS = {"too-large": "--max-sitemap-bytes", "too-many-entries": "--max-sitemap-entries"}
_OUR_REFUSALS = {"private-address", "proxy", "crawl-delay", "too-large"}
_SAME_FOR_ALL = {"gone", "not-a-sitemap", "redirect-loop", "bad-url"}


def faults_of_markup(reading: SitemapResult, proofreader: Proofreader) -> Iterator[Fault]:
    kinds: dict[str, list[Problem]] = {}
    for problem in _without_effects_of_cut(reading.problems):
        kinds.setdefault(problem.code, []).append(problem)
    if reading.format in OF_THE_PROTOCOL:
        yield from faults_of_opening(reading.opening)
        yield from proofreader.faults(is_damaged=bool(kinds.keys() - _OF_TEXT))
    for code, problems in kinds.items():
        if code not in _TOLD_BY_THE_ENTRY:
            yield from _faults_of_kind(problems)


def faults_of_size(reading: SitemapResult, entries: int, news: int) -> Iterator[Fault]:
    if entries > MAX_ENTRIES:
        yield Fault(
            "too-many-entries", f"it has {entries:,} entries, and the most is {MAX_ENTRIES:,}"
        )
    elif news > _MAX_NEWS:
        yield Fault(
            "too-many-entries", f"it has {news:,} news entries, and the most is {_MAX_NEWS:,}"
        )
    if reading.size > MAX_BYTES:
        message = f"it has {reading.size:,} bytes, uncompressed, and the most is {MAX_BYTES:,}"
        yield Fault("too-large", message)
    if not entries and not is_damaged(reading):
        yield Fault("empty-sitemap", "it lists nothing")


def fault_of_failure(error: FetchError) -> Fault:
    code = "unread-sitemap" if error.code in _OUR_REFUSALS else "dead-sitemap"
    return Fault(code, error.message, f"{error.code} {error.status}")


def is_damaged(reading: SitemapResult) -> bool:
    return bool(reading.error) or any(problem.lossy for problem in reading.problems)


def may_hide_entries(reading: SitemapResult) -> bool:
    """Whether a search engine might find entries there that we did not."""
    if reading.error and reading.error.code not in _SAME_FOR_ALL:
        return True
    return any(problem.lossy and problem.code != "url-too-long" for problem in reading.problems)


def _without_effects_of_cut(problems: list[Problem]) -> list[Problem]:
    """Half a tag or half an entry at the end of a cut file is no fault of its own."""
    cut = next((problem for problem in problems if problem.code == "cut-short"), None)
    if cut is None:
        return problems

    def is_effect(problem: Problem) -> bool:
        if problem.code in ("stray-end-tag", "unclosed-tag") and problem.position and cut.position:
            return cut.position - problem.position < _LONGEST_END_TAG
        return problem.code in ("damaged-loc", "missing-loc") and problem is problems[-1]

    return [problem for problem in problems if not is_effect(problem)]


def _faults_of_kind(problems: list[Problem]) -> list[Fault]:
    """Damage that comes once in a file, or all through it, may be the template of every file."""
    first, last = problems[0], problems[-1]
    if 1 < len(problems) < FEWEST_FOLDED:
        return [_fault_of_problem(problem) for problem in problems]
    code, message, _ = _fault_of_problem(first)
    if last is not first and last.position is None:  # The parser's count of those it left out.
        message += f"; {last.message.rpartition(', ')[2]}"
    elif last is not first:
        message += f"; {len(problems)} in all"
    return [Fault(code, message, first.code)]


def _fault_of_problem(problem: Problem) -> Fault:
    if problem.code in _OUR_LIMITS:
        return Fault("unread-sitemap", f"{problem.message} ({_OUR_LIMITS[problem.code]})")
    if problem.code == "url-too-long":
        return Fault("url-too-long", problem.message)
    place = "" if problem.position is None else f", at character {problem.position:,}"
    right = f", {NAMESPACE}" if problem.code == "unknown-namespace" else ""
    return Fault("damaged-sitemap", f"{problem.message}{right} ({problem.code}{place})")
