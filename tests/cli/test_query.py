import csv
import json
import re
from pathlib import Path

import pytest

from tests.support.running import read_jsonl, run, run_on_terminal
from tests.support.stores import on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]


@pytest.fixture(autouse=True)
def _two_runs(site, nightly):
    site.publish(["/tea", "/offer"])
    nightly(data="name=css:h1")
    assert run("export", "-o", "tree/").returncode == 0
    site.sitemap(["/tea"])
    site.page("/tea", "Steep \x1b[2J sencha.")
    nightly(data="name=css:h1")


@pytest.mark.slow
def test_changes_as_records_and_as_text(site):
    records = [json.loads(line) for line in run("changes").stdout.splitlines()]
    assert [record["change"] for record in records] == ["changed", "removed"]
    text = run("changes", "--diff").stdout
    assert f"removed   {site.url}/offer (unlisted)" in text
    assert "\n-All about Page /tea.\n+Steep" in text
    assert "\x1b" not in text
    run("changes", "--after-run", 0, "--no-keep-undone", "--diff", "-o", "net.jsonl")
    assert [(r["change"], "+Steep" in r["diff"]) for r in read_jsonl("net.jsonl")] == [
        ("added", True)
    ]
    for flags in ((), ("--keep-undone",)):
        assert len(run("changes", "--after-run", 0, *flags).stdout.splitlines()) == 2


@pytest.mark.slow
def test_a_terminal_shows_the_changed_words_inverted(site, nightly):
    site.page("/tea", "Steep \x1b[2J gyokuro.")
    nightly(data="name=css:h1")
    shown = run_on_terminal("changes", "--diff")
    assert re.findall(r"\x1b\[(\d+)m\x1b\[7m(\w+)", shown) == [("31", "sencha"), ("32", "gyokuro")]
    assert "\x1b[2J" not in shown


@pytest.mark.slow
def test_export_has_the_stored_data_columns_and_keeps_a_tree_current():
    run("export", "-o", "pages.csv", "--fields", "name,change")
    rows = list(csv.reader(Path("pages.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["name", "change"], ["Page /tea", "changed"]]
    run("export", "-o", "text.csv", "--format", "text")
    assert next(csv.DictReader(Path("text.csv").read_text().splitlines()))["name"] == "Page /tea"
    assert len(list(Path("tree").rglob("*.md"))) == 2
    run("export", "-o", "tree/")
    assert [path.name for path in Path("tree").rglob("*.md")] == ["tea.md"]


@pytest.mark.slow
def test_search(site):
    hit = json.loads(run("search", "steeping", "sencha").stdout)
    assert (hit["url"], "sencha" in hit["snippet"]) == (site.url + "/tea", True)


@pytest.mark.slow
def test_a_crawl_gives_a_tree_the_removals_that_it_missed(site):
    run("crawl", site.url, "-o", "tree/", "--delay", 0)
    assert [path.name for path in Path("tree").rglob("*.md")] == ["tea.md"]
