"""Chooses which pages of a site `search_pages` reads, when no store holds them."""

import asyncio
import math
import re
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from functools import partial

from sitecomb.core.urls import url_key
from sitecomb.discovery.discover import Discovery
from sitecomb.mcp.budget import Record
from sitecomb.mcp.pages import (
    ContentSpec,
    PageResult,
    PageSource,
    load_in_order,
    read_cache,
    search_index,
)
from sitecomb.mcp.ranking import rank_urls
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import SitemapUrls
from sitecomb.net.response import Response
from sitecomb.options.network import Engine
from sitecomb.pages.loader import Failure
from sitecomb.store.cache import CachedCopy, PageCache
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage

_MAX_URLS = 100_000  # Every round ranks them all.
_LISTING_SHARE = 0.4  # Of the call's time, so that some is left for the pages.
_PAGE_SHARE = 1 / 3  # Of the call's time, so that a page that hangs does not use it all.
_ROUNDS = 3
_CONCURRENCY = 3
# The link texts of such a page describe hundreds of other pages.
_INDEX_PAGE = re.compile(r"/(?:[\w-]+index|contents|toc|site-?map)(?:\.\w+|/)?$", re.IGNORECASE)
_MAX_INDEX_PAGES = 2  # They count towards `max_pages`, and seldom hold the answer.
_MAX_CACHED_MATCHES = 20  # Each is split into passages and scored.
_FRESH_SECONDS = 24 * 3600


