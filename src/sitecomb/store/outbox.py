"""The runs whose changes still wait for a webhook."""

from typing import NamedTuple

import sqlalchemy as sa

from sitecomb.store.database import Store, fetch, retrying
from sitecomb.store.schema import changes, runs, sites


class Waiting(NamedTuple):
    id: int
    number: int
    site: str
    token: str
    posted_up_to: int


def waiting_runs(store: Store, site_id: int) -> list[Waiting]:
    query = (
        sa.select(runs.c.id, runs.c.number, sites.c.url, runs.c.webhook_token, runs.c.posted_up_to)
        .join(sites)
        .where(runs.c.site_id == site_id, runs.c.webhook_token.is_not(None))
        .order_by(runs.c.id)
    )
    return [Waiting(*row) for row in fetch(store, query)]


@retrying
def mark_posted(store: Store, run: Waiting, up_to: int | None) -> None:
    """The receiver has accepted the run's changes up to that one, or with None all of them."""
    values = (
        {"webhook_token": None, "posted_up_to": _last_change(run)}
        if up_to is None
        else {"posted_up_to": up_to}
    )
    with store.writing() as connection:
        connection.execute(runs.update().where(runs.c.id == run.id).values(values))


def _last_change(run: Waiting) -> sa.ScalarSelect[int]:
    """Should the run be taken over, only what it finds later is posted."""
    last = sa.func.coalesce(sa.func.max(changes.c.id), 0)
    return sa.select(last).where(changes.c.run_id == run.id).scalar_subquery()
