"""Reading root sitemaps and their indexes, depth first, downloading ahead."""

import asyncio
import contextlib
import re
import sqlite3
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.globs import Globs
from sitecomb.core.messages import Message
from sitecomb.core.problems import Problem
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import path_of, without_credentials
from sitecomb.discovery.download import Download, Restarted, RewriteDetector
from sitecomb.discovery.loop_guard import IndexLoopGuard
from sitecomb.discovery.observer import (
    OPENING_BYTES,
    SORT_KEY_BYTES,
    Observer,
    Sitemap,
    SitemapBody,
    SitemapResult,
)
from sitecomb.net.challenges import may_be_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.runs import SelectionOptions
from sitecomb.sitemap import AnyEntry, UrlEntry
from sitecomb.sitemap.parser import BatchParser
from sitecomb.store.scratch.sitemap_queue import SitemapQueue

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies

_SITEMAP_NAME = re.compile(r"site_?-?map.*\.xml(?:\.gz)?$", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")


@dataclass(frozen=True)
class Batch:
    """Page entries, and the root sitemap that led to them."""

    root: str
    entries: list[UrlEntry]


class SitemapTraversal:
    """One pass over a site's sitemaps. Its attributes say which of them could be read whole."""

    def __init__(
        self,
        fetcher: Fetcher,
        options: SelectionOptions,
        scratch: sqlite3.Connection,
        copies: "SitemapCopies | None",
        stats: RunStats,
        observer: Observer | None = None,
    ) -> None:
        self.listing_roots: set[str] = set()
        """The roots under which a page was listed."""
        self.damaged_roots: set[str] = set()
        """The roots under which an entry may have been lost."""
        self.roots_with_empty_children: set[str] = set()
        """The roots under which a sitemap led to nothing."""
        self.damaged_sitemaps: set[str] = set()
        self.empty_sitemaps: set[str] = set()
        self.rewrites = RewriteDetector()
        self.last_failure: FetchError | None = None
        self._fetcher = fetcher
        self._options = options
        self._copies = copies
        self._stats = stats
        self._include = Globs(options.sitemap_include)
        self._exclude = Globs(options.sitemap_exclude)
        self._queue = SitemapQueue[Sitemap](scratch)
        self._downloads: dict[str, SitemapBody] = {}
        self._observer = observer or Observer()
        self._guard = IndexLoopGuard(options)
        self._numbered = 0
        self._is_full = False

    async def aclose(self) -> None:
        while self._downloads:
            await self._downloads.popitem()[1].aclose()

    def was_sitemap(self, url: str) -> bool:
        return self._queue.was_sitemap(url)

    async def batches(
        self, roots: Sequence[str], *, guessed: bool = False
    ) -> AsyncGenerator[Batch]:
        """Read `roots`. A guessed one that is not a sitemap raises FetchError, and is not reported.

        A root that robots.txt or the user names is read even if robots.txt disallows it.
        """
        for url in map(without_credentials, roots):
            self._enqueue(Sitemap(url, url, None, b"", guessed, included=not self._include))
        while due := self._queue.peek(self._fetcher.options.concurrency + 1):
            sitemap = due[0]
            if limit := self._guard.check_next(sitemap):
                await self._give_up(sitemap, limit)
                continue
            for each in due[:1] if self._guard.is_implausible(sitemap) else due:
                if each.url not in self._downloads:
                    self._downloads[each.url] = self._open(each)
            self._queue.finish(sitemap.url, was_sitemap=False)
            result = SitemapResult(sitemap, sitemap.url)
            try:
                async with contextlib.aclosing(self._read(result)) as pages:
                    async for entries in pages:
                        self.listing_roots.add(sitemap.root)
                        yield Batch(sitemap.root, entries)
            except FetchError as error:
                if sitemap.page and _is_page_after_all(sitemap, error):
                    result.is_page = True
                    yield Batch(sitemap.root, [sitemap.page])
                elif guessed and not self.was_sitemap(sitemap.root):
                    raise
                else:
                    result.error = error
                    self._guard.record_empty(sitemap)
                    self.last_failure = FetchError(
                        error.reason, Message("{}: {}", sitemap.url, error)
                    )
                    self._note_error(sitemap, error)
            finally:
                await self._downloads.pop(sitemap.url).aclose()
                self._observer.end(result)

    def _enqueue(self, sitemap: Sitemap) -> None:
        is_root = not sitemap.sort_key
        sitemap.included = sitemap.included or self._include.match(sitemap.url)
        if self._exclude.match(sitemap.url) or not (
            sitemap.included or is_root or "index" in path_of(sitemap.url).lower()
        ):
            self._stats.leave_out("sitemaps")
        elif self._numbered < self._options.max_sitemaps:
            self._numbered += 1
            sitemap.sort_key += self._numbered.to_bytes(SORT_KEY_BYTES)
            self._queue.add(sitemap.url, sitemap.sort_key, sitemap)
        elif self._is_full:
            self.damaged_roots.add(sitemap.root)
        else:
            self._is_full = True
            message = Message(
                "not read, nor any that is named later, as {:,} sitemaps were named before it",
                self._numbered,
                hint=" ({max_sitemaps})",
            )
            self._note_error(sitemap, FetchError(Reason.TOO_MANY_SITEMAPS, message))

    async def _give_up(self, sitemap: Sitemap, limit: FetchError) -> None:
        await self.aclose()  # Those that stay in the queue are downloaded again.
        others = self._queue.drop(self._guard.give_up(sitemap)) - 1
        unread = f"not read, nor {others:,} more" if others else "not read"
        message = Message("{}, as {}", unread, limit)
        self._note_error(sitemap, FetchError(limit.reason, message))
        if self.last_failure:  # One dead child among a thousand is not the cause.
            self.last_failure = FetchError(limit.reason, Message("{}: {}", sitemap.url, message))

    def _open(self, sitemap: Sitemap) -> SitemapBody:
        return Download(
            sitemap.url,
            self._fetcher,
            self._copies,
            obey_robots=sitemap.obey_robots,
            rewrites=self.rewrites,
            max_bytes=self._options.max_sitemap_bytes,
        )

    async def _read(self, result: SitemapResult) -> AsyncGenerator[list[UrlEntry]]:
        """Give the sitemap's pages and enqueue its children."""
        sitemap, known, named = result.sitemap, len(self._queue), self._numbered
        first = last = ""
        has_children = False
        async with contextlib.aclosing(self._parse(result)) as parsed:
            async for entries in parsed:
                pages, children = _set_children_aside(sitemap, entries)
                self._observer.on_entries(pages if sitemap.included else (), children)
                if children:
                    has_children = True
                    await self._enqueue_children(sitemap, children)
                    if excess := self._guard.check_width(len(self._queue) - known):
                        self._note_error(sitemap, excess)
                        break
                if not pages:
                    continue
                if not first and not sitemap.included:
                    self._stats.leave_out("sitemaps")
                first, last = first or pages[0].loc, pages[-1].loc
                if sitemap.included:
                    yield pages
        self._guard.record_children(sitemap, len(self._queue) - known)
        if first:
            self._guard.record_pages(sitemap, first, last)
            return
        # An index whose children the filters all left out is no sign of anything.
        if self._numbered > named or self._is_full or not has_children:
            self._guard.record_empty(sitemap, is_empty=not has_children)
        if len(self._queue) == known:
            self.empty_sitemaps.add(sitemap.url)
            self.roots_with_empty_children.add(sitemap.root)

    async def _parse(self, result: SitemapResult) -> AsyncGenerator[list[AnyEntry]]:
        sitemap, problems = result.sitemap, result.problems
        download = self._downloads[sitemap.url]
        while True:
            await download.begun()
            result.final_url, result.opening = download.final_url, b""
            self._observer.begin(result)
            parser = BatchParser(
                base_url=download.final_url,
                charset=download.charset,
                on_problem=lambda problem: problems.append(_without_passwords(problem)),
                max_bytes=self._options.max_sitemap_bytes,
                max_entries=self._options.max_sitemap_entries,
                max_url_length=self._options.max_url_length,
            )
            try:
                async for chunk in download.chunks():
                    result.opening += chunk[: OPENING_BYTES - len(result.opening)]
                    for entries in parser.batches(chunk):
                        result.format = parser.format
                        yield entries
                        await asyncio.sleep(0)
                    if parser.done:
                        break
                    self._observer.on_bytes(chunk)
                # Not reached if the body is truncated: a list's last line would be half a URL.
                if entries := parser.close():
                    result.format = parser.format
                    yield entries
            except Restarted:
                problems.clear()
                continue
            except NotASitemap as error:
                problems.clear()
                if may_be_challenge(download.head):
                    raise FetchError(
                        Reason.BLOCKED, "blocked by a bot challenge or firewall"
                    ) from error
                raise FetchError(Reason.NOT_A_SITEMAP, str(error)) from error
            finally:
                result.format, result.size = parser.format, parser.bytes_read
                if parser.format and not self.was_sitemap(sitemap.url):
                    self._queue.finish(sitemap.url, was_sitemap=True)
                    self._stats.summary.sitemaps += 1
                for problem in problems:
                    self._note(sitemap, msgspec.structs.replace(problem, url=sitemap.url))
            if not any(problem.lossy for problem in problems):
                download.keep_copy()
            return

    async def _enqueue_children(self, parent: Sitemap, children: list[AnyEntry]) -> None:
        obey_robots = parent.obey_robots or await self._is_allowed(parent.url)
        for child in children:
            url = without_credentials(child.loc)
            page = child if isinstance(child, UrlEntry) else None
            self._enqueue(
                Sitemap(
                    url,
                    parent.root,
                    parent.url,
                    parent.sort_key,
                    obey_robots,
                    parent.included,
                    page,
                )
            )

    async def _is_allowed(self, url: str) -> bool:
        """Rules that would forbid a named index cannot be meant for its children."""
        try:
            return await self._fetcher.allows(url)
        except FetchError:
            return True  # The children are then refused, each with the cause.

    def _note_error(self, sitemap: Sitemap, error: FetchError) -> None:
        self._note(sitemap, Problem(error.code, error.message, url=sitemap.url))

    def _note(self, sitemap: Sitemap, problem: Problem) -> None:
        if problem.lossy:
            self.damaged_roots.add(sitemap.root)
            self.damaged_sitemaps.add(sitemap.url)
        self._stats.add(problem)


def _set_children_aside(
    parent: Sitemap, entries: list[AnyEntry]
) -> tuple[list[UrlEntry], list[AnyEntry]]:
    pages: list[UrlEntry] = []
    children: list[AnyEntry] = []
    for entry in entries:
        entry.sitemap = parent.url
        # Some sites list their sitemaps as pages.
        if isinstance(entry, UrlEntry) and not (
            ".xml" in entry.loc and _SITEMAP_NAME.search(path_of(entry.loc))
        ):
            pages.append(entry)
        else:
            children.append(entry)
    return pages, children


def _without_passwords(problem: Problem) -> Problem:
    """The parser quotes what it could not read, and that may be a URL."""
    return msgspec.structs.replace(problem, message=_CREDENTIALS.sub("", problem.message))


def _is_page_after_all(sitemap: Sitemap, error: FetchError) -> bool:
    """A missing one counts as a lost sitemap only if it lay beside its root."""
    is_beside_root = sitemap.url.rpartition("/")[0] == sitemap.root.rpartition("/")[0]
    return error.reason in (Reason.NOT_A_SITEMAP, Reason.ROBOTS) or (
        error.reason == Reason.GONE and not is_beside_root
    )
