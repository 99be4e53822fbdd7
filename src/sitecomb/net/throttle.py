"""The rate limit for one host."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Protocol

FIRST_PENALTY = 0.25
_RECOVERY = 0.8


class HostLease(Protocol):
    """A cross-process lock on a host."""

    def hold(self, name: str, throttle: "Throttle") -> AbstractAsyncContextManager[None]:
        """Held from when a request is due until it has ended, or has been postponed."""


class Throttle:
    """Limits a host's requests in flight, and spaces their starts."""

    def __init__(self, concurrency: int, delay: float) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._gate = asyncio.Lock()
        self._delay = delay
        self._penalty = 0.0
        self._is_sending = False
        self._last_start = self._last_sent = self._slowed_at = self._paused_until = -math.inf

    @property
    def gap(self) -> float:
        """The seconds between starts, with the penalty for 429 and 503."""
        return self._delay + self._penalty

    @property
    def wait(self) -> float:
        """The seconds until the next request may start."""
        return max(0.0, max(self._last_start + self.gap, self._paused_until) - time.monotonic())

    @contextlib.asynccontextmanager
    async def turn(
        self, check: Callable[[], None], lease: Callable[[], AbstractAsyncContextManager[None]]
    ) -> AsyncIterator[float]:
        """Wait until a request may start, and give the time at which it does.

        `check` may raise, so that a queue of requests that are no longer wanted need not wait.
        """
        async with self._slots, contextlib.AsyncExitStack() as held:
            async with self._gate:
                check()
                while True:
                    if wait := self.wait:
                        await asyncio.sleep(wait)
                    await held.enter_async_context(lease())
                    # Another request's answer can push the time back while this one waits.
                    if not self.wait:
                        break
                    await held.aclose()
                self._last_start = time.monotonic()
            yield self._last_start

    async def before_sending(self) -> None:
        """Keep the gap on the wire too, where a request that had to connect first comes late."""
        if not self._delay:
            return
        while (wait := self._last_sent + self._delay - time.monotonic()) > 0 or self._is_sending:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        # The gap counts from when it has left, as another thread may run for long before it does.
        self._is_sending = True
        asyncio.get_running_loop().call_soon(self._note_sent)

    def _note_sent(self) -> None:
        self._last_start = self._last_sent = time.monotonic()
        self._is_sending = False

    def keep_gap(self, delay: float) -> None:
        self._delay = max(self._delay, delay)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def slow_down(self, started: float, ceiling: float) -> None:
        # Requests that were in flight together are refused together, and count once.
        if started > self._slowed_at:
            self._slowed_at = time.monotonic()
            self._penalty = max(self._penalty, min(2 * self._penalty, ceiling), FIRST_PENALTY)

    def recover(self) -> None:
        self._penalty = self._penalty * _RECOVERY if self._penalty > 0.005 else 0.0


def retry_after(value: str | None) -> float | None:
    """The seconds that a Retry-After header asks for."""
    if value is None:
        return None
    if value.strip().isdecimal():
        return float(value)
    moment = http_date(value)
    return None if moment is None else max(0.0, moment - time.time())


def http_date(value: str) -> float | None:
    """In seconds since the epoch."""
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    # The asctime form has no zone, and means GMT.
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
