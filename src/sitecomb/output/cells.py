"""Values as the cells of a workbook: each of its own type, and none a formula."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from sitecomb.output.text import as_text, encodable

_CELL_UNITS = 32_767
_CUT_MARK = "… [cut]"
_EXACT_INTEGERS = 10**15
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_DAY = timedelta(days=1)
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


class Cells:
    """Writes each type by its own method: the general `write` would make formulas of text."""

    def __init__(self, book: Any) -> None:
        self._plain = book.formats[0]
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._whole = book.add_format({"num_format": "0"})

    def write(self, sheet: Any, row: int, place: int, value: object) -> None:
        if isinstance(value, str):
            self._write_text(sheet, row, place, value)
        elif isinstance(value, datetime) and _FIRST_TIME <= value <= _LAST_TIME:
            sheet.write_number(row, place, (value - _DAY_ZERO) / _DAY, self._time)
        elif isinstance(value, bool):
            sheet.write_boolean(row, place, value)
        elif isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
            sheet.write_number(row, place, value, self._whole)
        elif isinstance(value, float) and math.isfinite(value):
            sheet.write_number(row, place, value)
        else:
            self._write_text(sheet, row, place, as_text(value))

    def _write_text(self, sheet: Any, row: int, place: int, text: str) -> None:
        text = _fitted(encodable(text))
        if "_x" in text and len(runs := _INSIDE_AN_ESCAPE.split(text)) > 1:
            # _x000D_ is the format's escape for a character, and readers disagree on how to
            # escape the escape. Split between two runs of text, it is plain to all of them.
            sheet.write_rich_string(row, place, self._plain, *runs)
        else:
            sheet.write_string(row, place, text)


def is_linkable(url: object) -> bool:
    is_short = isinstance(url, str) and len(url) <= _LINK_LENGTH and "_x" not in url
    return is_short and bool(_LINKABLE.fullmatch(str(url)))


def _fitted(text: str) -> str:
    """Cut to what a cell holds. Excel counts in UTF-16, where an emoji is two."""
    if len(text) <= _CELL_UNITS // 2:
        return text
    units = text[: _CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _CELL_UNITS:
        return text
    return units[: 2 * (_CELL_UNITS - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK
