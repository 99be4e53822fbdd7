import contextlib

import pytest

import sitecomb
from tests.support.running import by_path, codes, differences
from tests.support.server import Reply, html
from tests.support.stores import on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]

DOCS, BLOG = {"/docs/a": "2024-01-01", "/docs/b": "2024-01-01"}, {"/blog/a": "2020-01-01"}
INDEX = "<sitemapindex>" + "<sitemap><loc>{}</loc></sitemap>" * 2 + "</sitemapindex>"


@pytest.fixture(autouse=True)
def _crawled_once(site, nightly):
    site.robots("Sitemap: /index.xml")
    site.index(["/docs.xml", "/blog.xml"], at="/index.xml")
    site.publish(DOCS, at="/docs.xml")
    site.publish(BLOG, at="/blog.xml")
    nightly()


def stored(db):
    return set(by_path(sitecomb.export(db)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (lambda site: site.routes.pop("/docs/b"), "gone"),
        (lambda site: site.routes.update({"/docs/b": Reply(status=410)}), "gone"),
        (lambda site: site.robots("Sitemap: /index.xml", "Disallow: /docs/b"), "robots"),
        (lambda site: site.redirect("/docs/b", "/docs/a"), "redirect"),
        (lambda site: site.sitemap(["/docs/a"], at="/docs.xml"), "unlisted"),
    ],
)
def test_a_page_is_removed_once_and_may_come_back(db, site, nightly, event, reason):
    routes = dict(site.routes)
    event(site)
    pages, summary = nightly()
    assert (differences(pages), summary.complete) == ({"/docs/b": f"removed {reason}"}, True)
    assert pages["/docs/b"].content is None
    assert nightly(changed_only=True)[0] == {}
    assert stored(db) == {"/docs/a", "/blog/a"}
    site.routes = routes
    assert differences(nightly()[0]) == {"/docs/b": "added"}


@pytest.mark.slow
def test_a_child_that_leaves_its_index_takes_its_pages(site, nightly):
    site.index(["/docs.xml"], at="/index.xml")
    assert differences(nightly()[0]) == {"/blog/a": "removed unlisted"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "mishap",
    [
        {"/docs.xml": Reply(status=500)},
        {"/docs.xml": Reply(status=404)},
        {"/docs.xml": Reply("<urlset><url><loc>/docs/a</loc></url><url><lo")},
        {"/docs.xml": Reply("<urlset></urlset>")},
        {"/docs.xml": Reply(html("Just a moment..."))},
        {"/index.xml": Reply("<sitemapindex></sitemapindex>")},
        {"/index.xml": Reply(status=404)},
        {"/docs.xml": Reply(status=301, headers={"Location": "/index.xml"})},
        {
            "/index.xml": Reply(INDEX.format("/docs.xml?v=2", "/blog.xml")),
            "/docs.xml?v=2": Reply("<sitemapindex></sitemapindex>"),
        },
        {
            "/docs/a": Reply(status=302, headers={"Location": "/blog/a"}),
            "/blog/a": Reply(status=502),
        },
        {"/robots.txt": Reply(status=404)},
        {"/robots.txt": Reply(status=500)},
        {"/robots.txt": Reply("User-agent: *\nDisallow: /\nSitemap: /index.xml")},
        {"/robots.txt": Reply("User-agent: *\nDisallow: /\nAllow: /$\nSitemap: /index.xml")},
        {"/robots.txt": Reply("User-agent: *\nDisallow: /")},
        dict.fromkeys([*DOCS, *BLOG], Reply(status=502)),
        dict.fromkeys([*DOCS, *BLOG], Reply(status=302, headers={"Location": "http://sso.test/"})),
        dict.fromkeys(["/robots.txt", "/", *DOCS, *BLOG], Reply(status=404)),
    ],
    ids=lambda mishap: next(iter(mishap)),
)
def test_a_mishap_removes_nothing(site, nightly, mishap):
    site.page("/")
    routes = dict(site.routes)
    site.routes |= mishap
    for _ in range(2):
        with contextlib.suppress(sitecomb.SitecombError):
            assert nightly()[1].removed == 0
    site.routes = routes
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_a_suddenly_empty_sitemap_is_partial_and_leaves_it_to_the_server(site, nightly):
    site.sitemap([], at="/docs.xml")
    del site.routes["/docs/b"]
    pages, summary = nightly()
    assert differences(pages) == {"/docs/b": "removed gone"}
    assert (codes(summary), summary.complete) == (["sitemap-vanished"], False)
    assert nightly()[1].complete


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "options", "excluded"),
    [
        ("/docs/", {}, False),
        ("", {"max_pages": 1}, False),
        ("", {"sitemap_url": "/docs.xml"}, False),
        ("", {"include": "/docs/**"}, True),
        ("", {"exclude": "/blog/**"}, True),
        ("", {"since": "2023-01-01"}, True),
        ("", {"sitemap_exclude": "/blog.xml"}, True),
        ("", {"sitemap_include": "/docs.xml"}, True),
    ],
)
def test_a_narrower_run_removes_only_when_asked(nightly, path, options, excluded):
    assert differences(nightly(path, **options)[0]) == {}
    pages, _ = nightly(path, remove_excluded=True, **options)
    assert differences(pages) == ({"/blog/a": "removed excluded"} if excluded else {})


