"""The requests of a page that is being rendered, made by our own fetcher."""

import asyncio
import contextlib
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable

from playwright.async_api import Error, Page, Route
from playwright.async_api import Request as BrowserRequest

from sitecomb.core.errors import FetchError
from sitecomb.core.urls import Origin, origin_of, url_key, without_fragment
from sitecomb.net.browser.tab_cookies import TabCookies
from sitecomb.net.client import Request, wire_url
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response

MAX_REQUESTS = 500  # For one page, so that it cannot keep a host busy.

_ASSETS = {"script", "stylesheet"}
_NEEDED = {*_ASSETS, "xhr", "fetch", "document"}
_RELOADS = 2
_ASSET_BYTES = 64 * 2**20  # The least recently used go first.
# The fetcher frames and decodes a body, and keeps the cookies.
_OWN_HEADERS = {
    "host",
    "cookie",
    "set-cookie",
    "connection",
    "user-agent",
    "content-length",
    "content-encoding",
    "transfer-encoding",
}


class Assets:
    """The scripts and styles of one run, each fetched once however many pages use it."""

    def __init__(self) -> None:
        self._responses = OrderedDict[str, Response]()
        self._fetching: dict[str, asyncio.Event] = {}
        self._size = 0

    async def get(self, url: str, fetch: Callable[[], Awaitable[Response]]) -> Response:
        while url in self._fetching:
            await self._fetching[url].wait()
        if url in self._responses:
            self._responses.move_to_end(url)
            return self._responses[url]
        self._fetching[url] = asyncio.Event()
        try:
            response = self._responses[url] = await fetch()
        finally:
            self._fetching.pop(url).set()
        self._size += len(response.body)
        while self._size > _ASSET_BYTES:
            self._size -= len(self._responses.popitem(last=False)[1].body)
        return response


