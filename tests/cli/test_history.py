import csv
import gzip
import json
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import openpyxl
import pytest

import sitecomb
from sitecomb.api.history import HistoryReader
from sitecomb.core.urls import split
from sitecomb.options.runs import HistoryOptions
from tests.support.memory import peak_memory
from tests.support.running import by_path, outcomes, run, run_on_terminal
from tests.support.server import Reply
from tests.support.stores import execute, on_both_databases

pytestmark = pytest.mark.slow

DATA = {"price:number": "css:b"}
DAY = 86_400


@pytest.fixture
def night(site, nightly, db):
    """A day passes, and the shop is crawled with these prices. `None` is a page that fails."""

    def crawl(prices, **options):
        earlier = f"started_at = started_at - {DAY}, finished_at = finished_at - {DAY}"
        execute(db, f"UPDATE runs SET {earlier}")
        site.sitemap(list(prices))
        for path, price in prices.items():
            site.page(path, f"The {path} costs <b>{price}</b> today.")
            if price is None:
                site.routes[path] = Reply(status=500)
        return nightly(**{"data": DATA} | options)

    return crawl


@pytest.fixture
def week(night):
    night({"/kettle": 30, "/pot": 12, "/cup": 4})
    night({"/kettle": 28, "/pot": None, "/cup": 4})
    night({"/kettle": 28, "/pot": 12})
    night({"/kettle": 30, "/pot": 11, "/cup": 5})


def prices(versions):
    return [
        (each.run, split(each.url)[1], each.change, each.data.get("price")) for each in versions
    ]


