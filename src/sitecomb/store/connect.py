"""Opening a store: the database is chosen by its path or URL."""

import contextlib
import os
from collections.abc import Iterator

from sitecomb.core.errors import OptionsError, install_line
from sitecomb.options.runs import LEASE_SECONDS, is_postgres
from sitecomb.store.database import Store
from sitecomb.store.sqlite import SqliteStore, store_file


@contextlib.contextmanager
def open_store(
    db: str | os.PathLike[str] | None, *, create: bool = True, lease: float = LEASE_SECONDS
) -> Iterator[Store]:
    """Open a SQLite file or a PostgreSQL URL, or with no `db` a temporary store.

    PostgreSQL releases the locks of a process that has been unresponsive for `lease` seconds.
    """
    with contextlib.ExitStack() as stack:
        if is_postgres(db):
            store = _postgres_store(str(db), lease)
        else:
            store = SqliteStore(stack.enter_context(store_file(db, create=create)))
        stack.callback(store.close)
        store.migrate(create=create)
        yield store


def _postgres_store(url: str, lease: float) -> Store:
    try:
        from sitecomb.store.postgres import PostgresStore
    except ImportError as error:
        message = f"PostgreSQL needs the postgres extra: {install_line('postgres')}"
        raise OptionsError(message) from error
    return PostgresStore(url, lease)
