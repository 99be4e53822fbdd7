"""A page's metadata, from <title>, <meta>, <link> and JSON-LD."""

import html
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html import jsonld
from sitecomb.core.resolver import Resolver

# The names of <meta> elements, the most trusted first.
_DESCRIPTION = ("description", "og:description", "twitter:description", "dc.description")
_LANGUAGE = ("content-language", "language", "dc.language", "og:locale")
_AUTHOR = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
_PUBLISHED = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date"),
    *("dcterms.issued", "dcterms.created", "dc.date.issued", "dc.date", "pubdate", "date"),
)
_MODIFIED = (
    *("article:modified_time", "datemodified", "og:updated_time"),
    *("dcterms.modified", "last-modified"),
)
# Types of items that a page mentions, whose authors and dates are not its own.
_NOT_THE_PAGE = ("Review", "Comment", "ImageObject", "WebSite", "Organization", "Person")


class PageHead(Struct):
    """The elements that describe a page, wherever in it the parser put them."""

    title: str = ""
    language: str = ""
    base: str | None = None
    canonical: str = ""
    meta: dict[str, list[str]] = {}
    """The contents of <meta> elements, by lower-cased name, property or http-equiv."""
    json_ld: list[dict[str, Any]] = []

    def first(self, *names: str) -> str:
        return next((self.meta[name][0] for name in names if name in self.meta), "")


def read_head(tree: LexborHTMLParser) -> PageHead:
    scripts = []
    head = PageHead()
    if root := tree.root:
        head.language = (root.attrs.get("lang") or root.attrs.get("xml:lang") or "").strip()
    for node in tree.css("meta, title, base, link, script"):
        tag, attributes = node.tag, node.attrs
        if tag == "meta":
            _add_meta(head, node.attributes)
        elif tag == "script":
            if "ld+json" in attributes.sget("type").lower():
                scripts.append(node.text())
        elif tag == "link":
            if not head.canonical and "canonical" in attributes.sget("rel").lower().split():
                head.canonical = attributes.sget("href")
        elif tag == "base":
            if head.base is None:
                head.base = attributes.get("href")
        elif not head.title and not _is_svg_title(node):
            head.title = _one_line(node.text())
    head.json_ld += jsonld.read_all(scripts)
    return head


def metadata_of(head: PageHead, title: str, resolver: Resolver) -> dict[str, Any]:
    """A JSON-ready dict, with a key for each value that the page has."""
    items = list(jsonld.top_level_items(head.json_ld))
    own = [item for item in items if item.get("@type") not in _NOT_THE_PAGE]
    robots = ",".join(head.meta.get("robots", ())).lower().split(",")
    metadata = {
        "title": title,
        "description": head.first(*_DESCRIPTION) or _stated(own, "description"),
        "language": language_of(head),
        "canonical": head.canonical and resolver.target(head.canonical),
        "author": ", ".join(dict.fromkeys(_authors(own, items))) or _meta_author(head),
        "published": _stated(own, "datePublished") or head.first(*_PUBLISHED),
        "modified": _stated(own, "dateModified") or head.first(*_MODIFIED),
        "robots": list(dict.fromkeys(filter(None, map(str.strip, robots)))),
        "open_graph": {
            name[3:]: values[0] for name, values in head.meta.items() if name.startswith("og:")
        },
        "json_ld": head.json_ld,
    }
    return {key: value for key, value in metadata.items() if value}


def language_of(head: PageHead) -> str:
    return head.language or head.first(*_LANGUAGE).replace("_", "-")


def _add_meta(head: PageHead, attributes: dict[str, str | None]) -> None:
    if content := _one_line(attributes.get("content") or ""):
        for key in ("name", "property", "http-equiv", "itemprop"):
            name = (attributes.get(key) or "").strip().lower()
            # Microdata describes every product and comment; only its dates tend to be the page's.
            if name and (key != "itemprop" or name.startswith("date")):
                head.meta.setdefault(name, []).append(content)


def _is_svg_title(title: LexborNode) -> bool:
    parent = title.parent
    return parent is not None and parent.tag not in ("head", "body", "div")


def _stated(items: list[dict[str, Any]], key: str) -> str:
    values = (item.get(key) for item in items)
    return next((_one_line(html.unescape(v)) for v in values if v and isinstance(v, str)), "")


def _authors(own: list[dict[str, Any]], items: list[dict[str, Any]]) -> Iterator[str]:
    by_id = {str(item["@id"]): item for item in items if "@id" in item}
    authors = next((item["author"] for item in own if item.get("author")), None)
    for author in jsonld.as_list(authors):
        if isinstance(author, dict):
            author = author.get("name") or by_id.get(str(author.get("@id")), {}).get("name")
        if isinstance(author, str) and _is_name(author):
            yield _one_line(html.unescape(author))


def _meta_author(head: PageHead) -> str:
    return next(filter(_is_name, map(head.first, _AUTHOR)), "")


def _is_name(author: str) -> bool:
    return bool(author.strip()) and not author.startswith(("http://", "https://"))


def _one_line(text: str) -> str:
    return " ".join(text.split())
