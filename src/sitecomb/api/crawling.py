"""The public functions that request a site."""

import contextlib
import functools
from collections.abc import AsyncGenerator
from os import PathLike
from pathlib import Path
from typing import Any

from sitecomb.api.iterators import AsyncStream, Stream
from sitecomb.auditor.findings import AuditSummary, Finding
from sitecomb.core.errors import OptionsError
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.discovery.discover import list_urls
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.url_list import UrlList
from sitecomb.options.fields import keywords_of
from sitecomb.options.runs import SITES_AT_ONCE, AuditOptions, CrawlOptions, UrlsOptions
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
def crawl(url: str | None = None, **options: Any) -> Stream[Page]:
    """Fetch and convert a site's pages. With `db`, a later call requests only what has changed.

    In place of `url`, `urls` names exactly the pages: a file, or an iterable of URLs or of
    mappings with a `url`, whose other values become each page's `input`.
    """
    stats = RunStats()
    return Stream(_crawl(url, options, stats), stats)


@keywords_of(CrawlOptions)
def acrawl(url: str | None = None, **options: Any) -> AsyncStream[Page]:
    """`crawl`, for `async for`."""
    stats = RunStats()
    return AsyncStream(_crawl(url, options, stats), stats)


@keywords_of(AuditOptions)
def audit(url: str | PathLike[str] | None = None, **options: Any) -> Audit:
    """What is wrong with a site's sitemaps, the most severe first, once all has been checked.

    `url` is a site, a section of a site, a sitemap, or a local file. In its place, `urls` names
    exactly the pages to check, as for `crawl`.
    """
    return Audit(*_audit(url, options))


@keywords_of(AuditOptions)
def aaudit(url: str | PathLike[str] | None = None, **options: Any) -> AsyncAudit:
    """`audit`, for `async for`."""
    return AsyncAudit(*_audit(url, options))


def _audit(url: object, options: dict[str, Any]) -> tuple[AsyncGenerator[list[Finding]], RunStats]:
    from sitecomb.auditor.run import AuditRun

    run = AuditRun(url, AuditOptions.from_mapping(options))
    return run.batches(), run.stats


def _crawl(url: str | None, given: dict[str, Any], stats: RunStats) -> AsyncGenerator[list[Page]]:
    # `urls` does without SQL and Lexbor.
    from sitecomb.crawler.job import Job
    from sitecomb.crawler.list_crawl import list_jobs
    from sitecomb.crawler.open_files import sites_that_fit
    from sitecomb.crawler.run import crawl_sites

    options = CrawlOptions.from_mapping(given)
    if (source := options.urls) is None:
        start = SeedUrl.parse(url)
        return _notifying(
            crawl_sites([Job(start, options, stats)]), start.origin.site, options, stats
        )
    if url is not None:
        raise OptionsError("give a site as `url` or its pages as `urls`, not both")
    read = functools.partial(UrlList, source, name=options.consumer, limit=options.max_pages)
    # An iterable may belong to the caller's thread. A file is read in the run's own.
    listed = None if isinstance(source, str) else read()

    async def pages() -> AsyncGenerator[list[Page]]:
        jobs = list_jobs(listed or read(), lambda _: options, stats)
        at_once = sites_that_fit(SITES_AT_ONCE, jobs, may_raise_limit=False)
        async with contextlib.aclosing(crawl_sites(jobs, at_once=at_once)) as batches:
            async for batch in batches:
                yield batch
        stats.close()

    return _notifying(pages(), listed.name if listed else Path(str(source)).name, options, stats)


async def _notifying(
    batches: AsyncGenerator[list[Page]], subject: str, options: CrawlOptions, stats: RunStats
) -> AsyncGenerator[list[Page]]:
    from sitecomb.crawler.notices import reporting_failure

    warn = functools.partial(stats.warning, "notify")
    with reporting_failure(options.notify, subject, stats.front, warn):
        async with contextlib.aclosing(batches):
            async for batch in batches:
                yield batch
