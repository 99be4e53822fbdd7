"""Follows a path such as `Product.offers.price` through a page's items. Terms are lower-case."""

import html
import re
from collections import deque
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.data.items import (
    RawValue,
    SchemaItem,
    Value,
    read_items,
    term,
    text_of,
    value_attribute,
)
from sitecomb.content.data.numbers import read_number
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver
from sitecomb.core.urls import without_tracking

_BUSINESSES = names(
    """localbusiness store restaurant foodestablishment bakery cafeorcoffeeshop barorpub hotel
    lodgingbusiness dentist physician medicalbusiness medicalclinic pharmacy autodealer autorepair
    legalservice attorney financialservice professionalservice realestateagent travelagency
    homeandconstructionbusiness healthandbeautybusiness generalcontractor plumber electrician"""
)
_ARTICLES = names("article blogposting socialmediaposting discussionforumposting report")
_SUBTYPES = {
    "product": names("productgroup productmodel productcollection someproducts vehicle car"),
    "article": _ARTICLES,
    "creativework": _ARTICLES | names("book course howto movie recipe softwareapplication"),
    "event": names("festival hackathon courseinstance eventseries"),
    "localbusiness": _BUSINESSES,
    "organization": _BUSINESSES | names("corporation ngo onlinebusiness collegeoruniversity"),
    "softwareapplication": names("mobileapplication webapplication videogame"),
    "webpage": names("page"),
}

RELATED = names(
    "isrelatedto issimilarto isaccessoryorsparepartfor isconsumablefor predecessorof successorof"
)
"""Properties whose values are the subjects of other pages."""

FALLBACKS = {
    "price": ("pricespecification.price", "lowprice", "minprice", "pricespecification.minprice"),
    "pricecurrency": ("pricespecification.pricecurrency",),
    "lowprice": ("price",),
    "highprice": ("price",),
    "gtin": ("gtin13", "gtin12", "gtin14", "gtin8"),
}
"""Where else pages put a property, the likeliest first."""

NAME_PROPERTIES = ("@value", "value", "name", "url", "contenturl")
"""The properties that stand for a whole item, as a brand's name does for the brand."""
URLS = names("url contenturl embedurl image logo photo sameas thumbnailurl mainentityofpage")
NOT_CHARGED = names(
    """listprice strikethroughprice msrp srp invoiceprice deliverychargespecification
    paymentchargespecification installment downpayment activationfee cleaningfee distancefee"""
)
"""Types of a price, of its specification or of its component that are never the item's price."""
NUMBERS = names(
    "ratingvalue bestrating worstrating latitude longitude value minvalue maxvalue amount"
)
INTEGERS = names("position numberofpages numberofitems numberofbedrooms copyrightyear")
BOOLEANS = names("isaccessibleforfree isfamilyfriendly valueaddedtaxincluded directapply")


def is_a(types: list[str], wanted: str) -> bool:
    """Most subtypes end in the name of their parent: NewsArticle, MusicEvent, AggregateOffer."""
    endings = (wanted, *_SUBTYPES.get(wanted, ()))
    return any(name.endswith(endings) for name in types)


Path = tuple[str, ...]

_CONDITIONS = names("validformembertier referencequantity billingduration billingincrement")
_FINANCING = re.compile(r"instal+ment|financ|finanz|raten|cuota|parcela|mensualit", re.I)
_LISTING = 3
"""A page with this many products, and none that matches its title or URL, is a listing."""
# Only whole entities, since `&copy=1` in a URL is not one. Templates may escape them twice.
_ENTITY = re.compile(r"&(?:amp;)?(#?\w+;)")
_QUALIFIER = re.compile(r" [-–—|] ")


