"""Excel workbooks, written a row at a time. Cells keep their types, and none is a formula."""

import contextlib
import math
import os
import re
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sitecomb.output.columns import OutputColumn, Record, row_of
from sitecomb.output.files import scratch_folder
from sitecomb.output.text import as_text, encodable
from sitecomb.output.writers import Writer

SHEET_ROWS = 1_048_576  # Excel's limit.
# A larger sheet needs Zip64, which some spreadsheets cannot read.
SHEET_BYTES = 2_000_000_000
# Excel allows 65,530 on a sheet, but XlsxWriter holds each in memory to the end.
MAX_LINKS = 20_000

_MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 code units.
_TRUNCATION_MARK = "… [cut]"
_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits.
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_DAY = timedelta(days=1)
# Excel has no dates before 1900, and wrongly treats that year as a leap year.
_FIRST_TIME = datetime(1900, 3, 1, tzinfo=UTC)
_LAST_TIME = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
# One link that Excel cannot parse makes it call the whole workbook damaged.
_LINKABLE = re.compile(
    r"https?://[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*(?::[1-5]?\d{1,4})?"
    r"(?:/(?:[\w./~?=&+,:;@-]|%[0-9A-Fa-f]{2})*)?",
    re.ASCII,
)
_MAX_LINK_LENGTH = 2079  # Excel's limit.
_INSIDE_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4})")
_WIDE = ("url", "title", "content", "snippet", "diff", "sitemap")


class ExcelWriter(Writer):
    """Records as one table in a workbook."""

    def __init__(
        self, stream: BinaryIO, columns: Sequence[OutputColumn], *, title: str, beside: Path
    ) -> None:
        self.columns = columns
        self.book = Workbook(stream, beside)
        self.book.add_table(title, [(column.name, column_width(column)) for column in columns])

    def write(self, record: Record) -> None:
        self.book.add_row(row_of(record, self.columns))

    def finish(self) -> None:
        self.book.finish()

    def close(self) -> None:
        self.book.close()


def column_width(column: OutputColumn) -> int:
    if column.name in _WIDE:
        return 50
    return max(20 if column.type in ("time", "unknown") else 12, len(column.name) + 4)


class Workbook:
    """A series of tables, each with a frozen header and filters, on as many sheets as it needs."""

    def __init__(self, stream: BinaryIO, beside: Path | None = None) -> None:
        """The rows wait in scratch files: `beside` that path, or in the temporary folder."""
        self._stream = _DetachableStream(stream)
        self._links_left = MAX_LINKS
        self._cleanup = contextlib.ExitStack()
        scratch = self._cleanup.enter_context(
            scratch_folder(beside or Path(tempfile.gettempdir(), "sitecomb"))
        )
        self._book = xlsxwriter.Workbook(
            self._stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        )
        self._cells = _CellWriter(self._book)
        self._heading = self._book.add_format({"bold": True})
        self._sheet: Any = None
        self._columns: Sequence[tuple[str, int]] = ()
        self._title, self._sheets, self._row = "", 0, 0
        self._frozen_columns = 0

    def add_table(
        self, title: str, columns: Sequence[tuple[str, int]], *, frozen_columns: int = 0
    ) -> None:
        """`columns` are headings and widths. The URLs under the heading `url` become links."""
        self._end_sheet()
        self._title, self._columns, self._sheets = title, columns, 0
        self._frozen_columns = frozen_columns
        self._begin_sheet()

    def add_row(self, values: Sequence[Any]) -> None:
        size = os.fstat(self._sheet.row_data_fh.fileno()).st_size
        if self._row + 1 == SHEET_ROWS or size > SHEET_BYTES:
            self._end_sheet()
            self._begin_sheet()
        self._row += 1
        for index, value in enumerate(values):
            if self._links_left and self._columns[index][0] == "url" and is_linkable(value):
                self._links_left -= 1
                self._sheet.write_url(self._row, index, value, string=value)
            elif value or value == 0:
                self._cells.write(self._sheet, self._row, index, value)

    def finish(self) -> None:
        self._end_sheet()
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def close(self) -> None:
        self._stream.is_open = False
        for sheet in self._book.worksheets():
            with contextlib.suppress(OSError):
                sheet.row_data_fh.close()
        self._cleanup.close()

    def _begin_sheet(self) -> None:
        self._sheets += 1
        name = self._title if self._sheets == 1 else f"{self._title} {self._sheets}"
        self._sheet, self._row = self._book.add_worksheet(name), 0
        self._sheet.freeze_panes(1, self._frozen_columns)
        for index, (heading, width) in enumerate(self._columns):
            self._sheet.set_column(index, index, width)
            self._sheet.write_string(0, index, heading, self._heading)

    def _end_sheet(self) -> None:
        if self._sheet:
            self._sheet.autofilter(0, 0, self._row, len(self._columns) - 1)


class _DetachableStream:
    """A stream that can be told to discard further writes.

    After a failure XlsxWriter abandons its ZipFile, which writes again when it is collected.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.is_open = True

    def write(self, data: bytes) -> int:
        return self._stream.write(data) if self.is_open else len(data)

    def flush(self) -> None:
        if self.is_open:
            self._stream.flush()


class _CellWriter:
    """Writes each type by its own method: the general `write` would make formulas of text."""

    def __init__(self, book: Any) -> None:
        self._plain = book.formats[0]
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._whole = book.add_format({"num_format": "0"})

    def write(self, sheet: Any, row: int, index: int, value: object) -> None:
        if isinstance(value, str):
            self._write_text(sheet, row, index, value)
        elif isinstance(value, datetime) and _FIRST_TIME <= value <= _LAST_TIME:
            sheet.write_number(row, index, (value - _DAY_ZERO) / _DAY, self._time)
        elif isinstance(value, bool):
            sheet.write_boolean(row, index, value)
        elif isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
            sheet.write_number(row, index, value, self._whole)
        elif isinstance(value, float) and math.isfinite(value):
            sheet.write_number(row, index, value)
        else:
            self._write_text(sheet, row, index, as_text(value))

    def _write_text(self, sheet: Any, row: int, index: int, text: str) -> None:
        text = _truncated(encodable(text))
        if "_x" in text and len(runs := _INSIDE_AN_ESCAPE.split(text)) > 1:
            # _x000D_ is the format's escape for a character, and readers disagree on how to
            # escape the escape. Split into two runs of text, it is literal in all of them.
            sheet.write_rich_string(row, index, self._plain, *runs)
        else:
            sheet.write_string(row, index, text)


def is_linkable(url: object) -> bool:
    is_short = isinstance(url, str) and len(url) <= _MAX_LINK_LENGTH and "_x" not in url
    return is_short and bool(_LINKABLE.fullmatch(str(url)))


def _truncated(text: str) -> str:
    """Truncate to what a cell holds. Excel counts in UTF-16, where an emoji is two."""
    if len(text) <= _MAX_CELL_UNITS // 2:
        return text
    units = text[: _MAX_CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _MAX_CELL_UNITS:
        return text
    return (
        units[: 2 * (_MAX_CELL_UNITS - len(_TRUNCATION_MARK))].decode("utf-16-le", "ignore")
        + _TRUNCATION_MARK
    )
