"""Pages that answer 200 with something else. Most are in Finnish, which no pattern knows."""

import random
import time
from collections import Counter

import pytest

import sitecomb
from tests.support.library import DATE, prose, served, shelves
from tests.support.running import by_path, differences, outcomes
from tests.support.server import Reply, html

MISSING = served("Hups", "Etsimääsi sivua ei löytynyt. Kokeile hakua tai palaa etusivulle.")
CLOSED = served("Kirjasto", "Sivusto on suljettu huollon vuoksi. Palaamme pian takaisin.")
FORM = served("Kirjaudu", "Tunnus <input name=a> Salasana <input type=password>")
TERMS = served("Evästeet", " ".join(prose(n, 100) for n in range(6)))


def contents(db):
    return {path: page.content for path, page in by_path(sitecomb.export(db)).items()}


def probes(site):
    return [path for path in site.requested if "no-such-page" in path]


def keeps_its_title(handler):
    return served(f"Page {handler.path}", "Vain jäsenille. Istuntosi on päättynyt.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wall", "reason"),
    [
        (CLOSED, "maintenance"),
        (FORM, "wall"),
        (TERMS, "maintenance"),
        (keeps_its_title, "maintenance"),
        (served("", " "), "maintenance"),
    ],
    ids=["notice", "form", "long", "own title", "empty"],
)
@pytest.mark.parametrize("for_any_url", [False, True])
@pytest.mark.parametrize("options", [{}, {"select": "h1"}, {"main_content": False}], ids=str)
def test_a_wall_overwrites_nothing_however_long_it_stays(
    site, nightly, db, wall, reason, for_any_url, options
):
    paths = shelves(site, 4)
    nightly(**options)
    before, routes = contents(db), dict(site.routes)
    site.routes |= dict.fromkeys([*paths, *["*"] * for_any_url], wall)
    for _ in range(2):
        pages, summary = nightly(**options)
        assert outcomes(pages) == dict.fromkeys(paths, f"failed {reason}")
        assert (contents(db), summary.complete, len(probes(site))) == (before, False, 1)
    site.routes = routes
    assert differences(nightly(**options)[0]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("for_any_url", [False, True])
def test_a_new_page_behind_the_wall_of_its_folder_is_not_stored(site, nightly, db, for_any_url):
    shop = shelves(site, 4, "/shop")
    listed = dict.fromkeys(shelves(site, 30, "/news") + shop, DATE)
    site.sitemap(listed)
    nightly(concurrency=1)
    before = contents(db)
    site.sitemap({"/shop/new": DATE} | listed)
    site.routes |= dict.fromkeys(["/shop/new", *shop, *["*"] * for_any_url], CLOSED)
    assert outcomes(nightly()[0])["/shop/new"] == "failed maintenance"
    assert contents(db) == before


@pytest.mark.slow
def test_a_not_found_answer_that_quotes_a_url_with_an_id_is_recognised(site, nightly):
    first, *_ = shelves(site, 4, "/2024/05/1234567")
    nightly()
    site.routes["*"] = site.routes[first] = lambda handler: served(
        "Hups", f"Osoitetta {handler.path} ei löytynyt tältä sivustolta."
    )
    site.routes["/robots.txt"] = Reply(status=404)
    assert differences(nightly()[0]) == {first: "removed soft-404"}


@pytest.mark.slow
def test_a_text_that_turns_out_to_be_a_notice_removes_no_page(site, nightly, db):
    first, *rest = shelves(site, 80)
    nightly()
    before = contents(db)
    site.sitemap([first, *(f"/new-{number}" for number in range(20)), *rest])
    site.routes |= dict.fromkeys([first, *rest[:-1], "*"], MISSING)
    site.routes["/robots.txt"] = Reply(status=404)
    assert nightly(concurrency=1)[0][first].change == "failed"
    assert contents(db) == before


@pytest.mark.slow
def test_a_wall_on_more_pages_than_wait_together_overwrites_none(site, nightly):
    paths = shelves(site, 80)
    nightly()
    site.routes |= dict.fromkeys(paths, TERMS)
    assert set(outcomes(nightly()[0]).values()) == {"failed maintenance"}


@pytest.mark.slow
def test_a_wall_on_one_folder_is_not_its_not_found_page(site, nightly):
    members, public = shelves(site, 3, "/members"), shelves(site, 3)
    site.sitemap([*members, *public])
    nightly()
    routes = {path: reply for path, reply in site.routes.items() if path not in members}
    site.routes = routes | {"*": lambda h: CLOSED if "/members/" in h.path else Reply(status=404)}
    assert differences(nightly()[0]) == dict.fromkeys(members, "failed maintenance")


@pytest.mark.slow
def test_a_wall_on_a_site_without_a_sitemap_spares_its_start_page_too(site, nightly, db):
    linked_site(site, 4)
    nightly()
    before = contents(db)
    site.routes = {"*": TERMS}
    for _ in range(3):
        nightly()
        assert contents(db) == before


@pytest.mark.slow
@pytest.mark.parametrize("is_listed", [False, True])
def test_pages_that_are_sent_to_a_sign_in_form_are_kept(site, nightly, is_listed):
    paths = shelves(site, 4)
    site.routes["/in"] = FORM
    site.sitemap([*paths, *["/in"] * is_listed])
    assert nightly()[1].complete
    site.redirect(paths[0], "/in", 302)
    for _ in range(2):
        assert differences(nightly()[0]) == {paths[0]: "failed wall"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        MISSING,
        lambda handler: served("Hups", f"Osoitetta {handler.path} ei löytynyt tältä sivustolta."),
        Reply(status=302, headers={"Location": "/hups"}),
        served("Page /", prose("/"), links=[]),
    ],
    ids=["plain", "quotes the URL", "by redirect", "the home page"],
)
def test_a_page_that_becomes_the_not_found_answer_is_removed(site, nightly, answer):
    paths = shelves(site, 4)
    site.routes |= {"/hups": MISSING, "*": answer, "/robots.txt": Reply(status=404)}
    nightly()
    assert probes(site) == []
    del site.routes[paths[1]]
    pages, summary = nightly()
    assert (differences(pages), summary.complete) == ({paths[1]: "removed soft-404"}, True)
    assert differences(nightly()[0]) == {paths[1]: "skipped soft-404"}


