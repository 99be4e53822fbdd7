"""The options of the library's functions: listing, crawling, auditing and querying a store."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from os import PathLike
from typing import Literal, get_args

from sitecomb.core.extras import install_line
from sitecomb.core.messages import Message
from sitecomb.core.url_secrets import masked
from sitecomb.core.urls import origin_of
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
    """Parse a duration such as `6h` or `1h30m`."""
    cleaned = str(value).strip().lower()
    if not cleaned or _DURATION.sub("", cleaned).strip():
        return None
    return timedelta(
        seconds=sum(float(n) * _SECONDS[unit] for n, unit in _DURATION.findall(cleaned))
    )


def parse_since(value: object) -> datetime | None:
    """Parse `since`: a date, a date and time, or a duration before now."""
    if (ago := parse_duration(value)) is not None:
        return datetime.now(UTC) - min(ago, timedelta(days=500_000))
    return parse_date(value.isoformat() if isinstance(value, date) else str(value))


def since_timestamp(value: object) -> float:
    """`since` in seconds since the epoch, which is 0 if it is not given."""
    moment = parse_since(value) if value else None
    return moment.timestamp() if moment else 0


def _since(value: object) -> object:
    # Left as given, so that `7d` is counted back from each run of a schedule.
    if parse_since(value) is None:
        raise ValueError(f"must be a date such as 2026-05-12, or an age such as 7d, not {value!r}")
    return value


def _globs(description: str) -> Sequence[str]:
    return option((), several(text), description, metavar="GLOB")


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    """Which sitemaps are read, and which of their URLs are included."""

    heading = "Selecting URLs"

    sitemap_url: Sequence[str] = option(
        (), several(text), "Use this sitemap instead of discovering them.", metavar="URL"
    )
    include: Sequence[str] = _globs("Include only the URLs that match this glob.")
    exclude: Sequence[str] = _globs("Exclude the URLs that match this glob.")
    sitemap_include: Sequence[str] = _globs("Include only URLs from sitemaps that match.")
    sitemap_exclude: Sequence[str] = _globs("Skip the sitemaps that match.")
    since: datetime | date | str | None = option(
        None,
        _since,
        "Exclude pages whose lastmod is before this date or age: 2026-05-12, 7d.",
        metavar="DATE",
    )
    max_pages: int | None = option(
        None, whole_number(1), "Stop after this many pages.", metavar="N"
    )
    whole_site: bool = option(
        False, switch, "Include the whole site, not only the section under the URL's path."
    )
    # Real sites exceed the protocol's limits, so these are ten times as large.
    max_sitemap_bytes: int = option(
        524_288_000, whole_number(1), "Maximum size of a sitemap, after decompression.", metavar="N"
    )
    max_sitemap_entries: int = option(
        500_000, whole_number(1), "Maximum entries in one sitemap.", metavar="N"
    )
    max_url_length: int = option(20_480, whole_number(1), "Maximum length of a URL.", metavar="N")
    max_sitemaps: int = option(
        1_000_000, whole_number(1), "Maximum sitemaps for one site.", metavar="N"
    )
    max_index_depth: int = option(
        20, whole_number(1), "Maximum nesting of sitemap indexes.", metavar="N"
    )
    max_barren_sitemaps: int = option(
        1000, whole_number(1), "Maximum consecutive sitemaps with no new URL.", metavar="N"
    )


DEFAULT_DB = "sitecomb.db"
LEASE_SECONDS = 30.0
SITES_AT_ONCE = 256


def is_postgres(db: object) -> bool:
    """Also true for a mistyped URL, which must not become a file named after a password."""
    return re.match(r"\s*postgres(?:ql)?(?:\+\w+)?[:;]", str(db), re.IGNORECASE) is not None


def _store(value: object) -> str:
    try:
        return path(value)
    except ValueError:
        raise ValueError("must be a path, or a postgresql:// URL as text") from None


@dataclass(frozen=True, kw_only=True)
class StoreOptions(Options):
    """Which database holds the pages and their history."""

    heading = "Store"

    db: str | PathLike[str] | None = option(
        None,
        _store,
        "The database of pages and runs: a SQLite file, or a postgresql:// URL.",
        metavar="PATH_OR_URL",
        secret=True,
    )


@dataclass(frozen=True, kw_only=True)
class ReachOptions(Options):
    """How far a run goes beyond the sitemaps and the site."""

    heading = "Links and hosts"

    allow_host: Sequence[str] = option(
        (), several(text), "Also crawl the hosts that match this glob.", metavar="GLOB"
    )
    follow_links: bool = option(False, switch, "Follow links even when there is a sitemap.")
    max_depth: int | None = option(None, whole_number(0), "Maximum link depth.", metavar="N")
    max_similar_pages: int = option(
        20_000,
        whole_number(1),
        "Crawler trap limit: stop following a URL pattern after this many near-duplicate pages.",
        metavar="N",
    )


@dataclass(frozen=True, kw_only=True)
class DocumentOptions(Options):
    """Whether a crawl looks for documents that no sitemap lists."""

    heading = "Links and hosts"

    documents: bool = option(False, switch, "Also follow links to PDF, Office and EPUB files.")


UrlSource = str | PathLike[str] | Iterable[object]


def _url_source(value: object) -> object:
    if isinstance(value, str | PathLike):
        if "://" in path(value):
            raise ValueError("takes a file or a list of URLs, not one URL")
        return path(value)
    if not isinstance(value, Iterable) or isinstance(value, bytes):
        raise ValueError(f"must be a path, or an iterable of URLs, not {value!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class ListOptions(Options):
    """A list of the pages to fetch."""

    heading = "Selecting URLs"

    urls: UrlSource | None = option(
        None,
        _url_source,
        "Fetch exactly the pages in this list: text, CSV, a workbook or a sitemap. - reads stdin.",
        metavar="FILE",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.urls is not None:
            for name in _NOT_FOR_A_LIST:
                if getattr(self, name, None):
                    message = Message(f"names the pages, so {{{name}}} cannot be used")
                    raise InvalidOption("urls", message)


_NOT_FOR_A_LIST = (
    *("sitemap_url", "sitemap_include", "sitemap_exclude", "since"),
    *("follow_links", "documents", "remove_excluded", "base_url"),
)


def _count_or_percentage(value: object) -> int | str:
    written = "".join(str(value).split())
    if written.isdecimal():
        return int(written)
    if not re.fullmatch(r"(?:100|\d?\d(?:\.\d+)?)%", written):
        raise ValueError(f"must be a count such as 50, or a percentage such as 30%, not {value!r}")
    return written


@dataclass(frozen=True, kw_only=True)
class DeltaOptions(Options):
    """What a run does with the pages that earlier runs stored."""

    heading = "Incremental crawls"

    changed_only: bool = option(False, switch, "Output only added, changed and removed pages.")
    consumer: str | None = option(
        None,
        text,
        "Give the changes since the last crawl with this name. Default: the -o path.",
        metavar="NAME",
    )
    revalidate: bool = option(
        False, switch, "Request every page, even if its lastmod is unchanged."
    )
    trust_lastmod: bool = option(
        False, switch, "With --data, skip the pages whose lastmod is unchanged, as other crawls do."
    )
    max_removals: int | str | None = option(
        None,
        _count_or_percentage,
        "Hold a run's removals only above this count or percentage, instead of 5 pages and 20%.",
        metavar="N",
    )
    skip_noindex: bool = option(False, switch, "Leave out the pages that are marked noindex.")
    remove_excluded: bool = option(
        False, switch, "Remove the stored pages that this run's filters exclude."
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
    """Where changes are posted."""

    heading = "Webhook"

    webhook: str | None = option(
        None, _webhook, "POST each run's changes to this URL.", metavar="URL", secret=True
    )
    webhook_secret: str | None = option(
        None, _secret, "The key that signs webhook requests.", metavar="KEY", secret=True
    )


def _receiver(value: object) -> str:
    """No message quotes it, as any part of it may be the secret."""
    if not isinstance(value, str) or not _is_apprise_url(value.strip()):
        raise ValueError(
            "must be one Apprise URL, such as slack://TOKEN/CHANNEL or mailtos://USER:PASSWORD@HOST"
        )
    return value.strip()


@functools.cache  # Each of a thousand sites has the same ones.
def _is_apprise_url(url: str) -> bool:
    try:
        import apprise
    except ImportError:
        raise ValueError(f"needs the notify extra: {install_line('notify')}") from None
    services = apprise.Apprise()
    return services.add(url) and len(services) == 1


@dataclass(frozen=True, kw_only=True)
class NoticeOptions(Options):
    """Where people are told of changes and failures."""

    heading = "Notices"

    notify: Sequence[str] = option(
        (),
        several(_receiver),
        "Send a short message to this Apprise URL when pages change or fail.",
        metavar="URL",
        secret=True,
    )


@dataclass(frozen=True, kw_only=True)
class UrlsOptions(RequestOptions, StoreOptions, SelectionOptions):
    """The options of `urls`."""


@dataclass(frozen=True, kw_only=True)
class CrawlOptions(
    NoticeOptions,
    WebhookOptions,
    DeltaOptions,
    ContentOptions,
    EngineOptions,
    DocumentOptions,
    ReachOptions,
    ListOptions,
    UrlsOptions,
):
    """The options of `crawl`."""


Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The most severe first."""