@pytest.mark.slow
def test_the_same_sitemap_filter_each_night_still_sees_a_page_go(site, nightly):
    nightly(sitemap_exclude="/blog.xml")
    site.sitemap(["/docs/a"], at="/docs.xml")
    assert differences(nightly(sitemap_exclude="/blog.xml")[0]) == {"/docs/b": "removed unlisted"}


@pytest.mark.slow
def test_only_the_roots_that_listed_a_page_speak_for_it(site, nightly):
    site.robots("Sitemap: /index.xml", "Sitemap: /second.xml")
    site.sitemap(["/docs/a"], at="/second.xml")
    nightly()
    site.publish(["/docs/c"], at="/docs.xml")
    site.routes["/second.xml"] = Reply(status=500)
    assert differences(nightly()[0]) == {"/docs/b": "removed unlisted", "/docs/c": "added"}


@pytest.mark.slow
def test_a_page_that_links_led_to_goes_only_when_the_server_says_so(db, site, nightly):
    site.page("/docs/a", links=["/orphan", "/deleted"])
    site.page("/orphan")
    site.page("/deleted")
    nightly(follow_links=True)
    site.page("/docs/a")
    del site.routes["/deleted"]
    pages, _ = nightly()
    assert (differences(pages), "/orphan" in pages) == ({"/deleted": "removed gone"}, False)
    assert "/orphan" in stored(db)


@pytest.mark.slow
@pytest.mark.parametrize("unheard", ["down", "not asked"])
def test_a_root_that_is_not_heard_keeps_its_say(site, nightly, unheard):
    site.robots("Sitemap: /index.xml", "Sitemap: /news.xml")
    site.sitemap(DOCS, at="/news.xml")
    nightly()
    site.routes["/index.xml"] = Reply(status=500)
    start = "" if unheard == "down" else "/news.xml"
    nightly(start)
    site.sitemap(["/docs/a"], at="/news.xml")
    assert differences(nightly(start)[0]) == {}


@pytest.mark.slow
def test_a_child_of_two_roots_that_fails_keeps_its_pages(site, nightly):
    site.robots("Sitemap: /index.xml", "Sitemap: /second.xml")
    site.index(["/docs.xml"], at="/second.xml")
    nightly()
    site.index(["/blog.xml"], at="/index.xml")
    site.routes["/docs.xml"] = Reply(status=500)
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_a_renamed_root_takes_over(site, nightly):
    site.robots("Sitemap: /renamed.xml")
    site.sitemap(DOCS, at="/renamed.xml")
    del site.routes["/blog/a"]
    assert differences(nightly()[0]) == {"/blog/a": "removed gone"}
    site.sitemap(["/docs/a"], at="/renamed.xml")
    assert differences(nightly()[0]) == {"/docs/b": "removed unlisted"}


@pytest.mark.slow
def test_a_child_that_is_broken_for_good_does_not_hide_a_404_elsewhere(site, nightly):
    del site.routes["/blog.xml"], site.routes["/docs/b"]
    site.sitemap(["/docs/a"], at="/docs.xml")
    assert differences(nightly()[0]) == {"/docs/b": "removed gone"}


@pytest.mark.slow
def test_a_mistyped_filter_does_not_empty_the_store(db, nightly):
    with pytest.raises(sitecomb.NothingToTake):
        nightly(include="/dcos/**", remove_excluded=True)
    assert len(stored(db)) == 3
