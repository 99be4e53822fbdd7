"""Reading what a set of runs changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVarTuple

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.core.records import Page
from sitecomb.store.database import stream
from sitecomb.store.history import net_change
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, stored_page
from sitecomb.store.rows import Extracted
from sitecomb.store.schema import changes, contents, pages, runs, sites

Columns = TypeVarTuple("Columns")
RunIds = Sequence[int] | sa.Select[int]


class NetChange(NamedTuple):
    id: int
    """That of the page's first change in those runs."""
    page: Page
    """As the last of those runs left it."""
    before: Extracted | None


def latest_runs(site_id: int | None) -> sa.Select[int]:
    return _of_site(sa.select(sa.func.max(runs.c.id)), site_id).group_by(runs.c.site_id)


def numbered_run(connection: sa.Connection, number: int, site_id: int | None) -> list[int]:
    query = _of_site(sa.select(runs.c.id, runs.c.pruned), site_id).where(runs.c.number == number)
    run = connection.execute(query).first()
    if run is None:
        whose = " of that site" if site_id else ""
        raise StoreError(f"the store has no run {number}{whose}; a resumed run gets a new number")
    if run.pruned:
        raise StoreError(f"run {number} was dropped by --keep-runs; --after-run still works")
    return [run.id]


def runs_after(connection: sa.Connection, number: int, site_id: int | None) -> sa.Select[int]:
    """The finished runs that a reader who has seen run `number` may not have seen."""
    last = connection.scalar(sa.select(sa.func.max(runs.c.number))) or 0
    if number > last:
        raise StoreError(f"the store has no run {number}; its last is {last}")
    # Runs of different sites overlap, so one with a lower number can finish later.
    seen_at = connection.scalar(sa.select(runs.c.finished_at).where(runs.c.number == number))
    finished_later = sa.false() if seen_at is None else runs.c.finished_at > seen_at
    unseen = (runs.c.number > number) | finished_later
    return _of_site(sa.select(runs.c.id), site_id).where(runs.c.finished_at.is_not(None), unseen)


def net_changes(
    connection: sa.Connection, run_ids: RunIds, *, after_change: int = 0, seen_up_to: int = 0
) -> Iterator[NetChange]:
    """What those runs add up to for each page, in the order in which it was found.

    The reader may have applied the changes of runs up to `seen_up_to`, so those never cancel out.
    """
    span = (
        sa.select(sa.func.min(changes.c.id).label("first"), sa.func.max(changes.c.id).label("last"))
        .where(changes.c.run_id.in_(run_ids), changes.c.id > after_change)
        .group_by(changes.c.site_id, changes.c.key)
        .subquery()
    )
    first, last, following = (changes.alias(name) for name in ("first", "last", "following"))
    first_run, last_run = runs.alias("first_run"), runs.alias("last_run")
    next_id = sa.select(sa.func.min(changes.c.id)).where(
        changes.c.site_id == last.c.site_id, changes.c.key == last.c.key, changes.c.id > last.c.id
    )
    # The id is enough, but by it alone PostgreSQL may hash the whole store's changes.
    is_following = sa.and_(
        following.c.site_id == last.c.site_id,
        following.c.key == last.c.key,
        following.c.id == next_id.correlate(last).scalar_subquery(),
    )
    query = (
        sa.select(
            *STATE,
            *VERSION,
            sites.c.url.label("site"),
            first.c.id,
            first.c.change,
            first.c.before,
            (first_run.c.pruned | (first_run.c.number <= seen_up_to)).label("in_doubt"),
            last.c.reason.label("last_reason"),
            last_run.c.number,
            following.c.id.label("following"),
            following.c.before.label("after"),
        )
        .select_from(span)
        .join(first, first.c.id == span.c.first)
        .join(last, last.c.id == span.c.last)
        .join(first_run, first_run.c.id == first.c.run_id)
        .join(last_run, last_run.c.id == last.c.run_id)
        .join(pages, sa.and_(pages.c.site_id == first.c.site_id, pages.c.key == first.c.key))
        .join(sites, sites.c.id == pages.c.site_id)
        .outerjoin(contents, HAS_CONTENT)
        .outerjoin(following, is_following)
        .order_by(span.c.first)
    )
    for row in stream(connection, query):
        page, before = stored_page(row), row.before and Extracted.unpack(row.before)
        page.state.reason = row.last_reason
        if row.following:  # The version that these runs left is the one that was replaced next.
            page.version = row.after and Extracted.unpack(row.after)
        if change := net_change(row.change, before, page.version, in_doubt=row.in_doubt):
            yield NetChange(row.id, page.record(row.site, row.number, change), before)


def _of_site(query: sa.Select[*Columns], site_id: int | None) -> sa.Select[*Columns]:
    return query if site_id is None else query.where(runs.c.site_id == site_id)
