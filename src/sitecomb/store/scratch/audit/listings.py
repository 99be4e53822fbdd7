"""The sitemaps that an audit has read, and what they list."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from sitecomb.core.urls import url_key

ListingRow = tuple[int, str, int, int | None, int, bool]
"""Its key, its URL, its sitemap's id, its lastmod in seconds, its kind, and whether it is taken."""


class SitemapRow(msgspec.Struct):
    id: int
    """Rises in the order of the walk, which is depth first."""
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


_LISTED = "SELECT key, l.url, s.url, kind FROM listings l JOIN readings s ON s.id = sitemap"


class Listings:
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.executescript(
            """
            CREATE TABLE readings (
                id INTEGER PRIMARY KEY, url TEXT, root TEXT, parent INT, final_url TEXT,
                format TEXT, pages INT, children INT, dated INT, error TEXT
            );
            CREATE TABLE listings (
                key INT, url TEXT, sitemap INT, lastmod INT, kind INT, taken INT
            );
            CREATE TABLE alternates (sitemap INT, source INT, target INT, hreflang TEXT, href TEXT);
            CREATE TABLE origins (origin TEXT PRIMARY KEY, pages INT);
            """
        )

    def add(self, listings: Iterable[ListingRow]) -> None:
        self._scratch.executemany("INSERT INTO listings VALUES (?, ?, ?, ?, ?, ?)", listings)

    def add_alternates(self, rows: Iterable[tuple[int, int, int, str | None, str | None]]) -> None:
        """One with no `hreflang` answers others, and needs no answer itself."""
        self._scratch.executemany("INSERT INTO alternates VALUES (?, ?, ?, ?, ?)", rows)

    def add_origins(self, pages: Mapping[str, int]) -> None:
        self._scratch.executemany(
            "INSERT INTO origins VALUES (?1, ?2)"
            " ON CONFLICT (origin) DO UPDATE SET pages = pages + ?2",
            pages.items(),
        )

    def add_sitemap(self, row: SitemapRow) -> None:
        self._scratch.execute(
            "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            msgspec.structs.astuple(row),
        )

    def forget(self, sitemap: int) -> None:
        for table in ("listings", "alternates"):
            self._scratch.execute(f"DELETE FROM {table} WHERE sitemap = ?", (sitemap,))

    def create_indexes(self) -> None:
        """Sorting once at the end is quicker than keeping an index in order."""
        self._scratch.executescript(
            """
            CREATE INDEX listings_by_key ON listings (key, taken);
            CREATE INDEX readings_by_url ON readings (url);
            CREATE INDEX readings_by_final_url ON readings (final_url);
            CREATE INDEX alternates_by_pair ON alternates (source, target);
            """
        )

    def count(self) -> int:
        """How many different URLs were taken."""
        query = "SELECT count(*) FROM (SELECT 1 FROM listings WHERE taken GROUP BY key)"
        return int(self._scratch.execute(query).fetchone()[0])

    def has(self, key: int) -> bool:
        query = "SELECT 1 FROM listings WHERE key = ?"
        return self._scratch.execute(query, (key,)).fetchone() is not None

    def origins(self, most: int) -> dict[str, int]:
        """With how many entries each has, the largest first."""
        query = "SELECT origin, pages FROM origins ORDER BY pages DESC, rowid LIMIT ?"
        return dict(self._scratch.execute(query, (most,)))

    def sitemaps(self) -> Iterator[SitemapRow]:
        return (SitemapRow(*row) for row in self._scratch.execute("SELECT * FROM readings"))

    def roots(self) -> list[SitemapRow]:
        rows = self._scratch.execute("SELECT * FROM readings WHERE parent IS NULL")
        return [SitemapRow(*row) for row in rows]

    def was_read(self, url: str) -> bool:
        query = "SELECT 1 FROM readings WHERE url = ?1 OR final_url = ?1"
        return self._scratch.execute(query, (url,)).fetchone() is not None

    def urls_by_sitemap(self) -> Iterator[tuple[SitemapRow, Iterator[tuple[str]]]]:
        spans = self._scratch.execute(
            """
            SELECT s.*, first, last FROM readings s JOIN (
                SELECT sitemap, min(rowid) first, max(rowid) last FROM listings GROUP BY sitemap
            ) ON s.id = sitemap ORDER BY s.id
            """
        )
        query = "SELECT url FROM listings WHERE rowid BETWEEN ? AND ? AND sitemap = ? AND taken"
        for *row, first, last in spans:
            yield SitemapRow(*row), self._scratch.execute(query, (first, last, row[0]))

    def taken(self, *, shuffled: bool) -> Iterator[ListedUrl]:
        """As listed, or by key: an order that is unrelated to the site's, and repeatable."""
        order = "key" if shuffled else "l.rowid"
        return map(
            ListedUrl._make, self._scratch.execute(f"{_LISTED} WHERE taken ORDER BY {order}")
        )

    def repeated(self) -> Iterator[ListedUrl]:
        """Every listing of the URLs that have several, a URL's together and in order."""
        rows = self._scratch.execute(
            f"""
            {_LISTED} WHERE taken AND key IN (
                SELECT key FROM listings WHERE taken GROUP BY key HAVING count(*) > 1
            ) ORDER BY key, l.rowid
            """
        )
        return map(ListedUrl._make, rows)

    def one_way_alternates(self) -> Iterator[OneWayAlternate]:
        """A page's are together."""
        rows = self._scratch.execute(
            """
            SELECT (SELECT url FROM listings WHERE key = source AND taken), s.url, hreflang, href,
                EXISTS (SELECT 1 FROM listings WHERE key = target)
            FROM alternates a JOIN readings s ON s.id = sitemap
            WHERE hreflang IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM alternates b WHERE b.source = a.target AND b.target = a.source
            ) ORDER BY a.rowid
            """
        )
        return map(OneWayAlternate._make, rows)

    def urls_and_dates(self) -> Iterator[tuple[str, int | None]]:
        """Each URL that was taken, once."""
        return self._scratch.execute(
            """
            SELECT url, lastmod FROM listings WHERE taken AND rowid NOT IN (
                SELECT later.rowid FROM listings later JOIN (
                    SELECT key, min(rowid) first FROM listings WHERE taken
                    GROUP BY key HAVING count(*) > 1
                ) USING (key) WHERE later.rowid > first
            )
            """
        )


def audit_key(url: str) -> int:
    """The same in every run, as samples are drawn by it."""
    digest = blake2b(url_key(url).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
