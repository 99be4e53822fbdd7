"""Sites whose answers are sound one by one, and mislead together."""

import itertools
import time
from email.utils import formatdate

import pytest

import sitecomb
from tests.support.faulty import FaultySite, calendar
from tests.support.running import codes, crawl, differences, list_urls, outcomes
from tests.support.server import Reply, html

DATED = {f"/{name}": "2024-01-01" for name in "abcde"}


def two_children(site):
    site.index(["/first.xml", "/last.xml"])
    site.publish(["/a"], at="/first.xml")
    site.publish(["/b", "/c"], at="/last.xml")


@pytest.mark.slow
def test_a_page_that_moves_to_a_child_already_read_is_not_removed(site, nightly):
    two_children(site)
    nightly()
    before = site.routes["/first.xml"]
    site.sitemap(["/a", "/b"], at="/first.xml")
    site.sitemap(["/c"], at="/last.xml")
    site.routes["/first.xml"] = [before, site.routes["/first.xml"]]
    pages, summary = nightly()
    assert (set(pages), differences(pages)) == ({"/a", "/b", "/c"}, {})
    assert (summary.complete, summary.sitemaps) == (True, 3)
    nightly()
    assert site.requested.count("/first.xml") == 1


@pytest.mark.slow
def test_a_removal_that_cannot_be_confirmed_waits(site, nightly):
    two_children(site)
    nightly()
    site.sitemap(["/c"], at="/last.xml")
    site.routes["/first.xml"] = [
        site.routes["/first.xml"],
        Reply(status=500),
        site.routes["/first.xml"],
    ]
    pages, summary = nightly()
    assert (differences(pages), codes(summary)) == ({}, ["sitemap-unconfirmed"])
    assert not summary.complete
    assert differences(nightly()[0]) == {"/b": "removed unlisted"}


def test_sitemaps_that_are_rewritten_during_a_first_walk_are_read_again():
    def rewrite():
        site.sitemap(["/a", "/b"], at="/first.xml")
        site.serve("/last.xml", site.urlset(["/c"]), "text/xml", Last_Modified=site.date(1))

    with FaultySite(seed=0, share=0) as site:
        two_children(site)
        site.on_request["/last.xml"] = rewrite
        assert set(crawl(site.url, concurrency=1)[0]) == {"/a", "/b", "/c"}


@pytest.mark.parametrize("settles", [True, False])
def test_urls_reads_rewritten_sitemaps_again_and_is_complete_only_if_they_settle(site, settles):
    clock = itertools.count(1_700_000_000, 10)
    site.date = lambda: formatdate(next(clock), usegmt=True)
    site.index(["/first.xml", "/last.xml"])
    site.routes["/first.xml"] = [Reply(site.urlset(["/a"])), Reply(site.urlset(["/a", "/b"]))]
    rewritten = []

    def last(handler):
        if not (settles and rewritten):
            rewritten.append(site.date())
        return Reply(site.urlset(["/c"]), headers={"Last-Modified": rewritten[-1]})

    site.routes["/last.xml"] = last
    found, summary = list_urls(site.url)
    assert (found, codes(summary)) == (["/a", "/c", "/b"], ["sitemaps-changed"])
    assert summary.complete is settles


def test_an_index_from_a_cache_is_no_sign_of_a_rewrite(site):
    def cached(handler):
        handler.send_response_only(200)
        handler.send_header("Date", formatdate(time.time() - 600, usegmt=True))
        handler.send_header("Age", "600")
        handler.end_headers()
        handler.wfile.write(index.body.encode())

    site.index(["/child.xml"])
    index, site.routes["/sitemap.xml"] = site.routes["/sitemap.xml"], cached
    written = formatdate(time.time() - 300, usegmt=True)
    site.serve("/child.xml", site.urlset(["/a"]), "text/xml", Last_Modified=written)
    found, summary = list_urls(site.url)
    assert (found, codes(summary)) == (["/a"], [])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["every URL", "by redirect", "once the run has begun"])
