"""What the sites of one list of URLs decide together: whether pages may be removed."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.crawler.removal_guard import explain_too_many, has_waited, is_too_many
from sitecomb.discovery.url_list import UrlList
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.connect import open_store
from sitecomb.store.pages import pages_in_list
from sitecomb.store.rows import PageState

_POLL_SECONDS = 0.05


class ListRun:
    """One run of a list. Its guard counts the whole list, as a host may have one page in it."""

    def __init__(self, urls: UrlList, options: CrawlOptions, stats: RunStats) -> None:
        self.urls = urls
        self.now = time.time()
        self.has_working_page = False
        self.left_sites: dict[str, str] = {}
        """The name and URL of each stored site from which a page has left the list."""
        self.has_run_before = False
        self._busy = 0
        stored = leaving = 0
        if options.db:
            with open_store(options.db) as store, store.reading() as connection:
                for name, site_url, state, has_content in pages_in_list(connection, urls.token):
                    self.has_run_before = True
                    stored += has_content
                    if self.has_left(state):
                        self.left_sites[name] = site_url
                        leaving += has_content and not self._is_confirmed(state)
        self._are_too_many = is_too_many(leaving, stored, options.max_removals)
        if self._are_too_many:
            stats.warning(
                Reason.REMOVAL_HELD, explain_too_many(leaving, stored, leaving), urls.name
            )

    def has_left(self, state: PageState) -> bool:
        return (
            self.urls.is_whole
            and state.is_in_list(self.urls.token)
            and not self.urls.rows(state.url)
        )

    def holds(self, state: PageState) -> bool:
        """Whether a page that has left is one of too many."""
        return self._are_too_many and not self._is_confirmed(state)

    def _is_confirmed(self, state: PageState) -> bool:
        return state.held_as == Reason.UNLISTED and has_waited(state.held_since, self.now)

    @contextlib.contextmanager
    def crawling(self) -> Iterator[None]:
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    async def any_page_works(self) -> bool:
        """For a site within `crawling`. It waits for the others that are under way to show it."""
        self._busy -= 1
        try:
            while self._busy and not self.has_working_page:  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._busy += 1
        return self.has_working_page
