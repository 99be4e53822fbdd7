"""One browser with a bounded number of tabs, started on demand and again after a crash."""

import asyncio
import contextlib
import importlib.util
import logging
import os
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sitecomb.core.errors import FetchError
from sitecomb.core.extras import install_line
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.options.network import ChromeOptions

if TYPE_CHECKING:
    from playwright.async_api import Browser, CDPSession, Page, Playwright

# Nothing can listen on port 0, so what escapes interception, such as a WebSocket, gets nowhere.
_NOWHERE = "http://127.0.0.1:0"
_CONTEXT: dict[str, Any] = {
    "service_workers": "block",
    "accept_downloads": False,
    "proxy": {"server": _NOWHERE, "bypass": "<-loopback>"},
}
# This list replaces Playwright's, so it starts with what we need of that one.
_UNUSED_FEATURES = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay
    MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding
    ThirdPartyStoragePartitioning Translate
    InitialWebUI PreloadTopChromeWebUI RenderDocument SpareRendererForSitePerProcess
    WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIOmniboxPopup WebUIReloadButton
"""
_SWITCHES = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    # Even headless, Chrome draws its toolbar, in part with web pages, and makes a new frame for
    # each document. It also starts a spare process, which no other tab's context can use.
    # Together those take more time than a small page itself.
    f"--disable-features={','.join(_UNUSED_FEATURES.split())}",
    "--animation-duration-scale=0",
    "--enable-features=NetworkServiceInProcess2",  # It has no requests to make.
)
# A javascript: URL ends the page and all that it runs, at a fraction of the cost of a navigation.
# A content security policy may forbid it. Either way the blank page keeps the origin.
_LEAVE = """new Promise((stay) => {
    if (self.origin == "null") return stay();  // It is sandboxed, and may run nothing.
    const navigate = () => location.replace("about:blank");
    addEventListener("securitypolicyviolation", (e) => e.disposition == "enforce" && navigate());
    setTimeout(navigate, 3000);
    location.href = "javascript:''";
})"""
_FORGET = """(async () => {
    if (document.body?.hasChildNodes()) return false;
    window.name = "";
    localStorage.clear();
    sessionStorage.clear();
    return (await indexedDB.databases?.() ?? []).length === 0;
})()"""
_USES_OF_A_TAB = 100  # Pages leak memory.
_STARTING_SECONDS = 60.0
_CLOSING_SECONDS = 15.0

_log = logging.getLogger("sitecomb")


class Crashed(Exception):
    """The browser has died, or no longer answers."""


@dataclass(frozen=True, eq=False)
class Profile:
    """The settings of one run's tabs. No tab passes from one profile to another."""

    user_agent: str
    script: str
    """Runs in every page before the page's own."""


@dataclass(eq=False)
class Tab:
    """A page in a browser context of its own, whose every request waits for an answer."""

    page: "Page"
    session: "CDPSession"
    frame_id: str
    profile: Profile
    uses: int = 1
    on_request: Callable[[dict[str, Any]], None] | None = None
    """It gets each `Fetch.requestPaused` event. Without it, a request waits until its page goes."""

    async def evaluate(self, expression: str) -> Any:
        """Cheaper than Playwright's own, which first loads a script into the page."""
        from playwright.async_api import Error

        how = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        answer = await self.session.send("Runtime.evaluate", how)
        if "exceptionDetails" in answer:
            raise Error(answer["result"].get("description", "a script failed"))
        return answer["result"].get("value")


