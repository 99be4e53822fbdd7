import random
from html import escape
from urllib.parse import unquote

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.content.reading import PARSER, markdown, read_back


@pytest.mark.parametrize(
    "html",
    [
        "<h1>One</h1><h3>Three <code>x</code></h3><p>Text</p><hr><h6>C #</h6>",
        "<p>a <strong>b <em>c</em></strong> <s>d</s> <code>e</code></p>",
        "<p>un<em>believ</em>able</p>",
        '<p><strong>see <a href="https://e.com/">this</a> now</strong></p>',
        '<p><a href="https://e.com/a_(b)">x <em>y</em></a></p>',
        '<p>Wow!<a href="https://e.com/?a=1&amp;copy;">x</a></p>',
        '<p><a href="https://e.com/"><img src="https://e.com/a.png" alt="A cat"></a></p>',
        "<p><code>a`b</code> <code>`</code> <code>*x* &lt;y&gt;</code></p>",
        "<p>one<br>two</p>",
        "<ul><li>a<ul><li>b<ol><li>c</li></ol></li></ul></li><li>d</li></ul>",
        '<ol start="9"><li>a<ul><li>b</li></ul></li><li>c<ul><li>d</li></ul></li></ol>',
        '<ul><li><p>a</p><ol start="3"><li>b</li></ol></li></ul>',
        "<ul><li><p>a</p><p>b</p></li><li><p>c</p></li></ul>",
        "<ul><li>a</li></ul><ul><li>b</li></ul><ol><li>c</li></ol><ol><li>d</li></ol>",
        "<ul><li><hr></li></ul>",
        "<blockquote><p>a</p><blockquote><p>b</p></blockquote><ul><li>c</li></ul></blockquote>",
    ],
)
def test_plain_html_comes_back_as_it_went_in(html):
    assert read_back(html) == html


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("a<b> b </b>c", "a **b** c"),
        ("<b>a</b><b>b</b><i> </i><b></b>c", "**ab** c"),
        ("<b>Note:</b>text", "Note:text"),
        ("  a \n\t b&nbsp;c ", "a b c"),
        ("a<br> <br>b<br>", "a\n\nb"),
        ("<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"),
        (
            "snake_case, R&amp;D, 2 &lt; 3, C# and $5 - 1.5",
            "snake_case, R&D, 2 < 3, C# and $5 - 1.5",
        ),
        ("10<sup>6</sup> on the 1<sup>st</sup>", "10^6 on the 1st"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>字", "漢字"),
        ("<dl><dt>Term<dd>Meaning<dt>Next<dd>More</dl>", "**Term**\n\nMeaning\n\n**Next**\n\nMore"),
        ("<details><summary>Why?</summary>Because.</details>", "**Why?**\n\nBecause."),
        ("<ul><li>a</li><ul><li>b</li></ul></ul>", "- a\n  - b"),
        ("<ul><li><input type=checkbox disabled checked> done</ul>", "- [x] done"),
        ("<h2><b>Bold</b><br>title</h2>", "## Bold title"),
        ("<my-card><p>a</p></my-card>at <my-time>noon</my-time> today", "a\n\nat noon today"),
    ],
)
def test_writes_what_a_person_would(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    "prose",
    [
        *("# a", "> a", "- a", "+ a", "* a", "1. a", "2) a", "---", "===", "___", "~~~", "```"),
        *("*a* **b** _c_ __d__ ~~e~~", "`a`", "[a](b) ![c](d)", "[a]: b", "<b>a</b> <!-- c -->"),
        *("&amp; &#35;", "a\\", "\\*", "<https://e.com>", "|-|-|", ":-|-:", "-"),
    ],
)
def test_prose_stays_prose(prose):
    html = f"<p>{escape(prose, False)}</p><p>a|b<br>{escape(prose, False)}<br>c</p>"
    assert read_back(html) == html


@pytest.mark.slow
def test_no_mix_of_styles_and_punctuation_leaks_markup():
    rng = random.Random(1)
    pieces = [*'ab1  *_`~[]()!#-.:\\|+="字。', "&lt;", "&gt;", "&amp;", "amp;", "<br>"]
    tags = ["b", "i", "s", "code", "a href=/x", "a href=/y"]

    def inline(depth):
        if depth == 0 or rng.random() < 0.4:
            return "".join(rng.choices(pieces, k=rng.randint(1, 3)))
        tag = rng.choice(tags)
        inside = "".join(inline(depth - 1) for _ in range(rng.randint(1, 3)))
        return f"<{tag}>{inside}</{tag.split()[0]}>"

    def characters(html):
        return "".join(LexborHTMLParser(html).text().split())

    for _ in range(3000):
        html = "<p>" + "".join(inline(3) for _ in range(3))
        assert characters(PARSER.render(markdown(html))) == characters(html), html


@pytest.mark.parametrize(
    "heading",
    [
        'Title<a class="headerlink" href="#t" title="Permalink">¶</a>',
        '<a href="#t">#</a> Title',
        'Title <a href="/docs/page.html#t">🔗</a>',
        '<a class="header-anchor" href="#t">Title</a>',
        'Title<a class="hash-link" href="#t">&#8203;</a>',
        'Title<a class="anchor" href="#t">Link to this section</a>',
        'Title<a href="#t"><svg></svg><span class="sr-only">Section titled Title</span></a>',
    ],
)
def test_headings_lose_their_permalinks(heading):
    assert markdown(f"<h2>{heading}</h2>") == "## Title"


