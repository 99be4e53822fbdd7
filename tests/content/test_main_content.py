"""The shipped model on pages of kinds, habits and languages that it was not trained on."""

import json
from importlib.resources import files

import pytest

from sitecomb import extract
from sitecomb.content.html.metadata import read_head
from sitecomb.content.html.segment import segment
from sitecomb.content.html.tree import parse
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.features import features_of
from sitecomb.content.main_content.model import load_model

PROSE = {
    "en": (
        "The council voted on Tuesday to rebuild the old harbour wall, which gave way in March.",
        "Engineers say that the work will take two years, and that the ferry can keep running.",
        "Fishing crews, who have had to land their catch up the coast, welcomed the decision.",
        "Nobody has yet said who will pay, although the region has promised a share of the cost.",
    ),
    "de": (
        "Der Stadtrat hat am Dienstag beschlossen, die im März gebrochene Hafenmauer zu erneuern.",
        "Nach Angaben der Ingenieure dauern die Arbeiten zwei Jahre, die Fähre verkehrt weiter.",
        "Die Fischer, die ihren Fang seither anderswo anlanden, begrüßten die Entscheidung.",
        "Wer zahlt, ist offen, obwohl das Land einen Teil der Kosten zugesagt hat.",
    ),
    "ru": (
        "Городской совет во вторник решил восстановить стену гавани, которая рухнула в марте.",
        "По словам инженеров, работы займут два года, а паром будет ходить как обычно.",
        "Рыбаки, которым пришлось выгружать улов в другом порту, одобрили это решение.",
        "Кто заплатит, пока неизвестно, хотя область обещала взять часть расходов на себя.",
    ),
    "zh": (
        "市议会周二投票决定，重建今年三月倒塌的旧港口防波堤。",
        "工程师表示，工程需要两年时间，期间渡轮可以照常运行。",
        "一直在别处卸货的渔民，对这一决定表示欢迎。",
        "费用由谁承担尚未确定，不过省里已承诺负担一部分。",
    ),
    "ja": (
        "市議会は火曜日、三月に崩れた古い防波堤を再建することを決めた。",
        "技術者によると、工事には二年かかるが、フェリーは運航を続けられる。",
        "別の港で水揚げを続けてきた漁師たちは、この決定を歓迎した。",
        "費用を誰が負担するかは未定だが、県は一部を出すと約束している。",
    ),
}
SHORT = {
    "en": "Not everyone agrees.",
    "de": "Nicht alle.",
    "ru": "Согласны не все.",
    "zh": "也有人反对。",
    "ja": "反対もある。",
}


def text(html):
    return extract(html, format="text").content


def paragraphs(language, count=8):
    sentences = PROSE[language]
    long = [f"{sentences[n % 4]}{n} {sentences[(n + 1) % 4]}" for n in range(count)]
    return [*long[:3], SHORT[language], *long[3:]]


def tagged(tag, texts):
    return "".join(f"<{tag}>{text}</{tag.split()[0]}>" for text in texts)


def comments(language, count):
    return "".join(
        f"""<li class=comment><div class=comment-author>reader{n}</div>
        <div class=comment-body><p>{n} {PROSE[language][n % 4] * 2}</p></div><a href=#r>↩</a>"""
        for n in range(count)
    )


def teasers(language):
    return "".join(
        f"""<div class=card><a href=/{n}><img src=/{n}.jpg></a>
        <h3><a href=/{n}>{n} {sentence[:30]}</a></h3><span>2024-05-0{n + 1}</span></div>"""
        for n, sentence in enumerate(PROSE[language])
    )


def news(language="en", *, inside="", below="", beside="", wrapper="main", body="p"):
    story = paragraphs(language)
    return f"""<title>Harbour</title>
    <header><a href=/>The Daily</a></header><nav><a href=/world>World</a></nav>
    <{wrapper}><article><h1>Harbour</h1>
    <div>{tagged(body, story[:5])}{inside}{tagged(body, story[5:])}</div></article>
    {below}</{wrapper}>{beside}<footer>Imprint</footer>"""


def story(language="en"):
    return "\n\n".join(["Harbour", *paragraphs(language)])


@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize("wrapper", ["main", "div"])
@pytest.mark.parametrize("count", [2, 40])
def test_news_comes_without_its_comments_and_teasers(language, wrapper, count):
    below = f"""<div id=comments><h2>{count}</h2><ol>{comments(language, count)}</ol></div>
    <div class=more>{teasers(language)}</div>"""
    assert text(news(language, below=below, wrapper=wrapper)) == story(language)


@pytest.mark.parametrize("language", PROSE)
def test_a_short_paragraph_stays_when_paragraphs_are_divs(language):
    assert text(news(language, body="div")) == story(language)


@pytest.mark.parametrize("language", PROSE)
def test_a_page_laid_out_with_a_table_loses_its_column_of_links(language):
    links = "".join(f"<a href=/{n}>{SHORT[language][:4]}{n}</a><br>" for n in range(12))
    lines = "<br><br>".join(paragraphs(language))
    html = f"<table><tr><td>{links}<td><h1>Harbour</h1>{lines}</table>"
    assert text(html) == story(language)


