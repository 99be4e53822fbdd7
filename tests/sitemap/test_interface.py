"""Sources, arguments, streaming, and where problems go."""

import gzip
import io

import pytest

from sitecomb.core.errors import OptionsError, SitecombError, SitemapError, SitemapWarning
from sitecomb.sitemap import SitemapParser, entries
from tests.sitemap.reading import OPENING, SITE, read, url, urlset

DOCUMENT = urlset(url("/a"), url("/é"))
LOCS = [f"{SITE}/a", f"{SITE}/é"]


class Trickle:
    """A stream whose reads are short."""

    def __init__(self, data):
        self.stream = io.BytesIO(data)

    def read(self, size):
        return self.stream.read(min(size, 5))


def locs(source, **options):
    return [entry.loc for entry in entries(source, **options)]


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, io.BytesIO, Trickle, gzip.compress])
def test_reads_bytes_from_anything(wrap):
    assert locs(wrap(DOCUMENT.encode())) == LOCS


def test_reads_text_paths_and_files(tmp_path):
    path = tmp_path / "sitemap.xml"
    path.write_text(DOCUMENT, encoding="utf-8-sig")
    with path.open(encoding="utf-8") as file:
        assert locs(DOCUMENT) == locs(path) == locs(file) == LOCS
        assert not file.closed


def test_reads_no_more_than_it_is_asked_for():
    source = io.BytesIO(urlset(url("/a") * 10_000).encode())
    found = entries(source)
    assert source.tell() == 0
    next(found)
    assert source.tell() < 10_000


@pytest.mark.parametrize(
    ("source", "options", "advice"),
    [
        ("sitemap.xml.gz", {}, "pathlib.Path"),
        ("C:\\maps\\sitemap", {}, "pathlib.Path"),
        (f"{SITE}/sitemap.xml", {}, "sitecomb.urls"),
        (None, {}, "bytes or str"),
        (DOCUMENT, {"only": "urls"}, "'url', 'sitemap'"),
        (DOCUMENT, {"max_bytes": 0}, "max_bytes"),
        (DOCUMENT, {"max_entries": "9"}, "max_entries"),
        (DOCUMENT, {"max_depth": True}, "max_depth"),
        (DOCUMENT, {"scope": "example.com"}, "scope"),
        (DOCUMENT, {"base_url": b"x"}, "base_url"),
        (DOCUMENT, {"on_problem": []}, "on_problem"),
    ],
)
def test_refuses_a_bad_argument_at_the_call(source, options, advice):
    with pytest.raises(OptionsError, match=advice):
        entries(source, **options)


def test_the_push_parser_takes_only_bytes():
    with pytest.raises(OptionsError, match="takes bytes"):
        SitemapParser().feed(DOCUMENT)


def test_names_why_a_source_cannot_be_read(tmp_path):
    with pytest.raises(SitecombError, match=r"gone\.xml: No such file"):
        locs(tmp_path / "gone.xml")
    with pytest.raises(SitecombError, match="binary mode"):
        locs(io.TextIOWrapper(io.BytesIO(gzip.compress(b"")), "utf-8"))


def test_only_picks_one_kind():
    mixed = urlset(url("/page"), f"<sitemap><loc>{SITE}/map</loc></sitemap>")
    assert read(mixed, only="url").paths == ["/page"]
    assert read(mixed, only="sitemap", max_entries=1).paths == ["/map"]


@pytest.mark.parametrize(
    ("start", "entry"),
    [
        (OPENING, url("/a")),
        (OPENING, url("/é", "<priority>1</priority><lastmod/>")),
        (OPENING, f"<URL><loc><![CDATA[{SITE}/a]]></loc><!----></URL>"),
        ("<rss><channel>", f"<item><link>{SITE}/a</link></item>"),
        ("", f"{SITE}/é\n"),
    ],
)
def test_an_entry_comes_with_its_last_byte(start, entry):
    parser = SitemapParser()
    parser.feed(start.encode())
    for _ in range(2):
        counts = [len(parser.feed(bytes([byte]))) for byte in entry.encode()]
        assert (sum(counts), counts[-1]) == (1, 1)


def test_a_problem_says_where_it_is():
    document = "\n " + urlset(url("/é"), "</oops>")
    [problem] = read(document, base_url=f"{SITE}/map.xml").problems
    assert (problem.url, problem.position) == (f"{SITE}/map.xml", document.index("</oops>"))


def test_only_a_loss_becomes_a_warning():
    assert locs(urlset(url("/a&b"))) == [f"{SITE}/a&b"]
    with pytest.warns(SitemapWarning, match="cut short") as warned:
        assert locs(OPENING + url("/a")) == [f"{SITE}/a"]
    assert warned[0].filename == __file__


def test_a_repeated_fault_is_counted():
    reading = read(urlset(url("/a&b") * 500))
    assert (len(reading.entries), len(reading.problems)) == (500, 11)
    assert "500 in all" in reading.problems[-1].message


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (urlset(url("/a"), url("/a&b")).encode(), "raw-ampersand"),
        (urlset(url("/a"), url("/é")).encode("latin-1"), "wrong-charset"),
        (gzip.compress(urlset(url("/a")).encode())[:-2], "cut-short"),
        (f"{SITE}/a\nnonsense\n{SITE}/b".encode(), "bad-line"),
    ],
)
def test_strict_raises_after_the_entries_before_the_problem(data, code):
    found = entries(data, strict=True)
    assert next(found).loc == f"{SITE}/a"
    with pytest.raises(SitemapError) as raised:
        next(found)
    assert raised.value.problem.code == code

    parser = SitemapParser(strict=True)
    assert [entry.loc for entry in parser.feed(data)] == [f"{SITE}/a"]
    with pytest.raises(SitemapError):
        parser.close()
