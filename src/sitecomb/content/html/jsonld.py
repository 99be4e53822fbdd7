"""The JSON-LD blocks of a page."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from sitecomb.content.html.charset import clean
from sitecomb.core.errors import ExtractError

MAX_VALUES = 500_000
"""In a page. Decoded, JSON takes many times its size in memory."""
_MAX_NESTING = 32  # Anything deeper becomes null, so that code that reads it may recurse.
# Templates leave raw line breaks inside strings, which only `strict=False` reads.
_DECODER = json.JSONDecoder(strict=False)


def read(script: str) -> list[dict[str, Any]]:
    """The objects in one block. An invalid block gives none."""
    # Comment and CDATA marks may come before the value, and anything after it.
    script = script.replace("<![CDATA[", "", 1)
    start = min((at for at in map(script.find, "{[") if at >= 0), default=0)
    try:
        value = _storable(_DECODER.raw_decode(script, start)[0], _MAX_NESTING)
    except (ValueError, RecursionError):
        return []
    return [child for child in as_list(value) if isinstance(child, dict)]


def read_all(scripts: Iterable[str]) -> Iterator[dict[str, Any]]:
    """The objects in all the blocks of a page."""
    values = 0
    for script in scripts:
        values += sum(map(script.count, ",[{"))
        if values > MAX_VALUES:
            raise ExtractError(f"the page's JSON holds more than {MAX_VALUES:,} values")
        yield from read(script)


def top_level_items(blocks: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """What the blocks describe at their top level, `@graph` and `mainEntity` included."""
    for block in blocks:
        for item in (block, *as_list(block.get("@graph")), *as_list(block.get("mainEntity"))):
            if isinstance(item, dict):
                yield item


def as_list(value: object) -> list[Any]:
    """In JSON-LD any property may hold one value or several."""
    return value if isinstance(value, list) else [value]


def _storable(value: object, levels_left: int) -> object:
    """The value without anything that a strict JSON writer or a database would reject."""
    if isinstance(value, str):
        return clean(value)
    if levels_left == 0:
        return None
    if isinstance(value, dict):
        return {clean(key): _storable(child, levels_left - 1) for key, child in value.items()}
    if isinstance(value, list):
        return [_storable(child, levels_left - 1) for child in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    return value
