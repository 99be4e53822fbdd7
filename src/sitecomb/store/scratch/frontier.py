"""The frontier: every URL that a run knows of, and how far it has got."""

import enum
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from sitecomb.core.urls import url_digest
from sitecomb.store.scratch.database import SMALL_CACHE

_DEFAULT_PRIORITY = 0.5


class Stage(enum.IntEnum):
    """Where a URL stands. Those up to TAKEN are queued; the others are only known."""

    WAITING = 0
    TRUSTED = 1
    """Its `lastmod` says that it has not changed."""
    SAMPLED = 2
    """Trusted, but chosen for a spot check."""
    TAKEN = 3
    FILTERED = 4
    """Listed, but rejected by a filter."""
    ALIAS = 5
    """Fetched already, at the end of another URL's redirects."""
    UNFOLLOWED = 6
    """Linked, but not listed."""


class Listing(msgspec.Struct, array_like=True):
    """What a sitemap says of a page. Times are seconds since the epoch."""

    sitemap: str | None = None
    lastmod: float | None = None
    priority: float | None = None
    alternates: list[dict[str, Any]] = []
    lastmod_end: float | None = None
    """For a `lastmod` that names only a day or a month: when that has ended everywhere."""


class Candidate(msgspec.Struct):
    """A URL that has been taken from the frontier."""

    key: bytes
    url: str
    depth: int
    listing: Listing | None
    roots: str
    """Tokens for the root sitemaps that list it, with spaces between."""
    referrer: str | None
    """The page whose link added it, if the caller said."""


