import hashlib
import time

import pytest

import sitecomb
from tests.support.running import QUICK, codes, crawl, outcomes
from tests.support.server import Reply, Site, html


def test_a_page_record(site):
    site.page("/a", "Steep <b>briefly</b>.", title="Tea", links=["/a"])
    link = '<link xmlns="http://www.w3.org/1999/xhtml" rel="alternate" hreflang="de" href="/de"/>'
    entry = f"<loc>{site.url}/a</loc><lastmod>2026-05-12</lastmod><priority>0.8</priority>{link}"
    site.serve("/sitemap.xml", f"<urlset><url>{entry}</url></urlset>")

    pages, summary = crawl(site.url)

    page = pages["/a"]
    assert (page.site, page.run, page.status, page.engine) == (site.url, 1, 200, "static")
    assert (page.title, page.content) == ("Tea", "# Tea\n\nSteep **briefly**.")
    assert page.content_hash == hashlib.sha256(page.content.encode()).hexdigest()
    assert (page.final_url, page.sitemap) == (site.url + "/a", site.url + "/sitemap.xml")
    assert (page.lastmod.isoformat(), page.priority) == ("2026-05-12T00:00:00+00:00", 0.8)
    assert [alternate["hreflang"] for alternate in page.alternates] == ["de"]
    assert page.fetched_at == page.checked_at
    assert page.fetched_at.timestamp() == pytest.approx(time.time(), abs=300)
    assert (summary.urls, summary.added, summary.requests) == (1, 1, len(site.requests))


def test_every_page_is_requested_once_even_the_start_page(site):
    site.publish(["/", "/a", "/b"])
    crawl(site.url)
    assert sorted(site.requested) == ["/", "/a", "/b", "/robots.txt", "/sitemap.xml"]


def test_max_pages_takes_the_pages_that_matter_most(site):
    site.robots("Disallow: /closed")
    site.publish(
        {
            "/low": {"priority": 0.1, "lastmod": "2026-09-01"},
            "/undated": None,
            "/old": "2020-01-01",
            "/new": "2026-01-01",
            "/closed": {"priority": 1},
            "/top": {"priority": 0.9},
        }
    )
    _, summary = crawl(site.url, max_pages=4, concurrency=1)
    assert site.requested[3:] == ["/top", "/new", "/old", "/undated"]
    assert (summary.added, summary.complete) == (4, True)
    assert "max-pages" in codes(summary)


def test_pages_that_are_gone_foreign_or_not_text_are_skipped(site, elsewhere):
    site.publish(["/a", "/410", "/png", "/disguised", "/away", elsewhere.url + "/foreign"])
    site.routes["/410"] = Reply(status=410)
    site.serve("/png", b"\x89PNG", "image/png")
    site.serve("/disguised", b"\x89PNG\0\0")
    site.redirect("/away", elsewhere.url + "/b")
    pages, summary = crawl(site.url, allow_private=True)
    assert outcomes(pages) == {
        "/a": "added",
        "/410": "skipped gone",
        "/png": "skipped not-text",
        "/disguised": "skipped not-text",
        "/away": "skipped other-site",
        "/foreign": "skipped other-site",
    }
    assert (summary.complete, summary.skipped, elsewhere.requests) == (True, 5, [])


def test_a_redirect_is_followed_unless_its_target_is_listed_too(site):
    site.publish(["/old", "/renamed", "/new"])
    site.redirect("/old", "/new")
    site.redirect("/renamed", "/unlisted")
    site.page("/unlisted")
    pages, _ = crawl(site.url)
    assert outcomes(pages) == {"/old": "skipped redirect", "/renamed": "added", "/new": "added"}
    assert pages["/renamed"].final_url == site.url + "/unlisted"
    assert site.requested.count("/new") == 1


@pytest.mark.slow
def test_listed_pages_that_redirect_to_each_other_are_a_failure(site):
    site.sitemap(["/a", "/b"])
    site.redirect("/a", "/b")
    site.redirect("/b", "/a")
    assert "redirect-loop" in codes(crawl(site.url)[1])


