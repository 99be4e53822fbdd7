"""What the sitemaps alone show: no false alarms, and one finding for one fault."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest
import trustme

import sitecomb
from tests.auditor.auditing import (
    NEWS,
    TODAY,
    alternates,
    announce,
    audit,
    brief,
    faults,
    serve_urlset,
)
from tests.support.server import Reply, Site, breaks_off
from tests.support.stores import on_both_databases

pytestmark = pytest.mark.usefixtures("names")

MANY = [f"/{n}" for n in range(12)]


def at(site, host):
    return f"http://{host}:{site.server_port}"


def test_a_finding_names_the_sitemap_to_fix(site):
    announce(site)
    site.index(["/dead.xml", "/pages.xml"])
    site.sitemap({"/a": {"priority": "high"}}, at="/pages.xml")
    findings, summary = audit(site.url)
    assert [(f.url, f.sitemap) for f in findings] == [
        (site.url + "/dead.xml", site.url + "/sitemap.xml"),
        (site.url + "/a", site.url + "/pages.xml"),
    ]
    assert (summary.verdict, summary.complete) == ("1 error, 1 warning", False)
    assert "/a" not in site.requested


def test_a_sitemap_on_another_host_covers_the_site_whose_robots_names_it(site, elsewhere):
    announce(site, at=elsewhere.url + "/maps/index.xml")
    elsewhere.index(["/maps/pages.xml"], at="/maps/index.xml")
    elsewhere.sitemap([site.url + "/a"], at="/maps/pages.xml")
    assert faults(site, allow_private=True) == []


def test_another_hosts_urls_are_in_scope_once_its_robots_names_the_sitemap(site, elsewhere):
    announce(site)
    site.sitemap(["/a", elsewhere.url + "/b"])
    assert faults(site, allow_private=True) == [("out-of-scope", elsewhere.url + "/b")]
    announce(elsewhere, at=site.url + "/sitemap.xml")
    assert faults(site, allow_private=True) == []
    elsewhere.requests.clear()
    audit(site.url, check_pages=True)
    assert elsewhere.requested == []


def test_a_sitemap_covers_only_its_folder_unless_robots_names_it(site):
    site.sitemap(["/shop", "/shop/a", "/blog/b"], at="/shop/sitemap.xml")
    assert faults(site, "/shop/sitemap.xml") == [
        ("out-of-scope", "/blog/b"),
        ("not-in-robots", "/shop/sitemap.xml"),
    ]
    announce(site, at="/shop/sitemap.xml")
    assert faults(site, "/shop/sitemap.xml") == []


def test_a_child_of_the_index_that_robots_names_can_be_audited_alone(site):
    announce(site)
    site.index(["/maps/a.xml"])
    site.sitemap(["/a"], at="/maps/a.xml")
    site.sitemap(["/b"], at="/b.xml")
    assert faults(site, "/maps/a.xml") == []
    assert faults(site, "/b.xml") == [("not-in-robots", "/b.xml")]


def test_the_usual_sitemap_is_a_finding_if_it_lists_what_the_named_ones_do_not(site):
    announce(site, at="/news.xml")
    site.sitemap(["/a"], at="/news.xml")
    site.sitemap(["/a"])
    assert faults(site) == []
    site.sitemap(["/a", "/b"])
    assert faults(site) == [("not-in-robots", "/sitemap.xml")]


def test_a_www_variant_is_in_scope_unless_it_is_a_stray_or_redirects(site, names):
    names.update({"shop.test": "127.0.0.1", "www.shop.test": "127.0.0.1"})
    bare, www = at(site, "shop.test"), at(site, "www.shop.test")
    announce(site, at=bare + "/sitemap.xml")
    site.sitemap([www + path for path in MANY])
    assert audit(bare)[0] == []

    robots = site.routes["/robots.txt"]
    site.routes["/robots.txt"] = lambda h: (
        Reply(status=301, headers={"Location": bare + h.path})
        if h.headers["Host"].startswith("www.")
        else robots
    )
    [finding] = audit(bare)[0]
    assert (finding.code, finding.message[:14]) == ("out-of-scope", "all 12 entries")

    site.sitemap([bare + "/a", bare + "/b", www + "/c"])
    assert brief(site, audit(bare)[0]) == [("out-of-scope", www + "/c")]


def test_http_entries_of_an_https_site_are_one_finding():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Site(tls=tls) as site:
        site.handle_error = lambda *arguments: None
        announce(site)
        site.sitemap([f"http://{site.authority}{path}" for path in MANY])
        assert faults(site, insecure=True) == [("out-of-scope", "/")]


def test_dates_are_in_the_future_only_once_they_are_so_in_every_zone(site):
    now = datetime.now(UTC)
    announce(site)
    site.sitemap(
        {
            "/kiribati": f"{now + timedelta(hours=13.9):%Y-%m-%d}",
            "/auckland": f"{now + timedelta(hours=13):%Y-%m-%dT%H:%M:%S}+13:00",
            "/fast-clock": f"{now + timedelta(minutes=5):%Y-%m-%dT%H:%M:%SZ}",
            "/this-year": f"{now:%Y}",
            "/wrong-zone": f"{now + timedelta(hours=9):%Y-%m-%dT%H:%M:%SZ}",
            "/in-two-days": f"{now + timedelta(days=2):%Y-%m-%d}",
        }
    )
    assert faults(site) == [("future-lastmod", "/wrong-zone"), ("future-lastmod", "/in-two-days")]


def test_uniform_dates_are_one_finding_but_none_in_the_sitemap_of_one_day(site):
    announce(site)
    for names, expected in [
        (["/2020-05-12.xml"], []),
        (["/a.xml", "/b.xml"], [("uniform-lastmod", "/")]),
    ]:
        site.index(names)
        for name in names:
            site.sitemap({name + path: "2020-05-12" for path in MANY}, at=name)
        assert faults(site) == expected


def test_uniform_dates_in_the_only_dated_sitemap_are_that_sitemaps_fault(site):
    announce(site)
    site.index(["/posts.xml", "/tags.xml"])
    site.sitemap(dict.fromkeys(MANY, "2020-05-12"), at="/posts.xml")
    site.sitemap(["/tag"], at="/tags.xml")
    assert faults(site) == [("uniform-lastmod", "/posts.xml")]


def test_a_relative_sitemap_line_is_a_fault_unless_a_full_one_stands_too(site):
    site.sitemap(["/a"])
    site.robots("Sitemap: /sitemap.xml")
    [finding] = audit(site.url)[0]
    assert (finding.code, "'Sitemap: /sitemap.xml'" in finding.message) == ("not-in-robots", True)
    announce(site, "Sitemap: /sitemap.xml")
    assert faults(site) == []


def test_a_named_sitemap_that_robots_disallows_is_a_fault(site):
    announce(site, "Disallow: /*.xml$")
    site.sitemap(["/a"])
    assert faults(site) == [("disallowed", "/sitemap.xml")]


def test_a_password_in_a_sitemap_or_a_page_is_never_quoted(site):
    secret = f"http://ada:hunter2@{site.authority}"
    announce(site)
    site.index([secret + "/a.xml", secret + "/a.xml", "/b.txt"])
    image = f"<image:image><image:loc>{secret}/a b</image:loc></image:image>"
    serve_urlset(site, {secret + "/a b": image, "/c": ""}, at="/a.xml")
    site.serve("/b.txt", f"{site.url}/d\nsee {secret}/e\n")
    site.page("*", head=f'<link rel="canonical" href="{secret}/">')
    findings, summary = audit(site.url, check_pages=True)
    assert len(summary.codes) == 5
    assert "hunter2" not in repr((findings, summary))


def test_valid_alternates_have_no_findings(site):
    both = alternates(site, en="/en", de="/de", x_default="/", fr="https://fr.test/")
    mobile = f'<xhtml:link rel="alternate" media="handheld" href="{site.url}/m"/>'
    announce(site)
    site.index(["/en.xml", "/de.xml"])
    serve_urlset(site, {"/": "", "/en": both + mobile}, at="/en.xml")
    serve_urlset(site, {"/de": both}, at="/de.xml")
    findings, summary = audit(site.url)
    assert findings == []
    assert summary.not_checked[0].startswith("2 alternates")
    assert faults(site, "/en.xml") == faults(site, include="/en") == []
    site.routes["/de.xml"] = Reply(status=500)
    assert faults(site) == [("dead-sitemap", "/de.xml")]
    site.index(["/en.xml"])
    assert faults(site) == [("one-way-alternate", "/en")]


def test_a_page_may_be_in_a_news_sitemap_or_a_feed_as_well(site):
    announce(site)
    site.index(["/pages.xml", "/news.xml", "/feed", "/more.xml"])
    site.sitemap(["/a", "/b", "/B"], at="/pages.xml")
    serve_urlset(site, {"/a": NEWS}, at="/news.xml")
    site.sitemap(["/b"], at="/more.xml")
    site.serve("/feed", f"<rss><channel><item><link>{site.url}/a</link></item></channel></rss>")
    [finding], summary = audit(site.url)
    assert (finding.url, finding.sitemap) == (site.url + "/b", site.url + "/more.xml")
    assert ("/pages.xml" in finding.message, summary.urls) == (True, 3)


def test_a_news_sitemap_holds_a_thousand(site):
    announce(site)
    serve_urlset(site, {f"/{n}": NEWS for n in range(1001)})
    assert faults(site) == [("too-many-entries", "/sitemap.xml")]


def test_an_index_that_names_itself_or_a_child_twice(site):
    announce(site)
    site.index(["/a.xml", "/sitemap.xml", "/a.xml"])
    site.sitemap(["/a"], at="/a.xml")
    assert faults(site) == [("nested-index", "/sitemap.xml"), ("duplicate-url", "/a.xml")]


@pytest.mark.slow
def test_a_body_that_is_downloaded_again_is_checked_once(site):
    body = site.urlset({"/a": {"priority": 7}, "/b": None})
    announce(site)
    site.routes["/sitemap.xml"] = [breaks_off(body, -30), Reply(body)]
    assert faults(site, retries=1) == [("invalid-priority", "/a")]


def test_a_templates_fault_is_one_finding_for_the_site_or_for_its_sitemap(site):
    announce(site)
    site.index(["/a.xml", "/b.xml"])
    for name in "ab":
        dates = {f"/{name}{n}": f"2020-05-{n} 09:30:00" for n in range(10, 20)}
        site.sitemap(dates, at=f"/{name}.xml")
    [finding] = audit(site.url)[0]
    assert (finding.url, finding.sitemap) == (site.url + "/", None)
    assert finding.message.startswith("all 20 dated entries")
    assert "'2020-05-10 09:30:00'" in finding.message
    site.sitemap({"/c": "2020-05-12", "/d": "soon"}, at="/a.xml")
    assert faults(site) == [("invalid-lastmod", "/d"), ("invalid-lastmod", "/b.xml")]


def test_a_fault_of_every_sitemap_is_one_finding(site):
    announce(site)
    site.index([f"/{n}.xml" for n in range(5)])
    for n in range(5):
        dates = {f"/{n}{path}": f"2020-05-12T09:{n * 10:02}:00Z" for path in MANY}
        site.serve(f"/{n}.xml", "Notice: undefined index" + site.urlset(dates))
    assert faults(site) == [("damaged-sitemap", "/"), ("uniform-lastmod", "/")]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ({"/a": "soon", "/b": "soon"}, ["/"]),
        ({"/a": "soon", "/b": "later"}, ["/a", "/b"]),
        ({"/a": "soon", "/b": "soon", "/c": None}, ["/a", "/b"]),
        ({"/a": "soon"}, ["/a"]),
    ],
)
def test_a_small_sites_fault_is_one_finding_if_nothing_is_lost_by_it(site, dates, expected):
    announce(site)
    site.sitemap(dates)
    assert faults(site) == [("invalid-lastmod", url) for url in expected]


def test_space_before_each_of_a_few_sitemaps_is_one_finding(site):
    announce(site)
    site.index(["/a.xml"])
    site.sitemap(["/a"], at="/a.xml")
    for path in ("/sitemap.xml", "/a.xml"):
        site.serve(path, ' <?xml version="1.0"?>' + site.routes[path].body)
    [finding] = audit(site.url)[0]
    assert finding.message.startswith("both sitemaps, such as ")


def test_a_urls_repeats_in_one_sitemap_are_one_finding(site):
    announce(site)
    site.sitemap(["/a", "/b", "/a", "/a", "/a"])
    [finding] = audit(site.url)[0]
    assert finding.message == f"'{site.url}/a' is already in this sitemap (4 times in all)"
    site.sitemap(MANY * 2)
    assert faults(site) == [("duplicate-url", "/")]


def test_a_child_that_is_no_url_is_one_finding(site):
    announce(site)
    site.index(["/a.xml", "ftp://shop.test/b.xml"])
    site.sitemap(["/a"], at="/a.xml")
    assert faults(site) == [("invalid-url", "ftp://shop.test/b.xml")]


@pytest.mark.parametrize(
    ("codes", "said"),
    [
        (["en-GB", "zh-Hant-TW", "sr-Latn", "iw", "x-default"], None),
        (["es-419"], "hreflang 'es-419' does not end in a region of ISO 3166-1"),
        (["fil"], "hreflang 'fil' does not start with a language of ISO 639-1"),
        (["eng-GB"], "hreflang 'eng-GB' does not start with a language of ISO 639-1"),
        (["zh-Simp"], "hreflang 'zh-Simp' does not have a script of ISO 15924"),
        (["en-UK"], "hreflang 'en-UK' does not end in a region of ISO 3166-1"),
        (["jp"], "hreflang 'jp' does not start with a language of ISO 639-1"),
        (["de", "DE"], "hreflang 'DE' names both 'https://a.test/0' and 'https://a.test/1'"),
    ],
)
def test_an_hreflang_must_mean_one_real_language(site, codes, said):
    announce(site)
    links = {code: f"https://a.test/{n}" for n, code in enumerate(codes)}
    serve_urlset(site, {"/a": alternates(site, fr="/a", **links)})
    assert [finding.message for finding in audit(site.url)[0]] == ([said] if said else [])


@pytest.mark.parametrize(
    ("markup", "said"),
    [
        (NEWS.replace(TODAY, "2999-03-02"), "publication_date '2999-03-02' is in the future"),
        ("<lastmod>2020-05-12T09:30:00</lastmod>", "is not a W3C date: a time needs a time zone"),
        ("<lastmod>2020-13-01</lastmod>", "is not a W3C date"),
        ("<image:image/>" * 3, "image loc is missing (the first of 3 with faults)"),
    ],
)
def test_a_message_says_what_is_wrong(site, markup, said):
    announce(site)
    serve_urlset(site, {"/a": markup})
    [finding] = audit(site.url)[0]
    assert finding.message.endswith(said)


def test_a_second_copy_of_a_sitemap_is_one_finding(site):
    site.robots(f"Sitemap: {site.url}/a.xml", f"Sitemap: {site.url}/b.xml")
    for name in ("/a.xml", "/b.xml"):
        site.sitemap(MANY, at=name)
    assert faults(site) == [("duplicate-url", "/b.xml")]


def test_children_that_are_all_dead_are_one_finding(site):
    announce(site)
    site.index([f"{path}.xml" for path in MANY])
    assert faults(site) == [("dead-sitemap", "/")]


def test_children_whose_host_goes_down_are_not_a_finding_each(site):
    announce(site)
    site.index([f"/{n}.xml" for n in range(200)])
    site.routes |= {"/": [Reply("Up"), Reply(status=502)], "*": Reply(status=502)}
    findings, summary = audit(site.url)
    assert (len(findings) < 30, "went down" in findings[-1].message) == (True, True)
    assert summary.not_checked == ["200 sitemaps that could not be read in full"]


def test_a_named_sitemap_is_still_checked_while_robots_fails(site):
    site.routes["/robots.txt"] = Reply(status=500)
    site.sitemap({"/a": "soon"})
    assert faults(site, "/sitemap.xml", check_pages=True) == [
        ("robots-unavailable", "/robots.txt"),
        ("invalid-lastmod", "/a"),
    ]


def test_hosts_beyond_the_limit_get_no_finding(site):
    announce(site)
    site.sitemap(["/", *(f"https://shop{n}.test/" for n in range(23))])
    summary = audit(site.url)[1]
    assert (summary.codes, "3 URLs" in summary.not_checked[0]) == ({"out-of-scope": 20}, True)


@pytest.mark.slow
def test_a_disallowed_site_is_one_finding_and_no_page_is_requested(site):
    site.publish(MANY)
    announce(site, "Disallow: /", "Allow: /0$")
    assert faults(site, check_pages=True) == [("site-disallowed", "/robots.txt")]
    assert set(site.requested) & set(MANY) == {"/0"}
    site.robots("Disallow: /")
    findings, summary = audit(site.url)
    assert (brief(site, findings), summary.complete) == (
        [("site-disallowed", "/robots.txt")],
        False,
    )
    findings, summary = audit(site.url, ignore_robots=True, sample=2)
    assert (list(summary.codes), summary.pages_checked) == (["site-disallowed", "not-in-robots"], 2)


@pytest.mark.slow
def test_a_search_engines_own_rules_count_too(site):
    site.publish(MANY)
    announce(site, "Disallow: /2$", "User-agent: Googlebot-Image", "Disallow: /")
    assert faults(site) == [("disallowed", "/2")]

    announce(site, "Disallow: /2$", "User-agent: bingbot/2.0", "Disallow: /1$", "Disallow: /2$")
    assert sorted(finding.message for finding in audit(site.url)[0]) == [
        "robots.txt disallows '/1' for Bingbot",
        "robots.txt disallows '/2'",
    ]

    announce(site, "Allow: /", "User-agent: Googlebot", "Disallow: /")
    [finding], summary = audit(site.url, check_pages=True)
    assert (finding.code, summary.pages_checked) == ("site-disallowed", len(MANY))
    assert "the whole site for Googlebot" in finding.message


ENGINES_ONLY = ("Disallow: /", "User-agent: Googlebot", "User-agent: Bingbot", "Allow: /")


@pytest.mark.slow
def test_a_site_that_is_closed_only_to_other_bots_has_no_fault(site):
    site.publish(MANY)
    announce(site, *ENGINES_ONLY)
    assert faults(site) == faults(site, user_agent="Mine/1") == []
    findings, summary = audit(site.url, check_pages=True)
    assert (findings, summary.verdict, summary.complete) == ([], "No page was checked", False)
    assert "`ignore_robots`" in summary.not_checked[0]
    assert audit(site.url, check_pages=True, ignore_robots=True)[1].verdict == "No faults found"

    site.robots(*ENGINES_ONLY)
    assert faults(site) == [("unread-sitemap", "/sitemap.xml")]
    announce(site, "Allow: /", "User-agent: sitecomb", "Disallow: /1")
    assert faults(site) == []


@pytest.mark.slow
def test_an_engine_with_no_rules_of_its_own_has_those_for_all_bots(site):
    site.publish(MANY)
    announce(site, "Disallow: /", "User-agent: Googlebot", "Allow: /")
    [finding] = audit(site.url)[0]
    assert "the whole site for Bingbot" in finding.message

    announce(site, "Allow: /", "User-agent: YandexBot", "Disallow: /2$")
    [finding] = audit(site.url, user_agent="YandexBot")[0]
    assert finding.message == "robots.txt disallows '/2' for YandexBot"


@pytest.mark.parametrize(
    ("engines", "code"), [("Allow: /", "unread-sitemap"), ("Disallow: /b", "dead-sitemap")]
)
def test_a_child_that_only_we_may_not_read_is_not_dead(site, engines, code):
    announce(site, "Disallow: /b.xml", *ENGINES_ONLY[1:3], engines)
    site.index(["/a.xml", "/b.xml"])
    site.sitemap(["/a"], at="/a.xml")
    [finding] = audit(site.url)[0]
    assert (finding.code, finding.sitemap) == (code, site.url + "/sitemap.xml")


def test_news_is_old_after_two_days_and_a_date_stands_for_its_whole_day(site):
    def ago(hours):
        return (datetime.now(UTC) - timedelta(hours=hours)).isoformat(timespec="seconds")

    dates = {"/47": ago(47), "/49": ago(49), "/two-days": ago(48)[:10], "/three": ago(72)[:10]}
    announce(site)
    serve_urlset(site, {path: NEWS.replace(TODAY, date) for path, date in dates.items()})
    assert faults(site) == [("old-news", "/49"), ("old-news", "/three")]


def test_a_staging_site_is_told_of_map_host_and_production_is_left_alone(site, elsewhere):
    announce(site)
    site.sitemap([elsewhere.url + path for path in MANY])
    [finding], summary = audit(site.url, check_pages=True, allow_private=True)
    assert f"`map_host` {elsewhere.authority}={site.url}" in finding.message
    assert (elsewhere.requested, summary.complete) == ([], False)


@pytest.mark.parametrize("named", ["/sitemap.xml", "https://www.shop.test/sitemap.xml"])
def test_a_staging_index_of_children_that_cannot_be_reached_is_told_so_too(site, named):
    announce(site, at=named)
    site.index([f"https://www.shop.test{path}.xml" for path in MANY])
    [finding] = audit(site.url)[0]
    assert f"`map_host` www.shop.test={site.url}" in finding.message


@pytest.mark.parametrize("starts_at_staging", [True, False])
def test_map_host_checks_staging_and_reports_production(site, starts_at_staging):
    live = "https://www.shop.test"
    announce(site, "Disallow: /staff", at=live + "/sitemap.xml")
    site.index([live + "/pages.xml"])
    site.sitemap([live + path for path in ("/", "/a", "/b", "/old", "/staff")], at="/pages.xml")
    site.page("/", links=["/a", site.url + "/b", "/c"])
    site.page("/a", head=f'<link rel="canonical" href="{live}/a">')
    site.page("/b", head=f'<link rel="canonical" href="{site.url}/b">')
    site.page("/c")
    site.redirect("/old", site.url + "/a")
    start = site.url if starts_at_staging else live
    findings, summary = audit(start, map_host=f"www.shop.test={site.url}", follow_links=True)
    assert brief(site, findings) == [
        ("disallowed", live + "/staff"),
        ("redirect", live + "/old"),
        ("unlisted-page", live + "/c"),
    ]
    assert summary.complete


def test_what_a_limit_left_out_is_reported(site):
    announce(site)
    site.sitemap(MANY)
    summary = audit(site.url, max_pages=3)[1]
    assert (summary.urls, summary.not_checked[0]) == (
        3,
        "the entries after the first 3 (`max_pages`)",
    )
    site.routes["*"] = lambda h: Reply(
        f"<sitemapindex><sitemap><loc>{site.url}{h.path}x</loc></sitemap></sitemapindex>"
    )
    summary = audit(site.url + "/x.xml", max_index_depth=2)[1]
    assert (summary.codes["unread-sitemap"], summary.complete) == (1, False)


def test_a_site_or_a_named_sitemap_that_cannot_be_read_is_an_error(site, dead_port):
    for url in (f"http://127.0.0.1:{dead_port}", site.url + "/missing.xml"):
        with pytest.raises(sitecomb.FetchError):
            audit(url)
    site.routes["*"] = Reply(status=401)
    with pytest.raises(sitecomb.FetchError, match="`auth`"):
        audit(site.url)


@on_both_databases
def test_a_sitemap_that_the_store_has_is_checked_without_a_new_download(site, db):
    announce(site)
    site.sitemap({"/a": "soon"})
    assert faults(site, db=db) == faults(site, db=db) == [("invalid-lastmod", "/a")]
    assert [request.status for request in site.requests_for("/sitemap.xml")] == [200, 304]
