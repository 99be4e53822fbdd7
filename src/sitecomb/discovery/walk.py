"""The walk from root sitemaps through their indexes, depth first, downloading ahead."""

import contextlib
import re
import sqlite3
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from sitecomb.discovery.download import Download, Restarted
from sitecomb.discovery.globs import Globs
from sitecomb.errors import FetchError, NotASitemap
from sitecomb.locations import path_of, without_credentials
from sitecomb.net.challenges import may_be_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.selection import SelectionOptions
from sitecomb.problems import Problem
from sitecomb.report import Report
from sitecomb.sitemap import SitemapEntry, SitemapParser, UrlEntry
from sitecomb.store.scratch import SitemapQueue

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies

MAX_INDEX_DEPTH = 50

_PLACE_BYTES = 4
_SITEMAP_NAME = re.compile(r"site_?-?map.*\.xml(?:\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Batch:
    """Page entries, and the root sitemap that led to them."""

    root: str
    entries: list[UrlEntry]


class _Sitemap(msgspec.Struct):
    url: str
    root: str
    place: bytes
    """Its parent's place and then its own number, which sorts depth first."""
    obey_robots: bool
    included: bool
    page: UrlEntry | None = None
    """For one that was listed as a page: what to give if it is a page after all."""


class Walk:
    def __init__(
        self,
        fetcher: Fetcher,
        options: SelectionOptions,
        scratch: sqlite3.Connection,
        copies: "SitemapCopies | None",
        report: Report,
    ) -> None:
        self.listing_roots: set[str] = set()
        """The roots under which a page was listed."""
        self.damaged_roots: set[str] = set()
        """The roots under which an entry may have been lost."""
        self.hollow_roots: set[str] = set()
        """The roots under which a sitemap led to nothing."""
        self.damaged_sitemaps: set[str] = set()
        self.empty_sitemaps: set[str] = set()
        self.last_failure: FetchError | None = None
        self._fetcher = fetcher
        self._options = options
        self._copies = copies
        self._report = report
        self._include = Globs(options.sitemap_include)
        self._exclude = Globs(options.sitemap_exclude)
        self._queue = SitemapQueue[_Sitemap](scratch)
        self._downloads: dict[str, Download] = {}
        self._numbered = 0

    async def aclose(self) -> None:
        while self._downloads:
            await self._downloads.popitem()[1].aclose()

    def was_sitemap(self, url: str) -> bool:
        return self._queue.was_sitemap(url)

    async def batches(
        self, roots: Sequence[str], *, guessed: bool = False
    ) -> AsyncGenerator[Batch]:
        """Walk `roots`. A guessed one that is no sitemap raises FetchError, and is no problem.

        A root that robots.txt or the user names is an invitation, whatever the rules say.
        """
        for url in map(without_credentials, roots):
            self._enqueue(_Sitemap(url, url, b"", obey_robots=guessed, included=not self._include))
        while due := self._queue.peek(self._fetcher.options.concurrency + 1):
            for sitemap in due:
                self._start_download(sitemap)
            sitemap = due[0]
            self._queue.finish(sitemap.url, was_sitemap=False)
            try:
                async with contextlib.aclosing(self._read(sitemap)) as pages:
                    async for entries in pages:
                        self.listing_roots.add(sitemap.root)
                        yield Batch(sitemap.root, entries)
            except FetchError as error:
                if sitemap.page and _is_page_after_all(sitemap, error):
                    yield Batch(sitemap.root, [sitemap.page])
                elif guessed and not self.was_sitemap(sitemap.root):
                    raise
                else:
                    self.last_failure = FetchError(error.code, f"{sitemap.url}: {error}")
                    self._note(sitemap, Problem(error.code, error.message, url=sitemap.url))
            finally:
                await self._downloads.pop(sitemap.url).aclose()

    def _enqueue(self, sitemap: _Sitemap) -> None:
        is_root = not sitemap.place
        sitemap.included = sitemap.included or self._include.match(sitemap.url)
        may_be_index = is_root or "index" in path_of(sitemap.url).lower()
        if self._exclude.match(sitemap.url) or not (sitemap.included or may_be_index):
            self._report.leave_out("sitemaps")
        elif len(sitemap.place) > MAX_INDEX_DEPTH * _PLACE_BYTES:
            message = f"not read, as it lies more than {MAX_INDEX_DEPTH} indexes deep"
            self._note(sitemap, Problem("index-too-deep", message, url=sitemap.url))
        else:
            self._numbered += 1
            sitemap.place += self._numbered.to_bytes(_PLACE_BYTES)
            self._queue.add(sitemap.url, sitemap.place, sitemap)

    def _start_download(self, sitemap: _Sitemap) -> None:
        if sitemap.url not in self._downloads:
            self._downloads[sitemap.url] = Download(
                sitemap.url,
                self._fetcher,
                self._copies,
                obey_robots=sitemap.obey_robots,
                max_bytes=self._options.max_sitemap_bytes,
            )

    async def _read(self, sitemap: _Sitemap) -> AsyncGenerator[list[UrlEntry]]:
        """Give the sitemap's pages and enqueue its children."""
        download = self._downloads[sitemap.url]
        is_empty, known = True, len(self._queue)
        is_left_out = False
        async with contextlib.aclosing(self._parse(sitemap, download)) as parsed:
            async for entries in parsed:
                pages = await self._set_children_aside(sitemap, entries)
                is_empty &= not pages
                if pages and sitemap.included:
                    yield pages
                elif pages and not is_left_out:
                    is_left_out = True
                    self._report.leave_out("sitemaps")
        if is_empty and len(self._queue) == known:
            self.empty_sitemaps.add(sitemap.url)
            self.hollow_roots.add(sitemap.root)

    async def _parse(
        self, sitemap: _Sitemap, download: Download
    ) -> AsyncGenerator[list[UrlEntry | SitemapEntry]]:
        while True:
            await download.begun()
            problems: list[Problem] = []
            parser = SitemapParser(
                base_url=download.final_url,
                charset=download.charset,
                on_problem=problems.append,
                max_bytes=self._options.max_sitemap_bytes,
                max_entries=self._options.max_sitemap_entries,
                max_url_length=self._options.max_url_length,
            )
            try:
                async for chunk in download.chunks():
                    if entries := parser.feed(chunk):
                        yield entries
                    if parser.done:
                        break
                # Not reached if the body broke off: a list's last line would be half a URL.
                if entries := parser.close():
                    yield entries
            except Restarted:
                problems.clear()
                continue
            except NotASitemap as error:
                problems.clear()
                if may_be_challenge(download.head):
                    raise FetchError("blocked", "blocked by a bot challenge or firewall") from error
                raise FetchError("not-a-sitemap", str(error)) from error
            finally:
                if parser.format and not self.was_sitemap(sitemap.url):
                    self._queue.finish(sitemap.url, was_sitemap=True)
                    self._report.summary.sitemaps += 1
                for problem in problems:
                    self._note(sitemap, msgspec.structs.replace(problem, url=sitemap.url))
            if not any(problem.lossy for problem in problems):
                download.keep_copy()
            return

    async def _set_children_aside(
        self, parent: _Sitemap, entries: list[UrlEntry | SitemapEntry]
    ) -> list[UrlEntry]:
        pages = []
        obey_robots = None
        for entry in entries:
            entry.sitemap = parent.url
            page = entry if isinstance(entry, UrlEntry) else None
            # Some sites list their sitemaps as pages.
            if page and not (".xml" in page.loc and _SITEMAP_NAME.search(path_of(page.loc))):
                pages.append(page)
                continue
            if obey_robots is None:
                obey_robots = parent.obey_robots or await self._is_allowed(parent.url)
            url = without_credentials(entry.loc)
            self._enqueue(
                _Sitemap(url, parent.root, parent.place, obey_robots, parent.included, page)
            )
        return pages

    async def _is_allowed(self, url: str) -> bool:
        """Rules that would forbid a named index cannot be meant for its children."""
        try:
            return await self._fetcher.allows(url)
        except FetchError:
            return True  # The children are then refused, each with the cause.

    def _note(self, sitemap: _Sitemap, problem: Problem) -> None:
        if problem.lossy:
            self.damaged_roots.add(sitemap.root)
            self.damaged_sitemaps.add(sitemap.url)
        self._report.add(problem)


def _is_page_after_all(sitemap: _Sitemap, error: FetchError) -> bool:
    """A missing one is taken for a lost sitemap only if it lay beside its root."""
    is_beside_root = sitemap.url.rpartition("/")[0] == sitemap.root.rpartition("/")[0]
    return error.code in ("not-a-sitemap", "robots") or (
        error.code == "gone" and not is_beside_root
    )
