"""One crawl at a time holds a site in a store, and only its holder can write to it."""

import contextlib
import functools
import os
import secrets
import socket
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import sites

# Locked to the end of the transaction, so that a site cannot change hands during a write.
_SITE = (
    sa.select(sites.c.name, sites.c.holder, sites.c.lock)
    .where(sites.c.id == sa.bindparam("site_id"))
    .with_for_update(key_share=True)
)


class SiteHeld(StoreError):
    """Another crawl has the site."""


class LockOwner:
    """A crawl, which keeps every site that it takes for as long as it keeps one lock."""

    def __init__(self, store: Store, lock: str) -> None:
        self.lock = lock
        self._store = store

    @retrying
    def take(self, site_id: int) -> Store:
        """Gives the store to write the site's run through."""
        with self._store.writing() as connection:
            site = connection.execute(_SITE, {"site_id": site_id}).one()
            if site.lock not in (None, self.lock) and self._store.is_locked(connection, site.lock):
                raise self._held(site)
            since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            holder = f"process {os.getpid()} on {socket.gethostname()} since {since}"
            connection.execute(
                sites.update().where(sites.c.id == site_id).values(holder=holder, lock=self.lock)
            )
        return self._store.guarded_by(functools.partial(self._require, site_id))

    def _require(self, site_id: int, connection: sa.Connection) -> None:
        site = connection.execute(_SITE, {"site_id": site_id}).one()
        if site.lock != self.lock:
            raise self._held(site, ", which took it over when this crawl had lost its lease")

    def _held(self, site: sa.Row[*tuple[Any, ...]], how: str = "") -> SiteHeld:
        store = self._store.name
        return SiteHeld(f"{site.name} is being crawled into {store} by {site.holder}{how}")


@contextlib.contextmanager
def lock_owner(store: Store) -> Iterator[LockOwner]:
    with store.lock(name := secrets.token_hex(8)):
        yield LockOwner(store, name)