def test_a_maintenance_notice_changes_nothing(site, nightly, form):
    site.publish(DATED)
    site.page("/", links=DATED)
    nightly(follow_links=True)
    routes, ticket = dict(site.routes), itertools.count(100_000)
    words = "We are down for maintenance" if form == "once the run has begun" else "Wartung"

    def notice(handler):
        if form == "by redirect" and handler.path != "/notice":
            return Reply(status=302, headers={"Location": "/notice"})
        return Reply(html(words, f"Nr. {next(ticket)}"), headers={"Content-Type": "text/html"})

    site.routes = {"*": notice}
    if form == "once the run has begun":
        site.routes |= {"/": [routes["/"], notice], "/sitemap.xml": routes["/sitemap.xml"]}
    pages, summary = nightly()
    assert (set(outcomes(pages).values()), summary.complete) == ({"failed maintenance"}, False)
    site.routes = routes
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_pages_that_only_look_like_a_notice_do_change(site, nightly):
    site.publish(["/", *DATED])
    nightly()
    site.page("/a", "We are down for maintenance.", title="Status")
    site.routes["/b"] = site.routes["/"]
    site.redirect("/c", "/")
    pages, summary = nightly()
    assert differences(pages) == {"/a": "changed", "/b": "changed", "/c": "removed redirect"}
    assert summary.complete


@pytest.mark.slow
def test_a_page_that_was_once_served_as_an_image_is_asked_for_again(site, nightly, monkeypatch):
    monkeypatch.setattr("sitecomb.crawler.freshness.spot_checks", lambda trusted: 0)
    site.publish(DATED)
    nightly()
    site.sitemap(DATED | {"/a": "2024-02-02"})
    site.serve("/a", "GIF89a", "image/gif")
    nightly()
    site.page("/a", "Edited.")
    assert differences(nightly()[0]) == {"/a": "changed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer", [Reply(status=403), Reply(status=302, headers={"Location": "/x"})]
)
def test_a_refusal_that_every_missing_file_gets_means_no_sitemap(site, answer):
    site.page("/")
    site.routes["*"] = answer
    summary = crawl(site.url)[1]
    assert (summary.complete, codes(summary)) == (True, ["no-sitemap", "following-links"])
    site.routes = {"/": site.routes["/"], "/sitemap.xml": answer, "/x": answer}
    assert not crawl(site.url)[1].complete


def facets(path):
    return Reply(html("Shop", f"{sum(path.encode())} teas.", [f"{path}&{n}=1" for n in range(12)]))


def relative_links(path):
    return Reply(html("Help", f"You are in {path}.", ["shop/", "blog/", "help/"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "trap"), [("/calendar", calendar), ("/shop?all", facets), ("/x/", relative_links)]
)
def test_links_without_end_are_left_and_the_rest_is_taken(site, entry, trap):
    articles = [f"/blog/{letter}" for letter in "abcdefghijkl"]
    site.routes["*"] = lambda handler: trap(handler.path)
    site.sitemap(["/"])
    site.page("/", links=[entry, articles[0]])
    for path, following in zip(articles, [*articles[1:], "/"], strict=True):
        site.page(path, links=[following])
    pages, summary = crawl(site.url, max_similar_pages=100)
    assert set(articles) < set(pages)
    assert (summary.problem_counts["endless-links"], summary.complete) == (1, False)
    [problem] = [each for each in summary.problems if each.code == "endless-links"]
    assert entry.partition("?")[0] in problem.message


@pytest.mark.slow
def test_a_real_archive_is_not_cut_short_though_its_lists_look_alike(site):
    posts = [f"/2020/01/{''.join(letters)}" for letters in itertools.product("uvwxyz", repeat=2)]
    site.page("/", links=[f"/2020/01/page/{n}" for n in range(18)])
    for n in range(18):
        site.page(f"/2020/01/page/{n}", "Older posts", links=posts[2 * n : 2 * n + 2])
    for path in posts:
        site.page(path)
    summary = crawl(site.url, max_similar_pages=100)[1]
    assert (summary.added, summary.complete) == (1 + 18 + 36, True)
    site.publish([f"/2020/01/{n}" for n in range(40)])
    assert crawl(site.url, max_similar_pages=1, follow_links=True)[1].added >= 40


@pytest.mark.slow
@pytest.mark.parametrize("known_from", ["robots.txt", "the store"])
def test_links_do_not_stand_in_for_a_sitemap_that_is_down(site, nightly, known_from):
    site.publish(["/a"])
    site.page("/", links=["/a", "/tag"])
    site.page("/tag")
    site.robots("Sitemap: /sitemap.xml") if known_from == "robots.txt" else nightly()
    site.routes["/sitemap.xml"] = Reply(status=502)
    with pytest.raises(sitecomb.FetchError, match=r"sitemap\.xml: HTTP 502.*`follow_links`"):
        nightly()
    assert "/tag" not in site.requested
    assert nightly(follow_links=True)[0]["/tag"].change == "added"
