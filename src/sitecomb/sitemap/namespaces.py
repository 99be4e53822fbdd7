"""Namespaces: from the URIs met in the wild to the one prefix by which we know each."""

import re

NATIVE = ""
"""The vocabulary of the document's root. Its tags have no prefix."""
FOREIGN = "?"
EXTENSIONS = ("image", "video", "news", "xhtml", "mobile")

# Any scheme, `www.`, version and trailing slash will do.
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

    The bindings are changed in place, so that the fault is met once and not in every entry.
    """
    if len(bindings) >= _MAX_BINDINGS:
        bindings = {"": bindings[""]}
    usual = prefix if prefix in (*EXTENSIONS, "atom", "dc") else FOREIGN
    bindings[prefix] = NATIVE if is_root else usual
    return bindings
