"""Files that appear whole or not at all."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sitecomb.errors import OutputError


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
        self._draft: Path | None = None
        with writing_to(self.path):
            # A pipe or a device cannot be replaced, and a folder will refuse to open.
            if not self.path.exists() or self.path.is_file():
                self._target = self.path.resolve()
                _sweep_drafts(self._target)
                self._draft = self._target.with_name(f".{self._target.name}.{os.getpid()}.part")
            self.stream: BinaryIO = (self._draft or self.path).open("wb")

    def commit(self) -> None:
        with writing_to(self.path):
            self.stream.flush()
            if self._draft:
                os.fsync(self.stream.fileno())
                self.stream.close()
                if self._target.exists():
                    shutil.copymode(self._target, self._draft)
                self._draft.replace(self._target)

    def close(self) -> None:
        """Discard whatever has not been committed."""
        with contextlib.suppress(OSError):
            self.stream.close()
        if self._draft:
            self._draft.unlink(missing_ok=True)


def _sweep_drafts(target: Path) -> None:
    """Delete the drafts that killed processes left."""
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
        process = draft.suffixes[-2].lstrip(".")
        if process.isdecimal() and not _is_running(int(process)):
            with contextlib.suppress(OSError):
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