@pytest.mark.slow
def test_a_not_found_page_that_was_stored_before_any_sign_goes_once_there_is_one(site, nightly):
    paths = shelves(site, 6)
    site.routes["*"] = MISSING
    site.sitemap(["/old-1", *paths])
    assert nightly()[0]["/old-1"].change == "added"
    site.sitemap(["/old-1", *paths, "/old-2", "/old-3"])
    nightly()
    assert outcomes(nightly()[0])["/old-1"] == "removed soft-404"


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["Sivua ei löytynyt.", "Osoitetta {} ei löytynyt tältä sivustolta lainkaan."]
)
def test_a_not_found_page_with_relative_links_invents_nothing(site, nightly, text):
    site.page("/", prose("/"), links=["/a/", "/b/"])
    site.routes["*"] = lambda h: served("Hups", text.format(h.path), links=["kirjat/", "lehdet/"])
    site.routes["/robots.txt"] = Reply(status=404)
    pages, summary = nightly()
    assert Counter(outcomes(pages).values())["added"] <= 2
    assert (len(pages) < 8, summary.complete) == (True, True)


def test_a_first_crawl_of_a_walled_site_is_partial(site, nightly):
    paths = shelves(site, 4)
    site.routes |= dict.fromkeys(paths, FORM)
    pages, summary = nightly()
    assert (outcomes(pages), summary.complete) == (dict.fromkeys(paths, "failed wall"), False)


def test_a_sign_in_page_that_every_page_links_to_is_a_page(site, nightly):
    site.page("/", prose("/"), links=["/in", "/in?next=a", "/in?next=b"])
    site.routes |= dict.fromkeys(["/in", "/in?next=a", "/in?next=b"], FORM)
    pages, summary = nightly()
    assert (pages["/in"].change, summary.complete) == ("added", True)


