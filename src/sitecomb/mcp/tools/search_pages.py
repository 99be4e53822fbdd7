"""search_pages: an answer from a site that has not been crawled."""

import asyncio
import math
import re
import time
from collections.abc import Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import origin_of, url_key
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp import budget
from sitecomb.mcp.arguments import (
    REQUIRED,
    EngineArguments,
    count,
    offset_argument,
    short_text,
)
from sitecomb.mcp.budget import Record, clip
from sitecomb.mcp.caching import attempt, recall, visit_and_keep
from sitecomb.mcp.page_list import MAX_TITLE_LENGTH
from sitecomb.mcp.pages import Reader, Visit, in_order, too_slow
from sitecomb.mcp.ranking import PageMatch, PageText, best_matches, rank_urls
from sitecomb.mcp.reading import ContentSpec, PageResult
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import SitemapListing, open_sitemaps
from sitecomb.mcp.tools.tool import tool
from sitecomb.options.fields import option
from sitecomb.store.cache import CachedCopy

_MAX_URLS = 100_000
_LISTING_SHARE = 0.4
"""Of the call's time, so that some is left for the pages."""
_ROUNDS = 3
_PAGE_SHARE = 1 / 3
"""Of the call's time, so that one page that hangs does not cost the search."""
# Such a page says in a few words what hundreds of others are about.
_INDEX_PAGE = re.compile(r"/(?:[\w-]+index|contents|toc|site-?map)(?:\.\w+|/)?$", re.IGNORECASE)
_MAX_INDEX_PAGES = 2
_AT_ONCE = 3
_FROM_THE_CACHE = 20
_FRESH_SECONDS = 24 * 3600
_PASSAGE_ROOM = 3000


def _question(value: object) -> str:
    if not re.search(r"[^\W_]", question := short_text(value)):
        raise ValueError("is required, and must have a word in it")
    return question


@dataclass(frozen=True, kw_only=True)
class SearchPagesArguments(EngineArguments):
    query: str = option(REQUIRED, _question, "A question or keywords, in the site's own terms.")
    max_pages: int = option(15, count(1, 100), "How many of the likeliest pages to read.")
    limit: int = option(5, count(1), "The most pages to return.")
    offset: int = offset_argument()


@tool(SearchPagesArguments)
async def search_pages(arguments: SearchPagesArguments, call: ToolCall) -> Record:
    """Find the passages of a site that answer a question, with no crawl first. It reads the pages
    whose URLs and links look likeliest, and searches them with all that it has stored of the site.
    Use it first for any question about a site. Do not use it to prove that a site lacks something,
    as it seldom sees every page, or to search the web.
    """
    async with open_sitemaps(call, SeedUrl.parse(arguments.url)) as sitemaps:
        hunt = SiteSearch(arguments, call, sitemaps)
        await hunt.list_pages()
        await hunt.read_likeliest()
        await hunt.recall_matching()
    if not hunt.pages and hunt.failure:
        raise hunt.failure
    # Two URLs with one text, such as / and /index.html, are one result.
    by_text = {page.content: (url, page.title) for url, page in hunt.pages.items()}
    documents = [PageText(url, title, text) for text, (url, title) in by_text.items()]
    matches = await call.service.compute(best_matches, arguments.query, documents, hunt.language)

    summary = hunt.coverage() | {"matching_pages": len(matches)}
    if summary["pages_searched"] < summary["pages_known"]:
        call.note(
            f"{summary['pages_searched']:,} of {summary['pages_known']:,} pages were searched."
            " If the answer is missing, try other words, a section as url, or a higher max_pages."
        )
    if call.is_out_of_time:
        call.note("Time ran short; the same call again gets further.")
    chosen = matches[arguments.offset :][: arguments.limit]
    records = (_record(match, hunt.fetched_at(match.url)) for match in chosen)
    result: Record = {"summary": summary}
    result["results"] = budget.fit(records, budget.room_left(result | call.notes()))
    if (end := arguments.offset + len(result["results"])) < len(matches):
        result["next_offset"] = end
        call.note(f"For lesser matches, repeat the call with offset={end}.")
    return result | call.notes()


def _record(match: PageMatch, fetched_at: float) -> Record:
    return {
        "url": match.url,
        "title": clip(match.title, MAX_TITLE_LENGTH),
        "score": round(match.score, 3),
        "fetched_at": datetime.fromtimestamp(fetched_at, UTC).isoformat(timespec="seconds"),
        "passages": [
            {
                "heading": clip(e.heading, MAX_TITLE_LENGTH),
                "text": budget.cut(e.source, _PASSAGE_ROOM),
            }
            for e in match.passages
        ],
    }


