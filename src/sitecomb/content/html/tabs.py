"""Moves each label from a row of tabs to the top of its pane, since every pane is written."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.nodes import (
    ancestors_of,
    children_of,
    class_of,
    element_after,
    find,
    new_element,
    words_in,
)

_Pairs = Iterator[tuple[LexborNode, LexborNode]]

_ROWS = "[class*=tab i]:not([class*=table i], a, li), [role=tablist], [class*=code-group]"
_ROW_WORDS = frozenset({"tabs", "tab", "tabbed", "tablist", "tabset", "tabbar", "group"})
_LABEL_TAGS = ("label", "button", "a", "li", "span", "div")
_PANE_CLASS = re.compile(r"tab|pane|block|code|language|content", re.I)
_MAX_LABEL_LENGTH = 60
_MAX_TABS = 30


def label_panes(tree: LexborHTMLParser) -> None:
    pairs = list(_by_role(tree.css("[role^=tab]")))
    taken = {node.mem_id for pair in pairs for node in pair}
    for row in find(tree, _ROWS):
        if row.attrs.get("role") == "tablist" or not _ROW_WORDS.isdisjoint(words_in(class_of(row))):
            found = list(_by_position(row))
            ids = {node.mem_id for pair in found for node in pair}
            if taken.isdisjoint(ids):
                taken |= ids
                pairs += found

    budget = len(tree.raw_html)  # Nested tabs would otherwise multiply the page's text.
    for tab, pane in pairs:
        if budget > 0 and pane.first_child is not None and not tab.css_matches("[role=tabpanel]"):
            text = tab.text(separator=" ")
            budget -= len(text)
            label = new_element(pane, "p", text, {"class": "tabbed-label"})
            (pane if pane.tag == "pre" else pane.first_child).insert_before(label, move=True)
            tab.attrs["class"] = "tabbed-moved"
            for hiding in {"hidden", "style"} & pane.attributes.keys():
                del pane.attrs[hiding]


def _by_role(nodes: list[LexborNode]) -> _Pairs:
    """A row of n tabs owns the next n panes, not counting those of a row inside one of them."""
    rows: list[tuple[list[LexborNode], list[LexborNode]]] = []
    in_row = False
    for node in nodes:
        if (role := node.attrs["role"]) not in ("tab", "tabpanel"):
            continue
        is_tab = role == "tab"
        if is_tab:
            if not in_row:
                rows.append(([], []))
            rows[-1][0].append(node)
        elif rows:
            tabs, panes = rows[-1]
            panes.append(node)
            if len(panes) == len(tabs):
                rows.pop()
                if len(tabs) > 1:  # One tab and one pane are an accordion, and in order.
                    yield from zip(tabs, panes, strict=True)
        in_row = is_tab
    for tabs, panes in rows:  # A script makes the other panes when their tabs are chosen.
        chosen = [tab for tab in tabs if tab.attrs.get("aria-selected") == "true"]
        if len(chosen) == len(panes) == 1:
            yield chosen[0], panes[0]


def _by_position(row: LexborNode) -> _Pairs:
    """With no roles, as many panes follow the row as it has labels. Or each follows its label."""
    children = [child for child in children_of(row) if child.tag != "input"]
    if not 2 <= len(children) <= 2 * _MAX_TABS:
        return
    labels, panes = children[::2], children[1::2]
    if not (all(label.tag == "label" for label in labels) and _are_panes(panes, len(labels))):
        labels, panes = children, _panes_after(row, len(children))
    if panes and all(map(_is_label, labels)):
        yield from zip(labels, panes, strict=True)


def _panes_after(row: LexborNode, count: int) -> list[LexborNode]:
    starts = map(element_after, (row, *ancestors_of(row, 1)))
    following: list[LexborNode] = []
    node = next(filter(None, starts), None)
    while node is not None and len(following) <= count:
        following.append(node)
        node = element_after(node)
    inside = children_of(following[0]) if following else []
    return next((panes for panes in (inside, following) if _are_panes(panes, count)), [])


def _are_panes(nodes: list[LexborNode], count: int) -> bool:
    return len(nodes) == count and all(
        node.tag in ("div", "section", "figure", "pre", "li")
        and (_PANE_CLASS.search(class_of(node)) or node.css_matches("pre"))
        for node in nodes
    )


def _is_label(node: LexborNode) -> bool:
    """A link to another page is a menu's item, however much it looks like a tab."""
    return (
        node.tag in _LABEL_TAGS
        and not node.css_matches("a[href]:not([href^='#'], [href^=javascript]), p, pre, ul")
        and 0 < len(node.text(strip=True)) <= _MAX_LABEL_LENGTH
    )
