"""Each kind of damage: what is still read, what is reported, and whether it counts as a loss."""

import pytest

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap import SitemapParser
from tests.sitemap.reading import CORE, OPENING, SITE, read, url, urlset

A, Z = url("/a"), url("/z")
IMAGE = f"<image:image><image:loc>{SITE}/i.png</image:loc>"


def titled(title):
    return url("/m", f"{IMAGE}<image:title>{title}</image:title></image:image>")


# Each of these stands for the page /m, between two sound entries.
MENDED = [
    ("unclosed-tag", f"<url><loc>{SITE}/m</url>"),
    ("unclosed-tag", f"<url><loc>{SITE}/m<lastmod>2026-01-01</lastmod></url>"),
    ("unclosed-tag", f"<url><lastmod>2026-01-01<loc>{SITE}/m</loc></url>"),
    ("unclosed-tag", f"<url><loc>{SITE}/m</loc><lastmod>2026-01-01"),
    ("unclosed-tag", f"<url><loc>{SITE}/m</loc>{IMAGE}"),
    ("unclosed-tag", f"<url>{IMAGE}<loc>{SITE}/m</loc></url>"),
    ("unclosed-tag", f'<url><xhtml:link href="{SITE}/de"><loc>{SITE}/m</loc></url>'),
    ("unclosed-tag", titled("<b>bold")),
    ("stray-end-tag", f"<url><loc>{SITE}/m</lco></url>"),
    ("stray-end-tag", f"<url><loc>{SITE}/m</loc></ulr>"),
    ("stray-end-tag", url("/m") + "</url>"),
    ("bad-tag", f"<url><loc>{SITE}/m</loc</url>"),
    ("bad-tag", f"<url><loc>{SITE}/m</ loc></url>"),
    ("bad-tag", f'<url id="1><loc>{SITE}/m</loc></url>'),
    ("misplaced-tag", f"<loc>{SITE}/m</loc>"),
    ("misplaced-tag", f"<url>{SITE}/m</url>"),
    ("misplaced-tag", f"<ulr><loc>{SITE}/m</loc></ulr>"),
    ("misplaced-tag", f"<sitemap><loc>{SITE}/m</loc></sitemap>"),
    ("misplaced-tag", "</urlset>" + url("/m")),
    ("raw-bracket", titled("1 < 2")),
    ("raw-bracket", titled("a<b")),
    ("raw-bracket", titled("I <3 you <!")),
    ("raw-ampersand", titled("salt & pepper")),
    ("html-entity", titled("caf&eacute;")),
    ("bad-reference", titled("&#0;&#xD800;&#99999999;")),
    ("forbidden-character", titled("a\x01b")),
    ("unclosed-comment", "<!-- forgotten " + url("/m")),
    ("unclosed-comment", "<!-- forgotten " + url("/m") + "<!-- sound -->"),
    ("unclosed-comment", "<?php echo 1; " + url("/m")),
    ("unclosed-cdata", f"<url><loc><![CDATA[{SITE}/m</loc></url>"),
    ("unclosed-cdata", f"<url><loc><![CDATA[{SITE}/m]></loc></url>"),
    ("unclosed-cdata", titled("<![CDATA[one</image:title><image:title><![CDATA[two]]>")),
    ("unclosed-cdata", "<![CDATA[ " + url("/m")),
    ("undeclared-prefix", url("/m", "<geo:geo><geo:loc>x</geo:loc></geo:geo>")),
    ("unknown-namespace", f'<url xmlns="urn:mine"><loc>{SITE}/m</loc></url>'),
    ("stray-text", "<br><b>Notice</b>: undefined<br>" * 300 + url("/m")),
    ("missing-loc", url("/m") + "<url><priority>1</priority></url>"),
    ("extra-root", f"</urlset>{OPENING}" * 300 + url("/m")),
]
LOST = [
    ("damaged-loc", f"<url><loc>{SITE}/<b>m</b></loc></url>"),
    ("damaged-loc", f"<url><loc>{SITE}/<?php echo $slug ?></loc></url>"),
    ("damaged-loc", f"<url><loc>{SITE}/m/loc></url>"),
    ("damaged-loc", f"<url><loc>{SITE}/m\nFatal error</url>"),
    ("damaged-loc", f"<url><loc>{SITE}/&#xD800;</loc></url>"),
    ("damaged-loc", f"<url><loc>{SITE}/half"),
    ("cut-short", f"<url><loc>{SITE}/half<?xml version='1.0'?>{OPENING}"),
    ("missing-loc", f"<url><lco>{SITE}/m</lco></url>"),
    ("missing-loc", f"<url><page><loc>{SITE}/m</loc></page></url>"),
    ("stray-text", f"{SITE}/m"),
    ("url-too-long", url("/" + "m" * 2048)),
]
SOUND = [
    f"<URL><LOC>{SITE}/m</Loc></URL>",
    f"<url ><loc\n>{SITE}/m</loc ></url\t>",
    f"<url><loc>{SITE}<!-- x -->/<![CDATA[m]]></loc></url>",
    f'<url xmlns=""><loc>{SITE}/m</loc></url>',
    f"<!-- {url('/retired')} --><?note {url('/noted')} ?>{url('/m')}",
    url("/m", f"<image><url>{SITE}/i.png</url><loc>{SITE}/i.png</loc></image>"),
    url("/m", f'<x:loc xmlns:x="urn:other">{SITE}/other</x:loc>'),
    titled(f"<![CDATA[<![CDATA[ </url>{url('/quoted')}]]>"),
]
every_size = pytest.mark.parametrize("size", [3, 65_536])


def numbered(cases):
    return [f"{index}-{code}" for index, (code, _) in enumerate(cases)]


