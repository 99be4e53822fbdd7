"""Looking into a store, whichever database holds it."""

import pytest

from sitecomb.store import schema
from sitecomb.store.connect import open_store

_POSTGRES = pytest.param("postgres", marks=pytest.mark.postgres)
on_both_databases = pytest.mark.parametrize("db", ["sqlite", _POSTGRES], indirect=True)
on_postgres = pytest.mark.parametrize("db", [_POSTGRES], indirect=True)


def execute(db, statement):
    with open_store(db) as store, store.writing() as connection:
        result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def dump(db):
    """Each table's rows, in order."""
    with open_store(db) as store, store.reading() as connection:
        return {
            name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for name, table in schema.metadata.tables.items()
        }
