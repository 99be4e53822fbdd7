"""When each schedule last ran, so that a restart neither repeats a run nor misses one."""

import sqlalchemy as sa

from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import watches


@retrying
def last_ran(store: Store, name: str) -> float | None:
    with store.reading() as connection:
        ran_at: float | None = connection.scalar(
            sa.select(watches.c.ran_at).where(watches.c.name == name)
        )
    return ran_at


@retrying
def note_run(store: Store, name: str, ran_at: float) -> None:
    with store.writing() as connection:
        connection.execute(store.upsert(watches), {"name": name, "ran_at": ran_at})