class SchemaReader:
    """Finds the item that a page is about, and the values that a path leads to from it."""

    def __init__(self, tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> None:
        self._items = read_items(tree)
        self._resolver = resolver
        self._url = self._address("#")
        self._urls = {self._url, self._address(head.canonical)} - {""}
        heading = tree.css_first("h1")
        titles = (text_of(heading) if heading else "", head.title, head.first("og:title"))
        self._titles = [title.casefold() for title in titles]
        self._main_items_by_type: dict[str, list[SchemaItem]] = {}

    def values(self, path: Path) -> Iterator[RawValue]:
        """All that the path leads to, the best first."""
        wanted = path[0]
        if wanted not in self._main_items_by_type:
            self._main_items_by_type[wanted] = self._main_items(wanted)
        pending: list[tuple[Value, Path]] = [
            (one, path[1:]) for one in self._main_items_by_type[wanted][::-1]
        ]
        seen = set()  # References may form cycles.
        while pending:
            value, rest = pending.pop()
            if not isinstance(value, SchemaItem):
                if rest in ((), ("name",), ("url",)):  # A brand may be a Brand, or only its name.
                    yield value
            elif (value, rest) not in seen:
                seen.add((value, rest))
                pending += list(self._steps(value, rest, path[-1]))[::-1]

    def _steps(self, item: SchemaItem, path: Path, goal: str) -> Iterator[tuple[Value, Path]]:
        """Where to look next for a path from this item, and the path that is left from there."""
        if not path:
            naming = ("url", "contenturl", "@id") if goal in URLS else NAME_PROPERTIES
            yield from ((value, ()) for name in naming for value in item.get(name))
            return
        name, rest = path[0], path[1:]
        variants = item.get("hasvariant")
        offers = item.get("offers") if "aggregateoffer" in item.types else []
        yield from ((own, path) for own in self._at_page_url(variants or offers))
        if name == "price" and _states_list_price(item):
            yield item, ("pricespecification", *path)
        values = self._ranked(item.get(name))
        if goal.endswith("price"):
            values = [value for value in values if not NOT_CHARGED & _price_types(value)]
        yield from ((value, rest) for value in values)
        for fallback in FALLBACKS.get(name, ()):
            yield item, (*fallback.split("."), *rest)
        related = [*self._ranked(variants), *item.get("isvariantof")]
        if "aggregateoffer" in item.types or name in ("price", "pricecurrency"):
            related += self._ranked(item.get("offers"))
        yield from ((other, path) for other in related if isinstance(other, SchemaItem))

    def _at_page_url(self, choices: list[Value]) -> list[Value]:
        """The variants or offers that the page's URL picks out. It picks none if all have it."""
        own = [choice for choice in choices if self._has_page_url(choice)]
        return own if "?" in self._url or len(own) < len(choices) else []

    def _ranked(self, values: list[Value]) -> list[Value]:
        """The page's order, but with the offer at this very URL first and special prices last."""
        return sorted(values, key=lambda value: (_rank(value), not self._has_page_url(value)))

    def _has_page_url(self, value: Value) -> bool:
        if not (self._url and isinstance(value, SchemaItem)):
            return False
        items = (value, *value.get("offers"), *value.get("itemoffered"))
        urls = (_first(item, "url") for item in items if isinstance(item, SchemaItem))
        return any(self._address(url) == self._url for url in urls)

    def _main_items(self, wanted: str) -> list[SchemaItem]:
        """Every description of the item of this type that the page is about."""
        items = sorted(self._of_type(wanted), key=self._evidence, reverse=True)
        if not items:
            return []
        has_no_evidence = wanted == "product" and not any(self._evidence(items[0])[:3])
        if has_no_evidence and len({_name(item) for item in items}) >= _LISTING:
            return []
        # A theme and a plug-in for reviews will each describe the product, and each in part.
        best, sku = items[0], _first(items[0], "sku")
        name = _name(best) or next(
            filter(None, map(_name, filter(_names_no_other_page, items))), ""
        )
        return [
            item
            for item in items
            if item is best
            or self._evidence(item)[0]
            or (sku and sku == _first(item, "sku"))
            or (_name(item) == name if _name(item) else _names_no_other_page(item))
        ]

    def _of_type(self, wanted: str) -> Iterator[SchemaItem]:
        """From the top down, without entering a match: its variants and parts are its own."""
        closed = RELATED | ({"itemlistelement"} if wanted == "product" else set())
        pending, seen = deque(self._items), set()
        while pending:
            if (item := pending.popleft()) in seen:
                continue
            seen.add(item)
            if is_a(item.types, wanted):
                yield item
                continue
            for name, values in item.properties.items():
                if name not in closed:
                    pending += (value for value in values if isinstance(value, SchemaItem))

    def _evidence(self, item: SchemaItem) -> tuple[bool, ...]:
        """The signs that the page is about this item, the strongest first."""
        name = _name(item)
        return (
            self._address(_first(item, "url")) in self._urls,
            bool(name) and name in map(_unqualified, self._titles),
            bool(name) and any(name in title for title in self._titles),
            self._has_page_url(item),
        )

    def _address(self, reference: str) -> str:
        url = self._resolver.absolute(reference) if reference else None
        url = without_tracking(url.partition("#")[0]) if url else ""
        return url.partition("//")[2].removeprefix("www.").rstrip("/")


def as_text(value: RawValue, name: str, *, as_number: bool = False) -> str:
    """The value of the property `name`, on one line."""
    if not isinstance(value, LexborNode):
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return " ".join(_ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text).split())
    attributes = value.attributes
    href = attributes.get("href") or ""
    stated = attributes.get("content") or attributes.get(value_attribute(value))
    if not stated and (name in URLS or "schema.org/" in href):
        stated = href
    return " ".join(stated.split()) if stated else text_of(value, as_number=as_number)


