"""Where each consumer is in a site's history, and what the store keeps for those that are behind.

A position is the id of a row in `changes`. The consumer has each page as it was before that page's
first later row. While a position needs a row, the row holds the response body that was replaced, so
the earlier version can be extracted with any options.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict

from sitecomb.core.records import Change
from sitecomb.store.database import Store, fetch, retrying
from sitecomb.store.rows import Extracted, ReplacedBody
from sitecomb.store.schema import IS_VISIBLE, changes, positions, runs
from sitecomb.store.sites import StoredRun

MAX_ONE_TIME_CONSUMERS = 40
"""Per site. A script that dates its file names makes a new consumer every night."""

_SCAN_BATCH = 64


class Position(msgspec.Struct, kw_only=True):
    """How far one consumer has been served, in one scope of one site."""

    site_id: int
    consumer: str
    """A digest of its name, path or URL."""
    scope: str
    """A digest of the start URL and the filters."""
    selection: dict[str, Any] | None = None
    """Which pages that scope holds. None until the site has responded."""
    comparison: str
    """A digest of the options that decide what is a change."""
    served: int
    """The consumer has every change up to this id."""
    offered: int
    """A webhook is being sent the changes up to this id. Otherwise the same as `served`."""
    posted: int = 0
    """Of those, it has accepted the pages whose first change is up to this id."""
    run: int = 0
    """The number of the run that made it, or last offered it changes."""
    token: str = ""
    """The start of a webhook's delivery ids."""
    deliveries: int = 0
    in_doubt: bool = False
    """A delivery was interrupted, so it may have some later changes."""
    lapsed: bool = False
    """It was served once, long ago, so earlier versions are no longer kept for it."""

    def advance(self, served: int, run: int) -> None:
        self.served = self.offered = served
        self.posted, self.run, self.deliveries = 0, run, self.deliveries + 1
        self.in_doubt = self.lapsed = False


class PastChange(NamedTuple):
    """A row of `changes`, with the version that it replaced."""

    id: int
    change: Change
    before: Extracted | None
    body: ReplacedBody | None


class WaitingPosts(NamedTuple):
    """A run of release 0.1.0 whose changes a webhook has yet to accept."""

    id: int
    number: int
    token: str
    first: int
    last: int


