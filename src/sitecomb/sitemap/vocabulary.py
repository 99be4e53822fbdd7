"""Which tags mean what, in a sitemap and in a feed."""

from typing import NamedTuple

from sitecomb.sitemap.settings import Format

FORMAT_OF_ROOT: dict[str, Format] = {
    "urlset": "urlset",
    "sitemapindex": "sitemapindex",
    "rss": "rss",
    "rdf": "rss",
    "feed": "atom",
}
ENTRY_OF_ROOT = {"urlset": "url", "sitemapindex": "sitemap"}
ITEM_OF_PARENT = {"channel": "item", "feed": "entry"}

# HTML leaks into warnings and descriptions, and these of its tags have no end.
VOID = frozenset(("br", "hr", "img", "input", "meta", "wbr"))


class Vocabulary(NamedTuple):
    roots: frozenset[str]
    entries: frozenset[str]
    fields: frozenset[str]
    """The children of an entry that hold its own values."""
    blocks: frozenset[str]
    """The extensions, which stand only directly in an entry."""
    groups: frozenset[tuple[str, str]]
    """Each element that holds fields and no text of its own, after the tag of its parent."""


SITEMAP = Vocabulary(
    roots=frozenset(ENTRY_OF_ROOT),
    entries=frozenset(ENTRY_OF_ROOT.values()),
    fields=frozenset(("loc", "lastmod", "changefreq", "priority")),
    blocks=frozenset(("image:image", "video:video", "news:news", "xhtml:link")),
    groups=frozenset(
        (
            ("url", "image:image"),
            ("url", "video:video"),
            ("url", "news:news"),
            ("video:video", "video:tvshow"),
            ("news:news", "news:publication"),
        )
    ),
)
FEED = Vocabulary(
    roots=frozenset(("rss", "rdf", "feed")),
    entries=frozenset(("item", "entry")),
    fields=frozenset(("title", "link", "guid", "pubdate", "updated", "published")),
    blocks=frozenset(),
    groups=frozenset(),
)
