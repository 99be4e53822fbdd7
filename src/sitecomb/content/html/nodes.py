"""Small steps around a Lexbor tree, for the edits that come before the walk."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

# Each match may have its subtree searched, which is quadratic in matches that nest.
_MAX_MATCHES = 5000
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def find(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    return tree.body.css(selector)[:_MAX_MATCHES] if tree.body else []


def one_line(text: str) -> str:
    """With single spaces between its words. Most texts have those already."""
    text = text.strip()
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def class_of(node: LexborNode) -> str:
    return node.attrs.sget("class")


@lru_cache(maxsize=1024)
def words_in(name: str) -> tuple[str, ...]:
    """The words of a class attribute or a file's name, in lower case."""
    return tuple(map(str.lower, _WORD.findall(name)))


def children_of(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def ancestors_of(node: LexborNode, limit: int) -> Iterator[LexborNode]:
    """The nearest ones, short of <body>."""
    for _ in range(limit):
        parent = node.parent
        if parent is None or parent.tag in ("body", "html") or not parent.is_element_node:
            return
        yield (node := parent)


def element_before(node: LexborNode) -> LexborNode | None:
    """The sibling before it, unless text comes between them."""
    sibling = node.prev
    while sibling is not None and _is_blank(sibling):
        sibling = sibling.prev
    return sibling if sibling is not None and sibling.is_element_node else None


def element_after(node: LexborNode) -> LexborNode | None:
    """The sibling after it, unless text comes between them."""
    sibling = node.next
    while sibling is not None and _is_blank(sibling):
        sibling = sibling.next
    return sibling if sibling is not None and sibling.is_element_node else None


def _is_blank(node: LexborNode) -> bool:
    return node.is_comment_node or node.is_empty_text_node


def new_element(
    beside: LexborNode, tag: str, text: str, attributes: dict[str, str] | None = None
) -> LexborNode:
    element = beside.parser.create_node(tag)
    for name, value in (attributes or {}).items():
        element.attrs[name] = value
    element.insert_child(text)
    return element


def remove(node: LexborNode) -> None:
    """Its subtree stays whole, for the sake of other matches inside it."""
    node.decompose(recursive=False)