class SiteSearch:
    """Gathers the pages to search. It reads in rounds, each guided by the link texts seen so far.

    The cache saves requests and adds matches, but never changes which pages the rounds read.
    The order comes from ranking, so every URL is in the frontier at depth 0.
    """

    def __init__(
        self, call: ToolCall, discovery: Discovery, query: str, max_pages: int, engine: Engine
    ) -> None:
        self.pages: dict[str, PageResult] = {}
        self.language = ""
        self.failure: Failure | None = None
        self._query, self._max_pages, self._engine = query, max_pages, engine
        self._call = call
        self._discovery, self._site, self._scope = discovery, discovery.site, discovery.scope
        self._frontier = Frontier(discovery.scratch)
        self._source = PageSource(
            call, discovery.fetcher, ContentSpec(), engine, self._scope.require_on_site
        )
        self._link_texts: dict[str, dict[str, None]] = {}
        """The distinct texts of the links to each page, by its `url_key`."""
        self._indexes = {search_index(self._site.start_url, engine)}
        self._cached: dict[str, CachedCopy] = {}
        self._failed: set[str] = set()
        self._fetched = 0
        self._has_sitemap = False

    async def list_pages(self) -> None:
        """Fill the frontier from the sitemaps, and find out which pages are cached."""
        call, listed = self._call, 0
        batches = SitemapUrls(call, self._discovery).batches()
        async with call.time_limit(_LISTING_SHARE), aclosing(batches):
            async for entries in batches:
                dates = ((e.loc, e.lastmod.timestamp() if e.lastmod else None) for e in entries)
                self._frontier.add_listed(
                    "", ((url, Listing(lastmod=date), Stage.WAITING) for url, date in dates)
                )
                self._indexes |= {search_index(e.loc, self._engine) for e in entries}
                if (listed := listed + len(entries)) >= _MAX_URLS:
                    call.note(f"Only the first {listed:,} listed URLs were considered.")
                    break
        self._has_sitemap = listed > 0
        if not self._has_sitemap:
            call.note("No sitemap lists pages here, so links were followed.")
        self._frontier.add([self._site.start_url], depth=0)
        for index in self._indexes:
            copies = await call.use_cache(partial(PageCache.searchable, index=index)) or {}
            self._cached |= {
                url: copy for url, copy in copies.items() if self._site.in_section(url)
            }

    async def read_likeliest(self) -> None:
        """The start page, the index pages that it links to, and then the best of each round."""
        query, max_pages = self._query, self._max_pages
        await self._read([self._site.start_url])
        waiting = set(map(url_key, self._frontier.waiting_urls(depth=0)))
        index_pages = [
            url for url in self._link_texts if url in waiting and _INDEX_PAGE.search(url)
        ]
        await self._read(index_pages[: min(_MAX_INDEX_PAGES, max_pages // _ROUNDS)])
        while (left := max_pages + 1 - self._frontier.count(Stage.TAKEN)) > 0:
            link_texts = {
                url: list(self._link_texts.get(url_key(url), ()))
                for url in self._frontier.waiting_urls(depth=0)
            }
            size = min(left, math.ceil(max_pages / _ROUNDS))
            urls = await self._call.service.compute(
                rank_urls, query, link_texts, size, self.language
            )
            if not urls or not await self._read(urls):
                break

    async def add_cached_matches(self) -> None:
        """Add the best matches among the pages that earlier calls cached."""
        self._frontier.add(self._cached, depth=0)
        for index in sorted(self._indexes):
            find = partial(PageCache.matching, index=index, query=self._query)
            matching = await self._call.use_cache(find) or []
            best = [url for url in matching if url in self._cached][:_MAX_CACHED_MATCHES]
            copies = {url: self._cached[url] for url in best}
            await self._read(best, needs_links=False)
            # If there was no time to fetch a page again, its old copy is better than none.
            done = set(map(url_key, [*self.pages, *self._failed]))
            for url, copy in copies.items():
                if url_key(url) not in done and (page := await self._read_copy(copy)):
                    self.pages[url], self._cached[url] = page, copy

    def coverage(self) -> Record:
        searched = set(map(url_key, [*self.pages, *self._cached]))
        return {
            "pages_known": self._frontier.count_queued(),
            "pages_searched": len(searched - set(map(url_key, self._failed))),
            "pages_fetched": self._fetched,
        }

    def fetched_at(self, url: str) -> float:
        return self._cached[url].stored_at if url in self._cached else time.time()

    async def _read(self, urls: Sequence[str], *, needs_links: bool = True) -> bool:
        """Read those that are still waiting. Returns whether there was time for them all."""
        taken = {candidate.url: candidate for candidate in self._frontier.take_urls(urls, depth=0)}
        expected = max(self._max_pages + 1, self._frontier.count(Stage.TAKEN))

        async def load(url: str) -> PageResult:
            return await self._fresh_copy(taken[url], needs_links) or await self._fetch(url)

        async with aclosing(load_in_order(self._call, taken, load, _CONCURRENCY)) as pages:
            async for page in pages:
                if page.failure:
                    await self._record_failure(page.url, page.failure)
                else:
                    self.pages[page.url] = page
                    self.language = self.language or page.language
                    if needs_links:
                        self._add_links(page)
                await self._call.progress(len(self.pages) + len(self._failed), expected, page.url)
        return all(url in self.pages or url in self._failed for url in taken)

    async def _fresh_copy(self, candidate: Candidate, needs_links: bool) -> PageResult | None:
        now, lastmod = time.time(), candidate.listing.lastmod if candidate.listing else None
        copy = self._cached.get(candidate.url)
        if not copy or copy.stored_at <= max(now - _FRESH_SECONDS, min(lastmod or 0, now)):
            return None
        page = await self._read_copy(copy)
        return None if page and needs_links and page.link_texts is None else page

    async def _read_copy(self, copy: CachedCopy) -> PageResult | None:
        page, _ = await read_cache(self._call, copy.key) or (None, None)
        is_rendered = page and page.engine == "cdp"
        return None if is_rendered and self._engine == "static" else page

    async def _fetch(self, url: str) -> PageResult:
        self._cached.pop(url, None)
        self._fetched += 1
        start_page, is_start = self._site.start_page, url_key(url) == url_key(self._site.start_url)
        prefetched = start_page if is_start and isinstance(start_page, Response) else None
        with suppress(TimeoutError):
            async with asyncio.timeout(_PAGE_SHARE * self._call.service.options.time_limit):
                return await self._source.load_and_cache(url, prefetched=prefetched)
        return PageResult.timed_out(url)

    def _add_links(self, page: PageResult) -> None:
        links = page.link_texts or {}
        for link, texts in links.items():
            self._link_texts.setdefault(url_key(link), {}).update(dict.fromkeys(texts))
        if not self._has_sitemap:
            self._frontier.add(filter(self._scope.wants_link, links), depth=0)

    async def _record_failure(self, url: str, failure: Failure) -> None:
        self.failure = failure
        self._failed.add(url)
        if url != self._site.start_url or not self._has_sitemap:
            self._call.stats.warning(failure.reason, failure.message, url)
        if failure.reason.removes_page:
            await self._call.use_cache(lambda cache: cache.unindex([url]))
