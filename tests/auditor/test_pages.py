"""What requesting the pages and following their links shows."""

import pytest

from tests.auditor.auditing import announce, audit, brief, faults
from tests.support.server import Reply, html

MANY = [f"/{n}" for n in range(12)]


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def pdf(site, path, **headers):
    site.serve(path, b"%PDF-1.7 <meta name=robots content=noindex>", "application/pdf", **headers)


def test_valid_pages_have_no_findings(site):
    announce(site)
    site.page("/d/relative", head=canonical("relative"))
    site.page("/based", head=f'<base href="/x/y">{canonical("../based")}')
    site.page("/a~", head=canonical(f"HTTP://{site.authority}/a%7E#top"))
    site.page("/", head=canonical(site.url))
    site.page("/preview", head='<meta name="robots" content="max-image-preview: none">')
    site.page("/commented", head='<!-- <meta name="robots" content="noindex"> -->')
    site.serve("/other-bot", html("A"), X_Robots_Tag="otherbot: noindex, nofollow")
    site.serve("/link", html("A"), Link='</app.css>; rel=preload, </link>; rel="canonical"')
    site.serve("/notes.txt", "<meta name=robots content=noindex>", "text/plain")
    pdf(site, "/menu.pdf")
    site.routes["/cookie"] = [Reply(status=302, headers={"Location": "/cookie"}), Reply(html("A"))]
    site.sitemap([path for path in site.routes if path != "/robots.txt"])
    findings, summary = audit(site.url, check_pages=True)
    assert (findings, summary.pages_checked, summary.complete) == ([], 11, True)


def test_headers_and_stubs_count_as_tags_and_redirects_do(site, elsewhere):
    announce(site, "Disallow: /private")
    pdf(site, "/hidden.pdf", X_Robots_Tag="noindex")
    pdf(site, "/copy.pdf", Link='</page>; rel="canonical"')
    site.page("/google", head='<meta name="googlebot" content="none">')
    site.serve("/stub", '<meta http-equiv="refresh" content="0; url=/page">')
    site.redirect("/away", elsewhere.url)
    site.redirect("/inward", "/private")
    site.redirect("/lost", "/gone")
    site.redirect("/loop", "/loop")
    site.sitemap([path for path in site.routes if path != "/robots.txt"])
    findings, summary = audit(site.url, check_pages=True, allow_private=True)
    assert sorted(brief(site, findings)) == [
        ("canonical-elsewhere", "/copy.pdf"),
        ("noindex", "/google"),
        ("noindex", "/hidden.pdf"),
        ("page-error", "/loop"),
        ("page-error", "/lost"),
        ("redirect", "/away"),
        ("redirect", "/inward"),
        ("redirect", "/stub"),
    ]
    assert any("'X-Robots-Tag: noindex'" in finding.message for finding in findings)
    assert any(f"in a loop: '{site.url}/loop' -> " in finding.message for finding in findings)
    assert (elsewhere.requested, "/private" in site.requested, summary.complete) == (
        [],
        False,
        True,
    )


@pytest.mark.parametrize(
    ("answer", "code", "complete"),
    [
        (Reply(b"", headers={"X-Robots-Tag": "noindex"}), "noindex", True),
        (Reply(status=401), "page-error", False),
        (lambda handler: None, "page-error", False),
    ],
)
def test_a_fault_of_every_page_is_one_finding(site, answer, code, complete):
    announce(site)
    site.sitemap(MANY)
    site.routes |= dict.fromkeys(MANY, answer)
    findings, summary = audit(site.url, check_pages=True)
    assert (brief(site, findings), summary.complete) == ([(code, "/")], complete)


NOINDEX = Reply(b"", headers={"X-Robots-Tag": "noindex"})


@pytest.mark.slow
def test_a_small_site_that_is_all_noindex_is_one_finding_but_a_small_sample_is_not(site):
    announce(site)
    site.sitemap(MANY[:3])
    site.routes |= dict.fromkeys(MANY, NOINDEX)
    assert faults(site, check_pages=True) == [("noindex", "/")]
    assert len(faults(site, sample=2)) == 2


def test_a_dead_page_does_not_split_the_fault_of_all_the_others(site):
    announce(site)
    site.sitemap(["/dead", *MANY])
    site.routes |= dict.fromkeys(MANY, NOINDEX)
    assert faults(site, check_pages=True) == [("page-error", "/dead"), ("noindex", "/")]


@pytest.mark.slow
@pytest.mark.parametrize("code", ["redirect", "canonical-elsewhere"])
def test_a_fault_that_spares_only_the_home_page_is_one_finding(site, code):
    announce(site)
    site.sitemap(["/", *MANY])
    site.page("*", head=canonical("/"))
    for path in MANY if code == "redirect" else ():
        site.redirect(path, path + "/")
    [finding] = audit(site.url, check_pages=True)[0]
    assert (finding.code, finding.message[:7]) == (code, "all 12 ")
    site.page("/0")
    assert len(faults(site, check_pages=True)) == 11


