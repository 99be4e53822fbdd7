"""Which of a site's URLs are taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from os import PathLike
from typing import Literal, get_args

from sitecomb.core.urls import masked, origin_of
from sitecomb.options.content import ContentOptions
from sitecomb.options.fields import (
    InvalidOption,
    Options,
    one_of,
    option,
    path,
    several,
    switch,
    text,
    whole_number,
)
from sitecomb.options.network import EngineOptions, RequestOptions
from sitecomb.sitemap import parse_date

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])")


def parse_duration(value: object) -> timedelta | None:
    """Read a length of time such as `6h` or `1h30m`."""
    cleaned = str(value).strip().lower()
    if not cleaned or _DURATION.sub("", cleaned).strip():
        return None
    return timedelta(
        seconds=sum(float(n) * _SECONDS[unit] for n, unit in _DURATION.findall(cleaned))
    )


def parse_since(value: object) -> datetime | None:
    """Read `since`: a date, a date and time, or a length of time before now."""
    if (ago := parse_duration(value)) is not None:
        return datetime.now(UTC) - min(ago, timedelta(days=500_000))
    return parse_date(value.isoformat() if isinstance(value, date) else str(value))


def _since(value: object) -> object:
    # Left as given, so that `7d` is counted back from each run of a schedule.
    if parse_since(value) is None:
        raise ValueError(f"must be a date such as 2026-05-12, or an age such as 7d, not {value!r}")
    return value


def _globs(description: str) -> Sequence[str]:
    return option((), several(text), description, metavar="GLOB")


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    """What to take"""

    sitemap_url: Sequence[str] = option(
        (), several(text), "Read this sitemap, and look for no other.", metavar="URL"
    )
    include: Sequence[str] = _globs("Take only the pages that match.")
    exclude: Sequence[str] = _globs("Leave out the pages that match.")
    sitemap_include: Sequence[str] = _globs("Take pages only from the sitemaps that match.")
    sitemap_exclude: Sequence[str] = _globs("Do not read the sitemaps that match.")
    since: datetime | date | str | None = option(
        None, _since, "Leave out pages dated before this (2026-05-12, 7d).", metavar="DATE"
    )
    max_pages: int | None = option(None, whole_number(1), "Stop after this many.", metavar="N")
    whole_site: bool = option(False, switch, "Do not keep to the section that the URL names.")
    # Real sites exceed the protocol's limits, so these are ten times them.
    max_sitemap_bytes: int = option(
        524_288_000, whole_number(1), "The largest sitemap, after decompression.", metavar="N"
    )
    max_sitemap_entries: int = option(
        500_000, whole_number(1), "The most entries in one sitemap.", metavar="N"
    )
    max_url_length: int = option(20_480, whole_number(1), "The longest URL.", metavar="N")
    max_sitemaps: int = option(
        1_000_000, whole_number(1), "The most sitemaps that a site may name.", metavar="N"
    )
    max_index_depth: int = option(
        20, whole_number(1), "The most indexes inside one another.", metavar="N"
    )
    max_barren_sitemaps: int = option(
        1000, whole_number(1), "The most sitemaps in a row that give no new page.", metavar="N"
    )


DEFAULT_DB = "sitecomb.db"
LEASE_SECONDS = 30.0


def is_postgres(db: object) -> bool:
    """True of a mistyped URL too, which must not become a file named after a password."""
    return re.match(r"\s*postgres(?:ql)?(?:\+\w+)?[:;]", str(db), re.IGNORECASE) is not None


def _store(value: object) -> str:
    try:
        return path(value)
    except ValueError:
        raise ValueError("must be a path, or a postgresql:// URL as text") from None


@dataclass(frozen=True, kw_only=True)
class StoreOptions(Options):
    """Store"""

    db: str | PathLike[str] | None = option(
        None,
        _store,
        "Where runs are remembered: a SQLite file, or a postgresql:// URL.",
        metavar="PATH_OR_URL",
        secret=True,
    )


@dataclass(frozen=True, kw_only=True)
class ReachOptions(Options):
    """Where to go"""

    allow_host: Sequence[str] = option(
        (), several(text), "Crawl the hosts that match, too.", metavar="GLOB"
    )
    follow_links: bool = option(False, switch, "Follow links even when there is a sitemap.")
    max_depth: int | None = option(
        None, whole_number(0), "Follow at most this many links in a row.", metavar="N"
    )
    max_similar_pages: int = option(
        20_000,
        whole_number(1),
        "Stop following links of one kind after this many pages that repeat each other.",
        metavar="N",
    )


@dataclass(frozen=True, kw_only=True)
class DeltaOptions(Options):
    """Later runs"""

    changed_only: bool = option(False, switch, "Give only added, changed and removed pages.")
    revalidate: bool = option(False, switch, "Ask about every page, whatever its lastmod.")
    remove_excluded: bool = option(
        False, switch, "Remove the stored pages that today's filters leave out."
    )
    keep_runs: int | None = option(
        None, whole_number(1), "Keep old versions of pages for only the last N runs.", metavar="N"
    )


def _secret(value: object) -> object:
    if not isinstance(value, str) or not value:
        raise ValueError("must be text")
    return value


def _webhook(value: object) -> object:
    if origin_of(text(value)) is None:
        raise ValueError("must be an http or https URL")
    return value


@dataclass(frozen=True, kw_only=True)
class WebhookOptions(Options):
    """Delivery"""

    webhook: str | None = option(
        None, _webhook, "Post each run's changes here.", metavar="URL", secret=True
    )
    webhook_secret: str | None = option(
        None, _secret, "The key that signs those posts.", metavar="KEY", secret=True
    )


@dataclass(frozen=True, kw_only=True)
class UrlsOptions(RequestOptions, StoreOptions, SelectionOptions):
    """All that `urls` takes."""


@dataclass(frozen=True, kw_only=True)
class CrawlOptions(
    WebhookOptions, DeltaOptions, ContentOptions, EngineOptions, ReachOptions, UrlsOptions
):
    """All that `crawl` takes."""


Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The gravest first."""

