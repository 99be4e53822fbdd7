"""Each page's versions over time, read from the changes that replaced them."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from sitecomb.core.records import PageVersion, Timeline
from sitecomb.store.changes import RunIds, following_change
from sitecomb.store.database import AnySelect, stream
from sitecomb.store.pages import HAS_CONTENT, VERSION
from sitecomb.store.rows import Extracted, PageState, to_datetime
from sitecomb.store.runs import RUN_TIME
from sitecomb.store.schema import IS_VISIBLE, changes, contents, failures, pages, runs, sites


def versions(connection: sa.Connection, site_id: int | None, since: float) -> Iterator[PageVersion]:
    """Oldest first."""
    query = _versions(site_id).where(since <= RUN_TIME).add_columns(changes.c.before)
    for row in stream(connection, query.order_by(RUN_TIME, changes.c.id)):
        version = _version(row)
        before = row.before and row.change == "changed" and Extracted.unpack(row.before)
        yield PageVersion(
            site=row.site,
            url=row.url,
            run=row.number,
            at=to_datetime(row.at),
            change=row.change,
            reason=row.reason,
            title=version.title if version else None,
            data=_data(row, version),
            changed_fields=version.changed_fields(before) if version and before else [],
            input=_input(row),
        )


def run_dates(connection: sa.Connection, site_id: int | None, since: float) -> dict[date, int]:
    """The local dates on which a run reached a site, in order, each with the id of the last."""
    query = sa.select(runs.c.finished_at, runs.c.id).where(
        runs.c.finished_at >= since,
        ~runs.c.pruned,
        sa.func.coalesce(runs.c.counts["pages"].as_integer(), 1) > 0,
    )
    if site_id is not None:
        query = query.where(runs.c.site_id == site_id)
    rows = stream(connection, query.order_by(runs.c.finished_at))
    return {datetime.fromtimestamp(at).astimezone().date(): run for at, run in rows}


def timelines(connection: sa.Connection, site_id: int | None, since: float) -> Iterator[Timeline]:
    """Each page's data on the dates on which its site had a run, sorted by site and URL."""
    has_failed = sa.exists().where(
        failures.c.site_id == changes.c.site_id, failures.c.key == changes.c.key
    )
    query = _versions(site_id).add_columns(
        changes.c.site_id, changes.c.key, changes.c.run_id, has_failed.label("has_failed")
    )
    rows = stream(connection, query.order_by(sites.c.name, pages.c.url, changes.c.id))
    for site, of_site in itertools.groupby(rows, lambda row: row.site_id):
        dates = run_dates(connection, site, since)
        for key, of_page in itertools.groupby(of_site, lambda row: row.key):
            run_ids, values, title = [0], [dict[str, Any]()], None
            for row in of_page:
                version = _version(row)
                run_ids.append(row.run_id)
                values.append(_data(row, version))
                title = version.title if version else title
            gaps = _failed_runs(connection, site, key) if row.has_failed else ()
            data = {
                day: values[bisect.bisect(run_ids, run) - 1]
                for day, run in dates.items()
                if not any(first <= run < (ended or math.inf) for first, ended in gaps)
            }
            yield Timeline(row.url, title, _input(row), data)


def past_data_names(
    connection: sa.Connection, site_id: int | None, run_ids: RunIds | None = None
) -> list[str]:
    """The names in the `data` of the versions that those runs, or any runs, found or replaced."""
    before = sa.case((changes.c.data.is_(None), changes.c.before))
    query = sa.select(changes.c.data, before).where(IS_VISIBLE).order_by(changes.c.id)
    if site_id is not None:
        query = query.where(changes.c.site_id == site_id)
    if run_ids is not None:
        query = query.where(changes.c.run_id.in_(run_ids))
    names: dict[str, Any] = {}
    for data, packed in stream(connection, query):
        names |= Extracted.unpack(packed).data if packed else data or {}
    return list(names)


def _versions(site_id: int | None) -> AnySelect:
    following, is_following = following_change(changes)
    next_run = runs.alias("next_run")
    of_page = sa.and_(pages.c.site_id == changes.c.site_id, pages.c.key == changes.c.key)
    query = (
        sa.select(
            *VERSION,
            sites.c.url.label("site"),
            pages.c.url,
            pages.c.inputs,
            runs.c.number,
            RUN_TIME.label("at"),
            changes.c.change,
            changes.c.reason,
            changes.c.data.label("found_data"),
            following.c.id.label("following"),
            following.c.before.label("after"),
        )
        .select_from(changes)
        .join(runs, runs.c.id == changes.c.run_id)
        .join(sites, sites.c.id == changes.c.site_id)
        .join(pages, of_page)
        .outerjoin(following, is_following)
        .outerjoin(next_run, next_run.c.id == following.c.run_id)
        .outerjoin(contents, HAS_CONTENT & following.c.id.is_(None))
        # A version that a pruned run replaced is gone, even where its row is left.
        .where(IS_VISIBLE, next_run.c.pruned.is_not(True))
    )
    return query if site_id is None else query.where(changes.c.site_id == site_id)


def _version(row: sa.Row[*tuple[Any, ...]]) -> Extracted | None:
    """The version that a change brought: the one that was replaced next, or else the current."""
    if row.following:
        return Extracted.unpack(row.after) if row.after else None
    return Extracted(*row[: len(VERSION)]) if row[0] else None


def _data(row: sa.Row[*tuple[Any, ...]], version: Extracted | None) -> dict[str, Any]:
    """A later crawl may have extracted the version again, with more columns or with fewer."""
    return (row.found_data or {}) | (version.data if version else {})


def _input(row: sa.Row[*tuple[Any, ...]]) -> dict[str, str]:
    return PageState(b"", row.url, inputs=row.inputs).input()


def _failed_runs(connection: sa.Connection, site_id: int, key: bytes) -> Sequence[Sequence[int]]:
    query = sa.select(failures.c.first_run, failures.c.ended_run)
    return connection.execute(
        query.where(failures.c.site_id == site_id, failures.c.key == key)
    ).all()
