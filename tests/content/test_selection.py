import pytest

from sitecomb import extract
from sitecomb.content.document import parse_document
from sitecomb.core.errors import OptionsError
from sitecomb.options.content import ContentOptions

PAGE = """<title>T</title><nav><a href=/menu>Menu</a></nav>
<main><h1>Title</h1><p class=body>The body of the page.<p class=stamp>Seen 7 times</main>
<footer><span>a</span> and <span>b</span><p hidden class=secret>Small print</footer>"""


def fingerprint(html=PAGE, **options):
    return parse_document(html.encode(), "https://e.com/", ContentOptions(**options)).fingerprint


@pytest.mark.parametrize(
    ("select", "content"),
    [
        ("nav", "Menu"),
        ([".body", "h1"], "Title\n\nThe body of the page."),
        (["main", "main p", "main"], "Title\n\nThe body of the page.\n\nSeen 7 times"),
        ("span", "a\n\nb"),
        (["h1", ".secret"], "Title\n\nSmall print"),
    ],
)
@pytest.mark.parametrize("main_content", [True, False])
def test_what_is_selected_is_the_content(select, content, main_content):
    assert extract(PAGE, format="text", select=select, main_content=main_content).content == content


def test_selected_parts_keep_what_their_ancestors_give_them():
    html = """<div class=language-c><p>No<pre>f();</pre></div>
    <table><tr class=x><th>A<th>B<tr><td>1<td>2<tr class=x><td>3<td>4</table>"""
    content = extract(html, select="pre, .x").content
    assert content == "```c\nf();\n```\n\n| A | B |\n| --- | --- |\n| 3 | 4 |"


def test_a_selection_of_nothing_is_empty_and_says_so():
    page = extract(PAGE, select=".missing")
    assert (page.content, page.metadata["selected"]) == ("", 0)
    assert extract(PAGE, select=["span", "footer span"]).metadata["selected"] == 2


def test_drop_wins_and_both_see_the_page_as_served():
    page = extract(PAGE, select="main > *", drop=["h1", "main > :nth-child(2)"])
    assert page.content == "Seen 7 times"
    assert "Seen" not in extract(PAGE, drop=".stamp", main_content=False).content


def test_the_root_can_be_selected_or_dropped():
    assert extract(PAGE, select="html").content == extract(PAGE, main_content=False).content
    assert [extract(PAGE, drop=root).content for root in ("html", "body", "*")] == [""] * 3


def test_links_and_data_come_from_the_whole_page():
    options = {"select": "h1", "drop": "nav", "data": {"menu": "css:nav"}}
    page = extract(PAGE, "https://e.com/", **options)
    assert (page.links, page.data) == (["https://e.com/menu"], {"menu": "Menu"})
    assert (
        parse_document(PAGE.encode(), "https://e.com/", ContentOptions(**options)).links
        == page.links
    )


@pytest.mark.parametrize("options", [{"drop": ".stamp"}, {"select": ".body"}])
def test_what_is_left_out_is_no_change(options):
    assert fingerprint(PAGE.replace("7", "8"), **options) == fingerprint(**options)
    assert fingerprint(PAGE.replace("The body", "A body"), **options) != fingerprint(**options)


def test_the_fingerprint_follows_data_but_no_filter():
    options = {"select": "h1", "data": "seen=css:.stamp"}
    assert fingerprint(PAGE.replace("7", "8"), **options) != fingerprint(**options)
    assert fingerprint(content_filter="bm25", query="absent") == fingerprint()


@pytest.mark.parametrize("name", ["select", "drop"])
@pytest.mark.parametrize("selector", ["", "p,", "a[href", "a[b='c", "p:is(a", "//p", "p::text", 7])
def test_a_bad_selector_is_refused_with_the_options(name, selector):
    with pytest.raises(OptionsError, match=f"^{name} must"):
        ContentOptions(**{name: selector})
