"""Restoring to the store the pages that only a markdown tree still has."""

import itertools
from collections.abc import Iterator
from typing import Protocol

from sitecomb.core.compression import compress
from sitecomb.core.records import Page
from sitecomb.core.urls import url_digest
from sitecomb.crawler.removals import ANY_ROOT
from sitecomb.crawler.selection import Selection
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.rows import Extracted, PageState, StoredBody, StoredPage

_BATCH = 500
_RESTORED = "restored"


class Mirror(Protocol):
    """A destination that keeps a copy of each page from one run to the next."""

    def files(self, site: str) -> Iterator[tuple[str, str]]:
        """The URL and the file of each page that it has of a site."""

    def read(self, url: str, file: str) -> Page | None:
        """The page as it was written, unless its file is gone."""


def restore(
    mirror: Mirror, site: str, selection: Selection, pages: SitePages, options_hash: str
) -> None:
    """Store the mirror's pages that the store never had, so that the usual rules judge them."""
    files = mirror.files(site)
    while batch := {url_digest(url): (url, file) for url, file in itertools.islice(files, _BATCH)}:
        unknown = [batch[key] for key in batch.keys() - pages.ever_had_content(list(batch))]
        for url, file in unknown:
            if selection.has_url(url) and (page := mirror.read(url, file)):
                pages.save([_restored(page, options_hash)])


def _restored(page: Page, options_hash: str) -> Outcome:
    key, content = url_digest(page.url), page.content or ""
    state = PageState(key, page.url, roots=ANY_ROOT)
    version = Extracted(
        _RESTORED, options_hash, page.title or "", page.metadata, page.data, content
    )
    body = StoredBody("text/markdown; charset=utf-8", [], compress(content.encode()))
    return Outcome("unchanged", StoredPage(state, version), StoredPage(PageState(key, "")), body)


def is_restored(page: StoredPage) -> bool:
    """Whether its content came from a mirror's file, and not from the site."""
    return page.version is not None and page.version.fingerprint == _RESTORED
