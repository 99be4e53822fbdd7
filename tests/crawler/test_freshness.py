import time
from datetime import UTC, datetime

import pytest

from tests.support.running import codes, differences, outcomes
from tests.support.server import Reply, html
from tests.support.stores import execute, on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]

OLD, NEW = "2024-01-01T10:00:00Z", "2024-02-01T10:00:00Z"
MANY = {f"/{n}": OLD for n in range(60)}


def page_requests(site):
    return [request for request in site.requests if request.path[1:].isdigit()]


@pytest.mark.slow
def test_each_page_is_marked(site, nightly):
    site.publish({"/same": OLD, "/edited": OLD, "/dropped": OLD})
    first, _ = nightly()
    site.publish({"/same": OLD, "/edited": NEW, "/new": NEW})
    site.page("/edited", "Other words.")

    pages, summary = nightly()

    assert outcomes(pages) == {
        "/same": "unchanged",
        "/edited": "changed",
        "/new": "added",
        "/dropped": "removed unlisted",
    }
    assert pages["/same"].content == first["/same"].content
    assert pages["/same"].fetched_at == first["/same"].fetched_at
    assert (summary.run, summary.complete) == (2, True)
    assert nightly(changed_only=True)[0] == {}


@pytest.mark.slow
def test_honest_dates_cost_the_edits_and_a_rotating_spot_check(site, nightly):
    site.publish(MANY)
    nightly()
    site.sitemap(MANY | {"/7": NEW})
    site.page("/7", "Other words.")
    checked = set()
    for expected in ({"/7": "changed"}, {}, {}):
        assert differences(nightly()[0]) == expected
        statuses = sorted(request.status for request in page_requests(site))
        assert statuses == [200] * len(expected) + [304] * 20
        checked |= {request.path for request in page_requests(site)}
    assert checked == set(MANY)
    assert site.requests_for("/sitemap.xml")[0].status == 304


@pytest.mark.slow
@pytest.mark.parametrize("lastmod", ["2001-01-01T00:00:01Z", "2099-01-01T00:00:01Z", None])
def test_any_other_lastmod_is_asked_about_whatever_our_clock_says(site, nightly, lastmod):
    site.publish(MANY)
    nightly(concurrency=1)
    site.sitemap(MANY | {"/59": lastmod})
    site.page("/59", "Other words.")
    pages, summary = nightly()
    assert (differences(pages), codes(summary)) == ({"/59": "changed"}, [])


@pytest.mark.slow
def test_last_modified_is_sent_back_too(site, nightly):
    stamp = "Mon, 01 Jan 2024 10:00:00 GMT"
    site.sitemap(["/a"])
    site.routes["/a"] = lambda handler: (
        Reply(status=304)
        if handler.headers["If-Modified-Since"] == stamp
        else Reply(html("A"), headers={"Last-Modified": stamp})
    )
    nightly()
    page = nightly()[0]["/a"]
    assert (page.change, page.status, page.title) == ("unchanged", 304, "A")


@pytest.mark.slow
def test_a_page_dated_today_may_be_edited_again_today(site, nightly):
    listing = dict.fromkeys(MANY, "2024-01-01") | {"/59": f"{datetime.now(UTC):%Y-%m-%d}"}
    site.publish(listing)
    nightly()
    nightly(revalidate=True, include="/59")
    site.page("/59", "Other words.")
    assert differences(nightly()[0]) == {"/59": "changed"}
    assert len(page_requests(site)) == 21


@pytest.mark.slow
def test_a_lastmod_that_hides_a_change_is_distrusted(site, nightly, monkeypatch):
    site.publish(MANY)
    nightly(concurrency=1)
    site.page("/0", "Caught by the spot check.")
    site.page("/59", "Caught by what follows.")
    pages, summary = nightly()
    assert differences(pages) == {"/0": "changed", "/59": "changed"}
    assert (codes(summary), summary.complete) == (["lastmod-distrusted"], True)
    assert len(page_requests(site)) == 60

    assert codes(nightly()[1]) == ["lastmod-distrusted"]
    assert len(page_requests(site)) == 60
    next_week = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: next_week)
    assert codes(nightly()[1]) == []
    assert len(page_requests(site)) == 20


