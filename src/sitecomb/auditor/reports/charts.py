"""The figures behind the HTML report's three charts."""

import bisect
import re
import time
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from sitecomb.auditor.reports.results import Results
from sitecomb.auditor.wording import clipped

_DAY = 86_400
_AGES = {
    "In the future": -_DAY,
    "Under 7 days": 7 * _DAY,
    "7-30 days": 30 * _DAY,
    "1-6 months": 183 * _DAY,
    "6-12 months": 365 * _DAY,
    "1-3 years": 3 * 365 * _DAY,
}
_SECTION = re.compile(r"[^/]*//[^/?#]*(/[^/?#]+/)[^?#]")
_SHOWN_BARS = 8
_COUNTED_SECTIONS = 10_000


class Bar(NamedTuple):
    label: str
    value: int
    tone: str = ""


def freshness_and_sections(results: Results) -> tuple[list[Bar], list[Bar]]:
    now, bounds, labels = time.time(), list(_AGES.values()), [*_AGES, "Older", "No date"]
    ages, sections = [0] * len(labels), Counter[str]()
    for url, lastmod in results.listings.urls_and_dates():
        ages[-1 if lastmod is None else bisect.bisect(bounds, now - lastmod)] += 1
        section = found[1] if (found := _SECTION.match(url)) else "/"
        if len(sections) < _COUNTED_SECTIONS or section in sections:
            sections[section] += 1
    tones = {"In the future": "warning", "No date": "faint"}
    freshness = [Bar(label, n, tones.get(label, "")) for label, n in zip(labels, ages, strict=True)]
    largest = [Bar(clipped(unquote(s), 80), n) for s, n in sections.most_common(_SHOWN_BARS - 1)]
    return freshness, _with_rest(largest, results.summary.urls, "Others")


def statuses(results: Results) -> list[Bar]:
    commonest = sorted(results.statuses.most_common(_SHOWN_BARS - 1))
    bars = [Bar(f"HTTP {s}" if s.isdecimal() else s, n, _tone(s)) for s, n in commonest]
    if len(results.statuses) > len(bars):
        bars = _with_rest(bars, results.statuses.total(), "Others")
    return _with_rest(bars, results.summary.urls, "Not requested")


def _with_rest(bars: list[Bar], total: int, label: str) -> list[Bar]:
    rest = total - sum(bar.value for bar in bars)
    return [*bars, Bar(label, rest, "faint")] if rest > 0 else bars


def _tone(status: str) -> str:
    return "sound" if status.startswith("2") else "warning" if status == "Redirect" else "error"
