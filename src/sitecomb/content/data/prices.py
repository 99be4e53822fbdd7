"""The price among a page's elements: not a struck one, a list price, an instalment or postage."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitecomb.content.data.amounts import (
    CENTS_EDGE,
    EDGE,
    LEFT_OUT,
    Amount,
    Standing,
    best_of,
    find_amounts,
    prepared,
)
from sitecomb.content.data.items import STRUCK, children_of, marked_text, space_around, text_of
from sitecomb.content.data.numbers import NUMBER
from sitecomb.content.html.class_hints import names

_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+")
_OTHER_PRICE = re.compile(
    r"\b(?:strike\w*|struck|line ?through|crossed|slashed|was|old|oldprice|previous|compare"
    r"|rrp|msrp|uvp|list ?price|shipping|delivery|postage|versand\w*"
    r"|instal+ments?|financ\w+|savings?|save|saved)\b"
)
_SECONDARY = re.compile(r"\b(?:regular|original|unit|member|retail|monthly|before|list)\b")
_ASKS_FOR_STRUCK = STRUCK | names("former first alt alter ancien")
# `price--has-compare` describes the box, not the sum in it.
_ABOUT_THE_BOX = names("has with without no show hide hidden is free incl and")
_CENTS_CLASS = re.compile(r"cents?\b|fraction|decimal|minor|pence|supers", re.I)
_TEASERS = re.compile(r"related|recommend|up-?sell|cross-?sell|similar|recent|mini-?cart", re.I)
_STRIKING_RULE = re.compile(r"(?<=[{}])([^{}]{1,300})\{[^{}]{0,500}?line-through")
_MAX_LABEL, _MAX_LINE, _MAX_MATCHES, _LEVELS = 60, 2000, 50, 4


class Found(NamedTuple):
    """A column's value, and the text that it was read from."""

    value: float | None = None
    text: str = ""


def words_of(name: str) -> list[str]:
    """Of a class, a selector or a column's name: `oldPrice` and `old-price` are the same."""
    return [word.lower() for word in _WORD.findall(name)]


def names_other_price(name: str) -> bool:
    """Whether a column's name or selector asks for a sum other than the one that is charged."""
    words = words_of(re.sub(r":not\([^)]*\)|:first[\w-]*", "", name))
    text = " ".join(words)
    return bool(_ASKS_FOR_STRUCK & {*words} or _OTHER_PRICE.search(text) or _SECONDARY.search(text))


def price_in(text: str, mark: str, *, ignore_labels: bool = False) -> float | None:
    amounts = find_amounts(prepared(text[:_MAX_LINE]), mark)
    if ignore_labels:
        amounts = [amount._replace(standing=Standing.PLAIN) for amount in amounts]
    return best_of(amounts).value


