"""Turn a website into clean, current data, sitemaps first."""

import importlib
from typing import TYPE_CHECKING

from sitecomb.version import __version__ as __version__

__all__ = [
    "Alternate",
    "AuditSummary",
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
    "Problem",
    "SitecombError",
    "SitemapEntry",
    "SitemapError",
    "SitemapParser",
    "SitemapWarning",
    "StoreError",
    "Summary",
    "UrlEntry",
    "Video",
    "aaudit",
    "acrawl",
    "audit",
    "aurls",
    "changes",
    "crawl",
    "entries",
    "export",
    "extract",
    "search",
    "urls",
]

# Each loads on first use, so a program pays only for the parts that it needs.
_HOMES = {
    "auditor.records": ("AuditSummary", "Finding"),
    "content": ("Extraction", "extract"),
    "errors": (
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
    "live": ("aaudit", "acrawl", "audit", "aurls", "crawl", "urls"),
    "problems": ("Problem",),
    "records": ("Hit", "Page", "Summary"),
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
    "stored": ("changes", "export", "search"),
}

if TYPE_CHECKING:
    from sitecomb.auditor.records import AuditSummary, Finding
    from sitecomb.content import Extraction, extract
    from sitecomb.errors import (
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
    from sitecomb.live import aaudit, acrawl, audit, aurls, crawl, urls
    from sitecomb.problems import Problem
    from sitecomb.records import Hit, Page, Summary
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
    from sitecomb.stored import changes, export, search
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                value = getattr(importlib.import_module(f"sitecomb.{module}"), name)
                return globals().setdefault(name, value)
        raise AttributeError(f"module 'sitecomb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
