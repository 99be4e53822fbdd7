"""Files that appear whole or not at all."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sitecomb.core.errors import OutputError


@contextlib.contextmanager
def writing_to(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, which is no fault.
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from error


class AtomicFile:
    """Written beside its path, and renamed on `commit`. Opened at once, so that it fails early."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.target: Path | None = None
        """The file that will be replaced, with links followed. None for a pipe or a device."""
        self._draft: Path | None = None
        with writing_to(self.path):
            # A pipe or a device cannot be replaced, and a folder will refuse to open.
            if not self.path.exists() or self.path.is_file():
                self.target = self.path.resolve()
                _sweep_drafts(self.target)
                self._draft = self.target.with_name(f".{self.target.name}.{os.getpid()}.part")
            self.stream: BinaryIO = (self._draft or self.path).open("wb")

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
        if self._draft:
            self._draft.unlink(missing_ok=True)


@contextlib.contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A folder that goes when the block ends, or after a kill, with the drafts of `beside`."""
    _sweep_drafts(beside)
    folder = beside.with_name(f".{beside.name}.scratch.{os.getpid()}.part")
    _discard(folder)  # In a container, the killed run had our process id.
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        _discard(folder)


def _sweep_drafts(target: Path) -> None:
    """Delete the drafts that killed processes left."""
    pattern = re.compile(rf"\.{re.escape(target.name)}\.(?:.*\.)?(\d+)\.part")
    # Not `glob`, which holds the names of the whole folder.
    with contextlib.suppress(OSError), os.scandir(target.parent) as entries:
        for entry in entries:
            if (draft := pattern.fullmatch(entry.name)) and not _is_running(int(draft[1])):
                _discard(Path(entry))


def _discard(draft: Path) -> None:
    with contextlib.suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def _is_running(process: int) -> bool:
    if os.name == "nt":
        return False  # Windows itself refuses to delete a file that is open.
    try:
        os.kill(process, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
