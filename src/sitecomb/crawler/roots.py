"""Root sitemaps as witnesses: which of them list a page, and which can say that it has gone.

A stored page has a token for each root that listed it.
"""

import hashlib

from sitecomb.discovery.walk import Walk
from sitecomb.host_map import HostMap
from sitecomb.locations import url_key
from sitecomb.options.runs import UrlsOptions


def root_token(url: str, options: UrlsOptions) -> str:
    """Read through sitemap filters, a root lists fewer pages, so its token names them too."""
    filters = (sorted(options.sitemap_include), sorted(options.sitemap_exclude))
    key = url_key(HostMap(options.map_host).real_url(url))
    return _digest(key) + (f".{_digest(repr(filters))}" if any(filters) else "")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


class Roots:
    """What a finished walk has shown."""

    def __init__(self, walk: Walk, options: UrlsOptions, *, searched: bool, credible: bool) -> None:
        """`searched` means that the roots were looked for, not named. Roots that list nothing in
        the section are not `credible`: they are more likely broken than right."""

        def tokens(urls: set[str]) -> set[str]:
            return {root_token(url, options) for url in urls}

        self.second_reading: Roots | None = None
        """Which must agree that a page has gone, as one walk misses a page that moves under it."""
        self._walk = walk
        self._damaged = tokens(walk.damaged_roots)
        self._whole = tokens(walk.listing_roots) - self._damaged if credible else set()
        self._hollow = tokens(walk.hollow_roots)
        self._are_all = searched and not self._damaged

    def merge(self, today: str, stored: str) -> str:
        """The tokens of a page that is listed today. A root that was not heard keeps its say."""
        unheard = () if self._are_all else (t for t in stored.split() if not _among(t, self._whole))
        return " ".join(dict.fromkeys([*today.split(), *unheard]))

    def have_dropped(self, tokens: str, sitemap: str | None) -> bool:
        second = self.second_reading
        return self.seem_to_drop(tokens, sitemap) and (
            not second or second.seem_to_drop(tokens, sitemap)
        )

    def seem_to_drop(self, tokens: str, sitemap: str | None) -> bool:
        """Whether every root that listed a page, last in `sitemap`, was read whole without it."""
        return (
            bool(tokens)
            and all(_among(token, self._whole) for token in tokens.split())
            and not self.may_be_emptied(tokens, sitemap)
            and not self.may_be_lost(tokens, sitemap)
        )

    def may_be_emptied(self, tokens: str, sitemap: str | None) -> bool:
        """Whether the page's sitemap is empty, or has given way to one that is."""
        return sitemap in self._walk.empty_sitemaps or self._is_missing(
            tokens, sitemap, self._hollow
        )

    def may_be_lost(self, tokens: str, sitemap: str | None) -> bool:
        """Whether the page's sitemap, or an index above it, could not be read whole."""
        return sitemap in self._walk.damaged_sitemaps or self._is_missing(
            tokens, sitemap, self._damaged
        )

    def _is_missing(self, tokens: str, sitemap: str | None, roots: set[str]) -> bool:
        is_under = any(_among(token, roots) for token in tokens.split())
        return is_under and not self._walk.was_sitemap(sitemap or "")


def _among(token: str, roots: set[str]) -> bool:
    # A root that was read with no filter speaks for itself under any filter.
    return token in roots or token.partition(".")[0] in roots
