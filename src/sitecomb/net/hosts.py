"""Requests to hosts that may be busy, flaky or down: rate limits, retries and outages."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Summary
from sitecomb.core.urls import Origin
from sitecomb.net.challenges import HEAD_BYTES, BotChallenge, announces_challenge, may_be_challenge
from sitecomb.net.client import Client, Request, wire_url
from sitecomb.net.response import StreamingResponse
from sitecomb.net.throttle import HostLease, Throttle, retry_after
from sitecomb.net.truncation import EndCheck, HostEndings, PossiblyTruncated
from sitecomb.options.network import RequestOptions

T = TypeVar("T")
Reader = Callable[[StreamingResponse], Awaitable[T]]

# A longer wait is left to the next run.
LONGEST_RETRY_AFTER = 120.0


_RETRIED_STATUSES = {202, 408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}
FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
# A 429 is about our request rate. A 503 is often about one page, so it slows the rest less.
_PENALTY_CEILINGS = {429: 10.0, 503: 1.0}
_ERRORS_BEFORE_PROBE = 15
_POSTPONEMENTS_BEFORE_OUTAGE = 3
_OUTAGE_SECONDS = 60.0


@dataclass
class HostSlot:
    """The rate limit and the health of one host, shared by all runs of a session."""

    name: str
    throttle: Throttle
    endings: HostEndings = field(default_factory=HostEndings)
    errors_in_a_row: int = 0
    postponed_in_a_row: int = 0
    outage: FetchError | None = None
    outage_ends: float = 0.0

    def give_up(self, error: FetchError) -> None:
        self.outage, self.outage_ends = error, time.monotonic() + _OUTAGE_SECONDS

    def require_up(self) -> None:
        if self.outage and time.monotonic() < self.outage_ends:
            raise FetchError(
                Reason.HOST_DOWN, Message("skipped: the host is down: {}", self.outage)
            )


class HostSlots:
    """Makes requests, with retries and within each host's rate limit. It follows no redirect."""

    def __init__(
        self,
        client: Client,
        options: RequestOptions,
        summary: Summary,
        probe_url: Callable[[Origin], str],
        known: dict[str, HostSlot],
        lease: HostLease | None,
    ) -> None:
        """`probe_url` gives a URL whose answer shows whether a host as a whole is up.

        Crawls that share `known` keep one rate limit for a host that they both reach.
        """
        self._client = client
        self._options = options
        self._summary = summary
        self._probe_url = probe_url
        self._hosts = known
        self._lease = lease

    def throttle_of(self, origin: Origin) -> Throttle:
        return self._host(origin).throttle

    async def request(
        self, url: str, read: Reader[T], outgoing: Request, time_limit: float, retries: int
    ) -> T:
        """Give `read` a response with a status below 400. Transient errors are retried."""
        origin = self._client.host_map.real(wire_url(url)[0])
        host = self._host(origin)
        host.throttle.keep_gap(self._options.delay)
        backoff = FIRST_BACKOFF
        end_check = EndCheck(host.endings) if outgoing.method == "GET" else None

        def read_to_the_end(response: StreamingResponse) -> Awaitable[T]:
            response.end_check = end_check if response.status == 200 else None
            return read(response)

        while True:
            try:
                return await self._attempt(host, url, read_to_the_end, outgoing, time_limit)
            except FetchError as error:
                if isinstance(error, PossiblyTruncated) and end_check and end_check.may_repeat:
                    continue
                if not is_retryable(error):
                    raise
                host.errors_in_a_row += 1
                host.postponed_in_a_row += error.reason == Reason.RETRY_LATER
                if host.postponed_in_a_row >= _POSTPONEMENTS_BEFORE_OUTAGE:
                    host.give_up(error)
                if host.errors_in_a_row >= _ERRORS_BEFORE_PROBE:
                    await self._check_for_outage(host, origin)
                if retries == 0 or error.reason == Reason.RETRY_LATER:
                    raise
            await asyncio.sleep(backoff * random.uniform(1, 1.25))
            retries, backoff = retries - 1, min(2 * backoff, _LONGEST_BACKOFF)

    def _host(self, origin: Origin) -> HostSlot:
        if origin.site not in self._hosts:
            throttle = Throttle(self._options.concurrency, self._options.delay)
            self._hosts[origin.site] = HostSlot(origin.site, throttle)
        return self._hosts[origin.site]

    async def _attempt(
        self, host: HostSlot, url: str, read: Reader[T], outgoing: Request, time_limit: float
    ) -> T:
        host.require_up()
        lease = partial(self._lease.hold, host.name, host.throttle) if self._lease else nullcontext
        async with host.throttle.turn(host.require_up, lease) as started:
            self._summary.requests += 1
            async with self._client.send(url, outgoing, time_limit, host.throttle) as response:
                if response.status in _PENALTY_CEILINGS:
                    host.throttle.slow_down(started, _PENALTY_CEILINGS[response.status])
                elif response.status < 500:
                    host.throttle.recover()
                    host.errors_in_a_row = host.postponed_in_a_row = 0
                _obey_retry_after(response, host.throttle)
                # 202 and 206 come with something other than the whole document.
                is_unfinished = (
                    outgoing.method == "GET"
                    and "Range" not in outgoing.headers
                    and response.status in (202, 206)
                )
                if response.status >= 400 or is_unfinished or announces_challenge(response.headers):
                    raise await _error_of(response)
                return await read(response)

    async def _check_for_outage(self, host: HostSlot, origin: Origin) -> None:
        """Many errors in a row may be one broken section. If not, stop requesting the host."""

        host.errors_in_a_row = 0
        try:
            await self._attempt(
                host,
                self._probe_url(origin),
                StreamingResponse.discard,
                Request(),
                self._options.timeout,
            )
        except FetchError as error:
            if is_retryable(error):
                host.give_up(error)


def is_retryable(error: FetchError) -> bool:
    if error.reason == Reason.BLOCKED:
        return False
    return error.reason.is_retried or error.status in _RETRIED_STATUSES


def _obey_retry_after(response: StreamingResponse, throttle: Throttle) -> None:
    is_busy = response.status in _PENALTY_CEILINGS
    wait = retry_after(response.headers.get("Retry-After"))
    if wait is None or not (is_busy or 300 <= response.status < 400):
        return
    if wait <= LONGEST_RETRY_AFTER:
        throttle.pause(wait)
    elif is_busy:
        message = f"{_describe(response.status)}, with a Retry-After of {wait:,.0f} s"
        raise FetchError(Reason.RETRY_LATER, message, response.status)


async def _error_of(response: StreamingResponse) -> FetchError:
    status, described = response.status, _describe(response.status)
    # Reading a short error page to its end also keeps the connection for the next request.
    try:
        head = await response.head(HEAD_BYTES)
    except FetchError:
        head = b""
    if status in (404, 410):
        return FetchError(Reason.GONE, described, status)
    if announces_challenge(response.headers) or (
        status in (202, 403, 429, 503) and may_be_challenge(head)
    ):
        return BotChallenge(
            Reason.BLOCKED, f"blocked by a bot challenge or firewall ({described})", status
        )
    if status == 401:
        return FetchError(
            Reason.BLOCKED,
            Message("blocked ({})", described, hint="; see {auth} and {header}"),
            status,
        )
    if status in (403, 451):
        return FetchError(Reason.BLOCKED, f"blocked ({described})", status)
    return FetchError(
        Reason.RATE_LIMITED if status == 429 else Reason.HTTP_ERROR, described, status
    )


def _describe(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"