class SiteHistory:
    """One site's changes and positions, as a run reads and moves them."""

    def __init__(self, store: Store, run: StoredRun) -> None:
        self._store, self._run = store, run
        self._of_site = changes.c.site_id == run.site_id
        later = self._of_site, changes.c.id > sa.bindparam("after")
        ids = sa.select(changes.c.key, changes.c.id).where(*later).order_by(changes.c.id)
        self._next_ids = store.by_keys(ids, changes.c.key)
        self._next_visible_ids = store.by_keys(ids.where(IS_VISIBLE), changes.c.key)
        numbers = sa.select(changes.c.key, runs.c.number).join(runs).where(*later)
        numbers = numbers.where(changes.c.id <= sa.bindparam("up_to"))
        self._last_runs = store.by_keys(numbers.order_by(changes.c.id.desc()), changes.c.key)

    def positions(self) -> list[Position]:
        query = sa.select(*(positions.c[name] for name in Position.__struct_fields__))
        rows = fetch(self._store, query.where(positions.c.site_id == self._run.site_id))
        return [Position(**row._asdict()) for row in rows]

    @retrying
    def save(self, *saved: Position) -> None:
        with self._store.writing() as connection:
            connection.execute(self._store.upsert(positions), [asdict(each) for each in saved])

    def end(self, *, before_this_run: bool = False) -> int:
        """The position after the site's last change."""
        query = sa.select(changes.c.id).where(self._of_site).order_by(changes.c.id.desc())
        if before_this_run:
            query = query.where(changes.c.run_id != self._run.id)
        rows = fetch(self._store, query.limit(1))
        return rows[0].id if rows else 0

    def changed_pages(self, after: int, up_to: int, start: int = 0) -> Iterator[dict[bytes, int]]:
        """Each page with a change in that span, with the id of its first, in order from `start`."""
        earlier = changes.alias("earlier")
        is_first = ~sa.exists().where(
            *_same_page(earlier), earlier.c.id > after, earlier.c.id < changes.c.id
        )
        query = sa.select(changes.c.key, changes.c.id).order_by(changes.c.id).limit(_SCAN_BATCH)
        query, start = (
            query.where(self._of_site, changes.c.id <= up_to, is_first),
            max(after, start),
        )
        while rows := fetch(self._store, query.where(changes.c.id > start)):
            yield {row.key: row.id for row in rows}
            start = rows[-1].id

    def next_ids(
        self, keys: Sequence[bytes], after: int, *, visible: bool = False
    ) -> dict[bytes, int]:
        """The id of each page's first change after a position."""
        query = self._next_visible_ids if visible else self._next_ids
        return self._first_of_each(query.params(keys=keys, after=after))

    def next_changes(self, keys: Sequence[bytes], after: int) -> dict[bytes, PastChange]:
        if not (ids := self.next_ids(keys, after)):
            return {}
        return {
            row.key: PastChange(
                row.id,
                row.change,
                row.before and Extracted.unpack(row.before),
                row.body and ReplacedBody.unpack(row.body),
            )
            for row in fetch(self._store, sa.select(changes).where(changes.c.id.in_(ids.values())))
        }

    def last_runs(self, keys: Sequence[bytes], after: int, up_to: int) -> dict[bytes, int]:
        """The number of the run that last changed each page in that span."""
        return self._first_of_each(self._last_runs.params(keys=keys, after=after, up_to=up_to))

    def _first_of_each(self, query: sa.Select[Any]) -> dict[bytes, int]:
        return {row[0]: row[1] for row in reversed(fetch(self._store, query))}

    def removal_reason(self, key: bytes, up_to: int) -> str | None:
        query = sa.select(changes.c.reason).where(self._of_site, changes.c.key == key)
        query = query.where(changes.c.id <= up_to).order_by(changes.c.id.desc()).limit(1)
        reason: str | None = fetch(self._store, query)[0].reason
        return reason

    @retrying
    def reveal(self, befores: dict[int, Extracted]) -> None:
        """Count as this run's changes the rows that were no change under another run's options."""
        update = changes.update().where(changes.c.id == sa.bindparam("row"))
        with self._store.writing() as connection:
            connection.execute(
                update.values(change="changed", run_id=self._run.id),
                [{"row": row, "before": before.pack()} for row, before in befores.items()],
            )

    @retrying
    def release(self) -> None:
        """Drop the replaced bodies that no position needs any more."""
        of_site = positions.c.site_id == self._run.site_id
        one_time = sa.and_(of_site, positions.c.deliveries <= 1, ~positions.c.lapsed)
        newest = sa.select(positions.c.run).where(one_time).order_by(positions.c.run.desc())
        cutoff = newest.offset(MAX_ONE_TIME_CONSUMERS).limit(1).correlate(None).scalar_subquery()
        is_spare = self._of_site, changes.c.body.is_not(None), ~is_needed()
        later = changes.alias("later")
        # A lapsed consumer still learns from a page's last row that the page may have changed.
        is_redundant = sa.exists().where(*_same_page(later), later.c.id > changes.c.id) | ~(
            sa.exists().where(of_site, positions.c.lapsed, positions.c.served < changes.c.id)
        )
        # SQLite would use the highest id again.
        is_newest = changes.c.id == sa.select(sa.func.max(later.c.id)).scalar_subquery()
        with self._store.writing() as connection:
            for statement in (
                positions.update().where(one_time, positions.c.run <= cutoff).values(lapsed=True),
                changes.delete().where(*is_spare, ~IS_VISIBLE, is_redundant, ~is_newest),
                changes.update().where(*is_spare).values(body=None),
            ):
                connection.execute(statement)

    def waiting_posts(self) -> list[WaitingPosts]:
        span = sa.func.min(changes.c.id), sa.func.max(changes.c.id)
        of_run = runs.c.id, runs.c.number, runs.c.webhook_token
        query = sa.select(*of_run, *span).join(changes).group_by(*of_run).order_by(runs.c.id)
        is_waiting = runs.c.webhook_token.is_not(None), changes.c.id > runs.c.posted_up_to
        rows = fetch(self._store, query.where(runs.c.site_id == self._run.site_id, *is_waiting))
        return [WaitingPosts(*row) for row in rows]

    @retrying
    def mark_posted(self, posts: WaitingPosts) -> None:
        with self._store.writing() as connection:
            connection.execute(
                runs.update().where(runs.c.id == posts.id).values(webhook_token=None)
            )


def is_needed() -> sa.ColumnElement[bool]:
    """Whether a row of `changes` is its page's first after some consumer's position."""
    earlier = changes.alias("earlier")
    previous = sa.select(sa.func.coalesce(sa.func.max(earlier.c.id), 0))
    previous = previous.where(*_same_page(earlier), earlier.c.id < changes.c.id)
    previous_id = previous.correlate(changes).scalar_subquery()
    marks = positions.c.served, positions.c.offered
    return sa.exists().where(
        positions.c.site_id == changes.c.site_id,
        ~positions.c.lapsed,
        sa.or_(*(sa.and_(mark < changes.c.id, mark >= previous_id) for mark in marks)),
    )


def _same_page(other: sa.FromClause) -> tuple[sa.ColumnElement[bool], ...]:
    return other.c.site_id == changes.c.site_id, other.c.key == changes.c.key


class RunEnd(NamedTuple):
    """What is written to the store when a run's output is complete."""

    run: StoredRun
    moved: list[Position]
    dropped: list[Position]
    counts: dict[str, int]


@retrying
def finish_runs(store: Store, ends: Sequence[RunEnd]) -> None:
    """By number, so that a run which another crawl has taken over stays open."""
    this_run = runs.c.number == sa.bindparam("run"), runs.c.finished_at.is_(None)
    with store.writing(serialized=True) as connection:
        # Readers catch up by the order of finishing, and the clocks of machines differ.
        last = connection.scalar(sa.select(sa.func.max(runs.c.finished_at))) or 0
        finish = runs.update().where(*this_run).values(finished_at=max(time.time(), last + 0.001))
        for run, moved, dropped, counts in ends:
            if not connection.execute(finish, {"run": run.number, "counts": counts}).rowcount:
                continue
            for position in moved:
                connection.execute(store.upsert(positions), asdict(position))
            for position in dropped:
                key = (column == getattr(position, column.key) for column in positions.primary_key)
                connection.execute(positions.delete().where(*key))