def test_a_section_sign_in_prose_is_no_permalink():
    assert markdown('<p>See <a class=ref href="#s5">§</a> 5', links=False) == "See § 5"


def test_links_and_images_are_absolute_and_honour_base():
    html = '<base href="/v2/"><a href="a b.html">A</a> <img src="../i.png" alt="An [image]">'
    assert read_back(html) == (
        '<p><a href="https://example.com/v2/a%20b.html">A</a> '
        '<img src="https://example.com/i.png" alt="An [image]"></p>'
    )


def test_without_links_their_text_stays():
    assert markdown("<p>a <a href=/x>b <b>c</b></a> d", links=False) == "a b **c** d"


def test_a_link_that_leads_nowhere_is_text():
    html = '<a href="java\nscript:go()">a</a> <a name=x>b</a> <a href="mailto:c@e.com">c</a>'
    assert markdown(html) == "a b [c](mailto:c@e.com)"


def test_a_link_around_blocks_is_given_to_each():
    assert markdown("<a href=//e.com/><h2>A</h2><p>B</p></a>") == (
        "## [A](https://e.com/)\n\n[B](https://e.com/)"
    )


@pytest.mark.parametrize(
    "html",
    [
        '<div class="admonition note"><p class="admonition-title">Note</p><p>Careful.</p></div>',
        '<aside class="callout"><div class="callout-title">Note</div>Careful.</aside>',
        '<div class="note"><h3 class="title">Note</h3><p>Careful.</p></div>',
    ],
)
def test_an_admonition_is_a_quote_under_its_title(html):
    assert markdown(html) in ("> **Note**\n>\n> Careful.", "> ### Note\n>\n> Careful.")


@pytest.mark.parametrize(
    "html",
    [
        """<div role=tablist><button role=tab>pip</button><button role=tab>uv</button></div>
        <div role=tabpanel>one</div><div role=tabpanel hidden>two</div>""",
        """<div class=tabbed-set><input type=radio><div class=tabbed-labels><label>pip</label>
        <label>uv</label></div><div class=tabbed-content><div class=tabbed-block>one</div>
        <div class=tabbed-block>two</div></div></div>""",
        """<p><b>pip</b><div class=tab-pane>one</div>
        <p><b>uv</b><div class=tab-pane style="display: none">two</div>""",
    ],
)
def test_every_pane_follows_its_label(html):
    assert markdown(html) == "**pip**\n\none\n\n**uv**\n\ntwo"


@pytest.mark.parametrize(
    "html",
    [
        """<div class=tabs><input type=radio><label>pip</label><input type=radio><label>uv</label>
        </div><div class=blocks><div class=language-sh>one</div><div class=language-sh>two</div>""",
        """<div class=sd-tab-set><input><label>pip</label><div class=sd-tab-content>one</div>
        <input><label>uv</label><div class=sd-tab-content>two</div></div>""",
        """<ul class="nav nav-tabs"><li><a href=#a>pip</a><li><a href=#b>uv</a></ul>
        <div><div id=a class=tab-pane>one</div><div id=b class=tab-pane>two</div></div>""",
        """<div><div class=CodeTabs-toolbar><button>pip</button><button>uv</button></div></div>
        <div class=panel>one</div><div class=panel hidden>two</div>""",
    ],
)
def test_tabs_with_no_roles_are_paired_by_their_order(html):
    assert markdown(html, main_content=False) == "**pip**\n\none\n\n**uv**\n\ntwo"


def test_the_only_pane_in_the_page_gets_the_label_of_the_chosen_tab():
    html = """<div><button role=tab>pip</button><button role=tab aria-selected=true>uv</button>
    </div><div role=tabpanel>two</div>"""
    assert markdown(html) == "**uv**\n\ntwo"


def test_a_menu_that_looks_like_tabs_labels_nothing():
    html = """<div class=tabs><a href=/a>A</a> <a href=/b>B</a></div>
    <div><div class=content>one</div><div class=content>two</div></div>"""
    assert markdown(html, main_content=False, links=False) == "A B\n\none\n\ntwo"


@pytest.mark.parametrize(
    "html",
    [
        '<div class="warning custom-block"><p class=custom-block-title>Frost<p>Drain it.</div>',
        "<aside class=starlight-aside><p class=starlight-aside__title>Frost<p>Drain it.</aside>",
        "<div class=theme-admonition><div class=admonitionHeading_Gv>Frost</div><p>Drain it.</div>",
    ],
)
def test_the_title_of_any_admonition_is_bold(html):
    assert markdown(html) == "> **Frost**\n>\n> Drain it."


@pytest.mark.parametrize(
    ("prose", "url"),
    [
        ("See {}.", "https://e.com/~a/_b_.html"),
        ("({})", "https://e.com/a_(b)/*c*/d"),
        ("[{}]", "https://e.com/a"),
        ("{}, *too*", "https://e.com/?a[]=1&b"),
        ("见{}。", "https://e.com/~a"),
        ("At {} now", "www.e.com/~a"),
    ],
)
def test_a_bare_url_that_needs_escapes_is_written_as_a_link(prose, url):
    tree = LexborHTMLParser(read_back(escape(prose.format(url))))
    assert tree.text() == prose.format(url)
    assert [unquote(a.attrs["href"]).removeprefix("http://") for a in tree.css("a")] == [url]


def test_other_urls_are_left_as_they_are():
    html = "https://e.com/a_b and <a href=//e.com/~a>https://e.com/~a</a>"
    assert markdown(html) == r"https://e.com/a_b and [https://e.com/\~a](https://e.com/~a)"
