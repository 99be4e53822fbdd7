"""Choosing where records go, and in which format."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, Protocol

from sitecomb.errors import OptionsError
from sitecomb.options.output import OutputOptions
from sitecomb.output.files import AtomicFile, writing_to
from sitecomb.output.plain import JsonLines, Record, UrlLines

_WRITERS: dict[str, type[JsonLines | UrlLines]] = {"jsonl": JsonLines, "txt": UrlLines}


class Item(Protocol):
    def as_record(self) -> Record: ...


class Output:
    wants_removals = False
    """Whether it holds pages from earlier runs, and so needs to hear of those that have gone."""

    def __init__(self, output_type: str, file: AtomicFile | None) -> None:
        self._file = file
        self._name = file.path if file else "to standard output"
        self._stream = file.stream if file else sys.stdout.buffer
        self._writer = _WRITERS[output_type](self._stream)

    def write(self, items: Iterable[Item]) -> int:
        """Write a batch, and count it. A reader at the other end of a pipe gets it at once."""
        count = 0
        with writing_to(self._name):
            for item in items:
                self._writer.write(item.as_record())
                count += 1
            self._stream.flush()
        return count

    def commit(self) -> None:
        """Make the file appear. Without this, an earlier file of that name stays as it was."""
        if self._file:
            self._file.commit()


@contextlib.contextmanager
def open_output(
    options: OutputOptions,
    *,
    default_type: str,
    kind: Literal["url", "page", "hit"] = "url",
    data_columns: Sequence[str] = (),
    extra_fields: Sequence[str] = (),
) -> Iterator[Output]:
    """Fails here, before any work is done, if the records could not be written."""
    path = None if options.output == "-" else options.output
    output_type = options.output_type or (Path(path).suffix[1:].lower() if path else default_type)
    if output_type not in _WRITERS:
        known = ", ".join(f".{name}" for name in _WRITERS)
        raise OptionsError(
            f"cannot tell how to write {path}: end it in {known}, or use --output-type"
        )
    with contextlib.closing(AtomicFile(path)) if path else contextlib.nullcontext() as file:
        yield Output(output_type, file)
