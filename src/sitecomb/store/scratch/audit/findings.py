"""The table of an audit's findings."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

_BATCH = 1000

CHILD_CAUSE = "child "
"""The prefix of a cause in an index's entry, so that it is never grouped with those of pages."""


class FindingGroup(NamedTuple):
    """Findings of one code that have one cause, with the first as an example."""

    cause: str
    number: int
    url: str
    sitemap: str | None
    """None if they are in several."""
    message: str


class FindingTable:
    """Findings on disk, in the order found, with the queries that group them."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        self._unwritten: list[tuple[int, str, str, str | None, str, str | None]] = []
        self.last = 0
        """The id of the latest finding."""
        scratch.execute(
            """
            CREATE TABLE findings (
                id INT, code TEXT, url TEXT, sitemap TEXT, message TEXT, cause TEXT,
                PRIMARY KEY (code, id)
            ) WITHOUT ROWID
            """
        )

    def add(
        self, code: str, url: str, sitemap: str | None, message: str, cause: str | None
    ) -> None:
        self.last += 1
        self._unwritten.append((self.last, code, url, sitemap, message, cause))
        if len(self._unwritten) >= _BATCH:
            self._write()

    def discard(self, code: str, *, after: int = 0, cause: str | None = None) -> int:
        return self._run(
            "DELETE FROM findings WHERE code = ?1 AND id > ?2 AND (?3 IS NULL OR cause = ?3)",
            (code, after, cause),
        ).rowcount

    def largest_group(self, code: str) -> FindingGroup | None:
        # The bare columns come from the row that `min` picks.
        row = self._run(
            """
            SELECT cause, count(*), url, sitemap, message, min(id), count(DISTINCT sitemap)
            FROM findings WHERE code = ? AND cause NOT LIKE ? GROUP BY cause
            ORDER BY count(*) DESC LIMIT 1
            """,
            (code, f"{CHILD_CAUSE}%"),
        ).fetchone()
        if row is None:
            return None
        cause, number, url, sitemap, message, _, sitemaps = row
        return FindingGroup(cause, number, url, sitemap if sitemaps == 1 else None, message)

    def have_same_message(self, code: str, cause: str) -> bool:
        """Whether the messages differ in nothing but each one's own URL."""
        query = """
            SELECT count(DISTINCT replace(message, url, '')) FROM findings
            WHERE code = ? AND cause = ?
        """
        return bool(self._run(query, (code, cause)).fetchone()[0] == 1)

    def pop_sitemap_groups(
        self, code: str, min_size: int, *, of_dates: bool
    ) -> Iterator[FindingGroup]:
        """Remove and return each group that covers all of a sitemap's entries, or its dates."""
        self._run("DROP TABLE IF EXISTS grouped", ())
        self._run(
            """
            CREATE TABLE grouped AS SELECT cause, number, f.url, sitemap, message FROM (
                SELECT cause, count(*) number, url, sitemap, message, min(id) first FROM findings
                WHERE code = ? AND cause IS NOT NULL GROUP BY sitemap, cause HAVING number >= ?
            ) f JOIN sitemaps s ON s.url = sitemap
            WHERE number = CASE WHEN ? THEN dated ELSE pages + children END ORDER BY first
            """,
            (code, min_size, of_dates),
        )
        self._run(
            """
            DELETE FROM findings
            WHERE code = ? AND (sitemap, cause) IN (SELECT sitemap, cause FROM grouped)
            """,
            (code,),
        )
        return map(FindingGroup._make, self._run("SELECT * FROM grouped", ()))

    def count(self, code: str) -> int:
        return int(self._run("SELECT count(*) FROM findings WHERE code = ?", (code,)).fetchone()[0])

    def count_by_sitemap(self) -> Iterator[tuple[str, str, int]]:
        """Each sitemap's URL, a code, and how many findings of that code it has."""
        return self._run("SELECT sitemap, code, count(*) FROM findings GROUP BY sitemap, code", ())

    def batches(self, code: str) -> Iterator[list[tuple[str, str | None, str]]]:
        rows = self._run(
            "SELECT url, sitemap, message FROM findings WHERE code = ? ORDER BY id", (code,)
        )
        while batch := rows.fetchmany(_BATCH):
            yield batch

    def _run(self, statement: str, values: tuple[object, ...]) -> sqlite3.Cursor:
        self._write()
        return self._scratch.execute(statement, values)

    def _write(self) -> None:
        self._scratch.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?)", self._unwritten)
        self._unwritten.clear()
