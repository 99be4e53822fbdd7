"""The tree's files on disk, among others that are not ours to touch."""

import contextlib
import itertools
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sitecomb.output.files import scratch_folder
from sitecomb.output.tree.names import folded
from sitecomb.store.diskmap import DiskMap

# Enough for the front matter's first lines, with the longest URL that anyone allows.
_OPENING_BYTES = 2**16


class Folder:
    """Takes names that are relative to its root, and never looks through a symbolic link."""

    def __init__(self, root: Path, draft: Path) -> None:
        self._root = root
        self._draft = draft
        # On many sites, every page lies at the top.
        self._top_names, self._top_folded = DiskMap(bool), DiskMap(bool)
        with os.scandir(root) as entries:
            for entry in entries:
                self._top_names[entry.name] = self._top_folded[folded(entry.name)] = True

    def close(self) -> None:
        self._top_names.close()
        self._top_folded.close()

    def opening_of(self, name: str) -> bytes:
        """How the file begins. Empty, if no plain file has that name."""
        if not stat.S_ISREG(self._mode(name) or 0):
            return b""
        with (self._root / name).open("rb") as file:
            return file.read(_OPENING_BYTES)

    def is_vacant(self, name: str) -> bool:
        # readme.md beside the user's README.md would spoil a clone on macOS or Windows.
        top = name.partition("/")[0]
        has_twin = folded(top) in self._top_folded and top not in self._top_names
        return not has_twin and self._mode(name) is None

    def put(self, name: str, document: bytes) -> None:
        """Replace the file in one step, unless it says this already."""
        with contextlib.suppress(FileNotFoundError):
            if (self._root / name).read_bytes() == document:
                return
        self.put_lines(name, [document])

    def put_lines(self, name: str, lines: Iterable[bytes]) -> None:
        """The same, for a file that is too long to hold."""
        path = self._root / name
        with self._draft.open("wb") as draft:
            draft.writelines(lines)
            draft.flush()
            if _are_alike(path, self._draft):
                return
            os.fsync(draft.fileno())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._draft.replace(path)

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
def editing(root: Path) -> Iterator[Folder]:
    """Runs that share a tree take turns, or each would drop the other's pages from the manifest."""
    root.mkdir(parents=True, exist_ok=True)  # One that failed may have taken it away, empty.
    with (
        _locked(root),
        scratch_folder(root / "sitecomb") as scratch,
        contextlib.closing(Folder(root, scratch / "draft")) as folder,
    ):
        yield folder


def _are_alike(path: Path, draft: Path) -> bool:
    """Not `filecmp`, which remembers its verdicts by size and time."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as old, draft.open("rb") as new:
        return all(a == b for a, b in itertools.zip_longest(old, new))
    return False


@contextlib.contextmanager
def _locked(root: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(root, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
