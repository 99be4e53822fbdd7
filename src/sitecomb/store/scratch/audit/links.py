"""The links between the pages that an audit has requested."""

import sqlite3
from collections.abc import Iterable, Iterator


class LinkGraph:
    """Which URLs are linked to, for finding the listed pages that are not."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            """
            CREATE TABLE valid_pages (key INT, url TEXT, sitemap TEXT);
            CREATE TABLE linked (key INTEGER PRIMARY KEY);
            CREATE TABLE aliases (source INT, target INT);
            """
        )

    def add_valid_page(self, key: int, url: str, sitemap: str) -> None:
        """A listed page with no fault of its own. Only these are reported as orphans."""
        self._scratch.execute("INSERT INTO valid_pages VALUES (?, ?, ?)", (key, url, sitemap))

    def mark_linked(self, keys: Iterable[int]) -> None:
        self._scratch.executemany("INSERT OR IGNORE INTO linked VALUES (?)", zip(keys))

    def add_alias(self, source: int, target: int) -> None:
        """Count a link to `source` as a link to `target` too."""
        self._scratch.execute("INSERT INTO aliases VALUES (?, ?)", (source, target))

    def orphans(self) -> Iterator[tuple[str, str]]:
        """The URL and sitemap of each valid page that no link leads to."""
        return self._scratch.execute(
            """
            SELECT url, sitemap FROM valid_pages WHERE key NOT IN linked
            AND key NOT IN (SELECT target FROM aliases WHERE source IN linked)
            """
        )
