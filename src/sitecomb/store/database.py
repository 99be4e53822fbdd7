"""The base class of a store on either database: transactions, migrations and retries."""

import abc
import contextlib
import copy
import functools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, TypeVarTuple

import msgspec
import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.core.eventloop import stopping
from sitecomb.store import schema
from sitecomb.store.search_index import create_search_index

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

P = ParamSpec("P")
T = TypeVar("T")
Columns = TypeVarTuple("Columns")

OUTAGE_SECONDS = 120  # Long enough for a server to restart or fail over.

Connection = sa.Connection
AnySelect = sa.Select[*tuple[Any, ...]]
Transaction = contextlib.AbstractContextManager[sa.Connection]

_STREAMED_ROWS = 50

_migrating = threading.Lock()  # Alembic keeps its state in module globals.


class StoreOutage(StoreError):
    """The database server cannot be reached. This may be transient, so `retrying` retries it."""

    since = math.inf
    """When the outage was first seen, so that queued writes share one deadline."""


class Store(abc.ABC):
    """An open database of crawled pages. Subclasses hold what SQLite and PostgreSQL do differently.

    The queries are in the other modules of this package, and take a store or a connection.
    """

    def __init__(self, name: str, url: sa.URL, **settings: Any) -> None:
        self.name = name
        """For messages. It has no password."""
        self._engine = sa.create_engine(
            url,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
            **settings,
        )
        self._guard: Callable[[sa.Connection], None] | None = None

    def close(self) -> None:
        self._engine.dispose()

    @abc.abstractmethod
    def reading(self) -> Transaction:
        """A consistent snapshot, which neither waits for writers nor blocks them."""

    @contextlib.contextmanager
    def writing(self, *, serialized: bool = False) -> Iterator[sa.Connection]:
        """A write transaction. Two that are `serialized` never overlap."""
        with self._writing(serialized) as connection:
            if self._guard:
                self._guard(connection)
            yield connection

    def guarded_by(self, guard: Callable[[sa.Connection], None]) -> Self:
        """The same store, where each write begins with `guard`, which may raise."""
        guarded = copy.copy(self)
        guarded._guard = guard
        return guarded

    @abc.abstractmethod
    def insert(self, table: sa.Table) -> "sqlite.Insert | postgresql.Insert":
        """An insert that supports ON CONFLICT."""

    def upsert(self, table: sa.Table) -> sa.Insert:
        """An insert that replaces the row with the same primary key."""
        insert = self.insert(table)
        values = {c.key: insert.excluded[c.key] for c in table.columns if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)

    @abc.abstractmethod
    def by_keys(self, query: AnySelect, column: sa.Column[bytes]) -> AnySelect:
        """Restrict `query` to the bound parameter `keys`. It may give only each key's first row."""

    @abc.abstractmethod
    def reset_sequence(self, connection: sa.Connection, table: sa.Table) -> None:
        """Update the id sequence of a table after rows were inserted with explicit ids."""

    @abc.abstractmethod
    async def offload(self, work: Callable[[], T]) -> T:
        """Run `work` so that the event loop does not wait for a database server."""

    @abc.abstractmethod
    def lock(self, name: str) -> contextlib.AbstractContextManager[object]:
        """Hold a named lock, which is released if this process dies."""

    @abc.abstractmethod
    def is_locked(self, connection: sa.Connection, name: str) -> bool: ...

    @abc.abstractmethod
    def _writing(self, serialized: bool) -> Transaction: ...

    @abc.abstractmethod
    def _migration(self) -> Transaction:
        """A transaction that can create tables, and excludes other migrations."""

    @abc.abstractmethod
    def may_migrate(self) -> bool:
        """Whether this process is allowed to alter the tables."""

    def revision(self, *, create: bool = False) -> str | None:
        """The store's format. With `create`, an empty database will do, and has None."""
        with self.reading() as connection:
            return self._revision(connection, create=create)

    def create(self) -> None:
        """Make today's tables. This spares a first crawl the loading of Alembic."""
        with self._migration() as connection:
            if self._revision(connection, create=True) is None:  # Else another process was first.
                schema.metadata.create_all(connection, checkfirst=False)
                create_search_index(connection)
                schema.version.create(connection)
                connection.execute(schema.version.insert(), {"version_num": schema.REVISION})

    def migrate(self, revision: str = schema.REVISION) -> None:
        """Upgrade the tables, or make those of an older format."""
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "sitecomb.store:migrations")
        with _migrating, self._migration() as settings.attributes["connection"]:
            command.upgrade(settings, revision)

    def _revision(self, connection: sa.Connection, *, create: bool) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if schema.version.name not in tables:
            if tables:
                raise StoreError(f"{self.name} is not a sitecomb store")
            if not create:
                raise no_store_at(self.name)
            return None
        revision = str(connection.scalar(sa.select(schema.version)))
        if not revision.isdecimal() or int(revision) > int(schema.REVISION):
            raise StoreError(
                f"{self.name} was written by a newer version of sitecomb (format {revision},"
                f" where this one reads up to {schema.REVISION}); upgrade sitecomb"
            )
        return revision


def no_store_at(name: object) -> StoreError:
    return StoreError(f"there is no store at {name}; `sitecomb crawl` creates one")


def retrying(transact: Callable[P, T]) -> Callable[P, T]:
    """Retry a transaction while the server is down.

    A commit can succeed although its acknowledgement is lost, so `transact` must be idempotent.
    """

    @functools.wraps(transact)
    def with_retries(*arguments: P.args, **keywords: P.kwargs) -> T:
        since, pause = math.inf, 0.0
        while True:
            try:
                return transact(*arguments, **keywords)
            except StoreOutage as outage:
                since = min(since, outage.since, time.monotonic())
                if time.monotonic() > since + OUTAGE_SECONDS:
                    raise StoreError(
                        f"{outage}. The run stopped after {OUTAGE_SECONDS} s of retries;"
                        " the same command resumes it"
                    ) from None
                if (stopping.get() or threading.Event()).wait(pause):
                    raise
            pause = min(2 * pause + 0.1, 1.0)

    return with_retries


@retrying
def fetch(store: Store, query: sa.Select[*Columns]) -> Sequence[sa.Row[*Columns]]:
    with store.reading() as connection:
        return connection.execute(query).all()


def stream(connection: sa.Connection, query: sa.Select[*Columns]) -> Iterator[sa.Row[*Columns]]:
    """The rows of a result that may not fit in memory."""
    with connection.execute(query.execution_options(yield_per=_STREAMED_ROWS)) as rows:
        yield from rows
