import pytest

import sitecomb
from sitecomb.net.robots import MAX_BYTES, Robots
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


def parsed(text, agent="sitecomb"):
    body = text if isinstance(text, bytes) else text.encode()
    return Robots("https://example.com/robots.txt", agent, body)


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow: /members/\nAllow: /*?page=", "/members/list?page=2", False),
        ("Allow: /members/\nDisallow: /*?page=", "/members/list?page=2", True),
        ("Allow: /abcdef\nDisallow: /*é", "/abcdefé", False),
        ("Allow: /page\nDisallow: /*.htm", "/page.htm", False),
        ("Allow: /$\nDisallow: /", "/", True),
        ("Allow: /$\nDisallow: /", "/?a", False),
        ("Disallow: /*?", "/faq/what-is-x%3F", True),
        ("Disallow: /*?", "/faq?", False),
        ("Disallow: /*%3f", "/faq?a", True),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /a%2fb", "/a%2Fb", False),
        ("Disallow: /*?a=b", "/?a%3Db", True),
        ("Disallow: /a+b", "/a%2Bb", True),
        ("Disallow: /%7Eann", "/~ann", False),
        ("Disallow: /a b", "/a%20b", False),
        ("Disallow: /a;b", "/a;b", False),
        ("Disallow: /a%2A", "/a*", False),
        ("Disallow: /a%2A", "/ab", True),
        ("Disallow: /a%24", "/a$", False),
        ("Disallow: /a$b", "/a$b", False),
        ("Disallow: /a?u=https%3A%2F%2Fb", "/a?u=https://b", False),
        ("Disallow: /a*a$", "/a", True),
        ("Disallow: *.pdf$", "/a.pdf.pdf#top", False),
        ("Disallow: //a", "/a", True),
        ("Disallow: //a", "//a", False),
        ("Disallow: /x", "/a/%2e%2E/x", False),
        ("Disallow: x", "/x", True),
        ("Disallow:", "/x", True),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow: /\nAllow: /a/index.html", "/a/", True),
        ("Disallow: /\nAllow: /a/index.html", "/a/b", False),
        ("Disallow: /" + "*a" * 500 + "b", "/" + "a" * 2000, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_paths_are_matched_by_the_rfc(rules, path, allowed):
    assert parsed(f"User-agent: *\n{rules}").allows("https://example.com" + path) == allowed


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: sitecomb\nContent-Signal: ai-train=no\nUser-agent: OtherBot\nDisallow: /x",
        "User-agent: sitecomb\nCrawl-delay: 1\n\nSitemap: /s\nHost: a\nUser-agent: b\nDisallow: /x",
        "User-agent: *\nUnknown: line\n\n# A comment\nDisallow: /x # and another",
        "User-agent: * all robots\nDisallow: /x",
        "User-agent: SiteComb/1.0 (+https://a.example)\nDisallow: /x\nUser-agent: *\nAllow: /x",
        "User-agent: *\nDisallow: /x\nUser-agent: sitecombo\nUser-agent: site\nAllow: /x",
        "User-agent: *\nDisallow: /a\nUser-agent: b\nAllow: /\nUser-agent: *\nDisallow: /x",
        "User-agent *\nDisallow /x",
        "useragent : *\n\tDISSALOW\t:/x",
        "User agent: *\rDisallow: /x\r",
        "User-agent:\xa0*\r\nDisallow:\xa0/x\xa0\r\n",
        "\ufeffUser-agent: *\nDisallow: /x",
        "User-agent: *\nDisallow: /x".encode("utf-16"),
        b"\xef\xbbUser-agent: *\n# caf\xe9\nDisallow: /x",
    ],
)
def test_files_that_disallow(text):
    assert not parsed(text).allows("https://example.com/x")


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: sitecomb\nDisallow:\nUser-agent: *\nDisallow: /x",
        "User-agent: *\nDisallow: /x\nUser-agent: sitecomb",
        "User-agent: *bot\nDisallow: /x",
        "User-agent: *\nDisallow /x please",
        "User-agent: *\n# A comment\x85Disallow: /x",
        b"User-agent: *\n#" + b"." * (MAX_BYTES - 28) + b"\nDisallow: /x",
    ],
    ids=range(6),
)
def test_files_that_allow(text):
    assert parsed(text).allows("https://example.com/x")


def test_a_byte_that_is_not_utf8_stands_for_its_escape():
    assert not parsed(b"User-agent: *\nDisallow: /caf\xe9").allows("https://example.com/caf%E9")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("User-agent: *\nDisallow: /x\nCrawl-delay: 0,5 seconds", 0.5),
        ("User-agent: sitecomb\nUser-agent: b\nCrawl-delay: 2", 2),
        ("User-agent: sitecomb\nCrawl-delay: 2\nUser-agent: b\nCrawl-delay: 900", 2),
        ("User-agent: b\nCrawl-delay: 900\nUser-agent: *\nDisallow: /x", 0),
        *((f"User-agent: *\nCrawl-delay: {bad}", 0) for bad in ("nan", "-1", "", "9" * 400)),
    ],
    ids=range(8),
)
def test_a_delay_is_for_the_agents_right_above_it(text, seconds):
    assert parsed(text).crawl_delay == seconds


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        (
            "User-agent: *\nContent-Signal: search=yes,AI-Train=No\nAllow: /",
            {"content_signal": {"search": "yes", "ai-train": "no"}},
        ),
        ("Content-Usage: train-ai=n", {"content_usage": {"train-ai": "n"}}),
        (
            "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /open/ train-ai=y\n"
            "Content-Usage: /open/other search=n",
            {"content_usage": {"train-ai": "y"}},
        ),
        (
            "User-agent: *\nContent-Signal: ai-train=no\nUser-agent: sitecomb\nDisallow:",
            {"content_signal": {"ai-train": "no"}},
        ),
        (
            "User-agent: *\nContent-Signal: ai-train=no\n"
            "User-agent: sitecomb\nContent-Signal: ai-train=yes",
            {"content_signal": {"ai-train": "yes"}},
        ),
        ("User-agent: b\nContent-Signal: ai-train=no\nLicense: /b.xml", {}),
        ("User-agent: b\nAllow: /\n\nLicense: /l.xml", {"license": ["https://example.com/l.xml"]}),
        ("# Content-Signal: ai-train=no\nLicense:", {}),
    ],
)
def test_what_it_says_about_reuse(text, usage):
    assert parsed(text).usage("https://example.com/open/page") == usage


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
