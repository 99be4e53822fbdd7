"""The run behind `audit`: walk the sitemaps, check what lies between them, write the report."""

import contextlib
import dataclasses
import sqlite3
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
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of
from sitecomb.discovery.discover import sitemap_copies
from sitecomb.discovery.local import LocalFile, LocalTraversal
from sitecomb.discovery.locate import SitemapLocator
from sitecomb.discovery.scope import Selection, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.traversal import SitemapTraversal
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import AuditOptions
from sitecomb.store.audit import FindingRows, Listings
from sitecomb.store.scratch.database import scratch_database

_NOWHERE = Origin("https", "", None)


class Run:
    def __init__(self, target: object, options: AuditOptions) -> None:
        """`target` is a URL or a file. What cannot be used is refused here."""
        self._file = LocalFile.named(target, options.base_url)
        if self._file is None and options.base_url:
            raise InvalidOption("base_url", "is for a local file, and this is a URL")
        if self._file and options.sitemap_url:
            raise InvalidOption("sitemap_url", "is for a site, and this is a local file")
        url = options.base_url if self._file else target
        self._start = None if self._file and url is None else SeedUrl.read(url)
        self._options = options
        self._reports = Reports(options, self._file.path if self._file else None)
        self.stats = RunStats()
        self.summary = self.stats.summary = AuditSummary()
        self.summary.url = next(each.url for each in (self._file, self._start) if each)

    async def batches(self) -> AsyncGenerator[list[Finding]]:
        with self._reports, scratch_database() as scratch:
            listings, findings = Listings(scratch), Findings(FindingRows(scratch))
            async with contextlib.AsyncExitStack() as stack:
                try:
                    case = await self._walk(scratch, listings, findings, stack)
                    statuses = await check(case, scratch)
                except FetchError as error:
                    if error.code != "robots-unavailable" or self._start is None:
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
        scratch: sqlite3.Connection,
        listings: Listings,
        findings: Findings,
        stack: contextlib.AsyncExitStack,
    ) -> Case:
        options, stats, file = self._options, self.stats, self._file
        site, fetcher = await self._arrive(stack)
        copies = stack.enter_context(sitemap_copies(self._start, options)) if self._start else None
        selection = Selection(site, options)
        inspector = Inspector(listings, findings, selection, options.max_pages, stats)
        walk = (LocalTraversal if file else SitemapTraversal)(
            fetcher, options, scratch, copies, stats, inspector
        )
        if file and isinstance(walk, LocalTraversal):
            walk.file, site.named_sitemaps = file, [file.url]
        search = SitemapLocator(site, fetcher, walk, stats)
        async with contextlib.aclosing(walk), contextlib.aclosing(search.batches()) as batches:
            async for _ in batches:
                if inspector.is_full:
                    break
        listings.seal()
        self._require_something_read(search.failure, site, listings)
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
        if not failure or self.summary.sitemaps or failure.code == "search-disallowed":
            return
        if self._file and failure.code == "not-a-sitemap":
            raise NotASitemap(str(failure))
        if site.named_sitemaps or not listings.roots():
            raise failure

    async def _arrive(self, stack: contextlib.AsyncExitStack) -> tuple[Site, Fetcher]:
        options, network = self._options, Session()
        if self._start is None:
            fetcher = Fetcher(options, TrustedHosts(), self.summary, network.hosts, network.custody)
            stack.push_async_callback(fetcher.aclose)
            return Site(_NOWHERE, "/", fetcher.host_map, whole=True), fetcher
        start = self._start
        if self._file:
            options = dataclasses.replace(options, sitemap_url=[self._file.url])
            start = dataclasses.replace(start, target="/")
        return await stack.enter_async_context(open_site(start, options, self.stats, network))
