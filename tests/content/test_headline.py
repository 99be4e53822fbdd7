import pytest

from sitecomb import extract

SITE = "<meta property=og:site_name content='Allotment Society'>"


def headline(html, **options):
    return extract(html, "https://plots.example/news/frost", **options).metadata.get("headline")


@pytest.mark.parametrize(
    "html",
    [
        "<title>Frost | News | Allotment Society</title><main><article><h1>Frost</h1>",
        "<title>Ten tips that you must read</title><h1>Frost</h1>",
        "<title>Allotment Society</title><h1><a href=/>Allotment Society</a></h1><h1>Frost</h1>",
        "<title>Frost - The Society</title><header><h1>The Society</h1></header><h1>Frost</h1>",
        "<title>The Society | Frost</title><a href=/>The Society</a><header><h1>Frost</h1>",
        "<title>Frost - Allotment Society</title><div id=header><h1>Allotment Society</h1></div>"
        "<h2>Frost</h2>",
        f"{SITE}<title>Allotment Society: news</title><h1>Allotment Society</h1><h1>Frost</h1>",
        "<h1 class=site-title>Brickfield</h1><nav><h1>Menu</h1></nav><h1>Frost</h1>",
        "<title>Frost</title><h1>News</h1><h2>Frost</h2>",
        "<h1>Frost<a class=headerlink href=#frost>¶</a></h1>",
        "<h1>Frost <a href=#frost>#</a><button>Copy</button></h1>",
        "<h1><span class=sr-only>Article:</span> Fro&shy;st</h1>",
        "<title>Frost</title><h1><span>Weather</span> <span>Frost</span></h1>",
        "<title>Frost</title><h1><time>14 March</time> Frost</h1>",
        f"{SITE}<h1>Frost | Allotment Society</h1>",
        f"{SITE}<title>Allotment Society » Frost</title>",
        "<title>Frost - plots.example</title><p>It came early.",
        "<title>Frost</title><h1>Monday</h1><h1>Tuesday</h1><h1>Wednesday</h1>",
    ],
)
def test_the_headline_is_the_pages_own_heading(html):
    assert headline(html) == "Frost"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>霜降来了_新闻中心_菜园网</title><div class=title>霜降来了</div>", "霜降来了"),
        (
            "<title>Заморозки — Огород</title><h1>Заморозки — уже в мае</h1>",
            "Заморозки — уже в мае",
        ),
        ("<h1><b class=kicker>Wetter</b> Frost im Mai</h1>", "Frost im Mai"),
        (f"{SITE}<title>Frost - and worse - Allotment Society</title>", "Frost - and worse"),
        (f"{SITE}<title>Allotment Society</title><h1>Allotment Society</h1>", None),
        ("<title>The Society</title><h1 class=site-title>The Society</h1>", None),
        ("<title>re — Patterns — Docs</title><h1><code>re</code> — Patterns</h1>", "re — Patterns"),
        ("<p>Words", None),
    ],
)
def test_other_headlines(html, expected):
    assert headline(html) == expected


def test_the_title_stays_as_it_is_and_a_selection_changes_neither():
    page = extract("<title>Frost | Society</title><h1>Frost!</h1><p>Cold.", select="p")
    assert (page.title, page.metadata["headline"]) == ("Frost | Society", "Frost!")


def test_the_parts_of_a_heading_do_not_run_together():
    html = "<h1><span class=name>Spade</span><span class=text>A diary for your plot</span></h1>"
    assert extract(html).metadata["headline"] == "Spade A diary for your plot"
