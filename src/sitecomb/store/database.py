"""Opening a store: its connection, its version, and its errors in plain words."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.engine import ExceptionContext

from sitecomb.errors import StoreError
from sitecomb.locations import without_credentials
from sitecomb.store import schema

_BUSY_SECONDS = 60
_SMALLEST_DATABASE = 512
_CAUSES = {
    "SQLITE_NOTADB": "is not a sitecomb store",
    "SQLITE_CORRUPT": "is damaged",
    "SQLITE_FULL": "cannot grow: the disk is full",
    "SQLITE_IOERR": "cannot be read or written: the disk is full or failing",
    "SQLITE_READONLY": "is read-only",
    "SQLITE_CANTOPEN": "cannot be opened: check that its folder exists and can be written",
    "SQLITE_BUSY": f"stayed locked by another program for {_BUSY_SECONDS} s",
}

Connection = sa.Connection

_migrating = threading.Lock()  # Alembic keeps its state in module globals.


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            # Left to itself, sqlite3 begins a transaction only at the first write.
            connect_args={"isolation_level": None, "timeout": _BUSY_SECONDS},
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        sa.event.listen(self._engine, "connect", _configure)
        sa.event.listen(self._engine, "handle_error", self._translate)

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> contextlib.AbstractContextManager[sa.Connection]:
        """One consistent view, which neither waits for writers nor holds them up."""
        return self._transaction("BEGIN")

    def writing(self) -> contextlib.AbstractContextManager[sa.Connection]:
        """A crash keeps all of these writes or none."""
        return self._transaction("BEGIN IMMEDIATE")

    def upsert(self, table: sa.Table) -> sa.Insert:
        """An insert that replaces the row with the same primary key."""
        insert = sqlite.insert(table)
        values = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
        return insert.on_conflict_do_update(list(table.primary_key), set_=values)

    @contextlib.contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[bool]:
        """Try for a lock that the system frees when its holder dies, and say if it was got.

        It is a transaction on an empty database, as SQLite knows how to lock on every system.
        """
        file = Path(f"{self.path.resolve()}-lock-{name}")
        try:
            connection = sqlite3.connect(file, timeout=wait)
        except sqlite3.Error as error:
            raise StoreError(f"cannot make a lock file beside {self.path}") from error
        is_got = False
        try:
            with contextlib.suppress(sqlite3.OperationalError):
                connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                is_got = True
            yield is_got
        finally:
            connection.close()
            if is_got:
                with contextlib.suppress(OSError):
                    file.unlink()

    def bring_up_to_date(self, *, create: bool) -> None:
        with self.reading() as connection:
            if self._revision(connection, create=create) == schema.REVISION:
                return
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "sitecomb.store:migrations")
        with _migrating, self.lock("schema", _BUSY_SECONDS):
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing() as settings.attributes["connection"]:
                command.upgrade(settings, schema.REVISION)

    def _revision(self, connection: sa.Connection, *, create: bool) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if schema.version.name not in tables:
            if tables or not create:
                raise StoreError(f"{self.path} is not a sitecomb store")
            return None
        revision = str(connection.scalar(sa.select(schema.version)))
        if not revision.isdecimal() or int(revision) > int(schema.REVISION):
            raise StoreError(
                f"{self.path} was written by a newer version of sitecomb (format {revision},"
                f" where this one reads up to {schema.REVISION}); upgrade sitecomb"
            )
        return revision

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def _translate(self, context: ExceptionContext) -> None:
        error = context.original_exception
        if isinstance(error, sqlite3.Error):
            family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(f"{self.path} {_CAUSES.get(family, f'failed: {error}')}") from error


def _configure(connection: sqlite3.Connection, record: object) -> None:
    # With a write-ahead log, NORMAL can lose the last commits to a power cut, but never the file.
    connection.execute("PRAGMA synchronous = NORMAL")


@contextlib.contextmanager
def open_store(db: str | os.PathLike[str] | None, *, create: bool = True) -> Iterator[Store]:
    """With no `db`, the store is a temporary one."""
    with contextlib.ExitStack() as stack:
        if db is None:
            # Not TemporaryDirectory, which at exit would go before the run that is using it.
            db = Path(tempfile.mkdtemp(prefix="sitecomb-"), "db")
            stack.callback(shutil.rmtree, db.parent, ignore_errors=True)
        if "://" in str(db):
            raise StoreError(f"{without_credentials(str(db))} is not the path of a SQLite file")
        path = Path(db).expanduser()
        if not create and not path.exists():
            raise StoreError(f"there is no store at {path}; `sitecomb crawl` makes one")
        if path.is_file() and 0 < path.stat().st_size < _SMALLEST_DATABASE:
            raise StoreError(f"{path} is not a sitecomb store")  # SQLite would overwrite one byte.
        store = stack.enter_context(contextlib.closing(Store(path)))
        store.bring_up_to_date(create=create)
        yield store