class Chrome:
    """Lends tabs for rendering, and hides the starting and restarting of the browser."""

    def __init__(self, options: ChromeOptions | None = None) -> None:
        self._options = options or ChromeOptions()
        self._tabs = asyncio.Semaphore(self._options.tabs)
        self._idle: list[Tab] = []
        self._driver: Playwright | None = None
        self._current: Browser | None = None
        self._starting: asyncio.Task[Browser] | None = None

    def require(self) -> None:
        """Raise FetchError, with the line that installs one, if there is no browser."""
        find_chrome(self._options)

    def start_soon(self) -> None:
        """Let the browser start while the caller does other work. `tab` reports any failure."""
        if self._starting is None:
            self._starting = asyncio.create_task(self._restart())
            self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())

    @contextlib.asynccontextmanager
    async def tab(self, profile: Profile) -> AsyncIterator[Tab]:
        """A blank tab with no cookies. Opening one costs four times a page, so they are reused."""
        async with self._tabs:
            browser = await self._browser()
            tab = None
            try:
                async with _while_connected(browser):
                    tab = self._take_idle(profile) or await self._open(browser, profile)
                    yield tab
                    is_reusable = tab.uses < _USES_OF_A_TAB and await _ends(_wipe(tab))
                    if is_reusable and browser is self._current:
                        self._idle.append(tab)
                        tab = self._idle.pop(0) if len(self._idle) > self._options.tabs else None
            except Crashed:
                self._give_up(browser)
                raise
            finally:
                if tab and browser is self._current and not await _ends(tab.page.context.close()):
                    self._give_up(browser)

    def _take_idle(self, profile: Profile) -> Tab | None:
        tab = next((tab for tab in self._idle if tab.profile is profile), None)
        if tab:
            self._idle.remove(tab)
            tab.uses += 1
        return tab

    async def _open(self, browser: "Browser", profile: Profile) -> Tab:
        try:
            async with asyncio.timeout(_STARTING_SECONDS):
                context = await browser.new_context(user_agent=profile.user_agent, **_CONTEXT)
                await context.add_init_script(profile.script)
                page = await context.new_page()
                session = await context.new_cdp_session(page)
                frames = await session.send("Page.getFrameTree")
                tab = Tab(page, session, frames["frameTree"]["frame"]["id"], profile)
                session.on("Fetch.requestPaused", lambda e: tab.on_request and tab.on_request(e))
                await session.send("Fetch.enable")
                if not self._options.cdp_url:  # That Chrome may be on someone's screen.
                    await _hide_toolbar(session)
                return tab
        except Exception as error:  # A lost driver raises plain Exception.
            raise Crashed from error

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
        self._idle.clear()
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
            what = (
                f"{program} did not start" if program else Message("no Chrome answers at {cdp_url}")
            )
            raise FetchError(Reason.NO_BROWSER, what) from error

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


async def _hide_toolbar(session: "CDPSession") -> None:
    from playwright.async_api import Error

    with contextlib.suppress(Error):  # It only saves time, so a browser may refuse.
        window = await session.send("Browser.getWindowForTarget")
        bounds = {"windowId": window["windowId"], "bounds": {"windowState": "fullscreen"}}
        await session.send("Browser.setWindowBounds", bounds)


async def _wipe(tab: Tab) -> None:
    """A page must not depend on the one that came before it, which may write as it goes."""
    from playwright.async_api import Error

    with contextlib.suppress(Error):  # The call ends with the page.
        await tab.evaluate(_LEAVE)
    if not await tab.evaluate(_FORGET):
        raise LookupError("the tab holds a database, or its page is still there")
    await tab.page.context.clear_cookies()


async def _ends(closing: Awaitable[None]) -> bool:
    """Whether it ends well and in time."""
    try:
        await asyncio.wait_for(closing, _CLOSING_SECONDS)
    except Exception:  # noqa: BLE001 - a lost driver raises plain Exception
        _log.debug("the browser could not do it", exc_info=True)
        return False
    return True


_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
)
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
)
_INSTALL_LINES = {
    "darwin": "brew install --cask google-chrome",
    "win32": "winget install Google.Chrome",
}


def find_chrome(options: ChromeOptions) -> str | None:
    """The program to start, or None for a running one. Raises FetchError with what to install."""
    named = options.chrome or os.environ.get("SITECOMB_CHROME")
    candidates = [os.fspath(named)] if named else usual_places(sys.platform)
    program = next(filter(None, map(shutil.which, candidates)), None)
    steps = [] if importlib.util.find_spec("playwright") else [install_line("browser")]
    if not program and not options.cdp_url:
        steps.append(_INSTALL_LINES.get(sys.platform, "sudo apt-get install chromium"))
    if steps:
        why = f"{named} is not a program" if named and not program else "there is no browser"
        raise FetchError(
            Reason.NO_BROWSER, f"{why} to render pages; install one: {', then '.join(steps)}"
        )
    return None if options.cdp_url else program


def usual_places(platform: str) -> Iterator[str]:
    yield from _COMMANDS
    if platform == "darwin":
        for folder in ("/Applications", os.path.expanduser("~/Applications")):  # noqa: PTH111
            yield from (f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    if platform == "win32":
        folders = [os.environ[name] for name in _WINDOWS_FOLDERS if name in os.environ]
        yield from (f"{folder}\\{program}" for program in _WINDOWS_PROGRAMS for folder in folders)
