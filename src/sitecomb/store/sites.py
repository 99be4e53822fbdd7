"""Sites and their runs."""

import contextlib
import os
import secrets
import socket
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from sitecomb.errors import StoreError
from sitecomb.locations import Origin
from sitecomb.store.database import Store
from sitecomb.store.schema import runs, sites


class SiteHeld(StoreError):
    """Another crawl has the site."""


@dataclass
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
        raise SiteHeld(
            f"{name} is already being crawled into {store.path}, by {holder or 'another process'}"
        )
    with lock:
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        with store.writing() as connection:
            holder = f"process {os.getpid()} on {socket.gethostname()} since {since}"
            connection.execute(sites.update().where(this_site).values(holder=holder))
        yield


def begin_run(store: Store, site_id: int) -> StoredRun:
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
        site = connection.execute(sa.select(sites).where(sites.c.id == site_id)).one()
    return StoredRun(int(run_id), number, site_id, site.url, resumed, site.lied_at)


def name_site(store: Store, run: StoredRun, origin: Origin) -> None:
    """A bare host name has its scheme only once it has answered."""
    if run.site_url != str(origin):
        run.site_url = str(origin)
        with store.writing() as connection:
            connection.execute(
                sites.update().where(sites.c.id == run.site_id).values(url=str(origin))
            )


def finish_runs(store: Store, finished: Iterable[tuple[StoredRun, bool]]) -> None:
    """Close each run, and say whether its changes are to wait for a webhook."""
    now = time.time()
    with store.writing() as connection:
        for run, has_webhook in finished:
            # By its number: if another crawl has taken the run over, it is theirs to finish.
            this_run = runs.update().where(runs.c.number == run.number)
            token = secrets.token_hex(8) if has_webhook else None
            connection.execute(this_run.values(finished_at=now, webhook_token=token))


def find_site(connection: sa.Connection, origin: Origin) -> int:
    site_id = connection.scalar(sa.select(sites.c.id).where(sites.c.name == origin.site))
    if site_id is None:
        known = ", ".join(connection.scalars(sa.select(sites.c.name).limit(10))) or "none"
        raise StoreError(f"the store has no site {origin.site}; it has {known}")
    return int(site_id)
