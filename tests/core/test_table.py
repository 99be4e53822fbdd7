"""The table reader, with columns of the caller's choice."""

import pytest

from sitecomb.core.table import TableReader

HEADINGS = {"old": ["old(url)?", "from"], "new": ["new(url)?", "to"]}


def read(text):
    table, rows = TableReader(HEADINGS, lambda cell: cell.startswith("/")), []
    for line in text.split("\n"):
        row = table.read(line, may_be_header=not rows)
        if row and table.header and not (row.is_header or row.is_comment):
            rows.append(row)
    return table, [*rows, *filter(None, [table.close()])]


@pytest.mark.parametrize("separator", ",;\t|")
def test_finds_the_columns_below_a_title(separator):
    text = 'Moves\n,,\nNote,New URL,Old-URL\n# none yet\n"a\n\nb",/new,/old\n,/y, /x '
    table, rows = read(text.replace(",", separator))
    assert (table.separator, table.header.columns) == (separator, {"old": 2, "new": 1})
    assert [(row.line, row.cells) for row in rows] == [
        (5, ["a\n\nb", "/new", "/old"]),
        (8, ["", "/y", "/x"]),
    ]


def test_a_row_with_data_is_not_a_header():
    assert read("from,/a")[0].header is None


@pytest.mark.parametrize("rest", ["", '\n/c,"/d"', "\n" + "x" * 300_000], ids=len)
def test_a_row_with_a_stray_quote_has_no_cells(rest):
    _, [row] = read(f'from,to\n/a,"/b{rest}')
    assert (row.line, row.cells) == (2, [])
    assert len(row.text) <= 100_000
