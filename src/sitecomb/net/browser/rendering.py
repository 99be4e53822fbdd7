"""Running a fetched page's scripts until its content settles. Playwright's errors end here."""

import asyncio
import dataclasses
import time
from importlib import resources
from typing import Any

from multidict import CIMultiDict, CIMultiDictProxy
from playwright.async_api import Error, Page

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.net.browser.intercept import Assets, Interceptor
from sitecomb.net.chrome import Chrome, Crashed, Profile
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


@dataclasses.dataclass(frozen=True)
class Rendered:
    """A page after its scripts have run."""

    response: Response
    failures: dict[str, FetchError]
    """The scripts and data that the page requested and did not get."""
    moved_to: str | None
    script_error: str | None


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
            async with self._chrome.tab(self._profile) as page:
                return await self._render(page, job)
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

    async def _render(self, page: Page, job: RenderRequest) -> Rendered:
        options, document = self._fetcher.options, job.document
        secrets = self._fetcher.url_secrets
        errors: list[str] = []

        def note(error: Error) -> None:
            errors[:] = errors or [secrets.hide(error.message)[:200]]

        page.on("pageerror", note)
        async with asyncio.timeout(options.timeout) as clock:
            interceptor = Interceptor(
                page, document, self._fetcher, self._assets, may_move=job.may_move
            )
            try:
                await page.context.route("**/*", interceptor.intercept)
                _, mark, fragment = document.url.partition("#")
                url = f"{wire_url(document.url)[1]}{mark}{fragment}"
                await interceptor.cookies.sync()
                url = secrets.reveal(url, wire_url(url)[0])  # Its scripts may read the key.
                await page.goto(url, wait_until="commit", timeout=0)
                await self._settle(page, interceptor, clock, job.placeholder)
                html: str = "" if interceptor.moved_to else await page.evaluate("__sitecomb.html()")
                await interceptor.cookies.sync()
            finally:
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
            response, interceptor.failures, interceptor.moved_to, next(iter(errors), None)
        )

    async def _settle(
        self, page: Page, interceptor: Interceptor, clock: asyncio.Timeout, placeholder: str | None
    ) -> None:
        """Wait until no request, no short timer and no change of text is seen for a moment."""
        timeout = self._fetcher.options.timeout
        started = quiet_since = time.monotonic()
        letters = None
        while not interceptor.moved_to:
            # A page that answers has not hung, however long our own rate limit makes it wait.
            clock.reschedule(asyncio.get_running_loop().time() + timeout)
            state, now = await _look(page, interceptor, placeholder), time.monotonic()
            is_thin = state["letters"] < _THIN_LETTERS
            has_timer = state["shortestTimer"] <= (_THIN_TIMER_MS if is_thin else _TIMER_MS)
            if (
                interceptor.is_busy
                or state["pending"]
                or has_timer
                or not state["loaded"]
                or state["letters"] != letters
            ):
                quiet_since, letters = now, state["letters"]
            if now - quiet_since >= (_UNDRAWN_SECONDS if state["undrawn"] else _QUIET_SECONDS):
                return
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
                return
            await asyncio.sleep(_LOOK_SECONDS)


async def _look(page: Page, interceptor: Interceptor, placeholder: str | None) -> dict[str, Any]:
    try:
        state: dict[str, Any] = await page.evaluate("text => __sitecomb.state(text)", placeholder)
    except Error:
        if not interceptor.take_reload():
            raise
        return await _look(page, interceptor, placeholder)
    return state
