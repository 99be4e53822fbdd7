"""The public functions that request a site."""

from collections.abc import AsyncGenerator
from os import PathLike
from typing import Any

from sitecomb.api.iterators import AsyncStream, Stream
from sitecomb.auditor.findings import AuditSummary, Finding
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.discovery.discover import list_urls
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.fields import keywords_of
from sitecomb.options.runs import AuditOptions, CrawlOptions, UrlsOptions
from sitecomb.sitemap import UrlEntry


class Audit(Stream[Finding]):
    """An iterator over an audit's findings."""

    summary: AuditSummary


class AsyncAudit(AsyncStream[Finding]):
    """`Audit`, for `async for`."""

    summary: AuditSummary


@keywords_of(UrlsOptions)
def urls(url: str, **options: Any) -> Stream[UrlEntry]:
    """Every page that a site's sitemaps list, once each, as they arrive.

    `url` is a site, a bare host name, a section of a site, or a sitemap.
    """
    stats = RunStats()
    return Stream(list_urls(SeedUrl.parse(url), UrlsOptions.from_mapping(options), stats), stats)


@keywords_of(UrlsOptions)
def aurls(url: str, **options: Any) -> AsyncStream[UrlEntry]:
    """`urls`, for `async for`."""
    stats = RunStats()
    return AsyncStream(
        list_urls(SeedUrl.parse(url), UrlsOptions.from_mapping(options), stats), stats
    )


@keywords_of(CrawlOptions)
def crawl(url: str, **options: Any) -> Stream[Page]:
    """Fetch and convert a site's pages. With `db`, a later call requests only what has changed."""
    stats = RunStats()
    return Stream(_crawl(url, options, stats), stats)


@keywords_of(CrawlOptions)
def acrawl(url: str, **options: Any) -> AsyncStream[Page]:
    """`crawl`, for `async for`."""
    stats = RunStats()
    return AsyncStream(_crawl(url, options, stats), stats)


@keywords_of(AuditOptions)
def audit(url: str | PathLike[str], **options: Any) -> Audit:
    """What is wrong with a site's sitemaps, the most severe first, once all has been checked.

    `url` is a site, a section of a site, a sitemap, or a local file.
    """
    return Audit(*_audit(url, options))


@keywords_of(AuditOptions)
def aaudit(url: str | PathLike[str], **options: Any) -> AsyncAudit:
    """`audit`, for `async for`."""
    return AsyncAudit(*_audit(url, options))


def _audit(url: object, options: dict[str, Any]) -> tuple[AsyncGenerator[list[Finding]], RunStats]:
    from sitecomb.auditor.run import AuditRun

    run = AuditRun(url, AuditOptions.from_mapping(options))
    return run.batches(), run.stats


def _crawl(url: str, options: dict[str, Any], stats: RunStats) -> AsyncGenerator[list[Page]]:
    # `urls` does without SQL and Lexbor.
    from sitecomb.crawler.job import Job
    from sitecomb.crawler.run import crawl_sites

    return crawl_sites([Job(SeedUrl.parse(url), CrawlOptions.from_mapping(options), stats)])
