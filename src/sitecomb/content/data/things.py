"""What a page states in JSON-LD and in microdata, read into one shape."""

import html
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content import jsonld

# Both patterns take whole strings first, so that nothing inside one passes for a slip.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_SLIP = re.compile(
    _STRING + r"|(?P<comma>,(?=\s*+[,\]}]))|(?P<joint>\}(?=\s*+\{))|(?P<zeros>(?<![\w.+-])0\d++)",
    re.S,
)
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[\da-fA-F]{4})|\\')
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")


class Thing(Struct, eq=False):
    """An item of schema.org. Its types and the names of its properties are in lower case."""

    types: list[str] = []
    properties: dict[str, list["Value"]] = {}
    in_microdata: bool = False

    def get(self, name: str) -> list["Value"]:
        return self.properties.get(name, [])

    def add(self, name: str, value: "Value") -> None:
        self.properties.setdefault(name, []).append(value)


Stated = str | int | float | bool | LexborNode
"""An element is read only when its value is asked for: most are reviews and descriptions."""
Value = Thing | Stated


def read_things(tree: LexborHTMLParser) -> list[Thing]:
    """The things at the top level: those of JSON-LD, then those of microdata."""
    known: dict[str, Thing] = {}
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
    """A list of the block's objects, with the commonest slips put right."""
    if '"' not in script:
        script = html.unescape(script)
    script = _ESCAPE.sub(r"\1", _COMMENT.sub(r"\1", _CDATA.sub("", script)))
    objects = script[script.find("{") : script.rfind("}") + 1]
    return _SLIP.sub(_without_slip, f"[{objects}]")


def _without_slip(slip: re.Match[str]) -> str:
    repairs = {"comma": "", "joint": "},", "zeros": f'"{slip[0]}"'}
    return repairs[slip.lastgroup] if slip.lastgroup else slip[0]


def _from_json(item: dict[str, Any], known: dict[str, Thing]) -> Thing:
    """Objects with one `@id` are one thing, so a reference is the thing that it refers to."""
    identifier = item.get("@id")
    thing = Thing()
    if identifier and isinstance(identifier, str):
        thing = known.setdefault(identifier, thing)
    for key, values in item.items():
        name = term(key)
        for value in _flattened(values):
            if not isinstance(value, dict):
                thing.add(name, value)
                if name in ("@type", "type"):
                    thing.types.append(term(str(value)))
            elif name != "@context":
                thing.add(name, _from_json(value, known))
    return thing


def _flattened(values: object) -> Iterator[Any]:
    for value in jsonld.listed(values):
        if isinstance(value, list):
            yield from _flattened(value)
        elif value is not None:
            yield value


def _microdata(tree: LexborHTMLParser) -> Iterator[Thing]:
    strays = Thing(["product"], in_microdata=True)
    scopes: dict[int, Thing] = {}
    for node in tree.css(":is([itemscope], [itemtype], [itemprop])"):
        attributes = node.attributes
        properties = (attributes.get("itemprop") or "").split()
        owner = _scope_around(node, scopes, strays)
        value: Value = node
        if "itemscope" in attributes or "itemtype" in attributes:
            types = [term(name) for name in (attributes.get("itemtype") or "").split()]
            value = scopes[node.mem_id] = Thing(types, in_microdata=True)
            if not properties or owner is strays:
                yield value
        for name in properties:
            owner.add(term(name), value)
    # Themes lose the scope of their product, and keep that of its offer.
    if len(strays.get("offers")) == 1:
        yield strays


def _scope_around(node: LexborNode, scopes: dict[int, Thing], outermost: Thing) -> Thing:
    """Ancestors are remembered on the way up, so that a deep page is climbed only once."""
    climbed = []
    parent = node.parent
    while parent is not None and parent.mem_id not in scopes:
        climbed.append(parent.mem_id)
        parent = parent.parent
    scope = outermost if parent is None else scopes[parent.mem_id]
    scopes.update(dict.fromkeys(climbed, scope))
    return scope
