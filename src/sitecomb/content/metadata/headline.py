"""A page's own heading: the one that its titles agree with, and that is not the site's name."""

import re
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.metadata.lines import ancestors, text_in
from sitecomb.content.metadata.stated import SEPARATOR, Statements, key_of

_LOWER_HEADINGS = "h2, h3, [itemprop~=headline]:not(meta)"
_NAMED_HEADINGS = "h4, legend, [class*=tit]:not(a, title), [class*=headline], [id*=tit]"
_MAX_HEADINGS = 60
_MAX_LENGTH = 300
_KICKER = re.compile(r"kicker|overline|topline|eyebrow|dachzeile|roofline|badge|prefix", re.I)
_BANNER = re.compile(r"logo|brand|(?:site|blog)[-_]?(?:title|name)|cookie|consent|modal", re.I)
_HOME = re.compile(r"(?:https?://[^/]+|\.\.?(?:/\.\.)*)?/?(?:index\.\w+)?")
_TOKEN = re.compile(r"[^\W\u3040-\u9fff\uac00-\ud7af]+|\w")


class Headline(NamedTuple):
    """`node` is None if the page shows no such heading."""

    text: str
    node: LexborNode | None


def find_headline(tree: LexborHTMLParser, stated: Statements) -> Headline:
    """An <h1> may be worded freely, while any other element must all but repeat a title."""
    titles = _StatedTitles(stated)
    likeness, found = _best_h1(tree, titles, stated)
    if likeness < 0.5:
        found = _repeating(tree.css(_LOWER_HEADINGS), titles, 0.75) or found
    if titles.own and not found:
        found = _repeating(tree.css(_NAMED_HEADINGS), titles, 0.99)
    if found is None or found.node is None:
        return Headline(next(iter(titles.own), ""), None)
    return Headline(_own_part(found.node, found.text, titles.keys, stated), found.node)


class _StatedTitles:
    """What a page calls itself in <title>, Open Graph and JSON-LD."""

    def __init__(self, stated: Statements) -> None:
        self.own = [title for each in stated.titles if (title := _without_site(each, stated))]
        self.keys = {key_of(title) for title in (*self.own, *stated.titles)} - {""}
        parts = SEPARATOR.split(stated.head.title[:_MAX_LENGTH])
        self.starts = set(accumulate(map(key_of, parts)))
        self._words = [_words(title) for title in self.own]

    def likeness(self, text: str) -> float:
        """From 0 to 1, by the words in common with the nearest."""
        if key_of(text) in self.keys:
            return 1
        own = _words(text)
        shares = (2 * len(own & words) / (len(own) + len(words) or 1) for words in self._words)
        return max(shares, default=0)


def _best_h1(
    tree: LexborHTMLParser, titles: _StatedTitles, stated: Statements
) -> tuple[float, Headline | None]:
    found: dict[str, tuple[float, Headline]] = {}
    for node in tree.css("h1")[:_MAX_HEADINGS]:
        key = key_of(text := text_in(node))
        if key and key not in found and len(text) <= _MAX_LENGTH and not stated.is_site(text):
            likeness = 1 if key in titles.starts else titles.likeness(text)
            if not _is_banner(node, likeness):
                found[key] = likeness, Headline(text, node)
                if likeness >= 0.75:
                    break
    best = max(found.values(), key=itemgetter(0), default=None)
    # Where <h1> marks sections, none of them is the page's heading.
    if best is None or (titles.own and len(found) > 2 and best[0] < 0.25):
        return 0, None
    return best


def _repeating(nodes: list[LexborNode], titles: _StatedTitles, least: float) -> Headline | None:
    best = None
    for node in nodes[:_MAX_HEADINGS] if titles.own else ():
        text = node.text()
        if len(text := text.strip()) <= _MAX_LENGTH and (likeness := titles.likeness(text)) > least:
            if not _is_banner(node, likeness):
                best, least = Headline(text_in(node), node), likeness
            if least == 1:
                break
    return best


def _without_site(title: str, stated: Statements) -> str:
    """`Frost on the beans | News | Allotment Society` is about the frost."""
    edges = [0, *(at for match in SEPARATOR.finditer(title) for at in match.span()), len(title)]
    parts = list(zip(edges[::2], edges[1::2], strict=True))
    kept = [(start, end) for start, end in parts if not stated.is_site(title[start:end])]
    if not kept:
        return ""
    # Most titles start with the page's part, and a site's name may be the longer one.
    longest = max(kept, key=lambda part: (part[1] - part[0]) * (3 if part == kept[0] else 1))
    # A dash also occurs within a headline, so its short end goes only if no site's name did.
    if len(kept) < len(parts) and not re.search("[|｜»›]|::", title[kept[0][0] : kept[-1][1]]):
        return title[kept[0][0] : kept[-1][1]]
    return title[slice(*longest)]


def _own_part(heading: LexborNode, text: str, titles: set[str], stated: Statements) -> str:
    """Sites put a topic, a date, a subtitle or their own name into the heading too."""
    if any(map(stated.is_site, SEPARATOR.split(text)[1:])):
        return _without_site(text, stated)
    if key_of(text) in titles:
        return text
    # `re — Regular expressions` is one heading, in however many elements.
    for part in () if SEPARATOR.search(text) else heading.iter(include_text=True):
        if key_of(own := text_in(part)) in titles:
            return own
    own = text_in(heading, lambda node: bool(_KICKER.search(node.attrs.get("class") or "")))
    return own if 2 * len(own) > len(text) else text


def _words(text: str) -> set[str]:
    return set(_TOKEN.findall(text.casefold()))


def _is_banner(heading: LexborNode, likeness: float) -> bool:
    """Whether it is the site's name, or heads a box that is not the content."""
    link = heading.css_first("a[href]") or heading.parent
    if link and link.tag == "a" and (href := link.attrs.get("href")) and _HOME.fullmatch(href):
        return True
    if likeness > 0.5:
        return False
    for depth, node in enumerate(ancestors(heading)):
        if node.tag in ("main", "article", "body"):
            break
        name = f"{node.attrs.get('class')} {node.attrs.get('id')}"
        if node.tag in ("nav", "aside", "footer", "dialog") or (depth < 3 and _BANNER.search(name)):
            return True
    return False
