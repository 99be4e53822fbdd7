"""On a real Ray cluster. benchmarks/cluster.py kills a node at full size."""

import contextlib
import itertools
import json
import os
import pty
import re
import signal
import socket
import threading
from collections import Counter
from pathlib import Path

import pytest

import sitecomb
from tests.support.cluster import Cluster
from tests.support.pace import is_paced
from tests.support.postgres import PASSWORD
from tests.support.receivers import Inbox
from tests.support.running import launch, read_json, wait_until
from tests.support.server import Reply, Site
from tests.support.stores import execute, on_postgres

pytestmark = [on_postgres, pytest.mark.ray, pytest.mark.xdist_group("ray")]

PAGES = [f"/{n}" for n in range(50)]
DELAY = 0.1


@pytest.fixture(scope="module")
def ray():
    with Cluster() as cluster:
        cluster.nodes = [cluster.add_node(), cluster.add_node()]
        yield cluster


@pytest.fixture
def sites():
    with contextlib.ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(4)]
        for site in sites:
            site.publish(PAGES)
        Path("sites.txt").write_text("".join(f"{site.url}\n" for site in sites))
        yield sites


@contextlib.contextmanager
def driving(ray, *words, command="crawl", **how):
    flags = ["--sites", "sites.txt", "--summary", "summary.json", "--ray", ray.address]
    pace = ["--ray-lease", 4, "--concurrency", 1, "--delay", DELAY, "--timeout", 120]
    environment = os.environ | ray.environment | {"TERM": "xterm"}
    with launch(command, *flags, *pace, *words, env=environment, **how) as driver:
        try:
            yield driver
        except Exception:
            driver.kill()
            print("The driver said:", driver.communicate()[1])
            raise
        finally:
            driver.kill()


def hold_back(sites):
    """No site can end until the event is set."""
    go_on = threading.Event()
    for site in sites:
        last = site.routes[PAGES[-1]]
        site.routes[PAGES[-1]] = lambda handler, last=last: go_on.wait(120) and last
    return go_on


def wait_until_midway(sites):
    wait_until(lambda: all(PAGES[25] in site.requested for site in sites))


def assert_each_page_is_stored_once(db, sites):
    expected = sorted(site.url + path for site in sites for path in PAGES)
    assert sorted(page.url for page in sitecomb.export(db) if page.content) == expected
    assert execute(db, "SELECT count(*) FROM changes") == [(len(expected),)]
    assert execute(db, "SELECT count(*), count(finished_at) FROM runs") == [(len(sites),) * 2]
    summary = read_json("summary.json")
    assert (summary["complete"], summary["added"]) == (True, len(expected))
    for site in sites:
        assert is_paced([request.time for request in site.requests], DELAY)
        assert Counter(site.requested)[PAGES[0]] == 1


def test_the_sites_of_a_node_that_dies_carry_on_elsewhere(db, ray, sites):
    go_on = hold_back(sites)
    with driving(ray) as driver:
        wait_until_midway(sites)
        assert [len(ray.workers_on(node)) for node in ray.nodes] == [1, 1]
        ray.kill(ray.nodes.pop())
        go_on.set()
        output, stderr = driver.communicate(timeout=120)
    ray.nodes.append(ray.add_node())

    assert (driver.returncode, output) == (0, "")
    assert "4 sites, 200 pages (200 added)" in stderr
    assert PASSWORD not in stderr
    assert read_json("summary.json")["problem_counts"] == {"worker-lost": 2}
    assert_each_page_is_stored_once(db, sites)


def test_a_worker_that_hangs_is_replaced(db, ray, sites):
    go_on = hold_back(sites)
    with driving(ray, "--ray-workers", 1) as driver:
        wait_until_midway(sites)
        (worker,) = [worker for node in ray.nodes for worker in ray.workers_on(node)]
        os.kill(worker, signal.SIGSTOP)
        go_on.set()
        _, stderr = driver.communicate(timeout=120)
    assert "its worker hung" in stderr
    assert_each_page_is_stored_once(db, sites)


def test_the_same_command_resumes_when_the_driver_is_stopped_or_dies(db, ray, sites):
    go_on = hold_back(sites[1:])
    with driving(ray) as driver:
        wait_until(lambda: all(PAGES[20] in site.requested for site in sites))
        driver.terminate()
        assert driver.communicate(timeout=60) == ("", "sitecomb: terminated\n")
    assert execute(db, "SELECT count(holder) FROM leases") == [(0,)]
    asked = len(sites[1].requests)
    with driving(ray):
        wait_until(lambda: len(sites[1].requests) > asked and PAGES[-1] in sites[0].requested)
    go_on.set()
    with driving(ray) as driver:
        driver.communicate(timeout=120)
    assert driver.returncode == 0
    assert_each_page_is_stored_once(db, sites)


