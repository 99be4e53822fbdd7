"""One browser with a bounded number of tabs, started on demand and again after a crash."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator, Awaitable
from typing import TYPE_CHECKING, Any

from sitecomb.errors import FetchError
from sitecomb.net.browser.finding import find_chrome
from sitecomb.options.browser import ChromeOptions

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Playwright

# Nothing can listen on port 0, so what escapes interception, such as a WebSocket, gets nowhere.
_NOWHERE = "http://127.0.0.1:0"
_CONTEXT: dict[str, Any] = {
    "service_workers": "block",
    "accept_downloads": False,
    "proxy": {"server": _NOWHERE, "bypass": "<-loopback>"},
}
_SWITCHES = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
)
_STARTING_SECONDS = 60.0
_CLOSING_SECONDS = 15.0

_log = logging.getLogger("sitecomb")


class Crashed(Exception):
    """The browser has died, or no longer answers."""


class Chrome:
    def __init__(self, options: ChromeOptions | None = None) -> None:
        self._options = options or ChromeOptions()
        self._tabs = asyncio.Semaphore(self._options.tabs)
        self._driver: Playwright | None = None
        self._current: Browser | None = None
        self._starting: asyncio.Task[Browser] | None = None

    def require(self) -> None:
        """Raise FetchError, with the line that installs one, if there is no browser."""
        find_chrome(self._options)

    @contextlib.asynccontextmanager
    async def tab(self, user_agent: str) -> AsyncIterator["Page"]:
        """In a context of its own, so that no page sees another's cookies, or the user's."""
        async with self._tabs:
            browser = await self._browser()
            context = None
            try:
                async with _while_connected(browser):
                    try:
                        async with asyncio.timeout(_STARTING_SECONDS):
                            context = await browser.new_context(user_agent=user_agent, **_CONTEXT)
                            page = await context.new_page()
                    except Exception as error:  # A lost driver raises plain Exception.
                        raise Crashed from error
                    yield page
            except Crashed:
                self._give_up(browser)
                raise
            finally:
                if context and browser is self._current and not await _ends(context.close()):
                    self._give_up(browser)

    async def aclose(self) -> None:
        if self._starting:
            # Cancelled half-way, Playwright would lose hold of the processes that it has started.
            await asyncio.gather(self._starting, return_exceptions=True)
        await self._stop()

    def _give_up(self, browser: "Browser") -> None:
        if browser is self._current:
            self._current = None

    async def _browser(self) -> "Browser":
        if self._current and self._current.is_connected():
            return self._current
        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(self._restart())
        return await asyncio.shield(self._starting)

    async def _stop(self) -> None:
        """The driver takes a browser that it started with it, and lets go of any other."""
        driver, self._driver, self._current = self._driver, None, None
        if driver:
            await _ends(driver.stop())

    async def _restart(self) -> "Browser":
        await self._stop()
        self._current = await self._start()
        return self._current

    async def _start(self) -> "Browser":
        program = find_chrome(self._options)
        from playwright.async_api import Error, async_playwright

        self._driver = await async_playwright().start()
        try:
            if program is None:
                return await self._driver.chromium.connect_over_cdp(str(self._options.cdp_url))
            # Chrome refuses its sandbox to root, and many containers refuse it to Chrome.
            has_sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)
            with contextlib.suppress(Error):
                return await self._launch(self._driver, program, sandbox=has_sandbox)
            _log.warning("Chrome did not start, and is tried again without its sandbox")
            return await self._launch(self._driver, program, sandbox=False)
        except Error as error:
            # Playwright's words would quote the URL, which may hold a token.
            what = f"{program} did not start" if program else "no Chrome answers at --cdp-url"
            raise FetchError("no-browser", what) from error

    @staticmethod
    async def _launch(driver: "Playwright", program: str, *, sandbox: bool) -> "Browser":
        return await driver.chromium.launch(
            executable_path=program,
            args=_SWITCHES,
            chromium_sandbox=sandbox,
            handle_sigint=False,
            timeout=_STARTING_SECONDS * 1000,
        )


@contextlib.asynccontextmanager
async def _while_connected(browser: "Browser") -> AsyncIterator[None]:
    """Playwright leaves some calls waiting for ever when the browser dies under them."""

    def end(_: object) -> None:
        alive.reschedule(0)

    try:
        async with asyncio.timeout(None) as alive:
            browser.once("disconnected", end)
            try:
                yield
            finally:
                with contextlib.suppress(KeyError):
                    browser.remove_listener("disconnected", end)
    except TimeoutError as error:
        if alive.expired():
            raise Crashed from error
        raise


async def _ends(closing: Awaitable[None]) -> bool:
    """Whether it ends in time. Closing what has crashed already is no fault."""
    try:
        await asyncio.wait_for(closing, _CLOSING_SECONDS)
    except TimeoutError:
        return False
    except Exception:  # noqa: BLE001 - a lost driver raises plain Exception
        _log.debug("closing the browser failed", exc_info=True)
    return True
