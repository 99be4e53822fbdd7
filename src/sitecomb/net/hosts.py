"""Requests to hosts that may be busy, flaky or down: pacing, retries and giving up."""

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
from sitecomb.core.records import Summary
from sitecomb.core.urls import Origin
from sitecomb.net.challenges import HEAD_BYTES, announces_challenge, may_be_challenge
from sitecomb.net.client import Client, Request, wire_url
from sitecomb.net.response import StreamingResponse
from sitecomb.net.throttle import HostLease, Throttle, retry_after
from sitecomb.net.truncation import EndCheck, Endings, PossiblyTruncated
from sitecomb.options.network import RequestOptions

T = TypeVar("T")
Reader = Callable[[StreamingResponse], Awaitable[T]]

LONGEST_RETRY_AFTER = 120.0

_PASSING_CODES = {"timeout", "connection", "cut-short", "bad-response", "encoding"}
_PASSING_STATUSES = {202, 408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
# A 429 is about our pace. A 503 is as often about one page, which should not cost the rest much.
_PENALTY_CEILINGS = {429: 10.0, 503: 1.0}
_FAULTS_BEFORE_DOUBT = 15
_PUT_OFF_BEFORE_BELIEF = 3
_OUTAGE_SECONDS = 60.0


@dataclass
class HostSlot:
    name: str
    pace: Throttle
    endings: Endings = field(default_factory=Endings)
    faults_in_a_row: int = 0
    put_off_in_a_row: int = 0
    outage: FetchError | None = None
    outage_ends: float = 0.0

    def give_up(self, error: FetchError) -> None:
        self.outage, self.outage_ends = error, time.monotonic() + _OUTAGE_SECONDS

    def require_up(self) -> None:
        if self.outage and time.monotonic() < self.outage_ends:
            raise FetchError("host-down", f"not asked, as the host is down: {self.outage}")


class HostSlots:
    """Makes single requests, following no redirect, at each host's own pace."""

    def __init__(
        self,
        client: Client,
        options: RequestOptions,
        summary: Summary,
        probe_url: Callable[[Origin], str],
        known: dict[str, HostSlot],
        custody: HostLease | None,
    ) -> None:
        """`probe_url` gives a URL whose answer shows whether a host as a whole is up.

        Crawls that share `known` keep one pace for a host that they both reach.
        """
        self._client = client
        self._options = options
        self._summary = summary
        self._probe_url = probe_url
        self._hosts = known
        self._custody = custody

    def pace_of(self, origin: Origin) -> Throttle:
        return self._host(origin).pace

    async def request(
        self, url: str, read: Reader[T], ask: Request, time_limit: float, retries: int
    ) -> T:
        """Give `read` an answer below 400, again after each fault that may pass."""
        origin = self._client.host_map.real(wire_url(url)[0])
        host = self._host(origin)
        host.pace.keep_gap(self._options.delay)
        backoff = _FIRST_BACKOFF
        end_check = EndCheck(host.endings) if ask.method == "GET" else None

        def read_to_the_end(response: StreamingResponse) -> Awaitable[T]:
            response.end_check = end_check if response.status == 200 else None
            return read(response)

        while True:
            try:
                return await self._attempt(host, url, read_to_the_end, ask, time_limit)
            except FetchError as error:
                if isinstance(error, PossiblyTruncated) and end_check and end_check.may_ask_again:
                    continue
                if not is_retryable(error):
                    raise
                host.faults_in_a_row += 1
                host.put_off_in_a_row += error.code == "retry-later"
                if host.put_off_in_a_row >= _PUT_OFF_BEFORE_BELIEF:
                    host.give_up(error)
                if host.faults_in_a_row >= _FAULTS_BEFORE_DOUBT:
                    await self._check_for_outage(host, origin)
                if retries == 0 or error.code == "retry-later":
                    raise
            await asyncio.sleep(backoff * random.uniform(1, 1.25))
            retries, backoff = retries - 1, min(2 * backoff, _LONGEST_BACKOFF)

    def _host(self, origin: Origin) -> HostSlot:
        if origin.site not in self._hosts:
            pace = Throttle(self._options.concurrency, self._options.delay)
            self._hosts[origin.site] = HostSlot(origin.site, pace)
        return self._hosts[origin.site]

    async def _attempt(
        self, host: HostSlot, url: str, read: Reader[T], ask: Request, time_limit: float
    ) -> T:
        host.require_up()
        custody = partial(self._custody.of, host.name, host.pace) if self._custody else nullcontext
        async with host.pace.turn(host.require_up, custody) as started:
            self._summary.requests += 1
            async with self._client.send(url, ask, time_limit, host.pace) as response:
                if response.status in _PENALTY_CEILINGS:
                    host.pace.slow_down(started, _PENALTY_CEILINGS[response.status])
                elif response.status < 500:
                    host.pace.recover()
                    host.faults_in_a_row = host.put_off_in_a_row = 0
                _heed_retry_after(response, host.pace)
                # 202 and 206 come with something other than the whole document.
                is_unfinished = (
                    ask.method == "GET"
                    and "Range" not in ask.headers
                    and response.status in (202, 206)
                )
                if response.status >= 400 or is_unfinished or announces_challenge(response.headers):
                    raise await _refusal(response)
                return await read(response)

    async def _check_for_outage(self, host: HostSlot, origin: Origin) -> None:
        """A run of faults may be one broken section. If not, spare the host the other pages."""

        async def ignore(response: StreamingResponse) -> None:
            pass

        host.faults_in_a_row = 0
        try:
            await self._attempt(
                host, self._probe_url(origin), ignore, Request(), self._options.timeout
            )
        except FetchError as error:
            if is_retryable(error):
                host.give_up(error)


def is_retryable(error: FetchError) -> bool:
    if error.code == "blocked":
        return False
    return error.code in _PASSING_CODES or error.status in _PASSING_STATUSES


def _heed_retry_after(response: StreamingResponse, pace: Throttle) -> None:
    is_busy = response.status in _PENALTY_CEILINGS
    wait = retry_after(response.headers.get("Retry-After"))
    if wait is None or not (is_busy or 300 <= response.status < 400):
        return
    if wait <= LONGEST_RETRY_AFTER:
        pace.pause(wait)
    elif is_busy:
        message = f"{_describe(response.status)}, with a Retry-After of {wait:,.0f} s"
        raise FetchError("retry-later", message, response.status)


async def _refusal(response: StreamingResponse) -> FetchError:
    status, described = response.status, _describe(response.status)
    # Reading a short error page to its end also keeps the connection for the next request.
    try:
        head = await response.head(HEAD_BYTES)
    except FetchError:
        head = b""
    if status in (404, 410):
        return FetchError("gone", described, status)
    if announces_challenge(response.headers) or (
        status in (202, 403, 429, 503) and may_be_challenge(head)
    ):
        return FetchError(
            "blocked", f"blocked by a bot challenge or firewall ({described})", status
        )
    if status == 401:
        return FetchError("blocked", f"blocked ({described}); see --auth and --header", status)
    if status in (403, 451):
        return FetchError("blocked", f"blocked ({described})", status)
    return FetchError("rate-limited" if status == 429 else "http-error", described, status)


def _describe(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"
