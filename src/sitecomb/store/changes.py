"""The history of changes: reading it and pruning it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVarTuple

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.core.messages import Message
from sitecomb.core.records import DIFFERENCES, Change, Page
from sitecomb.store.database import Store, retrying, stream
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, stored_page
from sitecomb.store.positions import is_needed
from sitecomb.store.rows import Extracted
from sitecomb.store.schema import (
    IS_VISIBLE,
    changes,
    contents,
    failures,
    pages,
    runs,
    sitemaps,
    sites,
)

Columns = TypeVarTuple("Columns")
RunIds = Sequence[int] | sa.Select[int]


class NetChange(NamedTuple):
    """The combined effect of one page's changes over a set of runs."""

    id: int
    """The id of the page's first change in those runs."""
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
        raise StoreError(
            Message("run {} was dropped by {keep_runs}; {after_run} still works", number)
        )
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


def runs_since(moment: float, site_id: int | None) -> sa.Select[int]:
    """The runs that ended at that time or later, or have yet to end."""
    is_later = (runs.c.finished_at >= moment) | runs.c.finished_at.is_(None)
    return _of_site(sa.select(runs.c.id), site_id).where(is_later)


def net_changes(
    connection: sa.Connection, run_ids: RunIds, *, seen_up_to: int = 0
) -> Iterator[NetChange]:
    """Each page's net change over those runs, in the order in which the changes were found.

    The reader may have applied the changes of runs up to `seen_up_to`, so those never cancel out.
    """
    span = (
        sa.select(sa.func.min(changes.c.id).label("first"), sa.func.max(changes.c.id).label("last"))
        .where(changes.c.run_id.in_(run_ids), IS_VISIBLE)
        .group_by(changes.c.site_id, changes.c.key)
        .subquery()
    )
    first, last = changes.alias("first"), changes.alias("last")
    first_run, last_run = runs.alias("first_run"), runs.alias("last_run")
    following, is_following = following_change(last)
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
            yield NetChange(
                row.id, page.record(row.site, row.number, change, before=before), before
            )


def following_change(change: sa.FromClause) -> tuple[sa.FromClause, sa.ColumnElement[bool]]:
    """An alias for the same page's next change, and the condition that joins it."""
    following, later = changes.alias("following"), changes.alias("later")
    next_id = sa.select(sa.func.min(later.c.id)).where(
        later.c.site_id == change.c.site_id,
        later.c.key == change.c.key,
        later.c.id > change.c.id,
        later.c.change.in_(DIFFERENCES),
    )
    # The id is enough, but by it alone PostgreSQL may hash the whole store's changes.
    return following, sa.and_(
        following.c.site_id == change.c.site_id,
        following.c.key == change.c.key,
        following.c.id == next_id.correlate(change).scalar_subquery(),
    )


def _of_site(query: sa.Select[*Columns], site_id: int | None) -> sa.Select[*Columns]:
    return query if site_id is None else query.where(runs.c.site_id == site_id)


def net_change(
    first: Change, before: Extracted | None, now: Extracted | None, *, in_doubt: bool
) -> Change | None:
    """A page's net change, given its first change and the version that this replaced.

    With `in_doubt`, it is not known which version the reader has, so changes do not cancel out.
    """
    if now is None:
        return "removed" if first != "added" or in_doubt else None
    if first == "added":
        return "added"
    return None if before and before.fingerprint == now.fingerprint and not in_doubt else "changed"


@retrying
def prune(store: Store, site_id: int, keep_runs: int) -> None:
    """Drop the versions that runs before the last `keep_runs` replaced.

    Each page keeps the last of its old changes, without content, so that a reader can catch up.
    The versions that consumers have are kept.
    """
    of_site = runs.c.site_id == site_id
    recent = sa.select(runs.c.id).where(of_site).order_by(runs.c.id.desc()).limit(keep_runs)
    kept = sa.select(runs).where(of_site, runs.c.id.in_(recent) | runs.c.webhook_token.is_not(None))
    with store.writing() as connection:
        oldest = connection.execute(kept.order_by(runs.c.id).limit(1)).one()
        is_old = sa.and_(changes.c.site_id == site_id, changes.c.run_id < oldest.id, IS_VISIBLE)
        later = changes.alias("later")
        is_superseded = sa.exists().where(
            later.c.site_id == site_id,
            later.c.key == changes.c.key,
            later.c.id > changes.c.id,
            later.c.run_id < oldest.id,
            later.c.change.in_(DIFFERENCES),
        )
        has_history = sa.exists().where(changes.c.site_id == site_id, changes.c.key == pages.c.key)
        is_forgotten = sa.and_(pages.c.checked_at < oldest.started_at, ~has_history)
        is_unused = sitemaps.c.used_at < oldest.started_at
        has_page = sa.exists().where(pages.c.site_id == site_id, pages.c.key == failures.c.key)
        for statement in (
            changes.delete().where(is_old, is_superseded, ~is_needed()),
            changes.update()
            .where(is_old, changes.c.before.is_not(None), ~is_needed())
            .values(before=None, body=None),
            runs.update().where(of_site, runs.c.id < oldest.id, ~runs.c.pruned).values(pruned=True),
            pages.delete().where(pages.c.site_id == site_id, is_forgotten),
            failures.delete().where(
                failures.c.site_id == site_id, (failures.c.ended_run < oldest.id) | ~has_page
            ),
            sitemaps.delete().where(sitemaps.c.site_id == site_id, is_unused),
        ):
            connection.execute(statement)
