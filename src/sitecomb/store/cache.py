"""The MCP server's page cache: a SQLite file of bounded size, safe to delete at any time."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sitecomb.core.errors import StoreError
from sitecomb.core.words import fold, ngrams, spaced_words, strip_accents

FORMAT = 4
"""In the file's name, so that servers of different versions can share a folder."""

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, url TEXT, index_name TEXT, stored_at REAL,
    size INT, packed BLOB
);
CREATE INDEX IF NOT EXISTS entries_page ON entries (index_name, url, stored_at, key);
CREATE INDEX IF NOT EXISTS entries_url ON entries (url);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, text, tokenize = 'porter ascii');
CREATE TRIGGER IF NOT EXISTS entry_deleted AFTER DELETE ON entries
    BEGIN DELETE FROM words WHERE rowid = old.id; END;
CREATE TRIGGER IF NOT EXISTS entry_superseded AFTER UPDATE OF index_name ON entries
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
WHERE index_name = ? AND words MATCH ? ORDER BY bm25(words, 5, 1)
"""
_SHARE_KEPT = 0.8  # Eviction frees more than it must, so that it runs seldom.
_BUSY_SECONDS = 5
_ROW_BYTES = 1024
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MAX_TERMS = 64  # Of a longer query, only the start is searched for.


class CacheEntry(NamedTuple):
    """A page to store. The cache does not look inside `packed`."""

    key: str
    url: str
    packed: bytes
    index_name: str | None = None
    """The search index, if any, in which it can be found by its `title` and `text`."""
    title: str = ""
    text: str = ""


class CachedCopy(NamedTuple):
    """The key of a searchable page, and when it was stored."""

    key: str
    stored_at: float


class PageCache:
    """Pages by key, with full-text search. It evicts the oldest, and is safe for concurrent use."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._path = folder / f"pages-{FORMAT}.db"
        self._max_bytes = max_bytes

    def get(self, key: str) -> tuple[bytes, float] | None:
        """What was stored, and when."""
        with self._transaction("BEGIN") as cache:
            query = "SELECT packed, stored_at FROM entries WHERE key = ?"
            row: tuple[bytes, float] | None = cache.execute(query, (key,)).fetchone()
        return row

    def put(self, entries: Iterable[CacheEntry]) -> int:
        """Returns how many were stored."""
        stored = 0
        with self._transaction("BEGIN IMMEDIATE") as cache:
            for entry in entries:
                _insert(cache, entry)
                stored += 1
            if (used := cache.execute(_USED).fetchone()[0]) > self._max_bytes:
                cache.execute(_EVICT, (_SHARE_KEPT * self._max_bytes / used,))
                # Deleted rows take space in the full-text index until it is merged.
                cache.execute("INSERT INTO words (words) VALUES ('optimize')")
        return stored

    def unindex(self, urls: Iterable[str]) -> None:
        """Keep these pages out of later searches."""
        with self._transaction("BEGIN IMMEDIATE") as cache:
            cache.executemany(
                "UPDATE entries SET index_name = NULL WHERE url = ?", ((url,) for url in urls)
            )

    def searchable(self, index: str) -> dict[str, CachedCopy]:
        with self._transaction("BEGIN") as cache:
            query = "SELECT url, key, stored_at FROM entries WHERE index_name = ?"
            rows = cache.execute(query, (index,))
            return {url: CachedCopy(key, stored_at) for url, key, stored_at in rows}

    def matching(self, index: str, query: str) -> list[str]:
        """The URLs of the index's pages that have any word of `query`, best first."""
        query = fold(query)
        terms = [f'"{strip_accents(word)}"' for word in spaced_words(query)]
        terms += [f'"{ngram}"*' for ngram in ngrams(query)]
        any_term = " OR ".join(terms[:_MAX_TERMS]) or '""'
        with self._transaction("BEGIN") as cache:
            return [url for (url,) in cache.execute(_SEARCH, (index, any_term))]

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            cache = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            with contextlib.closing(cache), cache:
                cache.executescript(_SCHEMA + begin)
                yield cache
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                self._path.unlink(missing_ok=True)  # The next call starts a new one.
            raise StoreError(f"the cache cannot be used: {error}") from error


def _insert(cache: sqlite3.Connection, entry: CacheEntry) -> None:
    cache.execute("DELETE FROM entries WHERE key = ?", (entry.key,))
    if entry.index_name:
        # A search sees only a page's latest entry.
        cache.execute(
            "UPDATE entries SET index_name = NULL WHERE index_name = ? AND url = ?",
            (entry.index_name, entry.url),
        )
    text = _tokens(entry.text)
    # The text is kept once as it is, and about once more as its index.
    size = _ROW_BYTES + len(entry.packed) + 2 * len(text.encode())
    row = cache.execute(
        "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (entry.key, entry.url, entry.index_name, time.time(), size, entry.packed),
    )
    if entry.index_name:
        cache.execute(
            "INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)",
            (row.lastrowid, _tokens(entry.title), text),
        )


def _tokens(text: str) -> str:
    """The text for the `ascii` tokenizer. It splits ASCII itself, much faster than we can."""
    pieces = text.split()
    other = fold(" ".join(piece for piece in pieces if not piece.isascii()))
    words = map(strip_accents, spaced_words(other))
    return " ".join([*filter(str.isascii, pieces), *words, *ngrams(other, tails=True)])
