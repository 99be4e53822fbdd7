"""OpenChrome's arguments, with its defaults, its leniency and its error texts."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from sitecomb.mcp.page_list import FILTER_HELP, PageListArguments
from sitecomb.mcp.tool import (
    ENGINE_HELP,
    FORMAT_HELP,
    REQUIRED,
    MalformedUrl,
    OutputFormat,
    VerbatimError,
    number,
    short_text,
    web_url,
)
from sitecomb.options.content import ContentFilter
from sitecomb.options.fields import Reader, option
from sitecomb.options.network import Engine

CacheMode = Literal["disabled", "enabled", "read_only", "write_only", "bypass"]
CacheScope = Literal["public", "session"]


def _url(label: str) -> Reader:
    def read(value: object) -> str:
        try:
            return web_url(value)
        except MalformedUrl as error:
            raise VerbatimError(f'Error: Invalid {label} "{error.url}"') from None

    return read


def _choice(choices: object, listed_as: str = "") -> Reader:
    def read(value: object) -> object:
        if value not in get_args(choices):
            raise ValueError(f"must be one of {listed_as or ', '.join(get_args(choices))}")
        return value

    return read


def _choice_or(choices: object, fallback: str) -> Reader:
    return lambda value: value if value in get_args(choices) else fallback


def _ttl(value: object) -> float | None:
    """Anything but a number from 0 up means no expiry."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return number(value) if is_number and number(value) >= 0 else None


@dataclass(frozen=True, kw_only=True)
class CrawlSitemapArguments(PageListArguments):
    """OpenChrome's 17 arguments, and `offset`."""

    ignores_unknown = True

    url: str = option(
        REQUIRED, _url("URL"), "The site. Only its origin is used: narrow it with filter."
    )
    output_format: OutputFormat = option(
        "markdown", _choice_or(OutputFormat, "markdown"), FORMAT_HELP
    )
    content_filter: ContentFilter = option("none", _choice_or(ContentFilter, "none"), FILTER_HELP)
    engine: Engine | None = option(
        None,
        _choice(Engine, '"auto", "static", "cdp"'),
        f"{ENGINE_HELP} Default: cdp, or static if there is no Chrome.",
    )
    sitemap_url: str | None = option(None, _url("sitemap_url"), "Read only this sitemap.")
    filter: str | None = option(
        None,
        short_text,
        "A glob over the whole URL, such as **/blog/**. ** is any run of characters, * any run"
        " without /, and ? any one.",
    )
    max_pages: int = option(
        50, lambda value: math.floor(number(value)), "Maximum pages, counted after filter."
    )
    cache_mode: CacheMode = option(
        "disabled",
        _choice(CacheMode),
        "enabled reads and writes the cache, read_only reads, write_only and bypass write.",
    )
    cache_ttl_ms: float | None = option(
        None, _ttl, "Cached pages older than this are fetched again. Default: no expiry."
    )
    cache_scope: CacheScope = option(
        "public", _choice(CacheScope), "session entries are served only to this client."
    )
