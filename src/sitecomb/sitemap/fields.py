"""Reading and validating the fields of an extension."""

import re
from collections.abc import Callable, Container
from datetime import datetime

import msgspec

from sitecomb.sitemap.dates import is_w3c_date, parse_date
from sitecomb.sitemap.elements import Element
from sitecomb.sitemap.locs import is_valid_url

FieldRule = Callable[[str], object]
Faults = dict[str, str | None]

_DECIMAL = re.compile(r"[+-]?(?:[0-9]{1,20}(?:\.[0-9]*)?|\.[0-9]+)")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class Extension(msgspec.Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """The base of `Image`, `Video`, `News` and `Alternate`."""

    faults: Faults = {}
    """Each field that breaks the rules, with its text as written, or None if it is missing."""

    @property
    def valid(self) -> bool:
        return not self.faults


class FieldReader:
    """Reads an element's children by local name, and records the invalid ones in `faults`."""

    def __init__(self, element: Element, faults: Faults | None = None) -> None:
        self.faults: Faults = {} if faults is None else faults
        self._children: dict[str, list[Element]] = {}
        prefix = element.tag[: element.tag.find(":") + 1]
        for child in element.children:
            self._children.setdefault(child.tag.removeprefix(prefix), []).append(child)

    def every(self, name: str) -> list[Element]:
        return self._children.get(name, [])

    def one(self, name: str) -> Element | None:
        found = self._children.get(name)
        if found and len(found) > 1:
            self.faults[name] = found[1].text
        return found[0] if found else None

    def check(
        self, name: str, text: str | None, rule: FieldRule | None = None, *, required: bool = False
    ) -> str | None:
        """Return the text, and record a fault if it breaks the rule."""
        if (required and not text) or (text is not None and rule and not rule(text)):
            self.faults[name] = text
        return text

    def text(
        self, name: str, rule: FieldRule | None = None, *, required: bool = False
    ) -> str | None:
        if name not in self._children and not required:
            return None
        element = self.one(name)
        return self.check(name, element.text if element else None, rule, required=required)

    def attribute(self, name: str, attribute: str, rule: FieldRule | None = None) -> str | None:
        element = self.one(name)
        return self.check(attribute, element.attributes.get(attribute), rule) if element else None

    def url(self, name: str, *, required: bool = False) -> str | None:
        if (element := self.one(name)) and not element.intact:
            self.faults[name] = element.text
            return None
        return self.text(name, is_valid_url, required=required)

    def date(self, name: str, *, required: bool = False) -> datetime | None:
        text = self.text(name, _is_full_date, required=required)
        return parse_date(text) if text else None

    def flag(self, name: str) -> bool | None:
        return read_flag(self.text(name, is_yes_or_no))

    def integer(self, name: str, minimum: int, maximum: float = float("inf")) -> int | None:
        return read_integer(self.text(name, whole_number(minimum, maximum)))

    def words(self, name: str, rule: Callable[[list[str]], object] | None = None) -> list[str]:
        text = self.text(name)
        words = read_words(text or "")
        if rule and not rule(words):
            self.faults[name] = text
        return words


def read_words(text: str) -> list[str]:
    """A comma-separated list."""
    return [word.strip() for word in text.split(",") if word.strip()]


def read_decimal(text: str | None) -> float | None:
    """A number, with a decimal point or with the comma that many locales print."""
    text = (text or "").replace(",", ".")
    return float(text) if _DECIMAL.fullmatch(text) else None


def read_integer(text: str | None) -> int | None:
    return int(text) if text and _INTEGER.fullmatch(text) else None


def read_flag(text: str | None) -> bool | None:
    return _FLAGS.get(text.lower()) if text else None


def is_yes_or_no(text: str) -> bool:
    return text in ("yes", "Yes", "YES", "no", "No", "NO")


def decimal(minimum: float, maximum: float = float("inf")) -> FieldRule:
    return lambda text: _DECIMAL.fullmatch(text) and minimum <= float(text) <= maximum


def whole_number(minimum: int, maximum: float) -> FieldRule:
    return lambda text: _INTEGER.fullmatch(text) and minimum <= int(text) <= maximum


def at_most(length: int) -> FieldRule:
    return lambda text: len(text) <= length


def one_of(choices: Container[str]) -> FieldRule:
    return lambda text: text.lower() in choices


def _is_full_date(text: str) -> bool:
    return len(text) >= len("2026-01-01") and is_w3c_date(text)
