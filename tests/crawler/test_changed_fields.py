"""A fetched page is stored with its new values, and says which of them changed."""

import pytest

import sitecomb
from tests.support.library import DATE, prose, served, shelves
from tests.support.running import by_path, differences, run
from tests.support.stores import on_both_databases

TEXT = prose("hours") + " <b class=fee>2.00</b>"
OPTIONS = {"data": {"fee": "css:.fee"}}


@pytest.mark.slow
@on_both_databases
@pytest.mark.parametrize(
    ("edited", "fields"),
    [
        (served("Hours", TEXT + " Closed on Monday."), ["content"]),
        (
            served("Hours", TEXT, head='<meta name=description content="When we open">'),
            ["description"],
        ),
        (served("Hours", TEXT, head="<link rel=canonical href=/open>"), ["canonical"]),
        (served("Hours", TEXT, head="<meta name=robots content=noindex>"), ["robots"]),
        (served("Hours", TEXT.replace("2.00", "3.00")), ["content", "data.fee"]),
        (served("Times", TEXT), ["content", "title"]),
        (served("Hours", TEXT, head="<meta name=author content=Ann>", footer="2027"), []),
    ],
    ids=["content", "description", "canonical", "robots", "data", "title", "none"],
)
def test_what_changed_is_named_and_every_new_value_is_stored(site, nightly, db, edited, fields):
    site.sitemap(["/hours"])
    site.routes["/hours"] = served("Hours", TEXT)
    nightly(**OPTIONS)
    site.routes["/hours"] = edited
    page = nightly(**OPTIONS)[0]["/hours"]
    assert (page.change, page.changed_fields) == ("changed" if fields else "unchanged", fields)
    expected = sitecomb.extract(edited.body, site.full("/hours")).metadata
    assert page.metadata == next(sitecomb.export(db)).metadata == expected
    assert [each.changed_fields for each in sitecomb.changes(db)] == [fields] * bool(fields)


@pytest.mark.slow
@on_both_databases
def test_a_changed_or_removed_page_has_its_previous_values(site, nightly, db):
    site.sitemap(["/hours", "/fees", "/same"])
    head = '<meta name=description content="When we open"><link rel=canonical href=/hours>'
    site.routes |= dict.fromkeys(["/hours", "/fees", "/same"], served("Hours", TEXT, head=head))
    assert {page.previous for page in nightly(**OPTIONS)[0].values()} == {None}
    site.routes["/hours"] = served("Hours", TEXT.replace("2.00", "3.00"))
    del site.routes["/fees"]
    previous = {
        "title": "Hours",
        "description": "When we open",
        "canonical": site.full("/hours"),
        "robots": None,
        "data": {"fee": 2.0},
    }
    pages = nightly(**OPTIONS)[0]
    assert pages["/same"].previous is None
    for records in (
        pages,
        by_path(sitecomb.changes(db)),
        by_path(sitecomb.export(db, removed=True)),
    ):
        assert [records[path].previous for path in ("/hours", "/fees")] == [previous] * 2
    table = run("changes", "--db", db, "--output-type", "csv").stdout
    assert ",title,fee,previous.fee," in table
    assert ",Hours,3.0,2.0," in table


@pytest.mark.slow
def test_a_robots_header_is_a_rule_too(site, nightly):
    site.publish(["/a"])
    nightly()
    site.serve("/a", site.routes["/a"].body, X_Robots_Tag="otherbot: nofollow, sitecomb: noindex")
    page = nightly()[0]["/a"]
    assert (page.changed_fields, page.metadata["robots"]) == (["robots"], ["noindex"])


@pytest.mark.slow
def test_with_the_whole_page_any_visible_text_counts(site, nightly):
    site.sitemap(["/hours"])
    for footer, change in (("Fee: 2.00", "added"), ("Fee: 3.00", "changed")):
        site.routes["/hours"] = served("Hours", TEXT, footer=footer)
        page = nightly(main_content=False)[0]["/hours"]
        assert (page.change, footer in page.content) == (change, True)


@pytest.mark.slow
def test_data_columns_revalidate_every_page_unless_lastmod_is_trusted(site, nightly):
    shelves(site, 30, lastmod=DATE)
    nightly(**OPTIONS)
    assert nightly(**OPTIONS)[1].not_requested == 0
    assert sum("shelf" in path for path in site.requested) == 30
    assert nightly(**OPTIONS, trust_lastmod=True)[1].not_requested == 10
    assert sum("shelf" in path for path in site.requested) == 20


@pytest.mark.slow
def test_a_page_whose_lastmod_moved_ahead_of_a_cache_is_requested_again(site, nightly, monkeypatch):
    monkeypatch.setattr("sitecomb.crawler.freshness.spot_checks", lambda trusted: 0)
    late, idle = shelves(site, 2, lastmod=DATE)
    nightly()
    site.sitemap(dict.fromkeys([late, idle], "2024-02-01T10:00:00Z"))
    nightly()
    nightly()
    site.page(late, prose(late) + " Edited.")
    pages, summary = nightly()
    assert (differences(pages), summary.problems) == ({late: "changed"}, [])
    assert [nightly()[1].not_requested for _ in range(2)] == [1, 2]
