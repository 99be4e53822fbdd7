"""Readings into the cache and out of it. A cache that fails costs speed, and never a call."""

import asyncio
import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, ParamSpec, TypeVar

import msgspec
import zstandard

from sitecomb.content import EXTRACTOR_VERSION
from sitecomb.core.errors import StoreError
from sitecomb.core.urls import origin_of, path_of
from sitecomb.mcp.budget import Record, length
from sitecomb.mcp.pages import Reader, Visit
from sitecomb.mcp.reading import PageResult
from sitecomb.mcp.service import ToolCall
from sitecomb.store.cache import CacheEntry

P = ParamSpec("P")
T = TypeVar("T")

CacheMode = Literal["disabled", "enabled", "read_only", "write_only", "bypass"]
CacheScope = Literal["public", "session"]

_PERSONAL = re.compile(
    r"(?<![a-z\d])(?:account|dashboard|billing|admin|settings|checkout|cart|profile|login|sign-?in)"
    r"(?![a-z\d])",
    re.IGNORECASE,
)
_SECRET = re.compile(r"(?:password|token|secret|api[ \\_-]{0,2}key)[\s*_`]*[:=]", re.IGNORECASE)


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode([EXTRACTOR_VERSION, *parts])).hexdigest()


def entry_of(key: str, url: str, reading: PageResult, *, searchable: bool) -> CacheEntry:
    packed = zstandard.compress(msgspec.msgpack.encode(reading))
    origin = origin_of(url)
    if searchable and origin:
        return CacheEntry(key, url, packed, origin.site, reading.title, reading.content)
    return CacheEntry(key, url, packed)


async def attempt(
    call: ToolCall, use: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T | None:
    """Use the cache, or tell the caller why not."""
    try:
        return await asyncio.to_thread(use, *args, **kwargs)
    except StoreError as error:
        call.note(f"Nothing was kept for later, as {error}.")
        return None


async def recall(call: ToolCall, key: str) -> tuple[PageResult, float] | None:
    """A reading, and when it was stored."""
    if found := await attempt(call, call.service.cache.get, key):
        return msgspec.msgpack.decode(zstandard.decompress(found[0]), type=PageResult), found[1]
    return None


async def _store(reader: Reader, key: str, url: str, reading: PageResult, *, shared: bool) -> bool:
    def put() -> bool:
        searchable = shared and reader.recipe.format != "structured"
        reader.call.service.cache.put([entry_of(key, url, reading, searchable=searchable)])
        return True

    return bool(await attempt(reader.call, put))


async def visit_and_keep(reader: Reader, url: str, *, reuse: bool = False) -> Visit:
    """Keep the page for `search_pages`, and for a later call that goes on where this one ends."""
    key = key_of(url, reader.recipe, reader.engine)
    if reuse and (kept := await recall(reader.call, key)):
        return Visit(url, kept[0])
    visit = await reader.visit(url)
    if isinstance(visit.outcome, PageResult):
        await _store(reader, key, url, visit.outcome, shared=True)
    return visit


@dataclass(frozen=True)
class CachePolicy:
    """The cache as a caller of `crawl_sitemap` controls it."""

    reader: Reader
    mode: CacheMode
    scope: CacheScope
    ttl_ms: float | None
    variant: object
    """The other arguments that tell one entry from another."""

    async def visit(self, url: str) -> Visit:
        if self.mode == "disabled":
            return await self.reader.visit(url)
        key, reads = self._key(url), self.mode in ("enabled", "read_only")
        said: Record = {"status": "miss" if reads else self.mode, "key": key, "scope": self.scope}
        if reads and (kept := await recall(self.reader.call, key)) and self._is_fresh(kept[1]):
            return Visit(url, kept[0], said | {"status": "hit", "hit": True} | _about(*kept))
        visit = await self.reader.visit(url)
        visit.cache = said | {"hit": False} | await self._write(visit)
        return visit

    def _key(self, url: str) -> str:
        owner = self.reader.call.client if self.scope == "session" else None
        return key_of(url, self.reader.recipe, self.reader.engine, self.scope, owner, self.variant)

    def _is_fresh(self, stored_at: float) -> bool:
        return self.ttl_ms is None or 1000 * (time.time() - stored_at) <= self.ttl_ms

    async def _write(self, visit: Visit) -> Record:
        url, reading = visit.url, visit.outcome
        if self.mode == "read_only" or not isinstance(reading, PageResult):
            return {"write": "disabled"}
        objection = self._objection(url, reading)
        shared = self.scope == "public"
        if objection or not await _store(self.reader, self._key(url), url, reading, shared=shared):
            return {"write": "skipped", "write_skipped_reason": objection or "cache-unavailable"}
        return {"write": "stored"} | _about(reading, time.time())

    def _objection(self, url: str, reading: PageResult) -> str | None:
        if self.scope == "session":
            return None if self.reader.call.client else "no-session"
        if _PERSONAL.search(f"{path_of(url)} {reading.title}"):
            return "auth-sensitive-url-or-title"
        if reading.asks_for_credentials or _SECRET.search(reading.content):
            return "auth-sensitive-content"
        return None


def _about(reading: PageResult, stored_at: float) -> Record:
    return {"createdAt": int(1000 * stored_at), "content_length": length(reading.content)}
