"""Finds the blocks with a product's name and price, without which a price cut would not show."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.html import jsonld
from sitecomb.content.html.blocks import Block
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.main_content.title import block_saying
from sitecomb.core.resolver import Resolver

_COLUMNS = ("price=schema:Product.offers.price", "name=schema:Product.name")
_CURRENCY = (
    r"[$€£¥￥₹₩₽₺₴円元]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|SEK|NOK|DKK|PLN|Rs|kr|zł|Kč|Ft|lei|руб|грн)\b"
)
_SUM = re.compile(rf"(?:{_CURRENCY})\.?\s?\d|\d(?:[.,][-–])?\s?(?:{_CURRENCY})")
_MAX_LENGTH = 200
"""A sum in a longer block is part of a sentence."""
_LABEL = 40
_REACH = 12
"""Blocks under the heading. On a page that is marked as a product, twice as many are searched."""
_MAX_SUMS = 3
"""In a row: the old price, the new one, and the saving."""


def name_and_price(
    blocks: Sequence[Block], title: Block | None, tree: LexborHTMLParser, head: PageHead
) -> Iterator[Block]:
    """`blocks` are all that the page shows, since a price is often in a sidebar or a form."""
    types = declared_types(head)
    is_marked = any("product" in name for name in types) or b"schema.org/Product" in tree.raw_html
    start = blocks.index(title) if title and title in blocks else 0
    below = [block for block in blocks[start + 1 : start + 10 * _REACH] if block.text]
    if is_marked:
        yield from _stated(blocks, start, tree, head)
        yield from _first_sums(below[: 2 * _REACH], _MAX_LENGTH // 2)
    elif title and not any("article" in name or "posting" in name for name in types):
        yield from _first_sums([b for b in below[:_REACH] if b.box.tag != "td"], _LABEL)


def declared_types(head: PageHead) -> list[str]:
    """What Open Graph and JSON-LD call the page, as `@article`."""
    types = [head.first("og:type")]
    for item in jsonld.top_level_items(head.json_ld):
        types += [name for name in jsonld.as_list(item.get("@type")) if isinstance(name, str)]
    return [f"@{name.lower()}" for name in types]


def _first_sums(blocks: list[Block], max_length: int) -> Iterator[Block]:
    def is_sum(block: Block) -> bool:
        is_label = len(block.text) <= max_length and not block.link_length
        return is_label and bool(_SUM.search(block.text))

    start = next((at for at, block in enumerate(blocks) if is_sum(block)), len(blocks))
    return takewhile(is_sum, blocks[start : start + _MAX_SUMS])


def _stated(
    blocks: Sequence[Block], start: int, tree: LexborHTMLParser, head: PageHead
) -> Iterator[Block]:
    """The blocks nearest the heading that show the name and price of the structured data."""
    from sitecomb.content.data import read_columns  # Slow to import, and only shops need it.

    stated, _ = read_columns(_COLUMNS, tree, head, Resolver(None, head.base))
    name, price = stated["name"], stated["price"]
    if isinstance(name, str) and not blocks[start].box.heading:
        yield from filter(None, [block_saying(name, blocks)])
    if isinstance(price, int | float) and price > 0:
        pattern = _as_shown(price)
        places = [
            at
            for at, block in enumerate(blocks)
            if len(block.text) <= _MAX_LENGTH
            and pattern.search(block.text)
            and (len(block.text) < _LABEL or _SUM.search(block.text))
        ]
        if places:
            # A bare number may be a size or a count, and what is above the heading an advert.
            yield blocks[
                min(
                    places,
                    key=lambda at: (
                        not _SUM.search(blocks[at].text),
                        max(at - start, 3 * (start - at)),
                    ),
                )
            ]


def _as_shown(price: float) -> re.Pattern[str]:
    """With any separators, and without the cents of a round price."""
    whole, cents = f"{price:,.2f}".split(".")
    digits = whole.replace(",", r"[.,'’\s]?")
    fraction = r"(?:[.,\s^]*00)?" if cents == "00" else rf"[.,\s^€]*{cents}"
    return re.compile(rf"(?<![\d.,]){digits}{fraction}(?![.,]?\d)")
