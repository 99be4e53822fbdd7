"""The rows of a list of URLs, which may outgrow memory."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from sitecomb.core.errors import unusable_temporary_folder
from sitecomb.core.urls import url_digest

_ROWS_AT_ONCE = 200


class SpooledRow(NamedTuple):
    """A row, with the site of its URL."""

    site: str
    """Empty if it has a `fault`."""
    url: str
    is_bare: bool
    """Whether it was written with no scheme. `url` then has https."""
    cells: dict[str, str]
    fault: str | None = None


class RowSpool:
    """Rows in a temporary file, in their order. Any one thread at a time may use it."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._file.close)
        self._file.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (key BLOB, site TEXT, row BLOB);
            CREATE INDEX rows_by_key ON rows (key);
            CREATE INDEX rows_by_site ON rows (site);
            """
        )

    def add(self, row: SpooledRow) -> None:
        self._run("INSERT INTO rows VALUES (?, ?, ?)", url_digest(row.url), row.site, _pack(row))

    def rewrite(self, site: str, change: Callable[[str], str]) -> None:
        """Change each of a site's URLs."""
        for number, row in self._numbered(site):
            row = row._replace(url=change(row.url))
            update = "UPDATE rows SET key = ?, row = ? WHERE rowid = ?"
            self._run(update, url_digest(row.url), _pack(row), number)

    def of_site(self, site: str) -> Iterator[SpooledRow]:
        return (row for _, row in self._numbered(site))

    def with_url(self, url: str) -> Iterable[SpooledRow]:
        found = self._run("SELECT row FROM rows WHERE key = ? ORDER BY rowid", url_digest(url))
        return [_unpack(row) for (row,) in found]

    def _numbered(self, site: str) -> Iterator[tuple[int, SpooledRow]]:
        query = "SELECT rowid, row FROM rows WHERE site = ? AND rowid > ? ORDER BY rowid LIMIT ?"
        after = 0
        while found := self._run(query, site, after, _ROWS_AT_ONCE):
            yield from ((number, _unpack(row)) for number, row in found)
            after = found[-1][0]

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._file.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            raise unusable_temporary_folder(error) from error


_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(SpooledRow).decode
