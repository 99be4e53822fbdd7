"""Excel workbooks, a row at a time."""

import contextlib
import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sitecomb.output.columns import Column, Record, row_of
from sitecomb.output.files import scratch_folder
from sitecomb.output.text import as_text, encodable, is_blank
from sitecomb.output.writer import Writer

SHEET_ROWS = 1_048_576
# Excel allows 65,530 on a sheet, but XlsxWriter holds each in memory to the end.
MAX_LINKS = 20_000

_CELL_UNITS = 32_767
_CUT_MARK = "… [cut]"
_EXACT_INTEGERS = 10**15
# Excel has no dates before 1900, and believes that February of that year had 29 days.
_FIRST_TIME = datetime(1900, 3, 1, tzinfo=UTC)
_LAST_TIME = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
# One link that Excel cannot parse makes it call the whole workbook damaged.
_LINKABLE = re.compile(
    r"https?://[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*(?::[1-5]?\d{1,4})?"
    r"(?:/(?:[\w./~?=&+,:;@-]|%[0-9A-Fa-f]{2})*)?",
    re.ASCII,
)
_LINK_LENGTH = 2079
_INSIDE_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4})")
_WIDE = ("url", "title", "content", "snippet", "diff", "sitemap")


class Xlsx(Writer):
    def __init__(
        self, stream: BinaryIO, columns: Sequence[Column], *, title: str, beside: Path
    ) -> None:
        self._columns = columns
        self._title = title
        self._outlet = _Outlet(stream)
        self._links = 0
        with contextlib.ExitStack() as cleanup:
            scratch = cleanup.enter_context(scratch_folder(beside))
            self._book = xlsxwriter.Workbook(
                self._outlet, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
            )
            self._heading = self._book.add_format({"bold": True})
            self._time = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
            self._whole = self._book.add_format({"num_format": "0"})
            self._begin_sheet()
            self._cleanup = cleanup.pop_all()

    def write(self, record: Record) -> None:
        if self._row + 1 == SHEET_ROWS:
            self._end_sheet()
            self._begin_sheet()
        self._row += 1
        for place, value in enumerate(row_of(record, self._columns)):
            if not is_blank(value):
                self._write_cell(place, value)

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
        number = len(self._book.worksheets()) + 1
        name = self._title if number == 1 else f"{self._title} {number}"
        self._sheet, self._row = self._book.add_worksheet(name), 0
        self._sheet.freeze_panes(1, 0)
        for place, column in enumerate(self._columns):
            self._sheet.set_column(place, place, _width(column))
            self._sheet.write_string(0, place, column.name, self._heading)

    def _end_sheet(self) -> None:
        self._sheet.autofilter(0, 0, self._row, len(self._columns) - 1)

    def _write_cell(self, place: int, value: Any) -> None:
        """Each type by its own method: the general `write` would make formulas of text."""
        sheet, row = self._sheet, self._row
        if isinstance(value, str):
            self._write_text(place, value)
        elif isinstance(value, datetime) and _FIRST_TIME <= value <= _LAST_TIME:
            sheet.write_datetime(row, place, value.astimezone(UTC).replace(tzinfo=None), self._time)
        elif isinstance(value, bool):
            sheet.write_boolean(row, place, value)
        elif isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
            sheet.write_number(row, place, value, self._whole)
        elif isinstance(value, float) and math.isfinite(value):
            sheet.write_number(row, place, value)
        else:
            self._write_text(place, as_text(value))

    def _write_text(self, place: int, text: str) -> None:
        if self._links < MAX_LINKS and self._columns[place].name == "url" and _is_linkable(text):
            self._links += 1
            self._sheet.write_url(self._row, place, text, string=text)
            return
        text = _fitted(encodable(text))
        if "_x" in text and len(runs := _INSIDE_AN_ESCAPE.split(text)) > 1:
            # _x000D_ is the format's escape for a character, and readers disagree on how to
            # escape the escape. Split between two runs of text, it is plain to all of them.
            self._sheet.write_rich_string(self._row, place, self._book.formats[0], *runs)
        else:
            self._sheet.write_string(self._row, place, text)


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


def _width(column: Column) -> int:
    if column.name in _WIDE:
        return 50
    return max(20 if column.type in ("time", "unknown") else 12, len(column.name) + 4)


def _is_linkable(url: str) -> bool:
    return len(url) <= _LINK_LENGTH and "_x" not in url and bool(_LINKABLE.fullmatch(url))


def _fitted(text: str) -> str:
    """Cut to what a cell holds. Excel counts in UTF-16, where an emoji is two."""
    if len(text) <= _CELL_UNITS // 2:
        return text
    units = text[: _CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _CELL_UNITS:
        return text
    return units[: 2 * (_CELL_UNITS - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK
