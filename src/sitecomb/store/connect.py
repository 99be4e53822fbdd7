"""Opening a store: the database is chosen by its path or URL."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from sitecomb.core.errors import OptionsError
from sitecomb.core.extras import install_line
from sitecomb.options.runs import LEASE_SECONDS, is_postgres
from sitecomb.store import schema
from sitecomb.store.database import Store, stream
from sitecomb.store.scratch.database import require_sqlite
from sitecomb.store.sqlite import (
    SqliteStore,
    StoreChanged,
    is_writable,
    read_only_store,
    store_file,
)

T = TypeVar("T")

_log = logging.getLogger("sitecomb.store")


@contextlib.contextmanager
def open_store(
    db: str | os.PathLike[str] | None,
    *,
    create: bool = True,
    writes: bool = False,
    lease: float = LEASE_SECONDS,
) -> Iterator[Store]:
    """Open a SQLite file or a PostgreSQL URL, or with no `db` a temporary store.

    Without `create` it must exist, and needs no write access unless the caller `writes`.
    PostgreSQL releases the locks of a process that has been unresponsive for `lease` seconds.
    """
    require_sqlite()
    writes = writes or create
    with contextlib.ExitStack() as stack:
        if is_postgres(db):
            store = _postgres_store(str(db), lease)
        else:
            path = stack.enter_context(store_file(db, create=create))
            is_read_only = not (writes or is_writable(path))
            store = (
                stack.enter_context(read_only_store(path)) if is_read_only else SqliteStore(path)
            )
        stack.callback(store.close)
        if (revision := store.revision(create=create)) is None:
            store.create()
        elif revision != schema.REVISION:
            if not (writes or store.may_migrate()):
                store = stack.enter_context(_temporary_copy(store, revision))
            store.migrate()
        yield store


class ReadOnlyStore:
    """For a process that outlives the crawls of a store, and writes nothing to it or beside it.

    An upgrade would lock out the older release that crawls into it. So a store in an older format
    is read from a copy, which is made again after each run.
    """

    def __init__(self, db: str | os.PathLike[str]) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._copy: tuple[object, Store] | None = None
        self._copies = contextlib.ExitStack()

    def close(self) -> None:
        with self._lock:
            self._copies.close()

    def read(self, query: Callable[[sa.Connection], T]) -> T:
        with contextlib.suppress(StoreChanged):  # A crawl has begun, and now its log is read too.
            return self._read(query)
        return self._read(query)

    def _read(self, query: Callable[[sa.Connection], T]) -> T:
        with _opened_to_read(self._db) as store, contextlib.ExitStack() as stack:
            if (revision := store.revision()) and revision != schema.REVISION:
                stack.enter_context(self._lock)
                current = self._current_copy(store, revision)
            else:
                current = store
            with current.reading() as connection:
                return query(connection)

    def _current_copy(self, source: Store, revision: str) -> Store:
        with source.reading() as connection:
            state = connection.scalar(sa.select(sa.func.max(schema.runs.c.finished_at)))
        if self._copy is None or self._copy[0] != state:
            self._copy = None
            self._copies.close()
            copy = self._copies.enter_context(_temporary_copy(source, revision))
            copy.migrate()
            self._copy = state, copy
        return self._copy[1]


def check_store(db: str | os.PathLike[str]) -> None:
    """Raises StoreError unless it is a store that can be read."""
    with _opened_to_read(db) as store:
        store.revision()


@contextlib.contextmanager
def _opened_to_read(db: str | os.PathLike[str]) -> Iterator[Store]:
    require_sqlite()
    with contextlib.ExitStack() as stack:
        if is_postgres(db):
            store = _postgres_store(str(db), LEASE_SECONDS)
        else:
            path = stack.enter_context(store_file(db, create=False))
            store = stack.enter_context(read_only_store(path))
        stack.callback(store.close)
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
