"""The run behind `audit`: read the sitemaps, run the checks in order, write the reports."""

import contextlib
from collections import Counter
from collections.abc import AsyncGenerator

from sitecomb.auditor.checks.coverage import note_coverage_gaps, report_missing_sitemaps
from sitecomb.auditor.checks.duplicates import check_duplicates
from sitecomb.auditor.checks.hreflang import check_alternates
from sitecomb.auditor.checks.observer import SitemapChecker
from sitecomb.auditor.checks.robots import check_sitemap_lines
from sitecomb.auditor.checks.scope import (
    ListedHost,
    ScopeChecker,
    fetch_robots,
    listed_hosts,
    report_other_host,
    report_unavailable_robots,
)
from sitecomb.auditor.collector import FindingCollector
from sitecomb.auditor.context import AuditContext, AuditResults
from sitecomb.auditor.findings import AuditSummary, Finding
from sitecomb.auditor.report.files import ReportFiles
from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.messages import Front, Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of, path_of
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.local import LocalFile, LocalTraversal
from sitecomb.discovery.scope import Scope, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.net.session import Session
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import AuditOptions
from sitecomb.store.scratch.audit import FindingTable, LinkGraph, Listings
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.scratch.frontier import Frontier


class AuditRun:
    """One audit of a site or a local file, from its options to its findings and reports."""

    def __init__(self, target: object, options: AuditOptions, front: Front = Front.PYTHON) -> None:
        """`target` is a URL or a file. Bad arguments raise here, before any request."""
        self._file = LocalFile.parse(target, options.base_url, may_request=options.may_request)
        if self._file is None and options.base_url:
            raise InvalidOption("base_url", "is for a local file, and this is a URL")
        if self._file and options.sitemap_url:
            raise InvalidOption("sitemap_url", "is for a site, and this is a local file")
        url = options.base_url if self._file else target
        self._start = None if self._file and url is None else SeedUrl.parse(url)
        self._source = self._file or SeedUrl.parse(target)
        self._options = options
        self._reports = ReportFiles(options, self._file.path if self._file else None)
        self.stats = RunStats(front)
        self.summary = self.stats.summary = AuditSummary()
        self.summary.url = next(each.url for each in (self._file, self._start) if each)

    async def batches(self) -> AsyncGenerator[list[Finding]]:
        """Do the whole audit and write the reports, and then give the findings."""
        front = self.stats.front
        with self._reports, scratch_database() as scratch:
            listings, findings = Listings(scratch), FindingCollector(FindingTable(scratch), front)
            try:
                async with discover(self._source, self._options, self.stats, Session()) as found:
                    context = await self._read_sitemaps(found, listings, findings)
                    statuses = await _run_checks(
                        context, Frontier(found.scratch), LinkGraph(scratch)
                    )
            except FetchError as error:
                if error.reason != Reason.ROBOTS_UNAVAILABLE or self._start is None:
                    raise
                statuses = Counter[str]()
                self._report_outage(f"{self._start.origin}/robots.txt", error, findings)
            findings.summarize(self.summary)
            self.summary.urls = listings.count()
            self.stats.close()
            await self._reports.write(
                AuditResults(self.summary, findings, listings, statuses, front)
            )
            for batch in findings.batches():
                yield batch

    def _report_outage(self, url: str, error: FetchError, findings: FindingCollector) -> None:
        """A failing robots.txt stops search engines too, so it is a finding and not an error."""
        findings.add("robots-unavailable", url, None, error.message)
        self.summary.not_checked.append("the sitemaps and their pages")
        self.stats.warning(error.code, error.message, url)

    async def _read_sitemaps(
        self, discovery: Discovery, listings: Listings, findings: FindingCollector
    ) -> AuditContext:
        options, site, scope = self._options, discovery.site, discovery.scope
        checker = SitemapChecker(listings, findings, scope, options.max_pages, self.stats)
        async with contextlib.aclosing(discovery.batches(checker)) as batches:
            async for _ in batches:
                if checker.is_full:
                    break
        listings.create_indexes()
        self._require_something_read(discovery.failure, site, listings)
        if not checker.pages and self.summary.left_out:
            raise nothing_to_take(self.summary.left_out)
        # For a local file with no base URL, the site is the host with the most entries.
        if self._start is None and (main := origin_of(next(iter(listings.origins(1)), ""))):
            site = Site(main, "/", discovery.fetcher.host_map, whole=True)
            site.named_sitemaps = [self.summary.url or ""]
            scope = Scope(site, options)

        context = AuditContext(
            site=site,
            scope=scope,
            fetcher=discovery.fetcher,
            options=options,
            listings=listings,
            findings=findings,
            stats=self.stats,
            summary=self.summary,
            entries=checker.pages,
            has_location=self._start is not None,
            is_online=self._file is None or options.may_request,
        )
        checker.finish(context.url)
        await report_missing_sitemaps(context)
        traversal = discovery.traversal
        absent = traversal.absent if isinstance(traversal, LocalTraversal) else 0
        note_coverage_gaps(context, checker, absent)
        return context

    def _require_something_read(
        self, failure: FetchError | None, site: Site, listings: Listings
    ) -> None:
        """A dead sitemap is a finding if robots.txt names it, and an error if the user does."""
        if not failure or self.summary.sitemaps or failure.reason == Reason.SEARCH_DISALLOWED:
            return
        if self._file and failure.reason == Reason.NOT_A_SITEMAP:
            raise NotASitemap(failure.message)
        if site.named_sitemaps or not listings.roots():
            raise failure


