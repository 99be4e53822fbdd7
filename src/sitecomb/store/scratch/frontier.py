"""The frontier: every URL that a run knows of, and how far it has got."""

import enum
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from sitecomb.core.urls import url_digest, without_tracking
from sitecomb.store.scratch.database import share_cache

_DEFAULT_PRIORITY = 0.5
_CANDIDATE = "rowid, key, url, listing, roots, referrer, ifnull(request_url, url)"
_ADD_VARIANT = "INSERT OR IGNORE INTO variants VALUES (?, ?, ?, ?)"

_KEY_START = slice(2)  # So that a set of them has at most 65,536.
_SCAN_BATCH = 500
_PER_PREFIX = 2  # It takes two pages with the same new text to show a substitute.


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
    DEFERRED = 7
    """Linked with tracking parameters. It waits until last, in case a plain link turns up."""


_NOT_STARTED = (Stage.WAITING, Stage.FILTERED, Stage.UNFOLLOWED, Stage.DEFERRED)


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
    request_url: str
    """`url`, unless that was pinned with a session id or the like, and the site now has another."""
    rows: tuple[str, list[tuple[str, dict[str, str]]]] | None = None
    """If a list of URLs names it: the list's token, and the URL and cells of each of its rows."""


class Frontier:
    """The queue of URLs of a crawl, an audit or an MCP call. Each page enters it once.

    URLs that differ only by tracking or session parameters are variants of one page. One of them
    stands for it: a pinned one, else the plain one if it is found in time, else the first.
    """

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        self._tracked = set[bytes]()
        """The starts of the plain keys that have tracked variants. Other URLs need no query."""
        self._listings = msgspec.msgpack.Decoder(Listing)
        scratch.executescript(
            f"""
            CREATE TABLE frontier (
                key BLOB UNIQUE, url TEXT, stage INTEGER, depth INTEGER,
                priority REAL DEFAULT {_DEFAULT_PRIORITY}, lastmod REAL, listing BLOB,
                roots TEXT DEFAULT '', checked_at REAL, redirect BLOB, referrer TEXT,
                request_url TEXT
            );
            CREATE TABLE variants (
                plain_key BLOB, key BLOB, url TEXT, pinned INTEGER, PRIMARY KEY (plain_key, key)
            ) WITHOUT ROWID;
            CREATE INDEX frontier_due ON frontier (stage, depth, priority DESC, lastmod DESC);
            """
        )

    def pin(self, urls: Iterable[str]) -> None:
        """Make each URL a page of its own, which its variants join. This queues nothing."""
        self._scratch.executemany(_ADD_VARIANT, (self._variant(url, pinned=True) for url in urls))

    def key_of(self, url: str) -> bytes:
        """The key under which the page at `url` is queued, or would be."""
        return self._sole_key(url) or url_digest(self._representative(url)[0])

    def _sole_key(self, url: str) -> bytes | None:
        """None if the URL may have variants."""
        key = url_digest(url)
        return (
            key if key[_KEY_START] not in self._tracked and without_tracking(url) == url else None
        )

    def _representative(self, url: str) -> tuple[str, bool]:
        """The URL that stands for the page at `url` so far, and whether that is pinned."""
        query = """
            SELECT url, pinned FROM (
                SELECT key, url, pinned FROM variants WHERE plain_key = :plain
                UNION ALL SELECT key, url, 0 FROM frontier WHERE key = :plain
            ) ORDER BY pinned DESC, key = :own DESC, key = :plain DESC, key LIMIT 1
            """
        keys = {"plain": url_digest(without_tracking(url)), "own": url_digest(url)}
        return self._scratch.execute(query, keys).fetchone() or (url, False)

    def _variant(self, url: str, *, pinned: bool) -> tuple[bytes, bytes, str, bool]:
        key = plain_key = url_digest(url)
        if (plain := without_tracking(url)) != url:
            plain_key = url_digest(plain)
            self._tracked.add(plain_key[_KEY_START])
        return plain_key, key, url, pinned

    def _admit(self, url: str) -> tuple[bytes, str, str | None]:
        """The key, URL and request URL of the row that `url` is about to add or join."""
        if key := self._sole_key(url):
            return key, url, None
        known, is_pinned = self._representative(url)
        key = url_digest(known)
        if without_tracking(known) == known:
            return key, known, None
        is_plain = without_tracking(url) == url
        if is_pinned:
            if is_plain:
                self._scratch.execute(
                    "UPDATE frontier SET request_url = ? WHERE key = ?", (url, key)
                )
            return key, known, url
        rename = f"""
            UPDATE frontier SET key = ?, url = ? WHERE key = ? AND stage IN ({_marks(_NOT_STARTED)})
            """
        own = url_digest(url)
        if is_plain and self._scratch.execute(rename, (own, url, key, *_NOT_STARTED)).rowcount:
            return own, url, None
        self._scratch.execute(_ADD_VARIANT, self._variant(known, pinned=False))
        return key, known, None

    def add_listed(self, root: str, pages: Iterable[tuple[str, Listing, Stage]]) -> None:
        """A page that is listed twice keeps the newer listing, and every root."""
        share_cache(self._scratch)  # Other sites may have begun since.
        is_newer = "excluded.lastmod > ifnull(lastmod, -1e18)"
        self._scratch.executemany(
            f"""
            INSERT INTO frontier
                (key, url, request_url, stage, depth, priority, lastmod, listing, roots)
            VALUES (?, ?, ?, ?, 0, coalesce(?, {_DEFAULT_PRIORITY}), ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET
                stage = min(stage, excluded.stage),
                priority = max(priority, excluded.priority),
                listing = CASE WHEN {is_newer} THEN excluded.listing ELSE listing END,
                lastmod = CASE WHEN {is_newer} THEN excluded.lastmod ELSE lastmod END,
                roots = CASE WHEN instr(roots, excluded.roots) THEN roots
                    ELSE roots || ' ' || excluded.roots END
            WHERE listing IS NOT excluded.listing OR excluded.stage < stage
                OR NOT instr(roots, excluded.roots)
            """,
            (
                (*self._admit(url), stage, a.priority, a.lastmod, msgspec.msgpack.encode(a), root)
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
        share_cache(self._scratch)
        return self._scratch.executemany(
            f"""
            INSERT INTO frontier (key, url, request_url, stage, depth, referrer)
            VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET stage = excluded.stage, depth = excluded.depth
            WHERE stage = {Stage.DEFERRED} AND excluded.stage = {Stage.WAITING}
            """,
            ((*self._admit(url), stage, depth, referrer) for url in urls),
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
        """Of the pages that wait. When none does, the deferred ones join the last depth."""
        query = f"SELECT min(depth) FROM frontier WHERE stage = {Stage.WAITING}"
        release = f"""
            UPDATE frontier SET stage = {Stage.WAITING}, depth = max(
                depth, (SELECT ifnull(max(depth), 0) FROM frontier WHERE stage = {Stage.TAKEN})
            ) WHERE stage = {Stage.DEFERRED}
            """
        depth: int | None = self._scratch.execute(query).fetchone()[0]
        if depth is None and self._scratch.execute(release).rowcount:
            return self.min_depth()
        return depth

    def add_alias(self, url: str, depth: int) -> None:
        """Note that `url` was fetched at `depth`, so that no later link fetches it again."""
        self._scratch.execute(
            f"""
            INSERT INTO frontier (key, url, request_url, stage, depth)
            VALUES (?, ?, ?, {Stage.ALIAS}, ?)
            ON CONFLICT (key) DO UPDATE SET stage = excluded.stage
            WHERE depth > excluded.depth OR stage = {Stage.DEFERRED}
            """,
            (*self._admit(url), depth),
        )

    def take(self, stage: Stage, depth: int, count: int) -> list[Candidate]:
        """The next by priority, then by newest `lastmod`, then in the order of finding."""
        rows = self._scratch.execute(
            f"""
            SELECT {_CANDIDATE} FROM frontier WHERE stage = ? AND depth = ?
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
            SELECT {_CANDIDATE} FROM frontier
            WHERE key = ? AND stage = {Stage.WAITING} AND depth = ?
            """
        keys = dict.fromkeys(map(self.key_of, urls))
        rows = [row for key in keys for row in self._scratch.execute(query, (key, depth))]
        return self._mark_taken(rows, depth)

    def _mark_taken(self, rows: list[Any], depth: int) -> list[Candidate]:
        ids = [row[0] for row in rows]
        self._scratch.execute(
            f"UPDATE frontier SET stage = {Stage.TAKEN} WHERE rowid IN ({_marks(ids)})", ids
        )
        return [
            Candidate(key, url, depth, self._listings.decode(listing) if listing else None, *rest)
            for _, key, url, listing, *rest in rows
        ]

    def trust(self, checked_at: Mapping[bytes, float]) -> None:
        self._scratch.executemany(
            f"UPDATE frontier SET stage = {Stage.TRUSTED}, checked_at = ? WHERE key = ?",
            [(when, key) for key, when in checked_at.items()],
        )

    def sample(self, count: int, prefixes: Sequence[str] = ()) -> None:
        """Choose the trusted pages that have gone longest unchecked, a few under each prefix."""
        choose = f"""
            UPDATE frontier SET stage = {Stage.SAMPLED} WHERE rowid IN (
                SELECT rowid FROM frontier WHERE stage = {Stage.TRUSTED} AND instr(url, ?) = 1
                ORDER BY checked_at LIMIT ?
            )
        """
        for prefix in prefixes:
            count -= self._scratch.execute(choose, (prefix, min(count, _PER_PREFIX))).rowcount
        self._scratch.execute(choose, ("", count))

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

    def pinned_but_not_queued(self) -> Iterator[dict[bytes, tuple[str, Stage | None]]]:
        """Batches of URLs by key, each with its stage if it has one. Pin all of them first."""
        # What is queued at depth 0 stays queued, so only the first call reads every row.
        self._scratch.execute(
            f"""
            CREATE TABLE IF NOT EXISTS in_doubt AS
            SELECT key, variants.url FROM variants LEFT JOIN frontier USING (key)
            WHERE pinned AND (stage IS NULL OR stage > {Stage.TAKEN} OR depth > 0)
            """
        )
        query = f"""
            SELECT in_doubt.rowid, key, in_doubt.url, stage
            FROM in_doubt LEFT JOIN frontier USING (key)
            WHERE in_doubt.rowid > ? AND (stage IS NULL OR stage > {Stage.TAKEN})
            ORDER BY in_doubt.rowid LIMIT {_SCAN_BATCH}
            """
        after = 0
        while rows := self._scratch.execute(query, (after,)).fetchall():
            yield {key: (url, stage and Stage(stage)) for _, key, url, stage in rows}
            after = rows[-1][0]

    def record_redirect(self, source: bytes, target: bytes) -> bool:
        """Let `target` stand for `source`, unless that would close a circle of redirects."""
        query = "SELECT redirect FROM frontier WHERE key = ?"
        step: bytes | None = target
        while step is not None:
            if step == source:
                return False
            # A target that was since renamed to its plain URL has no row.
            (step,) = self._scratch.execute(query, (step,)).fetchone() or (None,)
        self._scratch.execute("UPDATE frontier SET redirect = ? WHERE key = ?", (target, source))
        return True


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
