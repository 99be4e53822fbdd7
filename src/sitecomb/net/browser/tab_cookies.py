"""Keeping a tab's `document.cookie` in step with the run's cookie jar."""

import asyncio
import contextlib
from typing import Any

from playwright.async_api import BrowserContext, Error

from sitecomb.core.domains import have_same_owner
from sitecomb.core.host_map import HostMap
from sitecomb.core.urls import Origin, origin_of
from sitecomb.net.cookies import Cookie, CookieChain, CookieId, CookieJar

_Place = tuple[str, str, str]
"""A cookie's domain, path and name, as Chrome has them."""


class TabCookies:
    """The cookies of one rendered page.

    The jar decides what is sent, as Chrome would send cookies to any port. Chrome has a copy of
    those that scripts may read, so it never sees one that is HttpOnly.
    """

    def __init__(
        self, context: BrowserContext, origin: Origin, jar: CookieJar, host_map: HostMap
    ) -> None:
        self._context = context
        self._origin, self._real = origin, host_map.real(origin)
        self._host_map = host_map
        self._jar = jar
        self._own = CookieJar()
        """Cookies that the run's jar does not accept, which last for this page."""
        self._third_party = CookieJar()
        self._in_chrome: dict[_Place, str] = {}
        self._lock = asyncio.Lock()

    def chain_for(self, url: str) -> CookieChain:
        """A page cannot make requests to another site with the run's cookies for that site."""
        origin = origin_of(url)
        if origin and have_same_owner(self._host_map.real(origin).host, self._real.host):
            return CookieChain(self._jar, self._own)
        return CookieChain(self._third_party)

    async def start(self) -> None:
        """Give a blank tab its cookies."""
        await self._give_to_chrome()

    async def sync(self) -> None:
        """Take what scripts have changed, and then give Chrome what responses have changed."""
        async with self._lock:
            await self._take_from_chrome()
            await self._give_to_chrome()

    async def _take_from_chrome(self) -> None:
        found = {(c["domain"], c["path"], c["name"]): c for c in await self._context.cookies()}
        now = {place: cookie["value"] for place, cookie in found.items()}
        known = self._cookies()
        for place in {place for place, _ in now.items() ^ self._in_chrome.items()}:
            domain, path, name = place
            if place in known and known[place].http_only:
                continue
            domain = domain if self._real == self._origin else self._real.host
            expires = found[place]["expires"] if place in found else 0
            cookie = Cookie(
                known[place].id
                if place in known
                else CookieId(domain, self._real.port, path, name),
                now.get(place, ""),
                secure=self._real.scheme == "https",
                expires=None if expires < 0 else expires,
            )
            if cookie.id.covers(self._real):
                (self._jar if self._jar.accepts(cookie) else self._own).put(cookie, self._real)
        self._in_chrome = now

    async def _give_to_chrome(self) -> None:
        wanted = {place: c.value or "" for place, c in self._cookies().items() if not c.http_only}
        changed = {place for place, _ in wanted.items() ^ self._in_chrome.items()}
        # One at a time, as Chrome refuses a whole batch for one cookie that it finds invalid.
        await asyncio.gather(*(self._set(place, wanted.get(place)) for place in changed))

    async def _set(self, place: _Place, value: str | None) -> None:
        cookie: Any = dict(zip(("domain", "path", "name"), place, strict=True))
        cookie |= {"value": value or "", "secure": self._origin.scheme == "https"}
        with contextlib.suppress(Error):
            await self._context.add_cookies([cookie | {"expires": 1 if value is None else -1}])
            if value is None:
                del self._in_chrome[place]
            else:
                self._in_chrome[place] = value

    def _cookies(self) -> dict[_Place, Cookie]:
        """With `map_host`, Chrome knows the page by the host that is not requested."""
        is_mapped = self._real != self._origin
        return {
            (self._origin.host if is_mapped else c.id.domain, c.id.path, c.id.name): c
            for jar in (self._jar, self._own)
            for c in jar.for_origin(self._real)
        }
