"""An entry's own fields: their values and their validity."""

import pickle

import msgspec
import pytest

from sitecomb.sitemap import parse_date
from tests.sitemap.reading import SITE, read, url, urlset


def entry_with(more="", loc=f"{SITE}/a", **options):
    [entry] = read(urlset(f"<url><loc>{loc}</loc>{more}</url>"), **options).entries
    return entry


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2026", "2026-01-01T00:00:00"),
        ("2026-05-12+02:00", "2026-05-11T22:00:00"),
        ("2026-05-12t14:20:00z", "2026-05-12T14:20:00"),
        ("2026-05-12T14:20:00.1234567Z", "2026-05-12T14:20:00.123456"),
        ("2026-05-12T24:00:00Z", "2026-05-13T00:00:00"),
        ("2026-05-12T14:20:00+00:00Z", "2026-05-12T14:20:00"),
        ("2026-05-12 14:20:00 +0200 UTC", "2026-05-12T12:20:00"),
        ("2026-05-12 12:05 am", "2026-05-12T00:05:00"),
        (" 2026/5/12 ", "2026-05-12T00:00:00"),
        ("20260512", "2026-05-12T00:00:00"),
        ("20260512T142000Z", "2026-05-12T14:20:00"),
        ("25/12/2026", "2026-12-25T00:00:00"),
        ("12/25/2026 3:04:05 PM", "2026-12-25T15:04:05"),
        ("03.03.2026", "2026-03-03T00:00:00"),
        ("May 12th, 2026", "2026-05-12T00:00:00"),
        ("12-Sept-2026", "2026-09-12T00:00:00"),
        ("Tue May 12 14:20:00 PDT 2026", "2026-05-12T21:20:00"),
        ("Tue May 12 2026 14:20:00 GMT+0200 (Central European Time)", "2026-05-12T12:20:00"),
        ("1778595600", "2026-05-12T14:20:00"),
        ("1778595600000", "2026-05-12T14:20:00"),
    ],
)
def test_reads_a_date_that_is_unambiguous(text, instant):
    assert parse_date(text).isoformat() == f"{instant}+00:00"


@pytest.mark.parametrize(
    "text",
    [
        *("", "01/02/2024", "1.2.2024", "12/25/26", "2026-13-01", "2026-1-45", "2026-05-12T25:00"),
        *("2026-05-12 14:20 IST", "0001-01-01T00:00:00", "9999-12-31T23:59:59-05:00", "1 Foo 2026"),
    ],
)
def test_guesses_no_date(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("field", "valid", "invalid"),
    [
        (
            "lastmod",
            ["2026", "2026-05", "2026-05-12", "2026-05-12T14:20Z", "2026-05-12T14:20:00.5-04:00"],
            ["", "20260512", "2026-02-30", "2026-05-12T14:20:00", "2026-05-12 14:20:00Z"],
        ),
        ("changefreq", ["always", "never"], ["", "Daily", "fortnightly"]),
        ("priority", ["0", "1.0", ".5"], ["", "0,5", "1.1", "-0.1", "NaN", "1e-1"]),
    ],
)
def test_validates_each_field_on_its_own(field, valid, invalid):
    for text in valid + invalid:
        entry = entry_with(f"<{field}>{text}</{field}>")
        verdicts = {
            name: getattr(entry, f"valid_{name}")
            for name in ("loc", "lastmod", "changefreq", "priority")
        }
        assert entry.valid == verdicts.pop(field) == (text in valid), text
        assert all(verdicts.values())
        assert getattr(entry, f"raw_{field}") == text