class PriceReader:
    """Reads sums of money from elements, by what their markup and their labels say of them."""

    def __init__(self, tree: LexborHTMLParser, mark: str) -> None:
        self._tree, self._mark = tree, mark

    def any_sum(self, node: LexborNode) -> float | None:
        """For a column that asks for an old price or a fee, and so overrules the label."""
        return price_in(self._line(children_of(node), None), self._mark, ignore_labels=True)

    def charged(self, matches: Iterable[tuple[LexborNode, str]]) -> Found:
        """From the first match that is not another sum. Each comes with its attribute's text."""
        found, secondary, has_passed_one = Found(), None, False
        for node, stated in islice(matches, _MAX_MATCHES):
            if has_passed_one and _is_in_teaser(node):
                continue
            if secondary and not _ancestors(node) & _ancestors(secondary):
                break
            if not (text := stated or text_of(node)):
                continue
            value, standing = self.read(node, stated)
            if standing <= Standing.PLAIN and (value is not None or not secondary):
                return Found(value, text)
            has_passed_one = True
            if standing == Standing.SECONDARY and not secondary:
                found, secondary = Found(value, text), node
            elif not found.text:
                found = Found(None, text)
        return found

    def read(self, node: LexborNode, stated: str = "") -> Amount:
        line = prepared(stated) if stated else self._line(children_of(node))
        amounts = find_amounts(line, self._mark, *self._labels(node))
        if not amounts and LEFT_OUT in line and not line.strip(f"{LEFT_OUT}{EDGE} "):
            return Amount(None, Standing.NEVER)
        best = best_of(amounts)
        # Of two sums, a class may tell which is which.
        if best.value is None and best.standing < Standing.NEVER and not stated:
            line = self._line(children_of(node), Standing.SECONDARY)
            best = best_of(find_amounts(line, self._mark) or amounts)
        standing = max(best.standing, self._standing_within(node))
        return Amount(best.value if standing < Standing.NEVER else None, standing)

    def is_other_sum(self, node: LexborNode) -> bool:
        return self._standing_within(node) == Standing.NEVER

    def _standing_within(self, node: LexborNode) -> Standing:
        """By its own markup, and that of the elements around it."""
        return max(map(self._standing, _with_ancestors(node, _LEVELS)), default=Standing.PLAIN)

    def _line(self, nodes: list[LexborNode], left_out: Standing | None = Standing.NEVER) -> str:
        """The nodes' text, without the elements that stand as low as `left_out`."""

        def edge_of(node: LexborNode) -> str | None:
            classes = node.attrs.get("class") or ""
            # WooCommerce repeats both the old price and the new for screen readers.
            if "screen-reader-text" in classes or node.tag in STRUCK:
                return None
            if left_out and self._standing(node) >= left_out:
                return None
            if node.tag == "sup" or _CENTS_CLASS.search(classes):
                return CENTS_EDGE
            return EDGE + space_around(node)

        return prepared(marked_text(nodes, edge_of, LEFT_OUT)[:_MAX_LINE])

    def _labels(self, node: LexborNode) -> tuple[str, str]:
        """The text before and after it, on its line or in its table's row."""
        before: list[LexborNode] = []
        after: list[LexborNode] = []
        for inner in _with_ancestors(node, _LEVELS):
            if inner.tag in ("td", "dd"):
                before[:0] = [
                    *islice(
                        (cell for cell in _siblings(inner, backwards=True) if cell.is_element_node),
                        1,
                    )
                ]
            if space_around(inner):
                break
            before[:0] = [*_on_line(_siblings(inner, backwards=True))][::-1]
            after += _on_line(_siblings(inner))
        return self._line(before)[-_MAX_LABEL:], self._line(after)[:_MAX_LABEL]

    def _standing(self, node: LexborNode) -> Standing:
        attributes = node.attributes
        if (
            node.tag in STRUCK
            or "line-through" in (attributes.get("style") or "")
            or attributes.get("data-a-strike") == "true"
            or node.mem_id in self._struck_by_style
        ):
            return Standing.NEVER
        named = (attributes.get(name) or "" for name in ("class", "id", "data-testid"))
        standing = _standing_of_names(" ".join(named))
        # A box with all the prices, or with the whole product, may have such a name too.
        if standing > Standing.PLAIN:
            text = node.text(separator=" ", strip=True)
            if (
                len(text) > 2 * _MAX_LABEL
                or len({*NUMBER.findall(self._line(children_of(node), None))}) > 2
            ):
                return Standing.PLAIN
            if node.css_first("h1, h2") or (node.css_first("del, s") and self.any_sum(node)):
                return Standing.PLAIN
        return standing

    @cached_property
    def _struck_by_style(self) -> set[int]:
        """The elements that the page's own <style> strikes through, whatever their names."""
        struck: set[int] = set()
        sheets = "".join(f"}}{style.text()}" for style in self._tree.css("style"))
        for rule in islice(
            _STRIKING_RULE.finditer(sheets) if "line-through" in sheets else (), _MAX_MATCHES
        ):
            with suppress(SelectolaxError):
                struck.update(node.mem_id for node in self._tree.css(rule[1]))
        return struck


@lru_cache(maxsize=1024)
def _standing_of_names(attribute: str) -> Standing:
    # Tailwind's `hover:line-through` is for another state.
    each = (words_of(name) for name in attribute.split() if ":" not in name)
    texts = [" ".join(words) for words in each if _ABOUT_THE_BOX.isdisjoint(words)]
    if any(map(_OTHER_PRICE.search, texts)):
        return Standing.NEVER
    # `font-regular` and `list-item` are about something else.
    prices = (text for text in texts if "price" in text or " " not in text)
    return Standing.SECONDARY if any(map(_SECONDARY.search, prices)) else Standing.PLAIN


def _with_ancestors(node: LexborNode | None, levels: int) -> Iterator[LexborNode]:
    for _ in range(levels):
        if node is None or node.tag in ("body", "main"):
            break
        yield node
        node = node.parent


def _ancestors(node: LexborNode) -> set[int]:
    return {(each.parent or each).mem_id for each in _with_ancestors(node, _LEVELS)}


def _siblings(node: LexborNode, *, backwards: bool = False) -> Iterator[LexborNode]:
    sibling: LexborNode | None = node
    for _ in range(8):
        if (sibling := sibling and (sibling.prev if backwards else sibling.next)) is None:
            break
        yield sibling


def _on_line(nodes: Iterator[LexborNode]) -> Iterator[LexborNode]:
    for node in nodes:
        if node.is_element_node and space_around(node) and node.tag not in (*STRUCK, "label"):
            break
        yield node


def _is_in_teaser(node: LexborNode) -> bool:
    return any(
        each.tag in ("a", "aside", "nav", "footer")
        or _TEASERS.search(each.attrs.get("class") or "")
        for each in _with_ancestors(node, 2 * _LEVELS)
    )
