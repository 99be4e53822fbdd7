"""Bytes to entries: sitemaps, sitemap indexes, URL lists, RSS and Atom. No network.

  sources -> compression -> charsets -> sniffing -+-> textlist ---------------------+-> entries
                                                  +-> xmlreader -+-> regular -------+
                                                                 +-> scanner, tree -+

`pipeline` joins the stages. Each pulls from the one before it, and only when it has used up what
it has. So memory is flat, and a problem is reported after the entries that lie before it.
"""

from sitecomb.sitemap.dates import parse_date
from sitecomb.sitemap.entry import AnyEntry, SitemapEntry, UrlEntry
from sitecomb.sitemap.extensions import (
    Alternate,
    Image,
    News,
    Price,
    Restriction,
    Segment,
    TvShow,
    Video,
    VideoId,
)
from sitecomb.sitemap.parser import SitemapParser, entries

__all__ = [
    "Alternate",
    "AnyEntry",
    "Image",
    "News",
    "Price",
    "Restriction",
    "Segment",
    "SitemapEntry",
    "SitemapParser",
    "TvShow",
    "UrlEntry",
    "Video",
    "VideoId",
    "entries",
    "parse_date",
]