@pytest.mark.parametrize(
    ("loc", "valid"),
    [
        ("HTTP://Example.com:8080", True),
        ("https://[2001:db8::1]/東京?q=%7e#top", True),
        (f"{SITE}/".ljust(2047, "a"), True),
        (f"{SITE}/".ljust(2048, "a"), False),
        (f"{SITE}/a b", False),
        (f"{SITE}/100%", False),
        (f"{SITE}:99999/", False),
        ("https:///a", False),
        ("ftp://example.com/a", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_validates_a_loc_and_keeps_it(loc, valid):
    entry = entry_with(loc=loc)
    assert (entry.loc, entry.valid_loc) == (loc, valid)


@pytest.mark.parametrize("scope", [f"{SITE}/shop/", f"{SITE}/shop", f"{SITE}/shop/sitemap.xml"])
def test_validates_against_the_scope(scope):
    inside = [f"{SITE}/shop/", f"{SITE}/shop/a/b", "https://EXAMPLE.com:443/shop/a"]
    outside = [f"{SITE}/shopping", f"{SITE}/shop/../a", f"{SITE}/shop/%2E%2E/a", f"{SITE}:8/shop/a"]
    outside += ["http://example.com/shop/a", f"{SITE}.org/shop/a", f"{SITE}@example.org/shop/a"]
    assert [loc for loc in inside + outside if entry_with(loc=loc, scope=scope).valid] == inside


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/a//b?", "/a//b?"),
        ("../../../a?x=../y", "/a?x=../y"),
        ("./a b.html", "/dir/a b.html"),
        ("index.php/a", "/dir/index.php/a"),
        ("v1.2/notes", "/dir/v1.2/notes"),
        ("?page=2", "/dir/map.php?page=2"),
        ("a\\b\tc", "/dir/a\\b\tc"),
        ("/\\other.example/a", "/\\other.example/a"),
        ("%2e%2E/100%/%41", "/dir/%2e%2E/100%/%41"),
    ],
)
def test_resolves_a_relative_loc(written, meant):
    entry = entry_with(loc=written, base_url=f"{SITE}/dir/map.php?page=1")
    assert (entry.loc, entry.raw_loc, entry.valid_loc) == (SITE + meant, written, False)


@pytest.mark.parametrize(
    "written",
    [
        *(
            "www.example.com/a",
            "example.com",
            "shop.example.co.uk/a",
            "10.0.0.1/a",
            "example.com:80",
        ),
        *("https//example.com/a", "://example.com/a", "None", "undefined/a", "{{ url }}", "#"),
    ],
)
def test_invents_no_path(written):
    reading = read(urlset(f"<url><loc>{written}</loc></url>"), base_url=f"{SITE}/sitemap.xml")
    assert [(entry.loc, entry.valid_loc) for entry in reading.entries] == [(written, False)]
    assert (reading.codes, reading.losses) == ({"loc-not-absolute"}, set())


RICH = (
    "<lastmod>2026-05-12</lastmod><changefreq>Daily</changefreq><priority>0,5</priority>"
    f'<xhtml:link rel="alternate" hreflang="de" href="{SITE}/de"/>'
)


def test_a_record_holds_the_decoded_values():
    record = entry_with(RICH, base_url=f"{SITE}/map.xml").as_record()
    assert msgspec.json.decode(msgspec.json.encode(record)) == {
        "url": f"{SITE}/a",
        "lastmod": "2026-05-12T00:00:00Z",
        "changefreq": "daily",
        "priority": 0.5,
        "sitemap": f"{SITE}/map.xml",
        "images": [],
        "videos": [],
        "news": None,
        "alternates": [{"hreflang": "de", "href": f"{SITE}/de", "media": None, "faults": {}}],
    }
    [child] = read(f"<sitemapindex>{url('/a').replace('url>', 'sitemap>')}</sitemapindex>").entries
    assert list(child.as_record()) == list(record)


def test_repr_shows_what_is_there():
    assert repr(entry_with()) == f"UrlEntry('{SITE}/a')"
    assert repr(entry_with(RICH)) == (
        f"UrlEntry('{SITE}/a', lastmod=2026-05-12T00:00:00+00:00, changefreq='daily', "
        "priority=0.5, alternates=<1>)"
    )


@pytest.mark.parametrize("more", [RICH, RICH + "<!-- by the general path -->"])
def test_an_entry_survives_pickling(more):
    entry = entry_with(more, scope=f"{SITE}/shop/")
    entry.sitemap = f"{SITE}/moved.xml"
    copy = pickle.loads(pickle.dumps(entry))
    assert {copy} == {entry}
    assert (copy.sitemap, copy.valid_loc, len(copy.alternates)) == (entry.sitemap, False, 1)
