"""What an audit found at each URL."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple


class CheckedPage(NamedTuple):
    """One URL's result. With only the first two fields, it was not requested."""

    url: str
    sitemap: str | None
    status: int | None = None
    redirect: str | None = None
    final_status: int | None = None
    indexable: bool | None = None
    """None if that is not known."""
    reason: str | None = "not-requested"
    """Why it is not indexable, or why that is not known."""
    canonical: str | None = None
    title: str | None = None


class PageTable:
    """The URLs that were requested. Its queries join the `Listings` of the same database."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            f"""
            CREATE TABLE pages (key INT UNIQUE, link_key INT, {", ".join(CheckedPage._fields)});
            CREATE TABLE disallowed (key INTEGER PRIMARY KEY);
            """
        )

    def add(self, key: int, link_key: int, page: CheckedPage) -> None:
        values = (key, link_key, *page)
        marks = ", ".join("?" * len(values))
        self._scratch.execute(f"INSERT OR IGNORE INTO pages VALUES ({marks})", values)

    def mark_disallowed(self, key: int) -> None:
        """To a search engine, whether or not we may request it."""
        self._scratch.execute("INSERT OR IGNORE INTO disallowed VALUES (?)", (key,))

    def every_url(self) -> Iterator[CheckedPage]:
        """Each listed URL once, in order, and then those that only links led to."""
        columns = ", ".join(f"p.{name}" for name in CheckedPage._fields)
        listed = f"""
            SELECT l.key IN disallowed, l.url, s.url, {columns} FROM (
                SELECT key, url, sitemap, min(rowid) first FROM listings WHERE included GROUP BY key
            ) l JOIN sitemaps s ON s.id = l.sitemap LEFT JOIN pages p USING (key)
            ORDER BY s.id, first
            """
        linked = f"""
            SELECT key IN disallowed, NULL, NULL, {columns} FROM pages p
            WHERE key NOT IN (SELECT key FROM listings WHERE included)
            """
        for query in (listed, linked):
            for is_disallowed, url, sitemap, *result in self._scratch.execute(query):
                page = CheckedPage(*result) if result[0] else CheckedPage(url, sitemap)
                if is_disallowed:
                    yield page._replace(indexable=False, reason="disallowed")
                else:
                    yield page._replace(indexable={0: False, 1: True}.get(result[5]))
