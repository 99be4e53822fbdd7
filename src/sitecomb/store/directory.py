"""A folder of stores, one for each site that the MCP server watches, of bounded size in all."""

import contextlib
import hashlib
import shutil
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.store.connect import open_store
from sitecomb.store.schema import runs


class FinishedRun(NamedTuple):
    """A store's latest finished run."""

    number: int
    finished_at: float


class StoreDirectory:
    """Gives each site its own store, and evicts old stores to stay within a total size."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def path_of(self, name: str) -> Path:
        """Each store has a folder to itself, with its log and its locks."""
        return self._folder / hashlib.sha256(name.encode()).hexdigest()[:24] / "sitecomb.db"

    def make_room(self, in_use: Container[Path]) -> bool:
        """Delete the least recently written stores. Returns whether the rest fit."""
        stores = sorted((_mtime_and_size(db), db) for db in self._folder.glob("*/sitecomb.db"))
        excess = sum(size for (_, size), _ in stores) - self._max_bytes
        for (_, size), db in stores:
            if excess > 0 and db not in in_use:
                discard(db)
                excess -= size
        return excess <= 0


def last_finished_run(db: Path) -> FinishedRun | None:
    """Creates the store if there is none."""
    try:
        db.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the cache cannot be used: {error}") from error
    finished = sa.select(runs.c.number, runs.c.finished_at).where(runs.c.finished_at.is_not(None))
    with open_store(db) as store, store.reading() as connection:
        row = connection.execute(finished.order_by(runs.c.number.desc())).first()
    return FinishedRun(*row) if row else None


def discard(db: Path) -> None:
    shutil.rmtree(db.parent, ignore_errors=True)


def _mtime_and_size(db: Path) -> tuple[float, int]:
    written, size = 0.0, 0
    for file in (db, Path(f"{db}-wal")):
        with contextlib.suppress(OSError):
            status = file.stat()
            written, size = max(written, status.st_mtime), size + status.st_size
    return written, size
