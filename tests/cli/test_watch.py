import contextlib
import sqlite3
from datetime import datetime
from pathlib import Path

import pytest

from sitecomb.options.commands import ScheduleOptions
from tests.support.library import served, shelves
from tests.support.running import launch, read_jsonl, run, wait_until
from tests.support.server import Reply
from tests.support.stores import on_both_databases


@contextlib.contextmanager
def watching(*arguments):
    with launch("watch", *arguments, "--delay", 0, "--retries", 0) as process:
        try:
            yield process
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def wait_for_line(process, start):
    assert any(line.startswith(start) for line in process.stderr)


def changes_in_files():
    return [r["change"] for path in sorted(Path().glob("run-*.jsonl")) for r in read_jsonl(path)]


@pytest.mark.slow
def test_it_survives_a_failed_run_and_gives_each_run_its_file(site):
    site.publish(["/a"])
    site.routes["/robots.txt"] = [Reply(status=500), Reply(status=404)]
    flags = "--every", "0.5s", "--changed-only", "-o", "run-{date}.jsonl"
    with watching(site.url, *flags) as process:
        wait_for_line(process, "sitecomb: nothing may be fetched")
        wait_for_line(process, "Run ")
        site.page("/a", "Other words.")
        wait_until(lambda: len(changes_in_files()) == 2)
    assert changes_in_files() == ["added", "changed"]


@pytest.mark.slow
def test_it_keeps_a_tree_through_a_wall_and_a_held_removal_and_says_why(site):
    def tree():
        return {path: path.read_text() for path in Path("mirror").rglob("*.md")}

    def wait_for_words(words):
        assert any(words in line for line in process.stderr)

    paths = shelves(site, 8)
    routes = dict(site.routes)
    with watching(site.url, "--every", "1s", "-o", "mirror/") as process:
        wait_for_line(process, "Run 1 complete")
        before = tree()
        site.routes |= dict.fromkeys(paths, served("Log in", "Name <input type=password>"))
        wait_for_words("asks for a sign-in")
        site.routes |= routes
        site.sitemap(paths[:1])
        wait_for_words("set --max-removals to 7")
    assert (tree(), len(before)) == (before, 8)


@pytest.mark.slow
@on_both_databases
def test_a_restart_resumes_an_interrupted_run_and_does_not_repeat_a_finished_one(db, site):
    site.publish(["/a", "/slow"])
    site.routes["/slow"].wait = 600
    command = (site.url, "--every", "6h", "-o", "run-{date}.jsonl")
    with watching(*command):
        wait_until(lambda: "/slow" in site.requested)
    site.routes["/slow"].wait = 0
    for expected in (True, False):
        site.requests.clear()
        with watching(*command) as process:
            wait_for_line(process, "Next run at")
        assert bool(site.requests) == expected
    assert changes_in_files() == ["added", "added"]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--every", "6"],
        ["--cron", "daily"],
        ["--cron", "0 0 31 2 *"],
        ["--cron", "@daily", "-o", "x.doc"],
    ],
)
def test_bad_usage_is_refused_before_any_waiting(site, flags):
    assert run("watch", site.url, *flags).returncode == 2


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        (
            "0 5 * * * *",
            "takes five fields (minute, hour, day, month, weekday), not '0 5 * * * *';",
        ),
        ("0 0 5 * * ? 2027", "for seconds, use --every"),
        ("0 0 */2 * 1", "is ambiguous"),
    ],
)
def test_a_cron_expression_that_programs_read_differently_is_refused(site, cron, cause):
    result = run("watch", site.url, "--cron", cron)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.slow
def test_cron_waits_and_a_restart_makes_up_a_missed_run(site):
    site.publish(["/a"])
    flags = site.url, "--cron", "0 0 29 2 *", "-o", "out.jsonl"
    with watching(*flags) as process:
        wait_for_line(process, "Next run at")
    assert not site.requests
    with contextlib.closing(sqlite3.connect("sitecomb.db")) as store, store:
        store.execute("UPDATE watches SET ran_at = ran_at - 5 * 366 * 86400")
    with watching(*flags) as process:
        wait_for_line(process, "Run 1 complete")


@pytest.mark.parametrize("cron", ["30 2 * * mon", "30 2-2 * * 1-1", "30 2 */17 * *"])
def test_cron_is_in_local_time(cron):
    friday = datetime(2026, 5, 15, 12).astimezone().timestamp()
    due = ScheduleOptions(cron=cron).next_after(friday)
    assert due == datetime(2026, 5, 18, 2, 30).astimezone().timestamp()


def test_changes_are_not_written_over_the_last_runs(site):
    result = run("watch", site.url, "--every", "6h", "--changed-only", "-o", "changes.jsonl")
    assert (result.returncode, site.requests, list(Path().iterdir())) == (2, [], [])
    assert "-o 'changes-{date}.jsonl'" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("output", ["tree/", "-"])
def test_changes_may_go_to_a_folder_or_a_pipe(site, output):
    site.publish(["/a"])
    with watching(site.url, "--every", "6h", "--changed-only", "-o", output) as process:
        wait_for_line(process, "Run 1 complete")
