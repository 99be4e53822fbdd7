"""URL lists, RSS and Atom."""

import pytest

from sitecomb.sitemap import SitemapParser
from sitecomb.sitemap.xml import fastpath
from tests.sitemap.reading import CORE, SITE, read, url, urlset

ATOM = 'xmlns="http://www.w3.org/2005/Atom"'
RDF = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    ' xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">'
)


def rss(*items):
    content = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss xmlns:a="http://www.w3.org/2005/Atom"><channel>{content}</channel></rss>'


@pytest.mark.parametrize("size", [1, 65_536])
@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("{0}/a\r{0}/b\r", set()),
        ("# Pages\n\n{0}/a\n# {0}/retired\n\u00a0{0}/b\n\x1a", set()),
        ("Our pages\n\n{0}/a\n{0}/b", {"bad-line"}),
        ("<br />\n<b>Warning</b>: oops<br />\n{0}/a\n{0}/b", {"bad-line"}),
        ('url\tdate\n{0}/a\t2026-01-01\n"{0}/b"\n', {"bad-line"}),
        ("{0}/a {0}/b", {"bad-line"}),
        ("{0}/a<br>{0}/b<br>", {"bad-line"}),
        ("/a\n/b\n", {"relative-loc"}),
    ],
)
def test_reads_a_list(text, codes, size):
    reading = read(text.format(SITE), size, base_url=f"{SITE}/sitemap.txt")
    assert (reading.paths, reading.codes, reading.losses) == (["/a", "/b"], codes, set())


@pytest.mark.parametrize(
    "line", ["www.example.com/b", f"see {SITE}/b", f"{SITE}/{'b' * 99_999}"], ids=len
)
def test_a_line_that_may_have_been_a_page_is_a_loss(line):
    reading = read(f"{SITE}/a\n{line}\n{SITE}/z z\n", base_url=SITE)
    assert reading.paths == ["/a", "/z z"]
    assert len(reading.losses) == 1


@pytest.mark.parametrize(
    "item",
    [
        f"<guid>{SITE}/a</guid>",
        f"<guid>{SITE}/?p=1</guid><link>{SITE}/a</link>",
        f"<link/><guid isPermaLink='true'>{SITE}/a</guid>",
        f"<a:link rel='self' href='{SITE}/feed'/><a:link href='{SITE}/a'/>",
        f"<description><p>Raw<br>HTML <link>{SITE}/x</link></description><link>{SITE}/a</link>",
        f"<title>Unclosed<link>{SITE}/a<description>Text</description>",
    ],
)
def test_finds_the_page_of_an_rss_item(item):
    reading = read(rss(item))
    assert (reading.paths, reading.losses) == (["/a"], set())


def test_a_guid_that_is_not_a_permalink_is_not_a_page():
    reading = read(
        rss(f"<guid isPermaLink='false'>{SITE}/a</guid>", "<guid>42</guid>"), base_url=SITE
    )
    assert (reading.paths, reading.codes, reading.losses) == ([], {"missing-loc"}, set())


def test_a_feed_date_is_valid_in_the_form_of_its_feed():
    [entry] = read(rss(f"<link>{SITE}/a</link><pubDate>2 Feb 26 07:30 EST</pubDate>")).entries
    assert (entry.lastmod.isoformat(), entry.valid) == ("2026-02-02T12:30:00+00:00", True)


def test_reads_rdf():
    reading = read(
        f"{RDF}<channel><link>{SITE}/</link></channel>"
        f"<item><link>{SITE}/a</link><dc:date>2026-01-02</dc:date></item>"
        f'<item rdf:about="{SITE}/b"/></rdf:RDF>'
    )
    assert (reading.paths, reading.problems) == (["/a", "/b"], [])
    assert reading.entries[0].raw_lastmod == "2026-01-02"


def test_reads_atom_with_xml_base():
    reading = read(
        f'<feed {ATOM} xml:base="/log/"><entry xml:base="2026/">'
        '<source><link href="/other"/><updated>2020</updated></source>'
        '<link type="application/pdf" href="a.pdf"/><link type="text/html" href="a"/>'
        "<published>2025</published><updated>2026</updated></entry></feed>",
        base_url=f"{SITE}/atom.xml",
    )
    assert (reading.paths, reading.problems) == (["/log/2026/a"], [])
    assert (reading.entries[0].raw_lastmod, reading.entries[0].valid) == ("2026", True)


@pytest.mark.parametrize(
    ("document", "name"),
    [
        (urlset(), "urlset"),
        ("<sitemapindex>", "sitemapindex"),
        (f"{SITE}/a\n", "text"),
        (rss(), "rss"),
        (RDF, "rss"),
        ('<feed xmlns="http://purl.org/atom/ns#">', "atom"),
    ],
)
def test_names_the_format(document, name):
    parser = SitemapParser()
    assert parser.format is None
    parser.feed(document.encode())
    assert parser.format == name


@pytest.mark.parametrize(
    "document",
    [
        rss(
            *[
                f"<title><![CDATA[<b>]]></title>\n<LINK>{SITE}/a?b&amp;c</LINK><a:updated>2026</a:updated>"
            ]
            * 2
        ),
        rss(*[f"<guid isPermaLink='true'>{SITE}/a</guid><x:y/>"] * 2),
        f'<feed {ATOM} xml:base="{SITE}/"><entry>'
        '<author><name>A</name></author><link href="a"/></entry></feed>',
        f'<s:urlset xmlns:s="{CORE}">{f"<s:url><s:loc>{SITE}/a</s:loc></s:url>" * 2}</s:urlset>',
        urlset(url("/a", "<!-- a-b --><lastmod>2026</lastmod>")),
    ],
    ids=["rss", "undeclared", "atom", "prefixes", "comment"],
)
def test_both_paths_read_alike(document, monkeypatch):
    fast = read(document)
    monkeypatch.setattr(fastpath, "DEPTH", float("inf"))
    assert fast.entries
    assert read(document) == fast
