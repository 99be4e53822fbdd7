import pytest

from sitecomb.content.document import parse_document
from sitecomb.content.sections import link_to
from sitecomb.options.content import ContentOptions


def sections(source, content_type="text/html", **options):
    """Each one's headings, anchors and markdown."""
    options = ContentOptions(main_content=False, **options)
    page = parse_document(source.encode(), "https://a.test/", options, content_type=content_type)
    ends = [each.start for each in page.sections[1:]] + [None]
    return [
        (each.headings, each.anchors, page.content[each.start : end].strip())
        for each, end in zip(page.sections, ends, strict=True)
    ]


@pytest.mark.parametrize(
    ("html", "anchors"),
    [
        ('<h2 id="a">Tea</h2>', ("a",)),
        ('<h2><a name="a"></a>Tea</h2>', ("a",)),
        ('<h2><span id="a">Tea</span></h2>', ("a",)),
        ('<a name="a"><h2>Tea</h2></a>', ("a",)),
        ('<p><a id="a"></a></p>\n<!-- note --><h2>Tea</h2>', ("a",)),
        ('<section id="a"><header><h2>Tea</h2></header><p>Green</section>', ("a",)),
        ('<div id="a"><h2>Tea</h2><p>Green</div>', ("a",)),
        (
            '<section id="s-a"><span id="b"></span><span id="a"></span>'
            '<h2>Tea<a class="headerlink" href="#a">¶</a></h2></section>',
            ("a", "b", "s-a"),
        ),
        ("<h2>Tea</h2>", ()),
        ('<h2>Tea<a class="headerlink" href="#gone">¶</a></h2>', ()),
        ('<h2><svg><path id="icon"/></svg>Tea</h2>', ()),
        ('<div id="advert"></div><h2>Tea</h2>', ()),
        ('<a id="a"></a><p>Green</p><h2>Tea</h2>', ()),
        ('<div id="content"><h1>Tea</h1><p>Green</div>', ()),
        ('<div id="content"><h2>Tea</h2><h2>Coffee</h2></div>', ()),
        ('<h2 id="a">Coffee</h2><h2 id="a">Tea</h2>', ()),
        ('<h2 data-sitecomb-anchors="a">Tea</h2>', ()),
    ],
)
def test_a_heading_has_the_anchors_that_lead_to_it_and_no_others(html, anchors):
    found = {headings: names for headings, names, _ in sections(f"<p>Welcome</p>{html}")}
    assert found["Tea",] == anchors


def test_an_api_entry_is_a_section_that_ends_with_its_list():
    html = """<p>Intro<h1 id="os">os</h1>
        <dl><dt id="Path">class Path</dt><dd><p>A path.
          <dl><dt id="Path.name">name</dt><dd>Its end.</dd><dt>Note</dt><dd>Plain.</dd></dl>
          <p>More on paths.</dd></dl>
        <p>More on os.<h2>Files</h2><p>Last"""
    assert sections(html) == [
        ((), (), "Intro"),
        (("os",), ("os",), "# os"),
        (("os", "class Path"), ("Path",), "**class Path**\n\nA path."),
        (
            ("os", "class Path", "name"),
            ("Path.name",),
            "**name**\n\nIts end.\n\n**Note**\n\nPlain.",
        ),
        (("os", "class Path"), ("Path",), "More on paths."),
        (("os",), ("os",), "More on os."),
        (("os", "Files"), (), "## Files\n\nLast"),
    ]


def test_filtered_content_keeps_the_anchors_of_what_is_left():
    html = '<h2 id="a">Tea</h2><p>Green leaves<h2 id="b">Coffee</h2><p>Roasted beans'
    assert sections(html, content_filter="bm25", query="beans") == [
        (("Coffee",), ("b",), "## Coffee\n\nRoasted beans")
    ]


def test_a_markdown_page_has_sections_and_no_anchors():
    markdown = "# Tea\r\n\r\n```\r\n## Green\r\n```\r\n\r\n## Green\r\nSteamed"
    assert [
        (headings, anchors) for headings, anchors, _ in sections(markdown, "text/markdown")
    ] == [
        (("Tea",), ()),
        (("Tea", "Green"), ()),
    ]


@pytest.mark.parametrize(
    ("url", "anchor", "link"),
    [
        ("https://a.test/x", None, "https://a.test/x"),
        ("https://a.test/x", "page=2", "https://a.test/x#page=2"),
        ("https://a.test/x", "grün (1)", "https://a.test/x#gr%C3%BCn%20%281%29"),
        ("https://a.test/x#listed", "a", "https://a.test/x#a"),
        ("https://a.test/x#listed", None, "https://a.test/x"),
        ("https://a.test/#/x", "a", "https://a.test/#/x"),
    ],
)
def test_a_link_is_the_url_with_the_anchor(url, anchor, link):
    assert link_to(url, anchor) == link
