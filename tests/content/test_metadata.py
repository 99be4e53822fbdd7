import json

import pytest

from sitecomb import extract


def json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_reads_the_head():
    html = """<html lang=en-GB><title> A\n title </title><link rel=canonical href=/a>
    <meta name=Description content="About it"><meta name=author content=Ann>
    <meta property=article:published_time content=2024-05-01>
    <meta property=article:modified_time content=2024-06-01T10:00:00Z>
    <meta name=robots content="NoIndex, max-snippet:5"><meta property=og:type content=article>"""
    assert extract(html, "https://e.com/b").metadata == {
        "title": "A title",
        "headline": "A title",
        "description": "About it",
        "language": "en-GB",
        "canonical": "https://e.com/a",
        "author": "Ann",
        "published": "2024-05-01",
        "modified": "2024-06-01T10:00:00Z",
        "robots": ["noindex", "max-snippet:5"],
        "open_graph": {"type": "article"},
    }


def test_reads_authors_and_dates_from_a_graph():
    graph = {
        "@graph": [
            {"@type": "Review", "author": "Not this", "datePublished": "1999"},
            {"@type": "Article", "author": [{"@id": "#ann"}, "Bo"], "datePublished": "2024-05-01"},
            {"@type": "Person", "@id": "#ann", "name": "Ann"},
        ]
    }
    assert extract(json_ld(json.dumps(graph))).metadata == {
        "author": "Ann, Bo",
        "published": "2024-05-01",
        "json_ld": [graph],
    }


def test_untidy_json_ld_is_read_and_damaged_json_ld_is_skipped():
    blocks = ['//<![CDATA[\n{"a": "b\nc"}; //]]>', '{"a": ', "[" * 5000, "7", '[{"d": 1}, 2]']
    assert extract("".join(map(json_ld, blocks))).metadata == {"json_ld": [{"a": "b\nc"}, {"d": 1}]}


def test_json_ld_is_safe_to_store():
    block = r'{"\u0000": ["\ud800", NaN, 1e999, 99999999999999999999], "@type": {}, "author": [7]}'
    [stored] = extract(json_ld(block)).metadata["json_ld"]
    assert stored["\ufffd"] == ["\ufffd", None, None, "99999999999999999999"]


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>A</title><meta property=og:title content=B><h1>C</h1>", "A"),
        ("<meta property=og:title content=B><h1>C</h1>", "B"),
        ("<svg><title>Icon</title></svg><h1>C</h1>", "C"),
        ("<p>Words", ""),
    ],
)
def test_title(html, title):
    assert extract(html).title == title


def test_a_button_or_a_job_title_is_no_part_of_a_name():
    button = "<h1>Frost</h1><div class=author><span>Folgen</span></div><p>Die Bohnen sind hin."
    assert "author" not in extract(button).metadata
    assert extract("<meta name=author content='김민지 기자'>").metadata["author"] == "김민지"
