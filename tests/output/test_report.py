import html
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from sitecomb.api import querying
from sitecomb.options.runs import ChangesOptions
from sitecomb.output import report
from tests.support.running import run
from tests.support.server import Reply
from tests.support.stores import on_both_databases

pytestmark = pytest.mark.browser

DATA = {"price:number": "css:b", "stock": "css:i"}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[no_names])


@pytest.fixture
def page(browser):
    """A report must make no request, and log no error."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    for name in ("console", "pageerror", "dialog"):
        page.on(name, events.append)
    yield page
    page.close()
    assert set(events) == {Path("report.html").resolve().as_uri()}


def show(page, *flags):
    assert run("changes", "-o", "report.html", *flags).returncode == 0
    page.goto(Path("report.html").resolve().as_uri())


def rows(page, section):
    texts = page.locator(f"#{section} .rows > :visible").all_inner_texts()
    return [" ".join(text.split()) for text in texts]


def sell(site, path, price, stock="in stock"):
    site.page(path, f"It costs <b>{price}</b>, and is <i>{stock}</i>.", title=path[1:].title())


@on_both_databases
def test_each_kind_of_change_and_the_filters(site, nightly, page):
    site.publish(["/kettle", "/pot", "/offer", "/old", "/broken", "/same"])
    sell(site, "/kettle", 30)
    sell(site, "/pot", 12)
    nightly(data=DATA)
    site.sitemap(["/kettle", "/pot", "/old", "/new", "/broken", "/same"])
    sell(site, "/kettle", 28.5, "sold out")
    sell(site, "/pot", 18)
    sell(site, "/new", 5)
    site.redirect("/old", "/new")
    site.routes["/broken"] = Reply(status=503)
    nightly(data=DATA)
    site.page("/broken")
    nightly(data=DATA)

    show(page, "--run", 2)
    assert page.inner_text("h1") == "5 changes"
    assert page.inner_text("header .tag") == "1 incomplete run"
    assert " ".join(page.inner_text("header dl").split()) == (
        "Changed 2 Moved 1 Removed 1 Failing 1 Added 1"
    )
    assert rows(page, "values") == [
        "Pot /pot price 12 18 +6 +50.0%",
        "Kettle /kettle price 30.00 28.50 -1.50 -5.0%",
        "Kettle /kettle stock in stock sold out",
    ]
    assert rows(page, "moved") == ["Page /old /old → /new"]
    assert rows(page, "removed") == ["Page /offer /offer unlisted"]
    assert rows(page, "failed") == ["Page /broken /broken HTTP 503 Service Unavailable"]
    assert rows(page, "added") == ["New /new price 5 stock in stock"]

    page.fill("#search", "SOLD kettle")
    assert page.locator("#changed ins:visible").all_inner_texts()[-2:] == ["28.5", "sold out"]
    assert page.locator("h2:visible").all_inner_texts() == [
        "Prices and data 1 of 3",
        "Changed 1 of 2",
    ]
    page.select_option("#kind", "failed")
    assert page.is_visible("#nothing")
    page.click("header a[href='#removed']")
    assert len(rows(page, "removed")) == 1

    show(page)
    assert (page.inner_text("h1"), page.locator("section").count()) == ("No changes", 0)
    assert page.locator("header .tag").count() == 0
    show(page, "--since", "2999-01-01")
    assert "There was no run in this period" in page.inner_text("header")


def test_a_sites_text_stays_text_and_fits_a_phone(site, nightly, page):
    hostile = "</p></script><img src=/x onerror=alert(1)>\u202e{{ 7 * 7 }}" + "long" * 60
    path = "/a'b" + "c" * 200
    site.sitemap([path])
    for text in ("Plain", html.escape(hostile)):
        site.page(path, f"<i>{text}</i>", title=text)
        nightly(data=DATA)
    page.set_viewport_size({"width": 360, "height": 700})
    show(page)
    assert "<img src=/x onerror=alert(1)>%E2%80%AE{{ 7 * 7 }}" in rows(page, "values")[0]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_large_report_is_bounded_and_says_so(site, nightly, page, db, monkeypatch):
    paths = [f"/item{n}" for n in range(40)]
    site.sitemap(paths)
    for step in (0, 1):
        for number, path in enumerate(paths, 1):
            table = "".join(f"<li>Line {n} of {path} is at step {step}.</li>" for n in range(100))
            site.page(path, f"<b>{100 + step * number}</b></p><p>Unchanged.</p><ul>{table}</ul>")
        nightly(data=DATA)
    monkeypatch.setattr(report, "MAX_ROWS", 30)
    monkeypatch.setitem(report.MAX_DIFF_CHARACTERS, "changed", 1)
    with (
        querying.report_parts(db, None, ChangesOptions()) as parts,
        Path("report.html").open("wb") as file,
    ):
        assert report.write_changes_report(file, *parts) == 40
    page.goto(Path("report.html").resolve().as_uri())

    assert len(rows(page, "values")) == 25
    page.click("#values button")
    assert [row.split()[-1] for row in rows(page, "values")[::29]] == ["+40.0%", "+11.0%"]
    text = page.inner_text("#changed")
    assert "30 of 40 are here" in text
    assert "The last 29 have no diff" in text
    assert text.count("and 60 more lines") == 2
