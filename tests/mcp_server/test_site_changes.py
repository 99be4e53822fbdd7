import random

import pytest

from sitecomb.store.directory import StoreDirectory
from tests.mcp_server.clients import PARAGRAPH, in_process, paths
from tests.support.library import served, shelves


def changes(agent, site, **arguments):
    return agent.call("site_changes", url=site.url, **arguments)


@pytest.mark.slow
def test_it_reports_what_changed_since_its_last_crawl(agent, site):
    site.publish(["/same", "/edited", "/dropped"])
    first = changes(agent, site)
    assert (first["changes"], first["summary"]["pages_checked"]) == ([], 3)
    assert "first crawl" in first["note"]

    site.publish(["/same", "/edited", "/new"])
    site.page("/edited", "Kettles are new here.")
    # Other tools see the change first, and must not use it up.
    assert paths(agent.call("search_pages", url=site.url, query="new")["results"])
    assert "Kettles" in agent.call("read_page", url=site.full("/edited"))["content"]
    found = changes(agent, site)["changes"]
    by_path = dict(zip(paths(found), found, strict=True))
    kinds = {path: change["change"] for path, change in by_path.items()}
    assert kinds == {"/edited": "changed", "/new": "added", "/dropped": "removed"}
    assert by_path["/edited"]["diff"].endswith("-All about Page /edited.\n+Kettles are new here.")

    assert changes(agent, site)["changes"] == []
    assert len(changes(agent, site, after_run=first["summary"]["run"])["changes"]) == 3
    assert agent.call("search_pages", url=site.url, query="dropped")["results"] == []


@pytest.mark.slow
@pytest.mark.parametrize("code", ["removal-held", "wall"])
def test_a_bad_night_is_explained_and_is_no_change(agent, site, code):
    pages = shelves(site, 8)
    changes(agent, site)
    routes = dict(site.routes)
    if code == "wall":
        site.routes |= dict.fromkeys(pages, served("Log in", "Name <input type=password>"))
    else:
        site.sitemap(pages[:1])
    result = changes(agent, site)
    assert (result["changes"], result["summary"]["complete"]) == ([], False)
    assert {problem["code"] for problem in result["problems"]} == {code}
    message = result["problems"][0]["message"]
    assert ("asks for a sign-in" if code == "wall" else "7 removals of 8 pages held") in message
    assert "max_removals" not in message.replace("-", "_")
    site.routes = routes
    result = changes(agent, site)
    assert (result["changes"], result["summary"]["complete"]) == ([], True)


@pytest.mark.slow
def test_many_changes_come_in_parts_with_no_second_crawl(agent, site):
    site.publish(["/first"])
    changes(agent, site)
    added = [f"/{number}" for number in range(110)]
    for path in added:
        site.page(path, PARAGRAPH * 5)
    site.sitemap(["/first", *added])
    first = changes(agent, site)
    site.requests.clear()
    rest = changes(
        agent, site, after_run=first["summary"]["after_run"], offset=first["next_offset"]
    )
    assert sorted(paths(first["changes"] + rest["changes"])) == sorted(added)
    assert first["changes"][0]["diff"].endswith("...[truncated]")
    assert "Long diffs were cut" in first["note"]
    assert site.requested == []


@pytest.mark.slow
def test_a_crawl_that_runs_out_of_time_is_resumed(site):
    site.publish(["/a", "/b"])
    site.page("/a", PARAGRAPH)
    asked = {"tool": "site_changes", "url": site.url}
    with in_process(time_limit=1) as agent:
        agent.repeat(lambda result: result["summary"]["complete"], **asked)
        site.page("/a", f"{PARAGRAPH} Edited.")
        site.routes["/b"].wait = 600
        cut = agent.repeat(lambda result: result["changes"], **asked)
        site.page("/b", "Edited too.")
        whole = agent.repeat(lambda result: result["summary"]["complete"], **asked)
    assert (paths(cut["changes"]), cut["summary"]["complete"]) == (["/a"], False)
    assert "Time ran out" in cut["note"]
    assert sorted(paths(whole["changes"])) == ["/a", "/b"]


@pytest.mark.slow
def test_a_page_that_ends_like_a_truncated_one_is_not_reported_as_cut(agent, site):
    site.sitemap(["/a.txt"])
    for text in ("Old.", "It ends in ...[truncated]"):
        site.serve("/a.txt", text, "text/plain")
        result = changes(agent, site)
    assert result["changes"][0]["diff"].endswith("...[truncated]")
    assert "note" not in result


@pytest.mark.slow
def test_calls_on_one_site_take_turns(agent, site):
    site.publish(["/a"])
    calls = [agent.begin("site_changes", url=site.url) for _ in range(3)]
    assert [call.result().is_error for call in calls] == [False] * 3


@pytest.mark.slow
def test_a_site_that_outgrows_the_cache_is_refused(site):
    site.page("/a", random.Random(1).randbytes(300_000).hex(" ", 4))
    site.sitemap(["/a"])
    with in_process(cache_size=1) as agent:
        assert "operator for a larger cache" in agent.error("site_changes", url=site.url)


def test_idle_stores_make_room(tmp_path):
    directory = StoreDirectory(tmp_path, 250)
    stores = [directory.path_of(name) for name in "abc"]
    for store in stores:
        store.parent.mkdir()
        store.write_bytes(bytes(100))
    assert not directory.make_room(in_use=stores)
    assert directory.make_room(in_use=stores[:2])
    assert [store.exists() for store in stores] == [True, True, False]
