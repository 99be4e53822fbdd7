"""Where a page says who wrote it and when: around its headline, and at the end of its article.

Comments, teasers and sidebars have authors and dates too, so most of the work is to tell which
elements belong to the page itself.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.class_hints import names
from sitecomb.content.metadata.lines import Line, ancestors, read_lines

_FOREIGN_TAGS = names("nav figure figcaption dialog blockquote pre")
_FOREIGN_WORDS = names(
    """comment comments commentlist kommentar kommentare reply replies respond review reviews
    testimonial testimonials related recommended popular recent latest trending teaser teasers
    sidebar menu nav navbar navigation breadcrumb breadcrumbs pagination prev previous next
    caption credit credits copyright cookie newsletter ticker"""
)
# Classes that describe a layout, a post's topics or the post's own margin, and not a foreign box.
_NOT_A_NAME = re.compile(
    r"(?:^|[-_])(?:has|with|and|no|is|tag|category)[-_]|And[A-Z]|[:\[]|(?:post|article)[-_]+sidebar"
)
_WORD = re.compile(r"[A-Z]?[a-z]+")
_FOREIGN_TYPE = re.compile(r"/(?:Comment|UserComments|Review|Answer|ImageObject|VideoObject)$")
_MARGINS = names("footer aside header")
_LINKED_HEADING = ":is(h1, h2, h3, h4) > a[href], a[href] :is(h2, h3, h4)"
# An author's box and a forum's post have a linked heading too.
_NO_TEASER = re.compile(r'author|byline|href="[^"]*#', re.I)
_POST = re.compile(r"(?:^|\s)(?:hentry|h-entry|post|entry|article|news-single)(?:\s|$)")

MAX_LINE = 160
"""A longer line is prose."""
_LINES_AFTER, _LINES_BEFORE, _LINES_AT_END = 25, 4, 10
_PROSE_BEFORE_BYLINE = 700
"""Characters. A standfirst may come between the headline and the byline."""
_MAX_MARKED, _NEAR, _LEVELS = 12, 4, 6
_LISTED = 4
_TEASER_TITLE, _TEASER_LENGTH = 45, 600


class Byline:
    """Finds the lines and elements that may hold the page's own author and date."""

    def __init__(self, tree: LexborHTMLParser, headline: LexborNode | None) -> None:
        self._tree, self._headline = tree, headline
        self._depths = {node.mem_id: depth for depth, node in enumerate(self._ancestors)}
        self._distances: dict[int, int | None] = {**self._depths}

    @cached_property
    def _ancestors(self) -> list[LexborNode]:
        """From the headline outwards."""
        node = self._headline or self._tree.css_first("article, main") or self._tree.body
        return list(ancestors(node))

    def marked(self, selector: str, *, near: bool = False) -> Iterator[LexborNode]:
        """The page's own elements that match, the nearest to its headline first."""
        scope = self._ancestors[:_NEAR][-1] if near and self._ancestors else self._tree
        nodes = list({node.mem_id: node for node in scope.css(selector)[:200]}.values())
        ranked = (
            (self._distance(node), at)
            for at, node in enumerate(nodes)
            if node.mem_id not in self._depths
        )
        own = sorted((distance, at) for distance, at in ranked if distance is not None)
        return (nodes[at] for _, at in own[:_MAX_MARKED])

    @cached_property
    def top(self) -> list[Line]:
        """The short lines from the headline to the prose, and then those just above it."""
        if self._headline is None:
            return []
        lines, prose = [], 0
        for line in islice(read_lines(self._headline, _is_foreign), _LINES_AFTER):
            if len(line.text) <= MAX_LINE:
                lines.append(line)
            elif (prose := prose + len(line.text)) > _PROSE_BEFORE_BYLINE:
                break
        above = read_lines(self._headline, _is_site_part, backwards=True)
        return lines + [line for line in islice(above, _LINES_BEFORE) if len(line.text) <= MAX_LINE]

    @cached_property
    def end(self) -> list[Line]:
        """The last lines of the article, from the end up."""
        for node in self._ancestors[1:-2]:
            if node.tag == "main" or _is_post(node):
                lines = read_lines(node, _is_foreign, inside=True, backwards=True)
                return [
                    line for line in islice(lines, _LINES_AT_END) if len(line.text) < 2 * MAX_LINE
                ]
        return []

    @cached_property
    def is_listing(self) -> bool:
        """Whether the headline is over a list of posts, newest first. A thread is oldest first."""
        if len(times := self._tree.css("time[datetime]")) < _LISTED:
            return False
        days = defaultdict[int, list[str]](list)
        for node in times[:_MAX_MARKED]:
            if (distance := self._distance(node)) is not None:
                days[distance].append(node.attrs.sget("datetime")[:10])
        nearest = days[min(days, default=0)]
        return len(set(nearest)) >= _LISTED and nearest[0] > nearest[-1]

    def is_teaser(self, node: LexborNode) -> bool:
        """Whether it is in a small box with a link to another article."""
        for box in islice(ancestors(node), _LEVELS):
            if box.mem_id in self._depths or len(box.text(strip=True)) > _TEASER_LENGTH:
                break
            heading = box.css_first(_LINKED_HEADING)
            if heading and not _NO_TEASER.search(f"{box.attrs.get('class')} {heading.html}"):
                return True
            links = box.css("a[href]") if box.tag in ("li", "article", "a", "tr") else ()
            if any(len(link.text(strip=True)) > _TEASER_TITLE for link in links):
                return True
        return False

    def _distance(self, node: LexborNode) -> int | None:
        """How many levels above the headline the two meet. None for another page's element."""
        path, distance = [], None
        for box in ancestors(node):
            if (identity := box.mem_id) in self._distances:
                distance = self._distances[identity]
                break
            path.append(identity)
            if _is_foreign(box) or (box.tag in _MARGINS and not _is_in_post(box)):
                break
        self._distances.update(dict.fromkeys(path, distance))
        return distance


def _is_post(node: LexborNode) -> bool:
    return node.tag == "article" or bool(_POST.search(node.attrs.get("class") or ""))


def _is_in_post(node: LexborNode) -> bool:
    return any(
        box.tag != "body" and _is_post(box) for box in islice(ancestors(node), 1, _LEVELS + 1)
    )


def _is_site_part(node: LexborNode) -> bool:
    return node.tag in ("header", "aside") or _is_foreign(node)


def _is_foreign(node: LexborNode) -> bool:
    if node.tag in _FOREIGN_TAGS:
        return True
    attributes = node.attributes
    return bool(attributes) and (
        _is_foreign_name(attributes.get("class") or "")
        or _is_foreign_name(attributes.get("id") or "")
        or ("itemtype" in attributes and bool(_FOREIGN_TYPE.search(attributes["itemtype"] or "")))
    )


@lru_cache(maxsize=4096)
def _is_foreign_name(attribute: str) -> bool:
    if _FOREIGN_WORDS.isdisjoint(map(str.lower, _WORD.findall(attribute))):
        return False
    named = " ".join(name for name in attribute.split() if not _NOT_A_NAME.search(name))
    return not _FOREIGN_WORDS.isdisjoint(map(str.lower, _WORD.findall(named)))
