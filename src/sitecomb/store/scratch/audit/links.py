"""The links between the pages that an audit has requested."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class BrokenLink(NamedTuple):
    """A link, on one page, to a URL that fails."""

    page: str
    link: str
    error: str


class LinkGraph:
    """Which page links to which URL. Its queries join the `PageTable` of the same database."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            """
            CREATE TABLE sources (id INTEGER PRIMARY KEY, key INT UNIQUE, url TEXT);
            CREATE TABLE links (target INT, source INT);
            CREATE TABLE entrances (key INT);
            CREATE TABLE aliases (source INT, target INT);
            CREATE TABLE broken (key INT UNIQUE, url TEXT, error TEXT);
            """
        )

    def add_links(self, key: int, url: str, targets: Iterable[int]) -> None:
        """A page counts once, however many URLs redirect to it."""
        added = self._scratch.execute(
            "INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?)", (key, url)
        )
        if added.rowcount:
            rows = ((target, added.lastrowid) for target in targets)
            self._scratch.executemany("INSERT INTO links VALUES (?, ?)", rows)

    def add_entrances(self, keys: Iterable[int]) -> None:
        """Pages that need no link to them."""
        self._scratch.executemany("INSERT INTO entrances VALUES (?)", zip(keys))

    def add_alias(self, source: int, target: int) -> None:
        """Count a link to `source` as a link to `target` too."""
        self._scratch.execute("INSERT INTO aliases VALUES (?, ?)", (source, target))

    def add_broken(self, key: int, url: str, error: str) -> None:
        self._scratch.execute("INSERT OR IGNORE INTO broken VALUES (?, ?, ?)", (key, url, error))

    def create_indexes(self) -> None:
        self._scratch.execute("CREATE INDEX links_by_target ON links (target, source)")

    def count_links_to(self, key: int) -> int:
        query = "SELECT count(*) FROM links WHERE target = ?"
        return int(self._scratch.execute(query, (key,)).fetchone()[0])

    def broken_links(self) -> Iterator[BrokenLink]:
        """Grouped by link."""
        rows = self._scratch.execute(
            """
            SELECT s.url, b.url, error FROM broken b
            CROSS JOIN links ON target = b.key CROSS JOIN sources s ON s.id = source
            ORDER BY b.rowid, source
            """
        )
        return map(BrokenLink._make, rows)

    def orphans(self) -> Iterator[tuple[str, str]]:
        """The URL and sitemap of each listed, indexable page that no link leads to."""
        return self._scratch.execute(
            """
            WITH linked AS (SELECT target FROM links UNION SELECT key FROM entrances)
            SELECT url, sitemap FROM pages
            WHERE sitemap IS NOT NULL AND indexable AND link_key NOT IN linked
            AND link_key NOT IN (SELECT target FROM aliases WHERE source IN linked)
            """
        )
