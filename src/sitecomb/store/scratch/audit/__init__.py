"""An audit's tables in the run's scratch file. A URL is known there by a 64-bit `key`."""

from sitecomb.store.scratch.audit.findings import CHILD_CAUSE, FindingGroup, FindingTable
from sitecomb.store.scratch.audit.links import Visit, Visits
from sitecomb.store.scratch.audit.listings import (
    ListedUrl,
    ListingRow,
    Listings,
    SitemapRow,
    audit_key,
)

__all__ = [
    "CHILD_CAUSE",
    "FindingGroup",
    "FindingTable",
    "ListedUrl",
    "ListingRow",
    "Listings",
    "SitemapRow",
    "Visit",
    "Visits",
    "audit_key",
]
