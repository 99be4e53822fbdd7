import time
from collections import Counter

import pytest

import sitecomb
from tests.support.library import DATE, prose, served, shelves
from tests.support.running import by_path, differences, outcomes, run
from tests.support.server import Reply
from tests.support.stores import on_both_databases

HOUR = 3600


@pytest.fixture
def wait(monkeypatch):
    def wait(hours):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + hours * HOUR)

    return wait


def counts(pages):
    return Counter(differences(pages).values())


def delete(site, paths):
    for path in paths:
        del site.routes[path]


@pytest.mark.slow
@on_both_databases
def test_many_removals_are_held_until_a_run_two_days_later_finds_the_same(site, nightly, db, wait):
    paths = shelves(site, 20)
    nightly()
    delete(site, paths[:6])
    pages, summary = nightly()
    assert differences(pages) == dict.fromkeys(paths[:6], "failed removal-held")
    assert pages[paths[0]].content
    assert [(p.code, p.lossy) for p in summary.problems] == [("removal-held", True)]
    assert "set `max_removals` to 6" in summary.problems[0].message
    wait(47)
    assert counts(nightly()[0]) == {"failed removal-held": 6}
    wait(1.1)
    pages, summary = nightly()
    assert (counts(pages), summary.complete) == ({"removed gone": 6}, True)
    assert set(by_path(sitecomb.export(db))) == set(paths[6:])


@pytest.mark.slow
def test_a_good_night_between_two_bad_ones_starts_the_wait_again(site, nightly, wait):
    paths = shelves(site, 20, lastmod=DATE)
    nightly()
    routes = dict(site.routes)
    delete(site, paths[:10])
    nightly()
    site.routes, broken = routes, site.routes
    assert differences(nightly()[0]) == {}
    site.routes = broken
    wait(49)
    assert counts(nightly()[0]) == {"failed removal-held": 10}


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_two_different_faults_do_not_confirm_each_other(site, nightly, wait, order):
    paths = shelves(site, 40)
    nightly()
    sound = dict(site.routes)
    for fault in (lambda: delete(site, paths[2:]), lambda: site.sitemap(paths[:2]))[::order]:
        site.routes = dict(sound)
        fault()
        assert counts(nightly()[0]) == {"failed removal-held": 38}
        wait(49)
    assert {page.change for page in nightly()[0].values()} == {"removed", "unchanged"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pages", "gone", "limit", "is_held"),
    [
        (10, 5, None, False),
        (10, 6, None, True),
        (40, 8, None, False),
        (40, 9, None, True),
        (10, 8, 8, False),
        (10, 8, "7", True),
        (10, 8, "80%", False),
        (10, 8, "79.5 %", True),
        (10, 1, 0, True),
    ],
)
def test_the_limit(site, nightly, pages, gone, limit, is_held):
    paths = shelves(site, pages)
    nightly()
    delete(site, paths[:gone])
    expected = "failed removal-held" if is_held else "removed gone"
    assert counts(nightly(max_removals=limit)[0]) == {expected: gone}


@pytest.mark.parametrize("limit", ["-1", "many", "101%", 0.2, True])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(sitecomb.OptionsError, match="max_removals must be a count"):
        sitecomb.crawl("example.com", max_removals=limit)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 120])
def test_a_run_in_which_no_page_works_removes_nothing(site, nightly, wait, count):
    paths = shelves(site, count, lastmod=DATE)
    nightly()
    delete(site, paths)
    for _ in range(2):
        pages, summary = nightly(max_removals="100%")
        assert counts(pages) == {"failed removal-held": count}
        assert "no page of the site works" in summary.problems[0].message
        wait(49)


@pytest.mark.slow
def test_spot_checks_that_find_pages_gone_do_not_remove_them_a_few_a_night(site, nightly):
    paths = shelves(site, 120, lastmod=DATE)
    nightly()
    delete(site, paths[::2])
    assert counts(nightly()[0]) == {"failed removal-held": 60}


@pytest.mark.slow
def test_an_edited_page_that_is_gone_has_the_rest_requested(site, nightly):
    shop = shelves(site, 10, "/shop")
    listed = dict.fromkeys(shelves(site, 30, "/news") + shop, DATE)
    site.sitemap(listed)
    nightly(concurrency=1)
    site.sitemap(listed | {shop[0]: "2024-02-02T10:00:00Z"})
    delete(site, shop)
    assert counts(nightly()[0]) == {"failed removal-held": 10}


