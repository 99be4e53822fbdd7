"""The store in a PostgreSQL database, in a schema of its own."""

import asyncio
import contextlib
import logging
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import unquote

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.engine import ExceptionContext

from sitecomb.core.errors import OptionsError, StoreError
from sitecomb.store.database import OUTAGE_SECONDS, AnySelect, Store, StoreOutage, retrying

T = TypeVar("T")

SCHEMA = "sitecomb"
OLDEST_SERVER = 14  # The first with idle_session_timeout, which frees a hung process's lock.
CONNECT_SECONDS = 10  # libpq would wait for ever. `?connect_timeout=N` in the URL overrides it.

_WRITERS = 3
_HEARTBEATS_PER_LEASE = 4
# With the system's defaults, a connection to a machine that has vanished waits for hours.
_CONNECTION_DEFAULTS = {
    "application_name": "sitecomb",
    "connect_timeout": str(CONNECT_SECONDS),
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "tcp_user_timeout": "40000",
}
_USE_LZ4 = """
SELECT set_config(name, 'lz4', false) FROM pg_settings
WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)
"""
_MAY_MIGRATE = """
SELECT current_setting('transaction_read_only') = 'off' AND pg_has_role(relowner, 'USAGE')
FROM pg_class WHERE oid = 'pages'::regclass
"""
_PERMANENT_ERROR = re.compile("password|authentication|pg_hba|does not exist")
_LIBPQ_PREFIX = re.compile(r"^.*(?:failed: (?:FATAL: +)?|connection is bad: )|^- host: .*: ")

_SHOWN_PARAMETERS = ("host", "port", "dbname", "user", "service")
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?P<user>[^@/?#]*@)?(?P<servers>[^@/?#]*)(?P<rest>[^@#]*)",
    re.IGNORECASE,
)
_DEFAULT_PORT = 5432

_log = logging.getLogger("sitecomb.store")


