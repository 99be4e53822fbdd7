"""The state that an audit's checks share, and the results that its reports are made from."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sitecomb.auditor.collector import FindingCollector
from sitecomb.auditor.findings import AuditSummary
from sitecomb.core.messages import Front, Message, spell
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.site import Site
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.runs import AuditOptions
from sitecomb.store.scratch.audit import Listings


@dataclass
class AuditContext:
    """What the checks need once the sitemaps have been read."""

    site: Site
    scope: Scope
    fetcher: Fetcher
    options: AuditOptions
    listings: Listings
    findings: FindingCollector
    stats: RunStats
    summary: AuditSummary
    entries: int
    """How many page entries passed the filters, including duplicates."""
    has_location: bool
    """False for a local file that was given no base URL."""
    is_online: bool
    """Whether requests may be made."""
    coverage_gap: str | None = None
    """Why the site may have entries that the audit has not seen, if it may. It can be a Message."""

    @property
    def url(self) -> str:
        """The URL of a finding about the whole site."""
        return self.summary.url or ""

    @property
    def origin(self) -> Origin:
        """Where the site is, after any redirect of its start page."""
        return self.site.search_roots[0][0]

    def note_unchecked(self, what: str, *, problem: str | None = None) -> None:
        """If the user wanted this checked, give a `problem` code, which makes the audit partial."""
        self.summary.not_checked.append(spell(what, self.stats.front))
        if problem:
            self.stats.warning(problem, Message("not checked: {}", what))


class AuditResults(NamedTuple):
    """What a report is made from."""

    summary: AuditSummary
    findings: FindingCollector
    listings: Listings
    statuses: Counter[str]
    """Of the listed URLs that were requested, or that robots.txt disallows."""
    front: Front
