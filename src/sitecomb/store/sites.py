"""Sites, their runs, and when each schedule of `watch` last ran."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.core.urls import Origin
from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import content_options, runs, sites, watches


@dataclass
class StoredRun:
    """One run of one site, as it is recorded in the store."""

    id: int
    number: int
    site_id: int
    site_url: str
    resumed: bool
    started_at: float
    lastmod_stale_at: float | None
    """When the site's `lastmod` last hid a change."""


@retrying
def register_site(store: Store, origin: Origin) -> int:
    named = sa.select(sites.c.id).where(sites.c.name == origin.site)
    with store.writing(serialized=True) as connection:
        if connection.scalar(named) is None:
            connection.execute(sites.insert().values(name=origin.site, url=str(origin)))
        return int(connection.execute(named).scalar_one())


@retrying
def begin_run(store: Store, site_id: int, purpose: str) -> StoredRun:
    """Resume the site's unfinished run, with the changes that it found, or start one.

    Either way the run gets the next number, so that a reader who has caught up to any number
    misses nothing. A run that is resumed with another `purpose` checks every page again.
    """
    with store.writing(serialized=True) as connection:
        number = (connection.scalar(sa.select(sa.func.max(runs.c.number))) or 0) + 1
        unfinished = sa.and_(runs.c.site_id == site_id, runs.c.finished_at.is_(None))
        interrupted = connection.execute(sa.select(runs).where(unfinished)).first()
        values = {
            "number": number,
            "purpose": purpose,
            "started_at": interrupted.started_at
            if interrupted and interrupted.purpose == purpose
            else time.time(),
        }
        write = (
            runs.update().where(unfinished)
            if interrupted
            else runs.insert().values(site_id=site_id)
        )
        connection.execute(write.values(values))
        run = connection.execute(sa.select(runs).where(runs.c.number == number)).one()
        site = connection.execute(sa.select(sites).where(sites.c.id == site_id)).one()
    return StoredRun(
        run.id, number, site_id, site.url, bool(interrupted), run.started_at, site.lastmod_stale_at
    )


@retrying
def update_site_url(store: Store, run: StoredRun, origin: Origin) -> None:
    """The scheme of a bare host name is known only after the host has responded."""
    if run.site_url != str(origin):
        with store.writing() as connection:
            connection.execute(
                sites.update().where(sites.c.id == run.site_id).values(url=str(origin))
            )
        run.site_url = str(origin)


@retrying
def record_options(store: Store, options_hash: str, options: dict[str, Any]) -> None:
    with store.writing() as connection:
        insert = store.insert(content_options).on_conflict_do_nothing()
        connection.execute(insert, {"hash": options_hash, "options": options})


def recorded_options(connection: sa.Connection, options_hash: str) -> dict[str, Any] | None:
    query = sa.select(content_options.c.options).where(content_options.c.hash == options_hash)
    options: dict[str, Any] | None = connection.scalar(query)
    return options


def find_site(connection: sa.Connection, origin: Origin) -> int:
    site_id = connection.scalar(sa.select(sites.c.id).where(sites.c.name == origin.site))
    if site_id is None:
        known = (
            ", ".join(connection.scalars(sa.select(sites.c.name).order_by(sites.c.name).limit(10)))
            or "none"
        )
        raise StoreError(f"the store has no site {origin.site}; it has {known}")
    return int(site_id)


@retrying
def last_watch_run(store: Store, name: str) -> float | None:
    with store.reading() as connection:
        ran_at: float | None = connection.scalar(
            sa.select(watches.c.ran_at).where(watches.c.name == name)
        )
    return ran_at


@retrying
def record_watch_run(store: Store, name: str, ran_at: float) -> None:
    """Stored so that a restarted `watch` neither repeats a run nor misses one."""
    with store.writing() as connection:
        connection.execute(store.upsert(watches), {"name": name, "ran_at": ran_at})
