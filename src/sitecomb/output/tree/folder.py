"""The tree's files on disk, among others that are not ours to touch."""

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
# Most of the time goes on waiting for the disk, which can commit these together.
_FSYNC_BATCH = 32


class TreeFolder:
    """Takes names that are relative to its root, and never looks through a symbolic link."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._scratch = scratch
        self._drafts: dict[Path, Path] = {}
        self._threads = ThreadPoolExecutor(_FSYNC_BATCH)
        # On many sites, every page lies at the top.
        self._top_names, self._top_folded = DiskMap(bool), DiskMap(bool)
        with os.scandir(root) as entries:
            for entry in entries:
                self._top_names[entry.name] = self._top_folded[folded(entry.name)] = True

    def close(self) -> None:
        self._threads.shutdown()
        self._top_names.close()
        self._top_folded.close()

    def read_head(self, name: str) -> bytes:
        """How the file begins. Empty, if no plain file has that name."""
        if not stat.S_ISREG(self._mode(name) or 0):
            return b""
        with (self._root / name).open("rb") as file:
            return file.read(_HEAD_BYTES)

    def is_free(self, name: str) -> bool:
        # readme.md beside the user's README.md would spoil a clone on macOS or Windows.
        top = name.partition("/")[0]
        has_case_clash = folded(top) in self._top_folded and top not in self._top_names
        return not has_case_clash and self._mode(name) is None

    def put(self, name: str, document: bytes) -> None:
        """Replace the file in one step, unless it says this already. It may wait for others."""
        path, draft = self._root / name, self._scratch / str(len(self._drafts))
        with contextlib.suppress(FileNotFoundError):
            if path.read_bytes() == document:
                return
        draft.write_bytes(document)
        self._drafts[draft] = path
        if len(self._drafts) == _FSYNC_BATCH:
            self._commit_drafts()

    def put_lines(self, name: str, lines: Iterable[bytes]) -> None:
        """The same at once, after all that waits, and for a file that is too long to hold."""
        path, draft = self._root / name, self._scratch / "lines"
        with draft.open("wb") as file:
            file.writelines(lines)
        if not _same_bytes(path, draft):
            self._drafts[draft] = path
        self._commit_drafts()

    def _commit_drafts(self) -> None:
        """Each draft is on the disk before it gets its name, lest a power cut leave it empty."""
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
            if stat.S_ISDIR(self._mode(parent.as_posix()) or 0):
                try:
                    (self._root / parent).rmdir()
                except OSError:
                    return

    def _mode(self, name: str) -> int | None:
        """None if nothing has that name, and zero if the way there is not all real folders."""
        path, mode = os.fspath(self._root), stat.S_IFDIR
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
    """Runs that share a tree take turns, or each would drop the other's pages from the manifest."""
    root.mkdir(parents=True, exist_ok=True)  # One that failed may have taken it away, empty.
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
    """Not `filecmp`, which remembers its verdicts by size and time."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as old, draft.open("rb") as new:
        return all(a == b for a, b in itertools.zip_longest(old, new))
    return False
