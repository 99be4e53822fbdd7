"""The run behind `audit`: walk the sitemaps, check what lies between them, write the report."""

import contextlib
from collections import Counter
from collections.abc import AsyncGenerator

from sitecomb.auditor.case import Case
from sitecomb.auditor.checks import check
from sitecomb.auditor.findings import Findings
from sitecomb.auditor.gaps import note_blind_spots, report_unfound
from sitecomb.auditor.inspector import Inspector
from sitecomb.auditor.records import AuditSummary, Finding
from sitecomb.auditor.reports import Reports, Results
from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.messages import Front
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import origin_of
from sitecomb.discovery.discover import discover
from sitecomb.discovery.local import LocalFile, LocalTraversal
from sitecomb.discovery.scope import nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.net.session import Session
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import AuditOptions
from sitecomb.store.audit import FindingRows, Listings
from sitecomb.store.scratch.database import scratch_database


class Run:
    def __init__(self, target: object, options: AuditOptions, front: Front = Front.PYTHON) -> None:
        """`target` is a URL or a file. What cannot be used is refused here."""
        self._file = LocalFile.parse(target, options.base_url, may_request=options.may_request)
        if self._file is None and options.base_url:
            raise InvalidOption("base_url", "is for a local file, and this is a URL")
        if self._file and options.sitemap_url:
            raise InvalidOption("sitemap_url", "is for a site, and this is a local file")
        url = options.base_url if self._file else target
        self._start = None if self._file and url is None else SeedUrl.parse(url)
        self._source = self._file or SeedUrl.parse(target)
        self._options = options
        self._reports = Reports(options, self._file.path if self._file else None)
        self.stats = RunStats(front)
        self.summary = self.stats.summary = AuditSummary()
        self.summary.url = next(each.url for each in (self._file, self._start) if each)

    async def batches(self) -> AsyncGenerator[list[Finding]]:
        with self._reports, scratch_database() as scratch:
            listings, findings = Listings(scratch), Findings(FindingRows(scratch))
            async with contextlib.AsyncExitStack() as stack:
                try:
                    case = await self._walk(listings, findings, stack)
                    statuses = await check(case, scratch)
                except FetchError as error:
                    if error.reason != Reason.ROBOTS_UNAVAILABLE or self._start is None:
                        raise
                    statuses = Counter[str]()
                    self._report_outage(f"{self._start.origin}/robots.txt", error, findings)
            findings.sum_up(self.summary)
            self.summary.urls = listings.count()
            self.stats.close()
            await self._reports.write(Results(self.summary, findings, listings, statuses))
            for batch in findings.batches():
                yield batch

    def _report_outage(self, url: str, error: FetchError, findings: Findings) -> None:
        """It stops search engines as it stops us, so it is the site's fault and not the run's."""
        findings.add("robots-unavailable", url, None, error.message)
        self.summary.not_checked.append("the sitemaps and their pages")
        self.stats.warning(error.code, error.message, url)

    async def _walk(
        self,
        listings: Listings,
        findings: Findings,
        stack: contextlib.AsyncExitStack,
    ) -> Case:
        options, stats, file = self._options, self.stats, self._file
        discovery = await stack.enter_async_context(
            discover(self._source, options, stats, Session())
        )
        site, fetcher = discovery.site, discovery.fetcher
        inspector = Inspector(listings, findings, discovery.scope, options.max_pages, stats)
        async with contextlib.aclosing(discovery.batches(inspector)) as batches:
            async for _ in batches:
                if inspector.is_full:
                    break
        walk = discovery.traversal
        listings.seal()
        self._require_something_read(discovery.failure, site, listings)
        if not inspector.pages and self.summary.left_out:
            raise nothing_to_take(self.summary.left_out)
        if self._start is None and (main := origin_of(next(iter(listings.origins(1)), ""))):
            site = Site(main, "/", fetcher.host_map, whole=True)
            site.named_sitemaps = [self.summary.url or ""]

        case = Case(
            *(site, fetcher, options, listings, findings, stats, self.summary, inspector.pages),
            has_location=self._start is not None,
            is_online=file is None or options.may_request,
        )
        inspector.conclude(case.url)
        await report_unfound(case)
        note_blind_spots(case, inspector, walk.absent if isinstance(walk, LocalTraversal) else 0)
        return case

    def _require_something_read(
        self, failure: FetchError | None, site: Site, listings: Listings
    ) -> None:
        """A dead sitemap that robots.txt names is a finding. One that the user names is a slip."""
        if not failure or self.summary.sitemaps or failure.reason == Reason.SEARCH_DISALLOWED:
            return
        if self._file and failure.reason == Reason.NOT_A_SITEMAP:
            raise NotASitemap(str(failure))
        if site.named_sitemaps or not listings.roots():
            raise failure
