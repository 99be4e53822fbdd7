"""The parser's settings and limits."""

from typing import Literal

import msgspec

from sitecomb.core.errors import OptionsError
from sitecomb.sitemap.locs import split_url
from sitecomb.sitemap.reporting import Reporter, StopReading

Kind = Literal["url", "sitemap"]
Format = Literal["urlset", "sitemapindex", "text", "llms", "rss", "atom"]

# The first three are the limits of the sitemap protocol.
MAX_BYTES = 52_428_800
MAX_ENTRIES = 50_000
MAX_URL_LENGTH = 2048
MAX_DEPTH = 256  # As libxml2. Sitemaps need five levels, but feeds embed whole articles.


MAX_GAP = 32 * 2**20
"""Characters from one entry to the end of the next. This stops endless padding."""
MAX_TOKENS = 250_000
"""Tokens read without producing an entry. This stops endless markup within seconds."""

# Each entry earns back enough tokens for its own markup, and for a script's warning beside it.
_CHARACTERS_PER_TOKEN = 8
_TOKENS_PER_ENTRY = 50


class ParserSettings(msgspec.Struct, frozen=True):
    """The validated arguments of `entries` or `SitemapParser`."""

    base_url: str | None
    scope: str | None
    only: Kind | None
    max_bytes: int
    max_entries: int
    max_url_length: int
    max_depth: int

    def __post_init__(self) -> None:
        if self.base_url is not None and not isinstance(self.base_url, str):
            raise OptionsError(f"base_url must be a string, not {self.base_url!r}")
        if self.scope is not None and not (isinstance(self.scope, str) and split_url(self.scope)):
            raise OptionsError(
                f"scope must be a URL such as 'https://example.com/shop/', not {self.scope!r}"
            )
        if self.only not in (None, "url", "sitemap"):
            raise OptionsError(f"only must be 'url', 'sitemap' or None, not {self.only!r}")
        for name in ("max_bytes", "max_entries", "max_url_length", "max_depth"):
            limit = getattr(self, name)
            if type(limit) is not int or limit < 1:
                raise OptionsError(f"{name} must be a whole number of 1 or more, not {limit!r}")


class WorkBudget:
    """Stops a document that is no longer producing entries.

    A size limit does not bound time: 1 MB of tiny tags takes as long as 100 MB of entries. So work
    is counted in tokens, each about the cost of one tag, and each entry earns some back.
    """

    __slots__ = ("_last_entry", "_reporter", "_tokens")

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._last_entry = 0
        self._tokens = 0

    def record_entries(self, start: int, end: int, count: int = 1) -> None:
        credit = count * _TOKENS_PER_ENTRY + (end - start) // _CHARACTERS_PER_TOKEN
        self._last_entry = end
        self._tokens = self._tokens - credit if self._tokens > credit else 0

    def add(self, tokens: int) -> None:
        self._tokens += tokens

    def check(self, position: int, tokens: int = 0) -> None:
        """Count more tokens, and raise `StopReading` if the budget is used up."""
        self._tokens += tokens
        if self._tokens > MAX_TOKENS:
            limit = f"{MAX_TOKENS:,} tags, references or lines"
        elif position - self._last_entry > MAX_GAP:
            limit = f"{MAX_GAP:,} characters"
        else:
            return
        message = f"stopped at the limit of {limit} that give no entry"
        self._reporter.truncate("too-much-junk", message, position)
        raise StopReading
