"""Polite fetching: redirects are followed by hand, so that every hop meets every rule."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Summary
from sitecomb.core.resolver import resolve
from sitecomb.core.urls import Origin, escape, origin_of, without_credentials
from sitecomb.core.usage import Usage
from sitecomb.net import robots
from sitecomb.net.client import Client, Request, wire_url
from sitecomb.net.cookies import CookieChain, CookieJar
from sitecomb.net.hosts import HostSlots, Reader
from sitecomb.net.response import StreamingResponse
from sitecomb.net.robots import Robots
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.network import RequestOptions

T = TypeVar("T")

MAX_REDIRECTS = 10  # As Googlebot follows.
# A longer one would make a run take days, so the user has to accept it.
LONGEST_CRAWL_DELAY = 300.0

_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_ROBOTS_SECONDS = 24 * 3600.0  # RFC 9309, 2.4
_ROBOTS_OUTAGE_SECONDS = 60.0


@dataclass
class _KnownRobots:
    """A host's robots.txt, loading or cached."""

    loading: asyncio.Task[Robots | FetchError]
    expires: float = math.inf


@dataclass(frozen=True)
class _Redirect:
    """A response that is followed, and not read."""

    response: StreamingResponse


class Fetcher:
    """The only way to the network. It follows redirects, obeys robots.txt and retries."""

    def __init__(
        self,
        options: RequestOptions,
        trusted: TrustedHosts,
        summary: Summary,
        session: Session,
    ) -> None:
        self.options = options
        self.session = session
        self.host_map = HostMap(options.map_host)
        self._client = Client(options, trusted, self.host_map)
        self.url_secrets = self._client.url_secrets
        self.cookies = CookieJar()
        self._hosts = HostSlots(
            self._client, options, summary, self._probe_url, session.hosts, session.lease
        )
        self._robots: dict[Origin, _KnownRobots] = {}

    def trust(self, trusted: TrustedHosts) -> None:
        self._client.trusted = trusted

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
        outgoing: Request | None = None,
        validators: ConditionalHeaders | None = None,
        obey_robots: bool = True,
        on_redirect: Callable[[str, int], None] | None = None,
        time_limit: float | None = None,
    ) -> T:
        """Give `read` the 2xx or 304 response that `url` leads to, or raise FetchError.

        `read` is called again if the body is truncated. `on_redirect` sees each new URL, with the
        status that led to it, before it is requested, and may raise.
        """

        async def read_hop(response: StreamingResponse) -> T | _Redirect:
            if response.status >= 300 and not (response.status == 304 and validators):
                return _Redirect(response)
            return await read(response)

        outgoing, time_limit = outgoing or Request(), time_limit or self.options.timeout
        cookies = outgoing.cookies or CookieChain(self.cookies)
        for _ in range(MAX_REDIRECTS + 1):
            if obey_robots and not await self.allows(url):
                raise FetchError(Reason.ROBOTS, f"robots.txt disallows {url}")
            headers = {**outgoing.headers, **(validators.headers_for(url) if validators else {})}
            retries = 0 if outgoing.method == "POST" else self.options.retries
            hop = replace(outgoing, headers=headers, cookies=cookies)
            answer = await self._hosts.request(url, read_hop, hop, time_limit, retries)
            if not isinstance(answer, _Redirect):
                return answer
            url = self.host_map.as_requested(_location(answer.response), url)
            outgoing = _redirected(outgoing, answer.response, url)
            if on_redirect:
                on_redirect(url, answer.response.status)
        message = f"more than {MAX_REDIRECTS} redirects in a row"
        if (real := self.host_map.real_url(url)) != url:
            mapping = "{}; the last is to {}, which {map_host} fetches from {}"
            message = Message(mapping, message, url, real)
        raise FetchError(Reason.REDIRECT_LOOP, message)

    async def allows(self, url: str) -> bool:
        """Raises FetchError while robots.txt is unreachable, when nothing may be fetched."""
        if self.options.ignore_robots:
            return True
        try:
            rules = await self.robots(origin_of(url) or wire_url(url)[0])
        except FetchError as error:
            if error.reason not in (Reason.ROBOTS_UNAVAILABLE, Reason.BLOCKED):
                raise
            message = Message(
                "nothing may be fetched while {}", error, hint="; {ignore_robots} overrides that"
            )
            raise FetchError(error.reason, message) from error
        if rules.crawl_delay > max(LONGEST_CRAWL_DELAY, self.options.delay):
            raise FetchError(
                Reason.CRAWL_DELAY,
                Message(
                    "robots.txt asks for {0:g} s between requests",
                    rules.crawl_delay,
                    hint="; set {delay} to {0:g} to accept that",
                ),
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
            raise FetchError(rules.reason, rules.message)
        return rules

    async def _load_robots(self, origin: Origin, real: Origin, retries: int) -> Robots | FetchError:
        url, agent = f"{origin}/robots.txt", self.options.product_token

        async def read(response: StreamingResponse) -> Robots:
            body = await response.head(robots.MAX_BYTES)
            if "Content-Length" not in response.headers and robots.is_endless_line(body):
                raise FetchError(Reason.CUT_SHORT, "it ends in an endless line")
            return Robots(response.url, agent, body)

        try:
            rules = await self.fetch(url, read, obey_robots=False)
        except FetchError as error:
            if not _means_no_rules(error):
                self._robots[real].expires = time.monotonic() + _ROBOTS_OUTAGE_SECONDS
                return _robots_outage(self.host_map.real_url(url), error)
            # A loop may be transient, and its result would be cached for a day.
            if error.reason == Reason.REDIRECT_LOOP and retries:
                return await self._load_robots(origin, real, retries - 1)
            rules = Robots(url, agent)
            rules.failure = error if error.reason == Reason.REDIRECT_LOOP else None
        self._robots[real].expires = time.monotonic() + _ROBOTS_SECONDS
        if not self.options.ignore_robots and rules.crawl_delay <= LONGEST_CRAWL_DELAY:
            self._hosts.throttle_of(real).keep_gap(rules.crawl_delay)
        return rules

    def stated_usage(self, url: str) -> Usage | None:
        """What robots.txt says about the use of a page. None if it has not been read."""
        origin = origin_of(url)
        rules = origin and self._loaded_robots(self.host_map.real(origin))
        return rules.usage(url) if rules else None

    def _loaded_robots(self, origin: Origin) -> Robots | None:
        known = self._robots.get(origin)
        rules = known.loading.result() if known and known.loading.done() else None
        return rules if isinstance(rules, Robots) else None

    def _probe_url(self, origin: Origin) -> str:
        rules = self._loaded_robots(origin)
        is_open = rules and rules.allows(f"{origin}/")
        return f"{origin}/" if is_open else f"{origin}/robots.txt"


def _location(response: StreamingResponse) -> str:
    location = response.headers.get("Location", "").strip()
    location = location if location.isprintable() else escape(location)
    if location and (url := resolve(location, response.url)):
        return without_credentials(url)
    if _OTHER_SCHEME.match(location):
        return without_credentials(location)  # It is refused, by name, at the next step.
    raise FetchError(
        Reason.HTTP_ERROR, f"HTTP {response.status} with no usable Location", response.status
    )


def _redirected(outgoing: Request, response: StreamingResponse, url: str) -> Request:
    """What becomes of a request at a redirect, by the Fetch standard."""
    if outgoing.method == "POST" and response.status not in (307, 308):
        outgoing = Request("GET", outgoing.headers)
    secret = ("Authorization",) if origin_of(url) != origin_of(response.url) else ()
    return Request(
        outgoing.method,
        {n: v for n, v in outgoing.headers.items() if n not in secret},
        outgoing.body,
    )


def _means_no_rules(error: FetchError) -> bool:
    # The RFC would allow 429 too, but a host that is refusing us has not said yes.
    is_missing = error.status is not None and error.status < 500 and error.status != 429
    return is_missing or error.reason == Reason.REDIRECT_LOOP


def _robots_outage(url: str, error: FetchError) -> FetchError:
    if error.status is None and error.reason not in (Reason.ENCODING, Reason.CUT_SHORT):
        return error  # The host itself is the trouble.
    reason = Reason.BLOCKED if error.reason == Reason.BLOCKED else Reason.ROBOTS_UNAVAILABLE
    return FetchError(reason, Message("{} fails: {}", url, error))
