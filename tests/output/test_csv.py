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


@pytest.mark.parametrize("before", [";", "\n", "\r\n"])
@pytest.mark.parametrize("formula", ["=1+1", ' "=A1', "-2+cmd|' /C calc'!A0", "+ 1&LEN(A1)"])
def test_no_formula_runs_where_a_spreadsheet_splits_on_semicolons(before, formula):
    assert export_column("out.csv", [f"a{before}{formula};"]) == [f"a{before}'{formula};"]


def test_lists_and_prose_are_not_taken_for_formulas():
    texts = ["Tea:\n\n- Green (mild)\n- [Black](/black)\n- `steep(3)`\n+ More!", "5; -3; @ann"]
    assert export_column("out.csv", texts) == texts


def test_a_heading_cannot_run_as_a_formula():
    assert "'=1" in read(export("out.csv", [page()], data_columns=["=1"]))[0]


def test_control_characters_are_spelled_out():
    assert export_column("out.csv", ["\x00=a\x1b[2J"]) == ["%00=a%1B[2J"]


def test_lists_are_json_and_empty_ones_are_blank():
    several, none = export_column("out.csv", [["a, b", 2], []])
    assert (json.loads(several), none) == (["a, b", 2], "")


def test_a_row_of_one_empty_cell_is_still_a_row():
    assert read(export("out.csv", [page()], fields="reason")) == [{"reason": ""}]
