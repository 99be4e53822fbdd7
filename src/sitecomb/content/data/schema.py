"""Following a path such as `Product.offers.price` through the things of a page."""

import html
import re
from collections import deque
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.data import vocabulary
from sitecomb.content.data.elements import text_of, value_attribute
from sitecomb.content.data.things import Stated, Thing, Value, read_things, term
from sitecomb.content.metadata import Head
from sitecomb.core.resolver import Resolver

Path = tuple[str, ...]

_LISTING = 3
"""A page with this many products, and none that it is named for, only lists them."""
# Only whole entities, since `&copy=1` in a URL is not one. Templates may escape them twice.
_ENTITY = re.compile(r"&(?:amp;)?(#?\w+;)")
_QUALIFIER = re.compile(r" [-–—|] ")


class Schema:
    def __init__(self, tree: LexborHTMLParser, head: Head, resolver: Resolver) -> None:
        self._things = read_things(tree)
        self._resolver = resolver
        self._url = self._address("#")
        self._urls = {self._url, self._address(head.canonical)} - {""}
        heading = tree.css_first("h1")
        titles = (text_of(heading) if heading else "", head.title, head.first("og:title"))
        self._titles = [title.casefold() for title in titles]
        self._subjects: dict[str, list[Thing]] = {}

    def values(self, path: Path) -> Iterator[Stated]:
        """All that the path leads to, the best first."""
        wanted = path[0]
        if wanted not in self._subjects:
            self._subjects[wanted] = self._subject(wanted)
        ahead: list[tuple[Value, Path]] = [(one, path[1:]) for one in self._subjects[wanted][::-1]]
        seen = set()  # References may run in circles.
        while ahead:
            value, rest = ahead.pop()
            if not isinstance(value, Thing):
                if rest in ((), ("name",), ("url",)):  # A brand may be a Brand, or only its name.
                    yield value
            elif (value, rest) not in seen:
                seen.add((value, rest))
                ahead += list(self._steps(value, rest, path[-1]))[::-1]

    def _steps(self, thing: Thing, path: Path, goal: str) -> Iterator[tuple[Value, Path]]:
        """Where to look next for a path from this thing, and the path that is left from there."""
        if not path:
            naming = ("url", "contenturl", "@id") if goal in vocabulary.URLS else vocabulary.NAMING
            yield from ((value, ()) for name in naming for value in thing.get(name))
            return
        name, rest = path[0], path[1:]
        variants = thing.get("hasvariant")
        if "?" in self._url:
            yield from ((variant, path) for variant in variants if self._is_here(variant))
        yield from ((value, rest) for value in self._ranked(thing.get(name)))
        for stand_in in vocabulary.STAND_INS.get(name, ()):
            yield thing, (*stand_in.split("."), *rest)
        kin = [*self._ranked(variants), *thing.get("isvariantof")]
        if "aggregateoffer" in thing.types or name in ("price", "pricecurrency"):
            kin += self._ranked(thing.get("offers"))
        yield from ((other, path) for other in kin if isinstance(other, Thing))

    def _ranked(self, values: list[Value]) -> list[Value]:
        """The page's order, but with the offer at this very URL first and list prices last."""
        return sorted(values, key=lambda value: (_is_not_charged(value), not self._is_here(value)))

    def _is_here(self, value: Value) -> bool:
        if not (self._url and isinstance(value, Thing)):
            return False
        things = (thing for thing in (value, *value.get("offers")) if isinstance(thing, Thing))
        return any(self._address(_first(thing, "url")) == self._url for thing in things)

    def _subject(self, wanted: str) -> list[Thing]:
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

    def _of_type(self, wanted: str) -> Iterator[Thing]:
        """From the top down, without entering a match: its variants and parts are its own."""
        closed = vocabulary.ELSEWHERE | ({"itemlistelement"} if wanted == "product" else set())
        ahead, seen = deque(self._things), set()
        while ahead:
            if (thing := ahead.popleft()) in seen:
                continue
            seen.add(thing)
            if vocabulary.is_a(thing.types, wanted):
                yield thing
                continue
            for name, values in thing.properties.items():
                if name not in closed:
                    ahead += (value for value in values if isinstance(value, Thing))

    def _claim(self, thing: Thing) -> tuple[bool, bool, bool]:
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
    if not stated and (name in vocabulary.URLS or "schema.org/" in href):
        stated = href
    return " ".join(stated.split()) if stated else text_of(value, as_number=as_number)


def _first(thing: Thing, name: str) -> str:
    return next((as_text(v, name) for v in thing.get(name) if not isinstance(v, Thing)), "")


def _name(thing: Thing) -> str:
    return _unqualified(_first(thing, "name").casefold())


def _unqualified(name: str) -> str:
    """`Mug - Blue` and `Mug | The Shop` both name the mug."""
    return _QUALIFIER.split(name, maxsplit=1)[0]


def _is_unplaced(thing: Thing) -> bool:
    """Nothing says that it belongs to another page. Microdata may be a tile that leads to one."""
    return not (thing.in_microdata or _first(thing, "url"))


def _is_not_charged(value: Value) -> bool:
    return isinstance(value, Thing) and (
        term(_first(value, "pricetype")) in vocabulary.NOT_CHARGED
        or "validformembertier" in value.properties
    )
