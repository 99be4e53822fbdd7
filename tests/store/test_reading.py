import contextlib
import sqlite3

import pytest

import sitecomb
from tests.support.running import by_path, crawl, outcomes


@pytest.fixture
def three_runs(site, nightly):
    """Each page's text in each run, or None while it is not there."""
    history = {
        "/steady": ["one", "one", "one"],
        "/edited": ["one", "two", "three"],
        "/reverted": ["one", "two", "one"],
        "/new": [None, "one", "two"],
        "/fleeting": [None, "one", None],
        "/dropped": ["one", "two", None],
    }
    for number in range(3):
        texts = {path: texts[number] for path, texts in history.items() if texts[number]}
        site.sitemap(list(texts))
        for path, text in texts.items():
            site.page(path, f"Version {text}.")
        nightly()
    site.requests.clear()


def seen(pages):
    return {
        path: (page.change, page.content and page.content.split()[-1])
        for path, page in by_path(pages).items()
    }


def test_the_changes_of_one_run_as_it_left_them(three_runs):
    assert seen(sitecomb.changes()) == {
        "/edited": ("changed", "three."),
        "/reverted": ("changed", "one."),
        "/new": ("changed", "two."),
        "/fleeting": ("removed", None),
        "/dropped": ("removed", None),
    }
    assert seen(sitecomb.changes(run=2)) == {
        "/edited": ("changed", "two."),
        "/reverted": ("changed", "two."),
        "/new": ("added", "one."),
        "/fleeting": ("added", "one."),
        "/dropped": ("changed", "two."),
    }


def test_the_net_change_since_a_run(three_runs):
    assert seen(sitecomb.changes(after_run=1)) == {
        "/edited": ("changed", "three."),
        "/new": ("added", "two."),
        "/dropped": ("removed", None),
    }
    assert set(outcomes(by_path(sitecomb.changes(after_run=0))).values()) == {"added"}
    undone = seen(sitecomb.changes(after_run=1, keep_undone=True))
    assert (undone["/reverted"], undone["/fleeting"]) == (("changed", "one."), ("removed", None))
    assert list(sitecomb.changes(after_run=3)) == []
    with pytest.raises(sitecomb.StoreError, match="its last is 3"):
        list(sitecomb.changes(after_run=4))


def test_a_diff(three_runs):
    page = by_path(sitecomb.changes(after_run=1, diff=True))["/edited"]
    assert page.diff.endswith("\n-Version one.\n+Version three.")


@pytest.mark.parametrize("last_seen", [0, 1, 2])
def test_a_reader_can_catch_up_across_dropped_runs(three_runs, nightly, last_seen):
    mirror = {}

    def apply(pages):
        for page in pages:
            mirror[page.url] = page.content

    for number in range(1, last_seen + 1):
        apply(sitecomb.changes(run=number))
    nightly(keep_runs=1)
    apply(sitecomb.changes(after_run=last_seen))

    assert {url: text for url, text in mirror.items() if text} == {
        page.url: page.content for page in sitecomb.export()
    }
    with pytest.raises(sitecomb.StoreError, match="--keep-runs"):
        list(sitecomb.changes(run=2))


def test_dropping_old_versions_stops_the_growth(site, nightly):
    site.sitemap(["/a"])
    for number in range(6):
        site.page("/a", f"Version {number}.")
        nightly(keep_runs=2)
    with contextlib.closing(sqlite3.connect("sitecomb.db")) as store:
        assert store.execute("SELECT count(*), count(before) FROM changes").fetchone() == (3, 2)
    assert "-Version 3." in next(sitecomb.changes(run=5, diff=True)).diff


def test_export_gives_what_is_there_and_converts_again_with_no_request(three_runs, site):
    assert list(by_path(sitecomb.export())) == ["/edited", "/new", "/reverted", "/steady"]
    assert outcomes(by_path(sitecomb.export(removed=True)))["/dropped"] == "removed unlisted"
    page = next(sitecomb.export(format="text", data={"name": "css:h1"}))
    assert (page.content, page.data) == ("Page /edited\n\nVersion three.", {"name": "Page /edited"})
    assert site.requests == []


def test_one_site_of_several(site, elsewhere):
    for each in (site, elsewhere):
        each.publish(["/a"])
        crawl(each.url, db="sitecomb.db")
    for read in (sitecomb.changes, sitecomb.export, lambda **k: sitecomb.search("about", **k)):
        assert len(list(read())) == 2
        assert [found.site for found in read(site=elsewhere.authority)] == [elsewhere.url]
        with pytest.raises(
            sitecomb.StoreError, match=f"no site example.com; it has .*{site.authority}"
        ):
            list(read(site="https://www.example.com/"))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kettles", ["/kettle", "/tea"]),
        ("brewed GREEN", ["/tea"]),
        ('"green tea"', ["/tea"]),
        ('"tea green"', []),
        ("creme", ["/kettle"]),
        ('how (do) I brew* -sencha" NEAR:', ["/tea"]),
        ("緑茶", ["/japan"]),
        ("stale", []),
    ],
)
def test_search(site, nightly, query, expected):
    site.sitemap(["/tea", "/kettle", "/japan"])
    site.page("/tea", "Stale words.")
    site.page("/kettle", "Descale the kettle before making crème brûlée.", title="Kettle")
    site.page("/japan", "日本の緑茶はおいしいです。", title="日本")
    nightly()
    site.page("/tea", "Filler. " * 99 + "Brewing green tea needs a kettle.", title="Tea")
    nightly()
    hits = sitecomb.search(query)
    assert list(by_path(hits)) == expected
    assert all(len(hit.snippet) < 250 and hit.score > 0 for hit in hits)
    assert "Brewing green tea" in sitecomb.search("green")[0].snippet
