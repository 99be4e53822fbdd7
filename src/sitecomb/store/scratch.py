"""A run's private SQLite file, and the simpler of the tables that it keeps there."""

import contextlib
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import msgspec

from sitecomb.errors import StoreError
from sitecomb.locations import url_digest, url_key

T = TypeVar("T")

# For the tables that each site of a crawl has. Beside a page's fetch, a cache miss is nothing.
SMALL_CACHE = "PRAGMA cache_size = -256"


@contextlib.contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    # The empty name gives a file that spills to disk, and vanishes even if we are killed.
    with contextlib.closing(sqlite3.connect("")) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000")
        try:
            yield connection
        except sqlite3.OperationalError as error:
            raise StoreError(f"cannot use the temporary folder (TMPDIR): {error}") from error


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
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.execute(SMALL_CACHE)
        scratch.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, key: bytes) -> bool:
        """Whether it is new."""
        return self._scratch.execute("INSERT OR IGNORE INTO keys VALUES (?)", (key,)).rowcount > 0


class SitemapQueue(Generic[T]):
    """Sitemaps to read, each once, in the order of their `place`."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            """
            CREATE TABLE sitemaps (key BLOB PRIMARY KEY, place BLOB, item BLOB, was_sitemap INT);
            CREATE INDEX sitemaps_due ON sitemaps (place) WHERE place IS NOT NULL;
            """
        )

    def __len__(self) -> int:
        """How many have been added, read or not."""
        return int(
            self._scratch.execute("SELECT ifnull(max(rowid), 0) FROM sitemaps").fetchone()[0]
        )

    def add(self, url: str, place: bytes, item: T) -> None:
        """A sitemap that is named twice is read at the earlier place."""
        self._scratch.execute(
            """
            INSERT INTO sitemaps VALUES (?, ?, ?, 0) ON CONFLICT (key) DO UPDATE
            SET place = excluded.place, item = excluded.item WHERE excluded.place < place
            """,
            (url_digest(url), place, pickle.dumps(item)),
        )

    def peek(self, count: int) -> list[T]:
        rows = self._scratch.execute(
            "SELECT item FROM sitemaps WHERE place IS NOT NULL ORDER BY place LIMIT ?", (count,)
        )
        return [pickle.loads(item) for (item,) in rows]

    def finish(self, url: str, *, was_sitemap: bool) -> None:
        self._scratch.execute(
            "UPDATE sitemaps SET place = NULL, item = NULL, was_sitemap = ? WHERE key = ?",
            (was_sitemap, url_digest(url)),
        )

    def was_sitemap(self, url: str) -> bool:
        query = "SELECT 1 FROM sitemaps WHERE key = ? AND was_sitemap"
        return self._scratch.execute(query, (url_digest(url),)).fetchone() is not None