@pytest.mark.slow
def test_a_sitemap_that_shrinks_costs_only_a_sample_of_requests(site, nightly, wait):
    paths = shelves(site, 60, lastmod=DATE)
    nightly()
    site.sitemap(dict.fromkeys(paths[:3], DATE))
    delete(site, paths[-2:])
    assert counts(nightly()[0]) == {"failed removal-held": 57}
    assert len(set(site.requested) & set(paths[3:])) == 20
    wait(49)
    assert counts(nightly()[0]) == {"removed unlisted": 55, "removed gone": 2}


@pytest.mark.slow
@on_both_databases
def test_a_page_that_leaves_the_sitemap_is_requested_for_its_reason(site, nightly, db):
    moved, deleted, hidden, *rest = shelves(site, 8)
    nightly()
    site.page("/annex", prose(moved))
    site.sitemap([*rest, "/annex"])
    site.redirect(moved, "/annex")
    delete(site, [deleted])
    pages, _ = nightly()
    assert differences(pages) == {
        "/annex": "added",
        moved: "removed redirect",
        deleted: "removed gone",
        hidden: "removed unlisted",
    }
    assert (pages[moved].final_url, pages["/annex"].duplicate_of) == (site.full("/annex"), None)
    assert site.requested.count("/annex") == 1
    assert by_path(sitecomb.changes(db))[moved].final_url == site.full("/annex")


@pytest.mark.slow
@pytest.mark.parametrize("still_listed", [False, True])
@pytest.mark.parametrize(
    ("status", "expected"), [(301, "removed redirect"), (302, "failed removal-held")]
)
def test_a_site_that_moves_for_good_is_never_held(site, nightly, status, expected, still_listed):
    old = shelves(site, 30)
    nightly()
    new = shelves(site, 30, "/new")
    site.sitemap(new + old * still_listed)
    for path, target in zip(old, new, strict=True):
        site.redirect(path, target, status)
    assert counts(nightly()[0]) == {"added": 30, expected: 30}


@pytest.mark.slow
@pytest.mark.parametrize("home_is_listed", [False, True])
def test_redirects_of_every_page_to_the_home_page_are_no_move(site, nightly, home_is_listed):
    paths = shelves(site, 12)
    site.sitemap([*paths, *["/"] * home_is_listed])
    nightly()
    for path in paths[1:]:
        site.redirect(path, "/")
    assert counts(nightly()[0]) == {"failed removal-held": 11}


@pytest.mark.slow
def test_a_redirect_to_a_page_that_fails_removes_nothing(site, nightly):
    first, second, *_ = shelves(site, 4)
    nightly()
    site.redirect(first, second)
    site.routes[second] = Reply(status=500)
    assert {page.change for page in nightly()[0].values()} == {"failed", "unchanged"}


@pytest.mark.slow
def test_the_command_line_explains_a_hold_in_one_line_with_its_flag(site):
    paths = shelves(site, 10)
    arguments = ["crawl", site.url, "--delay", 0, "-o", "mirror/"]
    run(*arguments)
    delete(site, paths[:7])
    held = run(*arguments)
    [line] = [line for line in held.stderr.splitlines() if "removal-held" in line]
    assert (held.returncode, "--max-removals to 7" in line) == (3, True)
    assert len(list(sitecomb.export())) == 10
    assert run(*arguments, "--max-removals", 7).returncode == 0
    assert set(outcomes(by_path(sitecomb.changes())).values()) == {"removed gone"}


@pytest.mark.slow
def test_a_deletion_after_a_night_of_soft_404s_waits_only_once(site, nightly, wait):
    paths = shelves(site, 40)
    nightly()
    routes = dict(site.routes)
    site.routes |= dict.fromkeys(paths[2:], served("Not found", "We could not find that page."))
    assert counts(nightly()[0]) == {"failed removal-held": 38}
    site.routes = routes
    delete(site, paths[2:])
    site.sitemap(paths[:2])
    for expected in ("failed removal-held", "removed gone"):
        wait(49)
        assert counts(nightly()[0]) == {expected: 38}