async def _run_checks(context: AuditContext, frontier: Frontier, graph: LinkGraph) -> Counter[str]:
    """The checks that need all entries. Returns how many listed URLs have each status."""
    options, hosts, statuses = context.options, listed_hosts(context), Counter[str]()
    is_elsewhere = context.has_location and report_other_host(context, hosts)
    undeclared = await check_sitemap_lines(context, is_elsewhere) if context.has_location else set()
    if is_elsewhere and options.requests_pages:
        context.note_unchecked("that other host's robots.txt and pages", problem="other-host")
    elif is_elsewhere:
        context.note_unchecked("that other host's robots.txt")
    else:
        if context.is_online:
            await fetch_robots(context, hosts)
        scope_checker = ScopeChecker(context, hosts, undeclared)
        await scope_checker.check()
        report_unavailable_robots(context, hosts)
        if not (options.ignore_robots and options.requests_pages):
            statuses += {"Disallowed": scope_checker.disallowed_count}
    if not context.has_location and _names_other_files(context, hosts):
        context.coverage_gap = "robots.txt names other sitemaps, which were not read"

    check_duplicates(context)
    # A sitemap that the user named, and robots.txt does not, may be one of several.
    may_have_peers = context.site.named_sitemaps and (undeclared or not context.has_location)
    covered = {origin for origin, host in hosts.items() if host.is_in_scope}
    check_alternates(context, set() if context.coverage_gap or may_have_peers else covered)

    if context.entries and not options.requests_pages:
        context.note_unchecked(
            Message("the pages themselves", hint="; use {check_pages} or {sample} to request them")
        )
    elif context.entries and not is_elsewhere:
        from sitecomb.auditor.checks.pages import PageChecker  # Only this needs the HTML parser.

        pages = PageChecker(context, hosts, frontier, graph)
        await pages.check()
        statuses += pages.statuses
    elif options.requests_pages and not is_elsewhere:
        context.note_unchecked("the pages, as no sitemap lists any")
    return statuses


def _names_other_files(context: AuditContext, hosts: dict[Origin, ListedHost]) -> bool:
    """Whether robots.txt names other sitemaps. With no base URL, we can only compare names."""
    host = hosts.get(context.site.origin)
    named = host.robots.sitemaps if host and host.robots else []
    return any(not context.url.endswith(path_of(url).rpartition("/")[2]) for url in named)
