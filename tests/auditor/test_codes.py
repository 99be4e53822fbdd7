"""One small site for each code, which has that fault and no other."""

import gzip
import re
from pathlib import Path

import pytest

from sitecomb.auditor.findings import CODES
from sitecomb.core.messages import Front, spell
from tests.auditor.auditing import NEWS, TODAY, alternates, announce, audit, brief, serve_urlset
from tests.support.server import Reply

MAP = "/sitemap.xml"
PAGES, LINKS = {"check_pages": True}, {"follow_links": True}


def entry(markup):
    return lambda site: serve_urlset(site, {"/": "", "/a": markup})


def page(**parts):
    return lambda site: site.page("/a", **parts)


def route(path, reply):
    return lambda site: site.routes.update({path: reply})


def child(answer):
    def build(site):
        site.index(["/pages.xml", "/child.xml"])
        site.sitemap(["/", "/a"], at="/pages.xml")
        answer(site)

    return build


def nested(site):
    site.index(["/inner.xml"], at="/child.xml")
    site.sitemap(["/b"], at="/inner.xml")


def huge(site):
    comment = f"<!--{'tea ' * 6000}-->"
    body = site.urlset(f"/{n}" for n in range(2200)).replace("</url>", f"{comment}</url>")
    site.serve(MAP, gzip.compress(body.encode(), 1))


def chain(site):
    site.redirect("/a", "/b")
    site.redirect("/b", "/")


def as_page(site):
    site.sitemap(["/", "/sitemap-posts.xml"])
    site.sitemap(["/a"], at="/sitemap-posts.xml")


def unlisted(site):
    site.page("/a", links=["/b"])
    site.page("/b")