def test_a_bare_host_that_moves_to_www_just_works(site, names):
    names.update({"example.test": "127.0.0.1", "www.example.test": "127.0.0.1"})
    www = f"http://www.example.test:{site.server_port}"
    routes = {"/sitemap.xml": site.urlset([www + "/", www + "/a"]), "/": html("/"), "/a": html("A")}

    def answer(handler):
        if not handler.headers["Host"].startswith("www."):
            return Reply(status=301, headers={"Location": www + handler.path})
        return Reply(routes[handler.path]) if handler.path in routes else Reply(status=404)

    site.routes["*"] = answer
    pages, summary = crawl(f"example.test:{site.server_port}", auth=("ann", "secret"))
    assert (outcomes(pages), summary.complete) == ({"/": "added", "/a": "added"}, True)
    assert all(request.headers["Authorization"] for request in site.requests)


def test_the_host_that_the_start_page_moves_to_is_the_site(site, elsewhere):
    site.redirect("/", elsewhere.url + "/")
    elsewhere.publish(["/", "/a"])
    assert outcomes(crawl(site.url, allow_private=True)[0]) == {"/": "added", "/a": "added"}


def test_subdomains_are_the_site_and_lookalikes_and_ports_are_not(site, names):
    names.update(dict.fromkeys(["example.test", "docs.example.test"], "127.0.0.1"))
    port = site.server_port
    site.sitemap(
        [
            f"http://docs.example.test:{port}/sub",
            f"http://notexample.test:{port}/lookalike",
            "http://example.test/port",
        ]
    )
    site.page("/sub")
    assert outcomes(crawl(f"http://example.test:{port}", allow_private=True)[0]) == {
        "/sub": "added",
        "/lookalike": "skipped other-site",
        "/port": "skipped other-site",
    }


@pytest.mark.slow
def test_other_sites_are_taken_when_allowed_or_when_their_sitemap_is_named(site):
    with Site() as other:
        site.sitemap([other.url + "/a"])
        other.page("/a")
        with pytest.raises(sitecomb.NothingToTake, match="`allow_host`"):
            crawl(site.url)
        assert outcomes(crawl(site.url, allow_host=other.authority)[0]) == {"/a": "added"}
        assert outcomes(crawl(site.url + "/sitemap.xml")[0]) == {"/a": "added"}


def test_a_section_with_nothing_in_it_names_the_flag(site):
    site.publish(["/a"])
    with pytest.raises(sitecomb.NothingToTake, match="`whole_site`"):
        crawl(site.url + "/dcos/")


def test_an_empty_selection_and_an_unreadable_value_are_in_the_summary(site):
    site.sitemap(["/a"])
    site.page("/a", "Ask in store")
    _, summary = crawl(site.url, select=".missing", data="price=css:p")
    assert codes(summary) == ["nothing-selected", "unread-data"]


@pytest.mark.slow
def test_a_slow_consumer_slows_the_fetching(site):
    site.publish([f"/{n}" for n in range(200)])
    with sitecomb.crawl(site.url, **QUICK) as pages:
        next(pages)
        time.sleep(0.5)
        assert len(site.requests) < 64


def test_a_redirect_to_a_listed_page_spends_none_of_max_pages(site):
    site.publish({"/a": {"priority": 0.9}, "/b": {"priority": 0.9}, "/a/": None, "/b/": None})
    site.redirect("/a", "/a/")
    site.redirect("/b", "/b/")
    assert crawl(site.url, max_pages=2)[1].added == 2


@pytest.mark.parametrize("start", ["/docs", "/docs/index.html"])
@pytest.mark.parametrize("rules", [(), ("Disallow: /", "Allow: /docs/")])
def test_a_section_is_found_under_the_one_spelling_that_its_server_knows(site, start, rules):
    site.robots(*rules)
    site.page("/docs/")
    pages, summary = crawl(site.url + start)
    assert (outcomes(pages), summary.complete) == ({"/docs/": "added"}, True)


@pytest.mark.slow
def test_pages_do_not_wait_for_a_slow_one(site):
    site.publish(["/slow", "/a", "/b"])
    site.routes["/slow"].wait = 600
    with sitecomb.crawl(site.url, **QUICK) as pages:
        assert {next(pages).url, next(pages).url} == {site.url + "/a", site.url + "/b"}
