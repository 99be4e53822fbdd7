"""The state that an audit's checks and reports share."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from sitecomb.auditor.collector import FindingCollector
from sitecomb.auditor.findings import AuditSummary
from sitecomb.core.messages import Message, spell
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.site import Site
from sitecomb.discovery.url_list import UrlList
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.runs import AuditOptions
from sitecomb.store.scratch.audit import FindingTable, LinkGraph, Listings, PageTable


class AuditState:
    """What an audit has found so far. Its reports are made from this."""

    def __init__(
        self,
        scratch: sqlite3.Connection,
        options: AuditOptions,
        stats: RunStats,
        summary: AuditSummary,
    ) -> None:
        self.options = options
        self.stats = stats
        self.summary = summary
        self.findings = FindingCollector(FindingTable(scratch), stats.front)
        self.listings = Listings(scratch)
        self.pages = PageTable(scratch)
        self.links = LinkGraph(scratch)
        self.statuses = Counter[str]()
        """Of the listed URLs that were requested, or that robots.txt disallows."""
        self.has_checked_page = False
        """Whether a request for a listed page has shown anything about it."""
        self.url_list: UrlList | None = None

    @property
    def url(self) -> str:
        """The URL of a finding about the whole site."""
        return self.summary.url or ""

    def note_unchecked(self, what: str, *, problem: str | None = None) -> None:
        """If the user wanted this checked, give a `problem` code, which makes the audit partial."""
        self.summary.not_checked.append(spell(what, self.stats.front))
        if problem:
            self.stats.warning(problem, Message("not checked: {}", what))


@dataclass
class AuditContext:
    """What the checks of a site need once its sitemaps have been read."""

    state: AuditState
    site: Site
    scope: Scope
    fetcher: Fetcher
    entries: int
    """How many page entries passed the filters, including duplicates."""
    has_location: bool
    """False for a local file that was given no base URL."""
    is_online: bool
    """Whether requests may be made."""
    coverage_gap: str | None = None
    """Why the site may have entries that the audit has not seen, if it may. It can be a Message."""

    def __post_init__(self) -> None:
        """Short names for what nearly every check uses."""
        state = self.state
        self.url, self.options, self.stats = state.url, state.options, state.stats
        self.summary, self.findings, self.listings = state.summary, state.findings, state.listings
        self.note_unchecked = state.note_unchecked

    @property
    def origin(self) -> Origin:
        """Where the site is, after any redirect of its start page."""
        return self.site.search_roots[0][0]
