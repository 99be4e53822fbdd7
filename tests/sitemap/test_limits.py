"""The adjustable limits, and bounded memory on any input."""

import gzip
import io
import tracemalloc

import pytest

from sitecomb.sitemap import SitemapParser, entries
from tests.sitemap.reading import OPENING, SITE, read, url, urlset

THREE = urlset(url("/a"), url("/b"), url("/c"))
MIB = 2**20


def peak_of(data, **options):
    """The peak of memory in reading a stream, and the problems met."""
    stream, problems = io.BytesIO(data), []
    tracemalloc.start()
    try:
        count = sum(1 for _ in entries(stream, on_problem=problems.append, **options))
        return tracemalloc.get_traced_memory()[1], count, {problem.code for problem in problems}
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("document", [THREE, f"{SITE}/a\n{SITE}/b\n{SITE}/c"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_limit_that_is_met_exactly_costs_nothing(document, pack):
    limits = {"max_entries": 3, "max_bytes": len(document), "max_url_length": len(SITE) + 2}
    reading = read(pack(document.encode()), max_depth=3, **limits)
    assert (reading.paths, reading.problems) == (["/a", "/b", "/c"], [])


@pytest.mark.parametrize(
    ("document", "options", "code"),
    [
        (THREE, {"max_entries": 2}, "too-many-entries"),
        (THREE, {"max_bytes": THREE.rindex("<url>")}, "too-large"),
        (f"{SITE}/a\n{SITE}/b\n{SITE}/cc", {"max_bytes": 3 * len(SITE) + 8}, "too-large"),
        (urlset(url("/a"), url("/b", "<x><y/></x>"), url("/c")), {"max_depth": 3}, "too-deep"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_limit_keeps_what_was_read(document, options, code, pack):
    problems = []
    parser = SitemapParser(on_problem=problems.append, **options)
    data = pack(document.encode() + b"\n")

    assert [entry.loc for entry in parser.feed(data)] == [f"{SITE}/a", f"{SITE}/b"]
    assert parser.done
    assert parser.feed(data) == parser.close() == []
    assert [(problem.code, problem.lossy) for problem in problems] == [(code, True)]


def test_the_length_of_a_url_is_counted_once_decoded():
    reading = read(urlset(url("/&amp;"), url("/ab")), max_url_length=len(SITE) + 2)
    assert (reading.paths, reading.losses) == (["/&"], {"url-too-long"})


@pytest.mark.parametrize(
    "row",
    [
        url("/"),
        url("/page", "<lastmod>2026-05-12</lastmod><priority>0.5</priority>"),
        url("/東京?a&amp;b"),
        url("/page", f"<image:image><image:loc>{SITE}/i.png</image:loc></image:image>" * 3),
    ],
    ids=["short", "fields", "wide", "images"],
)
def test_a_stream_takes_at_most_16_kib(row):
    peak, count, _ = peak_of(urlset(row * 3000).encode())
    assert count == 3000
    assert peak <= 16 * 1024


@pytest.mark.parametrize(
    ("start", "filler", "code"),
    [
        (f"<url><loc>{SITE}/", "a", "url-too-long"),
        ("<!--", "a", "unclosed-comment"),
        ("<url><loc><![CDATA[", "a", "unclosed-cdata"),
        ('<url a="', "a", "raw-bracket"),
        ("", " ", "too-large"),
        ("", "<a>", "too-deep"),
    ],
)
def test_an_endless_construct_takes_bounded_memory(start, filler, code):
    bomb = gzip.compress((OPENING + url("/a") + start + filler * 9 * MIB).encode(), 1)
    peak, count, codes = peak_of(bomb, max_bytes=8 * MIB)
    assert (count, code in codes) == (1, True)
    assert peak < 4 * MIB


def test_an_endless_entry_keeps_its_own_fields():
    reading = read(urlset(f"<url>{f'<x>{9000 * chr(97)}</x>' * 500}<loc>{SITE}/a</loc></url>"))
    assert (reading.paths, reading.codes) == (["/a"], {"entry-too-large"})


def test_gzip_that_unpacks_to_nothing_is_limited_too():
    reading = read(gzip.compress(gzip.compress(b"") * 20_000), max_bytes=1000)
    assert reading.losses == {"too-large"}
