import json

import pytest

from sitecomb import extract

PROSE = "<p>" + "The beds are hoed, watered at dusk and checked for slugs. " * 15 + "</p>"


def metadata(top="", *, head="", end="", after="", language="en", path="/frost"):
    html = f"""<html lang="{language}"><title>Frost</title>{head}
    <main><article><h1>Frost</h1>{top}{PROSE}{end}</article>{after}</main>"""
    return extract(html, f"https://plots.example{path}").metadata


def json_ld(**properties):
    block = json.dumps({"@type": "Article", **properties})
    return f"<script type=application/ld+json>{block}</script>"


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", "Posted on <time class='entry-date published' datetime=2026-03-14>14 March</time>"),
        ("en", "<time datetime=2026-03-14>Yesterday</time>"),
        ("en", "<meta itemprop=datePublished content=2026-03-14>"),
        ("en", "<span itemprop=datePublished>March 14th, 2026</span>"),
        ("en", "By Ann Lee · Sat 14 Mar 2026 · 5 min read"),
        ("en", "Updated 2 April 2026, first published 14 March 2026"),
        (
            "en",
            "Updated <time datetime=2026-04-02>today</time> <time datetime=2026-03-14>Sat</time>",
        ),
        ("en", "3/14/2026"),
        ("de", "Veröffentlicht am 14. März 2026 um 9:30 Uhr"),
        ("de", "14.03.26"),
        ("fr", "Publié le 14 mars 2026, mis à jour le 2 avril 2026"),
        ("es", "14 de marzo de 2026"),
        ("pt", "14 de março de 2026"),
        ("pl", "14 marca 2026"),
        ("fi", "14. maaliskuuta 2026"),
        ("hu", "2026. március 14."),
        ("tr", "14 Mart 2026"),
        ("ru", "14 марта 2026, 09:30"),
        ("ru", "Дата обновления: 02.04.2026<br>Дата публикации: 14.03.2026"),
        ("uk", "14 березня 2026"),
        ("ar", "١٤ مارس ٢٠٢٦"),
        ("zh", "更新时间：2026-04-02 发布时间：2026年3月14日"),
        ("ja", "2026年3月14日"),
        ("ko", "입력 2026.03.14 09:30"),
        ("vi", "14 tháng 3, 2026"),
    ],
)
def test_a_date_under_the_headline(language, written):
    assert metadata(f"<p>{written}</p>", language=language)["published"] == "2026-03-14"


@pytest.mark.parametrize(
    "page",
    [
        {"end": "<footer>Posted on 14 March 2026</footer>"},
        {"path": "/2026/03/14/frost/"},
        {"path": "/news/frost-20260314.html"},
        {"head": "<meta name=parsely-pub-date content=20260314>"},
        {"head": json_ld(datePublished="March 14, 2026")},
        {"head": json_ld(datePublished="2026-03-14"), "top": "<p>2 January 2026</p>"},
        {"head": json_ld(datePublished="0000-00-00"), "top": "<p>14 March 2026</p>"},
        {"head": json_ld(datePublished="1970-01-01T00:00:00Z"), "path": "/2026/03/14/"},
        {
            "head": json_ld(datePublished="2026-09-01", dateModified="2026-09-01"),
            "top": "<p>14 March 2026</p>",
        },
        {"after": r'<script>push("{\"datePublished\":\"2026-03-14\"}")</script>'},
    ],
)
def test_a_date_elsewhere(page):
    assert metadata(**page)["published"] == "2026-03-14"


@pytest.mark.parametrize(
    ("page", "published"),
    [
        (
            {"top": "<time datetime='2026-03-14 09:30+01:00'>14 March 2026</time>"},
            "2026-03-14T09:30+01:00",
        ),
        ({"top": "<p>03/04/2026", "language": "en-US"}, "2026-03-04"),
        ({"top": "<p>03/04/2026", "language": "en-GB"}, "2026-04-03"),
        ({"head": json_ld(datePublished="Spring 2026")}, "Spring 2026"),
    ],
)
def test_a_date_keeps_what_the_page_says(page, published):
    assert metadata(**page)["published"] == published


def teaser(day):
    return f"""<div><h3><a href=/{day}>Slugs</a></h3><a rel=author href=/bo>Bo Wu</a>
    <time datetime=2026-01-0{day}>{day} January 2026</time></div>"""


