"""The adjustable limits, and bounded memory on any input."""

import gzip
import io

import pytest

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap import SitemapParser, entries, limits, sources
from sitecomb.sitemap.parser import BatchParser
from tests.sitemap.reading import OPENING, SITE, read, url, urlset
from tests.support.memory import peak_memory

THREE = urlset(url("/a"), url("/b"), url("/c"))
MIB = 2**20


def peak_of(data, **options):
    """The peak of memory in reading a stream, its number of entries, and the problems met."""
    counts, problems = [], []

    def count():
        found = entries(io.BytesIO(data), on_problem=problems.append, **options)
        counts.append(sum(1 for _ in found))

    return peak_memory(count), counts[-1], {problem.code for problem in problems}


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
        url("/page", "\n  <lastmod>2026-05-12T09:30:00+02:00</lastmod>\n") + "\n",
        url("/東京?a&amp;b"),
        url("/page", f"<image:image><image:loc>{SITE}/i.png</image:loc></image:image>" * 3),
    ],
    ids=["short", "fields", "pretty", "wide", "images"],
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
@pytest.mark.slow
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


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOKENS", 2000)
    monkeypatch.setattr(limits, "MAX_GAP", 2 * MIB)


IN_LOC = f"<url><loc>{SITE}/b"


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        ("", " ", "characters"),
        ("", "a", "characters"),
        (IN_LOC, "a", "characters"),
        ("<!--", "a", "characters"),
        ("<url", ' a="b"', "characters"),
        ("", "<a/>", "tags"),
        ("", "<", "tags"),
        ("", "<!---->", "tags"),
        ("", "<url></url>", "tags"),
        ("", "<urlset>", "tags"),
        ("", f"<a{' b' * 999}/>", "tags"),
        ("", "<!ENTITY \"' ", "tags"),
        ("</urlset>", "</a>", "tags"),
        (IN_LOC, "&x;", "tags"),
        (IN_LOC, "<![CDATA[", "tags"),
    ],
    ids=lambda value: value[:12],
)
def test_what_gives_no_entry_is_not_read_for_ever(start, filler, cause):
    reading = read(OPENING + url("/a") + start + filler * (3 * MIB // len(filler)) + url("/c"))
    [stop] = [problem for problem in reading.problems if problem.code == "too-much-junk"]
    assert (reading.paths, stop.lossy) == (["/a"], True)
    assert cause in stop.message


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    ("document", "paths", "losses"),
    [
        (" " * 3 * MIB + THREE, [], set()),
        ("<?a?>" * 3000 + THREE, [], set()),
        (f"{SITE}/a\n" + "x\n" * 3000 + f"{SITE}/b", ["/a"], set()),
        (f"{SITE}/a\n{SITE}/" + "b" * 3 * MIB, ["/a"], {"url-too-long"}),
        (urlset(url("/a"), url("/b", "<image:image/>" * 3000), url("/c")), ["/a", "/b"], set()),
        (
            f"<rss><channel><item><link>{SITE}/a</link></item>" + "<item></item>" * 3000,
            ["/a"],
            set(),
        ),
    ],
    ids=["blanks", "preamble", "lines", "line", "extensions", "items"],
)
def test_junk_is_bounded_wherever_it_stands(document, paths, losses):
    reading = read(document)
    assert (reading.paths, reading.losses) == (paths, {"too-much-junk", *losses})


@pytest.mark.usefixtures("small_limits")
def test_a_few_entries_do_not_reset_the_work_budget():
    reading = read(urlset((url("/a") + "<a/>" * 500) * 100))
    assert (reading.paths, reading.losses) == (["/a"] * 5, {"too-much-junk"})


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    "row",
    [
        url("/a") + "<br />\n<b>Warning</b>: oops in <b>map.php</b> on line <b>7</b><br />",
        url("/a") + " " * 20_000,
        url("/a?" + "b&" * 20, f"<xhtml:link hreflang=de href={SITE}/de />\n" * 50),
    ],
    ids=["warnings", "blanks", "damage"],
)
@pytest.mark.slow
def test_the_work_budget_allows_the_damage_that_real_sites_have(row):
    reading = read(urlset(row * 200))
    assert (len(reading.entries), reading.losses) == (200, set())


@pytest.mark.slow
def test_the_real_limit_on_junk_is_met():
    reading = read(gzip.compress((OPENING + url("/a") + " " * 33 * MIB).encode(), 1))
    assert (reading.paths, reading.losses) == (["/a"], {"too-much-junk"})


def test_the_gzip_ratio_is_limited_past_the_size_of_the_protocol(monkeypatch):
    bomb = gzip.compress(urlset((url("/a") + " " * 50_000) * 80).encode())
    assert read(bomb).problems == []
    monkeypatch.setattr(sources, "MAX_BYTES", MIB)
    entries, [problem] = read(bomb)
    assert 20 < len(entries) < 80
    assert problem.code == "too-large"
    assert "more than 250 times its size" in problem.message


@pytest.mark.parametrize(
    ("filler", "cause"),
    [(b"\0", "unpack to nothing"), (gzip.compress(b" " * 99), "1,000 gzip members")],
    ids=["padding", "members"],
)
def test_endless_gzip_is_refused(filler, cause, monkeypatch):
    monkeypatch.setattr(sources, "MAX_MEMBERS", 1000)
    reading = read(gzip.compress(THREE.encode()) + filler * (2 * MIB // len(filler)))
    assert (reading.paths, reading.losses) == (["/a", "/b", "/c"], {"too-much-junk"})
    assert cause in reading.problems[0].message


def test_gzip_in_too_many_layers_is_named():
    data = THREE.encode()
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(NotASitemap, match="gzipped more than 4 times over"):
        read(data)


def test_many_stray_bytes_are_all_read_and_counted():
    reading = read(urlset(url("/" + "é" * 100) * 100).encode("latin-1"))
    assert reading.paths == ["/" + "é" * 100] * 100
    assert reading.problems[-1].message.endswith("10,000 in all")


def test_batches_hold_few_entries_whatever_the_gzip_ratio():
    parser, document = BatchParser(), urlset(url("/a") * 2500).encode()
    assert [len(batch) for batch in parser.batches(gzip.compress(document))] == [1000, 1000, 500]
    assert (parser.close(), parser.bytes_read) == ([], len(document))
