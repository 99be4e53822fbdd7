"""Running a fetched page's scripts until its content settles. Playwright's errors end here."""

import asyncio
import dataclasses
import json
import time
from collections.abc import Callable
from importlib import resources
from typing import Any

from multidict import CIMultiDict, CIMultiDictProxy
from playwright.async_api import Error

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.net.browser.intercept import Assets, Interceptor
from sitecomb.net.chrome import Chrome, Crashed, Profile, Tab
from sitecomb.net.client import wire_url
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response

_WATCH = resources.files(__package__).joinpath("watch.js").read_text()
_LOOK_SECONDS = 0.05
_QUIET_SECONDS = 0.15
_MAX_SETTLING_SECONDS = 10.0
# A page with little text is probably not rendered yet, so it gets more time.
_THIN_LETTERS = 1000
_TIMEOUTS_FOR_THIN_PAGE = 4
_UNDRAWN_SECONDS = 3.0
_TIMER_MS, _THIN_TIMER_MS = 1000, 5000


@dataclasses.dataclass(frozen=True)
class RenderRequest:
    """A fetched page to render."""

    document: Response
    placeholder: str | None
    """The text that it shows until it is rendered, if it is plainly a shell."""
    may_move: bool
    """Whether a script that navigates elsewhere counts as a redirect."""
    asks_to_wait: Callable[[str], bool]
    """Whether a page with that `content_start` only says that its content is on the way."""


@dataclasses.dataclass(frozen=True)
class Rendered:
    """A page after its scripts have run."""

    response: Response
    failures: dict[str, FetchError]
    """The scripts and data that the page requested and did not get."""
    moved_to: str | None
    script_error: str | None
    content_start: str
    """The start of its text, without white space, menus and headings."""


class Renderer:
    """Renders the pages of one run, whose fetcher makes all their requests."""

    def __init__(self, chrome: Chrome, fetcher: Fetcher) -> None:
        self._chrome = chrome
        self._fetcher = fetcher
        self._assets = Assets()
        self._profile = Profile(fetcher.options.user_agent, _WATCH)

    async def render(self, job: RenderRequest, *, retries: int = 2) -> Rendered:
        document = job.document
        try:
            async with self._chrome.tab(self._profile) as tab:
                return await self._render(tab, job)
        except TimeoutError as error:
            timeout = self._fetcher.options.timeout
            message = Message(
                "the page hung in the browser for {:g} s", timeout, hint=" ({timeout})"
            )
            raise FetchError(Reason.TIMEOUT, message, document.status) from error
        except (Error, Crashed) as error:
            if retries:  # Another page may have been the one that crashed the browser.
                return await self.render(job, retries=retries - 1)
            cause = self._fetcher.url_secrets.hide(str(error)).partition("\n")[0] or "it crashed"
            raise FetchError(
                Reason.BROWSER, f"the browser failed: {cause}", document.status
            ) from None

    async def _render(self, tab: Tab, job: RenderRequest) -> Rendered:
        options, document, page = self._fetcher.options, job.document, tab.page
        secrets = self._fetcher.url_secrets
        errors: list[str] = []

        def note(error: Error) -> None:
            errors[:] = errors or [secrets.hide(error.message)[:200]]

        page.on("pageerror", note)
        async with asyncio.timeout(options.timeout) as clock:
            interceptor = Interceptor(
                tab, document, self._fetcher, self._assets, may_move=job.may_move
            )
            try:
                _, mark, fragment = document.url.partition("#")
                if mark:  # Coming from the same URL, Chrome would only scroll.
                    await page.goto("about:blank", timeout=0)
                tab.on_request = interceptor.intercept
                url = f"{wire_url(document.url)[1]}{mark}{fragment}"
                await interceptor.cookies.start()
                url = secrets.reveal(url, wire_url(url)[0])  # Its scripts may read the key.
                await page.goto(url, wait_until="commit", timeout=0)
                content = await self._settle(tab, interceptor, clock, job)
                html: str = "" if interceptor.moved_to else await tab.evaluate("__sitecomb.html()")
                await interceptor.cookies.sync()
            finally:
                tab.on_request = None
                page.remove_listener("pageerror", note)
                await interceptor.aclose()
        if len(body := secrets.hide_bytes(html.encode())) > options.page_limit:
            message = Message(
                "the page grew past {:,} bytes", options.page_limit, hint=" ({max_page_bytes})"
            )
            raise FetchError(Reason.TOO_LARGE, message, document.status)
        headers = CIMultiDict(document.headers)
        headers["Content-Type"] = "text/html; charset=utf-8"
        response = dataclasses.replace(document, headers=CIMultiDictProxy(headers), body=body)
        return Rendered(
            response, interceptor.failures, interceptor.moved_to, next(iter(errors), None), content
        )

    async def _settle(
        self, tab: Tab, interceptor: Interceptor, clock: asyncio.Timeout, job: RenderRequest
    ) -> str:
        """Wait until no request, no short timer and no change of text is seen for a moment.

        Returns the page's `content_start`.
        """
        timeout = self._fetcher.options.timeout
        started = quiet_since = time.monotonic()
        letters, content, pause = None, "", _LOOK_SECONDS
        while not interceptor.moved_to:
            await asyncio.sleep(pause)
            # A page that answers has not hung, however long our own rate limit makes it wait.
            clock.reschedule(asyncio.get_running_loop().time() + timeout)
            state, now = await _look(tab, interceptor, job.placeholder), time.monotonic()
            content = state["content"]
            # An app draws its menus and a spinner first, and may then wait for what we cannot see:
            # a database, say, or an interval.
            is_undrawn = state["undrawn"] or state["hasSpinner"] or job.asks_to_wait(content)
            is_thin = is_undrawn or state["letters"] < _THIN_LETTERS
            has_timer = state["shortestTimer"] <= (_THIN_TIMER_MS if is_thin else _TIMER_MS)
            is_active = interceptor.is_busy or state["pending"] or has_timer or not state["loaded"]
            if is_active or state["letters"] != letters:
                quiet_since, letters = now, state["letters"]
            quiet_for = now - max(quiet_since, interceptor.busy_at)
            if quiet_for >= (_UNDRAWN_SECONDS if is_undrawn else _QUIET_SECONDS):
                break
            # Some pages never settle. One that is still waiting for its text is not cut short.
            is_waiting = interceptor.is_busy and (is_thin or not state["parsed"])
            limit = (
                _TIMEOUTS_FOR_THIN_PAGE * timeout
                if is_waiting
                else min(_MAX_SETTLING_SECONDS, timeout)
            )
            if now - started >= limit:
                if not state["parsed"]:
                    raise TimeoutError
                break
            # Each look costs time in three processes, and a quiet page needs only one more.
            is_quiet = not (is_active or is_undrawn)
            pause = _QUIET_SECONDS - quiet_for if is_quiet else _LOOK_SECONDS
        return content


async def _look(tab: Tab, interceptor: Interceptor, placeholder: str | None) -> dict[str, Any]:
    try:
        state: dict[str, Any] = await tab.evaluate(f"__sitecomb.state({json.dumps(placeholder)})")
    except Error:
        if not interceptor.take_reload():
            raise
        return await _look(tab, interceptor, placeholder)
    return state
