"""The value that an element holds."""

from selectolax.lexbor import LexborNode

from sitecomb.content.habits import names

_INLINE = names("a abbr b bdi bdo code data em font i ins kbd mark small span strong sub sup u")
_UNREAD = names("script style template")
_STRUCK = names("del s strike")
_VALUE_ATTRIBUTES = {
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "video"), "src"),
    **dict.fromkeys(("data", "input", "meter"), "value"),
    "link": "href",
    "meta": "content",
    "time": "datetime",
}
URL_ATTRIBUTES = names("action cite data-lazy-src data-original data-src href poster src")


def value_attribute(node: LexborNode) -> str:
    """The attribute in which this kind of element keeps its value, if it has one."""
    name = _VALUE_ATTRIBUTES.get(node.tag or "", "")
    return name if name and node.attrs.get(name) else ""


def text_of(element: LexborNode, *, as_number: bool = False) -> str:
    """The text on one line. A number leaves out the old price that is struck through beside it."""
    pieces = [" "]
    unread: list[LexborNode | str] = [*_children_backwards(element)]
    while unread:
        node = unread.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif text := node.text_content:
            # 19<sup>99</sup> is not 1999.
            apart = as_number and text[0].isdigit() and pieces[-1][-1].isdigit()
            pieces.append(f" {text}" if apart else text)
        elif node.is_element_node and node.tag not in _UNREAD:
            if as_number and (node.tag in _STRUCK or _retells(node)):
                continue
            edge = [] if node.tag in _INLINE else [" "]
            unread += [*edge, *_children_backwards(node), *edge]
    return " ".join("".join(pieces).split())


def _children_backwards(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))[::-1]


def _retells(node: LexborNode) -> bool:
    """WooCommerce says both the old price and the new again, for screen readers."""
    return "screen-reader-text" in (node.attrs.get("class") or "")
