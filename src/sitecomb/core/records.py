"""What a run hands to its caller."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

import msgspec

from sitecomb.core.problems import Problem

Change = Literal["added", "changed", "unchanged", "removed", "failed", "skipped"]

DIFFERENCES = ("added", "changed", "removed")


class Page(msgspec.Struct, kw_only=True):
    """One page of a site, as a run left it."""

    site: str
    run: int
    url: str
    """As the site wrote it."""
    final_url: str | None = None
    """Where its redirects ended."""
    status: int | None = None
    change: Change
    reason: str | None = None
    """Why it was removed, failed or skipped, as a stable code."""
    error: str | None = None
    title: str | None = None
    content: str | None = None
    metadata: dict[str, Any] = {}
    data: dict[str, Any] = {}
    content_hash: str | None = None
    """SHA-256, in hex, of `content`."""
    sitemap: str | None = None
    lastmod: datetime | None = None
    priority: float | None = None
    alternates: list[dict[str, Any]] = []
    fetched_at: datetime | None = None
    """When the body was last downloaded."""
    checked_at: datetime | None = None
    """When the page was last requested."""
    engine: str | None = None
    changed_fields: list[str] = []
    """What made it `changed`: content, title, description, canonical, robots or data.NAME."""
    duplicate_of: str | None = None
    """The URL of the page that has the same content."""
    previous: dict[str, Any] | None = None
    """If it was changed or removed: its earlier title, description, canonical, robots and data."""
    input: dict[str, str] = {}
    """The other cells of its row in a list of URLs."""

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Summary(msgspec.Struct, kw_only=True):
    """How a run went. It fills as the run goes on."""

    url: str | None = None
    """Where the run started."""
    run: int | None = None
    complete: bool = False
    """True once the run has ended and no problem may have lost data."""
    urls: int = 0
    """How many URLs were included."""
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    skipped: int = 0
    requests: int = 0
    not_requested: int = 0
    """How many pages were taken from the store because their `lastmod` was unchanged."""
    sitemaps: int = 0
    """How many sitemaps were read."""
    unlisted_links: int = 0
    """How many linked pages the sitemaps leave out."""
    left_out: dict[str, int] = {}
    """How many listed URLs each filter excluded."""
    fill_rates: dict[str, float] = {}
    """For each `data` column, the share of the pages with content that have a value."""
    problems: list[Problem] = []
    """The first hundred of each code."""
    problem_counts: dict[str, int] = {}
    sites: "list[Summary]" = []
    """When several sites were crawled: the summary of each, of which this is the sum."""


class Difference(Page, kw_only=True):
    """A page that was added, changed or removed, with the change as a unified diff."""

    diff: str


class PageVersion(msgspec.Struct, kw_only=True):
    """A page as one of its changes left it."""

    site: str
    url: str
    run: int
    at: datetime
    """When that run ended."""
    change: Change
    reason: str | None = None
    """Why it was removed."""
    title: str | None = None
    data: dict[str, Any] = {}
    changed_fields: list[str] = []
    input: dict[str, str] = {}

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Timeline(NamedTuple):
    """A page's data on each date on which it is known."""

    url: str
    title: str | None
    input: dict[str, str]
    data: dict[date, dict[str, Any]]


class Run(msgspec.Struct, kw_only=True):
    """One crawl of one site. A count is None if the store does not know it."""

    run: int
    site: str
    started_at: datetime
    finished_at: datetime | None
    """None while it goes on, and if it was interrupted or failed."""
    complete: bool | None = None
    pages: int | None = None
    added: int | None = None
    changed: int | None = None
    unchanged: int | None = None
    removed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    requests: int | None = None

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Period(NamedTuple):
    """The runs that a report covers. With no sites there are none, and the rest means nothing."""

    sites: int
    site: str
    first_run: int
    last_run: int
    start: datetime
    end: datetime
    incomplete: int
    """How many of them were partial, or have not finished."""


class Hit(msgspec.Struct):
    """A stored page that matches a search. A higher `score` is a better match."""

    site: str
    url: str
    title: str
    snippet: str
    score: float
    link: str = ""
    """The URL with the anchor of the section that matches best, if that has one."""

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Chunk(msgspec.Struct, kw_only=True):
    """A part of a page that is short enough to embed."""

    id: str
    """32 hex digits, from the URL, the headings and the text."""
    change: Literal["added", "removed"]
    url: str
    anchor: str | None
    link: str
    """The URL with the anchor."""
    title: str
    headings: list[str]
    """Those that it is under, from the outermost."""
    text: str
    """Markdown. Empty if the chunk is removed."""
    usage: dict[str, Any] = {}
    """What the site says about reusing its page."""

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)
