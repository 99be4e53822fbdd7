"""Loads pages with OpenChrome's default engine and its cache policy."""

import functools
import re
import time

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Front, spell
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import path_of
from sitecomb.mcp.budget import Record, js_length
from sitecomb.mcp.openchrome.arguments import CrawlSitemapArguments
from sitecomb.mcp.pages import (
    ContentSpec,
    PageResult,
    PageSource,
    cache_key,
    read_cache,
    write_cache,
)
from sitecomb.mcp.sanitize import sanitize
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import UrlSource
from sitecomb.pages.loader import Failure

_ARIA_HIDDEN = ("[aria-hidden=true i]",)
_PERSONAL = re.compile(
    r"(?<![a-z\d])(?:account|dashboard|billing|admin|settings|checkout|cart|profile|login|sign-?in)"
    r"(?![a-z\d])",
    re.IGNORECASE,
)
_SECRET = re.compile(r"(?:password|token|secret|api[ \\_-]{0,2}key)[\s*_`]*[:=]", re.IGNORECASE)


class OpenChromeLoader:
    """Loads the pages of one `crawl_sitemap` call.

    `search_pages` never sees what it caches, as none of its formats is sitecomb's main content.
    """

    def __init__(self, arguments: CrawlSitemapArguments, call: ToolCall, urls: UrlSource) -> None:
        self.cache_reports: dict[str, Record] = {}
        """The `cache` key of each page's record, by URL."""
        self._arguments = arguments
        self._call = call
        self._new_source = functools.partial(
            PageSource,
            call,
            urls.fetcher,
            ContentSpec.from_arguments(arguments, drop=_ARIA_HIDDEN),
            on_redirect=urls.scope.require_on_site,
        )
        try:
            self._source = self._new_source(arguments.engine or "cdp")
        except FetchError as error:
            if not self._fall_back(Failure.from_error(error)):
                raise

    async def load(self, url: str) -> PageResult:
        mode = self._arguments.cache_mode
        if mode == "disabled":
            return await self._fetch(url)
        key, reads = self._key(url), mode in ("enabled", "read_only")
        report = {
            "status": "miss" if reads else mode,
            "key": key,
            "scope": self._arguments.cache_scope,
            "hit": False,
        }
        if reads and (cached := await read_cache(self._call, key)) and self._is_fresh(cached[1]):
            self.cache_reports[url] = (
                report | {"status": "hit", "hit": True} | self._details(*cached)
            )
            return cached[0]
        page = await self._fetch(url)
        self.cache_reports[url] = report | await self._write(page)
        return page

    async def _fetch(self, url: str) -> PageResult:
        # OpenChrome's static engine rejects every short page.
        page = await self._source.load(url, accept_short=False)
        if page.failure and self._fall_back(page.failure):
            return await self._source.load(url, accept_short=False)
        return page

    def _fall_back(self, failure: Failure) -> bool:
        """Switch to the static engine, if the browser is missing and the caller named no engine."""
        if failure.reason != Reason.NO_BROWSER or self._arguments.engine:
            return False
        cause = spell(failure.message, Front.MCP)
        self._call.note(f"Pages were fetched statically, without Chrome: {cause}.")
        self._source = self._new_source("static")
        return True

    def _key(self, url: str) -> str:
        arguments, source = self._arguments, self._source
        owner = self._call.client if arguments.cache_scope == "session" else None
        shape = [arguments.filter, arguments.return_raw, arguments.return_fit]
        if arguments.output_format == "markdown-clean":
            is_bm25 = arguments.content_filter == "bm25"
            shape += [arguments.content_filter, arguments.query if is_bm25 else None]
        url = source.with_keys(url)
        return cache_key(url, source.spec, source.engine, arguments.cache_scope, owner, shape)

    def _is_fresh(self, stored_at: float) -> bool:
        ttl_ms = self._arguments.cache_ttl_ms
        return ttl_ms is None or 1000 * (time.time() - stored_at) <= ttl_ms

    async def _write(self, page: PageResult) -> Record:
        if self._arguments.cache_mode == "read_only" or page.failure or page.stored_at:
            return {"write": "disabled"}
        reason = self._skip_reason(page)
        if reason or not await write_cache(self._call, self._key(page.url), page):
            return {"write": "skipped", "write_skipped_reason": reason or "cache-unavailable"}
        return {"write": "stored"} | self._details(page, time.time())

    def _skip_reason(self, page: PageResult) -> str | None:
        if self._arguments.cache_scope == "session":
            return None if self._call.client else "no-session"
        if _PERSONAL.search(f"{path_of(page.url)} {page.title}"):
            return "auth-sensitive-url-or-title"
        if page.has_credential_input or _SECRET.search(page.content):
            return "auth-sensitive-content"
        return None

    def _details(self, page: PageResult, stored_at: float) -> Record:
        content = page.content
        if self._arguments.output_format == "markdown-clean":  # Clients see it sanitized.
            content = str(sanitize(page.title, content)[1])
        return {"createdAt": int(1000 * stored_at), "content_length": js_length(content)}
