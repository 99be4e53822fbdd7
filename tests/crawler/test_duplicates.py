import pytest

import sitecomb
from tests.support.library import DATE, prose, served
from tests.support.running import by_path, differences, outcomes
from tests.support.server import Reply
from tests.support.stores import on_both_databases


def copies(site, paths, seed="maps", **parts):
    text = f'{prose(seed)} <a href="#top">Top</a>, <a href="atlas">atlas</a>.'
    site.routes |= dict.fromkeys(paths, served("Maps", text, **parts))


@pytest.mark.slow
@on_both_databases
def test_copies_that_only_links_lead_to_are_skipped(site, nightly, db):
    twins = ["/maps", "/maps/", "/maps/index.html", "/maps?view=print"]
    site.page("/", prose("/"), links=twins)
    copies(site, twins)
    site.routes["*"] = Reply(status=404)
    for change in ("added", "unchanged"):
        pages, summary = nightly()
        assert [outcomes(pages)[path] for path in twins] == [change, *["skipped duplicate"] * 3]
        assert {pages[path].duplicate_of for path in twins[1:]} == {site.full("/maps")}
        assert summary.complete
    assert set(by_path(sitecomb.export(db))) == {"/", "/maps"}


@pytest.mark.slow
def test_the_canonical_page_is_the_original_though_its_copy_comes_first(site, nightly):
    site.page("/", prose("/"), links=["/maps?from=menu", "/maps"])
    copies(site, ["/maps?from=menu", "/maps"], head='<link rel="canonical" href="/maps">')
    pages = outcomes(nightly()[0])
    assert (pages["/maps"], pages["/maps?from=menu"]) == ("added", "skipped duplicate")


@pytest.mark.slow
@on_both_databases
def test_listed_copies_are_kept_and_the_original_stays_the_same(site, nightly, db):
    site.sitemap({"/a": DATE, "/b": DATE})
    copies(site, ["/a", "/b", "/c"])
    first = nightly()[0]
    assert (first["/a"].duplicate_of, first["/b"].duplicate_of) == (None, site.full("/a"))
    assert first["/b"].content
    # Newer dates put the copies first in the queue.
    site.sitemap({"/a": "2024-02-01", "/b": "2024-03-01", "/c": "2024-04-01"})
    for seed in ("maps", "charts"):
        copies(site, ["/a", "/b", "/c"], seed)
        pages = nightly(revalidate=True)[0]
        originals = {path: page.duplicate_of for path, page in pages.items()}
        assert originals == {"/a": None, "/b": site.full("/a"), "/c": site.full("/a")}


@pytest.mark.slow
def test_a_copy_takes_the_place_of_an_original_that_is_gone(site, nightly):
    site.page("/", prose("/"), links=["/a", "/b"])
    site.routes |= dict.fromkeys(["/a", "/b"], served("Maps", prose("maps")))
    nightly()
    del site.routes["/a"]
    assert differences(nightly()[0]) == {"/a": "removed gone", "/b": "added"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"select": "h1"}, {"content_filter": "bm25", "query": "x"}], ids=str
)
def test_pages_that_are_alike_only_in_the_part_that_is_kept_are_no_copies(site, nightly, options):
    site.page("/", prose("/"), links=["/a", "/b"])
    site.routes |= {path: served("Maps", prose(path)) for path in ("/a", "/b")}
    assert set(outcomes(nightly(**options)[0]).values()) == {"added"}


@pytest.mark.slow
@pytest.mark.parametrize("how", ["meta", "header"])
def test_noindex_pages_can_be_left_out_and_their_links_still_lead_on(site, nightly, how):
    def mark(path, links=()):
        meta = '<meta name="robots" content="NOINDEX, follow">' if how == "meta" else ""
        site.routes[path] = served(path, prose(path), head=meta, links=links)
        site.routes[path].headers |= {"X-Robots-Tag": "noindex"} if how == "header" else {}

    site.page("/", prose("/"), links=["/tags", "/a"])
    site.page("/a", prose("/a"))
    site.page("/b", prose("/b"))
    mark("/tags", ["/b"])
    pages = outcomes(nightly(skip_noindex=True)[0])
    assert pages == {"/": "added", "/a": "added", "/b": "added", "/tags": "skipped noindex"}
    mark("/a")
    assert outcomes(nightly(skip_noindex=True)[0])["/a"] == "removed noindex"
