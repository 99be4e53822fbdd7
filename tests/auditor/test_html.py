"""The HTML report, in Chromium."""

import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from playwright.sync_api import sync_playwright

from sitecomb.auditor.report import html
from tests.auditor.auditing import announce, audit, urlset

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.browser
ROWS = "#findings tbody tr:visible"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[no_names])


@pytest.fixture
def report(browser):
    """Audit, and open the report. It must make no request, and log no error."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    for name in ("console", "pageerror", "dialog"):
        page.on(name, events.append)
    url = Path("report.html").resolve().as_uri()

    def open_report(target, **options):
        audit(target, output="report.html", **options)
        page.goto(url)
        return page

    yield open_report
    page.close()
    assert events == [url]


def chart(page, name):
    rows = page.locator(f"#{name} tr").all_inner_texts()
    return {row.split("\t")[0]: row.split()[-1] for row in rows}


def test_the_verdict_the_tree_the_charts_and_the_filters(site, report):
    announce(site)
    site.index(["/shop.xml", "/dead.xml"])
    pages = {"/": "2001-01-01", "/shop/a": "2999-01-01", "/shop/b": "soon", "/shop/c": None}
    site.publish(pages, at="/shop.xml")
    del site.routes["/shop/c"]
    page = report(site.url, check_pages=True)

    assert page.inner_text("body").startswith("2 errors, 2 warnings partial audit")
    assert page.locator("#sitemaps li li").all_inner_texts() == [
        "/shop.xml 4 URLs 1 error 2 warnings",
        "/dead.xml gone",
    ]
    dated = {label: count for label, count in chart(page, "freshness").items() if count != "0"}
    assert dated == {"In the future": "1", "Older": "1", "No date": "2"}
    assert chart(page, "sections") == {"/shop/": "3", "/": "1"}
    assert chart(page, "statuses") == {"HTTP 200": "3", "HTTP 404": "1"}

    assert page.locator(ROWS).count() == 4
    page.select_option("#severity", "warning")
    assert page.locator(ROWS).count() == 2
    page.fill("#search", f"{site.url}/SHOP/B")
    assert "'soon'" in page.inner_text(ROWS)
    page.click("#codes >> text=dead-sitemap")
    assert page.locator(f"{ROWS} a").all_inner_texts() == ["/dead.xml"]


def test_at_phone_width_a_finding_shows_all_of_its_fields(site, report):
    announce(site)
    site.sitemap({"/" + "long" * 40: "soon"})
    page = report(site.url)
    page.set_viewport_size({"width": 360, "height": 700})
    cells = page.locator(f"{ROWS} td:visible").all_inner_texts()
    assert [*cells[:2], cells[3]] == ["warning", "invalid-lastmod", "/sitemap.xml"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_lists_report_says_nothing_of_sitemaps(site, report):
    site.page("/a")
    page = report(None, urls=[f"{site.url}/a", f"{site.url}/b"])
    assert chart(page, "statuses") == {"HTTP 200": "1", "HTTP 404": "1"}
    assert "sitemap" not in page.inner_text("body").lower()


def test_a_sites_text_stays_text(report):
    markup = '"></script></td><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}'
    locs = ["javascript:alert(1)", f"https://shop.test/{markup}/a", "data:text/html,x"]
    Path("<i>.xml").write_text(
        urlset({escape(loc): f"<lastmod>{escape(markup)}</lastmod>" for loc in locs})
    )
    page = report("<i>.xml")
    assert page.inner_text("#findings").count(markup) >= 3
    assert (page.locator("img, i").count(), page.locator("script").count()) == (0, 1)
    hrefs = page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert set(hrefs) == {"#findings"}


def test_a_large_report_is_truncated_and_gives_the_true_counts(site, report, monkeypatch):
    monkeypatch.setattr(html, "MAX_FINDINGS", 150)
    monkeypatch.setattr(html, "MAX_SITEMAPS", 3)
    announce(site)
    site.index([f"/{n}.xml" for n in range(6)])
    for n in range(5):
        site.sitemap([f"/{n}"], at=f"/{n}.xml")
    site.sitemap({"/rare": "soon", **{f"/p{n}": {"priority": 2} for n in range(1200)}}, at="/5.xml")
    page = report(site.url)
    assert "150 of the 1,201 findings" in page.inner_text("#capped")
    assert page.locator("#sitemaps li li").all_inner_texts() == [
        "/0.xml 1 URL",
        "/5.xml 1,201 URLs 1,201 warnings",
        "and 4 more, not shown",
    ]
    assert page.locator(ROWS).count() == 100
    page.click("#more")
    assert (page.locator(ROWS).count(), "/rare" in page.inner_text("#findings")) == (150, True)