REPORT_TYPES = ("html", "json", "xlsx", "csv", "jsonl")
"""Each is also the suffix that asks for it."""


def _base_url(value: object) -> object:
    if origin_of(text(value)) is None:
        raise ValueError(f"must be an http or https URL, not {masked(str(value))!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    """Audit"""

    check_pages: bool = option(False, switch, "Request every listed page too.")
    follow_links: bool = option(
        False, switch, "Follow links too, for pages that are unlisted or that nothing links to."
    )
    sample: int | None = option(
        None, whole_number(1), "Request this many pages, the same ones each time.", metavar="N"
    )
    base_url: str | None = option(
        None, _base_url, "For a local file: where the site will serve it.", metavar="URL"
    )
    output: Sequence[str | PathLike[str]] | str | PathLike[str] = option(
        (),
        several(path),
        "Write the report here: .html, .json or .xlsx, or the findings alone: .csv or .jsonl.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*REPORT_TYPES),
        "The report's format, where no suffix names it.",
        metavar="TYPE",
    )


@dataclass(frozen=True, kw_only=True)
class FailOnOptions(Options):
    """Audit"""

    fail_on: Severity | None = option(
        None,
        one_of(*SEVERITIES),
        "Exit with status 4 on a finding this grave, or graver: error, warning or info.",
        metavar="SEVERITY",
    )


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckOptions, ReachOptions, UrlsOptions):
    """All that `audit` takes."""

    @property
    def requests_pages(self) -> bool:
        return self.check_pages or self.follow_links or self.sample is not None

    @property
    def may_request(self) -> bool:
        """Whether the audit of a local file was asked to go to the network."""
        return self.requests_pages or self.base_url is not None


@dataclass(frozen=True, kw_only=True)
class QueryOptions(StoreOptions):
    """Reading"""

    site: str | None = option(None, text, "Read this site alone.", metavar="URL")


@dataclass(frozen=True, kw_only=True)
class ChangesOptions(Options):
    """Changes"""

    run: int | None = option(
        None, whole_number(1), "This run, not each site's latest.", metavar="N"
    )
    after_run: int | None = option(
        None, whole_number(0), "The net change of each page since this run.", metavar="N"
    )
    keep_undone: bool = option(False, switch, "Also give the pages whose changes cancel out.")
    diff: bool = option(False, switch, "Show each change as a unified diff.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.run is not None and self.after_run is not None:
            raise InvalidOption("after_run", "cannot be given together with a run")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Search"""

    limit: int = option(10, whole_number(1), "The most pages to give.", metavar="N")
