"""Data columns: one typed value from a page for each `name=spec`.

`items` reads JSON-LD and microdata, `schema` follows a path through them, and `numbers` parses
numbers. `prices` picks the price among elements, and `amounts` among the sums in a line of text.
A column's type never depends on the page, so it is the same in every row.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.data.items import URL_ATTRIBUTES, RawValue, text_of, value_attribute
from sitecomb.content.data.numbers import decimal_mark, read_number
from sitecomb.content.data.prices import PriceReader, names_other_price, price_in, words_of
from sitecomb.content.data.schema import BOOLEANS, INTEGERS, NUMBERS, URLS, SchemaReader, as_text
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.metadata import PageHead, language_of
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import Column, ColumnType, column

Scalar = str | int | float | bool | None

# The last word of a column's name: `sale_price` is a number, and `price_note` is not.
_LAST_WORD = re.compile(r"([A-Z]?[^\W\dA-Z_]+|[A-Z]+)[\d_ ]*$")
_PRICE_NAMES = names("price cost preis prix precio prezzo preço prijs цена")
_FEE_NAMES = names("total fee")
_MONEY_NAMES = _PRICE_NAMES | _FEE_NAMES | names("amount msrp rrp")
_SCORE_NAMES = names("rating score")
_NUMBER_NAMES = _MONEY_NAMES | _SCORE_NAMES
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
        read = reader.stated if wanted.path else reader.selected
        data[wanted.name], text = read(wanted, kind)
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
    """Gives a column its value, and the text that it found for it."""

    def __init__(self, tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> None:
        self._tree, self._head, self._resolver = tree, head, resolver
        self._mark = decimal_mark(language_of(head))
        self._prices = PriceReader(tree, self._mark)

    @cached_property
    def _schema(self) -> SchemaReader:
        return SchemaReader(self._tree, self._head, self._resolver)

    def stated(self, wanted: Column, kind: ColumnType) -> tuple[Scalar, str]:
        name = wanted.path[-1]
        is_price = kind == "number" and name.endswith("price")
        for value in self._schema.values(wanted.path):
            text, mark = self._with_mark(value, name, kind)
            if is_price and isinstance(value, LexborNode):
                if self._prices.is_other_sum(value):
                    continue
                if text and "content" not in value.attrs and any(value.iter()):
                    return self._prices.read(value).value, text
            if text:
                return price_in(text, mark) if is_price else _typed(text, kind, mark), text
        return None, ""

    def _with_mark(self, value: RawValue, name: str, kind: ColumnType) -> tuple[str, str]:
        """A stated value's text, and the decimal mark to expect in it."""
        text = as_text(value, name, as_number=kind != "text")
        if text and name in URLS:
            text = self._resolver.target(text)
        if isinstance(value, float):
            return f"{Decimal(text):f}", "."
        if not _BARE_NUMBER.fullmatch(text):
            return _ENUMERATION.sub("", text), self._mark
        # schema.org asks for a decimal point, but a German shop's 1.299 may be 1299.
        is_in_doubt = self._mark == "," and (name.endswith("price") or "," in text)
        return text, "" if is_in_doubt else "."

    def selected(self, wanted: Column, kind: ColumnType) -> tuple[Scalar, str]:
        matches = self._matches(wanted)
        is_money = kind == "number" and _is_money(wanted)
        if is_money and _is_charged_price(wanted):
            return self._prices.charged(matches)
        for node, stated in matches:
            if text := stated or text_of(node, as_number=kind != "text"):
                if is_money and stated:
                    return price_in(stated, self._mark, ignore_labels=True), text
                value = self._prices.any_sum(node) if is_money else _typed(text, kind, self._mark)
                return value, text
        return None, ""

    def _matches(self, wanted: Column) -> Iterator[tuple[LexborNode, str]]:
        """The elements, each with the value of its attribute if that is to be read."""
        for node in self._tree.css(wanted.selector):
            attribute = wanted.attribute or value_attribute(node)
            if not wanted.attribute and (not attribute or text_of(node)):
                yield node, ""
            elif text := (node.attrs.get(attribute) or "").strip():
                yield node, self._resolver.target(text) if attribute in URL_ATTRIBUTES else text


def _is_money(wanted: Column) -> bool:
    words = words_of(wanted.name)
    return _SCORE_NAMES.isdisjoint(words[-1:]) and (
        not _MONEY_NAMES.isdisjoint([*words, *_PRICE_NAMES.intersection(words_of(wanted.selector))])
        or names_other_price(wanted.name)
    )


def _is_charged_price(wanted: Column) -> bool:
    """`old_price`, `fee` and `price=css:del` ask for another sum."""
    is_other = names_other_price(wanted.name) or names_other_price(wanted.selector)
    return not is_other and _FEE_NAMES.isdisjoint(words_of(wanted.name))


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