@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize("times", [1, 8, 60])
def test_a_bare_paragraph_is_the_content(language, times):
    paragraph = PROSE[language][0] * times
    assert text(f"<p>{paragraph}") == paragraph


@pytest.mark.parametrize("place", ["inside", "below", "beside"])
@pytest.mark.parametrize(
    "boilerplate",
    [
        "<div class=ad>{}</div>",
        "<div class='ad-slot wide'><p>{}</p><img src=/banner.png></div>",
        "<aside><h2>Most read</h2><p>{}</p></aside>",
        "<div id=sidebar><p>{}</p></div>",
        "<div class=related-posts><p>{}</p></div>",
        "<footer><p>{}</p></footer>",
    ],
)
def test_new_boilerplate_changes_nothing(place, boilerplate):
    for words in ("Sale", PROSE["en"][0] * 6):
        assert text(news(**{place: boilerplate.format(words)})) == story()


@pytest.mark.parametrize("length", [1, 3, 8])
@pytest.mark.parametrize("edit", ["<p>{}</p>", "<ul><li>{}</ul>", "<h2>{}</h2><p>More.</p>"])
def test_a_sentence_added_to_main_shows(length, edit):
    before = tagged("p", paragraphs("en")[:length])
    html = f"<nav>Menu</nav><main><h1>T</h1>{before}{edit.format('Open on Sundays.')}</main>"
    assert "Open on Sundays." in text(html)


def test_a_small_main_stays_beside_much_other_text():
    others = tagged("p", paragraphs("en"))
    assert "Sold out" in text(f"<div>{others}</div><main><div>Sold out</div></main>")


def test_a_small_main_is_not_outweighed_by_hidden_text():
    hidden = f"<div hidden>{tagged('p', paragraphs('en'))}</div>"
    assert text(f"<main>{PROSE['en'][0]}</main>{hidden}") == PROSE["en"][0]


def test_the_replies_of_a_forum_stay_though_they_are_called_comments():
    first, *replies = paragraphs("en")
    posts = "".join(
        f"""<div class="post comment"><div class=user-avatar><a href=/u/{n}>member{n}</a></div>
        <div class=message-body><p>{reply}</p></div></div>"""
        for n, reply in enumerate(replies)
    )
    html = f"""<script type=application/ld+json>{{"@type": "DiscussionForumPosting"}}</script>
    <body class=forum><div class=thread><h1>Harbour wall?</h1>
    <div class="post topic"><div class=message-body><p>{first * 3}</p></div></div>{posts}</div>"""
    content = text(html)
    assert [reply for reply in (first, *replies) if reply not in content] == []


@pytest.mark.parametrize("language", PROSE)
def test_a_manual_has_no_holes(language):
    sections = "".join(
        f"""<section id=s{n}><h2>{n}. API</h2><p>{paragraph}</p>
        <div class=highlight><pre>run --step {n}</pre></div>
        <div class=table-wrap><table><tr><th>-v<th>{n}<tr><td><a href=/t>int</a><td>0</table></div>
        <dl><dt>limit</dt><dd><p>{n}</p></dd></dl><ul><li><a href=/see>open()</a></ul></section>"""
        for n, paragraph in enumerate(paragraphs(language))
    )
    manual = f"<div class=document><h1>Guide</h1>{sections}</div>"
    html = f"<div class=sidebar><a href=/>Index</a></div>{manual}<footer>Imprint</footer>"
    assert extract(html).content == extract(manual, main_content=False).content


def test_an_image_goes_with_the_text_around_it():
    html = news(inside="<figure><img src=/wall.jpg></figure>", below=f"<div>{teasers('en')}</div>")
    content = extract(html).content
    assert "/wall.jpg" in content
    assert content.count("![") == 1


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("ld+json", {"@type": "NewsArticle", "articleBody": "\n".join(paragraphs("en"))}),
        ("json", {"props": [{"id": "1", "html": tagged("p", paragraphs("en"))}]}),
    ],
)
def test_text_that_is_only_in_data_is_found(kind, data):
    script = f"<script type=application/{kind}>{json.dumps(data)}</script>"
    assert text(f"{script}<div id=app>Loading…</div>") == "\n\n".join(paragraphs("en"))
    assert text(f"{script}<main>{PROSE['en'][0]}</main>") == PROSE["en"][0]


def test_the_model_is_small_and_credits_its_data():
    model = (files("sitecomb.content.main_content") / "model.json").read_bytes()
    assert len(model) < 1_000_000
    assert "CC BY 4.0" in json.loads(model)["credit"]


@pytest.mark.parametrize("edit", ["{} It is new.</p>", "{}</p><p>It is new.</p>"])
def test_one_more_sentence_changes_no_feature_of_other_passages(edit):
    def features(html):
        tree = parse(html.encode())
        stats = BlockStats(segment(tree).blocks, read_head(tree), None)
        rows = features_of(stats, load_model().lexicon.term_scores(stats)).T.tolist()
        return {block.text: row for block, row in zip(stats.blocks, rows, strict=True)}

    first, second, *_ = paragraphs("en")
    html = news(below=f"<div>{teasers('en')}</div>")
    before, after = features(html), features(html.replace(f"{second}</p>", edit.format(second)))
    assert before.pop(first) != after.pop(first)
    assert len(before) > 8
    assert before == after
