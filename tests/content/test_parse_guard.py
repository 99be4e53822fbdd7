import re

import pytest

from sitecomb import extract
from sitecomb.content.html.segment import segment
from sitecomb.content.html.tree import parse
from sitecomb.core import resolver as urls
from sitecomb.core.errors import ExtractError

NAMES = " ".join(f"name{n}" for n in range(300_000))


def test_what_follows_deep_containers_keeps_its_place():
    html = f"<main>{'<div>a' * 5000}{'</div>' * 5000}<h2>End</h2></main>"
    *deep, end = segment(parse(html.encode())).blocks
    assert [block.text for block in deep] == ["a"] * 5000
    assert [box.tag for box in end.box.chain()] == ["h2", "main", "body"]


def test_containers_that_a_cell_closes_are_not_taken_for_deep():
    html = f"<table>{'<tr><td><div>a</td><td>b</td><td>c</td></tr>' * 700}</table><ul><li>End</ul>"
    assert parse(html.encode()).css_first("ul > li").text() == "End"


def test_a_tag_with_too_many_attributes_is_refused():
    with pytest.raises(ExtractError, match="more than 10,000 attributes"):
        extract(f"<p {NAMES}>a")


@pytest.mark.parametrize("start", ["<script>a<b {}</script>", "<!-- <b {} -->", "<p title='{}'>"])
def test_what_only_looks_like_attributes_is_no_cause(start):
    assert extract(start.format(NAMES) + "a").content == "a"


def numbered(pattern, count):
    return "".join(map(pattern.format, range(count)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("html", "cause"),
    [
        (numbered("<p><b id={}>a", 5000), "copied more than 2,000,000 times"),
        (f"<p{numbered(' a{}', 20_000)}>", "more than 10,000 attributes"),
        ("<x><div></x>" * 20_000, "nested too deeply"),
        ("<div><p>" * 40_000, "nested too deeply"),
        ("<table><td>" * 40_000, "nested too deeply"),
        ("<svg>" + "<g></x>" * 40_000, "nested too deeply"),
        (f"<script type=application/ld+json>[{'{},' * 250_001}", "more than 500,000 values"),
        (f"<script type=application/json>[{'{},' * 250_001}", "more than 500,000 values"),
        ("<br a b c d e>" * 400_001, "more than 2,000,000 attributes"),
        ("<b/><svg/>" * 30_000, "nested too deeply"),
        (f"<a href={'a' * 99_999}>" + "<div>a</div>" * 300, "long URLs add up"),
        (f"<base href=//e.com/{'a' * 99_999}/>" + numbered("<a href={}>", 999), "long URLs add up"),
    ],
    ids=lambda value: value[:12],
)
def test_what_would_multiply_is_refused(html, cause, monkeypatch):
    monkeypatch.setattr(urls, "MAX_LONG_URLS", 1_000_000)
    with pytest.raises(ExtractError, match=cause):
        extract(html, "https://e.com/")


def test_a_long_address_does_not_count_against_links_that_leave_it(monkeypatch):
    monkeypatch.setattr(urls, "MAX_LONG_URLS", 50_000)
    html = numbered("<a href=/{0}>a</a><a href=https://f.com/{0}>b</a>", 100)
    assert len(extract(html, f"https://e.com/?{'a' * 2000}").links) == 200


def test_elements_that_are_read_whole_keep_their_text_at_any_depth():
    assert extract("<span class=ln>" * 9000 + "a" * 99_999).content == "a" * 99_999


def test_tabs_inside_each_other_do_not_multiply():
    html = "<u role=tab>" * 100 + "a" * 9999 + "</u>" * 100 + "<p role=tabpanel>b</p>" * 100
    assert extract(html, main_content=False).content.count("a") <= 3 * 9999


@pytest.mark.slow
@pytest.mark.parametrize("table", ["", "<table><td>"])
@pytest.mark.parametrize(
    "row",
    [
        "<p>a",
        "<p><font size=2>a",
        "<li><a href=a>a",
        "<li><p><span>a",
        "<li><div>a</li>",
        "<dt>a<dd>b",
        "<font><p>a</font></p>",
        "<b><i>a</b></i>",
        "<h2>a</h3>",
        "<option>a",
        "<svg><path/></svg>",
        "<div><span>a</div>",
        "<a name=a>a<br>",
    ],
)
def test_sloppy_markup_is_not_refused(table, row):
    assert len(parse(f"{table}{row * 35_000}".encode()).body.text()) == 35_000 * len(
        re.sub("<.*?>", "", row)
    )


@pytest.mark.slow
@pytest.mark.parametrize("row", ["<tr><td><font><p>a<td><b>b", "<tr><th><div>a<td><center>b"])
def test_cells_close_what_is_left_open_in_them(row):
    page = f"<table>{row * 35_000}".encode()
    assert len(parse(page).css("tr")) == 35_000


@pytest.mark.slow
def test_thousands_of_nested_fonts_are_converted():
    assert extract(numbered("<font color=#{}>a<br>", 10_000)).content.count("a") == 10_000
