"""A mapping that may outgrow memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Generic, TypeVar

import msgspec

from sitecomb.core.errors import unusable_temporary_folder

V = TypeVar("V")

_ROWS_AT_ONCE = 64


class DiskMap(Generic[V]):
    """From text to values of one type, in a temporary file. Any one thread at a time may use it."""

    def __init__(self, value_type: type[V]) -> None:
        self._decode = msgspec.msgpack.Decoder(value_type).decode
        self._file = sqlite3.connect("", check_same_thread=False)
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE map (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID")

    def close(self) -> None:
        self._file.close()

    def __contains__(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM map WHERE key = ?", _encoded(key)))

    def __setitem__(self, key: str, value: V) -> None:
        self._run("REPLACE INTO map VALUES (?, ?)", _encoded(key), msgspec.msgpack.encode(value))

    def get(self, key: str) -> V | None:
        rows = self._run("SELECT value FROM map WHERE key = ?", _encoded(key))
        return self._decode(rows[0][0]) if rows else None

    def discard(self, key: str) -> None:
        self._run("DELETE FROM map WHERE key = ?", _encoded(key))

    def values(self, start: str = "") -> Iterator[V]:
        """In the order of their keys, from `start` on."""
        query = "SELECT key, value FROM map WHERE key >= ? ORDER BY key LIMIT ?"
        least = _encoded(start)
        while rows := self._run(query, least, _ROWS_AT_ONCE):
            yield from (self._decode(value) for _, value in rows)
            least = rows[-1][0] + b"\0"

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._file.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            raise unusable_temporary_folder(error) from error


def sorted_on_disk(items: Iterable[V], item_type: type[V], key: Callable[[V], str]) -> Iterator[V]:
    with closing(DiskMap(item_type)) as by_key:
        for number, item in enumerate(items):
            by_key[f"{key(item)}\0{number:012}"] = item
        yield from by_key.values()


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")  # A file's name may be no Unicode.