# For each code: how the site gets the fault, the options, the finding's URL, and what it quotes.
CASES = {
    "no-sitemap": (lambda site: site.routes.clear(), {}, "/", "no sitemap"),
    "site-disallowed": (
        lambda site: announce(site, "Disallow: /"),
        {},
        "/robots.txt",
        "Disallow: /",
    ),
    "robots-unavailable": (
        route("/robots.txt", Reply(status=500)),
        {},
        "/robots.txt",
        "500",
    ),
    "other-host": (lambda site: site.sitemap(["https://shop.test/a"]), {}, "/", "'shop.test'"),
    "dead-sitemap": (child(lambda site: None), {}, "/child.xml", "404"),
    "damaged-sitemap": (lambda site: serve_urlset(site, {"/a?b&c": ""}), {}, MAP, "'&c'"),
    "too-many-entries": (
        lambda site: site.sitemap([f"/{n}" for n in range(50_001)]),
        {},
        MAP,
        "50,001",
    ),
    "too-large": (huge, {}, MAP, "52,428,800"),
    "url-too-long": (lambda site: site.sitemap(["/" + "x" * 2048]), {}, "/" + "x" * 2048, "/xxx"),
    "invalid-url": (lambda site: site.sitemap(["/a b"]), {}, "/a b", "/a b'"),
    "out-of-scope": (
        lambda site: site.sitemap(["/", "https://shop.test/a"]),
        {},
        "https://shop.test/a",
        "'https://shop.test/a'",
    ),
    "disallowed": (lambda site: announce(site, "Disallow: /a"), {}, "/a", "'/a'"),
    "page-error": (route("/a", Reply(status=500)), PAGES, "/a", "500"),
    "soft-404": (page(title="Page not found"), PAGES, "/a", "'Page not found'"),
    "broken-link": (page(links=["/b"]), LINKS, "/b", "/a'"),
    "old-news": (entry(NEWS.replace(TODAY, "2020-05-12")), {}, "/a", "'2020-05-12'"),
    "no-self-alternate": (
        lambda site: entry(alternates(site, de="https://de.test/"))(site),
        {},
        "/a",
        "/a'",
    ),
    "canonical-conflict": (
        page(head='<link rel="canonical" href="/a"><link rel="canonical" href="/b">'),
        PAGES,
        "/a",
        "/b'",
    ),
    "noindex": (page(head='<meta name="ROBOTS" content="NoIndex">'), PAGES, "/a", "NoIndex"),
    "unread-sitemap": (lambda site: None, {"max_sitemap_entries": 1}, MAP, "`max_sitemap_entries`"),
    "not-in-robots": (lambda site: site.robots(), {}, MAP, "Sitemap: http"),
    "nested-index": (child(nested), {}, "/child.xml", "/child.xml'"),
    "sitemap-as-page": (as_page, {}, "/sitemap-posts.xml", "/sitemap-posts.xml'"),
    "empty-sitemap": (
        child(lambda site: site.sitemap([], at="/child.xml")),
        {},
        "/child.xml",
        "nothing",
    ),
    "duplicate-url": (lambda site: site.sitemap(["/a~", "/a%7e"]), {}, "/a%7e", "/a~'"),
    "invalid-tag": (entry("<modified>2020-05-12</modified>"), {}, MAP, "'<modified>'"),
    "invalid-lastmod": (entry("<lastmod>12 May 2020</lastmod>"), {}, "/a", "'12 May 2020'"),
    "future-lastmod": (entry("<lastmod>2999-01-01</lastmod>"), {}, "/a", "'2999-01-01'"),
    "uniform-lastmod": (
        lambda site: site.sitemap({f"/{n}": f"2020-05-12T09:30:0{n}Z" for n in range(10)}),
        {},
        MAP,
        "'2020-05-12T09:30:00Z'",
    ),
    "invalid-changefreq": (entry("<changefreq>often</changefreq>"), {}, "/a", "'often'"),
    "invalid-priority": (entry("<priority>1.5</priority>"), {}, "/a", "'1.5'"),
    "invalid-image": (
        entry("<image:image><image:loc>a.png</image:loc></image:image>"),
        {},
        "/a",
        "'a.png'",
    ),
    "invalid-video": (
        entry("<video:video><video:duration>3:20</video:duration></video:video>"),
        {},
        "/a",
        "'3:20'",
    ),
    "invalid-news": (
        entry("<news:news><news:title>Tea</news:title></news:news>"),
        {},
        "/a",
        "publication_date is missing",
    ),
    "invalid-alternate": (
        lambda site: entry(alternates(site, english="/a"))(site),
        {},
        "/a",
        "'english'",
    ),
    "one-way-alternate": (
        lambda site: entry(alternates(site, en="/a", de="/"))(site),
        {},
        "/a",
        "'de'",
    ),
    "redirect-chain": (chain, PAGES, "/a", "/b' -> 'http"),
    "redirect": (lambda site: site.redirect("/a", "/?from=a"), PAGES, "/a", "/?from=a'"),
    "canonical-elsewhere": (page(head='<link rel="canonical" href="/b">'), PAGES, "/a", "/b'"),
    "unlisted-page": (unlisted, LINKS, "/b", "/a links to it"),
    "orphan-page": (lambda site: site.page("/"), LINKS, "/a", "/a'"),
}


@pytest.fixture
def valid(site, names):
    site.publish(["/", "/a"])
    site.page("/", links=["/a"])
    site.page("/?from=a")
    announce(site)
    return site


def test_the_site_that_the_cases_start_from_has_no_fault(valid):
    findings, summary = audit(valid.url, **LINKS)
    assert (findings, summary.verdict, summary.not_checked) == ([], "No faults found", [])
    assert (summary.complete, summary.urls, summary.pages_checked) == (True, 2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("code", CODES)
def test_each_code_is_found_and_quotes_its_value(valid, code):
    build, options, url, quoted = CASES[code]
    build(valid)
    findings, summary = audit(valid.url, **options)
    assert brief(valid, findings) == [(code, url)]
    assert quoted in findings[0].message
    assert (findings[0].severity, summary.codes) == (CODES[code].severity, {code: 1})


def test_the_manual_has_each_code_with_its_severity_and_remedy():
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \| (error|warning|info) \| .+ \| (.+) \|$", manual, re.M)
    assert rows == [
        (code, severity, spell(remedy, Front.CLI)) for code, (severity, remedy) in CODES.items()
    ]
