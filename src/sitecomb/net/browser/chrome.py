"""One browser with a bounded number of tabs, started on demand and again after a crash."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator, Awaitable
from typing import TYPE_CHECKING

from sitecomb.errors import FetchError
from sitecomb.net.browser.finding import find_chrome
from sitecomb.options.browser import ChromeOptions

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Playwright

# Nothing can listen on port 0, so what escapes interception, such as a WebSocket, gets nowhere.
_NOWHERE = "http://127.0.0.1:0"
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
                # Playwright leaves some calls waiting for ever when the browser dies under them.
                async with asyncio.timeout(_STARTING_SECONDS) as alive:

                    def end(_: object) -> None:
                        if not alive.expired():
                            alive.reschedule(0)

                    browser.once("disconnected", end)
                    try:
                        context = await browser.new_context(
                            user_agent=user_agent,
                            service_workers="block",
                            accept_downloads=False,
                            proxy={"server": _NOWHERE, "bypass": "<-loopback>"},
                        )
                        page = await context.new_page()
                        alive.reschedule(None if browser.is_connected() else 0)
                        yield page
                    finally:
                        with contextlib.suppress(KeyError):
                            browser.remove_listener("disconnected", end)
            except TimeoutError as error:
                if alive.expired():
                    raise Crashed from error
                raise
            finally:
                if browser.is_connected() and (
                    alive.expired() or (context and not await _ends(context.close()))
                ):
                    await _ends(browser.close())  # The next tab starts another.

    async def aclose(self) -> None:
        if self._starting:
            # Cancelled half-way, Playwright would lose hold of the processes that it has started.
            (browser,) = await asyncio.gather(self._starting, return_exceptions=True)
            if not isinstance(browser, BaseException):
                await _ends(browser.close())
        if self._driver:
            await _ends(self._driver.stop())
        self._starting = self._driver = None

    async def _browser(self) -> "Browser":
        starting = self._starting
        if not starting or (
            starting.done() and (starting.exception() or not starting.result().is_connected())
        ):
            starting = self._starting = asyncio.create_task(self._start())
        return await asyncio.shield(starting)

    async def _start(self) -> "Browser":
        program = find_chrome(self._options)
        from playwright.async_api import Error, async_playwright

        self._driver = self._driver or await async_playwright().start()
        try:
            if program is None:
                return await self._driver.chromium.connect_over_cdp(str(self._options.cdp_url))
            # Chrome refuses its sandbox to root, and many containers refuse it to Chrome.
            if not (hasattr(os, "geteuid") and os.geteuid() == 0):
                with contextlib.suppress(Error):
                    return await self._launch(self._driver, program, sandbox=True)
                _log.warning("Chrome cannot use its sandbox here, and is started without it")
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


async def _ends(closing: Awaitable[None]) -> bool:
    """Whether it ends in time. Closing what has crashed already is no fault."""
    try:
        await asyncio.wait_for(closing, _CLOSING_SECONDS)
    except TimeoutError:
        return False
    except Exception:  # noqa: BLE001 - a lost driver raises plain Exception
        _log.debug("closing the browser failed", exc_info=True)
    return True
