"""The run behind `audit`: walk the sitemaps, check what lies between them, write the report."""

import contextlib
import dataclasses
import sqlite3
from collections import Counter
from collections.abc import AsyncGenerator

from sitecomb.auditor import pairs
from sitecomb.auditor.announcements import unannounced_roots
from sitecomb.auditor.case import Case
from sitecomb.auditor.findings import Findings
from sitecomb.auditor.hosts import ask_for_robots, hosts_of, report_other_host, report_silent_hosts
from sitecomb.auditor.inspector import Inspector
from sitecomb.auditor.local import LocalFile, LocalWalk
from sitecomb.auditor.reach import Reach, report_shut
from sitecomb.auditor.records import AuditSummary, Finding
from sitecomb.auditor.reports import Reports, Results
from sitecomb.auditor.wording import counted
from sitecomb.discovery.arrival import arrive
from sitecomb.discovery.listing import sitemap_copies
from sitecomb.discovery.search import Search
from sitecomb.discovery.selection import Selection, nothing_to_take
from sitecomb.discovery.site import Site
from sitecomb.discovery.start import Start
from sitecomb.discovery.walk import Walk
from sitecomb.errors import FetchError, NotASitemap
from sitecomb.locations import Origin, origin_of
from sitecomb.net.addresses import Named
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.network import Network
from sitecomb.options.audit import AuditOptions
from sitecomb.options.fields import InvalidOption
from sitecomb.report import Report
from sitecomb.store.audit import FindingRows, Listings, Visits
from sitecomb.store.scratch import scratch_database

_NOWHERE = Origin("https", "", None)
_WALK_LIMITS = ("index-too-deep", "endless-index", "too-many-sitemaps", "search-disallowed")


