"""Records as one table in an Excel workbook."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from sitecomb.output.columns import Column, Record, row_of
from sitecomb.output.workbook import Workbook
from sitecomb.output.writer import Writer

_WIDE = ("url", "title", "content", "snippet", "diff", "sitemap")


class Xlsx(Writer):
    def __init__(
        self, stream: BinaryIO, columns: Sequence[Column], *, title: str, beside: Path
    ) -> None:
        self._columns = columns
        self._book = Workbook(stream, beside)
        self._book.add_table(title, [(column.name, _width(column)) for column in columns])

    def write(self, record: Record) -> None:
        self._book.add_row(row_of(record, self._columns))

    def finish(self) -> None:
        self._book.finish()

    def close(self) -> None:
        self._book.close()


def _width(column: Column) -> int:
    if column.name in _WIDE:
        return 50
    return max(20 if column.type in ("time", "unknown") else 12, len(column.name) + 4)
