"""Templates and the usual forms of extensions must give just what the general path gives."""

import random

import pytest

from sitecomb.sitemap.xml import fastpath, tokenizer
from tests.sitemap.reading import SITE, read, urlset

IMAGE = "<image:image><image:loc>{}</image:loc><image:title>{}</image:title></image:image>"
LINK = '<xhtml:link rel="alternate" hreflang="de" href="{}"/>'
NEWS = (
    "<news:news><news:publication><news:name>{}</news:name><news:language>en</news:language>"
    "</news:publication><news:publication_date>2026-05-12</news:publication_date>"
    "<news:title>{}</news:title><news:keywords>{}</news:keywords></news:news>"
)
TEMPLATES = [
    "<loc>{}</loc><priority>{}",
    "<lastmod>{}</lastmode>\r\n  <loc>{}",
    "<LOC>{}</LOC><title lang='en'>{}</title>",
    "<loc>{}</loc>" + LINK.replace("/>", ">") * 2,
    "<loc>{}</loc>" + IMAGE.replace("</image:loc>", "") + "<lastmod>{}</lastmod>",
    "<loc>{}</loc><x/>" + NEWS,
]
OTHERS = [
    "<loc>{}</loc>" + IMAGE + LINK + NEWS,
    "<loc>{}</loc>" + NEWS * 2,
    "<loc>{}</loc><loc>{}</loc>",
    "<loc>{}</loc><lastmod>{}<b>{}</b></lastmod>",
    '<loc>{}</loc href="{}"><x/>',
    "<loc xml:base='/a/'>{}</loc>",
    "{}",
]
VALUES = [
    *(
        f"{SITE}/{path}"
        for path in ("a b", "?a&b&amp;c", "&eacute;", "&#0;", "&lt;", "é", "\1", "%")
    ),
    *(f" {SITE}/padded\r\n", f"<![CDATA[{SITE}/&]]>", f"<![CDATA[{LINK.format(SITE)}]]>"),
    *("/a", "/a/../b", "a, b", "", "\xa0", "&#32;", ">", '"', "<", "{0}", f"{SITE}/{'long' * 600}"),
]


def document(template, choose):
    def value():
        return choose.choice(VALUES) if choose.random() < 0.15 else f"{SITE}/{choose.random()}"

    rows = (template.format(*(value() for _ in range(10))) for _ in range(200))
    return urlset(*(f"<url>{row}</url>\n" for row in rows))


def outcome(data):
    """Where a problem is placed can depend on how much was in the buffer. Totals have no place."""
    entries, problems = read(data, 1000, base_url=f"{SITE}/maps/")
    return entries, [each.code if each.position else each for each in problems]


@pytest.mark.parametrize("template", TEMPLATES + OTHERS)
@pytest.mark.parametrize("start", ["", "<!DOCTYPE urlset []>"])
def test_the_entries_and_problems_are_the_same(template, start, monkeypatch):
    data = start + document(template, random.Random(start + template))
    fast = outcome(data)
    monkeypatch.setattr(fastpath, "DEPTH", float("inf"))
    assert fast[0]
    assert fast == outcome(data)


@pytest.mark.parametrize("template", TEMPLATES)
def test_repeated_markup_is_not_tokenized_again(template, monkeypatch):
    calls, next_token = [], tokenizer.Tokenizer.next
    monkeypatch.setattr(tokenizer.Tokenizer, "next", lambda it: calls.append(1) or next_token(it))
    rows = (template.format(*[f"{SITE}/{n}?a&b"] * 5) for n in range(1000))
    reading = read(urlset(*(f"<url>{row}</url>" for row in rows)))
    assert reading.paths == [f"/{n}?a&b" for n in range(1000)]
    assert len(calls) < 1000
