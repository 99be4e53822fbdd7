"""How a tool is declared: a function with a docstring for its callers, and typed arguments."""

import dataclasses
import math
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.url_secrets import redact
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp.budget import MAX_URL_LENGTH, Record, clip
from sitecomb.mcp.service import ToolCall
from sitecomb.options.fields import Options, Reader, one_of, option, spec_of, switch
from sitecomb.options.network import Engine

REQUIRED = ""
"""The default of a required argument, which its reader rejects."""
ENGINE_HELP = "static uses HTTP only, cdp renders in Chrome, auto renders only pages that need it."
FORMAT_HELP = (
    "markdown-clean is the main content with its links, and best for reading. markdown and text are"
    " the whole page without links. structured is the body's HTML."
)

OutputFormat = Literal["markdown", "text", "structured", "markdown-clean"]

_MAX_TEXT_LENGTH = 1000  # Results repeat queries and globs, and must still fit.
_SCHEME = re.compile(r"([a-z][a-z\d+.-]*):", re.IGNORECASE)
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


class VerbatimError(SitecombError):
    """An error whose exact text clients rely on, so it is sent with no prefix."""


class MalformedUrl(ValueError):
    """An argument is not an absolute URL."""

    def __init__(self, url: str) -> None:
        self.url = clip(redact(url), _MAX_TEXT_LENGTH)
        super().__init__(f'must be a full URL such as https://example.com/, not "{self.url}"')


def web_url(value: object) -> str:
    """Only absolute http and https URLs pass, so a caller cannot name a local file."""
    if value == REQUIRED:
        raise ValueError("is required")
    url = without_credentials(str(value).strip())
    scheme = _SCHEME.match(url)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise ValueError("must use http or https scheme")
    if not (scheme and len(url) <= MAX_URL_LENGTH and _is_url(url)):
        raise MalformedUrl(url)
    return url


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
        if math.isfinite(parsed := float(str(value))):
            return parsed
    except ValueError:
        pass
    raise ValueError(f"must be a number, not {value!r}")


def count(minimum: int, maximum: float = math.inf) -> Reader:
    """A number, rounded down, as JSON has no separate type for integers."""

    def read(value: object) -> int:
        if not minimum <= (whole := math.floor(number(value))) <= maximum:
            span = f"{minimum} or more" if maximum == math.inf else f"from {minimum} to {maximum}"
            raise ValueError(f"must be {span}, not {value!r}")
        return whole

    return read


def url_argument(description: str) -> str:
    return option(REQUIRED, web_url, description)


def offset_argument() -> int:
    return option(0, count(0), "Where to continue: the `next_offset` of the last result.")


@dataclass(frozen=True, kw_only=True)
class Arguments(Options):
    """A tool's arguments, from which its JSON schema is derived."""

    ignores_unknown: ClassVar[bool] = False
    """Whether an unknown argument gives a note instead of an error."""

    url: str = url_argument("The site, or a section of it such as https://example.com/docs/.")


@dataclass(frozen=True, kw_only=True)
class EngineArguments(Arguments):
    engine: Engine = option("auto", one_of(*get_args(Engine)), ENGINE_HELP)


@dataclass(frozen=True, kw_only=True)
class FormatArguments(Arguments):
    """The arguments of the tools that return pages."""

    output_format: OutputFormat = option(
        "markdown-clean", one_of(*get_args(OutputFormat)), FORMAT_HELP
    )
    onlyMainContent: bool = option(
        True, switch, "markdown-clean only: leave out navigation, footers and the like."
    )
    includeLinks: bool = option(
        True, switch, "markdown-clean only: false keeps just the text of links."
    )


A = TypeVar("A", bound=Arguments)
Function = Callable[[A, ToolCall], Awaitable[Record]]


@dataclass(frozen=True)
class Tool(Generic[A]):
    """A function that clients can call, with all that the server tells them about it."""

    function: Function[A]
    arguments: type[A]
    read_only: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join(str(self.function.__doc__).split())

    @property
    def schema(self) -> dict[str, Any]:
        """Defaults are only in the descriptions, as sending one can change the result's keys."""
        fields = dataclasses.fields(self.arguments)
        return {
            "type": "object",
            "properties": {
                field.name: _json_type(field.type) | {"description": _description(field)}
                for field in fields
            },
            "required": [field.name for field in fields if field.default == REQUIRED],
        }

    async def call(self, given: Mapping[str, object], call: ToolCall) -> Record:
        # Models often fill an argument that they do not need with null or an empty string.
        given = {name: value for name, value in given.items() if value not in (None, "")}
        known = {field.name for field in dataclasses.fields(self.arguments)}
        if self.arguments.ignores_unknown and (unknown := sorted(given.keys() - known)):
            call.note(f"Unknown arguments were ignored: {', '.join(unknown)}.")
            given = {name: given[name] for name in given.keys() & known}
        return await self.function(self.arguments.from_mapping(given), call)


def tool(arguments: type[A], *, read_only: bool = True) -> Callable[[Function[A]], Tool[A]]:
    return lambda function: Tool(function, arguments, read_only)


def _json_type(annotation: Any) -> dict[str, Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin is Sequence:
        return {"type": "array", "items": _json_type(parts[0])}
    return _json_type(parts[0]) if parts else {"type": _JSON_TYPES[annotation]}


def _description(field: dataclasses.Field[Any]) -> str:
    description = spec_of(field).help
    if field.default in (None, REQUIRED, ()):
        return description
    return f"{description} Default: {str(field.default).lower()}."
