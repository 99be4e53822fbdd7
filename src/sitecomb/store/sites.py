"""Sites and their runs."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from sitecomb.errors import StoreError
from sitecomb.locations import Origin
from sitecomb.store.database import Store
from sitecomb.store.schema import runs, sites


@dataclass(frozen=True)
class StoredRun:
    id: int
    number: int
    site_id: int
    site_url: str
    resumed: bool
    lied_at: float | None
    """When the site's `lastmod` last hid a change."""


def register_site(store: Store, origin: Origin) -> int:
    with store.writing() as connection:
        site_id = connection.scalar(sa.select(sites.c.id).where(sites.c.name == origin.site))
        if site_id is None:
            insert = sites.insert().values(name=origin.site, url=str(origin))
            site_id = connection.scalar(insert.returning(sites.c.id))
    return int(site_id)


@contextlib.contextmanager
def hold_site(store: Store, site_id: int) -> Iterator[None]:
    """Be the one crawl of this site in this store."""
    this_site = sites.c.id == site_id
    lock = store.try_lock(f"site-{site_id}")
    if lock is None:
        with store.reading() as connection:
            name, holder = connection.execute(
                sa.select(sites.c.name, sites.c.holder).where(this_site)
            ).one()
        raise StoreError(
            f"{name} is already being crawled into {store.path}, by {holder or 'another process'}"
        )
    with lock:
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        with store.writing() as connection:
            holder = f"process {os.getpid()} on {socket.gethostname()} since {since}"
            connection.execute(sites.update().where(this_site).values(holder=holder))
        yield


def begin_run(store: Store, site_id: int, origin: Origin) -> StoredRun:
    """Take over the site's unfinished run, with the changes that it found, or start one.

    Either way the run gets the next number, so that a reader who has caught up to any number
    misses nothing.
    """
    with store.writing() as connection:
        number = (connection.scalar(sa.select(sa.func.max(runs.c.number))) or 0) + 1
        unfinished = runs.update().where(runs.c.site_id == site_id, runs.c.finished_at.is_(None))
        run_id = connection.scalar(unfinished.values(number=number).returning(runs.c.id))
        resumed = run_id is not None
        if not resumed:
            insert = runs.insert().values(site_id=site_id, number=number, started_at=time.time())
            run_id = connection.scalar(insert.returning(runs.c.id))
        named = sites.update().where(sites.c.id == site_id).values(url=str(origin))
        lied_at = connection.scalar(named.returning(sites.c.lied_at))
    return StoredRun(int(run_id), number, site_id, str(origin), resumed, lied_at)


def finish_run(store: Store, run: StoredRun) -> None:
    with store.writing() as connection:
        connection.execute(runs.update().where(runs.c.id == run.id).values(finished_at=time.time()))