class Frontier:
    """The queue of URLs of a crawl, an audit or an MCP call. Each URL enters it once."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        self._listings = msgspec.msgpack.Decoder(Listing)
        scratch.executescript(
            f"""
            {SMALL_CACHE};
            CREATE TABLE frontier (
                key BLOB UNIQUE, url TEXT, stage INTEGER, depth INTEGER,
                priority REAL DEFAULT {_DEFAULT_PRIORITY}, lastmod REAL, listing BLOB,
                roots TEXT DEFAULT '', checked_at REAL, redirect BLOB, referrer TEXT
            );
            CREATE INDEX frontier_due ON frontier (stage, depth, priority DESC, lastmod DESC);
            """
        )

    def add_listed(self, root: str, pages: Iterable[tuple[str, Listing, Stage]]) -> None:
        """A page that is listed twice keeps the newer listing, and every root."""
        self._scratch.executemany(
            f"""
            INSERT INTO frontier (key, url, stage, depth, priority, lastmod, listing, roots)
            VALUES (?, ?, ?, 0, coalesce(?, {_DEFAULT_PRIORITY}), ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET
                stage = min(stage, excluded.stage),
                priority = max(priority, excluded.priority),
                listing = iif(excluded.lastmod > ifnull(lastmod, -1e18), excluded.listing, listing),
                lastmod = iif(excluded.lastmod > ifnull(lastmod, -1e18), excluded.lastmod, lastmod),
                roots = iif(instr(roots, excluded.roots), roots, roots || ' ' || excluded.roots)
            """,
            (
                (
                    url_digest(url),
                    url,
                    stage,
                    a.priority,
                    a.lastmod,
                    msgspec.msgpack.encode(a),
                    root,
                )
                for url, a, stage in pages
            ),
        )

    def add(
        self,
        urls: Iterable[str],
        depth: int,
        stage: Stage = Stage.WAITING,
        referrer: str | None = None,
    ) -> int:
        """Add the URLs that are new, and count them."""
        return self._scratch.executemany(
            "INSERT OR IGNORE INTO frontier (key, url, stage, depth, referrer)"
            " VALUES (?, ?, ?, ?, ?)",
            ((url_digest(url), url, stage, depth, referrer) for url in urls),
        ).rowcount

    def requeue(self, urls: Iterable[str], depth: int) -> None:
        """Queue these URLs, even those that were passed over as unlisted links."""
        self._scratch.executemany(
            f"""
            INSERT INTO frontier (key, url, stage, depth) VALUES (?, ?, {Stage.WAITING}, ?)
            ON CONFLICT (key) DO UPDATE SET stage = excluded.stage, depth = excluded.depth
            WHERE stage = {Stage.UNFOLLOWED}
            """,
            ((url_digest(url), url, depth) for url in urls),
        )

    def min_depth(self) -> int | None:
        """Of the pages that wait."""
        query = f"SELECT min(depth) FROM frontier WHERE stage = {Stage.WAITING}"
        depth: int | None = self._scratch.execute(query).fetchone()[0]
        return depth

    def add_alias(self, url: str, depth: int) -> None:
        """Note that `url` was fetched at `depth`, so that no later link fetches it again."""
        self._scratch.execute(
            f"""
            INSERT INTO frontier (key, url, stage, depth) VALUES (?, ?, {Stage.ALIAS}, ?)
            ON CONFLICT (key) DO UPDATE SET stage = excluded.stage WHERE depth > excluded.depth
            """,
            (url_digest(url), url, depth),
        )

    def take(self, stage: Stage, depth: int, count: int) -> list[Candidate]:
        """The next by priority, then by newest `lastmod`, then in the order of finding."""
        rows = self._scratch.execute(
            """
            SELECT key, url, listing, roots, referrer FROM frontier WHERE stage = ? AND depth = ?
            ORDER BY priority DESC, lastmod DESC, rowid LIMIT ?
            """,
            (stage, depth, count),
        ).fetchall()
        return self._mark_taken(rows, depth)

    def waiting_urls(self, depth: int) -> list[str]:
        """In the order of finding, for a caller that ranks them itself."""
        query = f"SELECT url FROM frontier WHERE stage = {Stage.WAITING} AND depth = ?"
        return [url for (url,) in self._scratch.execute(f"{query} ORDER BY rowid", (depth,))]

    def take_urls(self, urls: Iterable[str], depth: int) -> list[Candidate]:
        """Those of `urls` that are waiting, in the order given."""
        query = f"""
            SELECT key, url, listing, roots, referrer FROM frontier
            WHERE key = ? AND stage = {Stage.WAITING} AND depth = ?
            """
        keys = dict.fromkeys(map(url_digest, urls))
        rows = [row for key in keys for row in self._scratch.execute(query, (key, depth))]
        return self._mark_taken(rows, depth)

    def _mark_taken(self, rows: list[Any], depth: int) -> list[Candidate]:
        self._scratch.executemany(
            f"UPDATE frontier SET stage = {Stage.TAKEN} WHERE key = ?", (row[:1] for row in rows)
        )
        return [
            Candidate(key, url, depth, self._listings.decode(listing) if listing else None, *rest)
            for key, url, listing, *rest in rows
        ]

    def trust(self, key: bytes, checked_at: float) -> None:
        self._scratch.execute(
            f"UPDATE frontier SET stage = {Stage.TRUSTED}, checked_at = ? WHERE key = ?",
            (checked_at, key),
        )

    def sample(self, count: int) -> None:
        """Choose the trusted pages that have gone longest unchecked."""
        self._scratch.execute(
            f"""
            UPDATE frontier SET stage = {Stage.SAMPLED} WHERE rowid IN (
                SELECT rowid FROM frontier WHERE stage = {Stage.TRUSTED} ORDER BY checked_at LIMIT ?
            )
            """,
            (count,),
        )

    def count(self, *stages: Stage) -> int:
        query = f"SELECT count(*) FROM frontier WHERE stage IN ({_marks(stages)})"
        return int(self._scratch.execute(query, stages).fetchone()[0])

    def count_under(self, prefix: str) -> int:
        """The queued URLs that start so."""
        query = f"SELECT count(*) FROM frontier WHERE stage <= {Stage.TAKEN} AND instr(url, ?) = 1"
        return int(self._scratch.execute(query, (prefix,)).fetchone()[0])

    def count_queued(self) -> int:
        """Those that have been taken too."""
        return self.count(*(stage for stage in Stage if stage <= Stage.TAKEN))

    def find(self, keys: Sequence[bytes]) -> dict[bytes, tuple[Stage, int]]:
        """The stage and depth of those that are known."""
        query = f"SELECT key, stage, depth FROM frontier WHERE key IN ({_marks(keys)})"
        return {
            key: (Stage(stage), depth) for key, stage, depth in self._scratch.execute(query, keys)
        }

    def record_redirect(self, source: bytes, target: bytes) -> bool:
        """Let `target` stand for `source`, unless that would close a circle of redirects."""
        query = "SELECT redirect FROM frontier WHERE key = ?"
        step: bytes | None = target
        while step is not None:
            if step == source:
                return False
            (step,) = self._scratch.execute(query, (step,)).fetchone()
        self._scratch.execute("UPDATE frontier SET redirect = ? WHERE key = ?", (target, source))
        return True


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
