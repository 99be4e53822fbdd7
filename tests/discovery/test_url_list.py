"""Lists of URLs as people save them."""

import datetime
import gzip
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

import sitecomb
from sitecomb.cli.sitelist import read_sites
from sitecomb.discovery.url_list import UrlList
from tests.support.running import run

A, B = "https://shop.example/p/1", "https://other.example/p?id=2,3"
TABLE = [["SKU", "Name", "URL"], ["007", 'Käse, 27"', A], ["#A12", "Two\nlines", B]]
ROWS = [(url, {"SKU": sku, "Name": name}) for sku, name, url in TABLE[1:]]


def read(content, name="list.csv"):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    listed = UrlList(name, name=None)
    urls = dict.fromkeys(url for site in listed.sites for url in listed.urls(site, "https"))
    good = [row for url in urls for row in listed.rows(url)]
    return good + [(row.fault, row.cells) for row in listed.bad_rows()]


def as_csv(rows, separator=","):
    quoted = (['"' + cell.replace('"', '""') + '"' for cell in row] for row in rows)
    return "".join(separator.join(row) + "\r\n" for row in quoted)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_table(encoding, separator):
    assert read(as_csv(TABLE, separator).encode(encoding)) == ROWS


def test_a_code_page_is_found_late_in_a_long_list():
    text = "url,name\n" + f"{A},tea\n" * 3000 + f"{B.partition('?')[0]},Чайник электрический\n"
    assert read(text.encode("cp1251"))[-1][1] == {"name": "Чайник электрический"}
    assert [each.code for each in UrlList("list.csv", name=None).problems] == ["guessed-encoding"]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (f"{A}\n", {}),
        (f"My products\n# a note\n\n {A} \n", {}),
        (f"007,{A}\n", {"column 1": "007"}),
        (f"Preise;;\nArtikel;Adresse im Shop;\n007;{A};\n", {"Artikel": "007"}),
        (f"Product URL,Image URL\n{A},{A}.jpg\n", {"Image URL": f"{A}.jpg"}),
        (f"url,a,A,\n{A},1,2,3\n", {"a": "1", "column 3": "2", "column 4": "3"}),
        (f"url,sku,note\n{A},1\n", {"sku": "1", "note": ""}),
        (f"sku,url\n# gone,{A}0\n1,{A}\nsku,url\n,\n", {"sku": "1"}),
    ],
)
def test_layouts(text, cells):
    assert read(text) == [(A, cells)]


def test_rows_with_no_url_are_kept():
    assert read(f"Artikel,Seite\n1,offen\n2,{A}\n3,\n") == [
        (A, {"Artikel": "2"}),
        ("line 2: 'offen' is not a URL", {"Artikel": "1"}),
        ("line 4 has nothing in the column of URLs", {"Artikel": "3"}),
    ]


def test_a_tab_in_one_cell_is_not_the_separator():
    rows = read(f"Artikel,Seite,Notiz\n1,{A},a\n2,{A}0,b\n3,{A}1,Siehe\t{A}2\n")
    assert [url for url, _ in rows] == [A, f"{A}0", f"{A}1"]


def test_a_late_cell_that_reads_as_a_heading_is_no_header():
    rows = read(f"Artikel,Seite,Art\n1,{A},a\n2,{A}0,b\n3,,Link\n")
    assert [cells["Artikel"] for _, cells in rows] == ["1", "2", "3"]


@pytest.mark.parametrize("save", [str.encode, lambda text: gzip.compress(text.encode())])
def test_a_sitemap(site, save):
    assert read(save(site.urlset([A, B]))) == [(A, {}), (B, {})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sku,url\n", "lists no URL"),
        (f"<sitemapindex><sitemap><loc>{A}</loc></sitemap></sitemapindex>", "lists sitemaps"),
        ("<!doctype html><html><body>Hello</body></html>", "is no list of URLs"),
        (f"Ours,Theirs\n{A},{A}0\n", "several columns of URLs"),
        (f'url,name\n{A},"open\n{A},shut\n', "line 2 has a stray quote"),
    ],
)
def test_what_cannot_be_read(text, cause):
    with pytest.raises(sitecomb.OptionsError, match=cause):
        read(text)


def test_a_workbook_is_read_wherever_a_list_is():
    workbook(Notes=[["Ask Ann"], ["See", "more"]], Products=TABLE).save("list.xlsx")
    assert read(None, "list.xlsx") == ROWS
    assert read_sites("list.xlsx") == ([A, B], [])
    assert run("parse", "list.xlsx").stdout.split() == [A, B]
    run("audit", "list.xlsx", "-o", "report.json")
    assert json.loads(Path("report.json").read_text())["summary"]["urls"] == 2


def test_a_workbooks_cells_are_read_as_they_are_shown():
    day = datetime.date(2026, 5, 12)
    book = workbook(
        One=[["URL", "SKU", "EAN", "Cost", "Since"], [A, 7, 4006381333931, 0.1 + 0.2, day]]
    )
    book["One"]["B2"].number_format = "00000"
    book.save("list.xlsx")
    cells = {"SKU": "00007", "EAN": "4006381333931", "Cost": "0.3", "Since": "2026-05-12"}
    assert read(None, "list.xlsx") == [(A, cells)]


def test_urls_behind_a_workbooks_text():
    book = workbook(One=[["SKU", "Product"], ["007", "Kettle"]])
    book["One"]["B2"].hyperlink = A
    book.save("list.xlsx")
    assert read(None, "list.xlsx") == [(A, {"SKU": "007", "Product": "Kettle"})]


def test_sheets_are_joined_unless_they_differ_or_are_hidden():
    book = workbook(One=TABLE[:2], Two=TABLE[::2], Old=[["Link"], [f"{A}0"]])
    book.save("list.xlsx")
    with pytest.raises(sitecomb.OptionsError, match="sheets 'One' and 'Old'"):
        read(None, "list.xlsx")
    book["Old"].sheet_state = "hidden"
    book.save("list.xlsx")
    assert read(None, "list.xlsx") == ROWS


def test_an_opendocument_workbook():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [["SKU", "URL"], ["007", A]]
    table = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    with zipfile.ZipFile("list.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="One">{table}</table:table>')
    assert read(None, "list.ods") == [(A, {"SKU": "007"})]
