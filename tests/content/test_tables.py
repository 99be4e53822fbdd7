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


def drawn(*paths):
    return f"<svg>{''.join(f'<path d={path!r}></path>' for path in paths)}</svg>"


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("<svg aria-label=Yes class=icon-check></svg>", "Yes"),
        ("<svg><title>Yes</title></svg>", "Yes"),
        ("<svg aria-labelledby=legend></svg>", "Included"),
        ("<i class='fa fa-check' aria-hidden=true title=Tick></i><i class=sr-only>Yes</i>", "Yes"),
        ("<div><svg></svg><div class=visually-hidden>No</div></div>", "No"),
        ("<span title='Not yet'><i class='fa fa-times'></i></span>", "Not yet"),
        ("<img src='data:,' alt=Yes>", "Yes"),
        ("<img src=/i/3f2a.svg alt=Yes>", "Yes"),
        ("<img src=/i/icon-cross.svg alt=''>", "cross"),
        ("<i class='fa-solid fa-lg fa-2x fa-xmark text-danger'></i>", "xmark"),
        ("<i class='bi bi-check-circle-fill'></i>", "check circle"),
        ("<svg class='lucide lucide-x h-4 w-4'></svg>", "x"),
        ("<svg class=icon><use href='/s.svg#icon-minus'></use></svg>", "minus"),
        ("<svg class=MuiSvgIcon-root data-testid=CheckIcon></svg>", "check"),
        ("<span class=material-icons>check_circle</span>", "check circle"),
        ("<iconify-icon icon=mdi:close></iconify-icon>", "close"),
        ("<span class='mark mark--not-included'></span>", "not included"),
        (drawn("M5 13l4 4L19 7"), "check"),
        (drawn("M6 18L18 6M6 6l12 12"), "cross"),
        (drawn("M2 12a10 10 0 1020 0 10 10 0 10-20 0", "m8 12 3 3 5-6"), "check"),
        (drawn("M4 4h16v16H4z"), ""),
        (drawn("m6 9 6 6 6-6"), ""),
        (drawn("M12 5v14M5 12h14"), ""),
        (drawn("M4 4h16v16H4z", "M10 10h4v4h-4z"), ""),
        ("<img src=/i/3f2a.svg alt='Not included'>", "Not included"),
        ("<span aria-hidden=true>—</span><span class=sr-only>No</span>", "No —"),
        ("<i class='fa fa-check'></i><sup>1</sup>", "check [1]"),
        ("✓", "✓"),
        ("<span class=no-wrap></span><img src=s.gif width=1>", ""),
        ("<span style='display:none'>0042</span>", ""),
        ("<i class='fa fa-check'></i> Daily<span class=sr-only>Yes</span>", "Daily"),
    ],
)
def test_a_cell_with_only_an_icon_has_its_name(cell, name):
    html = f"<tr><th>Feature<th>Plan<tr><td id=legend>Included<td>{cell}"
    assert rows(html)[1] == ["Included", name]


def test_a_picture_in_a_cell_stays_and_an_icon_keeps_its_link():
    html = "<tr><th>A<th>B<tr><td><img src=/a.jpg alt=Hoe><td><a href=/a aria-label=PDF><svg>"
    assert rows(f"{html}</svg></a>")[1] == [
        '<img src="https://example.com/a.jpg" alt="Hoe">',
        '<a href="https://example.com/a">PDF</a>',
    ]


def test_a_grid_of_divs_has_cells_too():
    html = "<div role=row><div role=cell>Tap</div><div role=cell><svg aria-label=Yes></svg></div>"
    assert markdown(html) == "Tap\n\nYes"
