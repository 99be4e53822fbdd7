"""One crawl at a time holds a site in a store."""

import contextlib
import os
import secrets
import socket
from collections.abc import Iterator
from datetime import UTC, datetime

import sqlalchemy as sa

from sitecomb.errors import StoreError
from sitecomb.store.database import Store
from sitecomb.store.schema import sites


class SiteHeld(StoreError):
    """Another crawl has the site."""


class Holder:
    """A crawl, which keeps every site that it takes for as long as it keeps one lock."""

    def __init__(self, store: Store, lock: str) -> None:
        self._store = store
        self._lock = lock

    def take(self, site_id: int) -> None:
        this_site = sites.c.id == site_id
        with self._store.writing() as connection:
            site = connection.execute(sa.select(sites).where(this_site)).one()
            if site.lock:
                with self._store.lock(site.lock) as was_free:
                    if not was_free:
                        path = self._store.path
                        raise SiteHeld(f"{site.name} is being crawled into {path} by {site.holder}")
            since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            holder = f"process {os.getpid()} on {socket.gethostname()} since {since}"
            connection.execute(
                sites.update().where(this_site).values(holder=holder, lock=self._lock)
            )


@contextlib.contextmanager
def holder_in(store: Store) -> Iterator[Holder]:
    with store.lock(name := secrets.token_hex(8)):
        yield Holder(store, name)
