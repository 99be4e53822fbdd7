"""The lines of text around an element, read straight from the tree."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitecomb.content.html.class_hints import Role, names, role_of

EDGE = "\t"
"""In a line, it stands where an element starts or ends."""
_INLINE = names(
    """a abbr b bdi button cite code em font i img label mark small span strong sub sup time u
    wbr"""
)
_UNREAD = names("-comment script style svg template noscript select textarea iframe rt")
_MAX_NODES = 600
_PERMALINK_MARKS = " \u200b\ufeff¶§🔗\uf0c1"
_SPACES = re.compile(r"[^\S\t]+")
_EDGES = re.compile(r" ?\t[\t ]*")

Test = Callable[[LexborNode], bool]


class Line(NamedTuple):
    """A line's text, and the element that holds its first words."""

    text: str
    node: LexborNode


def ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    """The element itself, and then each one around it."""
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def text_in(heading: LexborNode, is_skipped: Test = lambda _: False) -> str:
    """What a reader sees of a heading, on one line."""
    if (only := heading.first_child) and only.next is None and only.is_text_node:
        text = only.text_content or ""
    else:
        pieces = _pieces(heading, lambda node: _is_unseen(node) or is_skipped(node), inside=True)
        text = "".join(" " if piece is None else piece for _, piece in pieces)
        # Styles put a heading's parts on lines of their own.
        text = re.sub(r"(?<=[a-zß-ÿ]{3})\t+(?=[A-ZÀ-Þ][a-zß-ÿ ])", " ", text).replace(EDGE, "")
    return " ".join(text.replace("\xad", "").split()).strip(_PERMALINK_MARKS)


def _is_unseen(node: LexborNode) -> bool:
    if node.tag == "button" or (node.tag == "a" and node.text(strip=True) in ("#", "link")):
        return True
    return role_of(node.attributes) in (Role.HIDDEN, Role.DECORATION)


def read_lines(
    start: LexborNode,
    is_skipped: Test = lambda _: False,
    *,
    inside: bool = False,
    backwards: bool = False,
) -> Iterator[Line]:
    """The lines after `start`, or `inside` it."""
    pieces: list[str] = []
    holder = start
    for node, text in _pieces(start, is_skipped, inside=inside, backwards=backwards):
        if text is None:
            if pieces:
                line = "".join(pieces[::-1] if backwards else pieces)
                yield Line(_EDGES.sub(EDGE, _SPACES.sub(" ", line)).strip(), holder)
                pieces.clear()
        elif pieces:
            pieces.append(text)
        elif text.strip():
            holder = node.parent or start
            pieces.append(text)


def _pieces(
    start: LexborNode, is_skipped: Test, *, inside: bool, backwards: bool = False
) -> Iterator[tuple[LexborNode, str | None]]:
    """Texts and edges in reading order, with None where a line ends."""
    node, is_leaving, limit = start, not inside, start.mem_id if inside else None
    for _ in range(_MAX_NODES):
        if (text := node.text_content) is not None:
            yield node, text.replace(EDGE, " ").replace("\xad", "")
        elif (tag := node.tag) not in _UNREAD:
            yield node, EDGE if tag in _INLINE else None
            child = None if is_leaving else node.last_child if backwards else node.first_child
            if child is not None and (node is start or not is_skipped(node)):
                node = child
                continue
        if node.mem_id == limit:
            break
        following = node.prev if backwards else node.next
        is_leaving = following is None
        if (following := following or node.parent) is None or following.tag in ("body", "html"):
            break
        node = following
    yield node, None
