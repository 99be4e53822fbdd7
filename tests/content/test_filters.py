import subprocess
import sys

import pytest

from sitecomb import extract
from sitecomb.content.document import parse_document
from sitecomb.content.filters.bm25 import score
from sitecomb.core.errors import OptionsError
from sitecomb.options.content import ContentOptions

MANUAL = """<h1>Widget</h1><p>The widget is a small thing for the home.
<h2>Setting up</h2><p>Unpack the box on the floor.
<h3>Linux</h3><p>Once it is installed, run:<pre>widget start\n\nwidget stop</pre>
<h2>Prices</h2><table><tr><th>Plan<th>Cost<tr><td>Basic<td>5<tr><td>Deluxe<td>9</table>
<h2>Refunds</h2><p>Write to us within a month.
<h2>Options</h2><dl><dt>-q<dt>--quiet<dd>Say nothing at all.<dt>-v<dd>Say more.</dl>
<ol><li>Open the lid.<li>Press the lever.</ol>"""


def filtered(html, query=None, **options):
    kind = "bm25" if query else "prune"
    return extract(html, main_content=False, content_filter=kind, query=query, **options)


@pytest.mark.parametrize(
    ("query", "content"),
    [
        (
            "how is the installation done",
            "## Setting up\n\n### Linux\n\nOnce it is installed, run:\n\n"
            "```\nwidget start\n\nwidget stop\n```",
        ),
        ("deluxe", "## Prices\n\n| Plan | Cost |\n| --- | --- |\n| Basic | 5 |\n| Deluxe | 9 |"),
        ("refund", "## Refunds\n\nWrite to us within a month."),
        ("nothing", "## Options\n\n**-q**\n\n**--quiet**\n\nSay nothing at all."),
        ("levers", "## Options\n\n1. Open the lid.\n2. Press the lever."),
    ],
)
def test_bm25_keeps_what_matches_under_its_headings(query, content):
    assert filtered(MANUAL, query).content == f"# Widget\n\n{content}"


@pytest.mark.parametrize("format", ["markdown", "text", "html"])
def test_what_was_cut_is_reported(format):
    raw = extract(MANUAL, format=format, main_content=False)
    page = filtered(MANUAL, " refund ", format=format)
    assert raw.filter is None
    assert "month" in page.content
    assert "floor" not in page.content
    assert page.filter == page.metadata["filter"]
    assert list(page.filter.items()) == [
        ("type", "bm25"),
        ("raw_chars", len(raw.content)),
        ("fit_chars", len(page.content)),
        ("reduction_ratio", round(1 - len(page.content) / len(raw.content), 3)),
        ("sections_seen", 17),
        ("sections_kept", 3),
        ("query", "refund"),
    ]


@pytest.mark.parametrize("query", ["zebra", "???"])
def test_no_match_is_empty_and_says_so(query):
    page = filtered(MANUAL, query)
    assert (page.content, page.filter["sections_kept"], page.filter["reduction_ratio"]) == (
        "",
        0,
        1,
    )
    assert filtered("", query).filter["reduction_ratio"] == 0


@pytest.mark.parametrize(
    ("language", "query", "match", "other"),
    [
        ("de", "Haus", "Die Häuser sind alt.", "Der Garten ist groß."),
        ("fr", "cheval", "Les chevaux courent.", "Le chat dort."),
        ("", "cafe", "Un café noir.", "Un thé vert."),
        ("", "установка программы", "Об установке программ.", "Погода сегодня хорошая."),
        ("ru", "installing", "Команда install работает.", "Погода хорошая."),
        ("ar", "كتاب", "قرأت الكِتَاب أمس", "الطقس جميل اليوم"),
        ("hi", "किताब", "मेरी किताबें यहाँ हैं", "कल तो बारिश थी"),
        ("zh", "如何安装软件", "请先安装这个程序。", "今天天气很好。"),
        ("zh", "猫", "我的猫很可爱。", "我的狗很可爱。"),
        ("ja", "インストールしています", "Pythonをｲﾝｽﾄｰﾙする。", "メールを確認しています。"),
        ("ko", "설치", "프로그램을 설치합니다.", "날씨가 좋습니다."),
        ("th", "การติดตั้ง", "วิธีติดตั้งโปรแกรม", "วันนี้อากาศดีมาก"),
    ],
)
def test_bm25_in_other_languages(language, query, match, other):
    assert filtered(f"<html lang='{language}'><p>{other}<p>{match}", query).content == match


def test_rare_words_and_short_texts_score_higher():
    texts = ["red fox", "red hen", "red hen in a long sentence", "blue"]
    fox, hen, long_hen, blue = (value for value, _ in score("red foxes", texts))
    assert fox > hen > long_hen > blue == 0


def test_prune_drops_what_says_nothing():
    kept = """<h1>Soup</h1><p>A session cookie keeps your login for a day.<p>Serves 4<p>Enjoy!
    <h2>Take</h2><ul><li>Salt<li>Leeks</ul><pre>x</pre><p>今天的天气很好我们去公园
    <table><tr><th>A<th>B<tr><td><a href=/a>Only</a><td><a href=/b>links</a></table>
    <p>This sentence of more than ten words is on the page twice."""
    noise = """<p>This sentence of more than ten words is on the page twice.<p>Print<hr>
    <h2>More</h2><ul><li><a href=/c>Another recipe that you may like to cook</a></ul>
    <p>We use cookies to make this site better.<p>© 2026 Soups. All rights reserved."""
    page = filtered(kept + noise)
    assert page.content == extract(kept, main_content=False).content
    assert "query" not in page.filter


def test_prune_leaves_an_index_whole():
    assert filtered("<h1>Index</h1><p><a href=/a>A</a>").content == "# Index\n\n[A](/a)"


def test_markdown_pages_are_filtered_too():
    code = "````sh\n# not a heading\n\n```\npip install it\n````"
    text = f"# Tool\nIt is small.\n\n## Use\n{code}\n\n## Licence\n\nMIT\n"
    options = ContentOptions(content_filter="bm25", query="installing")
    page = parse_document(text.encode(), "https://e.com/", options, content_type="text/markdown")
    assert page.content == f"# Tool\n\n## Use\n\n{code}"
    assert page.metadata["filter"]["sections_seen"] == 6


@pytest.mark.parametrize("query", [None, "", "  "])
def test_bm25_needs_a_query(query):
    with pytest.raises(OptionsError, match=r"^query is needed"):
        ContentOptions(content_filter="bm25", query=query)


def test_nothing_is_loaded_until_it_is_asked_for():
    script = """import sys
import sitecomb.options.content as options
options.ContentOptions(data="a=schema:Product.name")
assert "selectolax" not in sys.modules
import sitecomb
sitecomb.extract("<p>a")
print({"snowballstemmer", "sitecomb.content.filters", "sitecomb.content.data"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
