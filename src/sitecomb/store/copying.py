"""Copying a whole store, between any two databases."""

from collections.abc import Callable

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.store import schema
from sitecomb.store.database import Store

_ROWS_AT_ONCE = 200
_BULKY_ROWS_AT_ONCE = {schema.sitemaps: 4}


def copy_store(source: Store, target: Store, on_rows: Callable[[int, int], None]) -> dict[str, int]:
    """Copy one moment of `source` in one transaction, and count each table's rows.

    `on_rows` hears how many are done, and of how many.
    """
    # Leases and locks belong to the processes that use the source.
    tables = [table for table in schema.metadata.sorted_tables if table is not schema.leases]
    with source.reading() as reading:
        counts = {t.name: _count(reading, t) for t in tables}
        with target.writing(serialized=True) as writing:
            if _count(writing, schema.sites):
                raise StoreError(f"{target.name} holds sites already; copy into a new store")
            writing.execute(schema.watches.delete())
            done = 0
            for table in tables:
                batch = _BULKY_ROWS_AT_ONCE.get(table, _ROWS_AT_ONCE)
                with reading.execute(sa.select(table).execution_options(yield_per=batch)) as result:
                    for rows in result.partitions():
                        writing.execute(table.insert(), [row._asdict() for row in rows])
                        on_rows(done := done + len(rows), sum(counts.values()))
                target.reset_sequence(writing, table)
            writing.execute(schema.sites.update().values(holder=None, lock=None))
    return counts


def _count(connection: sa.Connection, table: sa.Table) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