@every_size
@pytest.mark.parametrize(("code", "markup"), MENDED, ids=numbered(MENDED))
def test_repairs_without_loss(code, markup, size):
    reading = read(urlset(A, markup, Z), size)
    assert (reading.paths, reading.losses) == (["/a", "/m", "/z"], set())
    assert code in reading.codes


@every_size
@pytest.mark.parametrize(("code", "markup"), LOST, ids=numbered(LOST))
def test_drops_and_reports_an_ambiguous_url(code, markup, size):
    reading = read(urlset(A, markup, Z), size)
    assert reading.paths == ["/a", "/z"]
    assert code in reading.losses


@every_size
@pytest.mark.parametrize("markup", SOUND)
def test_reports_nothing_of_what_is_only_unusual(markup, size):
    reading = read(urlset(A, markup, Z), size)
    assert (reading.paths, reading.problems) == (["/a", "/m", "/z"], [])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1 < 2 & 3", "1 < 2 & 3"),
        ("a <b>bold</b> <i>word</i>", "a bold word"),
        ("caf&eacute; &unknown;", "café &unknown;"),
        ("&#55356;&#57225;", "🎉"),
    ],
)
def test_keeps_the_text_of_a_damaged_title(written, meant):
    [entry] = read(urlset(titled(written))).entries
    assert entry.images[0].title == meant


def test_a_file_truncated_anywhere_gives_only_whole_values():
    document = urlset(*(url(f"/{n}?a&amp;b", "<lastmod>2026-05-12</lastmod>") for n in range(2)))
    for length in range(len(OPENING), len(document)):
        reading = read(document[:length])
        assert reading.paths == ["/0?a&b", "/1?a&b"][: document[:length].count("b</")]
        assert {entry.raw_lastmod for entry in reading.entries} <= {None, "2026-05-12"}
        assert "cut-short" in reading.losses


def test_truncation_inside_a_comment_yields_no_commented_entry():
    reading = read(f"{OPENING}{A}<!-- {url('/retired')}")
    assert (reading.paths, reading.losses) == (["/a"], {"cut-short"})


@pytest.mark.parametrize("subset", ["", f'[<!ENTITY x "/x"> <!ENTITY y "{url("/y")}">]'])
def test_expands_no_entity_of_a_dtd(subset):
    doctype = f'<!DOCTYPE urlset SYSTEM "entities.dtd" {subset}>'
    reading = read(doctype + urlset(A, url("&x;"), "&y;", titled("&x;"), url("/z?a&amp;b")))
    assert (reading.paths, reading.losses) == (["/a", "/m", "/z?a&b"], {"damaged-loc"})
    assert reading.entries[1].images[0].title == "&x;"
    assert "junk-before-root" not in reading.codes


@pytest.mark.parametrize(
    "junk",
    [
        "Notice: undefined index in map.php on line 3\n" * 2000,
        "<div><h4>A PHP error</h4><p>Notice</p></div>" * 2000,
        "<pre>Array ( [a] => 1 )",
        "<!DOCTYPE html><html><body>",
        "[notice] cache miss ",
    ],
    ids=range(5),
)
def test_finds_the_root_behind_junk(junk):
    reading = read(junk + '<?xml version="1.0"?>' + urlset(A))
    assert (reading.paths, reading.codes, reading.losses) == (["/a"], {"junk-before-root"}, set())


@pytest.mark.parametrize("document", [A + Z, f"<urls>{A}{Z}</urls>"])
def test_reads_entries_that_have_no_root(document):
    reading = read(document)
    assert (reading.paths, reading.losses) == (["/a", "/z"], set())


@pytest.mark.parametrize(
    "uri",
    [CORE + "/", CORE.upper(), "https://sitemaps.org/schemas/sitemap/0.9", "", CORE + "0"],
)
def test_knows_the_variants_of_the_namespace(uri):
    reading = read(f'<urlset xmlns="{uri}">{A}</urlset>')
    assert (reading.paths, reading.problems) == (["/a"], [])


def test_a_prefix_means_what_it_is_bound_to():
    document = urlset(titled("t")).replace("sitemap-image", "something-else")
    [entry] = read(document).entries
    assert entry.images == []


@pytest.mark.parametrize(
    ("document", "what"),
    [
        (" \n", "empty"),
        ("<!doctype html><title>Oops</title>", "an HTML page"),
        ("<h1>Not Found</h1>", "an HTML page"),
        (f"<html><script>x = '{urlset(A)}'</script><feed></feed>", "an HTML page"),
        (f'{{"body": "{urlset(A)}"}}', "JSON"),
        ("<Error><Code>AccessDenied</Code></Error>", "XML whose root is 'error'"),
        ('<?xml version="1.0"?>', "XML with no root"),
        (f"User-agent: *\nSitemap: {SITE}/sitemap.xml\n", "text that is not a list of URLs"),
        ("Prose.\n" * 9 + SITE, "text that is not a list of URLs"),
        ("%PDF-1.7", "a PDF file"),
        (f"{{\\rtf1\\ansi\n{SITE}/a\\par\n}}", "rich text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel workbook"),
        (urlset(A).replace("<", "&lt;").replace(">", "&gt;"), "brackets are escaped"),
        ("\x01\x02\x03\x04\x05", "binary data"),
    ],
)
def test_says_what_else_the_input_is(document, what):
    with pytest.raises(NotASitemap, match=what):
        read(document)


@pytest.mark.parametrize("start", [b'{"a": 1', b"<html>" + b"<p>Some words.</p>" * 3000], ids=len)
def test_refuses_before_the_end(start):
    with pytest.raises(NotASitemap):
        SitemapParser().feed(start)