class SiteSearch:
    """Reads in rounds, since the links of one round's pages say what other pages are about."""

    def __init__(
        self, arguments: SearchPagesArguments, call: ToolCall, sitemaps: SitemapListing
    ) -> None:
        self.pages: dict[str, PageResult] = {}
        self.language = ""
        self.failure: FetchError | None = None
        self._arguments = arguments
        self._call = call
        self._sitemaps = sitemaps
        self._reader = Reader(
            call, sitemaps.fetcher, ContentSpec(), arguments.engine, sitemaps.scope.require_on_site
        )
        self._urls: dict[str, str] = {}
        """Every page that is known of, by its key."""
        self._labels: dict[str, dict[str, None]] = {}
        self._lastmods: dict[str, float] = {}
        self._stored: dict[str, CachedCopy] = {}
        self._tried: set[str] = set()
        self._fetched = 0
        self._has_sitemap = False

    async def list_pages(self) -> None:
        call, site = self._call, self._sitemaps.site
        async with call.time_limit(_LISTING_SHARE), aclosing(self._sitemaps.batches()) as batches:
            async for entries in batches:
                self._urls |= {url_key(entry.loc): entry.loc for entry in entries}
                self._lastmods |= {e.loc: e.lastmod.timestamp() for e in entries if e.lastmod}
                if len(self._urls) >= _MAX_URLS:
                    call.note(f"Only the first {len(self._urls):,} listed URLs were considered.")
                    break
        self._has_sitemap = bool(self._urls)
        if not self._has_sitemap:
            call.note("No sitemap lists pages here, so links were followed.")
        self._urls.setdefault(url_key(site.start_url), site.start_url)
        for name in self._site_names():
            stored = await attempt(call, call.service.cache.searchable, name) or {}
            self._stored |= {url: entry for url, entry in stored.items() if site.in_section(url)}

    async def read_likeliest(self) -> None:
        asked, start = self._arguments, self._urls[url_key(self._sitemaps.site.start_url)]
        await self._read([start])
        linked = (self._urls[key] for key in self._labels if key in self._urls)
        indexes = [url for url in linked if url != start and _INDEX_PAGE.search(url)]
        await self._read(indexes[: min(_MAX_INDEX_PAGES, asked.max_pages // _ROUNDS)])
        while (left := asked.max_pages + 1 - len(self._tried)) > 0:
            labels = {
                url: list(self._labels.get(key, ()))
                for key, url in self._urls.items()
                if url not in self._tried
            }
            size = min(left, math.ceil(asked.max_pages / _ROUNDS))
            urls = await self._call.service.compute(
                rank_urls, asked.query, labels, size, self.language
            )
            if not urls or not await self._read(urls):
                break

    async def recall_matching(self) -> None:
        """Add the best of what earlier calls have stored."""
        cache, query = self._call.service.cache, self._arguments.query
        for name in self._site_names():
            matching = await attempt(self._call, cache.matching, name, query) or []
            best = [url for url in matching if url in self._stored][:_FROM_THE_CACHE]
            await self._read([url for url in best if url not in self._tried])
            # With no time left to ask the site, an old copy is better than none.
            for url in (self._stored.keys() & best) - self._tried:
                if kept := await recall(self._call, self._stored[url].key):
                    self._take(url, kept[0])

    def coverage(self) -> Record:
        searched = set(map(url_key, [*self.pages, *self._stored]))
        failed = set(map(url_key, self._tried - self.pages.keys()))
        return {
            "pages_known": len(self._urls.keys() | searched),
            "pages_searched": len(searched - failed),
            "pages_fetched": self._fetched,
        }

    def fetched_at(self, url: str) -> float:
        return self._stored[url].stored_at if url in self._stored else time.time()

    def _site_names(self) -> Iterable[str]:
        return {origin.site for origin in map(origin_of, self._urls.values()) if origin}

    async def _read(self, urls: list[str]) -> bool:
        """Returns whether there was time for them all."""
        expected = max(self._arguments.max_pages + 1, len(self._tried) + len(urls))
        async with aclosing(in_order(self._call, urls, self._visit, _AT_ONCE)) as visits:
            async for visit in visits:
                self._tried.add(visit.url)
                if isinstance(visit.outcome, PageResult):
                    self._take(visit.url, visit.outcome)
                else:
                    await self._give_up(visit.url, visit.outcome)
                await self._call.progress(len(self._tried), expected, visit.url)
        return self._tried.issuperset(urls)

    async def _visit(self, url: str) -> Visit:
        stale_until = max(
            time.time() - _FRESH_SECONDS, min(self._lastmods.get(url, 0), time.time())
        )
        stored = self._stored.get(url)
        if (
            stored
            and stored.stored_at > stale_until
            and (kept := await recall(self._call, stored.key))
            and (self._reader.engine != "cdp" or kept[0].engine == "cdp")
        ):
            return Visit(url, kept[0])
        self._stored.pop(url, None)
        self._fetched += 1
        with suppress(TimeoutError):
            async with asyncio.timeout(_PAGE_SHARE * self._call.service.options.time_limit):
                return await visit_and_keep(self._reader, url)
        return too_slow(url)

    def _take(self, url: str, page: PageResult) -> None:
        self.language = self.language or page.language
        self.pages[url] = page
        for link, labels in page.links.items():
            key = url_key(link)
            if not self._has_sitemap and self._sitemaps.scope.wants_link(link):
                self._urls.setdefault(key, link)
            self._labels.setdefault(key, {}).update(dict.fromkeys(labels))

    async def _give_up(self, url: str, error: FetchError) -> None:
        self.failure = error
        if url != self._sitemaps.site.start_url or not self._has_sitemap:
            self._call.stats.warning(error.code, error.message, url)
        if error.reason in (Reason.GONE, Reason.ROBOTS) and (origin := origin_of(url)):
            await attempt(self._call, self._call.service.cache.withdraw, origin.site, [url])
