"""Which stored pages a run removes because the sitemaps no longer list them.

A stored page has a token for each root sitemap that listed it. It is removed only when all of those
roots were read whole without it.
"""

import hashlib
from collections.abc import Iterator

from sitecomb.core.globs import Globs
from sitecomb.core.host_map import HostMap
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import origin_of, url_key
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.scope import Scope
from sitecomb.options.runs import CrawlOptions, UrlsOptions
from sitecomb.store.pages import SitePages
from sitecomb.store.rows import PageState
from sitecomb.store.scratch.frontier import Frontier, Stage

ANY_ROOT = "*"
"""The token of a page whose sitemap is not known, as after the store was lost."""


def root_token(url: str, options: UrlsOptions) -> str:
    """Read through sitemap filters, a root lists fewer pages, so its token names them too."""
    filters = (sorted(options.sitemap_include), sorted(options.sitemap_exclude))
    key = url_key(HostMap(options.map_host).real_url(url))
    return _digest(key) + (f".{_digest(repr(filters))}" if any(filters) else "")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


class SitemapCoverage:
    """Which root sitemaps the latest reading covered, and so which can show that a page is gone."""

    def __init__(self, discovery: Discovery, options: UrlsOptions, *, credible: bool) -> None:
        """Roots that list nothing in the section are not `credible`: they are probably broken."""
        traversal = discovery.traversal

        def tokens(urls: set[str]) -> set[str]:
            # A store from 0.1.0 knows a root by its URL with the key.
            typed = {discovery.fetcher.url_secrets.reveal(url, origin_of(url)) for url in urls}
            return {root_token(url, options) for url in urls | typed}

        self.second_reading: SitemapCoverage | None = None
        """It must agree, as one reading can miss a page that moves between sitemaps."""
        self._traversal = traversal
        self._damaged = tokens(traversal.damaged_roots)
        self._whole = tokens(traversal.listing_roots) - self._damaged if credible else set()
        self._with_empty_children = tokens(traversal.roots_with_empty_children)
        self._are_all = not discovery.site.named_sitemaps and not self._damaged

    def merge(self, today: str, stored: str) -> str:
        """The tokens of a page that is listed today. A root that was not read keeps its token."""
        unread = () if self._are_all else (t for t in stored.split() if not _among(t, self._whole))
        return " ".join(dict.fromkeys([*today.split(), *unread]))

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
        """Whether the page's sitemap is empty, or was replaced by one that is."""
        return sitemap in self._traversal.empty_sitemaps or self._is_missing(
            tokens, sitemap, self._with_empty_children
        )

    def may_be_lost(self, tokens: str, sitemap: str | None) -> bool:
        """Whether the page's sitemap, or an index above it, could not be read whole."""
        return sitemap in self._traversal.damaged_sitemaps or self._is_missing(
            tokens, sitemap, self._damaged
        )

    def _is_missing(self, tokens: str, sitemap: str | None, roots: set[str]) -> bool:
        is_under = any(_among(token, roots) for token in tokens.split())
        return is_under and not self._traversal.was_sitemap(sitemap or "")


def _among(token: str, roots: set[str]) -> bool:
    # A root that was read with no filter covers its pages under any filter.
    return token in roots or token.partition(".")[0] in roots or (token == ANY_ROOT and bool(roots))


class Removals:
    """Sorts the stored pages that this run has not come across. In doubt, a page stays."""

    def __init__(
        self,
        scope: Scope,
        roots: SitemapCoverage,
        frontier: Frontier,
        pages: SitePages,
        options: CrawlOptions,
    ) -> None:
        self._scope = scope
        self._coverage = roots
        self._frontier = frontier
        self._pages = pages
        self._sitemap_include = Globs(options.sitemap_include)
        self._sitemap_exclude = Globs(options.sitemap_exclude)

    def report_vanished_sitemaps(self, stats: RunStats, *, all_are: bool) -> None:
        """To be called before any page is fetched, while the store shows the last run's listing."""
        vanished = {
            state.sitemap
            for state, _ in self._absent()
            if state.listed
            and (all_are or self._coverage.may_be_emptied(state.roots, state.sitemap))
        }
        for sitemap in sorted(vanished, key=str):
            stats.warning(
                "sitemap-vanished", "it no longer lists its pages, which are kept", sitemap
            )

    def any_are_dropped(self) -> bool:
        return next(self.unlisted(), None) is not None

    def any_are_unconfirmed(self) -> bool:
        """Whether the second reading of the sitemaps fails to confirm a removal."""
        return any(
            self._coverage.seem_to_drop(state.roots, state.sitemap)
            and not self._coverage.have_dropped(state.roots, state.sitemap)
            and not self._is_filtered(state, stage)
            for state, stage in self._absent()
        )

    def to_request(self) -> Iterator[str]:
        """Pages that no sitemap covers, which are requested to find out if they are gone."""
        for state, stage in self._absent():
            if not (
                self._is_filtered(state, stage)
                or self._coverage.have_dropped(state.roots, state.sitemap)
                or self._coverage.may_be_lost(state.roots, state.sitemap)
            ):
                yield state.url

    def unlisted(self) -> Iterator[PageState]:
        """The pages that the sitemaps have dropped, in an order that is as good as random."""
        for state, stage in self._absent():
            is_wanted = state.lists or self._is_filtered(state, stage)
            if not is_wanted and self._coverage.have_dropped(state.roots, state.sitemap):
                yield state

    def excluded(self) -> Iterator[PageState]:
        return (state for state, stage in self._absent() if self._is_filtered(state, stage))

    def _absent(self) -> Iterator[tuple[PageState, Stage | None]]:
        reject_reason = self._scope.reject_reason
        for batch in self._frontier.pinned_but_not_queued():
            keys = [key for key, (url, _) in batch.items() if reject_reason(url) != "section"]
            for key, page in sorted(self._pages.synopses(keys).items()):
                yield page.state, batch[key][1]

    def _is_filtered(self, state: PageState, stage: Stage | None) -> bool:
        if stage == Stage.FILTERED or self._scope.reject_reason(state.url):
            return True
        sitemap = state.sitemap
        if sitemap is None or self._coverage.have_dropped(state.roots, sitemap):
            return False
        left_out = bool(self._sitemap_include) and not self._sitemap_include.match(sitemap)
        return left_out or self._sitemap_exclude.match(sitemap)
