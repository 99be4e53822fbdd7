"""`--quiet`: cron mails whatever a command prints."""

from pathlib import Path

import pytest

from tests.support.running import read_json, run
from tests.support.server import Reply


@pytest.mark.slow
def test_a_good_run_prints_nothing(site):
    site.publish(["/a", "/private"])
    site.robots("Disallow: /private")
    Path("sites.txt").write_text(site.full("/a.html"))
    Path("job.toml").write_text("quiet = true")
    quick = "--delay", 0
    for command in [
        ("crawl", site.url, *quick, "--summary", "summary.json", "--quiet"),
        ("crawl", "--sites", "sites.txt", *quick, "--config", "job.toml"),
        ("urls", site.url, *quick, "--quiet"),
        ("audit", site.url, *quick, "--quiet"),
        ("export", "--quiet"),
        ("changes", "--quiet"),
    ]:
        result = run(*command, "-o", "out.jsonl")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert read_json("summary.json")["problem_counts"] == {"robots": 1}


def test_problems_and_the_data_are_still_printed(site):
    site.publish(["/a", "/broken", "/gone"])
    site.routes |= {"/broken": Reply(status=500), "/gone": Reply(status=404)}
    result = run("crawl", site.url, "--quiet", "--delay", 0, "--retries", 0)
    assert [line.split()[0] for line in result.stderr.splitlines()] == ["problem:", "Run"]
    assert (result.returncode, len(result.stdout.splitlines())) == (3, 3)
