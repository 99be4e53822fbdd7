"""A store, whichever database holds it: its transactions, its version, and how it is opened."""

import abc
import contextlib
import copy
import functools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, Self, TypeVar, TypeVarTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from sitecomb.core.errors import StoreError
from sitecomb.core.eventloop import stopping
from sitecomb.store import schema

P = ParamSpec("P")
T = TypeVar("T")
Columns = TypeVarTuple("Columns")

OUTAGE_SECONDS = 120

Connection = sa.Connection
AnySelect = sa.Select[*tuple[Any, ...]]
Transaction = contextlib.AbstractContextManager[sa.Connection]

_STREAMED_ROWS = 50

_migrating = threading.Lock()  # Alembic keeps its state in module globals.


class StoreOutage(StoreError):
    """The server cannot be reached, which may pass."""

    since = math.inf
    """When that was first noticed, so that those who wait in turn do not each wait in full."""


class Store(abc.ABC):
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
        """One consistent view, which neither waits for writers nor holds them up."""

    @contextlib.contextmanager
    def writing(self, *, serialized: bool = False) -> Iterator[sa.Connection]:
        """A crash keeps all of these writes or none. Those made `serialized` never overlap."""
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
    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that knows ON CONFLICT."""

    def upsert(self, table: sa.Table) -> sa.Insert:
        """An insert that replaces the row with the same primary key."""
        insert = self.insert(table)
        values = {c.key: insert.excluded[c.key] for c in table.columns if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)

    @abc.abstractmethod
    def by_keys(self, query: AnySelect, column: sa.Column[bytes]) -> AnySelect:
        """The query for each of the parameter `keys`. Only a key's first row is sure to come."""

    @abc.abstractmethod
    def reset_sequence(self, connection: sa.Connection, table: sa.Table) -> None:
        """Make ready a table that has just been filled with rows that brought their own ids."""

    @abc.abstractmethod
    async def run_in_thread(self, work: Callable[[], T]) -> T:
        """Do `work` on the store without keeping the event loop waiting for a server."""

    @abc.abstractmethod
    def lock(self, name: str) -> contextlib.AbstractContextManager[object]:
        """Keep a lock of a new name, which comes free when its holder dies."""

    @abc.abstractmethod
    def is_locked(self, connection: sa.Connection, name: str) -> bool: ...

    @abc.abstractmethod
    def _writing(self, serialized: bool) -> Transaction: ...

    @abc.abstractmethod
    def _migration(self) -> Transaction:
        """A transaction in which tables can be made, and beside which no other migration runs."""

    def migrate(self, *, create: bool) -> None:
        with self.reading() as connection:
            if self._revision(connection, create=create) == schema.REVISION:
                return
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "sitecomb.store:migrations")
        with _migrating, self._migration() as settings.attributes["connection"]:
            command.upgrade(settings, schema.REVISION)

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
    return StoreError(f"there is no store at {name}; `sitecomb crawl` makes one")


def retrying(transact: Callable[P, T]) -> Callable[P, T]:
    """Sit out a restart of the server. A commit may arrive and its answer be lost, so `transact`
    must be safe to repeat."""

    @functools.wraps(transact)
    def patient(*arguments: P.args, **keywords: P.kwargs) -> T:
        since, pause = math.inf, 0.0
        while True:
            try:
                return transact(*arguments, **keywords)
            except StoreOutage as outage:
                since = min(since, outage.since, time.monotonic())
                if time.monotonic() > since + OUTAGE_SECONDS:
                    raise StoreError(
                        f"{outage}. After {OUTAGE_SECONDS} s of tries, the run stops;"
                        " the same command resumes it"
                    ) from None
                if (stopping.get() or threading.Event()).wait(pause):
                    raise
            pause = min(2 * pause + 0.1, 1.0)

    return patient


@retrying
def fetch(store: Store, query: sa.Select[*Columns]) -> Sequence[sa.Row[*Columns]]:
    with store.reading() as connection:
        return connection.execute(query).all()


def stream(connection: sa.Connection, query: sa.Select[*Columns]) -> Iterator[sa.Row[*Columns]]:
    """The rows of a result that may not fit in memory."""
    with connection.execute(query.execution_options(yield_per=_STREAMED_ROWS)) as rows:
        yield from rows