@pytest.mark.parametrize(
    "page",
    [
        {},
        {"top": "<p>03/04/2026</p>"},
        {"top": "<p>31 February 2026</p>"},
        {"top": "<p>Last updated: 14 March 2026</p><p>Reviewed by Bo Wu</p>"},
        {"top": "<time class=updated datetime=2026-03-14>14 March 2026</time>"},
        {"top": "<p>The field was bought on 14 March 2016 and was later divided by Bo Wu.</p>"},
        {"top": "<figure><figcaption>By Bo Wu, 14 March 2026</figcaption></figure>"},
        {"top": "<p>Photo by Bo Wu</p><p>By submitting this form you agree.</p>"},
        {"top": "<p>Version 1.12.10</p>", "path": "/item/202603145"},
        {"top": "<p>complete(<i>text</i>, <i>state</i>)</p><p><i>text</i> <b>Body</b></p>"},
        {"after": teaser(1)},
        {
            "top": "".join(
                f"<p><time datetime=2026-01-0{n}>Then</time> By Bo Wu" for n in (5, 4, 3, 2)
            )
        },
        {
            "after": """<ol class=comments><li><b class=author>Bo Wu</b>
            <meta itemprop=datePublished content=2026-03-14>"""
        },
        {"head": json_ld(author="https://plots.example/bo", datePublished="{{ date }}")},
        {"head": "<meta name=author content=bo@plots.example>"},
        {"head": json_ld(**{"@type": "Event"}), "top": "<p>14 March 2026</p>"},
    ],
)
def test_neither_is_guessed(page):
    assert not {"author", "published"} & set(metadata(**page))


@pytest.mark.parametrize(
    ("written", "author"),
    [
        ("By Ann Lee", "Ann Lee"),
        (
            "By <a href=/ann>Ann Lee</a> and <a href=/bo>Bo Wu</a> on 14 March 2026",
            "Ann Lee, Bo Wu",
        ),
        ("14 March 2026 | Written by Ann Lee, Senior Editor", "Ann Lee"),
        ("Posted by <b>ann_92</b>", "ann_92"),
        ("<div>By</div><div>Ann Lee</div>", "Ann Lee"),
        ("<a rel=author href=/ann>Ann Lee</a>, <a rel=author href=/bo>Bo Wu</a>", "Ann Lee, Bo Wu"),
        ("<span itemprop=author itemscope><b itemprop=name>Ann Lee</b> Gardener</span>", "Ann Lee"),
        ("<span class=byline>Sat 14 March 2026<br>Ann Lee</span>", "Ann Lee"),
        ("14 March 2026<br>Ann Lee<br>Staff Writer", "Ann Lee"),
        ("Von Jörg von der Heide", "Jörg von der Heide"),
        ("Par Élise Roux et Léa Petit", "Élise Roux, Léa Petit"),
        ("Por María de la Cruz", "María de la Cruz"),
        ("Автор: Анна Петрова", "Анна Петрова"),
        ("2026-03-14 作者：李明 来源：新华网", "李明"),
        ("김민수 기자", "김민수"),
        ("كتب أحمد سالم", "أحمد سالم"),
    ],
)
def test_an_author_under_the_headline(written, author):
    assert metadata(f"<div>{written}</div>")["author"] == author


@pytest.mark.parametrize(
    ("page", "author"),
    [
        ({"end": "<p>Text: Ann Lee</p>"}, "Ann Lee"),
        ({"head": json_ld(author="By Ann Lee and Bo Wu, Staff Writers")}, "Ann Lee, Bo Wu"),
        ({"head": json_ld(author={"name": "Marks and Spencer"})}, "Marks and Spencer"),
        ({"head": json_ld(author="Plots"), "top": "<p>By Ann Lee</p>"}, "Ann Lee"),
        ({"head": json_ld(author="Plots")}, "Plots"),
        (
            {
                "head": "".join(
                    f"<meta name=citation_author content='{n}'>" for n in ("Lee, Ann", "Wu, Bo")
                )
            },
            "Ann Lee, Bo Wu",
        ),
    ],
)
def test_an_author_elsewhere(page, author):
    assert metadata(**page)["author"] == author
