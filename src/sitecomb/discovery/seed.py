"""The start URL, as the user typed it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sitecomb.core.errors import OptionsError
from sitecomb.core.url_secrets import masked, redact
from sitecomb.core.urls import Origin, is_host_name, split

_MISTYPED_SCHEME = re.compile(r"[a-z]+:(?!\d+(?:[/?#]|$))[^@]*$|https?:?[;/]|/|\.", re.IGNORECASE)
_LONGEST_HOST = 253  # RFC 1035


@dataclass(frozen=True)
class SeedUrl:
    """A checked start URL: a site, a section or a sitemap."""

    origin: Origin
    target: str
    """The path and query, with a placeholder for each key."""
    bare: bool
    """No scheme was given, so `origin` has https, and http is the second choice."""
    auth: str | None = field(default=None, repr=False)
    typed_target: str | None = field(default=None, repr=False)
    """The path and query with their keys."""

    @classmethod
    def parse(cls, typed: object) -> "SeedUrl":
        if not isinstance(typed, str) or not typed.strip():
            raise OptionsError(f"a URL such as https://example.com is needed, not {typed!r}")
        url = typed.strip()
        bare = "://" not in url.partition("?")[0]
        if bare and url.endswith((".xml", ".gz", ".txt")) and Path(url).is_file():
            raise OptionsError(f"{url} is a local file; `sitecomb parse` reads those")
        full = f"https://{url}" if bare else url
        origin, target = split(full)
        if not origin or not is_host_name(origin.host) or (bare and _MISTYPED_SCHEME.match(url)):
            raise OptionsError(
                f"{masked(url)!r} is not an http or https URL; write it like https://example.com"
            )
        if (length := len(origin.host.removesuffix("."))) > _LONGEST_HOST:
            raise OptionsError(
                f"the host name {origin.host[:40]}... has {length} characters;"
                f" DNS allows {_LONGEST_HOST}"
            )
        parts = urlsplit(full)
        auth = unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None
        target = "/" if target == "/robots.txt" else target
        return cls(origin, redact(target), bare, auth, target)

    @property
    def url_with_keys(self) -> str:
        """Only for making requests."""
        return f"{self.origin}{self.typed_target or self.target}"

    @property
    def url(self) -> str:
        return f"{self.origin}{self.target}"

    @property
    def place(self) -> tuple[str, str]:
        """The same for the usual spellings of one start."""
        return self.origin.site, self.target.rstrip("/")
