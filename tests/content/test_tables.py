import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.content.reading import fences, markdown, read_back


def rows(html):
    tree = LexborHTMLParser(read_back(f"<table>{html}</table>"))
    return [[cell.inner_html for cell in row.iter()] for row in tree.css("tr")]


def test_cells_keep_their_pipes_styles_and_lines():
    html = "<tr><th>A<th>B<tr><td>a|b<td><code>c|d</code><tr><td><p>e<p><b>f</b><td>g\\"
    assert rows(html) == [
        ["A", "B"],
        ["a|b", "<code>c|d</code>"],
        ["e<br><strong>f</strong>", "g\\"],
    ]


def test_spans_keep_columns_in_line():
    html = "<tr><th colspan=2>A<th>B<tr><td rowspan=2>a<td>b<td rowspan=9>c<tr><td>d"
    assert rows(html) == [["A", "", "B"], ["a", "b", "c"], ["a", "d", "c"]]


def test_empty_and_missing_cells_keep_their_place():
    html = "<tr><td><th>A<th>B<tr><td>a<td><td>b<tr><td>c<tr><td colspan=99>d"
    assert rows(html) == [["", "A", "B"], ["a", "", "b"], ["c", "", ""], ["d", "", ""]]


def test_data_is_not_made_a_header():
    assert rows("<tr><th>a<td>b<tr><th>c<td>d") == [["", ""], ["a", "b"], ["c", "d"]]


def test_the_caption_comes_first():
    html = "<table><caption>Sizes</caption><tr><th>A<th>B<tr><td>a<td>b</table>"
    assert markdown(html) == "Sizes\n\n| A | B |\n| --- | --- |\n| a | b |"


@pytest.mark.parametrize(
    "html",
    [
        "<table role=presentation><tr><td>a<td><tr><td>b<td></table>",
        "<table><tr><td>a<td>b</table>",
        "<table><tr><td>a<tr><td>b</table>",
        "<table><tr><td>a<td><tr><td><table><tr><td>b</table><td></table>",
    ],
)
def test_layout_tables_are_unwrapped(html):
    assert markdown(html) == "a\n\nb"


def test_data_inside_a_layout_table_is_a_table():
    inner = "<table><tr><th>A<th>B<tr><td>a<td>b</table>"
    assert rows(f"<tr><td>x<td>{inner}<tr><td>y<td>z") == [["A", "B"], ["a", "b"]]


def test_code_in_a_cell_stays_exact():
    assert fences("<table><tr><th>A<th>B<tr><td>a<td><pre>b\n  c</pre></table>") == [("", "b\n  c")]


def test_vast_spans_make_no_vast_grid():
    html = "<table>" + "<tr><th colspan=900 rowspan=900>a<td>b" * 50
    assert len(markdown(html)) < len(html)
