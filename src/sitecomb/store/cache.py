"""The MCP server's pages: one SQLite file of bounded size, which may be deleted at any time."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sitecomb.core.errors import StoreError
from sitecomb.core.words import fold, ngrams, spaced_words, strip_accents

FORMAT = 2
"""In the file's name, so that servers of different versions can share a folder."""

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, site TEXT, stored_at REAL, size INT,
    packed BLOB
);
CREATE INDEX IF NOT EXISTS entries_page ON entries (site, url, stored_at, key);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, text, tokenize = 'porter ascii');
CREATE TRIGGER IF NOT EXISTS entry_deleted AFTER DELETE ON entries
    BEGIN DELETE FROM words WHERE rowid = old.id; END;
CREATE TRIGGER IF NOT EXISTS entry_superseded AFTER UPDATE OF site ON entries
    BEGIN DELETE FROM words WHERE rowid = old.id; END;
"""
_USED = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
# Keeps the given share of the cache, newest first.
_EVICT = """
DELETE FROM entries WHERE id IN (
    SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS newer FROM entries)
    WHERE newer > ? * (SELECT total(size) FROM entries)
)
"""
_SEARCH = """
SELECT url FROM words CROSS JOIN entries ON id = words.rowid
WHERE site = ? AND words MATCH ? ORDER BY bm25(words, 5, 1)
"""
_REFILL_FROM = 0.8
_BUSY_SECONDS = 5
_ROW_BYTES = 1024
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MAX_TERMS = 64  # Of a longer query, only the start is searched for.


class CacheEntry(NamedTuple):
    key: str
    url: str
    packed: bytes
    site: str | None = None
    """Given for an entry that a search of this site may find, by its `title` and `text`."""
    title: str = ""
    text: str = ""


class CachedCopy(NamedTuple):
    key: str
    stored_at: float


class PageCache:
    """The oldest entries go first. Threads and processes may use it side by side."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._path = folder / f"pages-{FORMAT}.db"
        self._max_bytes = max_bytes

    def get(self, key: str) -> tuple[bytes, float] | None:
        """What was stored, and when."""
        with self._transaction("BEGIN") as cache:
            query = "SELECT packed, stored_at FROM entries WHERE key = ?"
            row: tuple[bytes, float] | None = cache.execute(query, (key,)).fetchone()
        return row

    def put(self, entries: Iterable[CacheEntry]) -> None:
        with self._transaction("BEGIN IMMEDIATE") as cache:
            for entry in entries:
                _insert(cache, entry)
            if (used := cache.execute(_USED).fetchone()[0]) > self._max_bytes:
                cache.execute(_EVICT, (_REFILL_FROM * self._max_bytes / used,))
                # The index forgets nothing until it is merged.
                cache.execute("INSERT INTO words (words) VALUES ('optimize')")

    def withdraw(self, site: str, urls: Iterable[str]) -> None:
        """Keep these pages out of later searches."""
        with self._transaction("BEGIN IMMEDIATE") as cache:
            for url in urls:
                _withdraw(cache, site, url)

    def searchable(self, site: str) -> dict[str, CachedCopy]:
        with self._transaction("BEGIN") as cache:
            rows = cache.execute("SELECT url, key, stored_at FROM entries WHERE site = ?", (site,))
            return {url: CachedCopy(key, stored_at) for url, key, stored_at in rows}

    def matching(self, site: str, query: str) -> list[str]:
        """The URLs of the site's pages that have any word of `query`, best first."""
        query = fold(query)
        terms = [f'"{strip_accents(word)}"' for word in spaced_words(query)]
        terms += [f'"{ngram}"*' for ngram in ngrams(query)]
        any_term = " OR ".join(terms[:_MAX_TERMS]) or '""'
        with self._transaction("BEGIN") as cache:
            return [url for (url,) in cache.execute(_SEARCH, (site, any_term))]

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            cache = sqlite3.connect(self._path, _BUSY_SECONDS, isolation_level=None)
            with contextlib.closing(cache), cache:
                cache.executescript(_SCHEMA + begin)
                yield cache
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                self._path.unlink(missing_ok=True)  # The next call starts a new one.
            raise StoreError(f"the cache cannot be used: {error}") from error


def _insert(cache: sqlite3.Connection, entry: CacheEntry) -> None:
    cache.execute("DELETE FROM entries WHERE key = ?", (entry.key,))
    if entry.site:
        _withdraw(cache, entry.site, entry.url)  # A search sees only a page's latest entry.
    text = _tokens(entry.text)
    # The text is kept once as it is, and about once more as its index.
    size = _ROW_BYTES + len(entry.packed) + 2 * len(text.encode())
    row = cache.execute(
        "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (entry.key, entry.url, entry.site, time.time(), size, entry.packed),
    )
    if entry.site:
        cache.execute(
            "INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)",
            (row.lastrowid, _tokens(entry.title), text),
        )


def _tokens(text: str) -> str:
    """The text split into words already. The `ascii` tokenizer then only splits at the spaces."""
    text = fold(text)
    return " ".join([*map(strip_accents, spaced_words(text)), *ngrams(text, tails=True)])


def _withdraw(cache: sqlite3.Connection, site: str, url: str) -> None:
    cache.execute("UPDATE entries SET site = NULL WHERE site = ? AND url = ?", (site, url))
