"""The fragments by which a link can reach each heading, and each term of a definition list."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.blocks import Box

_MARK = "data-sitecomb-anchors"
_TITLES = "h1, h2, h3, h4, h5, h6, dt"
_TARGETS = "[id], a[name]"
_PAGE_TAGS = ("html", "body", "main")
_SECTION_CLASS = re.compile(r"section|sect\d|chapter|appendix|preface")
_MAX_WRAPPERS = 3
_MAX_SIBLINGS = 20
_MAX_TITLES = 50_000


def mark_anchors(tree: LexborHTMLParser) -> None:
    """Note each title's anchors on its element, where `anchors_of` finds them after the walk."""
    taken = set[str]()  # A browser goes to the first element with a repeated id.
    for title in (tree.body or tree).css(_TITLES)[:_MAX_TITLES]:
        names = [name for name in dict.fromkeys(_names_at(title)) if name not in taken]
        if len(names) > 1:
            links = {unquote(a.attrs.get("href") or "") for a in title.css("a[href^='#']")}
            names.sort(key=lambda name: f"#{name}" not in links)  # The site's own permalink first.
        if names or _MARK in title.attributes:
            taken.update(names)
            title.attrs[_MARK] = "\n".join(names)


def anchors_of(box: Box) -> tuple[str, ...]:
    """The best one is first."""
    return tuple(box.get(_MARK).splitlines())


def _names_at(title: LexborNode) -> Iterator[str]:
    """Those on and in a title, on empty elements just before it, and on a section that it opens."""
    yield from _names_in(title)
    node = title
    for _ in range(_MAX_WRAPPERS):
        before = node.prev
        for _ in range(_MAX_SIBLINGS):
            if before is None:
                break
            if not (before.is_empty_text_node or before.is_comment_node):
                if before.text().strip():
                    return
                if before.is_element_node:
                    yield from _names_in(before, only_markers=True)
            before = before.prev
        parent = node.parent
        if before or parent is None or parent.tag in _PAGE_TAGS:
            return
        if (name := _name_of(parent)) and _is_section(parent, title):
            yield name
        node = parent


def _names_in(node: LexborNode, *, only_markers: bool = False) -> Iterator[str]:
    """An icon has ids for its own use, and an empty <div> is more often a slot for a script."""
    first = node.first_child
    is_leaf = first is None or (first.is_text_node and first.next is None)
    for target in [node] if is_leaf else node.css(_TARGETS):
        if (name := _name_of(target)) and (
            (target.mem_id == node.mem_id and not only_markers)
            or target.tag in ("a", "span")
            or "anchor" in target.attrs.sget("class")
        ):
            yield name


def _name_of(node: LexborNode) -> str:
    name = node.id or (node.tag == "a" and node.attrs.get("name")) or ""
    return name if name.isprintable() else ""


def _is_section(box: LexborNode, title: LexborNode) -> bool:
    """A box that opens with a page's title is usually the page's frame, such as `#content`."""
    if box.tag in ("section", "a") or _SECTION_CLASS.search(box.attrs.get("class") or ""):
        return True
    return title.tag != "h1" and len(box.css(title.tag or "")) == 1
