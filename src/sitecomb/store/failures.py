"""When each page began to fail, and when it stopped."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.store.changes import RunIds
from sitecomb.store.database import Store, fetch, retrying, stream
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, Outcome, stored_page
from sitecomb.store.schema import contents, failures, pages, runs, sites
from sitecomb.store.sites import StoredRun

_SCAN_BATCH = 500
_IS_OPEN = failures.c.ended_run.is_(None)


class Transition(NamedTuple):
    """A page that fails and did not before, or the reverse."""

    key: bytes
    reason: str | None
    """None if it has stopped failing."""
    error: str | None


class SiteFailures:
    """The failures of one site's pages, as a run records and reads them."""

    def __init__(self, store: Store, run: StoredRun) -> None:
        self._store, self._run = store, run
        self._of_site = failures.c.site_id == run.site_id
        ongoing = sa.select(failures.c.key, failures.c.id, failures.c.reason)
        self._ongoing = store.by_keys(ongoing.where(self._of_site, _IS_OPEN), failures.c.key)

    @retrying
    def record(self, outcomes: Sequence[Outcome]) -> None:
        """To be called before they are saved. If that never happens, the page is tried again."""
        by_key = {o.page.state.key: o for o in outcomes if o.change == "failed" or _may_recover(o)}
        if not by_key:
            return
        run = self._run.id
        with self._store.writing() as connection:
            ongoing = {r.key: r for r in connection.execute(self._ongoing, {"keys": [*by_key]})}
            begun, continued, ended = [], [], []
            for key, outcome in by_key.items():
                row, reason = ongoing.get(key), outcome.page.state.reason
                failure = {"last_run": run, "reason": reason, "error": outcome.error}
                if row and outcome.change == "failed" and _is_held(row.reason) == _is_held(reason):
                    continued.append({"row": row.id, **failure})
                    continue
                if row:
                    ended.append({"row": row.id, "ended_run": run})
                if outcome.change == "failed":
                    page = {"site_id": self._run.site_id, "key": key}
                    begun.append({**page, "first_run": run, **failure})
            update = failures.update().where(failures.c.id == sa.bindparam("row"))
            for write, rows in ((update, continued), (update, ended), (failures.insert(), begun)):
                if rows:
                    connection.execute(write, rows)

    def transitions(self, after_run: int) -> Iterator[list[Transition]]:
        """How the failing pages differ from those that the run of that number left."""
        earlier = sa.select(sa.func.coalesce(sa.func.max(runs.c.id), 0))
        earlier = earlier.where(runs.c.site_id == self._run.site_id, runs.c.number <= after_run)
        then = fetch(self._store, earlier)[0][0]
        has_begun = (failures.c.first_run > then) & _IS_OPEN
        has_ended = (failures.c.first_run <= then) & (failures.c.ended_run > then)
        query = sa.select(failures).where(self._of_site, has_begun | has_ended)
        query, after = query.order_by(failures.c.key, failures.c.id).limit(_SCAN_BATCH), b""
        while rows := fetch(self._store, query.where(failures.c.key > after)):
            # A page has at most two of these rows, and a full batch may end between them.
            if len(rows) == _SCAN_BATCH and rows[-1].key != rows[-2].key:
                rows = rows[:-1]
            found = []
            for key, (*old, last) in itertools.groupby(rows, lambda row: row.key):
                if last.ended_run:
                    found.append(Transition(key, None, None))
                elif not old or _is_held(old[0].reason) != _is_held(last.reason):
                    found.append(Transition(key, last.reason, last.error))
            yield found
            after = rows[-1].key


def _may_recover(outcome: Outcome) -> bool:
    reason = outcome.before.state.reason
    return reason is not None and (reason != outcome.page.state.reason or outcome.has_new_version)


def _is_held(reason: str | None) -> bool:
    """A held removal is a failure of its own, even if it follows another."""
    return reason == Reason.REMOVAL_HELD


def failing_pages(connection: sa.Connection, run_ids: RunIds) -> Iterator[Page]:
    """The pages that failed in each site's last of those runs."""
    last = sa.select(sa.func.max(runs.c.id)).where(runs.c.id.in_(run_ids)).group_by(runs.c.site_id)
    in_run = sa.and_(
        failures.c.site_id == runs.c.site_id,
        runs.c.id.between(failures.c.first_run, failures.c.last_run),
        _IS_OPEN | (failures.c.ended_run > runs.c.id),
    )
    of_page = sa.and_(pages.c.site_id == failures.c.site_id, pages.c.key == failures.c.key)
    query = (
        sa.select(*STATE, *VERSION, sites.c.url.label("site"), runs.c.number, failures.c.error)
        .add_columns(failures.c.reason.label("cause"))
        .select_from(runs.join(sites).join(failures, in_run).join(pages, of_page))
        .outerjoin(contents, HAS_CONTENT)
        .where(runs.c.id.in_(last.correlate(None)))
        .order_by(failures.c.id)
    )
    for row in stream(connection, query):
        page = stored_page(row)
        page.state.reason = row.cause
        yield page.record(row.site, row.number, "failed", row.error)
