"""An audit's tables in the run's scratch file. A URL is known there by a 64-bit `key`."""

from sitecomb.store.audit.findings import OF_CHILD, Alike, FindingRows
from sitecomb.store.audit.listings import Listing, Listings, SitemapRow
from sitecomb.store.audit.visits import Visit, Visits

__all__ = [
    "OF_CHILD",
    "Alike",
    "FindingRows",
    "Listing",
    "Listings",
    "SitemapRow",
    "Visit",
    "Visits",
]
