"""How the values in a page's data columns changed, worded for people."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from sitecomb.content.data.numbers import decimal_mark, read_number
from sitecomb.core.records import Page

_DIGITS = re.compile(r"\d(?:[\d.,'\s]*\d)?")
_IDENTIFIER = re.compile(r"(?<![\d.,'\s])0\d|\d{8}")


class ValueChange(NamedTuple):
    """One column's old and new value. The rest is empty unless both are amounts."""

    name: str
    old: str
    new: str
    difference: str = ""
    percent: str = ""
    size: float = 0
    """The change as a share of the old value, to put the largest first."""


def value_changes(page: Page) -> Iterator[ValueChange]:
    previous = page.previous["data"] if page.previous else {}
    mark = decimal_mark(page.metadata.get("language") or "")
    for name, new in page.data.items():
        if name not in previous or (old := previous[name]) == new:
            continue
        before, now = _amount(old, mark), _amount(new, mark)
        if before is None or now is None or before == now or _unit(old) != _unit(new):
            yield ValueChange(name, shown(old), shown(new))
            continue
        places = max(_places(before), _places(now))
        old_text, new_text = (
            each if isinstance(each, str) else f"{amount:,.{places}f}"
            for each, amount in ((old, before), (new, now))
        )
        share = float((now - before) / abs(before)) if before else math.inf
        percent = f"{share:+,.1%}" if before else ""
        yield ValueChange(
            name, old_text, new_text, f"{now - before:+,.{places}f}", percent, abs(share)
        )


def shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, float) and (amount := _amount(value, "")) is not None:
        return f"{amount:,.{_places(amount)}f}"
    return "none" if value is None else str(value)


def _amount(value: object, mark: str) -> Decimal | None:
    """A `css:` column without `:number` holds a price as the shop wrote it."""
    if isinstance(value, str):
        value = None if _IDENTIFIER.search(value) else read_number(value, mark)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return Decimal(repr(value)) if is_number else None


def _unit(value: object) -> str:
    return _DIGITS.sub("", value) if isinstance(value, str) else ""


def _places(amount: Decimal) -> int:
    """A fraction has at least the two places that money does."""
    places = -int(amount.normalize().as_tuple().exponent)
    return max(places, 2) if places > 0 else 0
