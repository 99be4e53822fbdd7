"""Leases on hosts, between workers that share nothing but the database."""

import asyncio
import contextlib
import time

import pytest

from sitecomb.cluster.leases import LeasedHosts
from sitecomb.net.throttle import Throttle
from sitecomb.store import locks
from sitecomb.store.connect import open_store
from tests.support.stores import execute, on_postgres

pytestmark = on_postgres


@pytest.fixture
def store(db):
    with open_store(db) as store:
        yield store


def test_a_host_has_one_holder_until_its_lease_ends(db, store):
    assert locks.claim_hosts(store, "first", {"a": 600, "b": 600}) == {"a": False, "b": False}
    assert locks.claim_hosts(store, "second", {"b": 600, "c": 600}) == {"c": False}
    assert locks.claim_hosts(store, "first", {"a": 600, "b": 600}) == {"a": False, "b": True}

    locks.release_hosts(store, "second", {"a": 0})
    locks.release_hosts(store, "first", {"b": 600})
    assert locks.claim_hosts(store, "second", {"a": 600, "b": 600}) == {}

    execute(db, "UPDATE leases SET ends_at = ends_at - 601")
    assert locks.claim_hosts(store, "second", {"a": 600, "b": 600}) == {"a": False, "b": False}
    assert locks.claim_hosts(store, "first", {"a": 600}) == {}


def test_a_worker_that_slept_through_its_lease_requests_nothing_until_it_has_it_again(store):
    async def scenario():
        throttle = Throttle(1, 0)
        async with contextlib.aclosing(LeasedHosts(store, "sleeper", 1)) as hosts:

            async def request():
                async with hosts.hold("host", throttle):
                    pass

            await request()
            while not locks.claim_hosts(store, "successor", {"host": 600}):
                time.sleep(0.1)  # noqa: ASYNC251 - the whole worker is frozen
            pending = asyncio.create_task(request())
            assert not (await asyncio.wait([pending], timeout=1))[0]
            locks.release_hosts(store, "successor", {"host": 0})
            await asyncio.wait_for(pending, 60)

    asyncio.run(scenario())


def test_a_hosts_requested_delay_passes_to_the_next_worker(db, store):
    async def scenario():
        throttle = Throttle(1, 0)
        async with (
            contextlib.aclosing(LeasedHosts(store, "first", 30)) as hosts,
            hosts.hold("h" * 9000, throttle),
        ):
            throttle.pause(600)

    asyncio.run(scenario())
    ((holder, ends_at),) = execute(db, "SELECT holder, ends_at FROM leases")
    assert (holder, ends_at - time.time()) == (None, pytest.approx(570, abs=31))