@pytest.mark.slow
def test_a_lone_suspect_is_accepted_when_the_next_run_gives_the_same(site, nightly):
    paths = shelves(site, 4, lastmod=DATE)
    nightly()
    site.routes[paths[0]] = Reply("<title>Oho</title><h1>Palvelin on ruuhkautunut</h1>")
    assert differences(nightly()[0]) == {paths[0]: "failed maintenance"}
    assert differences(nightly()[0]) == {paths[0]: "changed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        lambda path: served(f"Page {path}", prose(f"all new {path}")),
        lambda path: served(f"Page {path}", prose(path) + " Now open on Sundays."),
        lambda path: served(f"Page {path}", prose(f"short {path}", 8)),
        lambda path: served("What 404 Not Found means", prose(f"errors {path}", 200)),
        lambda path: served(f"Page {path}", prose(path), footer="<input type=password>"),
    ],
    ids=[
        "rewritten",
        "one sentence more",
        "one sentence left",
        "about errors",
        "a form in the footer",
    ],
)
def test_real_edits_to_every_page_come_through_at_once(site, nightly, edit):
    paths = shelves(site, 5)
    nightly()
    site.routes |= {path: edit(path) for path in paths}
    pages, summary = nightly()
    assert (summary.failed, summary.complete) == (0, True)
    assert all(pages[path].content == sitecomb.extract(edit(path).body).content for path in paths)


@pytest.mark.slow
def test_short_and_similar_pages_come_through_at_once(site, nightly):
    paths = [f"/desk/{number}" for number in range(40)]
    site.sitemap(paths)
    for state, change in (("Free until noon.", "added"), ("Booked all day.", "changed")):
        for number, path in enumerate(paths):
            site.serve(path, html(f"Desk {number}", state))
        assert set(outcomes(nightly()[0]).values()) == {change}


def bare(title, body):
    return Reply(f"<title>{title}</title>{body}", headers={"Content-Type": "text/html"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "substitute",
    [
        lambda path: bare("kirjasto.test", f'<p>{prose(random.random())} <a href="/ad">Osta</a>'),
        lambda path: bare("", f"<p>Virhe rivilla 7 tiedostossa {prose(f'file {path}', 3)}"),
        lambda path: served(
            f"Page {path}", prose(path, 15) + " Tämä juttu on vain tilaajille. Tilaa ja lue heti."
        ),
        lambda path: TERMS,
    ],
    ids=["parked", "an error of its own", "paywall", "long"],
)
def test_two_pages_with_one_substitute_are_kept_though_it_varies(site, nightly, substitute):
    paths = shelves(site, 3)
    nightly()
    routes = dict(site.routes)
    for _ in range(2):
        site.routes |= {path: substitute(path) for path in paths[:2]}
        assert differences(nightly()[0]) == dict.fromkeys(paths[:2], "failed maintenance")
    site.routes = routes
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_a_start_page_is_kept_though_it_is_judged_before_the_pages_like_it(site, nightly, db):
    paths = linked_site(site, 2)
    nightly()
    before = contents(db)
    site.routes |= {path: served("Hups", prose(f"file {path}", 5)) for path in paths}
    for _ in range(2):
        nightly()
        assert contents(db) == before


@pytest.mark.slow
@pytest.mark.parametrize("now", ["Out of stock.", "Temporarily unavailable.", prose("sale", 15)])
def test_short_pages_that_keep_their_headings_may_all_say_the_same(site, nightly, now):
    paths = shelves(site, 4)
    for texts, change in (([prose(path, 25) for path in paths], "added"), ([now] * 4, "changed")):
        for number, (path, text) in enumerate(zip(paths, texts, strict=True)):
            site.routes[path] = served(f"Shelf {number}", text)
        assert outcomes(nightly()[0]) == dict.fromkeys(paths, change)


@pytest.mark.slow
def test_translations_may_fall_back_to_one_language(site, nightly):
    paths = ["/guide", "/de/guide", "/pt-BR/guide/", "/guide?lang=fi"]
    site.sitemap(paths)
    site.routes |= {path: served(f"Guide {path[::-1]}", prose(path)) for path in paths}
    nightly()
    site.routes |= dict.fromkeys(paths, served("Guide", prose("english")))
    assert outcomes(nightly()[0]) == dict.fromkeys(paths, "changed")


@pytest.mark.parametrize(
    ("paths", "page"),
    [
        (["/shop/login", "/forum/log-in"], served("Log in", "Name <input type=password>")),
        (["/1.0/errors", "/latest/errors"], served("Errors", "A missing page gives 404.")),
        (["/bikes/maintenance", "/maintenance"], served("Maintenance", "Oil the chain.")),
    ],
    ids=["sign-in", "versions", "maintenance"],
)
def test_listed_copies_of_a_real_page_are_no_substitutes(site, nightly, paths, page):
    site.sitemap(paths)
    site.routes |= dict.fromkeys(paths, page)
    assert outcomes(nightly()[0]) == dict.fromkeys(paths, "added")


@pytest.mark.slow
def test_copies_of_a_page_may_shrink_together(site, nightly):
    paths = ["/maps", "/rooms/maps"]
    site.sitemap(paths)
    for text, change in ((prose("maps"), "added"), ("They are now in the annex.", "changed")):
        site.routes |= dict.fromkeys(paths, served("Maps", text))
        assert outcomes(nightly()[0]) == dict.fromkeys(paths, change)


@pytest.mark.slow
def test_a_site_that_is_all_sent_to_a_notice_keeps_its_start_page(site, nightly, db):
    paths = linked_site(site, 2)
    nightly()
    routes = dict(site.routes)
    site.routes["/tauko"] = CLOSED
    for path in paths:
        site.redirect(path, "/tauko", 302)
    for _ in range(2):
        assert outcomes(nightly()[0]) == dict.fromkeys(paths, "failed maintenance")
    site.routes = routes
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_rewritten_pages_of_a_slow_site_are_committed_as_the_run_goes(site, nightly, monkeypatch):
    paths = shelves(site, 12)
    nightly()
    clock, stored = time.monotonic, []
    site.requests.clear()
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 5 * len(site.requests))

    def rewritten(handler):
        stored.append(sum("new" in page.content for page in sitecomb.export()))
        return served(f"Page {handler.path}", f"All new. {prose(['again', handler.path])}")

    site.routes |= dict.fromkeys(paths, rewritten)
    assert set(outcomes(nightly(concurrency=1)[0]).values()) == {"changed"}
    assert stored[-1] > 0


