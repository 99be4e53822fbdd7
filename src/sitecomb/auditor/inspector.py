"""Looks on as the sitemaps are walked, and judges each sitemap and entry as it passes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sitecomb.auditor import documents, fields, languages
from sitecomb.auditor.dates import Dates
from sitecomb.auditor.fields import Fault
from sitecomb.auditor.findings import Findings
from sitecomb.auditor.keys import key_of
from sitecomb.auditor.proofreader import Proofreader
from sitecomb.auditor.wording import quoted
from sitecomb.core.messages import counted
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, origin_of, without_credentials
from sitecomb.discovery.observer import Observer, SitemapResult
from sitecomb.discovery.scope import Scope
from sitecomb.sitemap import AnyEntry, UrlEntry
from sitecomb.store.audit import OF_CHILD, Listing, Listings, SitemapRow

# A page belongs in a news, video or image sitemap, or a feed, as well as in its plain one.
_FEED, _IMAGES, _VIDEOS, _NEWS = 1, 2, 4, 8
_OF_DATES = ("invalid-lastmod", "future-lastmod")
_OF_ENTRIES = (
    *("url-too-long", "invalid-url", "invalid-changefreq", "invalid-priority"),
    *("invalid-image", "invalid-video", "invalid-news", "invalid-alternate"),
)


@dataclass
class _Turn:
    """What is known so far of the sitemap that is being read."""

    reading: SitemapResult
    row: SitemapRow
    last_finding: int
    began: float = field(default_factory=time.time)
    proofreader: Proofreader = field(default_factory=Proofreader)
    entries: int = 0
    news: int = 0
    dates: Dates = field(default_factory=Dates)
    origins: Counter[Origin | None] = field(default_factory=Counter)
    children: set[int] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)


class Inspector(Observer):
    def __init__(
        self,
        listings: Listings,
        findings: Findings,
        scope: Scope,
        max_pages: int | None,
        stats: RunStats,
    ) -> None:
        self.is_full = False
        """Whether `max_pages` has turned an entry away."""
        self.saw_all = True
        """Whether no sitemap that was read may hold more than it gave."""
        self.damaged = 0
        """How many sitemaps could not be read, or not whole."""
        self.pages = 0
        self._listings = listings
        self._findings = findings
        self._scope = scope
        self._max_pages = max_pages
        self._stats = stats
        self._turn: _Turn | None = None
        self._path: list[SitemapRow] = []
        """The indexes above the sitemap that is being read."""
        self._read = self._failed = self._listing = self._dated = 0
        self._dates = Dates()
        self._dating = 0
        """How many sitemaps gave those dates."""

    def begin(self, reading: SitemapResult) -> None:
        if turn := self._turn:
            self._listings.forget(turn.row.id)
            for code in turn.codes:
                self._findings.rows.discard(code, after=turn.last_finding)
            self.pages -= turn.row.pages
        sitemap = reading.sitemap
        del self._path[sitemap.depth :]
        parent = self._path[-1].id if self._path else None
        row = SitemapRow(self._read + 1, sitemap.url, sitemap.root, parent, reading.final_url)
        self._turn = _Turn(reading, row, self._findings.rows.last)

    def on_bytes(self, chunk: bytes) -> None:
        assert self._turn is not None
        if self._turn.reading.format in (None, *documents.OF_THE_PROTOCOL):
            self._turn.proofreader.feed(chunk)

    def on_entries(self, pages: Sequence[UrlEntry], children: Sequence[AnyEntry]) -> None:
        assert self._turn is not None
        self._turn.entries += len(pages) + len(children)
        self._see_pages(self._turn, pages)
        self._see_children(self._turn, children)

    def end(self, reading: SitemapResult) -> None:
        turn, self._turn = self._turn, None
        if turn is None:
            return
        if reading.is_page and reading.sitemap.page:
            turn.row = self._path[-1]
            self._see_pages(turn, [reading.sitemap.page])
        elif reading.format or reading.error:
            self._judge(turn)
            self._read += 1
            self._path.append(turn.row)
            self._listings.add_sitemap(turn.row)
        self._listings.add_origins({str(o): count for o, count in turn.origins.items() if o})

    def conclude(self, site_url: str) -> None:
        """Make one finding of each fault that the whole site has."""
        if self._dating > 1 and (sameness := self._dates.sameness):
            self._findings.rows.discard("uniform-lastmod")
            self._findings.add("uniform-lastmod", site_url, None, sameness)
        if unasked := self._findings.rows.discard("dead-sitemap", cause=documents.HOST_DOWN):
            message = f"{counted(unasked, 'sitemap')} could not be asked for, as the host went down"
            self._findings.add("dead-sitemap", site_url, None, message)
        for code in ("dead-sitemap", "unread-sitemap"):
            total = self._failed + self._listing
            self._findings.fold(code, total, "sitemaps of pages", site_url)
        sitemaps = self._stats.summary.sitemaps
        for code in ("damaged-sitemap", "invalid-tag"):
            self._findings.fold(code, sitemaps, "sitemaps", site_url, are_all=True)
        for code in ("damaged-sitemap", "invalid-tag", "uniform-lastmod"):
            self._findings.fold(code, self._listing, "sitemaps of pages", site_url)
        for code in _OF_DATES:
            self._findings.fold_entries(code, self.pages, site_url, dated=self._dated)
        for code in _OF_ENTRIES:
            self._findings.fold_entries(code, self.pages, site_url)

    def _see_pages(self, turn: _Turn, pages: Sequence[UrlEntry]) -> None:
        listings: list[Listing] = []
        seconds: list[int] = []
        example, written = "", None
        judged: tuple[int | None, list[Fault]] = (None, [])
        sound_hints: set[tuple[str | None, str | None]] = set()
        plain = _FEED if turn.reading.format in ("rss", "atom") else 0
        scope, sitemap = self._scope, turn.row.id
        for page in pages:
            key = key_of(page.loc)
            if scope.has_filters and (reject_reason := scope.entry_reject_reason(page)):
                self._stats.leave_out(reject_reason)
                self._see_alternates(turn, page, key, is_taken=False)
                listings.append((key, "", sitemap, None, 0, False))
                continue
            if self.pages == self._max_pages:
                self.is_full = True
                break
            self.pages += 1
            turn.row.pages += 1
            turn.origins[origin_of(page.loc)] += 1
            if not page.valid_loc:
                self._add(turn, page, fields.fault_of_loc(page))
            lastmod = None
            if page.raw_lastmod is not None:
                if page.raw_lastmod != written:
                    written, judged = page.raw_lastmod, fields.judge_lastmod(page, turn.began)
                lastmod, faults = judged
                turn.row.dated += 1
                if lastmod is not None:
                    seconds.append(lastmod)
                    example = example or written
                for fault in faults:
                    self._add(turn, page, fault)
            if (hints := (page.raw_changefreq, page.raw_priority)) not in sound_hints:
                faults = list(fields.faults_of_hints(page))
                if not faults:
                    sound_hints.add(hints)
                for fault in faults:
                    self._add(turn, page, fault)
            kind = plain | self._see_extensions(turn, page, key) if page._extensions else plain
            listings.append((key, without_credentials(page.loc), sitemap, lastmod, kind, True))
        self._listings.add(listings)
        turn.dates.add(seconds, example)
        self._stats.summary.urls = self.pages

    def _see_extensions(self, turn: _Turn, page: UrlEntry, key: int) -> int:
        kind, news = 0, page.news
        for name, mark, extensions in (
            ("image", _IMAGES, page.images),
            ("video", _VIDEOS, page.videos),
            ("news", _NEWS, [news] if news else []),
            ("alternate", 0, page.alternates),
        ):
            if extensions:
                kind |= mark
                if fault := fields.fault_of_extensions(name, extensions):
                    self._add(turn, page, fault)
        if news and (fault := fields.fault_of_news_date(news, turn.began)):
            self._add(turn, page, fault)
        if fault := languages.fault_of_languages(page.alternates):
            self._add(turn, page, fault)
        turn.news += news is not None
        self._see_alternates(turn, page, key, is_taken=True)
        return kind

    def _see_alternates(self, turn: _Turn, page: UrlEntry, key: int, *, is_taken: bool) -> None:
        rows: list[tuple[int, int, int, str | None, str | None]] = []
        for alternate in page.alternates:
            href, language = alternate.href, alternate.hreflang
            if href and href != page.loc and (target := key_of(href)) != key:
                # The page for `x-default` is often a chooser, which is no version of any other.
                is_owed = is_taken and language and language.lower() != "x-default"
                if is_owed and "href" not in alternate.faults:
                    rows.append((turn.row.id, key, target, language, without_credentials(href)))
                else:
                    rows.append((turn.row.id, key, target, None, None))
        if rows:
            self._listings.add_alternates(rows)

    def _see_children(self, turn: _Turn, children: Sequence[AnyEntry]) -> None:
        above = {key_of(row.url) for row in (*self._path, turn.row)} if children else set()
        for child in children:
            turn.row.children += 1
            faults = [] if child.valid_loc else [fields.fault_of_loc(child)]
            if child.raw_lastmod is not None:
                turn.row.dated += 1
                faults += fields.judge_lastmod(child, turn.began)[1]
            if (key := key_of(child.loc)) in turn.children:
                faults.append(Fault("duplicate-url", f"{quoted(child.loc)} is named twice"))
            elif key in above and child.kind == "sitemap":
                faults.append(Fault("nested-index", f"{quoted(child.loc)} is named inside itself"))
            turn.children.add(key)
            for fault in faults:
                self._add(turn, child, fault._replace(cause=OF_CHILD + fault.cause))

    def _judge(self, turn: _Turn) -> None:
        reading, row, add = turn.reading, turn.row, self._findings.add
        sitemap = reading.sitemap
        row.format = reading.format
        self.saw_all &= not documents.may_hide_entries(reading)
        self.damaged += documents.is_damaged(reading)
        self._listing += bool(row.pages)
        self._dated += row.dated if row.pages else 0
        if reading.error:
            self._failed += not row.pages
            row.error = reading.error.code
        # A child that is no URL has its entry's finding.
        if reading.error and (origin_of(row.url) or not sitemap.parent or reading.format):
            code, message, cause = documents.fault_of_failure(reading.error)
            add(
                code, row.url, sitemap.parent, f"{quoted(row.url)} cannot be read: {message}", cause
            )
        if not reading.format:
            return
        # What a filter left out was not shown to us, and is no sign of an empty sitemap.
        entries = turn.entries if sitemap.included else turn.entries or 1
        for fault in (
            *documents.faults_of_markup(reading, turn.proofreader),
            *documents.faults_of_size(reading, entries, turn.news),
        ):
            add(fault.code, row.url, row.url, fault.message, fault.cause or None)
        if sitemap.page:
            message = f"{quoted(row.url)} is a sitemap, and is listed as a page"
            add("sitemap-as-page", row.url, sitemap.parent, message)
        elif sitemap.parent and reading.format == "sitemapindex":
            message = f"{quoted(row.url)} is an index inside an index"
            add("nested-index", row.url, sitemap.parent, message)
        # What is new, or was published on one day, has dates alike with reason.
        if turn.news or reading.format in ("rss", "atom") or turn.dates.are_named_in(row.url):
            return
        self._dates.merge(turn.dates)
        self._dating += bool(turn.dates.read)
        if sameness := turn.dates.sameness:
            add("uniform-lastmod", row.url, row.url, sameness, "")

    def _add(self, turn: _Turn, entry: AnyEntry, fault: Fault) -> None:
        turn.codes.add(fault.code)
        url = without_credentials(entry.loc)
        self._findings.add(fault.code, url, turn.row.url, fault.message, fault.cause)