def test_pages_are_reported_as_unchecked_if_none_is_listed(site):
    site.page("/")
    assert audit(site.url, check_pages=True)[1].not_checked == [
        "the pages, as no sitemap lists any"
    ]


def test_a_host_that_goes_down_is_one_finding(site):
    announce(site)
    site.sitemap([f"/{n}" for n in range(500)])
    site.routes |= {"/": Reply(status=502), "/0": Reply(status=404), "*": Reply(status=502)}
    findings, summary = audit(site.url, check_pages=True)
    assert brief(site, findings) == [("page-error", "/0"), ("page-error", "/")]
    assert ("host is down" in findings[1].message, summary.complete) == (True, False)
    assert len(site.requests) < 100


@pytest.mark.slow
def test_a_sample_is_spread_over_the_site_and_the_same_each_time(site):
    announce(site)
    site.routes["*"] = Reply(status=204)
    samples = []
    for paths in ([f"/{n}" for n in range(1000)], [f"/{n}" for n in reversed(range(1000))]):
        site.sitemap(paths)
        site.requests.clear()
        summary = audit(site.url, sample=80)[1]
        samples.append(sorted(int(path[1:]) for path in site.requested if path[1:].isdigit()))
    assert samples[0] == samples[1]
    assert (len(samples[0]), {n // 250 for n in samples[0]}) == (80, {0, 1, 2, 3})
    assert (summary.urls, summary.not_checked) == (1000, ["the pages outside a sample of 80"])


def test_a_sample_is_the_one_that_earlier_releases_chose_and_counts_a_duplicate_once(site):
    live = "https://www.shop.test"
    announce(site)
    site.routes["*"] = Reply(status=204)
    site.sitemap([f"{live}/{n}" for n in [*range(100), *range(100)]])
    audit(site.url, sample=5, map_host=f"www.shop.test={site.url}")
    assert sorted(int(path[1:]) for path in site.requested if path[1:].isdigit()) == [
        0,
        12,
        25,
        77,
        93,
    ]


@pytest.fixture
def linked(site):
    announce(site, "Disallow: /private")
    site.publish(["/", "/moved", "/original", "/shy", "/deep", "/orphan", "/menu.pdf"])
    pdf(site, "/menu.pdf")
    links = ["/old", "/copy", "/hub", "/hub#top", "/to-hub", "/hidden", "/private", "/menu.pdf"]
    site.page("/", links=[*links, "/broken", "/logo.png"], footer='<a rel=nofollow href="/shy">')
    site.redirect("/old", "/moved")
    site.redirect("/to-hub", "/hub")
    site.page("/copy", head=canonical("/original"))
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.page("/hub", links=["/deep"])
    site.page("/orphan", links=["/orphan", "#top"])
    return site


@pytest.mark.slow
def test_links_show_only_pages_that_belong_in_a_sitemap_and_true_orphans(linked):
    findings, summary = audit(linked.url, follow_links=True)
    assert brief(linked, findings) == [
        ("broken-link", "/broken"),
        ("unlisted-page", "/hub"),
        ("orphan-page", "/orphan"),
    ]
    assert summary.unlisted_links == 1
    assert not {"/private", "/logo.png"} & set(linked.requested)


@pytest.mark.parametrize(
    ("options", "hub"),
    [
        ({"sample": 6}, None),
        ({"max_depth": 0}, None),
        ({"exclude": "/hub"}, None),
        ({}, Reply('<div id="root"></div><script src="/app.js"></script>')),
    ],
)
def test_no_page_is_called_an_orphan_if_links_were_left_out(linked, options, hub):
    if hub:
        linked.routes["/hub"] = hub
    summary = audit(linked.url, follow_links=True, **options)[1]
    assert "orphan-page" not in summary.codes
    assert any("nothing links to" in sentence for sentence in summary.not_checked)


@pytest.mark.slow
def test_no_page_is_called_unlisted_unless_every_sitemap_was_read(linked):
    linked.routes["/pages.xml"] = linked.routes["/sitemap.xml"]
    linked.index(["/pages.xml", "/more.xml"])
    linked.routes["/more.xml"] = Reply(status=500)
    summary = audit(linked.url, follow_links=True)[1]
    assert "unlisted-page" not in summary.codes
    assert any("the sitemaps miss" in sentence for sentence in summary.not_checked)


@pytest.mark.slow
def test_the_later_pages_of_a_listed_archive_need_no_entry(site):
    announce(site)
    later_pages = ["/page/2/", "/blog/page/2/", "/shop?page=2"]
    missed = ["/news/page/2/", "/book/page/2", "/book/page/70"]
    listed = ["/", "/blog/", "/shop", "/book", "/book/page/1"]
    site.sitemap(listed)
    site.page("*", links=[*listed, *later_pages, *missed])
    assert set(faults(site, follow_links=True)) == {("unlisted-page", path) for path in missed}


@pytest.mark.slow
@pytest.mark.parametrize("answer", [Reply(status=500), lambda handler: None])
def test_a_page_that_fails_does_not_end_the_search_for_orphans(linked, answer):
    linked.routes["/deep"] = answer
    findings, summary = audit(linked.url, follow_links=True)
    [orphan] = [finding for finding in findings if finding.code == "orphan-page"]
    assert orphan.message.endswith("/orphan', unless one of those that could not be read does")
    assert "the links on 1 page that could not be read" in summary.not_checked


def test_orphans_are_not_told_if_most_pages_fail(site):
    announce(site)
    site.publish(["/", "/a", "/b", "/c", "/d"])
    site.routes |= dict.fromkeys(["/b", "/c", "/d"], Reply(status=500))
    assert "orphan-page" not in audit(site.url, follow_links=True)[1].codes


@pytest.mark.slow
def test_a_broken_link_is_reported_once_with_the_pages_that_hold_it(site, elsewhere):
    announce(site, "Disallow: /private")
    site.sitemap(["/", "/deleted", *MANY])
    fine = ["/admin", "/private", "/cdn-cgi/l/email-protection#a1", elsewhere.url, "/to-0"]
    broken = ["/deleted", "/old", "/crash", "/loop", "/manual.pdf", "/soft"]
    site.page("/", links=[*MANY, *fine, *broken])
    for path in MANY:
        site.page(path, links=["/menu", "/menu#top", "/menu?utm_source=a"])
    site.page("/soft", title="Not found", links=["/never"])
    site.routes |= {"/admin": Reply(status=401), "/crash": Reply(status=500)}
    for path, to in {"/old": "/gone", "/loop": "/loop", "/to-0": "/0"}.items():
        site.redirect(path, to)

    findings = audit(site.url, follow_links=True)[0]
    said = {f.url.removeprefix(site.url): f.message for f in findings if f.code == "broken-link"}
    assert (sorted(said), len(findings)) == (sorted(["/menu", *broken]), len(said) + 1)
    assert said["/deleted"] == f"HTTP 404 Not Found; linked from 1 page: '{site.url}/'"
    assert f"it redirects to '{site.url}/gone', which fails" in said["/old"]
    assert "linked from 12 pages: " in said["/menu"]
    assert said["/menu"].endswith("' and 2 more")
    assert ("/never" in site.requested, elsewhere.requested) == (False, [])


def test_only_the_head_and_the_headers_give_a_canonical_url(site):
    announce(site)
    pixel = '<noscript><img src="/pixel.gif"></noscript>'
    site.page("/in-body", footer=canonical("/other"))
    site.page("/in-both", head=canonical("/in-both"), footer=canonical("/other"))
    site.page("/after-div", head=f"<div></div>{canonical('/other')}")
    site.page("/twice", head=canonical("/twice") + canonical(f"{site.url}/twice"))
    site.page("/after-pixel", head=pixel + canonical("/other"), footer=canonical("/third"))
    site.serve("/header", html("A", head=canonical("/header")), Link="</other>; rel=canonical")
    site.sitemap([path for path in site.routes if path != "/robots.txt"])
    assert faults(site, check_pages=True) == [
        ("canonical-conflict", "/header"),
        ("canonical-elsewhere", "/after-pixel"),
    ]


def test_the_alternates_in_a_pages_html_are_checked_too(site):
    def head(**paths):
        return "".join(f'<link rel=alternate hreflang={c} href="{to}">' for c, to in paths.items())

    announce(site)
    site.page("/en", head=head(en="/en", de="/de"))
    site.page("/de", head=head(en="/en"))
    site.page("/us", head=head(en_US="/us"))
    site.page("/feed", head='<link rel=alternate hreflang=en type="application/rss+xml" href=/f>')
    site.sitemap(["/en", "/de", "/us", "/feed"])
    assert faults(site, check_pages=True) == [
        ("invalid-alternate", "/us"),
        ("no-self-alternate", "/de"),
    ]


def test_an_endless_calendar_ends(site):
    announce(site)
    site.sitemap(["/"])
    site.routes["*"] = lambda h: Reply(html("Events", links=[f"{h.path}{n}" for n in "12"]))
    summary = audit(site.url, follow_links=True, max_similar_pages=10)[1]
    assert (summary.complete, summary.requests < 200) == (False, True)
