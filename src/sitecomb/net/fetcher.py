"""Polite fetching: redirects are followed by hand, so that every hop meets every rule."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

import aiohttp

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap
from sitecomb.core.records import Summary
from sitecomb.core.urls import Origin, escape, origin_of, without_credentials
from sitecomb.net import robots
from sitecomb.net.client import Client, Request, wire_url
from sitecomb.net.hosts import HostSlot, HostSlots, Reader
from sitecomb.net.response import StreamingResponse
from sitecomb.net.robots import Robots
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.net.throttle import HostLease
from sitecomb.options.network import RequestOptions

T = TypeVar("T")

MAX_REDIRECTS = 10
LONGEST_CRAWL_DELAY = 300.0

_ROBOTS_SECONDS = 24 * 3600.0
_ROBOTS_OUTAGE_SECONDS = 60.0


@dataclass
class _KnownRobots:
    loading: asyncio.Task[Robots | FetchError]
    expires: float = math.inf


@dataclass(frozen=True)
class _Redirect:
    response: StreamingResponse


class Fetcher:
    """The one door to the network."""

    def __init__(
        self,
        options: RequestOptions,
        named: TrustedHosts,
        summary: Summary,
        hosts: dict[str, HostSlot],
        custody: HostLease | None,
    ) -> None:
        self.options = options
        self.host_map = HostMap(options.map_host)
        self._client = Client(options, named, self.host_map)
        self._hosts = HostSlots(self._client, options, summary, self._probe_url, hosts, custody)
        self._robots: dict[Origin, _KnownRobots] = {}

    def rename(self, named: TrustedHosts) -> None:
        self._client.named = named

    async def aclose(self) -> None:
        loading = [known.loading for known in self._robots.values()]
        for task in loading:
            task.cancel()
        await asyncio.gather(*loading, return_exceptions=True)
        await self._client.aclose()

    async def fetch(
        self,
        url: str,
        read: Reader[T],
        *,
        ask: Request | None = None,
        validators: ConditionalHeaders | None = None,
        obey_robots: bool = True,
        on_redirect: Callable[[str], None] | None = None,
        time_limit: float | None = None,
    ) -> T:
        """Give `read` the 2xx or 304 answer that `url` leads to, or raise FetchError.

        `read` is called again if the body breaks off. `on_redirect` sees each new URL before it
        is asked for, and may raise.
        """

        async def read_hop(response: StreamingResponse) -> T | _Redirect:
            if response.status >= 300 and not (response.status == 304 and validators):
                return _Redirect(response)
            return await read(response)

        # Cookies last for one chain of redirects: some sites set one and redirect to check it.
        cookies: aiohttp.CookieJar | None = None
        ask, time_limit = ask or Request(), time_limit or self.options.timeout
        for _ in range(MAX_REDIRECTS + 1):
            if obey_robots and not await self.allows(url):
                raise FetchError("robots", f"robots.txt disallows {url}")
            headers = {**ask.headers, **(validators.headers_for(url) if validators else {})}
            wire = wire_url(self.host_map.real_url(url))[1]
            if cookies and (due := cookies.filter_cookies(wire)):
                headers["Cookie"] = "; ".join(f"{c.key}={c.coded_value}" for c in due.values())
            retries = 0 if ask.method == "POST" else self.options.retries
            hop = Request(ask.method, headers, ask.body)
            answer = await self._hosts.request(url, read_hop, hop, time_limit, retries)
            if not isinstance(answer, _Redirect):
                return answer
            cookies = cookies or aiohttp.CookieJar(unsafe=True, quote_cookie=False)
            cookies.update_cookies(answer.response.cookies, wire)
            url = self.host_map.as_asked(_location(answer.response), url)
            ask = _redirected(ask, answer.response, url)
            if on_redirect:
                on_redirect(url)
        message = f"more than {MAX_REDIRECTS} redirects in a row"
        if (real := self.host_map.real_url(url)) != url:
            message += f"; the last is to {url}, which --map-host fetches from {real}"
        raise FetchError("redirect-loop", message)

    async def allows(self, url: str) -> bool:
        """Raises FetchError while robots.txt is unreachable, when nothing may be fetched."""
        if self.options.ignore_robots:
            return True
        try:
            rules = await self.robots(wire_url(url)[0])
        except FetchError as error:
            if error.code not in ("robots-unavailable", "blocked"):
                raise
            message = f"nothing may be fetched while {error}; --ignore-robots overrides that"
            raise FetchError(error.code, message) from error
        if rules.crawl_delay > max(LONGEST_CRAWL_DELAY, self.options.delay):
            raise FetchError(
                "crawl-delay",
                f"robots.txt asks for {rules.crawl_delay:g} s between requests;"
                f" --delay {rules.crawl_delay:g} accepts that",
            )
        return rules.allows(url)

    async def robots(self, origin: Origin) -> Robots:
        real = self.host_map.real(origin)
        known = self._robots.get(real)
        if known is None or known.expires < time.monotonic():
            loading = self._load_robots(origin, real, self.options.retries)
            known = _KnownRobots(asyncio.create_task(loading))
            self._robots[real] = known
        # Shielded, as other pages wait for the same file.
        rules = await asyncio.shield(known.loading)
        if isinstance(rules, FetchError):
            raise FetchError(rules.code, rules.message)
        return rules

    async def _load_robots(self, origin: Origin, real: Origin, retries: int) -> Robots | FetchError:
        url, agent = f"{origin}/robots.txt", self.options.product_token

        async def read(response: StreamingResponse) -> Robots:
            body = await response.head(robots.MAX_BYTES)
            if "Content-Length" not in response.headers and robots.runs_away(body):
                raise FetchError("cut-short", "it breaks off into a line without end")
            return Robots(response.url, agent, body)

        try:
            rules = await self.fetch(url, read, obey_robots=False)
        except FetchError as error:
            if not _means_no_rules(error):
                self._robots[real].expires = time.monotonic() + _ROBOTS_OUTAGE_SECONDS
                return _robots_outage(self.host_map.real_url(url), error)
            # A loop may be the fault of a moment, and this would stand for a day.
            if error.code == "redirect-loop" and retries:
                return await self._load_robots(origin, real, retries - 1)
            rules = Robots(url, agent)
            rules.failure = error if error.code == "redirect-loop" else None
        self._robots[real].expires = time.monotonic() + _ROBOTS_SECONDS
        if not self.options.ignore_robots and rules.crawl_delay <= LONGEST_CRAWL_DELAY:
            self._hosts.pace_of(real).keep_gap(rules.crawl_delay)
        return rules

    def _probe_url(self, origin: Origin) -> str:
        known = self._robots.get(origin)
        rules = known.loading.result() if known and known.loading.done() else None
        is_open = isinstance(rules, Robots) and rules.allows(f"{origin}/")
        return f"{origin}/" if is_open else f"{origin}/robots.txt"


def _location(response: StreamingResponse) -> str:
    location = response.headers.get("Location", "").strip()
    try:
        if location:
            location = location if location.isprintable() else escape(location)
            return without_credentials(urljoin(response.url, location))
    except ValueError:
        pass
    raise FetchError(
        "http-error", f"HTTP {response.status} with no usable Location", response.status
    )


def _redirected(ask: Request, response: StreamingResponse, url: str) -> Request:
    """What becomes of a request at a redirect, by the Fetch standard."""
    if ask.method == "POST" and response.status not in (307, 308):
        ask = Request("GET", ask.headers)
    secret = ("Authorization", "Cookie") if origin_of(url) != origin_of(response.url) else ()
    return Request(ask.method, {n: v for n, v in ask.headers.items() if n not in secret}, ask.body)


def _means_no_rules(error: FetchError) -> bool:
    # The RFC would allow 429 too, but a host that is refusing us has not said yes.
    is_missing = error.status is not None and error.status < 500 and error.status != 429
    return is_missing or error.code == "redirect-loop"


def _robots_outage(url: str, error: FetchError) -> FetchError:
    if error.status is None and error.code not in ("encoding", "cut-short"):
        return error  # The host itself is the trouble.
    code = "blocked" if error.code == "blocked" else "robots-unavailable"
    return FetchError(code, f"{url} fails: {error}")
