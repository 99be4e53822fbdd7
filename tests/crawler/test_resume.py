import random
import threading
from collections import Counter
from pathlib import Path

import pytest

import sitecomb
from tests.support.running import (
    QUICK,
    by_path,
    differences,
    launch,
    read_jsonl,
    run,
    wait_until,
)
from tests.support.server import Reply, html
from tests.support.stores import on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]

PAGES = [f"/{n}" for n in range(300)]


def kill_after(site, requests, command):
    goal = len(site.requests) + requests
    with launch(*command) as process:
        wait_until(lambda: len(site.requests) >= goal or process.poll() is not None)
        process.kill()


def fetched_again(site):
    counts = Counter(path for path in site.requested if path[1:].isdigit())
    return counts.total() - len(counts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moment", "by_links"), [(1, False), (150, False), (150, True), (290, True)]
)
def test_the_same_command_carries_on_after_a_kill(site, moment, by_links):
    site.publish(PAGES)
    if by_links:
        del site.routes["/sitemap.xml"]
        site.page("/", links=PAGES[:1])
        for n, path in enumerate(PAGES):
            site.page(path, links=PAGES[3 * n + 1 : 3 * n + 4])
    command = ["crawl", site.url, "--delay", 0.001, "-o", "pages.jsonl", "--changed-only"]
    site.routes["/299"].wait = 600
    kill_after(site, moment, command)
    assert not Path("pages.jsonl").exists()
    site.routes["/299"].wait = 0

    assert run(*command).returncode == 0

    records = [record for record in read_jsonl("pages.jsonl") if record["url"] != site.url + "/"]
    assert sorted(record["url"] for record in records) == sorted(site.url + p for p in PAGES)
    assert {(record["change"], bool(record["content"])) for record in records} == {("added", True)}
    assert fetched_again(site) <= 64
    assert [path.name for path in Path().glob("*pages.jsonl*")] == ["pages.jsonl"]


@pytest.mark.slow
def test_changes_found_before_any_number_of_kills_are_delivered(site, nightly):
    site.publish(PAGES)
    nightly()
    for path in PAGES[::10]:
        site.page(path, "Other words.")
    for path in PAGES[5::50]:
        del site.routes[path]
    command = ["crawl", site.url, "--delay", 0.001, "-o", "pages.jsonl", "--changed-only"]
    site.routes["/299"].wait = 600
    for moment in random.Random(1).choices(range(1, 70), k=4):
        kill_after(site, moment, command)
    site.routes["/299"].wait = 0

    run(*command)

    found = sorted(
        (r["url"].removeprefix(site.url), r["change"]) for r in read_jsonl("pages.jsonl")
    )
    expected = dict.fromkeys(PAGES[::10], "changed") | dict.fromkeys(PAGES[5::50], "removed")
    assert found == sorted(expected.items())
    assert nightly(changed_only=True)[0] == {}


@pytest.mark.slow
def test_a_run_stays_open_until_its_last_page_is_taken(db, site, nightly):
    site.publish(["/a", "/b"])
    nightly()
    site.publish(["/a", "/c"])
    with sitecomb.crawl(site.url, db=db, **QUICK) as pages:
        assert len([next(pages) for _ in range(3)]) == 3
    assert differences(nightly(include="/a")[0]) == {}
    assert differences(nightly()[0]) == {"/b": "removed unlisted", "/c": "added"}
    assert differences(nightly()[0]) == {}


@pytest.mark.slow
def test_a_second_crawl_is_told_who_holds_the_site_while_readers_and_other_sites_go_on(
    db, site, elsewhere
):
    go_on = threading.Event()
    site.publish(["/a", "/slow"])
    site.routes["/slow"] = lambda handler: go_on.wait(60) and Reply(html("Slow"))
    elsewhere.publish(["/b"])
    with launch("crawl", site.url) as holder:
        holder.stdout.readline()
        second = run("crawl", site.url + "/section/")
        assert run("crawl", elsewhere.url).returncode == 0
        assert (
            set(by_path(sitecomb.export(db))) == set(by_path(sitecomb.changes(db))) == {"/a", "/b"}
        )
        assert len(sitecomb.search("about", db)) == 2
        go_on.set()
        holder.communicate(timeout=60)
    assert (second.returncode, holder.returncode) == (1, 0)
    assert f"by process {holder.pid} on " in second.stderr
    # The holder's run has the lower number and finished later.
    assert set(by_path(sitecomb.changes(db, after_run=2))) == {"/a", "/slow"}


@pytest.mark.slow
def test_revalidate_asks_again_about_what_a_cut_run_checked(db, site, nightly):
    site.publish(["/a"])
    with sitecomb.crawl(site.url, db=db, **QUICK) as pages:
        next(pages)
    site.page("/a", "Other words.")
    assert "Other words." in nightly(revalidate=True)[0]["/a"].content


@pytest.mark.slow
def test_a_kill_while_the_webhook_waits_loses_no_change(site, elsewhere):
    site.publish(["/a"])
    elsewhere.routes["/hook"] = [Reply(wait=600), Reply()]
    command = [
        "crawl",
        site.url,
        "--changed-only",
        "-o",
        "c.jsonl",
        "--webhook",
        elsewhere.url + "/hook",
    ]
    kill_after(elsewhere, 1, command)
    assert run(*command).returncode == 0
    assert [record["change"] for record in read_jsonl("c.jsonl")] == ["added"]
    assert len({request.headers["X-Sitecomb-Delivery"] for request in elsewhere.requests}) == 1


@pytest.mark.slow
def test_a_site_is_held_until_the_sites_beside_it_are_delivered_too(site, elsewhere, nightly):
    site.publish(["/a"])
    elsewhere.routes["/"] = Reply(wait=600)
    Path("sites.txt").write_text(f"{site.url}\n{elsewhere.url}\n")
    with launch("crawl", "--sites", "sites.txt") as holder:
        holder.stdout.readline()
        with pytest.raises(sitecomb.StoreError, match=f"by process {holder.pid}"):
            nightly()
        holder.kill()
    assert differences(nightly()[0]) == {"/a": "added"}
    assert list(Path().glob("*lock*")) == []
