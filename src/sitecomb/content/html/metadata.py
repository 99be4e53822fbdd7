"""What a page says in <title>, <meta>, <link> and JSON-LD."""

from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html import jsonld
from sitecomb.content.html.nodes import one_line

_ELEMENTS = "meta[content], title, base, link[rel~=canonical i], script[type*='ld+json' i]"
# The names of <meta> elements, the most trusted first.
_LANGUAGE = ("content-language", "language", "dc.language", "og:locale")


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
    for node in tree.css(_ELEMENTS):
        tag = node.tag
        if tag == "meta":
            _add_meta(head, node.attributes)
        elif tag == "script":
            scripts.append(node.text())
        elif tag == "link":
            head.canonical = head.canonical or node.attrs.sget("href")
        elif tag == "base":
            if head.base is None:
                head.base = node.attrs.get("href")
        elif not head.title and not _is_svg_title(node):
            head.title = one_line(node.text())
    head.json_ld += jsonld.read_all(scripts)
    return head


def language_of(head: PageHead) -> str:
    return head.language or head.first(*_LANGUAGE).replace("_", "-")


def _add_meta(head: PageHead, attributes: dict[str, str | None]) -> None:
    if content := one_line(attributes.get("content") or ""):
        for key in ("name", "property", "http-equiv", "itemprop"):
            name = (attributes[key] or "").strip().lower() if key in attributes else ""
            # Microdata describes every product and comment; only its dates tend to be the page's.
            if name and (key != "itemprop" or name.startswith("date")):
                head.meta.setdefault(name, []).append(content)


def _is_svg_title(title: LexborNode) -> bool:
    parent = title.parent
    return parent is not None and parent.tag not in ("head", "body", "div")
