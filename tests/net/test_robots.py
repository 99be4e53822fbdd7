import pytest

import sitecomb
from sitecomb.net.robots import Robots
from tests.support.running import crawl, outcomes
from tests.support.server import Reply

RULES = b"""
Disallow: /before-any-group
User-agent: *
Disallow: /

User-agent: SiteComb
Disallow: /shop
Allow: /shop/open
Sitemap: /in-the-middle.xml
Disallow: /*.json$

User-agent: sitecomb/1.0
Disallow: /caf\xc3\xa9
Disallow: /tie
Allow: /tie
"""


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/", True),
        ("/before-any-group", True),
        ("/shop/x", False),
        ("/Shop/x", True),
        ("/shop/open/x", True),
        ("/%73hop", False),
        ("/open/../shop/x", False),
        ("/a.json", False),
        ("/a.json?x", True),
        ("/caf%c3%a9", False),
        ("/tie", True),
    ],
)
def test_rules(path, allowed):
    robots = Robots("https://example.com/robots.txt", "sitecomb", RULES)
    assert robots.allows("https://example.com" + path) == allowed


@pytest.mark.slow
def test_every_redirect_hop_is_checked(site):
    site.robots("Disallow: /private/")
    site.publish(["/a", "/private/listed", "/moved"])
    site.redirect("/moved", "/step")
    site.redirect("/step", "/private/target")
    pages, summary = crawl(site.url)
    assert outcomes(pages) == {
        "/a": "added",
        "/private/listed": "skipped robots",
        "/moved": "skipped robots",
    }
    assert not [path for path in site.requested if path.startswith("/private")]
    assert site.requested.count("/robots.txt") == 1
    assert summary.complete


def test_another_hosts_own_rules_apply_there(site, elsewhere):
    site.publish(["/a", "/moved"])
    site.redirect("/moved", elsewhere.url + "/b")
    elsewhere.robots("Disallow: /b")
    pages, _ = crawl(site.url, allow_host="127.0.0.2", allow_private=True)
    assert (pages["/moved"].reason, elsewhere.requested) == ("robots", ["/robots.txt"])


@pytest.mark.slow
def test_rules_behind_redirects_apply_to_the_first_host(site):
    site.publish(["/a", "/b"])
    site.redirect("/robots.txt", "/1")
    for hop in range(1, 5):
        site.redirect(f"/{hop}", f"/{hop + 1}")
    site.serve("/5", "User-agent: *\nDisallow: /b", "text/plain")
    assert outcomes(crawl(site.url)[0]) == {"/a": "added", "/b": "skipped robots"}


@pytest.mark.slow
@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refused_file_allows_everything(site, status):
    site.publish(["/a"])
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /", status)
    assert outcomes(crawl(site.url)[0]) == {"/a": "added"}


@pytest.mark.parametrize("status", [429, 500, 503])
def test_an_unreachable_file_allows_nothing(site, status):
    site.publish(["/a"])
    site.routes["/robots.txt"] = Reply(status=status)
    with pytest.raises(sitecomb.FetchError, match=rf"robots\.txt fails: HTTP {status}"):
        crawl(site.url)
    assert site.requested == ["/robots.txt"]


@pytest.mark.slow
def test_a_closed_site_names_the_flag_that_opens_it(site):
    site.robots("Disallow: /", "Crawl-delay: 100", "Sitemap: /sitemap.xml")
    site.publish(["/a"])
    assert outcomes(crawl(site.url, ignore_robots=True)[0]) == {"/a": "added"}
    site.robots("Disallow: /", "Sitemap: /sitemap.xml")
    with pytest.raises(sitecomb.NothingToTake, match="`ignore_robots`"):
        crawl(site.url)


@pytest.mark.parametrize("agent", ["TeaBot/2.0", "Mozilla/5.0 (compatible; TeaBot/2.0)"])
@pytest.mark.parametrize("ours", ["*", "teabot"])
def test_the_whole_product_token_picks_the_group(site, agent, ours):
    others = ["Disallow:", "User-agent: tea", "User-agent: mozilla", "Disallow:"]
    site.robots(*others, f"User-agent: {ours}", "Disallow: /b")
    site.publish(["/a", "/b"])
    assert crawl(site.url, user_agent=agent)[0]["/b"].reason == "robots"
    assert {request.headers["User-Agent"] for request in site.requests} == {agent}
