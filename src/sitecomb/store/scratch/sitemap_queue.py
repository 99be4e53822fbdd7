"""The sitemaps that a walk has still to read, in a run's scratch file."""

import pickle
import sqlite3
from typing import Generic, TypeVar

from sitecomb.core.urls import url_digest

T = TypeVar("T")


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

    def drop(self, branch: bytes) -> int:
        """Give up the sitemaps whose place starts with `branch`, and count them."""
        return self._scratch.execute(
            "UPDATE sitemaps SET place = NULL, item = NULL WHERE place BETWEEN ? AND ?",
            (branch, branch + b"\xff"),
        ).rowcount

    def was_sitemap(self, url: str) -> bool:
        query = "SELECT 1 FROM sitemaps WHERE key = ? AND was_sitemap"
        return self._scratch.execute(query, (url_digest(url),)).fetchone() is not None