class PostgresStore(Store):
    """A store that several machines can share. Lost connections become `StoreOutage`."""

    def __init__(self, text: str, lease: float) -> None:
        url = parse_url(text)
        super().__init__(
            display_name(url),
            url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query}),
            client_encoding="utf8",
            pool_size=_WRITERS + 2,
            max_overflow=-1,
        )
        self._lease = lease
        self._was_up, self._down_since = False, math.inf
        self._closed = threading.Event()
        self._writers = ThreadPoolExecutor(_WRITERS, "sitecomb-store")
        sa.event.listen(self._engine, "connect", self._configure, insert=True)
        sa.event.listen(self._engine, "handle_error", self._translate)

    def close(self) -> None:
        self._closed.set()
        self._writers.shutdown(cancel_futures=True)
        super().close()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            # A reader blocks nobody, and may wait long for its consumer.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection
            connection.commit()  # At a rollback, psycopg drops its prepared statements.

    def insert(self, table: sa.Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def by_keys(self, query: AnySelect, column: sa.Column[bytes]) -> AnySelect:
        # With IN, the planner scans a whole site if its statistics say that the site is small.
        array = sa.bindparam("keys", type_=postgresql.ARRAY(sa.LargeBinary))
        keys = sa.func.unnest(array).table_valued("key").render_derived()
        first = query.where(column == keys.c.key).correlate(keys).limit(1).lateral()
        return sa.select(first).select_from(keys.join(first, sa.true()))

    def reset_sequence(self, connection: sa.Connection, table: sa.Table) -> None:
        if "id" in table.c:
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
        connection.exec_driver_sql(f"ANALYZE {table.name}")

    async def offload(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._writers.submit(work))

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """An advisory lock, on a connection that the server closes if its heartbeat stops."""
        connection, released = retrying(self._locked)(name), threading.Event()

        def heartbeat() -> None:
            nonlocal connection
            while not released.wait(self._lease / _HEARTBEATS_PER_LEASE):
                try:
                    connection.exec_driver_sql("SELECT")
                except (StoreError, sa.exc.SQLAlchemyError):
                    with contextlib.suppress(StoreError):
                        connection, lost = self._locked(name), connection
                        lost.close()

        thread = threading.Thread(target=heartbeat, name="sitecomb-lock", daemon=True)
        thread.start()
        try:
            yield
        finally:
            released.set()
            thread.join()
            # Closing releases it too, but perhaps only after this process wants it again.
            with connection, contextlib.suppress(StoreError, sa.exc.SQLAlchemyError):
                connection.execute(sa.select(sa.func.pg_advisory_unlock_all()))

    def is_locked(self, connection: sa.Connection, name: str) -> bool:
        return not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock_shared(_id(name))))

    def may_migrate(self) -> bool:
        with self.reading() as connection:
            return bool(connection.exec_driver_sql(_MAY_MIGRATE).scalar())

    def _locked(self, name: str) -> sa.Connection:
        with contextlib.ExitStack() as stack:
            connection = stack.enter_context(self._connect())
            connection.execution_options(isolation_level="AUTOCOMMIT").detach()
            connection.exec_driver_sql(f"SET idle_session_timeout = '{self._lease:f}s'")
            connection.execute(sa.select(sa.func.pg_advisory_lock(_id(name))))
            stack.pop_all()
        return connection

    @contextlib.contextmanager
    def _writing(self, serialized: bool) -> Iterator[sa.Connection]:
        with self._connect() as connection, connection.begin():
            if serialized:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_id("turn"))))
            yield connection

    @contextlib.contextmanager
    def _migration(self) -> Iterator[sa.Connection]:
        with self.writing(serialized=True) as connection:
            # IF NOT EXISTS would need the right to create one even where it exists.
            if not sa.inspect(connection).has_schema(SCHEMA):
                connection.execute(sa.schema.CreateSchema(SCHEMA))
            yield connection

    def _connect(self) -> sa.Connection:
        if self._closed.is_set():  # This stops the retries of a pending write.
            raise StoreError(f"{self.name} has been closed")
        return self._engine.connect()

    def _configure(self, connection: psycopg.Connection[Any], record: object) -> None:
        self._was_up, self._down_since = True, math.inf
        server = connection.info
        if (version := server.server_version // 10_000) < OLDEST_SERVER:
            raise StoreError(
                f"{self.name} is PostgreSQL {version}; sitecomb needs {OLDEST_SERVER} or later"
            )
        if (encoding := server.parameter_status("server_encoding")) != "UTF8":
            raise StoreError(f"{self.name} is in {encoding}; create it with ENCODING 'UTF8'")
        # The timeout stops a hung writer's row locks from blocking its successor.
        connection.execute(
            f"SET search_path = {SCHEMA}; SET jit = off;"
            f" SET idle_in_transaction_session_timeout = '{self._lease:f}s'"
        )
        connection.execute(_USE_LZ4)
        connection.commit()

    def _translate(self, context: ExceptionContext) -> None:
        error = context.original_exception
        if not isinstance(error, psycopg.Error):
            return
        cause = _cause_of(error)
        if context.connection is None and isinstance(error, psycopg.OperationalError):
            message = f"cannot connect to {self.name}: {cause}"
            if _PERMANENT_ERROR.search(cause):
                raise StoreError(message) from None
            if self._was_up and self._down_since == math.inf:
                _log.warning("%s; waiting up to %s s for it", message, OUTAGE_SECONDS)
            outage = StoreOutage(message)
            outage.since = self._down_since = min(self._down_since, time.monotonic())
            raise outage from None
        if context.is_disconnect:
            raise StoreOutage(f"the connection to {self.name} was lost: {cause}") from None
        # After a failover, the old address may lead to a standby for a while.
        if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            context.is_disconnect = True
            raise StoreOutage(f"{self.name} is read-only") from None
        raise StoreError(f"{self.name} failed: {cause}") from None


def _id(lock: str) -> sa.ColumnElement[int]:
    return sa.func.hashtextextended(f"{SCHEMA} {lock}", 0)


def _cause_of(error: psycopg.Error) -> str:
    """The first line for each address that was tried, without libpq's prefix."""
    first, *others = (error.diag.message_primary or str(error)).split("\n")
    lines = [line for line in others if line.startswith("- host: ")] or [first]
    return "; ".join(dict.fromkeys(_LIBPQ_PREFIX.sub("", line) for line in lines))


def parse_url(text: str) -> sa.URL:
    """Parse a URL in libpq's form. Errors never quote it, as any part may be the password."""
    with contextlib.suppress(ValueError, sa.exc.ArgumentError):
        if (parts := _URL.fullmatch(text)) and text.isprintable():
            url = sa.make_url(f"postgresql://{parts['user'] or ''}{parts['rest']}")
            servers = [sa.make_url(f"postgresql://{each}") for each in parts["servers"].split(",")]
            hosts = [unquote(server.host or "") for server in servers]
            if len(servers) == 1:
                return url.set(host=hosts[0] or None, port=servers[0].port)
            ports = [str(server.port or _DEFAULT_PORT) for server in servers]
            several = {"host": ",".join(hosts), "port": ",".join(ports)}
            # Otherwise a standby that is listed first would be retried for ever.
            return url.set(query={"target_session_attrs": "read-write", **several, **url.query})
    raise OptionsError(
        "a PostgreSQL store is written postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
        " with any @ / ? or # in the password as %40 %2F %3F or %23"
    )


def display_name(url: sa.URL) -> str:
    """The URL without its password, for messages."""
    shown = {name: value for name, value in url.query.items() if name in _SHOWN_PARAMETERS}
    return unquote(
        str(
            sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, shown)
        )
    )
