"""Locks kept in the store: one crawl per site, and in a cluster one worker per host."""

import contextlib
import functools
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import leases, sites

# The row stays locked until the commit, so that the site cannot change owner during a write.
_SITE = (
    sa.select(sites.c.name, sites.c.holder, sites.c.lock)
    .where(sites.c.id == sa.bindparam("site_id"))
    .with_for_update(key_share=True)
)
# Leases use the database's clock, because the clocks of the workers may differ.
_NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)
_END = _NOW + sa.bindparam("seconds", type_=sa.Double)


class SiteLocked(StoreError):
    """Another crawl holds the site's lock."""


class LockOwner:
    """One crawl's identity. It owns each site that it acquires until its one lock is released."""

    def __init__(self, store: Store, lock: str) -> None:
        self.lock = lock
        self._store = store

    @retrying
    def acquire(self, site_id: int) -> Store:
        """Lock the site. Returns a store whose writes fail if another crawl takes the site over."""
        with self._store.writing() as connection:
            site = connection.execute(_SITE, {"site_id": site_id}).one()
            if site.lock not in (None, self.lock) and self._store.is_locked(connection, site.lock):
                raise self._locked_error(site)
            since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            holder = f"process {os.getpid()} on {socket.gethostname()} since {since}"
            connection.execute(
                sites.update().where(sites.c.id == site_id).values(holder=holder, lock=self.lock)
            )
        return self._store.guarded_by(functools.partial(self._require, site_id))

    def _require(self, site_id: int, connection: sa.Connection) -> None:
        site = connection.execute(_SITE, {"site_id": site_id}).one()
        if site.lock != self.lock:
            raise self._locked_error(
                site, ", which took it over when this crawl had lost its lease"
            )

    def _locked_error(self, site: sa.Row[*tuple[Any, ...]], how: str = "") -> SiteLocked:
        store = self._store.name
        return SiteLocked(f"{site.name} is being crawled into {store} by {site.holder}{how}")


@contextlib.contextmanager
def lock_owner(store: Store) -> Iterator[LockOwner]:
    with store.lock(name := secrets.token_hex(8)):
        yield LockOwner(store, name)


@retrying
def claim_hosts(store: Store, holder: str, hosts: Mapping[str, float]) -> dict[str, bool]:
    """Acquire or renew a lease on each host, for its number of seconds.

    A host that another worker holds is marked as wanted instead. Returns the hosts that `holder`
    now has, each with whether another worker is waiting for it.
    """
    insert = store.insert(leases).values(
        host=sa.bindparam("name"), holder=holder, ends_at=_END, wanted=False
    )
    is_ours, is_free = leases.c.holder == holder, leases.c.ends_at < _NOW
    values = {
        "holder": sa.case((is_free, holder), else_=leases.c.holder),
        "ends_at": sa.case((is_ours | is_free, insert.excluded.ends_at), else_=leases.c.ends_at),
        "wanted": sa.case((is_ours, leases.c.wanted), else_=~is_free),
    }
    got = sa.select(leases.c.host, leases.c.wanted).where(is_ours, leases.c.host.in_(hosts))
    with store.writing() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=[leases.c.host], set_=values), _rows(hosts)
        )
        return {host: wanted for host, wanted in connection.execute(got)}  # noqa: C416


@retrying
def release_hosts(store: Store, holder: str, hosts: Mapping[str, float]) -> None:
    """Release each host. Others can lease it once its number of seconds has passed."""
    ours = leases.update().where(leases.c.host == sa.bindparam("name"), leases.c.holder == holder)
    with store.writing() as connection:
        connection.execute(ours.values(holder=None, ends_at=_END), _rows(hosts))


def _rows(hosts: Mapping[str, float]) -> list[dict[str, object]]:
    # Sorted, or two workers could deadlock.
    return [{"name": host, "seconds": hosts[host]} for host in sorted(hosts)]
