"""A body that is kept in memory while it is small, and then in a temporary file."""

import tempfile
from typing import Self

from sitecomb.errors import unusable_temporary_folder


class Spool:
    def __init__(self, held_in_memory: int) -> None:
        self.size = 0
        self._file = tempfile.SpooledTemporaryFile(held_in_memory)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def clear(self) -> None:
        self._file.truncate(0)
        self.size = 0

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def write(self, chunk: bytes) -> None:
        try:
            self._file.seek(self.size)
            self.size += self._file.write(chunk)
        except OSError as error:
            raise unusable_temporary_folder(error.strerror) from error
