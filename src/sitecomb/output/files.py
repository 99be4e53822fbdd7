"""Atomic files, which appear whole or not at all, and the drafts that they are written in."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from sitecomb.core.errors import OutputError


@contextlib.contextmanager
def writing_to(name: object) -> Iterator[None]:
    """Turn an OSError into an OutputError that names the destination."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader closed the pipe, as `head` does. That is not an error.
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from error


class AtomicFile:
    """Written beside its path, and renamed on `commit`. Opened at once, so that it fails early."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.target: Path | None = None
        """The file that will be replaced, with links followed. None for a pipe or a device."""
        self._draft: Path | None = None
        with writing_to(self.path), contextlib.ExitStack() as cleanup:
            # A pipe or a device cannot be replaced, and a folder will refuse to open.
            if not self.path.exists() or self.path.is_file():
                self.target = self.path.resolve()
                self._draft = cleanup.enter_context(_draft_of(self.target, Path.touch))
            self.stream: BinaryIO = (self._draft or self.path).open("wb")
            self._cleanup = cleanup.pop_all()

    def commit(self) -> None:
        with writing_to(self.path):
            self.stream.flush()
            if self._draft and self.target:
                os.fsync(self.stream.fileno())
                self.stream.close()
                if self.target.exists():
                    shutil.copymode(self.target, self._draft)
                self._draft.replace(self.target)

    def close(self) -> None:
        """Discard whatever has not been committed."""
        with contextlib.suppress(OSError):
            self.stream.close()
        self._cleanup.close()


def scratch_folder(beside: Path) -> contextlib.AbstractContextManager[Path]:
    """A private folder. If the process is killed, the next draft of `beside` deletes it."""
    return _draft_of(beside, lambda folder: folder.mkdir(mode=0o700))


@contextlib.contextmanager
def _draft_of(target: Path, create: Callable[[Path], None]) -> Iterator[Path]:
    """A new hidden file or folder beside `target`, which is deleted when the block ends.

    Its name is random, and a lock shows that it is in use. A process id could do neither job:
    threads share one, and containers that share a folder cannot see each other's.
    """
    _delete_abandoned_drafts(target)
    while True:
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
        create(draft)
        with contextlib.ExitStack() as stack:
            stack.callback(_delete, draft)
            # Until it is locked, another run may take it for abandoned and delete it.
            with contextlib.suppress(FileNotFoundError):
                stack.enter_context(locked(draft))
            if draft.exists():
                yield draft
                return


@contextlib.contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Lock a file or folder against other threads and processes. Yields whether it was locked."""
    if sys.platform == "win32":
        yield path.is_file()  # No flock here, but Windows refuses to delete a file that is open.
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        acquired = False
        with contextlib.suppress(OSError):  # It is held, or this file system has no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            acquired = True
        yield acquired
    finally:
        os.close(descriptor)


def _delete_abandoned_drafts(target: Path) -> None:
    pattern = re.compile(rf"\.{re.escape(target.name)}\.[0-9a-f]+\.part")
    # Not `glob`, which holds the names of the whole folder in memory.
    with contextlib.suppress(OSError), os.scandir(target.parent) as entries:
        for draft in (Path(entry) for entry in entries if pattern.fullmatch(entry.name)):
            with contextlib.suppress(OSError), locked(draft, wait=False) as is_abandoned:
                if is_abandoned:
                    _delete(draft)


def _delete(draft: Path) -> None:
    with contextlib.suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()
