"""URLs that differ only by tracking or session parameters, and routes in the fragment."""

import re
import uuid
from pathlib import Path

import pytest

import sitecomb
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.scratch.frontier import Frontier
from tests.support.running import QUICK, codes, crawl, differences, outcomes, run
from tests.support.server import Reply, html


def serve_any_variant(site, links):
    """`{}` in a link is a session id, which is new in each response as no cookie is set."""

    def answer(handler):
        path, session = re.split("[?;]", handler.path)[0], uuid.uuid4().hex
        if path not in links:
            return Reply(status=404)
        targets = [link.format(session) for link in links[path]]
        return Reply(html(f"Page {path}", links=targets), headers={"Content-Type": "text/html"})

    site.routes["*"] = answer


@pytest.mark.slow
def test_the_plain_url_is_chosen_even_if_its_link_lies_deeper(site):
    home = ["/a?utm_source=x", "/b", "/c?gclid=1", "/c?fbclid=2", "/d?utm_id=1", "/d"]
    serve_any_variant(site, {"/": home, "/b": ["/e"], "/e": ["/a"], "/a": [], "/c": [], "/d": []})
    pages, summary = crawl(site.url)
    assert set(pages) == {"/", "/a", "/b", "/c?gclid=1", "/d", "/e"}
    assert [path for path in site.requested if path[:2] in ("/a", "/c")] == ["/a", "/c?gclid=1"]
    assert summary.complete


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{}, {"max_depth": 2}])
@pytest.mark.parametrize("mark", [";jsessionid={}", "?PHPSESSID={}"])
def test_session_ids_make_no_new_pages_from_run_to_run(site, nightly, mark, limit):
    serve_any_variant(site, {"/": [f"/a{mark}"], "/a": [f"/{mark}", f"/b{mark}"], "/b": []})
    first, _ = nightly(**limit)
    second, summary = nightly(**limit)
    assert len(first) == 3
    assert (outcomes(second), summary.complete) == (dict.fromkeys(first, "unchanged"), True)
    assert set(first) & set(site.requested) == {"/"}, "an expired session is not used again"


@pytest.mark.slow
def test_variants_join_a_listed_page(site, nightly):
    serve_any_variant(site, {"/": ["/a?utm_source=x"], "/a": ["/b"], "/b": ["/a?gclid={}"]})
    site.sitemap(["/", "/a?utm_medium=rss", "/a", "/b?utm_campaign=may"])
    pages, summary = nightly()
    assert (set(pages), summary.unlisted_links) == ({"/", "/a", "/b?utm_campaign=may"}, 0)
    for tail in ("?utm_campaign=june", ""):
        site.sitemap(["/", "/a?utm_medium=rss", f"/b{tail}"])
        again, _ = nightly(follow_links=True)
        assert outcomes(again) == dict.fromkeys(pages, "unchanged")
        assert again["/b?utm_campaign=may"].final_url == f"{site.url}/b{tail}"
    site.sitemap(["/", "/a"])
    assert differences(nightly()[0]) == {"/b?utm_campaign=may": "removed unlisted"}


def test_variants_that_were_stored_apart_stay_apart():
    stored = ["https://e.com/a", "https://e.com/a?utm_source=rss"]
    with scratch_database() as scratch:
        frontier = Frontier(scratch)
        frontier.pin(stored)
        frontier.add(["https://e.com/a?gclid=1", *stored], depth=0)
        assert frontier.waiting_urls(depth=0) == stored


def test_a_redirect_to_a_variant_is_no_new_page(site):
    serve_any_variant(site, {"/": ["/old", "/a"], "/a": []})
    site.redirect("/old", "/a?utm_source=old")
    assert differences(crawl(site.url)[0])["/old"] == "skipped redirect"


def test_an_audit_counts_a_tracked_link_as_a_link_to_its_page(site):
    serve_any_variant(site, {"/": ["/a?utm_source=x", "/b;jsessionid={}"], "/a": ["/b"], "/b": []})
    site.sitemap(["/", "/a"])
    found = [finding.code for finding in sitecomb.audit(site.url, follow_links=True, **QUICK)]
    assert (found.count("unlisted-page"), found.count("orphan-page")) == (1, 0)


APP = """<!DOCTYPE html><title>Guide</title><div id=app></div><script>
const name = location.hash.slice(2).split('?')[0] || 'README';
fetch(name + '.md').then(r => r.ok ? r.text() : 'Not found').then(text => app.innerHTML =
  `<nav><a href="#/">Home</a><a href="#/tea?id=green">Tea</a><a href="#/?id=top">Top</a>
  <a href="#/pots/iron">Pots</a><a href="#/lost">Lost</a><a href="#end">End</a></nav>
  <main><p>${text}</p></main>`);
</script>"""


def serve_app(site, folder="/"):
    site.serve(folder, APP, ETag='"shell"')
    for name in ("README", "tea", "pots/iron"):
        site.serve(f"{folder}{name}.md", f"All about {name}.", "text/markdown")


def by_route(site, db=None, **options):
    found = sitecomb.crawl(site.url, db=db, **QUICK | options)
    return {page.url.removeprefix(site.url): page for page in found}, found.summary


@pytest.mark.browser
def test_routes_are_pages(site, db):
    serve_app(site)
    pages, summary = by_route(site, db)
    assert {route: page.content or page.reason for route, page in pages.items()} == {
        "/": "All about README.",
        "/#/tea": "All about tea.",
        "/#/pots/iron": "All about pots/iron.",
        "/#/lost": "gone",
    }
    assert summary.complete
    site.serve("/tea.md", "More about tea.", "text/markdown")
    assert differences(by_route(site, db)[0]) == {"/#/tea": "changed", "/#/lost": "skipped gone"}


@pytest.mark.browser
def test_listed_routes_survive_a_redirect_and_get_files_of_their_own(site):
    serve_app(site, "/docs/")
    site.redirect("/docs", "/docs/")
    site.sitemap(["/docs/#/", "/docs/#/tea", "/docs#/pots/iron"])
    assert run("crawl", site.url, "--delay", 0, "-o", "tree/").returncode == 0
    texts = sorted(path.read_text().strip().split("\n")[-1] for path in Path("tree").rglob("*.md"))
    assert texts == ["All about README.", "All about pots/iron.", "All about tea."]


def test_routes_are_listed_and_filtered(site):
    site.sitemap(["/#/", "/", "/#/tea", "/#/tea?id=green", "/#/old/pots"])
    found = sitecomb.urls(site.url, exclude="/#/old/**", **QUICK)
    assert [entry.loc for entry in found] == [f"{site.url}/#/", f"{site.url}/#/tea"]


@pytest.mark.parametrize("sentences", [3, 100])
def test_routes_with_no_browser_make_the_run_partial(site, sentences):
    router = "<script>addEventListener('hashchange', () => document.title = 1)</script>"
    site.page("/", "Tea is poured. " * sentences, links=["#!/tea"], head=router)
    pages, summary = by_route(site, engine="static")
    assert outcomes(pages) == {"/": "added", "/#!/tea": "failed " + codes(summary)[-1]}
    assert not summary.complete


@pytest.mark.slow
def test_a_fragment_that_only_looks_like_a_route_is_no_page(site):
    links = ["#!", "#/reviews", "/pot.html#/1-size-s"]
    site.page("/", "Tea is poured. " * 100, links=links, head="<script src=/tabs.js></script>")
    site.page("/pot.html")
    pages, summary = by_route(site, engine="static")
    assert (set(pages), summary.complete) == ({"/", "/pot.html"}, True)
