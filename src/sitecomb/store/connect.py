"""Opening a store: the database is chosen by its path or URL."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from sitecomb.core.errors import OptionsError
from sitecomb.core.extras import install_line
from sitecomb.options.runs import LEASE_SECONDS, is_postgres
from sitecomb.store import schema
from sitecomb.store.database import Store, stream
from sitecomb.store.scratch.database import require_sqlite
from sitecomb.store.sqlite import SqliteStore, is_writable, read_only_store, store_file

_log = logging.getLogger("sitecomb.store")


@contextlib.contextmanager
def open_store(
    db: str | os.PathLike[str] | None, *, create: bool = True, lease: float = LEASE_SECONDS
) -> Iterator[Store]:
    """Open a SQLite file or a PostgreSQL URL, or with no `db` a temporary store.

    Without `create` it is opened for a reader, who needs no write access. PostgreSQL releases the
    locks of a process that has been unresponsive for `lease` seconds.
    """
    require_sqlite()
    with contextlib.ExitStack() as stack:
        if is_postgres(db):
            store = _postgres_store(str(db), lease)
        else:
            path = stack.enter_context(store_file(db, create=create))
            is_read_only = not (create or is_writable(path))
            store = (
                stack.enter_context(read_only_store(path)) if is_read_only else SqliteStore(path)
            )
        stack.callback(store.close)
        revision = store.revision(create=create)
        if revision and revision != schema.REVISION and not (create or store.may_migrate()):
            store = stack.enter_context(_temporary_copy(store, revision))
        if revision != schema.REVISION:
            store.migrate()
        yield store


@contextlib.contextmanager
def _temporary_copy(source: Store, revision: str) -> Iterator[Store]:
    """A snapshot of a store in an older format, which can be migrated where the store cannot."""
    _log.info(
        "%s is read-only and in an older format, so it is read from a temporary copy"
        " until a crawl upgrades it",
        source.name,
    )
    with (
        store_file(None, create=True) as path,
        contextlib.closing(SqliteStore(path, name=f"the temporary copy of {source.name}")) as copy,
    ):
        copy.migrate(revision)
        with source.reading() as reading, copy.writing() as writing:
            inspector = sa.inspect(writing)
            for name in filter(inspector.has_table, schema.metadata.tables):
                table = sa.table(name, *map(_column, inspector.get_columns(name)))
                for row in stream(reading, sa.select(table)):
                    writing.execute(table.insert(), row._asdict())
        yield copy


def _column(reflected: ReflectedColumn) -> sa.ColumnClause[Any]:
    kind = reflected["type"]
    return sa.column(reflected["name"], schema.Text if isinstance(kind, sa.Text) else kind)


def _postgres_store(url: str, lease: float) -> Store:
    try:
        from sitecomb.store.postgres import PostgresStore
    except ImportError as error:
        message = f"PostgreSQL needs the postgres extra: {install_line('postgres')}"
        raise OptionsError(message) from error
    return PostgresStore(url, lease)
