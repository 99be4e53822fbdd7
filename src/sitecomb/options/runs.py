"""The whole set of options for each kind of run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from sitecomb.locations import origin_of
from sitecomb.options.browser import EngineOptions
from sitecomb.options.content import ContentOptions
from sitecomb.options.fields import (
    Options,
    option,
    path,
    several,
    switch,
    text,
    whole_number,
)
from sitecomb.options.requests import RequestOptions
from sitecomb.options.selection import SelectionOptions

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
