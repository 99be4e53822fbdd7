"""Data columns: one typed value from a page for each `name=spec`.

`items` reads JSON-LD and microdata, `schema` follows a path through them, and `numbers` parses
prices. A column's type never depends on the page, so it is the same in every row.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.data.items import URL_ATTRIBUTES, text_of, value_attribute
from sitecomb.content.data.numbers import decimal_mark, read_number
from sitecomb.content.data.schema import BOOLEANS, INTEGERS, NUMBERS, URLS, SchemaReader, as_text
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.metadata import PageHead, language_of
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import Column, ColumnType, column

Scalar = str | int | float | bool | None

# The last word of a column's name: `sale_price` is a number, and `price_note` is not.
_LAST_WORD = re.compile(r"([A-Z]?[^\W\dA-Z_]+|[A-Z]+)[\d_ ]*$")
_NUMBER_NAMES = names(
    "price cost amount total fee msrp rrp rating score preis prix precio prezzo preço prijs цена"
)
_INTEGER_NAMES = names("count quantity qty")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_ENUMERATION = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)(?=\w+$)")
_BARE_NUMBER = re.compile(r"-?[\d.,]+")
_MAX_UNREAD_LENGTH = 200


def read_columns(
    specs: Iterable[str], tree: LexborHTMLParser, head: PageHead, resolver: Resolver
) -> tuple[dict[str, Scalar], dict[str, str]]:
    """Every column's value, and the text of those that were found but are not of their type."""
    reader = _ColumnReader(tree, head, resolver)
    data: dict[str, Scalar] = {}
    unread = {}
    for wanted in map(column, specs):
        kind = type_of(wanted)
        found = reader.stated(wanted, kind) if wanted.path else reader.selected(wanted, kind)
        text, mark = next(((text, mark) for text, mark in found if text), ("", ""))
        data[wanted.name] = _typed(text, kind, mark) if text else None
        if text and data[wanted.name] is None:
            unread[wanted.name] = text[:_MAX_UNREAD_LENGTH]
    return data, unread


def type_of(wanted: Column) -> ColumnType:
    if wanted.type:
        return wanted.type
    if not wanted.path:
        last = _LAST_WORD.search(wanted.name)
        word = last[1].lower() if last else ""
        return (
            "number" if word in _NUMBER_NAMES else "integer" if word in _INTEGER_NAMES else "text"
        )
    owner, name = wanted.path[-2:]
    if owner in ("identifier", "additionalproperty", "propertyvalue"):
        return "text"
    if name.endswith("price") or name in NUMBERS:
        return "number"
    if name in INTEGERS or (name.endswith("count") and name != "discount"):
        return "integer"
    return "boolean" if name in BOOLEANS else "text"


class _ColumnReader:
    """Finds the texts of a column, the best first, each with the decimal mark to expect in it."""

    def __init__(self, tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> None:
        self._tree, self._head, self._resolver = tree, head, resolver
        self._mark = decimal_mark(language_of(head))

    @cached_property
    def _schema(self) -> SchemaReader:
        return SchemaReader(self._tree, self._head, self._resolver)

    def stated(self, wanted: Column, kind: ColumnType) -> Iterator[tuple[str, str]]:
        name = wanted.path[-1]
        for value in self._schema.values(wanted.path):
            text = as_text(value, name, as_number=kind != "text")
            if text and name in URLS:
                text = self._resolver.target(text)
            if isinstance(value, float):
                yield f"{Decimal(text):f}", "."
            elif not _BARE_NUMBER.fullmatch(text):
                yield _ENUMERATION.sub("", text), self._mark
            elif self._mark == "," and (name.endswith("price") or "," in text):
                # schema.org asks for a decimal point, but a German shop's 1.299 may be 1299.
                yield text, ""
            else:
                yield text, "."

    def selected(self, wanted: Column, kind: ColumnType) -> Iterator[tuple[str, str]]:
        for node in self._tree.css(wanted.selector):
            text = "" if wanted.attribute else text_of(node, as_number=kind != "text")
            if attribute := wanted.attribute or ("" if text else value_attribute(node)):
                text = (node.attrs.get(attribute) or "").strip()
            if text and attribute in URL_ATTRIBUTES:
                text = self._resolver.target(text)
            yield text, self._mark


def _typed(text: str, kind: ColumnType, mark: str) -> Scalar:
    if kind == "text":
        return text
    if kind == "boolean":
        return _TRUTHS.get(text.lower())
    if kind == "number":
        return read_number(text, mark)
    # A count has no fraction, so the mark in 1,299 or 1.299 can only separate thousands.
    count = read_number(text, "." if "," in text else ",")
    return int(count) if count is not None and count.is_integer() else None
