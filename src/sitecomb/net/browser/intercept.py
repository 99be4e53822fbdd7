"""The requests of a page that is being rendered, made by our own fetcher."""

import asyncio
import base64
import contextlib
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

from playwright.async_api import Error

from sitecomb.core.errors import FetchError
from sitecomb.core.urls import Origin, origin_of, url_key, without_fragment
from sitecomb.net.browser.paused import PausedRequest
from sitecomb.net.browser.tab_cookies import TabCookies
from sitecomb.net.chrome import Tab
from sitecomb.net.client import Request, wire_url
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response

MAX_REQUESTS = 500  # For one page, so that it cannot keep a host busy.

_ASSETS = {"script", "stylesheet"}
_NEEDED = {*_ASSETS, "data", "document"}
_BLANK_IMAGE = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_IMAGE_TYPE = {"content-type": "image/gif"}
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
        self, tab: Tab, document: Response, fetcher: Fetcher, assets: Assets, *, may_move: bool
    ) -> None:
        self.moved_to: str | None = None
        """Where a script or a refresh has sent the page."""
        self.failures: dict[str, FetchError] = {}
        """The scripts and data that the page requested and did not get."""
        self.cookies = TabCookies(
            tab.page.context, wire_url(document.url)[0], fetcher.cookies, fetcher.host_map
        )
        self._url = url_key(without_fragment(document.url))
        self._may_move = may_move
        self._reloads = self._reloads_taken = 0
        self._is_closed = False
        self._tab = tab
        self._document: Response | None = document
        self._origin = origin_of(document.url)
        self._fetcher = fetcher
        self._assets = assets
        self._requested = Counter[tuple[str, bytes | None]]()
        self._redirected: dict[str, Response] = {}
        """By the id of a request that was sent on, the answer to the one that follows it."""
        self._tasks: dict[asyncio.Task[None], bool] = {}
        self._busy_at = 0.0

    @property
    def busy_at(self) -> float:
        """When a request that the page waits for was last pending."""
        return time.monotonic() if self.is_busy else self._busy_at

    @property
    def is_busy(self) -> bool:
        return any(self._tasks.values())

    def take_reload(self) -> bool:
        """Whether a reload explains why the page was lost from under a call."""
        self._reloads_taken += 1
        return self._reloads_taken <= self._reloads

    def intercept(self, event: dict[str, Any]) -> None:
        request, is_awaited = PausedRequest(self._tab.session, event), False
        if request.redirected_from:
            is_awaited = True
        elif request.kind in _NEEDED:
            # Two components may ask for the same. More is polling, which is not waited for.
            self._requested[key := (_without_clock(request.url), request.body)] += 1
            is_awaited = self._requested[key] <= 2
        task = asyncio.create_task(self._answer(request))
        self._tasks[task] = is_awaited
        task.add_done_callback(self._forget)

    async def aclose(self) -> None:
        self._is_closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _forget(self, task: asyncio.Task[None]) -> None:
        if self._tasks.pop(task):
            self._busy_at = time.monotonic()

    async def _answer(self, request: PausedRequest) -> None:
        with contextlib.suppress(Error):  # The tab has closed meanwhile.
            arrived = self._redirected.pop(request.redirected_from or "", None)
            if self._is_navigation(request):
                await self._navigate(request)
            elif request.kind == "preflight":
                # Whether the page may read the answer still depends on that answer's headers.
                await request.fulfil(204, _allowing(request))
            elif request.kind == "image":
                # A page may wait for an image, or show something else if it fails.
                await request.fulfil(200, _allowing(request) | _IMAGE_TYPE, _BLANK_IMAGE)
            elif request.kind == "icon":
                await request.fulfil(404, {})  # Then Chrome does not ask again for the next page.
            elif not self._is_wanted(request):
                await request.abort()
            elif arrived:
                await _fulfil(request, arrived, self._reader_of(request.url))
            else:
                await self._relay(request)

    def _is_navigation(self, request: PausedRequest) -> bool:
        return request.kind == "document" and request.frame_id == self._tab.frame_id

    async def _navigate(self, request: PausedRequest) -> None:
        if self._document:
            document, self._document = self._document, None
            await _fulfil(request, document)
            return
        url = self._fetcher.url_secrets.hide(request.url + request.fragment)
        is_reload = url_key(without_fragment(url)) == self._url
        if self._may_move and is_reload and self._reloads < _RELOADS:
            self._reloads += 1  # Some pages set a cookie, and come back with it.
            await self._relay(request)
            return
        # The caller treats it as a redirect. With 204, Chrome stays where it is.
        if self._may_move and request.method == "GET" and not is_reload:
            self.moved_to = url
        await request.fulfil(204, {})

    def _is_wanted(self, request: PausedRequest) -> bool:
        # Another site's frame is an advert or an embed, whose text is not the page's.
        is_foreign_frame = request.kind == "document" and not self._is_own(request.url)
        return (
            request.kind in _NEEDED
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

    async def _relay(self, request: PausedRequest) -> None:
        limit = self._fetcher.options.page_limit
        headers = {
            name.title(): self._fetcher.url_secrets.hide(value)
            for name, value in request.headers.items()
            if name not in _OWN_HEADERS and not name.startswith((":", "if-"))
        }
        url = self._fetcher.url_secrets.hide(request.url)
        cookies = self.cookies.chain_for(url)
        outgoing = Request(request.method, headers, request.body, cookies)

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
            response = await (self._assets.get(url, fetch) if request.kind in _ASSETS else fetch())
        except FetchError as error:
            if request.kind != "stylesheet":
                self.failures[url] = error
            status = error.status or 0
            await (request.fulfil(status, _allowing(request)) if status >= 400 else request.abort())
            return
        if url_key(response.url) == url_key(url):
            await _fulfil(request, response, self._reader_of(request.url))
        elif not self._is_navigation(request):
            # The fetcher has followed the redirects. Chrome is told where they ended, as that is
            # the base of a module's imports, and decides who may read the answer.
            self._redirected[request.id] = response
            location = str(wire_url(response.url)[1])
            await request.fulfil(303, _allowing(request) | {"location": location})
        else:
            await (_fulfil(request, response) if self._is_own(response.url) else request.abort())


def _allowing(request: PausedRequest) -> dict[str, str]:
    """CORS headers for an answer of our own making, which has nothing to hide."""
    headers = request.headers
    return {
        "access-control-allow-origin": headers.get("origin", "*"),
        "access-control-allow-credentials": "true",
        "access-control-allow-methods": headers.get("access-control-request-method", "GET"),
        "access-control-allow-headers": headers.get("access-control-request-headers", "*"),
    }


def _without_clock(url: str) -> str:
    """Polls defeat caches by adding the time, in seconds or milliseconds."""
    return re.sub(rf"(?<!\d){int(time.time()) // 10_000}\d{{4}}(?:\d{{3}})?(?!\d)", "", url)


async def _fulfil(request: PausedRequest, response: Response, reader: Origin | None = None) -> None:
    headers = {}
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
    await request.fulfil(response.status, headers, response.body)


def _is_utf8(body: bytes) -> bool:
    try:
        return len(body.decode()) < len(body)
    except UnicodeDecodeError:
        return False
