"""A tool's arguments are a group of options, from which its schema is derived."""

import dataclasses
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.budget import clip
from sitecomb.options.fields import Options, Reader, option, spec_of
from sitecomb.options.network import Engine

MAX_URL_LENGTH = 4096
REQUIRED = ""
"""The default of an argument that has none. Its reader refuses it."""

_MAX_TEXT_LENGTH = 1000
_SCHEME = re.compile(r"([a-z][a-z\d+.-]*):", re.IGNORECASE)
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


class VerbatimError(SitecombError):
    """An error whose words clients rely on, and which is sent as it is."""


def web_url(called: str) -> Reader:
    """Read an absolute http or https URL. Nothing else gets further, so no file is looked at."""

    def read(value: object) -> str:
        if value == REQUIRED:
            raise ValueError("is required")
        url = without_credentials(str(value).strip())
        scheme = _SCHEME.match(url)
        if scheme and scheme[1].lower() not in ("http", "https"):
            raise ValueError("must use http or https scheme")
        if not (scheme and len(url) <= MAX_URL_LENGTH and _is_url(url)):
            raise VerbatimError(f'Error: Invalid {called} "{clip(url, _MAX_TEXT_LENGTH)}"')
        return url

    return read


def _is_url(url: str) -> bool:
    try:
        return "://" in url.partition("?")[0] and bool(SeedUrl.parse(url))
    except OptionsError:
        return False


def short_text(value: object) -> str:
    if not isinstance(value, str) or len(value) > _MAX_TEXT_LENGTH:
        raise ValueError(f"must be text of at most {_MAX_TEXT_LENGTH:,} characters")
    return value.strip()


def number(value: object) -> float:
    try:
        if math.isfinite(read := float(str(value))):
            return read
    except ValueError:
        pass
    raise ValueError(f"must be a number, not {value!r}")


def count(least: int, most: float = math.inf) -> Reader:
    """Read a number, rounding it down: JSON has no other kind."""

    def read(value: object) -> int:
        if not least <= (whole := math.floor(number(value))) <= most:
            span = f"{least} or more" if most == math.inf else f"from {least} to {most}"
            raise ValueError(f"must be {span}, not {value!r}")
        return whole

    return read


def engine_name(value: object) -> object:
    if value not in get_args(Engine):
        raise ValueError('must be one of "auto", "static", "cdp"')
    return value


def url_argument(meaning: str) -> str:
    return option(REQUIRED, web_url("URL"), meaning)


def offset_argument() -> int:
    return option(0, count(0), "Where to go on: the `next_offset` of the last result.")


@dataclass(frozen=True, kw_only=True)
class Arguments(Options):
    url: str = url_argument("The site, or a section of it such as https://example.com/docs/.")


@dataclass(frozen=True, kw_only=True)
class EngineArguments(Arguments):
    engine: Engine = option(
        "auto",
        engine_name,
        "static is HTTP alone, cdp renders in Chrome, auto renders only what needs it.",
    )


def schema_of(arguments: type[Arguments]) -> dict[str, Any]:
    """Defaults are in the descriptions alone, since a client that sends one changes the result."""
    fields = dataclasses.fields(arguments)
    return {
        "type": "object",
        "properties": {
            field.name: _type_of(field.type) | {"description": _description(field)}
            for field in fields
        },
        "required": [field.name for field in fields if field.default == REQUIRED],
    }


def _type_of(annotation: Any) -> dict[str, Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin is Sequence:
        return {"type": "array", "items": _type_of(parts[0])}
    return _type_of(parts[0]) if parts else {"type": _JSON_TYPES[annotation]}


def _description(field: dataclasses.Field[Any]) -> str:
    meaning = spec_of(field).help
    if field.default in (None, REQUIRED, ()):
        return meaning
    return f"{meaning} Default: {str(field.default).lower()}."
