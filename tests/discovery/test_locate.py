import pytest

import sitecomb
from tests.support.running import codes, list_urls
from tests.support.server import Reply, html


def test_stops_at_the_first_usual_path_that_is_a_sitemap(site):
    site.sitemap(["/a"], at="/sitemap_index.xml")
    site.sitemap(["/stale"], at="/wp-sitemap.xml")
    assert list_urls(site.url)[0] == ["/a"]
    assert "/wp-sitemap.xml" not in site.requested


def test_guesses_nothing_when_robots_names_a_sitemap(site):
    site.robots(f"Sitemap: {site.authority}/map.xml")
    site.sitemap(["/a"], at="/map.xml")
    assert list_urls(site.url)[0] == ["/a"]
    assert site.requested == ["/robots.txt", "/", "/map.xml"]


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html"])
def test_a_section_has_its_own_sitemap_and_its_part_of_the_sites(site, start):
    site.sitemap(["/docs", "/docs/old", "/docs-archive/x", "/blog/"])
    site.sitemap(["/docs/new"], at="/docs/sitemap.xml")
    paths, summary = list_urls(site.url + start)
    assert paths == ["/docs", "/docs/old", "/docs/new"]
    assert summary.left_out == {"section": 2}
    assert len(list_urls(site.url + start, whole_site=True)[0]) == 5


def test_a_manuals_sitemap_is_found_from_a_chapter(site):
    site.sitemap(["/3.11/guide/a", "/3.11/api/b"], at="/3.11/sitemap.xml")
    assert list_urls(site.url + "/3.11/guide")[0] == ["/3.11/guide/a"]


@pytest.mark.parametrize(
    ("start", "lands", "expected"),
    [
        ("/", "/en/", ["/en/docs/a", "/docs/b", "/shop"]),
        ("/docs", "/docs/intro", ["/docs/b"]),
        ("/docs", "/en/docs/intro", ["/en/docs/a", "/docs/b"]),
        ("/docs", "/", ["/docs/b"]),
    ],
)
def test_the_section_follows_a_move_and_only_a_move(site, start, lands, expected):
    site.redirect(start, lands)
    site.page(lands)
    site.sitemap(["/en/docs/a", "/docs/b", "/shop"])
    assert list_urls(site.url + start)[0] == expected


@pytest.mark.parametrize("path", ["/maps/news.xml", "/maps/news.php?part=1"])
def test_the_url_may_be_a_sitemap(site, path):
    site.sitemap(["/other"])
    site.sitemap(["/a", "https://example.com/b"], at=path)
    assert list_urls(site.url + path)[0] == ["/a", "/b"]


def test_a_named_sitemap_skips_discovery(site):
    site.sitemap(["/a"], at="/one.xml")
    site.sitemap(["/b"], at="/two.xml")
    assert list_urls(site.url, sitemap_url=[site.url + "/one.xml", "/two.xml"])[0] == ["/a", "/b"]
    assert sorted(site.requested) == ["/one.xml", "/two.xml"]


def test_a_named_sitemap_that_is_missing_is_an_error(site):
    with pytest.raises(sitecomb.FetchError, match=r"/gone\.xml: HTTP 404"):
        list_urls(site.url, sitemap_url="/gone.xml")


def test_no_sitemap_is_said_and_is_complete(site):
    paths, summary = list_urls(site.url)
    assert (paths, summary.complete, codes(summary)) == ([], True, ["no-sitemap"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        Reply(status=403),
        Reply(html("Just a moment...")),
        Reply(html("Captcha"), 503),
        Reply(status=202, headers={"X-Amzn-Waf-Action": "challenge"}),
    ],
)
def test_blocked_is_not_mistaken_for_no_sitemap(site, answer):
    site.robots()
    site.routes["*"] = answer
    with pytest.raises(sitecomb.FetchError, match="blocked") as raised:
        list_urls(site.url)
    assert raised.value.code == "blocked"


def test_a_store_that_answers_403_for_missing_files_is_complete(site):
    site.routes["*"] = Reply(status=403)
    site.sitemap(["/a"], at="/sitemap-index.xml")
    paths, summary = list_urls(site.url)
    assert (paths, summary.complete) == (["/a"], True)


def test_a_usual_path_that_fails_leaves_a_doubt(site):
    site.routes["/sitemap.xml"] = Reply(status=500)
    site.sitemap(["/a"], at="/sitemap.txt")
    paths, summary = list_urls(site.url)
    assert (paths, summary.complete, codes(summary)) == (["/a"], False, ["http-error"])


def test_guesses_obey_robots(site):
    site.robots("Disallow: /")
    site.sitemap(["/a"])
    with pytest.raises(sitecomb.FetchError, match=r"robots\.txt disallows"):
        list_urls(site.url)
    assert site.requested == ["/robots.txt"]


def test_a_sitemap_that_robots_names_is_an_invitation(site):
    site.robots("Disallow: /", f"Sitemap: {site.url}/sitemap.xml")
    site.index(["/child.xml"])
    site.sitemap(["/a"], at="/child.xml")
    assert list_urls(site.url)[0] == ["/a"]


def test_a_bare_host_means_https_then_http(site):
    site.sitemap(["/a"])
    assert list_urls(site.authority)[0] == ["/a"]


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "htp://example.com",
        "http:/example.com",
        "http//example.com",
        "https://",
        "ftp://example.com",
        "example .com",
        "example,com",
        "example..com",
        "example.com:http",
        "https://example.com:99999",
        "/docs",
        "http:/ann:secret@example.com",
    ],
)
def test_a_mistyped_url_is_refused_at_the_call(typed):
    with pytest.raises(sitecomb.OptionsError, match=r"https://example\.com"):
        sitecomb.urls(typed)


def test_a_section_that_redirects_to_a_login_keeps_its_own_sitemap(site, elsewhere):
    site.redirect("/docs/", elsewhere.url + "/login", 302)
    site.sitemap(["/docs/a"], at="/docs/sitemap.xml")
    elsewhere.publish(["/about"])
    paths, summary = list_urls(site.url + "/docs/", allow_private=True)
    assert (paths, codes(summary)) == (["/docs/a"], ["moved"])


def test_the_sitemap_of_the_version_that_a_manual_redirects_to(site):
    site.redirect("/", "/en/latest/")
    site.publish(["/en/latest/"], at="/en/latest/sitemap.xml")
    assert list_urls(site.url)[0] == ["/en/latest/"]


def test_a_site_about_challenges_is_not_blocked(site):
    site.routes["*"] = Reply(html("Daily coding challenges, verified"))
    assert codes(list_urls(site.url)[1]) == ["no-sitemap"]


def test_a_named_sitemap_may_have_a_bare_host_or_the_sites_password(site):
    site.sitemap(["/a"], at="/map.xml")
    assert list_urls(site.url, sitemap_url=f"{site.authority}/map.xml")[0] == ["/a"]
    list_urls(site.url, sitemap_url=f"http://ann:secret@{site.authority}/map.xml")
    assert site.requests[-1].headers["Authorization"] == "Basic YW5uOnNlY3JldA=="


def test_a_glob_that_can_match_nothing_is_remarked_on(site):
    site.sitemap(["/a.pdf"])
    assert "try **.pdf" in list_urls(site.url, exclude="*.pdf")[1].problems[0].message
