"""Turn a website into clean, current data, sitemaps first."""

import importlib
from typing import TYPE_CHECKING

from sitecomb.version import __version__ as __version__

__all__ = [
    "Alternate",
    "AsyncAudit",
    "AsyncStream",
    "Audit",
    "AuditSummary",
    "Chunk",
    "ChunkFeed",
    "Difference",
    "ExtractError",
    "Extraction",
    "FetchError",
    "Finding",
    "Hit",
    "Image",
    "News",
    "NotASitemap",
    "NothingToTake",
    "OptionsError",
    "OutputError",
    "Page",
    "PageVersion",
    "Problem",
    "Run",
    "SitecombError",
    "SitemapEntry",
    "SitemapError",
    "SitemapParser",
    "SitemapWarning",
    "StoreError",
    "Stream",
    "Summary",
    "UrlEntry",
    "Video",
    "aaudit",
    "acrawl",
    "audit",
    "aurls",
    "changes",
    "chunks",
    "crawl",
    "entries",
    "export",
    "extract",
    "history",
    "runs",
    "search",
    "urls",
]

# Each loads on first use, so a program pays only for the parts that it needs.
_HOMES = {
    "auditor.findings": ("AuditSummary", "Finding"),
    "content.extraction": ("Extraction", "extract"),
    "core.errors": (
        "ExtractError",
        "FetchError",
        "NotASitemap",
        "NothingToTake",
        "OptionsError",
        "OutputError",
        "SitecombError",
        "SitemapError",
        "SitemapWarning",
        "StoreError",
    ),
    "api.chunking": ("ChunkFeed", "chunks"),
    "api.iterators": ("AsyncStream", "Stream"),
    "api.crawling": ("AsyncAudit", "Audit", "aaudit", "acrawl", "audit", "aurls", "crawl", "urls"),
    "core.problems": ("Problem",),
    "core.records": ("Chunk", "Difference", "Hit", "Page", "PageVersion", "Run", "Summary"),
    "sitemap": (
        "Alternate",
        "Image",
        "News",
        "SitemapEntry",
        "SitemapParser",
        "UrlEntry",
        "Video",
        "entries",
    ),
    "api.history": ("history", "runs"),
    "api.querying": ("changes", "export", "search"),
}

if TYPE_CHECKING:
    from sitecomb.api.chunking import ChunkFeed, chunks
    from sitecomb.api.crawling import AsyncAudit, Audit, aaudit, acrawl, audit, aurls, crawl, urls
    from sitecomb.api.history import history, runs
    from sitecomb.api.iterators import AsyncStream, Stream
    from sitecomb.api.querying import changes, export, search
    from sitecomb.auditor.findings import AuditSummary, Finding
    from sitecomb.content.extraction import Extraction, extract
    from sitecomb.core.errors import (
        ExtractError,
        FetchError,
        NotASitemap,
        NothingToTake,
        OptionsError,
        OutputError,
        SitecombError,
        SitemapError,
        SitemapWarning,
        StoreError,
    )
    from sitecomb.core.problems import Problem
    from sitecomb.core.records import Chunk, Difference, Hit, Page, PageVersion, Run, Summary
    from sitecomb.sitemap import (
        Alternate,
        Image,
        News,
        SitemapEntry,
        SitemapParser,
        UrlEntry,
        Video,
        entries,
    )
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                value = getattr(importlib.import_module(f"sitecomb.{module}"), name)
                return globals().setdefault(name, value)
        raise AttributeError(f"module 'sitecomb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
