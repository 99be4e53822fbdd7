import json

import pyarrow.parquet as pq
import pytest

from sitecomb.output import parquet
from tests.output.writing import NOON, export, export_column, page, read


def test_fields_have_the_same_types_whatever_the_rows():
    record = page(status=200, lastmod=NOON, priority=0.5, metadata={"language": "en"})
    path = export("out.parquet", [record])
    (row,) = read(path)
    assert (row["status"], row["lastmod"], row["priority"]) == (200, NOON, 0.5)
    assert json.loads(row["metadata"]) == {"language": "en"}
    assert pq.read_schema(path) == pq.read_schema(export("empty.parquet", []))


@pytest.mark.parametrize(
    ("values", "arrow_type", "read_back"),
    [
        ([None, 1, 2**62], "int64", None),
        ([1, None, 9.5], "double", None),
        ([True, None, False], "bool", None),
        (["007", "8"], "string", None),
        ([None], "string", None),
        ([1, 9.5, "call us", True, None], "string", ["1", "9.5", "call us", "true", None]),
        ([0.5, 2**53 + 1], "string", ["0.5", "9007199254740993"]),
        ([1, 2**70], "string", ["1", "1180591620717411303424"]),
        ([9.5, None, [1, 2.5], []], "list<element: double>", [[9.5], None, [1, 2.5], []]),
        (["a", [1, None]], "list<element: string>", [["a"], ["1", None]]),
    ],
)
def test_a_data_column_takes_a_type_that_fits_its_last_value_too(
    values, arrow_type, read_back, monkeypatch
):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 1)
    assert export_column("out.parquet", values) == (read_back or values)
    assert str(pq.read_schema("out.parquet").field("value").type) == arrow_type


def test_large_pages_make_smaller_row_groups():
    path = export("out.parquet", [page(content="tea " * 2**20)] * 6)
    assert pq.read_metadata(path).num_row_groups == 2
