import json

import pytest

from tests.output.writing import NOON, export, export_column, page, read


def test_the_bytes_that_excel_expects():
    record = page(title="緑茶", lastmod=NOON, data={"sku": "007", "price": -9.5, "new": False})
    fields = "title,lastmod,reason,sku,price,new"
    path = export("out.csv", [record], fields=fields, data_columns=list(record.data))
    assert path.read_bytes().decode() == (
        f'\ufeff{fields}\r\n緑茶,2026-05-12T12:30:00Z,,"007",-9.5,false\r\n'
    )


def test_text_comes_back_exactly():
    texts = ['say "tea", twice', "a\r\nb\nc\rd", "a;b", " padded ", "a=b", "чай 🍵", "'quoted"]
    assert export_column("out.csv", texts) == texts


@pytest.mark.parametrize("start", [*"=+-@\t\r\n＝＋－＠", "  =", "\xa0+", "\ufeff="])
def test_no_text_can_run_as_a_formula(start):
    assert export_column("out.csv", [f"{start}SUM(1,2)"]) == [f"'{start}SUM(1,2)"]


def test_nor_can_a_heading():
    assert "'=1" in read(export("out.csv", [page()], data_columns=["=1"]))[0]


def test_control_characters_are_spelled_out():
    assert export_column("out.csv", ["\x00=a\x1b[2J"]) == ["%00=a%1B[2J"]


def test_lists_are_json_and_empty_ones_are_blank():
    several, none = export_column("out.csv", [["a, b", 2], []])
    assert (json.loads(several), none) == (["a, b", 2], "")


def test_a_row_of_one_empty_cell_is_still_a_row():
    assert read(export("out.csv", [page()], fields="reason")) == [{"reason": ""}]
