"""The sitemaps that an audit has read, and what they list."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from sitecomb.core.urls import url_key, without_tracking

ListingRow = tuple[int, str, int, int | None, int, bool]
"""Key, URL, sitemap id, lastmod in seconds, kind, and whether it passed the filters."""


class SitemapRow(msgspec.Struct):
    """A sitemap that the audit read, or failed to read."""

    id: int
    """In the order of the traversal, which is depth first."""
    url: str
    root: str
    parent: int | None
    final_url: str
    format: str | None = None
    pages: int = 0
    children: int = 0
    dated: int = 0
    error: str | None = None


class ListedUrl(NamedTuple):
    """One entry for a URL, with the URL of its sitemap."""

    key: int
    url: str
    sitemap: str
    kind: int


class OneWayAlternate(NamedTuple):
    """An alternate whose target does not name the page in return."""

    url: str
    sitemap: str
    hreflang: str
    href: str
    is_listed: bool


_LISTED = "SELECT key, l.url, s.url, kind FROM listings l JOIN sitemaps s ON s.id = sitemap"


class Listings:
    """Every sitemap, entry and alternate of an audit, for the checks that need them all."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            """
            CREATE TABLE sitemaps (
                id INTEGER PRIMARY KEY, url TEXT, root TEXT, parent INT, final_url TEXT,
                format TEXT, pages INT, children INT, dated INT, error TEXT
            );
            CREATE TABLE listings (
                key INT, url TEXT, sitemap INT, lastmod INT, kind INT, included INT
            );
            CREATE TABLE alternates (sitemap INT, source INT, target INT, hreflang TEXT, href TEXT);
            CREATE TABLE origins (origin TEXT PRIMARY KEY, pages INT);
            """
        )

    def add(self, listings: Iterable[ListingRow]) -> None:
        self._scratch.executemany("INSERT INTO listings VALUES (?, ?, ?, ?, ?, ?)", listings)

    def add_alternates(self, rows: Iterable[tuple[int, int, int, str | None, str | None]]) -> None:
        """A row with no `hreflang` counts as a return link, but needs none itself."""
        self._scratch.executemany("INSERT INTO alternates VALUES (?, ?, ?, ?, ?)", rows)

    def add_origins(self, pages: Mapping[str, int]) -> None:
        self._scratch.executemany(
            "INSERT INTO origins VALUES (?1, ?2)"
            " ON CONFLICT (origin) DO UPDATE SET pages = pages + ?2",
            pages.items(),
        )

    def add_sitemap(self, row: SitemapRow) -> None:
        self._scratch.execute(
            "INSERT INTO sitemaps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            msgspec.structs.astuple(row),
        )

    def forget(self, sitemap: int) -> None:
        for table in ("listings", "alternates"):
            self._scratch.execute(f"DELETE FROM {table} WHERE sitemap = ?", (sitemap,))

    def create_indexes(self) -> None:
        """Sorting once at the end is quicker than keeping an index in order."""
        self._scratch.executescript(
            """
            CREATE INDEX listings_by_key ON listings (key, included);
            CREATE INDEX sitemaps_by_url ON sitemaps (url);
            CREATE INDEX sitemaps_by_final_url ON sitemaps (final_url);
            CREATE INDEX alternates_by_pair ON alternates (source, target);
            """
        )

    def count(self) -> int:
        """How many different URLs passed the filters."""
        query = "SELECT count(*) FROM (SELECT 1 FROM listings WHERE included GROUP BY key)"
        return int(self._scratch.execute(query).fetchone()[0])

    def has(self, key: int) -> bool:
        query = "SELECT 1 FROM listings WHERE key = ?"
        return self._scratch.execute(query, (key,)).fetchone() is not None

    def origins(self, limit: int) -> dict[str, int]:
        """Each origin's number of entries, the largest first."""
        query = "SELECT origin, pages FROM origins ORDER BY pages DESC, rowid LIMIT ?"
        return dict(self._scratch.execute(query, (limit,)))

    def sitemaps(self) -> Iterator[SitemapRow]:
        return (SitemapRow(*row) for row in self._scratch.execute("SELECT * FROM sitemaps"))

    def sitemaps_that_failed(self, error: str) -> Iterator[tuple[str, str | None]]:
        """The URL of each, and of its index."""
        query = """
            SELECT s.url, p.url FROM sitemaps s LEFT JOIN sitemaps p ON p.id = s.parent
            WHERE s.error = ?
            """
        return self._scratch.execute(query, (error,))

    def roots(self) -> list[SitemapRow]:
        rows = self._scratch.execute("SELECT * FROM sitemaps WHERE parent IS NULL")
        return [SitemapRow(*row) for row in rows]

    def was_read(self, url: str) -> bool:
        query = "SELECT 1 FROM sitemaps WHERE url = ?1 OR final_url = ?1"
        return self._scratch.execute(query, (url,)).fetchone() is not None

    def urls_by_sitemap(self) -> Iterator[tuple[SitemapRow, Iterator[tuple[str]]]]:
        spans = self._scratch.execute(
            """
            SELECT s.*, first, last FROM sitemaps s JOIN (
                SELECT sitemap, min(rowid) first, max(rowid) last FROM listings GROUP BY sitemap
            ) ON s.id = sitemap ORDER BY s.id
            """
        )
        query = "SELECT url FROM listings WHERE rowid BETWEEN ? AND ? AND sitemap = ? AND included"
        for *row, first, last in spans:
            yield SitemapRow(*row), self._scratch.execute(query, (first, last, row[0]))

    def included(self, *, by_key: bool) -> Iterator[ListedUrl]:
        """In the order listed, or `by_key`, which is a repeatable shuffle."""
        order = "key" if by_key else "l.rowid"
        return map(
            ListedUrl._make, self._scratch.execute(f"{_LISTED} WHERE included ORDER BY {order}")
        )

    def repeated(self) -> Iterator[ListedUrl]:
        """Every listing of each URL that has several, grouped by URL and in order."""
        rows = self._scratch.execute(
            f"""
            {_LISTED} WHERE included AND key IN (
                SELECT key FROM listings WHERE included GROUP BY key HAVING count(*) > 1
            ) ORDER BY key, l.rowid
            """
        )
        return map(ListedUrl._make, rows)

    def one_way_alternates(self) -> Iterator[OneWayAlternate]:
        """Grouped by page."""
        rows = self._scratch.execute(
            """
            SELECT (SELECT url FROM listings WHERE key = source AND included), s.url,
                hreflang, href, EXISTS (SELECT 1 FROM listings WHERE key = target)
            FROM alternates a JOIN sitemaps s ON s.id = sitemap
            WHERE hreflang IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM alternates b WHERE b.source = a.target AND b.target = a.source
            ) ORDER BY a.rowid
            """
        )
        return map(OneWayAlternate._make, rows)

    def urls_and_dates(self) -> Iterator[tuple[str, int | None]]:
        """Each URL that passed the filters, once."""
        return self._scratch.execute(
            """
            SELECT url, lastmod FROM listings WHERE included AND rowid NOT IN (
                SELECT later.rowid FROM listings later JOIN (
                    SELECT key, min(rowid) first FROM listings WHERE included
                    GROUP BY key HAVING count(*) > 1
                ) USING (key) WHERE later.rowid > first
            )
            """
        )


def audit_key(url: str) -> int:
    """A hash of the URL that is the same in every run, as samples are chosen by it."""
    digest = blake2b(url_key(url).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def link_key(url: str) -> int:
    """The key of the page that a link leads to, whatever tracking parameters it has."""
    return audit_key(without_tracking(url))
