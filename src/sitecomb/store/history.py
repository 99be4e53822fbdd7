"""The changes that runs have found: their net effect, and the dropping of old ones."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from sitecomb.core.records import Change
from sitecomb.store.database import Store, fetch, retrying
from sitecomb.store.rows import Extracted
from sitecomb.store.schema import changes, pages, runs, sitemaps
from sitecomb.store.sites import StoredRun

_SCAN_BATCH = 64


def net_change(
    first: Change, before: Extracted | None, now: Extracted | None, *, in_doubt: bool
) -> Change | None:
    """What a page's changes add up to, given the first of them and the version that it replaced.

    Nothing cancels out where it is `in_doubt` which version the reader has.
    """
    if now is None:
        return "removed" if first != "added" or in_doubt else None
    if first == "added":
        return "added"
    return None if before and before.fingerprint == now.fingerprint and not in_doubt else "changed"


class Undelivered:
    """The changes of a run that was cut off, which its successor must deliver."""

    def __init__(self, store: Store, run: StoredRun) -> None:
        self._store = store
        self._of_run = sa.and_(changes.c.site_id == run.site_id, changes.c.run_id == run.id)
        made = sa.select(changes.c.key, changes.c.change, changes.c.before).where(self._of_run)
        self._earliest = store.by_keys(made.order_by(changes.c.id), changes.c.key)

    def net(self, versions: dict[bytes, Extracted | None]) -> dict[bytes, Change | None]:
        """The net change of those of these pages that the run has changed."""
        rows = fetch(self._store, self._earliest.params(keys=list(versions)))
        firsts = {row.key: row for row in reversed(rows)}
        return {
            key: net_change(
                row.change,
                row.before and Extracted.unpack(row.before),
                versions[key],
                in_doubt=False,
            )
            for key, row in firsts.items()
        }

    def keys(self) -> Iterator[Sequence[bytes]]:
        query = sa.select(changes.c.key).distinct().where(self._of_run).order_by(changes.c.key)
        query, after = query.limit(_SCAN_BATCH), b""
        while keys := [key for (key,) in fetch(self._store, query.where(changes.c.key > after))]:
            yield keys
            after = keys[-1]


@retrying
def prune(store: Store, site_id: int, keep_runs: int) -> None:
    """Drop the versions that runs before the last `keep_runs` replaced.

    Each page keeps the last of its old changes, bare, so that a reader can still catch up.
    """
    of_site = runs.c.site_id == site_id
    recent = sa.select(runs.c.id).where(of_site).order_by(runs.c.id.desc()).limit(keep_runs)
    kept = sa.select(runs).where(of_site, runs.c.id.in_(recent) | runs.c.webhook_token.is_not(None))
    with store.writing() as connection:
        oldest = connection.execute(kept.order_by(runs.c.id).limit(1)).one()
        is_old = sa.and_(changes.c.site_id == site_id, changes.c.run_id < oldest.id)
        later = changes.alias("later")
        is_superseded = sa.exists().where(
            later.c.site_id == site_id,
            later.c.key == changes.c.key,
            later.c.id > changes.c.id,
            later.c.run_id < oldest.id,
        )
        has_history = sa.exists().where(changes.c.site_id == site_id, changes.c.key == pages.c.key)
        is_forgotten = sa.and_(pages.c.checked_at < oldest.started_at, ~has_history)
        is_unused = sitemaps.c.used_at < oldest.started_at
        for statement in (
            changes.delete().where(is_old, is_superseded),
            changes.update().where(is_old, changes.c.before.is_not(None)).values(before=None),
            runs.update().where(of_site, runs.c.id < oldest.id, ~runs.c.pruned).values(pruned=True),
            pages.delete().where(pages.c.site_id == site_id, is_forgotten),
            sitemaps.delete().where(sitemaps.c.site_id == site_id, is_unused),
        ):
            connection.execute(statement)
