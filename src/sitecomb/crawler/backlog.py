"""What has changed for one consumer since its position, under its own options."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sitecomb.core.errors import ExtractError
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Change
from sitecomb.crawler.consumers import Marks
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.selection import Selection
from sitecomb.store.changes import net_change
from sitecomb.store.pages import SitePages
from sitecomb.store.positions import PastChange, Position, SiteHistory
from sitecomb.store.rows import Extracted, PageState, StoredBody, StoredPage


class PageChange(NamedTuple):
    """The net change of a page that has rows in the history after a consumer's position."""

    page: StoredPage
    change: Change | None
    """None if the consumer has it as it is."""
    before: Extracted | None
    """The version that the consumer has."""
    hidden_row: int | None = None
    """The id of its first row, if no run has yet counted any of them as a change."""


class Backlog:
    """Compares pages with the versions that one consumer last got."""

    def __init__(
        self,
        history: SiteHistory,
        pages: SitePages,
        converter: Converter,
        position: Position,
        ahead: Marks,
        *,
        remove_excluded: bool,
    ) -> None:
        self._history, self._pages, self._converter = history, pages, converter
        self._position, self._ahead = position, ahead
        self._remove_excluded = remove_excluded
        self._selection = Selection(**position.selection or {})

    @property
    def url_list(self) -> str:
        """The token of the consumer's list. The cells of other lists are not for it."""
        return self._selection.url_list

    def is_in_scope(self, state: PageState) -> bool:
        if self._remove_excluded and state.reason == Reason.EXCLUDED:
            return self._selection.is_in_section(state.url)
        return self._selection.has_page(state)

    async def changes(
        self, pages: Sequence[StoredPage], up_to: int | None = None
    ) -> dict[bytes, PageChange]:
        """For the pages as they are now, or as they were at the position `up_to`."""
        by_start = defaultdict[int, list[bytes]](list)
        for page in pages:
            by_start[self._ahead.latest(page.state) or self._position.served].append(page.state.key)
        firsts: dict[bytes, PastChange] = {}
        visible: dict[bytes, int] = {}
        for start, keys in by_start.items():
            firsts |= self._history.next_changes(keys, start)
            visible |= self._history.next_ids(keys, start, visible=True)
        later = {} if up_to is None else self._history.next_changes(list(firsts), up_to)
        found = await asyncio.gather(
            *(
                self._compare(page, firsts[key], later.get(key), is_visible=key in visible)
                for page in pages
                if (key := page.state.key) in firsts and (up_to is None or firsts[key].id <= up_to)
            )
        )
        return {each.page.state.key: each for each in found}

    async def converted(self, page: StoredPage) -> StoredPage:
        """The page with the consumer's options, as another job may have stored it."""
        if self.has_own_options(page.version):
            return page
        url, body = page.state.final_url or page.state.url, self._pages.body(page.state.key)
        return replace(page, version=await self._convert(url, body, page.version))

    def has_own_options(self, version: Extracted | None) -> bool:
        return version is None or version.options_hash == self._converter.options_hash

    async def _compare(
        self, page: StoredPage, first: PastChange, later: PastChange | None, *, is_visible: bool
    ) -> PageChange:
        if later and (later.change == "added" or later.before or later.body):
            page = replace(page, version=await self._replaced_by(later))
        else:
            page = await self.converted(page)
        before, position = await self._replaced_by(first), self._position
        in_doubt = position.lapsed or (position.in_doubt and is_visible)
        change = net_change(first.change, before, page.version, in_doubt=in_doubt)
        return PageChange(page, change, before, None if is_visible else first.id)

    async def _replaced_by(self, change: PastChange) -> Extracted | None:
        if change.body is None or (change.before and self.has_own_options(change.before)):
            return change.before
        return await self._convert(change.body.url, change.body.body, change.before)

    async def _convert(
        self, url: str, body: StoredBody, earlier: Extracted | None
    ) -> Extracted | None:
        try:
            document = await asyncio.wrap_future(self._converter.convert_again(url, body))
        except ExtractError:
            return earlier
        return self._converter.extracted(document, earlier)