def sheets(path):
    book = openpyxl.load_workbook(path)
    return {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def days(count):
    return [str(date.fromtimestamp(time.time() - n * DAY)) for n in reversed(range(count))]  # noqa: DTZ012


@on_both_databases
@pytest.mark.usefixtures("week")
def test_versions_runs_and_changes_over_several_days(site, db):
    versions = list(sitecomb.history(db))
    assert [each.at for each in versions] == sorted(each.at for each in versions)
    assert sorted(prices(versions)) == [
        (1, "/cup", "added", 4),
        (1, "/kettle", "added", 30),
        (1, "/pot", "added", 12),
        (2, "/kettle", "changed", 28),
        (3, "/cup", "removed", None),
        (4, "/cup", "added", 5),
        (4, "/kettle", "changed", 30),
        (4, "/pot", "changed", 11),
    ]
    assert (versions[3].changed_fields, versions[4].reason) == (
        ["content", "data.price"],
        "unlisted",
    )
    chosen = sitecomb.history(db, include=["/k*", "/c*"], exclude="/cup", since="60h")
    assert prices(chosen) == [(2, "/kettle", "changed", 28), (4, "/kettle", "changed", 30)]

    assert [
        (r.run, r.complete, r.pages, r.added, r.changed, r.unchanged, r.removed, r.failed)
        for r in sitecomb.runs(db, site=site.url)
    ] == [
        (1, True, 3, 3, 0, 0, 0, 0),
        (2, False, 3, 0, 1, 1, 0, 1),
        (3, True, 3, 0, 0, 2, 1, 0),
        (4, True, 3, 1, 2, 0, 0, 0),
    ]

    # The kettle's price is back where it was.
    net = by_path(sitecomb.changes(db, since="60h"))
    assert outcomes(net) == {"/cup": "changed", "/pot": "changed"}
    assert (net["/cup"].previous["data"], net["/cup"].data) == ({"price": 4}, {"price": 5})
    assert len(list(sitecomb.changes(db, since=datetime.now(UTC) - timedelta(hours=1)))) == 3
    assert list(sitecomb.changes(db, since="2999-01-01")) == []

    assert run("history", "-o", "prices.xlsx").stderr == "8 versions\n"
    book = sheets("prices.xlsx")
    assert list(book) == ["Versions", "price"]
    assert book["Versions"][4][1:8] == [
        *(
            site.full("/kettle"),
            2,
            pytest.approx(versions[3].at.replace(tzinfo=None), abs=timedelta(seconds=1)),
        ),
        *("changed", None, "Page /kettle", 28),
    ]
    assert book["price"] == [
        ["url", "title", *days(4)],
        [site.full("/cup"), "Page /cup", 4, 4, None, 5],
        [site.full("/kettle"), "Page /kettle", 30, 28, 28, 30],
        [site.full("/pot"), "Page /pot", 12, None, 12, 11],
    ]
    run("history", "--since", "36h", "--include", "/kettle", "--fields", "price", "-o", "few.xlsx")
    assert sheets("few.xlsx")["price"] == [["url", *days(2)], [site.full("/kettle"), 28, 30]]


@pytest.mark.usefixtures("week")
def test_the_commands_in_other_forms(site):
    shown = run_on_terminal("runs").splitlines()
    assert shown[2].split()[3:] == ["partial", "3", "0", "1", "0", "1", site.url]
    shown = run_on_terminal("history", "--include", "/cup").splitlines()
    assert [line.split()[2::2] for line in shown] == [
        ["added", "price=4.0"],
        ["removed", "(unlisted)"],
        ["added", "price=5.0"],
    ]
    assert json.loads(run("runs").stdout.splitlines()[-1])["changed"] == 2
    for command in ("runs", "history"):
        for suffix in ("parquet", "csv", "txt", "xlsx"):
            assert run(command, "-o", f"out.{suffix}").returncode == 0
    # A crawl's filters are not those of the commands that read its store.
    Path("shop.toml").write_text('since = "1h"\ninclude = ["/pot"]')
    assert run("history", "--config", "shop.toml").stderr == "8 versions\n"
    assert run("changes", "--run", 2, "--config", "shop.toml").stderr == "1 change\n"
    assert "--since cannot be combined" in run("changes", "--since", "7d", "--run", 1).stderr
    assert "--since must be a date" in run("history", "--since", "last week").stderr


@on_both_databases
def test_a_crawl_without_the_data_takes_none_from_the_history(night, db):
    night({"/kettle": 30})
    night({"/kettle": 28}, data=())
    night({"/kettle": 25})
    night({"/kettle": 25}, data=())
    assert [each.data for each in sitecomb.history(db)] == [{"price": n} for n in (30, 28, 25)]
    for command in ("changes", "export", "history"):
        assert run(command, "--fields", "url,price").returncode == 0
    assert "did you mean price?" in run("changes", "--fields", "prise").stderr


def test_a_removed_page_has_the_data_columns_that_no_other_has(site, night):
    night({"/kettle": 30, "/pot": 12})
    night({"/pot": 12}, data=())
    run("changes", "-o", "changes.csv")
    (row,) = csv.DictReader(Path("changes.csv").read_text().splitlines())
    assert (row["url"], row["previous.price"]) == (site.full("/kettle"), "30.0")


@on_both_databases
def test_dropped_versions_are_left_out_and_runs_keep_their_counts(night, db):
    night({"/kettle": 30, "/pot": 12}, consumer="left behind")
    for price in (29, 28, 27):
        night({"/kettle": price, "/pot": 12}, keep_runs=1)
    assert prices(sitecomb.history(db)) == [
        (1, "/pot", "added", 12),
        (3, "/kettle", "changed", 28),
        (4, "/kettle", "changed", 27),
    ]
    assert [each.changed for each in sitecomb.runs(db)] == [0, 1, 1, 1]


def test_an_interrupted_run_is_listed_as_unfinished(site, db):
    site.publish(["/a"])
    with sitecomb.crawl(site.url, db=db, delay=0) as pages:
        next(pages)
    (only,) = sitecomb.runs(db)
    assert (only.finished_at, only.complete, only.added, only.pages) == (None, None, 1, None)
    assert len(list(sitecomb.changes(db, since="1h"))) == len(list(sitecomb.history(db))) == 1


@on_both_databases
def test_a_day_on_which_the_site_was_down_has_no_values(site, elsewhere, night, db):
    night({"/kettle": 30})
    execute(db, f"UPDATE runs SET finished_at = finished_at - {DAY}")
    site.routes["/robots.txt"] = Reply(status=500)
    elsewhere.publish(["/pot"])
    Path("sites.txt").write_text(f"{site.url}\n{elsewhere.url}\n")
    assert run("crawl", "--sites", "sites.txt", "--retries", 0).returncode == 3
    run("history", "-o", "prices.xlsx")
    assert [row[2:] for row in sheets("prices.xlsx")["price"]] == [days(2), [30, None]]


def test_any_data_column_gets_a_sheet(night):
    names = ["History", "price/kg [net]", "price_kg _net_", "x" * 40, "x" * 41, "title"]
    night({"/kettle": 30}, data=dict.fromkeys(names, "css:b"))
    run("history", "-o", "prices.xlsx")
    assert [rows[1][-1] for rows in sheets("prices.xlsx").values()][1:] == ["30"] * len(names)


@on_both_databases
def test_a_store_of_the_first_release(db):
    fixture = Path(__file__).parents[1] / "store/formats/0001.db.gz"
    Path("sitecomb.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    if db != "sitecomb.db":
        run("copy", "sitecomb.db", db)
    edited = sitecomb.history(db, include="/edited")
    assert [(v.run, v.change, v.title, v.changed_fields) for v in edited] == [
        (1, "added", "Shop", []),
        (2, "changed", "Shop", ["content"]),
    ]
    counts = [(r.added, r.changed, r.removed, r.failed) for r in sitecomb.runs(db)]
    assert counts == [(3, 0, 0, None), (0, 1, 1, None)]


@on_both_databases
def test_memory_does_not_grow_with_the_history(night, db):
    reader = HistoryReader(db, None, HistoryOptions())

    def read():
        assert sum(1 for _ in reader.versions()) >= sum(1 for _ in reader.timelines()) == size

    peaks = []
    for size in (110, 550):
        night({f"/{n}": f"{size}</b> {'word ' * 200}<b>" for n in range(size)})
        peaks.append(peak_memory(read))
    assert peaks[1] < peaks[0] + 200_000
