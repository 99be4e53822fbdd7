"""Bytes to entries: sitemaps, sitemap indexes, URL lists, RSS and Atom. No network.

  sources -> charsets -+-> url_list -------------------------------------+-> entries
                       +-> xml.reader -+-> xml.fastpath -----------------+
                                       +-> xml.tokenizer, tree, builder -+

`parser` connects the stages. Each reads from the one before it only when it needs more input. So
memory stays constant, and a problem is reported after the entries that come before it.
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
