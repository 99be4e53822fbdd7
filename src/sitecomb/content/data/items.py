"""A page's schema.org items, from JSON-LD and microdata, and the values of its elements."""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html import jsonld
from sitecomb.content.html.class_hints import names

# Both patterns match whole strings first, so that nothing inside a string is "repaired".
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_JSON_FAULT = re.compile(
    _STRING + r"|(?P<comma>,(?=\s*+[,\]}]))|(?P<joint>\}(?=\s*+\{))|(?P<zeros>(?<![\w.+-])0\d++)",
    re.S,
)
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[\da-fA-F]{4})|\\')
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")


class SchemaItem(Struct, eq=False):
    """An item of schema.org. Its types and the names of its properties are in lower case."""

    types: list[str] = []
    properties: dict[str, list["Value"]] = {}
    in_microdata: bool = False

    def get(self, name: str) -> list["Value"]:
        return self.properties.get(name, [])

    def add(self, name: str, value: "Value") -> None:
        self.properties.setdefault(name, []).append(value)


RawValue = str | int | float | bool | LexborNode
"""An element is read only when its value is asked for: most are reviews and descriptions."""
Value = SchemaItem | RawValue


def read_items(tree: LexborHTMLParser) -> list[SchemaItem]:
    """The items at the top level: those of JSON-LD, then those of microdata."""
    known: dict[str, SchemaItem] = {}
    blocks = (
        block
        for script in tree.css("script[type*='ld+json' i]")
        for block in jsonld.read(_repaired(script.text())) or jsonld.read(script.text())
    )
    return [*(_from_json(block, known) for block in blocks), *_microdata(tree)]


def term(name: str) -> str:
    """`https://schema.org/Product`, `schema:Product` and `Product` are one term."""
    return re.split("[/:#]", name.strip().rstrip("/"))[-1].lower()


def _repaired(script: str) -> str:
    """A list of the block's objects, with the commonest syntax errors fixed."""
    if '"' not in script:
        script = html.unescape(script)
    script = _ESCAPE.sub(r"\1", _COMMENT.sub(r"\1", _CDATA.sub("", script)))
    objects = script[script.find("{") : script.rfind("}") + 1]
    return _JSON_FAULT.sub(_fix_fault, f"[{objects}]")


def _fix_fault(fault: re.Match[str]) -> str:
    repairs = {"comma": "", "joint": "},", "zeros": f'"{fault[0]}"'}
    return repairs[fault.lastgroup] if fault.lastgroup else fault[0]


def _from_json(obj: dict[str, Any], known: dict[str, SchemaItem]) -> SchemaItem:
    """Objects with one `@id` are one item, which also resolves references."""
    identifier = obj.get("@id")
    item = SchemaItem()
    if identifier and isinstance(identifier, str):
        item = known.setdefault(identifier, item)
    for key, values in obj.items():
        name = term(key)
        for value in _flattened(values):
            if not isinstance(value, dict):
                item.add(name, value)
                if name in ("@type", "type"):
                    item.types.append(term(str(value)))
            elif name != "@context":
                item.add(name, _from_json(value, known))
    return item


def _flattened(values: object) -> Iterator[Any]:
    for value in jsonld.as_list(values):
        if isinstance(value, list):
            yield from _flattened(value)
        elif value is not None:
            yield value


def _microdata(tree: LexborHTMLParser) -> Iterator[SchemaItem]:
    unscoped = SchemaItem(["product"], in_microdata=True)
    scopes: dict[int, SchemaItem] = {}
    for node in tree.css(":is([itemscope], [itemtype], [itemprop])"):
        attributes = node.attributes
        properties = (attributes.get("itemprop") or "").split()
        owner = _scope_around(node, scopes, unscoped)
        value: Value = node
        if "itemscope" in attributes or "itemtype" in attributes:
            types = [term(name) for name in (attributes.get("itemtype") or "").split()]
            value = scopes[node.mem_id] = SchemaItem(types, in_microdata=True)
            if not properties or owner is unscoped:
                yield value
        for name in properties:
            owner.add(term(name), value)
    # Some shop themes omit the product's itemscope, but keep that of its offer.
    if len(unscoped.get("offers")) == 1:
        yield unscoped


def _scope_around(
    node: LexborNode, scopes: dict[int, SchemaItem], outermost: SchemaItem
) -> SchemaItem:
    """The nearest enclosing item. Ancestors are cached, so that a deep page takes linear time."""
    visited = []
    parent = node.parent
    while parent is not None and parent.mem_id not in scopes:
        visited.append(parent.mem_id)
        parent = parent.parent
    scope = outermost if parent is None else scopes[parent.mem_id]
    scopes.update(dict.fromkeys(visited, scope))
    return scope


_INLINE = names("a abbr b bdi bdo code data em font i ins kbd mark small span strong sub sup u")
_SKIPPED = names("script style template")
STRUCK = names("del s strike")
_SPACES = re.compile(r"\s+")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)\0+(?=\d)")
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
    """The text on one line. A number leaves out the old one that is struck through beside it."""
    if not as_number:
        return " ".join(marked_text(children_of(element), space_around).split())
    text = marked_text(
        children_of(element),
        lambda node: None if node.tag in STRUCK else space_around(node) or "\0",
    )
    # 4<sup>2</sup> is not 42.
    return " ".join(_BETWEEN_DIGITS.sub(" ", text).replace("\0", "").split())


def marked_text(
    nodes: list[LexborNode], edge_of: Callable[[LexborNode], str | None], left_out: str = " "
) -> str:
    """The nodes' text, with a mark at both ends of each element. One with no mark is left out."""
    pieces = []
    pending: list[LexborNode | str] = [*reversed(nodes)]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif text := node.text_content:
            pieces.append(_SPACES.sub(" ", text))
        elif node.is_element_node and node.tag not in _SKIPPED:
            edge = edge_of(node)
            pending += [left_out] if edge is None else [edge, *reversed(children_of(node)), edge]
    return "".join(pieces)


def space_around(node: LexborNode) -> str:
    return "" if node.tag in _INLINE else " "


def children_of(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))
