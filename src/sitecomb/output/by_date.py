"""The history's sheets of pages by date: one for each data column."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from sitecomb.core.records import Timeline
from sitecomb.output.columns import OutputColumn, row_of
from sitecomb.output.xlsx import Workbook, column_width

_DATE_WIDTH = 13
_MAX_TITLE_LENGTH = 24  # Excel allows 31, and a number may follow.
_NOT_IN_A_TITLE = re.compile(r"[\[\]:*?/\\'\x00-\x1f\U00010000-\U0010ffff]")


def add_sheets_by_date(
    book: Workbook,
    columns: Sequence[OutputColumn],
    dates: Sequence[date],
    read: Callable[[], Iterable[Timeline]],
) -> None:
    """`columns` are those of the first sheet. The pages are read once for each data column."""
    labels = [OutputColumn("url", "text", "url")]
    labels += [c for c in columns if c.field == "title" or (c.field == "input" and c.keys)]
    headings = [(column.name, column_width(column)) for column in labels]
    headings += [(day.isoformat(), _DATE_WIDTH) for day in dates]
    taken = {"versions", "history"}  # The first sheet's, and one that Excel reserves.
    for name in dict.fromkeys(c.keys[0] for c in columns if c.field == "data" and c.keys):
        title = _NOT_IN_A_TITLE.sub("_", name)[:_MAX_TITLE_LENGTH]
        if title.lower() in taken:
            title = f"{title}~{len(taken)}"
        taken.add(title.lower())
        book.add_table(title, headings, frozen_columns=1)
        for page in read():
            values = [page.data.get(day, {}).get(name) for day in dates]
            if any(value is not None for value in values):
                book.add_row([*row_of(page._asdict(), labels), *values])