def _first(item: SchemaItem, name: str) -> str:
    return next((as_text(v, name) for v in item.get(name) if not isinstance(v, SchemaItem)), "")


def _name(item: SchemaItem) -> str:
    return _unqualified(_first(item, "name").casefold())


def _unqualified(name: str) -> str:
    """`Mug - Blue` and `Mug | The Shop` both name the mug."""
    return _QUALIFIER.split(name, maxsplit=1)[0]


def _names_no_other_page(item: SchemaItem) -> bool:
    """An item with a URL, or in microdata, may be a teaser for another page."""
    return not (item.in_microdata or _first(item, "url"))


def _price_types(value: Value) -> set[str]:
    """Each may be given as a text, a link or a reference."""
    if not isinstance(value, SchemaItem):
        return set()
    stated = (*value.get("pricetype"), *value.get("pricecomponenttype"))
    texts = (
        _first(one, "@id") or _first(one, "name") or _first(one, "@type")
        if isinstance(one, SchemaItem)
        else as_text(one, "pricetype")
        for one in stated
    )
    types = {*value.types, *(term(text).replace(" ", "") for text in texts)}
    if is_a(value.types, "pricespecification") and _FINANCING.search(_first(value, "name")):
        types.add("installment")
    return types


def _rank(value: Value) -> int:
    """A price for everyone comes before one for members, for a month, in bulk or by the kilo."""
    if not isinstance(value, SchemaItem):
        return 1
    types = _price_types(value)
    if NOT_CHARGED & types:
        return 3
    quantities = (one for one in value.get("eligiblequantity") if isinstance(one, SchemaItem))
    if (
        not _CONDITIONS.isdisjoint(value.properties)
        or types & {"regularprice", "subscription", "minimumadvertisedprice"}
        or any(_first(one, "minvalue") not in ("", "0", "1") for one in quantities)
    ):
        return 2
    return 0 if "saleprice" in types else 1


def _states_list_price(offer: SchemaItem) -> bool:
    """Whether its own `price` is one that its specifications call a list price, or mark down."""
    specifications = [one for one in offer.get("pricespecification") if isinstance(one, SchemaItem)]
    prices = {_rank(one): read_number(_first(one, "price"), ".") for one in specifications}
    own = read_number(_first(offer, "price"), ".")
    return 0 in prices or (1 in prices and own is not None and prices.get(3) == own)