class Interceptor:
    """Answers the requests of one tab, and tracks which are pending or have failed."""

    def __init__(
        self, page: Page, document: Response, fetcher: Fetcher, assets: Assets, *, may_move: bool
    ) -> None:
        self.moved_to: str | None = None
        """Where a script or a refresh has sent the page."""
        self.failures: dict[str, FetchError] = {}
        """The scripts and data that the page requested and did not get."""
        self.cookies = TabCookies(
            page.context, wire_url(document.url)[0], fetcher.cookies, fetcher.host_map
        )
        self._url = url_key(without_fragment(document.url))
        self._may_move = may_move
        self._reloads = self._reloads_taken = 0
        self._is_closed = False
        self._page = page
        self._document: Response | None = document
        self._origin = origin_of(document.url)
        self._fetcher = fetcher
        self._assets = assets
        self._requested = Counter[tuple[str, bytes | None]]()
        self._tasks: dict[asyncio.Task[None], bool] = {}

    @property
    def is_busy(self) -> bool:
        return any(self._tasks.values())

    def take_reload(self) -> bool:
        """Whether a reload explains why the page was lost from under a call."""
        self._reloads_taken += 1
        return self._reloads_taken <= self._reloads

    def intercept(self, route: Route) -> None:
        if self._is_closed:
            return  # The tab is about to be wiped, which drops the request.
        # The same request again is polling, which is not waited for.
        request = (_without_clock(route.request.url), route.request.post_data_buffer)
        self._requested[request] += 1
        task = asyncio.create_task(self._answer(route))
        self._tasks[task] = self._requested[request] == 1
        task.add_done_callback(self._tasks.pop)

    async def aclose(self) -> None:
        self._is_closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _answer(self, route: Route) -> None:
        with contextlib.suppress(Error):  # The tab has closed meanwhile.
            request = route.request
            if request.is_navigation_request() and request.frame == self._page.main_frame:
                await self._navigate(route)
            elif self._is_wanted(request):
                await self._relay(route)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        if self._document:
            document, self._document = self._document, None
            await _fulfil(route, document)
            return
        request = route.request
        url = self._fetcher.url_secrets.hide(request.url)
        is_reload = url_key(without_fragment(url)) == self._url
        if self._may_move and is_reload and self._reloads < _RELOADS:
            self._reloads += 1  # Some pages set a cookie, and come back with it.
            await self._relay(route)
            return
        # The caller treats it as a redirect. With 204, Chrome stays where it is.
        if self._may_move and request.method == "GET" and not is_reload:
            self.moved_to = url
        await route.fulfill(status=204)

    def _is_wanted(self, request: BrowserRequest) -> bool:
        # Another site's frame is an advert or an embed, whose text is not the page's.
        is_foreign_frame = request.resource_type == "document" and not self._is_own(request.url)
        return (
            request.resource_type in _NEEDED
            and request.method in ("GET", "HEAD", "POST")
            and not is_foreign_frame
            and self._requested.total() <= MAX_REQUESTS
        )

    def _is_own(self, url: str) -> bool:
        origin, real = origin_of(url), self._fetcher.host_map.real
        return bool(origin and self._origin and real(origin).site == real(self._origin).site)

    def _reader_of(self, url: str) -> Origin | None:
        """The page's origin, if `url` is on that very origin but for `--map-host`."""
        origin, real = origin_of(url), self._fetcher.host_map.real
        is_twin = origin and self._origin and real(origin) == real(self._origin)
        return self._origin if is_twin and origin != self._origin else None

    async def _relay(self, route: Route) -> None:
        request, limit = route.request, self._fetcher.options.page_limit
        headers = {
            name.title(): self._fetcher.url_secrets.hide(value)
            for name, value in (await request.all_headers()).items()
            if name not in _OWN_HEADERS and not name.startswith((":", "if-"))
        }
        url = self._fetcher.url_secrets.hide(request.url)
        cookies = self.cookies.chain_for(url)
        outgoing = Request(request.method, headers, request.post_data_buffer, cookies)

        async def fetch() -> Response:
            await self.cookies.sync()
            try:
                return await self._fetcher.fetch(
                    url, lambda response: response.whole(limit), outgoing=outgoing
                )
            finally:
                if cookies.has_received and not self._is_closed:
                    await self.cookies.sync()

        try:
            is_asset = request.resource_type in _ASSETS
            response = await (self._assets.get(url, fetch) if is_asset else fetch())
        except FetchError as error:
            if request.resource_type != "stylesheet":
                self.failures[url] = error
            await (
                route.fulfill(status=error.status) if (error.status or 0) >= 400 else route.abort()
            )
            return
        # Chrome does not see the redirects, so another site's answer would pass for our own.
        is_smuggled = self._is_own(request.url) and not self._is_own(response.url) and not is_asset
        may_be_read = (
            "Access-Control-Allow-Origin" in response.headers
            and request.resource_type != "document"
        )
        if is_smuggled and not may_be_read:
            await route.abort()
        else:
            await _fulfil(route, response, self._reader_of(request.url))


def _without_clock(url: str) -> str:
    """Polls defeat caches by adding the time, in seconds or milliseconds."""
    return re.sub(rf"(?<!\d){int(time.time()) // 10_000}\d{{4}}(?:\d{{3}})?(?!\d)", "", url)


async def _fulfil(route: Route, response: Response, reader: Origin | None = None) -> None:
    # Without an answer of its own here, Playwright would let any page read any origin.
    headers = {"access-control-allow-origin": "none"}
    for name in (
        {name.lower() for name in response.headers} - _OWN_HEADERS - {"content-disposition"}
    ):
        values = (value for value in response.headers.getall(name) if value.isascii())
        headers[name] = ", ".join(values)
    if reader:
        headers["access-control-allow-origin"] = str(reader)
        headers["access-control-allow-credentials"] = "true"
    if "charset" not in response.content_type.lower() and _is_utf8(response.body):
        # Chrome would take undeclared UTF-8 for windows-1252, where the static engine does not.
        headers["content-type"] = f"{response.content_type or 'text/html'}; charset=utf-8"
    await route.fulfill(status=response.status, headers=headers, body=response.body)


def _is_utf8(body: bytes) -> bool:
    try:
        return len(body.decode()) < len(body)
    except UnicodeDecodeError:
        return False
