import pytest

import sitecomb
from tests.support.running import codes, crawl, outcomes
from tests.support.server import Reply, html


def link_up(site, links):
    for path, targets in links.items():
        site.page(path, links=targets)


@pytest.mark.slow
def test_with_no_sitemap_links_are_followed_breadth_first(site):
    link_up(site, {"/": ["/a", "b#x", "/"], "/a": ["/a/1", "/b"], "/b": ["/b/1"], "/a/1": ["/z"]})
    link_up(site, {"/b/1": [], "/z": ["/"]})
    pages, summary = crawl(site.url, concurrency=1)
    assert list(pages) == ["/", "/a", "/b", "/a/1", "/b/1", "/z"]
    assert (codes(summary), summary.complete) == (["no-sitemap", "following-links"], True)
    assert len(set(site.requested)) == len(site.requested)


@pytest.mark.slow
def test_max_depth_counts_the_shortest_way_however_slow(site):
    link_up(site, {"/": ["/slow", "/quick"], "/slow": ["/x"], "/quick": ["/on"], "/on": ["/x"]})
    link_up(site, {"/x": ["/y"], "/y": ["/too-deep"]})
    site.routes["/slow"].wait = 0.3
    pages, summary = crawl(site.url, max_depth=3)
    assert set(pages) == {"/", "/slow", "/quick", "/on", "/x", "/y"}
    assert summary.complete
    assert list(crawl(site.url, max_depth=0)[0]) == ["/"]


@pytest.mark.slow
def test_an_endless_calendar_ends_and_is_not_called_complete(site):
    site.routes["*"] = lambda handler: Reply(
        html(f"Day {len(handler.path)}", links=[handler.path + "x"])
    )
    pages, summary = crawl(site.url)
    assert (len(pages), codes(summary)[-1], summary.complete) == (101, "max-depth", False)


@pytest.mark.slow
def test_copies_count_towards_a_trap(site):
    def day(handler):
        year = int(handler.path.removeprefix("/events/").partition("-")[0])
        days = [f"{year}-{month}-1" for month in range(1, 13)] + [f"{year + 1}-1-1"]
        return Reply(html(f"No events in {year}", links=days))

    site.page("/", links=["/events/2026-1-1"])
    site.routes |= {f"/events/{y}-{m}-1": day for y in range(2026, 2126) for m in range(1, 13)}
    pages, summary = crawl(site.url, max_similar_pages=50)
    assert "endless-links" in codes(summary)
    assert len(pages) < 100


def test_nofollow_is_honoured_in_all_three_forms(site):
    site.serve(
        "/", '<a href="/meta">a</a> <a href="/header">b</a> <a rel="nofollow" href="/1">c</a>'
    )
    site.page("/meta", links=["/2"], head='<meta name="robots" content="nofollow">')
    site.serve("/header", html("Header", links=["/3"]), X_Robots_Tag="sitecomb: nofollow")
    assert set(crawl(site.url)[0]) == {"/", "/meta", "/header"}


def test_links_keep_to_the_site_the_section_and_the_rules(site, elsewhere):
    site.robots("Disallow: /docs/private")
    site.sitemap(["/docs/", "/blog/post"])
    outside = ["/blog/post", elsewhere.url + "/docs/x", "logo.png", "mailto:a@example.com", "old/x"]
    link_up(site, {"/docs/": ["a", "private", "broken", *outside], "/docs/a": []})
    pages, summary = crawl(site.url + "/docs", exclude="/docs/old/**", allow_private=True)
    assert outcomes(pages) == {
        "/docs/": "added",
        "/docs/a": "added",
        "/docs/private": "skipped robots",
        "/docs/broken": "skipped gone",
    }
    assert (summary.complete, elsewhere.requests) == (True, [])


@pytest.mark.slow
def test_links_beside_a_sitemap_are_counted_or_followed(site):
    site.sitemap({"/a": None, "/b": None, "/old": "2001-01-01"})
    link_up(site, {"/a": ["/b", "/x", "/y", "/old"], "/b": ["/x#top"], "/x": ["/z"], "/y": []})
    site.page("/z")
    pages, summary = crawl(site.url, since="2020-01-01")
    assert (set(pages), summary.unlisted_links) == ({"/a", "/b"}, 2)
    pages, summary = crawl(site.url, since="2020-01-01", follow_links=True)
    assert (set(pages), summary.unlisted_links) == ({"/a", "/b", "/x", "/y", "/z"}, 0)


@pytest.mark.slow
def test_the_start_page_leads_on_though_a_filter_keeps_it_out(site):
    link_up(site, {"/": ["/blog/a", "/shop"], "/blog/a": []})
    assert list(crawl(site.url, include="/blog/**")[0]) == ["/blog/a"]
    with pytest.raises(sitecomb.NothingToTake, match="`include`"):
        crawl(site.url, include="/news/**")


def test_a_page_behind_several_redirects_is_delivered_once(site):
    link_up(site, {"/": ["/one", "/two", "/a"], "/a": ["/login"], "/login": []})
    site.redirect("/one", "/login")
    site.redirect("/two", "/login")
    pages, _ = crawl(site.url)
    assert [page.title for page in pages.values()].count("Page /login") == 1


def test_a_sitemap_that_fails_falls_back_to_links_and_is_partial(site):
    site.routes["/sitemap.xml"] = Reply(status=500)
    link_up(site, {"/": ["/a"], "/a": []})
    pages, summary = crawl(site.url)
    assert (set(pages), summary.complete) == ({"/", "/a"}, False)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_no_sitemap_and_no_start_page_is_an_error(site, status):
    site.routes["/"] = Reply(status=status)
    with pytest.raises(sitecomb.FetchError, match=f"HTTP {status}"):
        crawl(site.url)
