"""The links of a page, and which of them a crawler may follow."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver
from sitecomb.core.urls import route_of, without_fragment

_REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)
_NOT_LINKS = ("javascript:", "mailto:", "tel:")
# Where an app with routes lives. Shops put a product's options after `.html#/`.
_APP_PAGE = re.compile(r"(?:/|/index\.\w+)$")
_FOLLOWABLE = (
    "[href]:is(a, area), [src]:is(frame, iframe, embed[src*='.pdf' i]), object[data*='.pdf' i]"
)
_LINES = ("li", "dt", "dd", "tr", "p")
_MAX_DEPTH_IN_LINE = 3
_MAX_TEXT = 200
_IN_HEAD = ("link", "meta", "script", "style", "title", "base", "noscript", "template")


class HeadLinks(Struct):
    """The `<link>` elements that search engines heed. They ignore those in `<body>`."""

    canonicals: list[str] = []
    alternates: list[tuple[str, str]] = []
    """Each `hreflang` with its URL."""


def head_links(tree: LexborHTMLParser, resolver: Resolver) -> HeadLinks:
    links = HeadLinks()
    for node in _head_elements(tree):
        href = node.attrs.sget("href").strip() if node.tag == "link" else ""
        if href and (url := resolver.absolute(href)):
            rel, language = node.attrs.sget("rel").lower().split(), node.attrs.sget("hreflang")
            if "canonical" in rel:
                links.canonicals.append(url)
            elif "alternate" in rel and language and "type" not in node.attrs:
                links.alternates.append((language.strip(), url))
    return links


def _head_elements(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    head = [node for node in tree.head.iter() if node.is_element_node] if tree.head else []
    yield from head
    # A tracking pixel in <noscript> ends the head only for a parser that runs no scripts, as ours.
    if head and head[-1].tag == "noscript" and tree.body:
        body = (node for node in tree.body.iter() if node.is_element_node)
        if (first := next(body, None)) and first.tag in ("img", "iframe"):
            yield from takewhile(lambda node: node.tag in (*_IN_HEAD, "img", "iframe"), body)


def all_links(tree: LexborHTMLParser, resolver: Resolver) -> list[str]:
    hrefs = [node.attrs.sget("href") for node in tree.css("[href]:is(a, area)")]
    return _resolved(hrefs, resolver)


def links_to_follow(
    tree: LexborHTMLParser, head: PageHead, resolver: Resolver, *, is_app: bool
) -> list[str]:
    """Without fragments, but for routes. Only a page that `is_app` has routes of its own."""
    own = resolver.absolute("")

    def target(reference: str) -> str:
        address = without_fragment(reference)
        if route := route_of(reference):
            url = resolver.absolute(address)
            if is_app if url == own else _APP_PAGE.search(url or ""):
                return address + route
        return address

    references = dict.fromkeys(_followable(tree, head))
    return _resolved([target(each) if "#" in each else each for each in references], resolver)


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
        href = anchor.attrs.sget("href")
        link = resolver.absolute(without_fragment(href)) or ""
        if "#" in href and (routed := link + route_of(href)) in texts:
            link = routed
        if link in texts:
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
    for node in tree.css(_FOLLOWABLE):
        attributes = node.attributes  # `attrs` is slow to find that one is missing.
        rel = attributes.get("rel")
        if not rel or "nofollow" not in rel.lower().replace(",", " ").split():
            yield attributes.get("href") or attributes.get("src") or attributes.get("data") or ""


def _resolved(references: Iterable[str], resolver: Resolver) -> list[str]:
    urls = map(resolver.absolute, dict.fromkeys(references))
    return list(dict.fromkeys(filter(None, urls)))
