"""Host leases: one worker at a time requests a host, so rate limits hold across the cluster."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from sitecomb.core.errors import StoreError
from sitecomb.net.throttle import Throttle
from sitecomb.store import locks
from sitecomb.store.database import Store

_MAX_HOST_LENGTH = 300  # DNS allows no more, and PostgreSQL limits the size of a key.
_RENEWALS_PER_LEASE = 4
_TICK_SECONDS = 0.25
_IDLE_SECONDS = 1.0


@dataclass
class _LeaseState:
    """This worker's view of one host: its requests, and whether it holds the lease."""

    throttle: Throttle
    waiting: int = 0
    in_flight: int = 0
    used_at: float = -math.inf
    renewed_at: float | None = None
    """Local time just before the last successful claim. None while the lease is not ours."""
    is_wanted: bool = False
    next_claim_at: float = -math.inf


class LeasedHosts:
    """Acquires a host's lease at the first request, and renews it while the host is in use.

    A host that another worker waits for is handed over at the next renewal, so they take turns.
    """

    def __init__(self, store: Store, holder: str, seconds: float) -> None:
        self._store = store
        self._holder = holder
        self._seconds = seconds
        self._leases: dict[str, _LeaseState] = {}
        self._failure: StoreError | None = None
        self._new_host = asyncio.Event()
        self._updated = asyncio.Condition()
        self._renewal_task = asyncio.create_task(self._renew_and_release())

    async def aclose(self) -> None:
        self._renewal_task.cancel()
        await asyncio.wait([self._renewal_task])
        await self._release(list(self._leases))

    @contextlib.asynccontextmanager
    async def hold(self, name: str, throttle: Throttle) -> AsyncIterator[None]:
        if (host := name[:_MAX_HOST_LENGTH]) not in self._leases:
            self._leases[host] = _LeaseState(throttle)
            self._new_host.set()
        lease = self._leases[host]
        lease.waiting += 1
        try:
            while lease.is_wanted or self._age(lease) >= self._seconds:
                async with self._updated:
                    await self._updated.wait()
                if self._failure:
                    raise StoreError(str(self._failure))
        finally:
            lease.waiting -= 1
        lease.in_flight += 1
        try:
            yield
        finally:
            lease.in_flight -= 1
            lease.used_at = time.monotonic()

    async def _renew_and_release(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await self._new_host.wait()
            self._new_host.clear()
            try:
                await self._release([h for h, lease in self._leases.items() if _can_release(lease)])
                await self._claim([h for h, lease in self._leases.items() if self._is_due(lease)])
                self._failure = None
            except StoreError as error:
                self._failure = error
            async with self._updated:
                self._updated.notify_all()

    async def _claim(self, hosts: list[str]) -> None:
        if not hosts:
            return
        # If this worker dies, the next one must still wait for the delay after our last request.
        durations = {host: self._seconds + self._leases[host].throttle.gap for host in hosts}
        requested_at = time.monotonic()
        held = await asyncio.to_thread(locks.claim_hosts, self._store, self._holder, durations)
        for host in hosts:
            lease = self._leases[host]
            lease.renewed_at = requested_at if host in held else None
            lease.is_wanted = held.get(host, False)

    async def _release(self, hosts: list[str]) -> None:
        waits = {}
        for host in hosts:
            lease = self._leases[host]
            if lease.renewed_at is not None:
                waits[host] = lease.throttle.wait
                lease.next_claim_at = time.monotonic() + lease.throttle.wait + 3 * _TICK_SECONDS
            lease.renewed_at, lease.is_wanted = None, False
            if not lease.waiting:
                del self._leases[host]
        if waits:
            await asyncio.to_thread(locks.release_hosts, self._store, self._holder, waits)

    def _is_due(self, lease: _LeaseState) -> bool:
        is_old = self._age(lease) >= self._seconds / _RENEWALS_PER_LEASE
        return is_old and time.monotonic() >= lease.next_claim_at

    def _age(self, lease: _LeaseState) -> float:
        return math.inf if lease.renewed_at is None else time.monotonic() - lease.renewed_at


def _can_release(lease: _LeaseState) -> bool:
    is_idle = not (lease.waiting or lease.throttle.wait)
    is_unused = time.monotonic() - lease.used_at > _IDLE_SECONDS
    return not lease.in_flight and (lease.is_wanted or (is_idle and is_unused))
