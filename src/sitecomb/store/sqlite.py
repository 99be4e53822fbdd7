"""The store in a SQLite file."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.engine import ExceptionContext

from sitecomb.core.errors import StoreError
from sitecomb.store.database import AnySelect, Store, Transaction, no_store_at

T = TypeVar("T")
_FileState = tuple[int, int, int] | None

BUSY_SECONDS = 60  # How long to wait for the write lock. Our own transactions are far shorter.

_MIN_DATABASE_BYTES = 512
_CAUSES = {
    "SQLITE_NOTADB": "is not a sitecomb store",
    "SQLITE_CORRUPT": "is damaged",
    "SQLITE_FULL": "cannot grow: the disk is full",
    "SQLITE_IOERR": "cannot be read or written: the disk is full or failing",
    "SQLITE_READONLY": "is read-only",
    "SQLITE_CANTOPEN": "cannot be opened: check that its folder exists and can be written",
    "SQLITE_BUSY": f"stayed locked by another program for {BUSY_SECONDS} s",
}


class StoreChanged(StoreError):
    """A file that was being read with no lock has been written to."""


class SqliteStore(Store):
    """A store in one file, in WAL mode so that it can be read during a crawl."""

    def __init__(self, path: Path, *, name: str | None = None, **uri_flags: str) -> None:
        database = path.resolve().as_uri() if uri_flags else str(path)
        query = {"uri": "true", **uri_flags} if uri_flags else {}
        super().__init__(
            name or str(path),
            sa.URL.create("sqlite", database=database, query=query),
            # By default, sqlite3 begins a transaction only at the first write.
            connect_args={"isolation_level": None, "timeout": BUSY_SECONDS},
        )
        self._path = path
        sa.event.listen(self._engine, "connect", _configure)
        sa.event.listen(self._engine, "handle_error", self._translate)

    def reading(self) -> Transaction:
        return self._transaction("BEGIN")

    def insert(self, table: sa.Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def by_keys(self, query: AnySelect, column: sa.Column[bytes]) -> AnySelect:
        return query.where(column.in_(sa.bindparam("keys", expanding=True)))

    def reset_sequence(self, connection: sa.Connection, table: sa.Table) -> None:
        pass  # SQLite continues from the highest id.

    async def offload(self, work: Callable[[], T]) -> T:
        return work()  # There is no server to wait for.

    @contextlib.contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[bool]:
        """Yields whether the lock was acquired.

        The lock is a transaction on an empty database, because SQLite's locking is portable.
        """
        file = Path(f"{self._path.resolve()}-lock-{name}")
        try:
            connection = sqlite3.connect(file, timeout=wait)
        except sqlite3.Error as error:
            raise StoreError(f"cannot create a lock file beside {self.name}") from error
        acquired = False
        try:
            with contextlib.suppress(sqlite3.OperationalError):
                connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                acquired = True
            yield acquired
        finally:
            connection.close()
            if acquired:
                with contextlib.suppress(OSError):
                    file.unlink()

    def is_locked(self, connection: sa.Connection, name: str) -> bool:
        with self.lock(name) as acquired:
            return not acquired

    def may_migrate(self) -> bool:
        return is_writable(self._path)

    def _writing(self, serialized: bool) -> Transaction:
        return self._transaction("BEGIN IMMEDIATE")  # SQLite serializes all writers.

    @contextlib.contextmanager
    def _migration(self) -> Iterator[sa.Connection]:
        with self.lock("schema", BUSY_SECONDS):
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing() as connection:
                yield connection

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def _translate(self, context: ExceptionContext) -> None:
        error = context.original_exception
        if isinstance(error, sqlite3.Error):
            family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(f"{self.name} {_CAUSES.get(family, f'failed: {error}')}") from error


class _ImmutableStore(SqliteStore):
    """A file that is read with no lock, as SQLite cannot create its log there.

    A crawl with write access may still begin, so each row is given only if the file is unchanged.
    """

    def __init__(self, path: Path, state: _FileState) -> None:
        super().__init__(path, immutable="1")
        self._state = state
        sa.event.listen(self._engine, "connect", self._check_each_row)

    @contextlib.contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with super().reading() as connection:
                yield connection
        except StoreError:
            self._require_unchanged()  # A change can look like damage.
            raise
        self._require_unchanged()  # It can also hide rows.

    def _check_each_row(self, connection: sqlite3.Connection, record: object) -> None:
        def checked(cursor: sqlite3.Cursor, row: T) -> T:
            self._require_unchanged()
            return row

        connection.row_factory = checked

    def _require_unchanged(self) -> None:
        if _state_of(self._path) != self._state:
            raise _changed(self._path)


def is_writable(path: Path) -> bool:
    """SQLite needs to write in the folder too, for its log."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


@contextlib.contextmanager
def read_only_store(path: Path) -> Iterator[SqliteStore]:
    """Open a file that this process may not write, and create nothing beside it."""
    log, index = (Path(f"{path.resolve()}-{suffix}") for suffix in ("wal", "shm"))
    before = _state_of(path), _state_of(log)
    if not before[1]:
        yield _ImmutableStore(path, before[0])
    elif index.exists():
        # A crawl is running, or was killed. SQLite's own locks keep the snapshot consistent.
        yield SqliteStore(path, mode="ro")
    else:
        # As in a backup. The log has commits, and SQLite cannot read it without making an index.
        with store_file(None, create=True) as copy:
            try:
                shutil.copyfile(path, copy)
                shutil.copyfile(log, f"{copy}-wal")
            except OSError as error:
                message = f"{path} cannot be copied to the temporary folder: {error.strerror}"
                raise StoreError(message) from error
            if (_state_of(path), _state_of(log)) != before:
                raise _changed(path)
            yield SqliteStore(copy, name=str(path))


def _state_of(path: Path) -> _FileState:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _changed(path: Path) -> StoreChanged:
    return StoreChanged(f"{path} is read-only here, and changed while it was being read; try again")


def _configure(connection: sqlite3.Connection, record: object) -> None:
    # With a write-ahead log, NORMAL can lose the last commits to a power cut, but never the file.
    connection.execute("PRAGMA synchronous = NORMAL")


@contextlib.contextmanager
def store_file(db: str | os.PathLike[str] | None, *, create: bool) -> Iterator[Path]:
    """The file that `db` names, or a temporary one."""
    with contextlib.ExitStack() as stack:
        if db is None:
            # At exit, a TemporaryDirectory would be deleted while the run is still using it.
            db = Path(tempfile.mkdtemp(prefix="sitecomb-"), "db")
            stack.callback(shutil.rmtree, db.parent, ignore_errors=True)
        if "://" in str(db) or "password=" in str(db):  # Never echo it: it may hold a password.
            raise StoreError("a store is the path of a SQLite file, or a postgresql:// URL")
        path = Path(db).expanduser()
        if not create and not path.exists():
            raise no_store_at(path)
        if path.is_file() and 0 < path.stat().st_size < _MIN_DATABASE_BYTES:
            raise StoreError(f"{path} is not a sitecomb store")  # SQLite would overwrite one byte.
        yield path
