"""What data columns know of schema.org. Terms are in lower case."""

import html
import re
from collections import deque
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.data.items import (
    SchemaItem,
    Stated,
    Value,
    read_things,
    term,
    text_of,
    value_attribute,
)
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver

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

ELSEWHERE = names(
    "isrelatedto issimilarto isaccessoryorsparepartfor isconsumablefor predecessorof successorof"
)
"""Properties whose values are the subjects of other pages."""

STAND_INS = {
    "price": ("pricespecification.price", "lowprice", "minprice", "pricespecification.minprice"),
    "pricecurrency": ("pricespecification.pricecurrency",),
    "lowprice": ("price",),
    "highprice": ("price",),
    "gtin": ("gtin13", "gtin12", "gtin14", "gtin8"),
}
"""Where else pages put a property, the likeliest first."""

NAMING = ("@value", "value", "name", "url", "contenturl")
"""The properties that stand for a whole thing, as a brand's name does for the brand."""
URLS = names("url contenturl embedurl image logo photo sameas thumbnailurl mainentityofpage")
NOT_CHARGED = names("listprice strikethroughprice msrp srp regularprice invoiceprice")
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

_LISTING = 3
"""A page with this many products, and none that it is named for, only lists them."""
# Only whole entities, since `&copy=1` in a URL is not one. Templates may escape them twice.
_ENTITY = re.compile(r"&(?:amp;)?(#?\w+;)")
_QUALIFIER = re.compile(r" [-–—|] ")


class SchemaReader:
    def __init__(self, tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> None:
        self._things = read_things(tree)
        self._resolver = resolver
        self._url = self._address("#")
        self._urls = {self._url, self._address(head.canonical)} - {""}
        heading = tree.css_first("h1")
        titles = (text_of(heading) if heading else "", head.title, head.first("og:title"))
        self._titles = [title.casefold() for title in titles]
        self._subjects: dict[str, list[SchemaItem]] = {}

    def values(self, path: Path) -> Iterator[Stated]:
        """All that the path leads to, the best first."""
        wanted = path[0]
        if wanted not in self._subjects:
            self._subjects[wanted] = self._subject(wanted)
        ahead: list[tuple[Value, Path]] = [(one, path[1:]) for one in self._subjects[wanted][::-1]]
        seen = set()  # References may run in circles.
        while ahead:
            value, rest = ahead.pop()
            if not isinstance(value, SchemaItem):
                if rest in ((), ("name",), ("url",)):  # A brand may be a Brand, or only its name.
                    yield value
            elif (value, rest) not in seen:
                seen.add((value, rest))
                ahead += list(self._steps(value, rest, path[-1]))[::-1]

    def _steps(self, thing: SchemaItem, path: Path, goal: str) -> Iterator[tuple[Value, Path]]:
        """Where to look next for a path from this thing, and the path that is left from there."""
        if not path:
            naming = ("url", "contenturl", "@id") if goal in URLS else NAMING
            yield from ((value, ()) for name in naming for value in thing.get(name))
            return
        name, rest = path[0], path[1:]
        variants = thing.get("hasvariant")
        if "?" in self._url:
            yield from ((variant, path) for variant in variants if self._is_here(variant))
        yield from ((value, rest) for value in self._ranked(thing.get(name)))
        for stand_in in STAND_INS.get(name, ()):
            yield thing, (*stand_in.split("."), *rest)
        kin = [*self._ranked(variants), *thing.get("isvariantof")]
        if "aggregateoffer" in thing.types or name in ("price", "pricecurrency"):
            kin += self._ranked(thing.get("offers"))
        yield from ((other, path) for other in kin if isinstance(other, SchemaItem))

    def _ranked(self, values: list[Value]) -> list[Value]:
        """The page's order, but with the offer at this very URL first and list prices last."""
        return sorted(values, key=lambda value: (_is_not_charged(value), not self._is_here(value)))

    def _is_here(self, value: Value) -> bool:
        if not (self._url and isinstance(value, SchemaItem)):
            return False
        things = (thing for thing in (value, *value.get("offers")) if isinstance(thing, SchemaItem))
        return any(self._address(_first(thing, "url")) == self._url for thing in things)

    def _subject(self, wanted: str) -> list[SchemaItem]:
        """The thing of this type that the page is about, in every description of it."""
        things = sorted(self._of_type(wanted), key=self._claim, reverse=True)
        if not things:
            return []
        is_unclaimed = wanted == "product" and not any(self._claim(things[0]))
        if is_unclaimed and len({_name(thing) for thing in things}) >= _LISTING:
            return []
        # A theme and a plug-in for reviews will each describe the product, and each in part.
        best, sku = things[0], _first(things[0], "sku")
        name = _name(best) or next(filter(None, map(_name, filter(_is_unplaced, things))), "")
        return [
            thing
            for thing in things
            if thing is best
            or self._claim(thing)[0]
            or (sku and sku == _first(thing, "sku"))
            or (_name(thing) == name if _name(thing) else _is_unplaced(thing))
        ]

    def _of_type(self, wanted: str) -> Iterator[SchemaItem]:
        """From the top down, without entering a match: its variants and parts are its own."""
        closed = ELSEWHERE | ({"itemlistelement"} if wanted == "product" else set())
        ahead, seen = deque(self._things), set()
        while ahead:
            if (thing := ahead.popleft()) in seen:
                continue
            seen.add(thing)
            if is_a(thing.types, wanted):
                yield thing
                continue
            for name, values in thing.properties.items():
                if name not in closed:
                    ahead += (value for value in values if isinstance(value, SchemaItem))

    def _claim(self, thing: SchemaItem) -> tuple[bool, bool, bool]:
        """The signs that the page is about this thing, the surest first."""
        name = _name(thing)
        return (
            self._address(_first(thing, "url")) in self._urls,
            bool(name) and name in map(_unqualified, self._titles),
            bool(name) and any(name in title for title in self._titles),
        )

    def _address(self, reference: str) -> str:
        url = self._resolver.absolute(reference) if reference else None
        return (url or "").partition("#")[0].partition("//")[2].removeprefix("www.").rstrip("/")


def as_text(value: Stated, name: str, *, as_number: bool = False) -> str:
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


def _first(thing: SchemaItem, name: str) -> str:
    return next((as_text(v, name) for v in thing.get(name) if not isinstance(v, SchemaItem)), "")


def _name(thing: SchemaItem) -> str:
    return _unqualified(_first(thing, "name").casefold())


def _unqualified(name: str) -> str:
    """`Mug - Blue` and `Mug | The Shop` both name the mug."""
    return _QUALIFIER.split(name, maxsplit=1)[0]


def _is_unplaced(thing: SchemaItem) -> bool:
    """Nothing says that it belongs to another page. Microdata may be a tile that leads to one."""
    return not (thing.in_microdata or _first(thing, "url"))


def _is_not_charged(value: Value) -> bool:
    return isinstance(value, SchemaItem) and (
        term(_first(value, "pricetype")) in NOT_CHARGED or "validformembertier" in value.properties
    )
