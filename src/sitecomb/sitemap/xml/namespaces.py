"""The namespaces and tags of sitemaps and feeds. Each known namespace has one fixed prefix."""

import re
from typing import NamedTuple

from sitecomb.sitemap.limits import Format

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


NATIVE = ""
"""The namespace of the document's root. Its tags have no prefix."""
FOREIGN = "?"
EXTENSIONS = ("image", "video", "news", "xhtml", "mobile")

# Any scheme, `www.`, version and trailing slash is accepted.
_KNOWN = re.compile(
    r"""(?:https?://)?(?:www\.)?(?:
        (?:sitemaps?\.org|google\.com)/schemas/sitemap
            (?:[-/](?:(?P<image>image)|(?P<video>video)|(?P<news>news)|(?P<mobile>mobile)))?
            (?:/[\d.]*)?(?:/[\w-]+\.xsd)?
      | (?P<xhtml>w3\.org/(?:1999/xhtml|tr/xhtml.*))
      | (?P<atom>w3\.org/2005/atom|purl\.org/atom/ns\#?)
      | (?P<dc>purl\.org/dc/elements/1\.1)
      | (?P<rss>purl\.org/rss/1\.0|my\.netscape\.com/rdf/simple/0\.9)
    )/?""",
    re.VERBOSE | re.IGNORECASE,
)

# Bindings are copied for each tag that declares any, so their number must be bounded.
_MAX_BINDINGS = 256

Bindings = dict[str, str]
"""From the prefixes that a document uses to ours."""


class TagSet(NamedTuple):
    """The tags that give a format its structure."""

    roots: frozenset[str]
    entries: frozenset[str]
    fields: frozenset[str]
    """The children of an entry that hold its own values."""
    blocks: frozenset[str]
    """The extensions, which are valid only directly inside an entry."""
    groups: frozenset[tuple[str, str]]
    """The parent and tag of each element that holds fields instead of text."""


SITEMAP = TagSet(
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
FEED = TagSet(
    roots=frozenset(("rss", "rdf", "feed")),
    entries=frozenset(("item", "entry")),
    fields=frozenset(("title", "link", "guid", "pubdate", "updated", "published")),
    blocks=frozenset(),
    groups=frozenset(),
)


def identify(uri: str) -> str:
    """Our prefix for a namespace."""
    found = _KNOWN.fullmatch(uri)
    if found:
        return found.lastgroup or NATIVE
    return FOREIGN if uri else NATIVE


def declared(attributes: dict[str, str]) -> dict[str, str]:
    """The URIs that a tag binds, by prefix."""
    return {
        name[len("xmlns:") :]: uri
        for name, uri in attributes.items()
        if name == "xmlns" or name.startswith("xmlns:")
    }


def bind(bindings: Bindings, uris: dict[str, str], native_uri: str) -> Bindings:
    """The bindings inside a tag that declares `uris`."""
    kept = bindings if len(bindings) < _MAX_BINDINGS else {"": bindings[""]}
    return kept | {
        prefix: NATIVE if uri == native_uri else identify(uri) for prefix, uri in uris.items()
    }


def guess(bindings: Bindings, prefix: str, *, is_root: bool) -> Bindings:
    """Bind a prefix that was never declared to what it usually means.

    The bindings are changed in place, so that the problem is reported only once.
    """
    if len(bindings) >= _MAX_BINDINGS:
        bindings = {"": bindings[""]}
    usual = prefix if prefix in (*EXTENSIONS, "atom", "dc") else FOREIGN
    bindings[prefix] = NATIVE if is_root else usual
    return bindings
