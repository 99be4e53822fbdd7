"""A run's private SQLite file, and the simpler of the tables that it keeps there."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from sitecomb.core.errors import StoreError, unusable_temporary_folder
from sitecomb.core.urls import url_key

T = TypeVar("T")

_OLDEST_SQLITE = (3, 28)
_CACHE_KIB, _LEAST_CACHE_KIB = 16_000, 256
_ALL_CACHES_KIB = 3 * _CACHE_KIB  # A site has up to three databases open.

_open: set[sqlite3.Connection] = set()


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        needed = ".".join(map(str, _OLDEST_SQLITE))
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and {needed} or later is needed;"
            " the Pythons of python.org, uv and conda have it"
        )


@contextlib.contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    # The empty name gives a file that spills to disk, and vanishes even if we are killed.
    with contextlib.closing(sqlite3.connect("")) as connection:
        _open.add(connection)
        try:
            connection.executescript("PRAGMA journal_mode = OFF")
            share_cache(connection)
            yield connection
        except sqlite3.OperationalError as error:
            raise unusable_temporary_folder(error) from error
        finally:
            _open.discard(connection)


def share_cache(scratch: sqlite3.Connection) -> None:
    """Limit its cache to an even share, so that memory does not grow with the number of sites."""
    share = _ALL_CACHES_KIB // max(len(_open), 1)
    scratch.execute(f"PRAGMA cache_size = -{min(max(share, _LEAST_CACHE_KIB), _CACHE_KIB)}")


class SeenUrls:
    """Remembers 64-bit hashes: at a million URLs, one run in 30 million sees two collide."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        self._batch = 0
        scratch.execute("CREATE TABLE seen (hash INTEGER PRIMARY KEY, batch INTEGER)")

    def fresh(self, items: list[T], urls: Iterable[str]) -> list[T]:
        """The items whose URL is new, in order."""
        first: dict[int, T] = {}
        for mark, item in zip(map(hash, map(url_key, urls)), items, strict=True):
            first.setdefault(mark, item)
        self._batch += 1
        marks = {"marks": msgspec.json.encode(sorted(first)).decode(), "batch": self._batch}
        insert = "INSERT OR IGNORE INTO seen SELECT value, :batch FROM json_each(:marks)"
        if self._scratch.execute(insert, marks).rowcount < len(first):
            earlier = "SELECT hash FROM json_each(:marks), seen ON hash = value AND batch < :batch"
            for (mark,) in self._scratch.execute(earlier, marks):
                del first[mark]
        return list(first.values())


class KeySet:
    """A set of page keys that may outgrow memory."""

    def __init__(self, scratch: sqlite3.Connection, table: str = "keys") -> None:
        self._scratch = scratch
        self._insert = f"INSERT OR IGNORE INTO {table} VALUES (?)"
        self._select = f"SELECT 1 FROM {table} WHERE key = ?"
        scratch.execute(f"CREATE TABLE {table} (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, key: bytes) -> bool:
        return self._scratch.execute(self._select, (key,)).fetchone() is not None

    def add(self, key: bytes) -> bool:
        """Whether it is new."""
        return self._scratch.execute(self._insert, (key,)).rowcount > 0
