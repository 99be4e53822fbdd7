from types import SimpleNamespace

import pytest

import sitecomb
from sitecomb.core.errors import OptionsError
from tests.output.writing import NOON, SITE, TABLES, entries, export, opened, page, read


@pytest.mark.parametrize("suffix", ["jsonl", "json", *TABLES])
def test_fields_choose_the_columns_and_their_order(suffix):
    metadata = {"description": "Green", "open_graph": {"image:alt": "A cup"}}
    fields = ["sku, url", "metadata.description,sku", "metadata.open_graph.image:alt"]
    record = page("/a", data={"sku": "007"}, metadata=metadata)
    (row,) = read(export(f"out.{suffix}", [record], fields=fields, data_columns=["sku"]))
    assert list(row.items()) == [
        ("sku", "007"),
        ("url", f"{SITE}/a"),
        ("metadata.description", "Green"),
        ("metadata.open_graph.image:alt", "A cup"),
    ]


def test_text_has_tabs_between_fields_and_none_within():
    record = page("/a", title="Tea\tfor\ntwo", lastmod=NOON)
    written = export("out.txt", [record], fields="lastmod,reason,title").read_text()
    assert written == "2026-05-12T12:30:00Z\t\tTea%09for%0Atwo\n"


@pytest.mark.parametrize(("kind", "item"), [("url", next(entries(1))), ("page", page())])
def test_a_table_has_every_field_of_its_records(kind, item):
    (row,) = read(export("out.csv", [item], kind=kind))
    assert list(row) == list(item.as_record())


def test_every_kind_of_metadata_can_be_a_column():
    html = """<html lang=en><title>Tea</title><link rel=canonical href=/a>
    <meta name=robots content=noindex><meta property=og:description content=Green>
    <script type="application/ld+json">
    {"author": "Lu Yu", "datePublished": "0760", "dateModified": "0762"}</script>"""
    metadata = sitecomb.extract(html, SITE).metadata
    fields = [f"metadata.{key}" for key in metadata]
    (row,) = read(export("out.json", [page(metadata=metadata)], fields=fields))
    assert list(row.values()) == list(metadata.values())


@pytest.mark.parametrize("suffix", TABLES)
def test_data_is_spread_into_columns_that_keep_clear_of_the_fields(suffix):
    record = page(data={"sku": "007", "title": "Sencha"})
    (row,) = read(export(f"out.{suffix}", [record], data_columns=["sku", "title"]))
    assert (row["sku"], row["title"], row["data.title"]) == ("007", "Tea", "Sencha")
    assert "data" not in row


def test_json_keeps_data_nested():
    (row,) = read(export("out.jsonl", [page(data={"sku": "007"})], data_columns=["sku"]))
    assert (row["data"], "sku" in row) == ({"sku": "007"}, False)


@pytest.mark.parametrize("suffix", ["jsonl", *TABLES])
def test_hits_and_extra_fields(suffix):
    hit = {"site": SITE, "url": SITE, "title": "Tea", "snippet": "tea", "score": 1.5}
    hit |= {"link": f"{SITE}#tea", "diff": "x"}
    item = SimpleNamespace(as_record=hit.copy)
    (row,) = read(export(f"out.{suffix}", [item], kind="hit", extra_fields=["diff"]))
    assert row | {"score": float(row["score"])} == hit


@pytest.mark.parametrize(
    ("kind", "name", "advice"),
    [
        ("page", "prise", "did you mean price"),
        ("page", "description", "did you mean metadata.description"),
        ("page", "metadata.auther", "did you mean metadata.author"),
        ("page", "URL", "did you mean url"),
        ("url", "content", "choose from url, lastmod"),
    ],
)
def test_an_unknown_field_gets_advice(kind, name, advice):
    with (
        pytest.raises(OptionsError, match=advice),
        opened("out.csv", kind=kind, fields=name, data_columns=["price"]),
    ):
        pass