def test_a_hidden_sign_in_form_is_no_wall(site, nightly):
    paths = shelves(site, 3)
    form = '<form style="display: none;"><input type="password"></form>'
    site.routes |= {path: served("Foorumi", "Ei vielä vastauksia.", footer=form) for path in paths}
    assert outcomes(nightly()[0]) == dict.fromkeys(paths, "added")


def linked_site(site, count):
    """One with no sitemap. Gives all its paths."""
    paths = shelves(site, count)
    del site.routes["/sitemap.xml"]
    site.page("/", prose("/"), links=paths)
    return ["/", *paths]


@pytest.mark.slow
def test_a_paywall_that_keeps_each_title_spares_the_start_page(site, nightly, db):
    paths = linked_site(site, 4)
    nightly()
    before = contents(db)
    site.routes |= dict.fromkeys(paths, keeps_its_title)
    for _ in range(3):
        nightly()
        assert contents(db) == before


@pytest.mark.slow
def test_a_start_page_that_really_shrinks_comes_through(site, nightly):
    paths = linked_site(site, 4)
    nightly()
    site.page("/", "Welcome.", links=paths[1:])
    assert differences(nightly()[0]) == {"/": "changed"}


@pytest.mark.slow
@pytest.mark.parametrize("has_sitemap", [False, True])
def test_a_small_site_that_is_all_sent_to_a_notice_by_301_is_kept(site, nightly, db, has_sitemap):
    paths = linked_site(site, 3)
    if has_sitemap:
        site.sitemap(paths)
    nightly()
    before = contents(db)
    site.routes["/tauko"] = CLOSED
    for path in paths:
        site.redirect(path, "/tauko")
    for _ in range(2):
        assert not nightly()[1].complete
        assert contents(db).items() >= before.items()


def filled(handler):
    return served(f"Page {handler.path}", "Tämä paikka on jo täytetty.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("now", "count", "is_believed"),
    [
        (filled, 3, True),
        (served("In English", prose("english")), 3, True),
        (filled, 6, False),
        (lambda h: served(f"Page {h.path}", "Subscribe to read on."), 3, False),
        (CLOSED, 3, False),
    ],
    ids=["filled", "untranslated", "most of the folder", "worded as a wall", "without its title"],
)
def test_a_text_on_a_few_pages_of_a_working_folder_is_believed_after_two_days(
    site, nightly, monkeypatch, now, count, is_believed
):
    jobs = shelves(site, 10, "/jobs", DATE)
    nightly()
    site.routes |= dict.fromkeys(jobs[:count], now)
    clock = time.time
    for hours in (0, 24, 47, 49):
        monkeypatch.setattr(time, "time", lambda hours=hours: clock() + hours * 3600)
        changes = [page.change for page in nightly()[0].values() if page.change != "unchanged"]
        assert changes == ["changed" if is_believed and hours > 48 else "failed"] * count
