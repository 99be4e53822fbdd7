"""The whole set of options for each kind of run."""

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


@dataclass(frozen=True, kw_only=True)
class StoreOptions(Options):
    """Store"""

    db: str | PathLike[str] | None = option(
        None, path, "The SQLite file that remembers earlier runs.", metavar="PATH", secret=True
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


@dataclass(frozen=True, kw_only=True)
class DeltaOptions(Options):
    """Later runs"""

    changed_only: bool = option(False, switch, "Give only added, changed and removed pages.")
    revalidate: bool = option(False, switch, "Ask about every page, whatever its lastmod.")
    remove_excluded: bool = option(
        False, switch, "Remove the stored pages that today's filters leave out."
    )
    keep_runs: int | None = option(
        None, whole_number(1), "Drop old versions of pages, but for this many runs.", metavar="N"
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
