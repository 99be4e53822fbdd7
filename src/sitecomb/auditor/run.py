"""The run behind `audit`: read the sitemaps, run the checks in order, write the reports."""

import contextlib
import dataclasses
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

from sitecomb.auditor.checks.coverage import (
    note_coverage_gaps,
    report_disallowed_sitemaps,
    report_missing_sitemaps,
)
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
from sitecomb.auditor.context import AuditContext, AuditState
from sitecomb.auditor.findings import AuditSummary, Finding
from sitecomb.auditor.report.files import ReportFiles
from sitecomb.core.errors import FetchError, NotASitemap, OptionsError
from sitecomb.core.messages import Front, Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of, path_of
from sitecomb.discovery.discover import Discovery, discover
from sitecomb.discovery.local import LocalFile, LocalTraversal
from sitecomb.discovery.scope import Scope, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.discovery.url_list import UrlList
from sitecomb.net.session import Session
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import AuditOptions
from sitecomb.store.scratch.audit import Listings
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.scratch.frontier import Frontier

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


class AuditRun:
    """One audit of a site, a local file or a list, from its options to its findings and reports."""

    def __init__(
        self,
        target: object,
        options: AuditOptions,
        front: Front = Front.PYTHON,
        options_for: Callable[[SeedUrl], AuditOptions] | None = None,
    ) -> None:
        """`target` is a URL, a file, or None with `options.urls`. `options_for` gives the options
        of each host of a list. Bad arguments raise here, before any request.
        """
        if (target is None) == (options.urls is None):
            raise OptionsError(Message("give either a site or a file, or the pages as {urls}"))
        self._file = LocalFile.parse(target, options.base_url, may_request=options.may_request)
        path = self._file.path if self._file else None
        self._options = options = _as_list(path, options) if path else options
        self._options_for = options_for or (lambda _: options)
        self._reports = ReportFiles(
            options, options.urls if isinstance(options.urls, str) else path
        )
        self.stats = RunStats(front)
        self.summary = self.stats.summary = AuditSummary()
        self._list: UrlList | None = None
        if options.urls is not None:
            self._list = UrlList(options.urls, name=None, limit=options.max_pages)
            self.summary.url = self._list.name
            return
        if self._file is None and options.base_url:
            raise InvalidOption("base_url", "is for a local file, and this is a URL")
        if self._file and options.sitemap_url:
            raise InvalidOption("sitemap_url", "is for a site, and this is a local file")
        url = options.base_url if self._file else target
        self._start = None if self._file and url is None else SeedUrl.parse(url)
        self._source = self._file or SeedUrl.parse(target)
        self.summary.url = next(each.url for each in (self._file, self._start) if each)

    async def batches(self) -> AsyncGenerator[list[Finding]]:
        """Do the whole audit and write the reports, and then give the findings."""
        with self._reports, scratch_database() as scratch:
            state = AuditState(scratch, self._options, self.stats, self.summary)
            if self._list:
                from sitecomb.auditor.url_list import ListAudit  # It needs the HTML parser.

                state.url_list = self._list
                await ListAudit(state, self._list, self._options_for).run()
            else:
                await self._check_site(state)
            self.summary.urls = state.listings.count()
            state.findings.summarize(self.summary, has_checked=self._has_checked(state))
            self.stats.close()
            await self._reports.write(state)
            for batch in state.findings.batches():
                yield batch

    async def _check_site(self, state: AuditState) -> None:
        try:
            async with discover(self._source, self._options, self.stats, Session()) as found:
                await _run_checks(await self._read_sitemaps(found, state), Frontier(found.scratch))
        except FetchError as error:
            if error.reason != Reason.ROBOTS_UNAVAILABLE or self._start is None:
                raise
            self._report_outage(f"{self._start.origin}/robots.txt", error, state.findings)

    def _has_checked(self, state: AuditState) -> bool:
        """Whether it can say "No faults found". A plain list has little to check but its pages."""
        if self._options.requests_pages:
            return state.has_checked_page
        is_plain = self._file and all(row.format == "text" for row in state.listings.roots())
        return self.summary.urls > 0 and not is_plain

    def _report_outage(self, url: str, error: FetchError, findings: FindingCollector) -> None:
        """A failing robots.txt stops search engines too, so it is a finding and not an error."""
        findings.add("robots-unavailable", url, None, error.message)
        self.summary.not_checked.append("the sitemaps and their pages")
        self.stats.warning(error.code, error.message, url)

    async def _read_sitemaps(self, discovery: Discovery, state: AuditState) -> AuditContext:
        listings, findings = state.listings, state.findings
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
            state=state,
            site=site,
            scope=scope,
            fetcher=discovery.fetcher,
            entries=checker.pages,
            has_location=self._start is not None,
            is_online=self._file is None or options.may_request,
        )
        await report_disallowed_sitemaps(context)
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


def _as_list(path: Path, options: AuditOptions) -> AuditOptions:
    """The options with the file as `urls`, if it is a list of pages rather than a site's sitemap.

    A table is never a sitemap. Plain text may be one, so it is a list only for a page check.
    """
    suffix = path.suffix.lower()
    is_list = suffix in _TABLE_SUFFIXES or (suffix == ".txt" and options.requests_pages)
    if is_list and "sitemap" not in path.name.lower():
        with contextlib.suppress(InvalidOption):  # Options such as `base_url` are for a sitemap.
            return dataclasses.replace(options, urls=path)
    return options


async def _run_checks(context: AuditContext, frontier: Frontier) -> None:
    """The checks that need all entries."""
    options, hosts = context.options, listed_hosts(context)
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
            context.state.statuses += {"Disallowed": scope_checker.disallowed_count}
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

        await PageChecker(context, hosts, frontier).check()
    elif options.requests_pages and not is_elsewhere:
        context.note_unchecked("the pages, as no sitemap lists any")


def _names_other_files(context: AuditContext, hosts: dict[Origin, ListedHost]) -> bool:
    """Whether robots.txt names other sitemaps. With no base URL, we can only compare names."""
    host = hosts.get(context.site.origin)
    named = host.robots.sitemaps if host and host.robots else []
    return any(not context.url.endswith(path_of(url).rpartition("/")[2]) for url in named)
