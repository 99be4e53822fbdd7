import pytest

from tests.content.reading import fences, markdown


def text(html, **options):
    return markdown(html, format="text", **options)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<span>May 2, 2027</span><span>5 min</span>", "May 2, 2027 5 min"),
        ("<span class=a><b>4.4</b></span><!----><span>159</span>", "4.4 159"),
        ("<strong>2027</strong><em>14 March</em>", "2027 14 March"),
        ("<p>Show 2027<time>14 March</time>", "Show 2027 14 March"),
        ("<p><span class=count>3</span>14 March", "3 14 March"),
        ("<span>Seed Swap</span><span>March</span>", "Seed Swap March"),
        ("<span>Mug</span><span>$5</span><span>20% off</span>", "Mug $5 20% off"),
        ("<span>in stock</span><span class=block>ships today</span>", "in stock ships today"),
        ("<div class='flex gap-2'><span>red</span><span>green</span></div>", "red green"),
        ("<li><span class=key>plots</span><span class=value>sixty</span>", "plots sixty"),
        ("<a href=/a>The rules</a><a href=/a>Download</a>", "The rules Download"),
        ("<span>$</span><span>34</span><span class=price__cents>50</span>", "$34.50"),
        ("<span>€1.299</span><span style='vertical-align:top'>95</span>", "€1.299,95"),
        ("$549<sup>99</sup> or 12<sup>50</sup> €", "$549.99 or 12.50 €"),
    ],
)
def test_fields_that_touch_are_kept_apart(html, expected):
    assert text(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<span>1</span><span>,000</span> or <span>34.</span><span>50</span>", "1,000 or 34.50"),
        ("<p><span class=c1>In 20</span><span class=c2>24</span>", "In 2024"),
        ("<p><span style=color:red>NA</span><span>SA</span>", "NASA"),
        ("<span class=digit>4</span><span class=digit>2</span>", "42"),
        ("20<!-- -->24 and <b>19</b>99", "2024 and 1999"),
        ("<span class=dropcap>T</span><span>HE END</span>", "THE END"),
        ("<span>water</span><span>ing</span> <span>25</span><span>kg</span>", "watering 25kg"),
        ("<span>水を</span><span>まく</span>", "水をまく"),
        ("<code><span>get</span><span>Name</span></code>", "getName"),
        ("Klein&shy;garten", "Kleingarten"),
    ],
)
def test_a_word_or_number_in_pieces_stays_whole(html, expected):
    assert text(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<b>10</b><sup>−6</sup>, 4 m<sup>2</sup>, 2<sup>n+1</sup>", "10^−6, 4 m^2, 2^(n+1)"),
        ("the 1<sup>st</sup> Hoe<sup>®</sup>, H<sub>2</sub>O", "the 1st Hoe®, H2O"),
        ("101<sub>2</sub> and 1<sup>1</sup>/<sub>2</sub>", "101_2 and 1 1/2"),
        ("in 2016.<sup>12</sup> Then", "in 2016.[12] Then"),
        ("in 2016<sup class=footnote>1,2</sup>", "in 2016[1,2]"),
        ("in 2016<sup><a href=#n1>1</a>,<a href=#n2>2</a></sup>", "in 2016[1][2]"),
        ("in 2016<a href=#n1><sup>1</sup></a>", "in 2016[1]"),
        ("in 2016<a href=#n1 role=doc-noteref>1</a>", "in 2016[1]"),
        ("in 2016<a href=#n1>1</a>, 10<span class=sup>3</span>", "in 2016[1], 10^3"),
        ("in 2016<sup class=reference><a href=#n1>[1]</a></sup>", "in 2016[1]"),
        ("<ol><li>A note. <a href=#ref1>↩︎</a></ol>", "A note."),
        ("<aside role=doc-footnote><span class=label>[1]</span><p>A note.", "[1] A note."),
        ("Dig<span class=sidenote>Not in frost.</span> now", "Dig (Not in frost.) now"),
    ],
)
def test_raised_text_changes_no_number(html, expected):
    assert text(html, main_content=False) == expected


def test_a_footnote_mark_keeps_its_link():
    assert markdown("<p>So.<sup><a href=/n#1>1</a></sup>") == r"So.[\[1\]](https://example.com/n#1)"


@pytest.mark.parametrize(
    "term",
    [
        "<span>mulch<span role=tooltip>Straw</span></span>",
        "<span class=tooltip>mulch<span class=tooltiptext>Straw</span></span>",
        "<span class=Term_tooltip__8V><span class=Term_tooltipBubble__mu>Straw</span>mulch</span>",
        "<span class=glossary-term>mulch<span class=tooltip>Straw</span></span>",
        "<button popovertarget=a>mulch</button><span popover id=a>Straw</span>",
        "<span aria-describedby=a>mulch</span><span id=a>Straw</span>",
        "<span class=tooltip title=Straw>mulch</span>",
        "<span role=tooltip>mulch<span class=tooltip-content>Straw</span></span>",
    ],
)
def test_a_term_stays_and_its_tooltip_goes(term):
    assert text(f"<p>Spread {term} now.") == "Spread mulch now."


def test_a_selected_tooltip_is_content():
    assert text("<p>mulch<span role=tooltip>Straw</span>", select="[role=tooltip]") == "Straw"


def masked(plain, tag="a"):
    digits = bytes([90, *(byte ^ 90 for byte in plain.encode())]).hex()
    return f'<{tag} class="__cf_email__" data-cfemail="{digits}">[email&#160;protected]</{tag}>'


@pytest.mark.parametrize("tag", ["a", "span"])
def test_cloudflares_mask_is_lifted_in_code(tag):
    mask = masked("git@example.com", tag)
    assert fences(f"<pre>ssh <span>{mask}</span></pre>") == [("", "ssh git@example.com")]
    assert markdown(f"<p>Run <code>ssh {mask}</code>") == "Run `ssh git@example.com`"


def test_code_loses_the_link_around_a_mask():
    link = f"<a href='/cdn-cgi/l/email-protection#5a'>{masked('hose@4.2.1', 'span')}</a>"
    assert markdown(f"<p>Run <code>npm i {link}</code>") == "Run `npm i hose@4.2.1`"


def test_in_prose_only_an_address_stays_masked():
    html = f"<p>Ask {masked('ada@example.com')} about {masked('hose@4.2.1')}"
    assert text(html) == "Ask [email protected] about hose@4.2.1"


@pytest.mark.parametrize("digits", ["", "5", "zz", "00ff"])
def test_a_broken_mask_is_left(digits):
    assert fences(f"<pre><a data-cfemail='{digits}'>[email]</a></pre>") == [("", "[email]")]
