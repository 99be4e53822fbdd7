"""The pages that an audit requests, and the links between them."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Visit(NamedTuple):
    key: int
    url: str
    sitemap: str | None
    """None for a page that no sitemap lists."""
    referrer: str | None = None
    depth: int = 0


class Visits:
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        self._taken = 0
        scratch.executescript(
            """
            CREATE TABLE visits (
                key INT UNIQUE, url TEXT, sitemap TEXT, referrer TEXT, depth INT, is_sound INT
            );
            CREATE TABLE linked (key INTEGER PRIMARY KEY);
            CREATE TABLE aliases (source INT, target INT);
            """
        )

    def add(self, visit: Visit) -> bool:
        """Whether it is new."""
        statement = "INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?, ?, 0)"
        return self._scratch.execute(statement, visit).rowcount > 0

    def claim(self, key: int) -> bool:
        """Count a page as visited, if it was not yet known."""
        statement = "INSERT OR IGNORE INTO visits (key) VALUES (?)"
        return self._scratch.execute(statement, (key,)).rowcount > 0

    def has(self, key: int) -> bool:
        query = "SELECT 1 FROM visits WHERE key = ?"
        return self._scratch.execute(query, (key,)).fetchone() is not None

    def take(self) -> Visit | None:
        """The one that has waited longest."""
        row = self._scratch.execute(
            """
            SELECT rowid, key, url, sitemap, referrer, depth FROM visits
            WHERE rowid > ? AND url IS NOT NULL ORDER BY rowid LIMIT 1
            """,
            (self._taken,),
        ).fetchone()
        if row is None:
            return None
        self._taken = row[0]
        return Visit(*row[1:])

    def mark_sound(self, key: int) -> None:
        self._scratch.execute("UPDATE visits SET is_sound = 1 WHERE key = ?", (key,))

    def mark_linked(self, keys: Iterable[int]) -> None:
        self._scratch.executemany("INSERT OR IGNORE INTO linked VALUES (?)", zip(keys))

    def add_alias(self, source: int, target: int) -> None:
        """A link to `source` is as good as one to `target`."""
        self._scratch.execute("INSERT INTO aliases VALUES (?, ?)", (source, target))

    def orphans(self) -> Iterator[tuple[str, str]]:
        """The sound pages that a sitemap lists and no link leads to, each with that sitemap."""
        return self._scratch.execute(
            """
            SELECT url, sitemap FROM visits
            WHERE is_sound AND sitemap IS NOT NULL AND key NOT IN linked
            AND key NOT IN (SELECT target FROM aliases WHERE source IN linked)
            """
        )
