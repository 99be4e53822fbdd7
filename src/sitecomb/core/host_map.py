"""`map_host`: hosts whose URLs are fetched from somewhere else, and reported as written."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from sitecomb.core.url_secrets import masked
from sitecomb.core.urls import Origin, is_host_name, origin_of, split

_FORM = "must look like www.example.com=https://staging.example.com"


class Route(NamedTuple):
    """One HOST=URL pair."""

    site: str
    """The `Origin.site` of the URLs that are fetched elsewhere."""
    target: Origin
    auth: str | None

    @classmethod
    def parse(cls, written: str) -> "Route":
        """Raises ValueError. What follows `=` may hold a password, so it is quoted without."""
        host, mark, url = (part.strip() for part in written.partition("="))
        if not (host and mark and url) or "@" in host:
            raise ValueError(f"{_FORM}, not {masked(written)!r}")
        source = _whole_host(host if "://" in host else f"https://{host.removesuffix(':80')}")
        if source is None:
            raise ValueError(f"needs one host and no path before '=', not {masked(written)!r}")
        if (target := _whole_host(url)) is None:
            flaw = "a host with no path" if re.match("https?://", url) else "an http or https URL"
            raise ValueError(f"needs {flaw} after '=', not {masked(url)!r}; it {_FORM}")
        parts = urlsplit(url)
        auth = unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None
        return cls(source.site, target, auth)


def _whole_host(url: str) -> Origin | None:
    origin, target = split(url)
    is_whole = origin and is_host_name(origin.host) and target == "/" and "#" not in url
    return origin if is_whole else None


class HostMap:
    """Says where a URL is fetched from. A mapping covers `www.` and both schemes, not ports."""

    def __init__(self, written: Iterable[str] = ()) -> None:
        self.routes = [Route.parse(each) for each in written]
        self._targets: dict[str, Origin] = {}
        for site, target, _ in self.routes:
            if self._targets.setdefault(site, target) != target:
                raise ValueError(f"sends {site} to both {self._targets[site]} and {target}")
        for target in self._targets.values():
            if target.site in self._targets:
                raise ValueError(f"has {target.site} on both sides of '='")

    def __bool__(self) -> bool:
        return bool(self.routes)

    def real(self, origin: Origin) -> Origin:
        """Where requests for `origin` go."""
        return self._targets.get(origin.site, origin) if self._targets else origin

    def real_url(self, url: str) -> str:
        origin, target = split(url) if self._targets else (None, "")
        return f"{self.real(origin)}{target}" if origin and origin.site in self._targets else url

    def as_requested(self, location: str, asked: str) -> str:
        """Rewrite a target's link to itself as a link to the host that it stands in for."""
        origin, target = split(location)
        source = origin_of(asked)
        is_own = source and source != origin and self.real(source) == origin
        return f"{source}{target}" if is_own else location

    def spellings(self, url: str) -> list[str]:
        """Each URL that is fetched from where `url` is. Empty if no mapping leads there."""
        origin, target = split(self.real_url(url))
        mapped = [
            f"{scheme}://{www}{site}{target}"
            for site, real in self._targets.items()
            if real == origin
            for scheme in ("https", "http")
            for www in ("", "www.")
        ]
        return [f"{origin}{target}", *mapped] if mapped else []
