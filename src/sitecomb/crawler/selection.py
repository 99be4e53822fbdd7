"""Which of a site's stored pages are in a job's scope."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sitecomb.core.globs import Globs
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import normalize_escapes, origin_of, path_of
from sitecomb.crawler.removals import ANY_ROOT, root_token
from sitecomb.discovery.site import Site
from sitecomb.options.runs import CrawlOptions, UrlsOptions
from sitecomb.store.rows import PageState


@dataclass(frozen=True)
class Selection:
    """A job's scope as plain data, which is stored so that it can be used without the site."""

    hosts: Sequence[str]
    allow_host: Sequence[str]
    sections: Sequence[str]
    include: Sequence[str]
    exclude: Sequence[str]
    roots: Sequence[str]
    """The tokens of the sitemaps that the user named. Their URLs may hold a key."""
    sitemap_include: Sequence[str]
    sitemap_exclude: Sequence[str]
    follow_links: bool
    url_list: str = ""
    """The token of the list that names the pages, if one does."""

    @classmethod
    def from_site(cls, site: Site, options: CrawlOptions, url_list: str) -> Self:
        return cls(
            sorted(site.hosts),
            [glob.lower().rpartition("://")[2].rstrip("/") for glob in options.allow_host],
            site.sections,
            options.include,
            options.exclude,
            [root_token(url, options).partition(".")[0] for url in site.named_sitemaps],
            options.sitemap_include,
            options.sitemap_exclude,
            options.follow_links or options.documents,
            url_list,
        )

    def has_page(self, state: PageState) -> bool:
        is_named = self._is_in_list if self.url_list else self._is_in_sitemaps
        return self.has_url(state.url) and is_named(state)

    def has_url(self, url: str) -> bool:
        return (
            self.is_in_section(url)
            and (not self.include or self._globs["include"].match(url))
            and not self._globs["exclude"].match(url)
        )

    def is_in_section(self, url: str) -> bool:
        if self.sections:
            path = normalize_escapes(path_of(url)) + "/"
            if not path.startswith(tuple(self.sections)):
                return False
        if self.roots:  # A sitemap that the user named may list any host.
            return True
        origin = origin_of(url)
        return origin is not None and (
            any(f".{origin.site}".endswith(f".{host}") for host in self.hosts)
            or any(map(self._globs["allow_host"].match, (origin.host, origin.authority)))
        )

    def _is_in_list(self, state: PageState) -> bool:
        was_in_list = self.url_list in (state.inputs or ())
        return state.is_in_list(self.url_list) or (was_in_list and state.reason == Reason.UNLISTED)

    def _is_in_sitemaps(self, state: PageState) -> bool:
        if state.roots == ANY_ROOT or not (
            self.roots or self.sitemap_include or self.sitemap_exclude
        ):
            return True
        if self.follow_links and not state.listed:
            return True
        if state.sitemap is None:
            return not (self.roots or self.sitemap_include)
        tokens = [*state.roots.split(), root_token(state.sitemap, _NO_FILTERS)]
        if self.roots and not any(token.partition(".")[0] in self.roots for token in tokens):
            return False
        # A filter may have matched an index above the page's sitemap, which its token shows.
        if self._filter_suffix and any(token.endswith(self._filter_suffix) for token in tokens):
            return True
        return (
            not self.sitemap_include or self._globs["sitemap_include"].match(state.sitemap)
        ) and not self._globs["sitemap_exclude"].match(state.sitemap)

    @functools.cached_property
    def _globs(self) -> dict[str, Globs]:
        names = "allow_host", "include", "exclude", "sitemap_include", "sitemap_exclude"
        return {name: Globs(getattr(self, name)) for name in names}

    @functools.cached_property
    def _filter_suffix(self) -> str:
        filters = dataclasses.replace(
            _NO_FILTERS, sitemap_include=self.sitemap_include, sitemap_exclude=self.sitemap_exclude
        )
        return root_token("", filters).partition(".")[2]


_NO_FILTERS = UrlsOptions()