def test_ray_says_nothing_of_the_sites_that_a_stopped_driver_leaves(db, ray):
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(600)]
        ports = [server.getsockname()[1] for server in silent]
        Path("sites.txt").write_text("".join(f"http://127.0.0.1:{port}\n" for port in ports))
        with driving(ray, "--ray-workers", 1, "--sites-at-once", 600, "--ray-lease", 60) as driver:
            silent[0].settimeout(120)
            stack.enter_context(silent[0].accept()[0])
            driver.terminate()
            assert driver.communicate(timeout=60) == ("", "sitecomb: terminated\n")


def test_workers_take_turns_at_a_host_that_their_sites_share(db, ray, sites, elsewhere, dead_port):
    both_are_up = threading.Barrier(2, timeout=120)

    def together(reply):
        return lambda handler: (both_are_up.wait(), reply)[1]

    for name, site in zip("ab", sites, strict=False):
        paths = [f"/{name}{path}" for path in PAGES[:30]]
        elsewhere.publish(paths)
        site.sitemap([elsewhere.url + path for path in paths])
        site.routes["/sitemap.xml"] = together(site.routes["/sitemap.xml"])
    Path("sites.txt").write_text(f"{sites[0].url}\n{sites[1].url}\n127.0.0.1:{dead_port}\n")
    with driving(ray, "--allow-host", elsewhere.authority, "--allow-private") as driver:
        _, stderr = driver.communicate(timeout=120)

    assert driver.returncode == 3
    assert "3 sites, 60 pages (60 added)" in stderr
    assert f"cannot connect to 127.0.0.1:{dead_port}" in stderr
    assert is_paced([request.time for request in elsewhere.requests], DELAY)
    assert elsewhere.most_in_flight == 1
    turns = itertools.groupby(path[1] for path in elsewhere.requested if path != "/robots.txt")
    assert len(list(turns)) > 2


def test_watch_shows_progress_and_its_workers_post_the_changes(db, ray, sites, elsewhere):
    for site in sites:
        site.sitemap(PAGES[:10])
    posted = []

    def receive(handler):
        batch = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        posted.extend((page["url"], page["change"]) for page in batch["pages"])
        return Reply()

    elsewhere.routes["/hook"] = receive
    flags = ["--every", "1s", "--webhook", elsewhere.url + "/hook", "--data", "name=css:h1"]
    screen, terminal = pty.openpty()
    with (
        os.fdopen(screen, "rb", buffering=0) as screen,
        driving(ray, *flags, command="watch", stderr=terminal) as driver,
    ):
        os.close(terminal)
        shown = b""
        while b"(40 added)" not in shown:
            shown += screen.read(4096)
        sites[0].page(PAGES[0], "Other words.")
        while b"(1 changed, 39 unchanged)" not in shown:
            shown += screen.read(4096)
        driver.terminate()
        assert driver.wait(60) == 0

    assert re.search(rb"[1-9]\d*/40\b", shown)
    assert b"name has a value on 100.0% of the pages" in shown
    assert Counter(change for _, change in posted) == {"added": 40, "changed": 1}


def test_workers_hold_a_bad_nights_removals_and_keep_a_webhooks_changes(db, ray, sites, elsewhere):
    (broken, edited), inbox = sites[:2], Inbox(elsewhere)
    for site in sites:
        site.sitemap(PAGES[:10])
    posted = []

    def receive(handler):
        batch = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        posted.extend((page["url"], page["change"]) for page in batch["pages"])
        return Reply()

    def night(*flags):
        posted.clear()
        receivers = "--webhook", elsewhere.url + "/hook", "--notify", inbox.url
        with driving(ray, *receivers, *flags) as driver:
            said = driver.communicate(timeout=120)[1]
        return driver.returncode, said

    elsewhere.routes["/hook"] = receive
    assert (night()[0], len(posted)) == (0, 40)
    edited.page(PAGES[0], "Other words.")
    assert sum(page.change == "changed" for page in sitecomb.crawl(edited.url, db=db)) == 1
    broken.routes |= dict.fromkeys(PAGES[:8], Reply(status=404))

    status, said = night()
    assert (status, posted) == (3, [(edited.url + PAGES[0], "changed")])
    assert "set --max-removals to 8" in said
    assert night("--max-removals", 8)[0] == 0
    assert sorted(posted) == [(broken.url + path, "removed") for path in PAGES[:8]]
    assert inbox.titles() == ["40 added", "8 removals held, 1 changed", "8 removed"]


def test_a_store_that_the_workers_cannot_open_ends_the_run(db, ray, sites, monkeypatch):
    monkeypatch.setenv("SITECOMB_DB", db.replace(f":{PASSWORD}", ""))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with driving(ray) as driver:
        _, stderr = driver.communicate(timeout=120)
    assert (driver.returncode, sites[0].requests) == (1, [])
    assert re.fullmatch(
        r"sitecomb: on a worker, cannot connect to .* no password supplied\n", stderr
    )
