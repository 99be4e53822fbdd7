"""The links of a page, and which of them a crawler may follow."""

import re
from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver

_REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)
_NOT_LINKS = ("javascript:", "mailto:", "tel:")
_LINES = ("li", "dt", "dd", "tr", "p")
_MAX_DEPTH_IN_LINE = 3
_MAX_TEXT = 200


def all_links(tree: LexborHTMLParser, resolver: Resolver) -> list[str]:
    hrefs = (node.attrs.sget("href") for node in tree.css("a[href], area[href]"))
    return _resolved(hrefs, resolver)


def links_to_follow(tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> list[str]:
    references = (reference.partition("#")[0] for reference in _followable(tree, head))
    return _resolved(references, resolver)


def count_links(tree: LexborHTMLParser) -> int:
    """Repeats included."""
    hrefs = (anchor.attrs.sget("href").strip().lower() for anchor in tree.css("a[href]"))
    return sum(not href.startswith(_NOT_LINKS) for href in hrefs)


def link_texts(
    tree: LexborHTMLParser, resolver: Resolver, links: Sequence[str]
) -> dict[str, list[str]]:
    """The distinct texts of the anchors that lead to each of `links`."""
    texts: dict[str, dict[str, None]] = {link: {} for link in links}
    lines: dict[int, str] = {}
    for anchor in tree.css("a[href]"):
        if (link := resolver.absolute(anchor.attrs.sget("href").partition("#")[0])) in texts:
            texts[link][_text_of(anchor, lines)] = None
    return {link: list(distinct) for link, distinct in texts.items()}


def _text_of(anchor: LexborNode, lines: dict[int, str]) -> str:
    """The link's whole line if that is short, as in an index. `lines` caches those read."""
    node = anchor
    for _ in range(_MAX_DEPTH_IN_LINE):
        node = node.parent or node
        if node.tag in _LINES:
            if node.mem_id not in lines:
                lines[node.mem_id] = " ".join(node.text().split())
            if len(lines[node.mem_id]) <= _MAX_TEXT:
                return lines[node.mem_id]
    return " ".join(anchor.text().split())[:_MAX_TEXT]


def _followable(tree: LexborHTMLParser, head: PageHead) -> Iterator[str]:
    for refresh in head.meta.get("refresh", ()):
        if (match := _REFRESH.match(refresh)) and (target := "".join(match.groups(""))):
            yield target
    for node in tree.css("a[href], area[href], frame[src], iframe[src]"):
        attributes = node.attributes
        rel = attributes.get("rel")
        if not rel or "nofollow" not in rel.lower().replace(",", " ").split():
            yield attributes.get("href") or attributes.get("src") or ""


def _resolved(references: Iterable[str], resolver: Resolver) -> list[str]:
    urls = map(resolver.absolute, dict.fromkeys(references))
    return list(dict.fromkeys(filter(None, urls)))