REPORT_TYPES = ("html", "json", "xlsx", "csv", "jsonl")
"""Each is also the file suffix that selects it."""


def _base_url(value: object) -> object:
    if origin_of(text(value)) is None:
        raise ValueError(f"must be an http or https URL, not {masked(str(value))!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    """What an audit checks, and where its report goes."""

    heading = "Audit"

    check_pages: bool = option(False, switch, "Also request every page in the sitemaps.")
    follow_links: bool = option(
        False,
        switch,
        "Also follow links, to find broken ones, orphan pages and unlisted pages.",
    )
    sample: int | None = option(
        None, whole_number(1), "Request a repeatable sample of this many pages.", metavar="N"
    )
    base_url: str | None = option(
        None, _base_url, "For a local file: the URL where it will be served.", metavar="URL"
    )
    output: Sequence[str | PathLike[str]] | str | PathLike[str] = option(
        (),
        several(path),
        "Write the report to this file: .html, .json, .xlsx, or only findings: .csv, .jsonl.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*REPORT_TYPES),
        "The report's format, if no file suffix gives it.",
        metavar="TYPE",
    )


@dataclass(frozen=True, kw_only=True)
class FailOnOptions(Options):
    """Which findings make the `audit` command fail."""

    heading = "Audit"

    fail_on: Severity | None = option(
        None,
        one_of(*SEVERITIES),
        "Exit with status 4 on a finding of this severity or higher: error, warning or info.",
        metavar="SEVERITY",
    )


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckOptions, ListOptions, ReachOptions, UrlsOptions):
    """The options of `audit`."""

    @property
    def requests_pages(self) -> bool:
        has_pages = self.sample is not None or self.urls is not None
        return self.check_pages or self.follow_links or has_pages

    @property
    def may_request(self) -> bool:
        """Whether the audit of a local file may use the network."""
        return self.requests_pages or self.base_url is not None


@dataclass(frozen=True, kw_only=True)
class QueryOptions(StoreOptions):
    """The store and the site that a command reads."""

    heading = "Store"

    site: str | None = option(None, text, "Read only this site.", metavar="URL")


@dataclass(frozen=True, kw_only=True)
class ChangesOptions(Options):
    """Which runs `changes` reports, and how."""

    heading = "Changes"

    run: int | None = option(
        None, whole_number(1), "Show this run instead of each site's latest.", metavar="N"
    )
    after_run: int | None = option(
        None, whole_number(0), "Show each page's net change since this run.", metavar="N"
    )
    since: datetime | date | str | None = option(
        None, _since, "Show each page's net change since this date or age: 7d.", metavar="DATE"
    )
    keep_undone: bool | None = option(
        None, switch, "Also show pages whose changes cancel out. Default: on with --after-run."
    )
    diff: bool = option(False, switch, "Show each change as a unified diff.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.run is not None and self.after_run is not None:
            raise InvalidOption("after_run", Message("cannot be combined with {run}"))
        if self.since and (self.run, self.after_run) != (None, None):
            raise InvalidOption("since", Message("cannot be combined with {run} or {after_run}"))


@dataclass(frozen=True, kw_only=True)
class HistoryOptions(Options):
    """Which versions `history` gives."""

    heading = "History"

    include: Sequence[str] = _globs("Show only the pages that match this glob.")
    exclude: Sequence[str] = _globs("Leave out the pages that match this glob.")
    since: datetime | date | str | None = option(
        None, _since, "Start at this date or age: 2026-05-12, 7d.", metavar="DATE"
    )


@dataclass(frozen=True, kw_only=True)
class ChunkOptions(Options):
    """The options of `chunks`."""

    heading = "Chunks"

    consumer: str | None = option(
        None,
        text,
        "Give only the chunks to add and remove since this name last read them all.",
        metavar="NAME",
    )
    max_chars: int = option(2000, whole_number(1), "Maximum length of a chunk.", metavar="N")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """The options of `search`."""

    heading = "Search"

    limit: int = option(10, whole_number(1), "Maximum number of results.", metavar="N")
