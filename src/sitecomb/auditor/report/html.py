"""The HTML report: one self-contained page of bounded size, with its charts and sitemap tree."""

import bisect
import heapq
import itertools
import re
import time
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from sitecomb.auditor.context import AuditState
from sitecomb.auditor.findings import CODES, NO_FAULTS, Finding
from sitecomb.core.messages import Message, clipped, spell
from sitecomb.core.urls import origin_of
from sitecomb.options.runs import SEVERITIES
from sitecomb.output.html import write_report
from sitecomb.store.scratch.audit import SitemapRow

# A browser is slow with more rows. The rest are counted, and the other formats have them all.
MAX_FINDINGS = 5000
MAX_SITEMAPS = 500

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
_MAX_BARS = 8
_MAX_SECTIONS = 10_000  # Bounds memory where each URL has its own folder.


def write_html(stream: BinaryIO, state: AuditState) -> Generator[None]:
    summary = state.summary
    freshness, sections = _freshness_and_sections(state)
    yield
    shares = _shares(summary.codes)
    values = {
        "summary": summary,
        "kinds": CODES,
        "is_list": state.url_list is not None,
        "is_clean": summary.verdict == NO_FAULTS,
        "shares": shares,
        "findings": _first_findings(state, shares),
        "freshness": freshness,
        "sections": sections,
        "statuses": _status_bars(state),
        "no_statuses": Message("Use {check_pages} to request the pages"),
        "tree": _sitemap_tree(state),
    }
    filters = {"spelled": lambda message: spell(message, state.stats.front)}
    write_report(stream, __package__, values, home=origin_of(summary.url or ""), filters=filters)


def _shares(counts: dict[str, int]) -> dict[str, int]:
    """How many rows each code gets. Rows that a rare code does not need go to the common ones."""
    shares, room = {}, MAX_FINDINGS
    for place, code in enumerate(sorted(counts, key=counts.__getitem__)):
        shares[code] = min(counts[code], room // (len(counts) - place))
        room -= shares[code]
    return shares


def _first_findings(state: AuditState, shares: dict[str, int]) -> Iterator[Finding]:
    for code in state.summary.codes:
        findings = itertools.chain.from_iterable(state.findings.batches(code))
        yield from itertools.islice(findings, shares[code])


class ChartBar(NamedTuple):
    """One row of a chart. `tone` is its CSS class."""

    label: str
    value: int
    tone: str = ""


def _freshness_and_sections(state: AuditState) -> tuple[list[ChartBar], list[ChartBar]]:
    now, bounds, labels = time.time(), list(_AGES.values()), [*_AGES, "Older", "No date"]
    ages, sections = [0] * len(labels), Counter[str]()
    for url, lastmod in state.listings.urls_and_dates():
        ages[-1 if lastmod is None else bisect.bisect(bounds, now - lastmod)] += 1
        section = found[1] if (found := _SECTION.match(url)) else "/"
        if len(sections) < _MAX_SECTIONS or section in sections:
            sections[section] += 1
    tones = {"In the future": "warning", "No date": "faint"}
    freshness = [
        ChartBar(label, n, tones.get(label, "")) for label, n in zip(labels, ages, strict=True)
    ]
    largest = [ChartBar(clipped(unquote(s), 80), n) for s, n in sections.most_common(_MAX_BARS - 1)]
    return freshness, _with_rest(largest, state.summary.urls, "Others")


def _status_bars(state: AuditState) -> list[ChartBar]:
    most_common = sorted(state.statuses.most_common(_MAX_BARS - 1))
    bars = [ChartBar(f"HTTP {s}" if s.isdecimal() else s, n, _tone(s)) for s, n in most_common]
    if len(state.statuses) > len(bars):
        bars = _with_rest(bars, state.statuses.total(), "Others")
    return _with_rest(bars, state.summary.urls, "Not requested")


def _with_rest(bars: list[ChartBar], total: int, label: str) -> list[ChartBar]:
    rest = total - sum(bar.value for bar in bars)
    return [*bars, ChartBar(label, rest, "faint")] if rest > 0 else bars


def _tone(status: str) -> str:
    return "ok" if status.startswith("2") else "warning" if status == "Redirect" else "error"


@dataclass
class SitemapNode:
    """A sitemap in the report's tree."""

    row: SitemapRow
    findings: dict[str, int]
    """By severity."""
    children: "list[SitemapNode]" = field(default_factory=list)
    unshown: int = 0
    """How many more children were read."""


def _sitemap_tree(state: AuditState) -> SitemapNode:
    """The site's node. If not all sitemaps fit, indexes are kept first, then those with faults."""
    findings: dict[str, dict[str, int]] = {}
    for sitemap, code, count in state.findings.rows.count_by_sitemap():
        counts = findings.setdefault(sitemap, dict.fromkeys(SEVERITIES, 0))
        counts[CODES[code].severity] += count

    def rank(row: SitemapRow) -> tuple[int, int]:
        # An index is read before its children, so none is shown without its parent.
        return 0 if row.children else 1 if row.error or row.url in findings else 2, row.id

    site = SitemapNode(SitemapRow(0, "", "", None, ""), {})
    shown = heapq.nsmallest(MAX_SITEMAPS, state.listings.sitemaps(), key=rank)
    nodes = {None: site} | {row.id: SitemapNode(row, findings.get(row.url, {})) for row in shown}
    for row in state.listings.sitemaps():
        if parent := nodes.get(row.parent):
            if row.id in nodes:
                parent.children.append(nodes[row.id])
            else:
                parent.unshown += 1
    return site
