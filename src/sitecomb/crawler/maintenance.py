"""Telling a page that has changed from a notice that the site gives, as a 200, for every page."""

import asyncio
import re

from sitecomb.content.document import Document
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import url_digest
from sitecomb.discovery.site import Site
from sitecomb.net.hosts import is_retryable
from sitecomb.net.response import Response
from sitecomb.pages.loader import PageLoader
from sitecomb.store.pages import SitePages
from sitecomb.store.rows import Extracted, PageState

_MAX_NOTICE_LENGTH = 2000
_MIN_SAMPLES, _MAX_SAMPLES = 2, 3
_MAX_REMEMBERED = 1000
_WORDING = re.compile(
    r"(?:under|for|scheduled|site) maintenance|maintenance mode|be (?:right )?back (?:soon|shortly)"
    r"|be right back|(?:temporarily|service) unavailable",
    re.IGNORECASE,
)
_TIME_OR_ID = re.compile(r"\d[\d:./T-]{4,}|[\da-f-]{12,}")


class MaintenanceDetector:
    """Wording or a repeated title raises a suspicion. A sample of stored pages confirms it."""

    def __init__(
        self, site: Site, loader: PageLoader, pages: SitePages, run_started_at: float
    ) -> None:
        self._site = site
        self._loader = loader
        self._pages = pages
        self._run_started_at = run_started_at
        self._lock = asyncio.Lock()
        self._is_prepared = False
        self._samples: list[PageState] = []
        self._start_page_hash: int | None = None
        self._retitled: set[int] = set()
        self._is_notice: dict[int, bool] = {}

    async def check(self, key: bytes, new: Document, old: Extracted | None) -> None:
        """Raise FetchError if `new` is the notice, and not the page of `key`."""
        if len(new.content) > _MAX_NOTICE_LENGTH or (old and _text_hash(old) == _text_hash(new)):
            return
        async with self._lock:
            await self._prepare()
            samples, text = [state for state in self._samples if state.key != key], _text_hash(new)
            if text not in self._is_notice:
                if len(samples) < _MIN_SAMPLES or not self._is_suspect(text, new, old):
                    return
                self._is_notice[text] = await self._all_show(text, samples[:_MAX_SAMPLES])
        if self._is_notice[text]:
            message = (
                f"the site gives the same notice for every page: {new.title or new.content!r:.80}"
            )
            raise FetchError(Reason.MAINTENANCE, message, 200)

    async def _prepare(self) -> None:
        if self._is_prepared:
            return
        self._is_prepared = True
        self._samples = [
            state
            for state in next(self._pages.with_content(), [])
            if (state.fetched_at or 0) < self._run_started_at
        ][: _MAX_SAMPLES + 1]
        # An earlier page of the site is not a notice, though deleted pages may all lead to it.
        keys = [url_digest(self._site.start_url), *(state.key for state in self._samples)]
        for page in self._pages.load(keys).values():
            if page.version and (page.state.fetched_at or 0) < self._run_started_at:
                self._is_notice[_text_hash(page.version)] = False
        if self._samples and isinstance(start_page := self._site.start_page, Response):
            document = await self._loader.parse_as_served(start_page)
            self._start_page_hash = _text_hash(document) if document else None

    def _is_suspect(self, text: int, new: Document, old: Extracted | None) -> bool:
        if _WORDING.search(f"{new.title} {new.content}"):
            return True
        if old and old.title == new.title:
            return False
        is_repeat = text in self._retitled
        if old and len(self._retitled) < _MAX_REMEMBERED:
            self._retitled.add(text)
        return is_repeat or text == self._start_page_hash

    async def _all_show(self, text: int, samples: list[PageState]) -> bool:
        for state in samples:
            loaded = await self._loader.load(state.url, state.validators)
            if loaded.failure and is_retryable(error := loaded.failure.as_error()):
                message = Message(
                    "it may be a maintenance notice, and {} fails: {}", state.url, error
                )
                raise FetchError(error.reason, message)
            if loaded.document is None or _text_hash(loaded.document) != text:
                return False
        return True


def _text_hash(page: Document | Extracted) -> int:
    return hash(_TIME_OR_ID.sub("", f"{page.title}\n{page.content}"))
