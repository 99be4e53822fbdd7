"""The tree's files on disk, which share their folder with the user's own files."""

import contextlib
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sitecomb.output.files import locked, scratch_folder
from sitecomb.output.tree.names import folded
from sitecomb.store.scratch.diskmap import DiskMap

# Enough for the front matter's first lines, with the longest URL that anyone allows.
_HEAD_BYTES = 2**16
# Most of the time is spent in fsync, and the disk can commit concurrent calls together.
_FSYNC_BATCH = 32


class TreeFolder:
    """Reads and replaces files by names relative to its root. It never follows a symbolic link."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._scratch = scratch
        self._drafts: dict[Path, Path] = {}
        self._threads = ThreadPoolExecutor(_FSYNC_BATCH)
        # On disk, because on many sites every page is at the top level.
        self._top_names, self._top_folded = DiskMap(bool), DiskMap(bool)
        with os.scandir(root) as entries:
            for entry in entries:
                self._top_names[entry.name] = self._top_folded[folded(entry.name)] = True

    def close(self) -> None:
        self._threads.shutdown()
        self._top_names.close()
        self._top_folded.close()

    def read_head(self, name: str) -> bytes:
        """The first bytes of the file. Empty if no regular file has that name."""
        if not stat.S_ISREG(_mode(self._root, name) or 0):
            return b""
        with (self._root / name).open("rb") as file:
            return file.read(_HEAD_BYTES)

    def is_free(self, name: str) -> bool:
        # readme.md beside the user's README.md would spoil a clone on macOS or Windows.
        top = name.partition("/")[0]
        has_case_clash = folded(top) in self._top_folded and top not in self._top_names
        return not has_case_clash and _mode(self._root, name) is None

    def put(self, name: str, document: bytes) -> None:
        """Replace the file atomically, unless it is unchanged. The write may wait for a batch."""
        path, draft = self._root / name, self._scratch / str(len(self._drafts))
        with contextlib.suppress(FileNotFoundError):
            if path.read_bytes() == document:
                return
        draft.write_bytes(document)
        self._drafts[draft] = path
        if len(self._drafts) == _FSYNC_BATCH:
            self._commit_drafts()

    def put_lines(self, name: str, lines: Iterable[bytes]) -> None:
        """Like `put`, for a file too large for memory. It also commits all pending writes."""
        path, draft = self._root / name, self._scratch / "lines"
        with draft.open("wb") as file:
            file.writelines(lines)
        if not _same_bytes(path, draft):
            self._drafts[draft] = path
        self._commit_drafts()

    def _commit_drafts(self) -> None:
        """Sync each draft before renaming it, so that a power cut cannot leave an empty file."""
        list(self._threads.map(_sync, self._drafts))
        for draft, path in self._drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        self._drafts.clear()

    def delete(self, name: str) -> None:
        (self._root / name).unlink()

    def prune(self, name: str) -> None:
        """Delete the folders above `name` that are empty."""
        for parent in Path(name).parents[:-1]:
            if stat.S_ISDIR(_mode(self._root, parent.as_posix()) or 0):
                try:
                    (self._root / parent).rmdir()
                except OSError:
                    return


def file_equals(root: Path, name: str, document: bytes) -> bool:
    if not stat.S_ISREG(_mode(root, name) or 0):
        return False
    # Not `Path`, whose objects would be most of the cost of checking a large tree.
    with open(f"{root}{os.sep}{name}", "rb", buffering=0) as file:  # noqa: PTH123
        return file.read(len(document) + 1) == document


def _mode(root: Path, name: str) -> int | None:
    """The file's mode. None if it does not exist, and zero if a parent is no real folder."""
    path, mode = os.fspath(root), stat.S_IFDIR
    for part in name.split("/"):
        if not stat.S_ISDIR(mode):
            return 0
        path += os.sep + part
        try:
            mode = os.lstat(path).st_mode
        except FileNotFoundError:
            return None
    return mode


@contextlib.contextmanager
def editing(root: Path) -> Iterator[TreeFolder]:
    """Lock the tree, or concurrent runs would drop each other's pages from the manifest."""
    root.mkdir(parents=True, exist_ok=True)  # A run that failed may have removed the empty folder.
    with (
        locked(root),
        scratch_folder(root / "sitecomb") as scratch,
        contextlib.closing(TreeFolder(root, scratch)) as folder,
    ):
        yield folder


def _sync(draft: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())


def _same_bytes(path: Path, draft: Path) -> bool:
    """Not `filecmp`, which caches its results by size and time."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as old, draft.open("rb") as new:
        return all(a == b for a, b in itertools.zip_longest(old, new))
    return False
