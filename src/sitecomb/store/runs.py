"""The runs that a store has recorded, with their counts."""

from collections.abc import Iterator

import sqlalchemy as sa

from sitecomb.core.records import DIFFERENCES, Period, Run
from sitecomb.store.changes import RunIds
from sitecomb.store.database import Store, fetch, stream
from sitecomb.store.rows import to_datetime
from sitecomb.store.schema import changes, runs, sites

RUN_TIME = sa.func.coalesce(runs.c.finished_at, runs.c.started_at)
"""A run is dated by its end, as it may have been resumed days after its start."""

_CHANGE_COUNTS = [
    sa.select(sa.func.count())
    .where(changes.c.run_id == runs.c.id, changes.c.change == change)
    .scalar_subquery()
    for change in DIFFERENCES
]


def count_changes(store: Store, run_id: int) -> dict[str, int]:
    (counts,) = fetch(store, sa.select(*_CHANGE_COUNTS, runs.c.id).where(runs.c.id == run_id))
    return dict(zip(DIFFERENCES, counts, strict=False))


def period_of(connection: sa.Connection, run_ids: RunIds) -> Period:
    is_incomplete = runs.c.finished_at.is_(None) | ~runs.c.counts["complete"].as_boolean()
    query = sa.select(
        sa.func.count(runs.c.site_id.distinct()),
        sa.func.min(sites.c.url),
        sa.func.min(runs.c.number),
        sa.func.max(runs.c.number),
        sa.func.min(RUN_TIME),
        sa.func.max(RUN_TIME),
        sa.func.count(sa.case((is_incomplete, 1))),
    )
    query = query.join_from(runs, sites).where(runs.c.id.in_(run_ids))
    count, site, first, last, start, end, incomplete = connection.execute(query).one()
    return Period(count, site, first, last, to_datetime(start), to_datetime(end), incomplete)


def list_runs(connection: sa.Connection, site_id: int | None) -> Iterator[Run]:
    """Oldest first. Of a run that is open or that 0.1.0 made, only the changes can be counted."""
    is_countable = runs.c.counts.is_(None) & ~runs.c.pruned
    counted = (sa.case((is_countable, count)) for count in _CHANGE_COUNTS)
    query = sa.select(*counted, runs, sites.c.url).join_from(runs, sites).order_by(runs.c.number)
    if site_id is not None:
        query = query.where(runs.c.site_id == site_id)
    for row in stream(connection, query):
        yield Run(
            run=row.number,
            site=row.url,
            started_at=to_datetime(row.started_at),
            finished_at=to_datetime(row.finished_at),
            **row.counts or dict(zip(DIFFERENCES, row, strict=False)),
        )
