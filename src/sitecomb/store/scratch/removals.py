"""The removals that a run has found, and decides on when it ends."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

_BATCH = 64


class PendingRemoval(msgspec.Struct, array_like=True):
    """A stored page that seems to be gone."""

    key: bytes
    state: dict[str, Any]
    """Its `PageState` as this run found it."""
    held_since: float | None
    target: bytes | None = None
    """The key of the page that it redirects to."""
    is_permanent: bool = False


class PendingRemovals:
    """A table of them, as a bad night can make one of every page."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self.count = 0
        self._scratch = scratch
        self._decoder = msgspec.msgpack.Decoder(PendingRemoval)
        scratch.execute("CREATE TABLE removals (key BLOB UNIQUE, target BLOB, packed BLOB)")
        scratch.execute("CREATE INDEX removals_target ON removals (target)")

    def add(self, removal: PendingRemoval) -> None:
        row = removal.key, removal.target, msgspec.msgpack.encode(removal)
        self.count += self._scratch.execute(
            "INSERT OR IGNORE INTO removals VALUES (?, ?, ?)", row
        ).rowcount

    def has(self, key: bytes) -> bool:
        query = "SELECT 1 FROM removals WHERE key = ?"
        return self._scratch.execute(query, (key,)).fetchone() is not None

    def is_shared(self, target: bytes) -> bool:
        """Whether several of the pages redirect to it."""
        query = "SELECT 1 FROM removals WHERE target = ? LIMIT 2"
        return len(self._scratch.execute(query, (target,)).fetchall()) > 1

    def batches(self) -> Iterator[list[PendingRemoval]]:
        query = f"SELECT rowid, packed FROM removals WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
        after = 0
        while rows := self._scratch.execute(query, (after,)).fetchall():
            yield [self._decoder.decode(packed) for _, packed in rows]
            after = rows[-1][0]