class Run:
    def __init__(self, target: object, options: AuditOptions) -> None:
        """`target` is a URL or a file. What cannot be used is refused here."""
        self._file = LocalFile.named(target, options.base_url)
        if self._file is None and options.base_url:
            raise InvalidOption("base_url", "is for a local file, and this is a URL")
        if self._file and options.sitemap_url:
            raise InvalidOption("sitemap_url", "is for a site, and this is a local file")
        url = options.base_url if self._file else target
        self._start = None if self._file and url is None else Start.read(url)
        self._options = options
        self._reports = Reports(options, self._file.path if self._file else None)
        self.report = Report()
        self.summary = self.report.summary = AuditSummary()
        self.summary.url = next(each.url for each in (self._file, self._start) if each)

    async def batches(self) -> AsyncGenerator[list[Finding]]:
        with self._reports, scratch_database() as scratch:
            async with contextlib.AsyncExitStack() as stack:
                case = await self._walk(scratch, stack)
                statuses = await self._check(case, scratch)
            case.findings.sum_up(self.summary)
            self.summary.urls = case.listings.count()
            self.report.close()
            await self._reports.write(Results(self.summary, case.findings, case.listings, statuses))
            for batch in case.findings.batches():
                yield batch

    async def _walk(self, scratch: sqlite3.Connection, stack: contextlib.AsyncExitStack) -> Case:
        options, report, file = self._options, self.report, self._file
        site, fetcher = await self._arrive(stack)
        copies = stack.enter_context(sitemap_copies(self._start, options)) if self._start else None
        listings, findings = Listings(scratch), Findings(FindingRows(scratch))
        inspector = Inspector(
            listings, findings, Selection(site, options), options.max_pages, report
        )
        walk = (LocalWalk if file else Walk)(fetcher, options, scratch, copies, report, inspector)
        if file and isinstance(walk, LocalWalk):
            walk.file, site.named_sitemaps = file, [file.url]
        search = Search(site, fetcher, walk, report)
        async with contextlib.aclosing(walk), contextlib.aclosing(search.batches()) as batches:
            async for _ in batches:
                if inspector.is_full:
                    break
        listings.seal()
        if not inspector.pages and self.summary.left_out:
            raise nothing_to_take(self.summary.left_out)
        if self._start is None and (main := origin_of(next(iter(listings.origins(1)), ""))):
            site = Site(main, "/", fetcher.host_map, whole=True)
            site.named_sitemaps = [self.summary.url or ""]

        case = Case(
            *(site, fetcher, options, listings, findings, report, self.summary, inspector.pages),
            has_location=self._start is not None,
            is_online=file is None or options.may_request,
        )
        inspector.conclude(case.url)
        await self._report_unfound(case, search.failure)
        _note_blind_spots(case, inspector, walk.absent if isinstance(walk, LocalWalk) else 0)
        return case

    async def _arrive(self, stack: contextlib.AsyncExitStack) -> tuple[Site, Fetcher]:
        options, network = self._options, Network()
        if self._start is None:
            fetcher = Fetcher(options, Named(), self.summary, network.hosts, network.custody)
            stack.push_async_callback(fetcher.aclose)
            return Site(_NOWHERE, "/", fetcher.host_map, whole=True), fetcher
        start = self._start
        if self._file:
            options = dataclasses.replace(options, sitemap_url=[self._file.url])
            start = dataclasses.replace(start, target="/")
        return await stack.enter_async_context(arrive(start, options, self.report, network))

    async def _report_unfound(self, case: Case, failure: FetchError | None) -> None:
        """Dead or missing sitemaps are findings. A site that cannot be read at all is an error."""
        for problem in self.summary.problems:
            if problem.code == "no-sitemap":
                case.findings.add("no-sitemap", case.url, None, problem.message)
            elif problem.code == "search-disallowed" and await _is_shut(case):
                if not self.summary.sitemaps:
                    report_shut(case, case.site.places[0][0], "no sitemap could be looked for")
                    case.leave_unchecked("the sitemaps; --ignore-robots looks for them")
            elif problem.code in _WALK_LIMITS and (problem.lossy or not self.summary.sitemaps):
                case.findings.add("unread-sitemap", problem.url or case.url, None, problem.message)
        if failure and not self.summary.sitemaps and failure.code != "search-disallowed":
            if self._file and failure.code == "not-a-sitemap":
                raise NotASitemap(str(failure))
            if case.site.named_sitemaps or not case.listings.roots():
                raise failure

    async def _check(self, case: Case, scratch: sqlite3.Connection) -> Counter[str]:
        """Gives how many of the listed URLs have each status."""
        hosts, statuses = hosts_of(case), Counter[str]()
        is_elsewhere = case.has_location and report_other_host(case, hosts)
        unannounced = await unannounced_roots(case) if case.has_location else set()
        if is_elsewhere:
            what = (
                "robots.txt rules and pages" if case.options.asks_for_pages else "robots.txt rules"
            )
            loss = "other-host" if case.options.asks_for_pages else None
            case.leave_unchecked(f"that other host's {what}", loss=loss)
        else:
            if case.is_online:
                await ask_for_robots(case, hosts)
            reach = Reach(case, hosts, unannounced)
            await reach.check()
            report_silent_hosts(case, hosts)
            if reach.disallowed and not (
                case.options.ignore_robots and case.options.asks_for_pages
            ):
                statuses["Disallowed"] = reach.disallowed.total()
        pairs.check_duplicates(case)
        pairs.check_alternates(case, {origin for origin, host in hosts.items() if host.is_in_scope})

        if not case.options.asks_for_pages:
            case.leave_unchecked("the pages themselves; --check-pages or --sample N requests them")
        elif case.entries and not is_elsewhere:
            from sitecomb.auditor.pages import Pages  # Only this needs the HTML parser.

            pages = Pages(case, hosts, Visits(scratch))
            await pages.check()
            statuses += pages.statuses
        return statuses


async def _is_shut(case: Case) -> bool:
    return not await case.fetcher.allows(f"{case.site.places[0][0]}/~any~page")


def _note_blind_spots(case: Case, inspector: Inspector, absent: int) -> None:
    summary = case.summary
    if not case.has_location:
        what = "which folders the file may list" if case.is_online else "robots.txt"
        case.leave_unchecked(f"the file's place and {what}; --base-url says where it is served")
        if not case.is_online:
            case.blind_spot = "the site may have other sitemaps"
    if absent:
        case.leave_unchecked(
            f"{counted(absent, 'sitemap')} that the index names, not found beside it"
        )
    if not inspector.saw_all or any(code in summary.problem_counts for code in _WALK_LIMITS[:3]):
        case.blind_spot = "not every sitemap could be read whole"
        case.leave_unchecked("whatever is in the sitemaps that could not be read whole")
    if left_out := summary.left_out.get("sitemaps"):
        case.blind_spot = "the filters left sitemaps out"
        case.leave_unchecked(f"{counted(left_out, 'sitemap')} that the filters left out")
    if urls := sum(count for cause, count in summary.left_out.items() if cause != "sitemaps"):
        case.leave_unchecked(f"{counted(urls, 'URL')} outside the section or the filters")
    if inspector.is_full:
        case.blind_spot = "--max-pages cut the sitemaps short"
        case.report.remark("max-pages", f"--max-pages stopped the audit at {inspector.pages:,}")
        case.leave_unchecked(f"the entries after the first {inspector.pages:,} (--max-pages)")