@pytest.mark.slow
def test_revalidate_asks_about_every_page(site, nightly):
    site.publish(MANY)
    nightly()
    nightly(revalidate=True)
    assert [request.status for request in page_requests(site)] == [304] * 60


@pytest.mark.slow
def test_new_dates_nonces_adverts_and_footers_are_no_change(site, nightly):
    for day, expected in [(1, "added"), (2, "unchanged")]:
        site.sitemap({"/a": f"2024-03-0{day}"})
        page = html("A", head=f'<meta name="csrf" content="{day}">', footer=f"Visitor {day}")
        advert = f'<div class="advert">Buy item {day} now</div><script nonce="{day}"></script>'
        site.serve("/a", page.replace("</main>", advert + "</main>"))
        assert outcomes(nightly()[0]) == {"/a": expected}


@pytest.mark.slow
def test_a_title_or_a_data_value_is_a_change(site, nightly):
    def visit(title, price):
        head = f'<meta name="price" content="{price}">'
        site.serve("/a", html("A", head=head).replace("<title>A", f"<title>{title}"))
        pages, summary = nightly(data=["price=css:meta[name=price]@content", "sku=css:.sku"])
        assert summary.fill_rates == {"price": 1, "sku": 0}
        return pages["/a"].change

    site.sitemap(["/a"])
    assert [visit("A", 5), visit("A", 5), visit("B", 5), visit("B", 6)] == [
        "added",
        "unchanged",
        "changed",
        "changed",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"format": "text"},
        {"main_content": False},
        {"drop": "h1"},
        {"content_filter": "bm25", "query": "zebra"},
    ],
)
@pytest.mark.parametrize("etag", [True, False])
def test_other_options_convert_again_and_are_no_change(site, nightly, options, etag):
    site.sitemap(MANY)
    for path in MANY:
        site.page(path, footer="The footer", etag=etag)
    before, _ = nightly()
    after, _ = nightly(**options)
    assert (differences(after), len(page_requests(site))) == ({}, 20)
    assert all(after[path].content != before[path].content for path in MANY)


@pytest.mark.slow
def test_another_extractor_is_no_change_and_hides_none(db, site, nightly):
    site.publish(["/a", "/b"])
    nightly()
    execute(db, "UPDATE contents SET fingerprint = 'by other rules', recipe = 'older'")
    site.page("/a", footer="New footer")
    site.page("/b", "Other words.")
    assert differences(nightly()[0]) == {"/b": "changed"}


@pytest.mark.slow
def test_a_page_that_fails_keeps_its_content_and_is_tried_again(site, nightly):
    site.publish(MANY)
    first, _ = nightly()
    site.sitemap(MANY | {"/7": NEW})
    site.routes["/7"] = Reply(status=500)
    pages, summary = nightly()
    assert (differences(pages), summary.complete) == ({"/7": "failed http-error"}, False)
    assert pages["/7"].content == first["/7"].content
    site.page("/7", "Other words.")
    pages, summary = nightly()
    assert (differences(pages), codes(summary)) == ({"/7": "changed"}, [])


@pytest.mark.slow
def test_links_are_followed_through_pages_that_are_not_fetched_again(site, nightly):
    site.page("/", links=["/a"])
    site.page("/a", links=["/b"])
    site.page("/b")
    nightly()
    site.page("/b", "Other words.", links=["/c"])
    site.page("/c")
    assert differences(nightly()[0]) == {"/b": "changed", "/c": "added"}
    assert site.requests_for("/a")[0].status == 304


def test_validators_stay_with_the_url_that_gave_them(site, nightly):
    site.sitemap(["/a"])
    site.serve("/a", html("A"), ETag='"1"')
    nightly()
    site.redirect("/a", "/b")
    site.serve("/b", html("B"), ETag='"1"')
    assert nightly()[0]["/a"].title == "B"
