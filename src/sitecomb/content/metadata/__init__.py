"""A page's metadata: what it states for machines, and what it shows to readers."""

from typing import Any

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.html.metadata import PageHead
from sitecomb.content.metadata.author import find_author
from sitecomb.content.metadata.byline import Byline
from sitecomb.content.metadata.dates import to_iso
from sitecomb.content.metadata.headline import find_headline
from sitecomb.content.metadata.published import as_written, find_published
from sitecomb.content.metadata.stated import Statements
from sitecomb.content.robots import usage_of_head
from sitecomb.core.resolver import Resolver

__all__ = ["read_metadata"]

# The names of <meta> elements, the most trusted first.
_DESCRIPTION = ("description", "og:description", "twitter:description", "dc.description")
_MODIFIED = (
    *("article:modified_time", "datemodified", "og:updated_time"),
    *("dcterms.modified", "last-modified"),
)


def read_metadata(tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> dict[str, Any]:
    """A JSON-ready dict, with a key for each value that the page has."""
    canonical = head.canonical and resolver.target(head.canonical)
    stated = Statements(tree, head, resolver.absolute("") or canonical)
    headline = find_headline(tree, stated)
    byline = Byline(tree, headline.node)
    updates = (*stated.values("dateModified"), *stated.meta(*_MODIFIED))
    in_iso = (to_iso(value, stated.language) for value in updates)
    modified = next(filter(None, in_iso), "")
    published = find_published(stated, byline, modified, tree.raw_html)
    robots = ",".join(head.meta.get("robots", ())).lower().split(",")
    metadata = {
        "headline": headline.text,
        "description": head.first(*_DESCRIPTION) or stated.description,
        "language": stated.language,
        "canonical": canonical,
        "author": find_author(stated, byline, is_dated=bool(published)),
        "published": published,
        "modified": modified or as_written(updates),
        "robots": list(dict.fromkeys(filter(None, map(str.strip, robots)))),
        "usage": usage_of_head(head),
        "open_graph": {
            name[3:]: values[0] for name, values in head.meta.items() if name.startswith("og:")
        },
        "json_ld": head.json_ld,
    }
    return {key: value for key, value in metadata.items() if value}
