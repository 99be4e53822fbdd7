import string

import pytest

import sitecomb
from tests.support.running import by_path, crawl, outcomes
from tests.support.stores import execute, on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]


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


@pytest.mark.slow
def test_the_changes_of_one_run_as_it_left_them(db, three_runs):
    assert seen(sitecomb.changes(db)) == {
        "/edited": ("changed", "three."),
        "/reverted": ("changed", "one."),
        "/new": ("changed", "two."),
        "/fleeting": ("removed", None),
        "/dropped": ("removed", None),
    }
    assert seen(sitecomb.changes(db, run=2)) == {
        "/edited": ("changed", "two."),
        "/reverted": ("changed", "two."),
        "/new": ("added", "one."),
        "/fleeting": ("added", "one."),
        "/dropped": ("changed", "two."),
    }


@pytest.mark.slow
def test_the_net_change_since_a_run(db, three_runs):
    assert seen(sitecomb.changes(db, after_run=1, keep_undone=False)) == {
        "/edited": ("changed", "three."),
        "/new": ("added", "two."),
        "/dropped": ("removed", None),
    }
    from_nothing = sitecomb.changes(db, after_run=0, keep_undone=False)
    assert set(outcomes(by_path(from_nothing)).values()) == {"added"}
    undone = seen(sitecomb.changes(db, after_run=1))
    assert (undone["/reverted"], undone["/fleeting"]) == (("changed", "one."), ("removed", None))
    assert list(sitecomb.changes(db, after_run=3)) == []
    with pytest.raises(sitecomb.StoreError, match="its last is 3"):
        list(sitecomb.changes(db, after_run=4))


@pytest.mark.slow
def test_a_diff(db, three_runs):
    page = by_path(sitecomb.changes(db, after_run=1, diff=True))["/edited"]
    assert page.diff.endswith("\n-Version one.\n+Version three.")


@pytest.mark.slow
@pytest.mark.parametrize("last_seen", [0, 1, 2])
def test_a_reader_can_catch_up_across_dropped_runs(db, three_runs, nightly, last_seen):
    mirror = {}

    def apply(pages):
        for page in pages:
            mirror[page.url] = page.content

    for number in range(1, last_seen + 1):
        apply(sitecomb.changes(db, run=number))
    nightly(keep_runs=1)
    apply(sitecomb.changes(db, after_run=last_seen))

    assert {url: text for url, text in mirror.items() if text} == {
        page.url: page.content for page in sitecomb.export(db)
    }
    with pytest.raises(sitecomb.StoreError, match="`keep_runs`"):
        list(sitecomb.changes(db, run=2))


@pytest.mark.slow
def test_dropping_old_versions_stops_the_growth(db, site, nightly):
    site.sitemap(["/a"])
    for number in range(6):
        site.page("/a", f"Version {number}.")
        nightly(keep_runs=2)
    assert execute(db, "SELECT count(*), count(before) FROM changes") == [(3, 2)]
    assert "-Version 3." in next(sitecomb.changes(db, run=5, diff=True)).diff


@pytest.mark.slow
def test_export_gives_what_is_there_and_converts_again_with_no_request(db, three_runs, site):
    assert list(by_path(sitecomb.export(db))) == ["/edited", "/new", "/reverted", "/steady"]
    assert outcomes(by_path(sitecomb.export(db, removed=True)))["/dropped"] == "removed unlisted"
    page = next(sitecomb.export(db, format="text", data={"name": "css:h1"}))
    assert (page.content, page.data) == ("Page /edited\n\nVersion three.", {"name": "Page /edited"})
    assert site.requests == []


@pytest.mark.slow
def test_one_site_of_several(db, site, elsewhere):
    for each in (site, elsewhere):
        each.publish(["/a"])
        crawl(each.url, db=db)
    for read in (sitecomb.changes, sitecomb.export, lambda **k: sitecomb.search("about", **k)):
        assert len(list(read(db=db))) == 2
        assert [found.site for found in read(db=db, site=elsewhere.authority)] == [elsewhere.url]
        with pytest.raises(
            sitecomb.StoreError, match=f"no site example.com; it has .*{site.authority}"
        ):
            list(read(db=db, site="https://www.example.com/"))


@pytest.mark.slow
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
def test_search(db, site, nightly, query, expected):
    site.sitemap(["/tea", "/kettle", "/japan"])
    site.page("/tea", "Stale words.")
    site.page("/kettle", "Descale the kettle before making crème brûlée.", title="Kettle")
    site.page("/japan", "日本の緑茶はおいしいです。", title="日本")
    nightly()
    site.page("/tea", "Filler. " * 99 + "Brewing green tea needs a kettle.", title="Tea")
    nightly()
    hits = sitecomb.search(query, db)
    assert list(by_path(hits)) == expected
    assert all(len(hit.snippet) < 250 and hit.score > 0 for hit in hits)
    assert "Brewing green tea" in sitecomb.search("green", db)[0].snippet


@pytest.mark.slow
def test_search_finds_words_between_any_punctuation(db, site, nightly):
    words = [f"w{letter}{other}x" for letter in "ab" for other in string.ascii_lowercase]
    joined = "".join(map("".join, zip(words, string.punctuation, strict=False)))
    site.sitemap(["/a"])
    text = f"{joined} <em>tagged</em> ~home 3.11 -40 the Ünï ПРИВЕТ 한국어 it’s"
    site.serve("/a", text, "text/plain; charset=utf-8")
    nightly()
    queries = [*words[:32], "tagged", "home", "3.11", "40", "the", "uni", "привет", "한국어", "it"]
    assert [query for query in queries if not sitecomb.search(query, db)] == []
    assert sitecomb.search("11.3", db) == []


@pytest.mark.slow
@pytest.mark.parametrize("word", ["w", "緑"])
def test_a_query_may_be_a_whole_paragraph(db, site, nightly, word):
    site.publish(["/a"])
    nightly()
    query = " ".join(["about", *(f"{word}{n}" for n in range(2000))])
    assert list(by_path(sitecomb.search(query, db))) == ["/a"]


@pytest.mark.slow
def test_export_keeps_the_options_that_are_not_given(db, site, nightly):
    site.publish(["/docs/a", "/shop/a"])
    nightly("/docs/", drop="p")
    nightly("/shop/", data="name=css:h1")
    assert [(page.content, page.data) for page in sitecomb.export(db, format="text")] == [
        ("Page /docs/a", {}),
        ("Page /shop/a\n\nAll about Page /shop/a.", {"name": "Page /shop/a"}),
    ]


@pytest.mark.slow
def test_export_keeps_the_columns_of_a_store_that_has_no_options(db, site, nightly, caplog):
    site.publish(["/a"])
    nightly(data="name=css:h1")
    execute(db, "DELETE FROM content_options")
    assert next(sitecomb.export(db, format="text")).data == {"name": "Page /a"}
    assert "give the others again" in caplog.text
