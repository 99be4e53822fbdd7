"""An audit's temporary tables. They identify a URL by its 64-bit `audit_key`."""

from sitecomb.store.scratch.audit.findings import CHILD_CAUSE, FindingGroup, FindingTable
from sitecomb.store.scratch.audit.links import LinkGraph
from sitecomb.store.scratch.audit.listings import (
    ListedUrl,
    ListingRow,
    Listings,
    SitemapRow,
    audit_key,
    link_key,
)
from sitecomb.store.scratch.audit.pages import CheckedPage, PageTable

__all__ = [
    "CHILD_CAUSE",
    "CheckedPage",
    "FindingGroup",
    "FindingTable",
    "LinkGraph",
    "ListedUrl",
    "ListingRow",
    "Listings",
    "PageTable",
    "SitemapRow",
    "audit_key",
    "link_key",
]
