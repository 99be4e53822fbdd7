from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from sitecomb.output import xlsx
from tests.output.writing import NOON, SITE, entries, export, export_column, page, read


def test_each_value_keeps_its_type():
    values = [9.5, 0, -3, True, False, "007", "1e5", "call us", None]
    cells = export_column("out.xlsx", values)
    assert [(type(cell), cell) for cell in cells] == [(type(value), value) for value in values]


def test_what_excel_would_round_or_refuse_becomes_text():
    values = [12345678901234567, float("inf"), [1, "a"]]
    assert export_column("out.xlsx", values) == ["12345678901234567", "inf", '[1,"a"]']


def test_times_are_real_and_in_utc_unless_excel_has_none_so_early():
    tokyo = NOON.astimezone(timezone(timedelta(hours=9)))
    times = [tokyo, datetime(1, 1, 1, tzinfo=UTC), datetime(1900, 2, 28, tzinfo=UTC)]
    rows = read(export("out.xlsx", [page(lastmod=time) for time in times]))
    assert [row["lastmod"] for row in rows] == [
        NOON.replace(tzinfo=None),
        "0001-01-01T00:00:00Z",
        "1900-02-28T00:00:00Z",
    ]


def test_text_is_never_a_formula_or_markup():
    texts = ["=1+1", "{=SUM(A1)}", "#N/A", "<r><t>x</t></r>", "<r>a & b</r>", " a & b\n"]
    texts += ["_x000D_", "a_x0041_x0042_ <b> ", "=_x005F_"]
    path = export("out.xlsx", [page(title=text) for text in texts], fields="title")
    cells = openpyxl.load_workbook(path).active["A"][1:]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", text) for text in texts]


def test_control_characters_take_the_formats_own_escape():
    (cell,) = export_column("out.xlsx", ["a\x00b\x1b\r\uffff"])
    assert unescape(cell) == "a\x00b\x1b\r\uffff"


@pytest.mark.parametrize(("letter", "fitting"), [("a", 32_767), ("🍵", 16_383)])
def test_a_cell_past_the_limit_is_truncated_and_marked(letter, fitting):
    whole, cut = export_column("out.xlsx", [letter * fitting, "b" + letter * (fitting + 1)])
    assert whole == letter * fitting
    assert cut.endswith(f"{letter}… [cut]")
    assert len(cut.encode("utf-16-le")) // 2 in (32_766, 32_767)


@pytest.mark.parametrize(("count", "sizes"), [(6, [3, 3]), (7, [3, 3, 1])])
def test_rows_go_on_to_the_next_sheet_under_a_header_of_its_own(count, sizes, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 4)
    book = openpyxl.load_workbook(export("out.xlsx", entries(count), kind="url"))
    assert book.sheetnames[:2] == ["URLs", "URLs 2"]
    assert [(sheet["A1"].value, sheet.freeze_panes, sheet.auto_filter.ref) for sheet in book] == [
        ("url", "A2", f"A1:I{size + 1}") for size in sizes
    ]
    urls = [cell.value for sheet in book for cell in sheet["A"][1:]]
    assert urls == [entry.loc for entry in entries(count)]


def test_long_rows_go_on_to_the_next_sheet_before_it_outgrows_the_zip_format(monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_BYTES", 100_000)
    pages = [page(f"/{n}", content="tea " * 8000) for n in range(10)]
    book = openpyxl.load_workbook(export("out.xlsx", pages, fields="content,url"))
    links = [cell.hyperlink.target for sheet in book for cell in sheet["B"][1:]]
    assert (book.sheetnames, links) == (["Pages", "Pages 2"], [each.url for each in pages])


def test_columns_go_on_past_z():
    data = {f"n{number}": number for number in range(710)}
    (row,) = read(export("out.xlsx", [page(data=data)], data_columns=list(data)))
    assert data.items() <= row.items()


def test_a_workbook_holds_several_tables():
    with Path("out.xlsx").open("wb") as file, closing(xlsx.Workbook(file)) as book:
        for title in ("Tea", "Cups"):
            book.add_table(title, [("name", 20), ("count", 10)])
            book.add_row([title, 0])
        book.finish()
    assert {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook("out.xlsx")} == {
        title: [("name", "count"), (title, 0)] for title in ("Tea", "Cups")
    }


def test_only_valid_urls_are_links_and_only_so_many(monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_LINKS", 2)
    invalid = ["file:///etc/passwd", f"{SITE}/100%", f"{SITE}/a b", f"{SITE}/{'a' * 2100}"]
    urls = [*invalid, f"{SITE}/a%20b?c=1&d=2", f"{SITE}/b", f"{SITE}/c"]
    sheet = openpyxl.load_workbook(export("out.xlsx", map(page, urls), fields="url")).active
    assert [cell.value for cell in sheet["A"][1:]] == urls
    assert [cell.hyperlink.target for cell in sheet["A"] if cell.hyperlink] == urls[4:6]
