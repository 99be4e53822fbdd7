import pytest

from sitecomb import extract
from tests.content.reading import URL, markdown


def pending(number, fallback, prefix=""):
    return f'<!--$?--><template id="{prefix}B:{number}"></template>{fallback}<!--/$-->'


def test_segments_go_to_their_places_in_whatever_order_they_come():
    html = f"""<h1>Plots</h1>{pending(0, "<p>Loading</p>")}
    <p>Rent: {pending("a", "unknown")} a year.</p>
    <div hidden id="S:a"><b>$5</b></div>
    <div hidden id="S:0"><p>One</p>{pending(1, "<p>Wait</p>")}<template id="P:2"></template></div>
    <div hidden id="S:2"><p>Three</p></div><div hidden id="S:1"><p>Two</p></div>"""
    assert markdown(html) == "# Plots\n\nOne\n\nTwo\n\nThree\n\nRent: **$5** a year."


def test_rows_and_cells_are_streamed_into_their_table():
    html = f"""<table><tr><th>Plot<th>Rent</tr><tbody>{pending(0, "<tr><td>Loading</tr>")}</table>
    <table hidden><tbody id="S:0"><tr><td>Nine</td>{pending(1, "<td>Loading</td>")}</table>
    <table hidden><tr id="S:1"><td>12</table>"""
    assert markdown(html) == "| Plot | Rent |\n| --- | --- |\n| Nine | 12 |"


def test_a_fallback_goes_with_the_boundaries_inside_it():
    html = (
        f'<body>{pending(0, "a<!--$-->b<!--/$-->c", "app")} end<div hidden id="appS:0">start</div>'
    )
    assert markdown(html) == "start end"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (pending(0, "Never came"), "Never came"),
        (
            '<body><template id="B:0"></template><p>Rest</p><div hidden id="S:0">New</div>',
            "New\n\nRest",
        ),
        (f'<div hidden id="S:0">In {pending(0, "itself")}</div>', "In itself"),
    ],
)
def test_a_broken_stream_loses_nothing(html, expected):
    assert markdown(html) == expected


def test_selectors_see_the_assembled_page():
    html = f'<main>{pending(0, "")}</main><div hidden id="S:0"><p class=price>$5</p></div>'
    page = extract(html, URL, select="main p", data={"price": "css:main .price"})
    assert (page.content, page.data) == ("$5", {"price": 5})


def shadow(inside, children=""):
    return f'<x-box><template shadowrootmode="open">{inside}</template>{children}</x-box>'


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (shadow("<h2><slot name=t></slot></h2><slot></slot>", "b<i slot=t>a</i>"), "## *a*\n\nb"),
        (shadow("<slot>Default</slot>", " "), "Default"),
        (shadow("<slot>Default</slot>", "Given"), "Given"),
        (shadow("<p>Shown</p>", "<p>Has no slot</p>"), "Shown"),
        (shadow("<style>p{}</style>", "<p>Waits for a script</p>"), "Waits for a script"),
        (shadow(shadow("<p>a <slot></slot></p>", "b <slot></slot>"), "c"), "a b c"),
        ("<template><p>Inert</p></template>Text", "Text"),
    ],
)
def test_a_shadow_root_shows_what_a_browser_shows(html, expected):
    assert markdown(html) == expected


def test_links_in_a_shadow_root_are_links_of_the_page():
    assert extract(shadow("<a href=/a>A</a>"), URL).links == ["https://example.com/a"]
