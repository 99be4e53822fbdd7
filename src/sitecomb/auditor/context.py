"""What the checks that follow the walk have in common."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sitecomb.auditor.collector import FindingCollector
from sitecomb.auditor.findings import AuditSummary
from sitecomb.core.stats import RunStats
from sitecomb.discovery.site import Site
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.runs import AuditOptions
from sitecomb.store.scratch.audit import Listings


@dataclass
class AuditContext:
    site: Site
    fetcher: Fetcher
    options: AuditOptions
    listings: Listings
    findings: FindingCollector
    stats: RunStats
    summary: AuditSummary
    entries: int
    """How many page entries were taken, repeats and all."""
    has_location: bool
    """False for a local file that was given no base URL."""
    is_online: bool
    """Whether requests may be made."""
    coverage_gap: str | None = None
    """Why the site may have entries that the audit has not seen, if it may."""

    @property
    def url(self) -> str:
        """What a fault of the whole site is reported of."""
        return self.summary.url or ""

    def note_unchecked(self, sentence: str, *, loss: str | None = None) -> None:
        """With `loss`, a problem's code, it was asked for and makes the audit partial."""
        self.summary.not_checked.append(sentence)
        if loss:
            self.stats.warning(loss, f"not checked: {sentence}")


class AuditResults(NamedTuple):
    summary: AuditSummary
    findings: FindingCollector
    listings: Listings
    statuses: Counter[str]
    """Of the listed URLs that were requested, or that may not be."""
