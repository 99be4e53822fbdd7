"""Choosing where records go, and in which format."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sitecomb.core.errors import OptionsError
from sitecomb.core.extras import install_line
from sitecomb.core.messages import Message
from sitecomb.core.records import Timeline
from sitecomb.options.output import FILE_TYPES, OutputOptions
from sitecomb.output.columns import AvailableColumns, Kind, OutputColumn
from sitecomb.output.csv import CsvWriter
from sitecomb.output.files import AtomicFile, writing_to
from sitecomb.output.writers import Item, JsonArrayWriter, JsonLinesWriter, TextWriter, Writer

if TYPE_CHECKING:
    from sitecomb.output.tree import TreeReader, TreeWriter

_PLAIN_WRITERS: dict[str, type[JsonLinesWriter | JsonArrayWriter | TextWriter]] = {
    "jsonl": JsonLinesWriter,
    "json": JsonArrayWriter,
    "txt": TextWriter,
}
_SHEET_TITLES = {
    "url": "URLs",
    "page": "Pages",
    "hit": "Results",
    "version": "Versions",
    "run": "Runs",
    "chunk": "Chunks",
}


class Output:
    """An open destination for records. Any thread may call it, but only one at a time."""

    def __init__(
        self,
        writer: Writer,
        name: object,
        stream: BinaryIO | None = None,
        file: AtomicFile | None = None,
        tree: "TreeReader | None" = None,
    ) -> None:
        self.tree = tree
        """The pages that it holds from earlier runs, if it is a markdown tree."""
        self._writer = writer
        self._name = name
        self._stream = stream
        self._file = file

    @property
    def is_atomic(self) -> bool:
        """Whether nothing appears until `commit`."""
        return bool(self.tree or (self._file and self._file.target))

    def write(self, items: Iterable[Item]) -> int:
        """Write a batch, and count it. A reader at the other end of a pipe gets it at once."""
        count, write, record_of = 0, self._writer.write, self._writer.record_of
        with writing_to(self._name):
            for item in items:
                write(record_of(item))
                count += 1
            self._flush()
        return count

    def write_by_date(
        self, dates: Callable[[], Sequence[date]], read: Callable[[], Iterable[Timeline]]
    ) -> None:
        """If it is a workbook, add a sheet of pages by date for each data column."""
        from sitecomb.output.by_date import add_sheets_by_date
        from sitecomb.output.xlsx import ExcelWriter

        if isinstance(self._writer, ExcelWriter):
            with writing_to(self._name):
                add_sheets_by_date(self._writer.book, self._writer.columns, dates(), read)

    def commit(self) -> None:
        """Make the file appear. Without this, an earlier file of that name stays as it was."""
        with writing_to(self._name):
            self._writer.finish()
            self._flush()
        if self._file:
            self._file.commit()

    def _flush(self) -> None:
        if self._stream:
            self._stream.flush()


@contextlib.contextmanager
def open_output(
    options: OutputOptions,
    *,
    default_type: str,
    kind: Kind = "url",
    data_columns: Sequence[str] = (),
    input_columns: Sequence[str] = (),
    extra_fields: Sequence[str] = (),
) -> Iterator[Output]:
    """Open the destination. A bad path, format or field fails here, before any work is done.

    `data_columns` and `input_columns` name the keys of a page's `data` and `input`.
    `extra_fields` names any text fields that the records have besides those of their `kind`.
    """
    path = None if options.output == "-" else options.output
    output_type = _choose_type(path, options.output_type, default_type)
    if output_type == "tree":
        with contextlib.closing(_open_tree(path, kind, options.fields)) as tree:
            yield Output(tree, path, tree=tree.reader)
        return

    available = AvailableColumns(kind, data_columns, extra_fields, input_columns)
    columns = [available.named(name) for name in options.fields]
    if not columns and output_type not in _PLAIN_WRITERS:
        columns = available.default()
    with contextlib.closing(AtomicFile(path)) if path else contextlib.nullcontext() as file:
        name, stream = (
            (file.path, file.stream) if file else ("to standard output", sys.stdout.buffer)
        )
        with writing_to(name):
            writer = _open_writer(output_type, stream, columns, kind, file.target if file else None)
        with contextlib.closing(writer):
            yield Output(writer, name, stream, file)


def _choose_type(path: str | None, named_type: str | None, default_type: str) -> str:
    if path is None:
        return named_type or default_type
    with writing_to(path):
        is_folder = path.endswith(("/", os.sep)) or Path(path).expanduser().is_dir()
    if is_folder:
        if named_type not in (None, "tree"):
            raise OptionsError(f"{path} is a folder, and {named_type} needs a file")
        return "tree"
    suffix = Path(path).suffix[1:].lower()
    if not named_type and suffix not in FILE_TYPES:
        known = ", ".join(f".{name}" for name in FILE_TYPES)
        raise OptionsError(
            Message(
                "cannot tell how to write {}: end it in {}, or / for a markdown tree",
                path,
                known,
                hint=", or use {output_type}",
            )
        )
    return named_type or suffix


def _open_tree(path: str | None, kind: Kind, fields: Sequence[str]) -> "TreeWriter":
    from sitecomb.output.tree import TreeWriter

    if kind != "page":
        raise OptionsError(
            "a folder means a markdown tree, which holds only pages; name a file, such as out.csv"
        )
    if path is None:
        raise OptionsError(
            Message("a markdown tree needs a folder", hint=", as in {output} pages/")
        )
    if fields:
        raise OptionsError(Message("a markdown tree has no columns for {fields} to choose"))
    with writing_to(path):
        return TreeWriter(Path(path).expanduser())


def _open_writer(
    output_type: str, stream: BinaryIO, columns: list[OutputColumn], kind: Kind, target: Path | None
) -> Writer:
    if output_type in _PLAIN_WRITERS:
        return _PLAIN_WRITERS[output_type](stream, columns)
    if output_type == "csv":
        return CsvWriter(stream, columns)
    if stream.isatty():
        hint = f"; use {{output}} out.{output_type}"
        raise OptionsError(Message("cannot write {} to a terminal", output_type, hint=hint))
    # Scratch files go beside the target where there is one, since the temporary folder may be RAM.
    beside = target or Path(tempfile.gettempdir(), "sitecomb")
    if output_type == "xlsx":
        from sitecomb.output.xlsx import ExcelWriter

        return ExcelWriter(stream, columns, title=_SHEET_TITLES[kind], beside=beside)
    try:
        from sitecomb.output.parquet import ParquetWriter
    except ImportError as error:
        raise OptionsError(f"Parquet needs the parquet extra: {install_line('parquet')}") from error
    return ParquetWriter(stream, columns, beside=beside)
