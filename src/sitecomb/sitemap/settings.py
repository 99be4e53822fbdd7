"""What the caller asked of one reading, checked."""

from typing import Literal

import msgspec

from sitecomb.core.errors import OptionsError
from sitecomb.sitemap.locs import split_url

Kind = Literal["url", "sitemap"]
Format = Literal["urlset", "sitemapindex", "text", "rss", "atom"]

MAX_BYTES = 52_428_800
MAX_ENTRIES = 50_000
MAX_URL_LENGTH = 2048
MAX_DEPTH = 256  # As libxml2. Sitemaps need five levels, but feeds embed whole articles.


class Settings(msgspec.Struct, frozen=True):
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
