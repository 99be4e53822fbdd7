"""A run that gives only changes takes a short way past unchanged pages, with the same effects."""

import pytest

import sitecomb
from tests.support.running import codes, crawl, differences
from tests.support.stores import on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db"), pytest.mark.slow]

OLD = "2024-01-01T10:00:00Z"
# More than the spot checks take.
PAGES = {f"/{n}": OLD for n in range(50)}


@pytest.fixture(autouse=True)
def published(site):
    site.publish(PAGES)


def test_unchanged_pages_are_counted_with_their_data_and_links(site, nightly):
    for n in range(50):
        site.page(f"/{n}", f"<b>{n}</b> words" if n % 2 else None, links=[f"/unlisted-{n}"])
    options = {"data": ["bold=css:b"], "trust_lastmod": True}
    nightly(**options)
    pages, summary = nightly(changed_only=True, **options)
    assert pages == {}
    assert (summary.urls, summary.unchanged, summary.not_requested) == (50, 50, 30)
    assert (summary.unlisted_links, summary.fill_rates) == (50, {"bold": 0.5})


def test_links_of_unchanged_pages_are_followed(site, nightly):
    for n in range(50):
        site.page(f"/{n}", links=[f"/linked-{n}"])
        site.page(f"/linked-{n}")
    nightly()
    pages, _ = nightly(changed_only=True, follow_links=True)
    assert differences(pages) == {f"/linked-{n}": "added" for n in range(50)}


def test_what_the_sitemap_and_robots_txt_now_say_is_stored(site, nightly, db):
    first, _ = nightly()
    site.sitemap({path: {"lastmod": OLD, "priority": 0.9} for path in PAGES})
    nightly(changed_only=True)
    assert {page.priority for page in sitecomb.export(db)} == {0.9}
    site.robots("Content-Signal: ai-train=no")
    for _ in range(2):
        assert "ai-reserved" in codes(nightly(changed_only=True)[1])
    stored = list(sitecomb.export(db))
    assert all(page.metadata["usage"] for page in stored)
    assert {page.content for page in stored} == {page.content for page in first.values()}


def test_new_options_are_applied(site, nightly, db):
    for n in range(4):
        site.page(f"/{n * 16}", head="<meta name=robots content=noindex>")
    nightly()
    pages, _ = nightly(changed_only=True, skip_noindex=True)
    assert differences(pages) == {f"/{n * 16}": "removed noindex" for n in range(4)}
    nightly(changed_only=True, skip_noindex=True, format="text")
    assert not any("#" in page.content for page in sitecomb.export(db))


def test_changes_that_another_job_found_are_given(site, nightly, db):
    nightly(changed_only=True, consumer="mine")
    edited = [f"/{n}" for n in range(0, 50, 2)]
    for path in edited:
        site.page(path, f"All about Page {path}. And more.")
    site.sitemap(PAGES | dict.fromkeys(edited, "2024-02-01T10:00:00Z"))
    crawl(site.url, db=db, consumer="other")
    pages, summary = nightly(changed_only=True, consumer="mine")
    assert differences(pages) == dict.fromkeys(edited, "changed")
    assert (summary.changed, summary.unchanged, summary.not_requested) == (25, 25, 30)
