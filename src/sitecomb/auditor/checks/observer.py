"""Checks each sitemap and entry while discovery reads them."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sitecomb.auditor.checks import entries, hreflang, sitemaps
from sitecomb.auditor.checks.sitemaps import LastmodRange
from sitecomb.auditor.checks.xml_validation import XmlValidator
from sitecomb.auditor.collector import FindingCollector
from sitecomb.auditor.findings import Fault, failure_cause, quoted
from sitecomb.core.messages import counted
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of, without_credentials
from sitecomb.discovery.observer import Observer, SitemapResult
from sitecomb.discovery.scope import Scope
from sitecomb.sitemap import AnyEntry, UrlEntry
from sitecomb.store.scratch.audit import CHILD_CAUSE, ListingRow, Listings, SitemapRow, audit_key

# Kinds of listing. A page may be listed once as each kind without being a duplicate.
_FEED, _IMAGES, _VIDEOS, _NEWS = 1, 2, 4, 8
_DATE_CODES = ("invalid-lastmod", "future-lastmod")
_ENTRY_CODES = (
    *("url-too-long", "invalid-url", "invalid-changefreq", "invalid-priority"),
    *("invalid-image", "invalid-video", "invalid-news", "old-news"),
    *("invalid-alternate", "no-self-alternate"),
)


@dataclass
class _SitemapState:
    """What is known so far of the sitemap that is being read."""

    result: SitemapResult
    row: SitemapRow
    last_finding: int
    began: float = field(default_factory=time.time)
    validator: XmlValidator = field(default_factory=XmlValidator)
    entries: int = 0
    news: int = 0
    dates: LastmodRange = field(default_factory=LastmodRange)
    origins: Counter[Origin | None] = field(default_factory=Counter)
    children: set[int] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)


class SitemapChecker(Observer):
    """Observes a traversal: reports the faults that it can see, and stores what is listed."""

    def __init__(
        self,
        listings: Listings,
        findings: FindingCollector,
        scope: Scope,
        max_pages: int | None,
        stats: RunStats,
    ) -> None:
        self.is_full = False
        """Whether `max_pages` has rejected an entry."""
        self.saw_all = True
        """False if a sitemap may have entries that we could not read."""
        self.damaged = 0
        """How many sitemaps could not be read in full."""
        self.pages = 0
        self._listings = listings
        self._findings = findings
        self._scope = scope
        self._max_pages = max_pages
        self._stats = stats
        self._state: _SitemapState | None = None
        self._path: list[SitemapRow] = []
        """The indexes above the sitemap that is being read."""
        self._read = self._failed = self._page_sitemaps = self._dated_entries = 0
        self._dates = LastmodRange()
        self._dated_sitemaps = 0
        """How many sitemaps those dates are from."""

    def begin(self, result: SitemapResult) -> None:
        if state := self._state:  # The download has restarted.
            self._listings.forget(state.row.id)
            for code in state.codes:
                self._findings.rows.discard(code, after=state.last_finding)
            self.pages -= state.row.pages
        sitemap = result.sitemap
        del self._path[sitemap.depth :]
        parent = self._path[-1].id if self._path else None
        row = SitemapRow(self._read + 1, sitemap.url, sitemap.root, parent, result.final_url)
        self._state = _SitemapState(result, row, self._findings.rows.last)

    def on_bytes(self, chunk: bytes) -> None:
        assert self._state is not None
        if self._state.result.format in (None, *sitemaps.XML_FORMATS):
            self._state.validator.feed(chunk)

    def on_entries(self, pages: Sequence[UrlEntry], children: Sequence[AnyEntry]) -> None:
        assert self._state is not None
        self._state.entries += len(pages) + len(children)
        self._check_pages(self._state, pages)
        self._check_children(self._state, children)

    def end(self, result: SitemapResult) -> None:
        state, self._state = self._state, None
        if state is None:
            return
        if result.is_page and result.sitemap.page:
            state.row = self._path[-1]
            self._check_pages(state, [result.sitemap.page])
        elif result.format or result.error:
            self._check_sitemap(state)
            self._read += 1
            self._path.append(state.row)
            self._listings.add_sitemap(state.row)
        self._listings.add_origins({str(o): count for o, count in state.origins.items() if o})

    def finish(self, site_url: str) -> None:
        """Group each fault that the whole site has into one finding."""
        if self._dated_sitemaps > 1 and (uniform_message := self._dates.uniform_message):
            self._findings.rows.discard("uniform-lastmod")
            self._findings.add("uniform-lastmod", site_url, None, uniform_message)
        host_down = failure_cause(Reason.HOST_DOWN)
        if skipped := self._findings.rows.discard("dead-sitemap", cause=host_down):
            message = f"{counted(skipped, 'sitemap')} could not be requested, as the host went down"
            self._findings.add("dead-sitemap", site_url, None, message)
        for code in ("dead-sitemap", "unread-sitemap"):
            total = self._failed + self._page_sitemaps
            self._findings.group(code, total, "sitemaps of pages", site_url)
        for code in ("damaged-sitemap", "invalid-tag"):
            self._findings.group(
                code, self._stats.summary.sitemaps, "sitemaps", site_url, is_whole_site=True
            )
        for code in ("damaged-sitemap", "invalid-tag", "uniform-lastmod"):
            self._findings.group(code, self._page_sitemaps, "sitemaps of pages", site_url)
        for code in _DATE_CODES:
            self._findings.group_entries(code, self.pages, site_url, dated=self._dated_entries)
        for code in _ENTRY_CODES:
            self._findings.group_entries(code, self.pages, site_url)

    def _check_pages(self, state: _SitemapState, pages: Sequence[UrlEntry]) -> None:
        listings: list[ListingRow] = []
        seconds: list[int] = []
        example, written = "", None
        checked: tuple[int | None, list[Fault]] = (None, [])
        valid_hints: set[tuple[str | None, str | None]] = set()
        plain = _FEED if state.result.format in ("rss", "atom") else 0
        scope, sitemap = self._scope, state.row.id
        for page in pages:
            key = audit_key(page.loc)
            if scope.has_filters and (reject_reason := scope.entry_reject_reason(page)):
                self._stats.leave_out(reject_reason)
                self._record_alternates(state, page, key, is_included=False)
                listings.append((key, "", sitemap, None, 0, False))
                continue
            if self.pages == self._max_pages:
                self.is_full = True
                break
            self.pages += 1
            state.row.pages += 1
            state.origins[origin_of(page.loc)] += 1
            if not page.valid_loc:
                self._add(state, page, entries.loc_fault(page))
            lastmod = None
            if page.raw_lastmod is not None:
                if page.raw_lastmod != written:
                    written, checked = page.raw_lastmod, entries.check_lastmod(page, state.began)
                lastmod, faults = checked
                state.row.dated += 1
                if lastmod is not None:
                    seconds.append(lastmod)
                    example = example or written
                for fault in faults:
                    self._add(state, page, fault)
            if (hints := (page.raw_changefreq, page.raw_priority)) not in valid_hints:
                faults = list(entries.hint_faults(page))
                if not faults:
                    valid_hints.add(hints)
                for fault in faults:
                    self._add(state, page, fault)
            kind = plain | self._check_extensions(state, page, key) if page._extensions else plain
            listings.append((key, without_credentials(page.loc), sitemap, lastmod, kind, True))
        self._listings.add(listings)
        state.dates.add(seconds, example)
        self._stats.summary.urls = self.pages

    def _check_extensions(self, state: _SitemapState, page: UrlEntry, key: int) -> int:
        kind, news = 0, page.news
        for name, mark, extensions in (
            ("image", _IMAGES, page.images),
            ("video", _VIDEOS, page.videos),
            ("news", _NEWS, [news] if news else []),
            ("alternate", 0, page.alternates),
        ):
            if extensions:
                kind |= mark
                if fault := entries.extension_fault(name, extensions):
                    self._add(state, page, fault)
        if news and (fault := entries.news_date_fault(news, state.began)):
            self._add(state, page, fault)
        for fault in hreflang.alternate_faults(page.loc, page.alternates):
            self._add(state, page, fault)
        state.news += news is not None
        self._record_alternates(state, page, key, is_included=True)
        return kind

    def _record_alternates(
        self, state: _SitemapState, page: UrlEntry, key: int, *, is_included: bool
    ) -> None:
        rows: list[tuple[int, int, int, str | None, str | None]] = []
        for alternate in page.alternates:
            href, language = alternate.href, alternate.hreflang
            if href and href != page.loc and (target := audit_key(href)) != key:
                # The page for `x-default` is often a language picker, not a translation.
                needs_return_link = is_included and language and language.lower() != "x-default"
                if needs_return_link and "href" not in alternate.faults:
                    rows.append((state.row.id, key, target, language, without_credentials(href)))
                else:
                    rows.append((state.row.id, key, target, None, None))
        if rows:
            self._listings.add_alternates(rows)

    def _check_children(self, state: _SitemapState, children: Sequence[AnyEntry]) -> None:
        above = {audit_key(row.url) for row in (*self._path, state.row)} if children else set()
        for child in children:
            state.row.children += 1
            faults = [] if child.valid_loc else [entries.loc_fault(child)]
            if child.raw_lastmod is not None:
                state.row.dated += 1
                faults += entries.check_lastmod(child, state.began)[1]
            if (key := audit_key(child.loc)) in state.children:
                faults.append(Fault("duplicate-url", f"{quoted(child.loc)} is listed twice"))
            elif key in above and child.kind == "sitemap":
                faults.append(Fault("nested-index", f"{quoted(child.loc)} is listed inside itself"))
            state.children.add(key)
            for fault in faults:
                self._add(state, child, fault._replace(cause=CHILD_CAUSE + fault.cause))

    def _check_sitemap(self, state: _SitemapState) -> None:
        result, row, add = state.result, state.row, self._findings.add
        sitemap = result.sitemap
        row.format = result.format
        self.saw_all &= not sitemaps.may_hide_entries(result)
        self.damaged += sitemaps.is_damaged(result)
        self._page_sitemaps += bool(row.pages)
        self._dated_entries += row.dated if row.pages else 0
        if result.error:
            self._failed += not row.pages
            row.error = result.error.code
        # A child whose loc is not a URL already has a finding for that.
        has_url = origin_of(row.url) or not sitemap.parent or result.format
        # `report_disallowed_sitemaps` knows whether search engines are disallowed too.
        if result.error and has_url and result.error.reason != Reason.ROBOTS:
            code, message, cause = sitemaps.fetch_fault(row.url, result.error)
            add(code, row.url, sitemap.parent, message, cause)
        if not result.format:
            return
        # We do not see the entries of a sitemap that a filter left out, so it may not be empty.
        count = state.entries if sitemap.included else state.entries or 1
        for fault in (
            *sitemaps.markup_faults(result, state.validator),
            *sitemaps.size_faults(result, count, state.news),
        ):
            add(fault.code, row.url, row.url, fault.message, fault.cause or None)
        if sitemap.page:
            message = f"{quoted(row.url)} is a sitemap, and is listed as a page"
            add("sitemap-as-page", row.url, sitemap.parent, message)
        elif sitemap.parent and result.format == "sitemapindex":
            message = f"{quoted(row.url)} is an index inside an index"
            add("nested-index", row.url, sitemap.parent, message)
        # Equal dates are normal in news, in feeds and in the sitemap of one day.
        if state.news or result.format in ("rss", "atom") or state.dates.year_is_in(row.url):
            return
        self._dates.merge(state.dates)
        self._dated_sitemaps += bool(state.dates.read)
        if uniform_message := state.dates.uniform_message:
            add("uniform-lastmod", row.url, row.url, uniform_message, "")

    def _add(self, state: _SitemapState, entry: AnyEntry, fault: Fault) -> None:
        state.codes.add(fault.code)
        url = without_credentials(entry.loc)
        self._findings.add(fault.code, url, state.row.url, fault.message, fault.cause)
