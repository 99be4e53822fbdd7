"""Telling a page that has changed from a notice that the site gives, as a 200, for every page."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import url_digest
from sitecomb.discovery.site import Site
from sitecomb.net.hosts import is_retryable
from sitecomb.net.response import Response
from sitecomb.pages.loader import Engines
from sitecomb.store.pages import SitePages
from sitecomb.store.rows import Extracted, PageState

_LONGEST_NOTICE = 2000
_FEWEST_WITNESSES, _MOST_WITNESSES = 2, 3
_LOOKS_KEPT = 1000

_WORDING = re.compile(
    r"(?:under|for|scheduled|site) maintenance|maintenance mode|be (?:right )?back (?:soon|shortly)"
    r"|be right back|(?:temporarily|service) unavailable",
    re.IGNORECASE,
)
_TIME_OR_ID = re.compile(r"\d[\d:./T-]{4,}|[\da-f-]{12,}")


class Maintenance:
    """Wording only raises the suspicion. Other stored pages that look the same now prove it."""

    def __init__(
        self,
        site: Site,
        engines: Engines,
        convert: Callable[[Response], Awaitable[Extracted]],
        pages: SitePages,
        run_started_at: float,
    ) -> None:
        self._site = site
        self._engines = engines
        self._convert = convert
        self._pages = pages
        self._run_started_at = run_started_at
        self._lock = asyncio.Lock()
        self._is_prepared = False
        self._witnesses: list[PageState] = []
        self._start_look: int | None = None
        self._retitled: set[int] = set()
        self._verdicts: dict[int, bool] = {}

    async def refuse(self, key: bytes, new: Extracted, old: Extracted | None) -> None:
        """Raise FetchError if `new` is not the page of `key`, but the notice."""
        if len(new.content) > _LONGEST_NOTICE or (old and _look(old) == _look(new)):
            return
        async with self._lock:
            await self._prepare()
            witnesses, look = [w for w in self._witnesses if w.key != key], _look(new)
            if look not in self._verdicts:
                if len(witnesses) < _FEWEST_WITNESSES or not self._is_suspect(look, new, old):
                    return
                self._verdicts[look] = await self._all_show(look, witnesses[:_MOST_WITNESSES])
        if self._verdicts[look]:
            message = (
                f"the site gives the same notice for every page: {new.title or new.content!r:.80}"
            )
            raise FetchError(Reason.MAINTENANCE, message, 200)

    async def _prepare(self) -> None:
        if self._is_prepared:
            return
        self._is_prepared = True
        self._witnesses = [
            state
            for state in next(self._pages.with_content(), [])
            if (state.fetched_at or 0) < self._run_started_at
        ][: _MOST_WITNESSES + 1]
        # What was a page of the site before is no notice, though deleted pages may all lead to it.
        keys = [url_digest(self._site.start_url), *(state.key for state in self._witnesses)]
        for page in self._pages.load(keys).values():
            if page.version and (page.state.fetched_at or 0) < self._run_started_at:
                self._verdicts[_look(page.version)] = False
        if self._witnesses and isinstance(self._site.start_page, Response):
            with contextlib.suppress(ExtractError):
                self._start_look = _look(await self._convert(self._site.start_page))

    def _is_suspect(self, look: int, new: Extracted, old: Extracted | None) -> bool:
        if _WORDING.search(f"{new.title} {new.content}"):
            return True
        if old and old.title == new.title:
            return False
        is_repeat = look in self._retitled
        if old and len(self._retitled) < _LOOKS_KEPT:
            self._retitled.add(look)
        return is_repeat or look == self._start_look

    async def _all_show(self, look: int, witnesses: list[PageState]) -> bool:
        for state in witnesses:
            validators = ConditionalHeaders(state.final_url or "", state.etag, state.last_modified)
            try:
                reply = await self._engines.fetch(state.url, validators=validators)
                if reply.status == 304 or _look(await self._convert(reply)) != look:
                    return False
            except (FetchError, ExtractError) as error:
                if isinstance(error, FetchError) and is_retryable(error):
                    message = f"it may be a maintenance notice, and {state.url} fails: {error}"
                    raise FetchError(error.reason, message) from error
                return False
        return True


def _look(version: Extracted) -> int:
    return hash(_TIME_OR_ID.sub("", f"{version.title}\n{version.content}"))
