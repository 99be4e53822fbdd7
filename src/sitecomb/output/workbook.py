"""Excel workbooks, a row at a time."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sitecomb.output.cells import Cells, is_linkable
from sitecomb.output.files import scratch_folder

SHEET_ROWS = 1_048_576
# A larger sheet needs Zip64, which some spreadsheets cannot read.
SHEET_BYTES = 2_000_000_000
# Excel allows 65,530 on a sheet, but XlsxWriter holds each in memory to the end.
MAX_LINKS = 20_000


class Workbook:
    """Tables in turn, each with a frozen header and filters, on as many sheets as it needs."""

    def __init__(self, stream: BinaryIO, beside: Path | None = None) -> None:
        """The rows wait in scratch files: `beside` that path, or in the temporary folder."""
        self._outlet = _Outlet(stream)
        self._links_left = MAX_LINKS
        self._cleanup = contextlib.ExitStack()
        scratch = self._cleanup.enter_context(
            scratch_folder(beside or Path(tempfile.gettempdir(), "sitecomb"))
        )
        self._book = xlsxwriter.Workbook(
            self._outlet, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        )
        self._cells = Cells(self._book)
        self._heading = self._book.add_format({"bold": True})
        self._sheet: Any = None
        self._columns: Sequence[tuple[str, int]] = ()
        self._title, self._sheets, self._row = "", 0, 0

    def add_table(self, title: str, columns: Sequence[tuple[str, int]]) -> None:
        """`columns` are headings and widths. The URLs under the heading `url` become links."""
        self._end_sheet()
        self._title, self._columns, self._sheets = title, columns, 0
        self._begin_sheet()

    def add_row(self, values: Sequence[Any]) -> None:
        size = os.fstat(self._sheet.row_data_fh.fileno()).st_size
        if self._row + 1 == SHEET_ROWS or size > SHEET_BYTES:
            self._end_sheet()
            self._begin_sheet()
        self._row += 1
        for place, value in enumerate(values):
            if self._links_left and self._columns[place][0] == "url" and is_linkable(value):
                self._links_left -= 1
                self._sheet.write_url(self._row, place, value, string=value)
            elif value or value == 0:
                self._cells.write(self._sheet, self._row, place, value)

    def finish(self) -> None:
        self._end_sheet()
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def close(self) -> None:
        self._outlet.is_open = False
        for sheet in self._book.worksheets():
            with contextlib.suppress(OSError):
                sheet.row_data_fh.close()
        self._cleanup.close()

    def _begin_sheet(self) -> None:
        self._sheets += 1
        name = self._title if self._sheets == 1 else f"{self._title} {self._sheets}"
        self._sheet, self._row = self._book.add_worksheet(name), 0
        self._sheet.freeze_panes(1, 0)
        for place, (heading, width) in enumerate(self._columns):
            self._sheet.set_column(place, place, width)
            self._sheet.write_string(0, place, heading, self._heading)

    def _end_sheet(self) -> None:
        if self._sheet:
            self._sheet.autofilter(0, 0, self._row, len(self._columns) - 1)


class _Outlet:
    """A stream that can be shut off.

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
