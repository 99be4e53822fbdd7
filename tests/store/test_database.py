"""`formats/` has a small store of each format. To add one: WRITE_STORE=1 scripts/test -k fixture"""

import contextlib
import gzip
import os
import resource
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import sitecomb
from sitecomb.store import schema
from sitecomb.store.connect import open_store
from sitecomb.store.database import Store
from tests.support.running import by_path, crawl, differences, outcomes, run
from tests.support.stores import on_both_databases

FORMATS = Path(__file__).with_name("formats")
SHOP = "http://shop.test"


def execute(statement):
    with contextlib.closing(sqlite3.connect("sitecomb.db")) as store, store:
        store.execute(statement)


def crawl_shop(proxy, texts, db="sitecomb.db"):
    """Through a proxy, so that the site's name does not depend on a port."""
    proxy.sitemap([SHOP + path for path in texts], at=SHOP + "/sitemap.xml")
    for path, text in texts.items():
        proxy.page(SHOP + path, text, title="Shop")
    return crawl(SHOP, proxy=proxy.url, db=db)


def test_the_current_format_has_a_fixture(site, names):
    fixture = FORMATS / f"{schema.REVISION}.db.gz"
    if os.environ.get("WRITE_STORE"):
        crawl_shop(site, {"/same": "Sencha.", "/edited": "Old price.", "/dropped": "An offer."})
        crawl_shop(site, {"/same": "Sencha.", "/edited": "New price."})
        execute("UPDATE sites SET holder = NULL, lock = NULL")
        execute("VACUUM")
        fixture.write_bytes(gzip.compress(Path("sitecomb.db").read_bytes(), mtime=0))
    assert fixture.exists()


@pytest.mark.slow
@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("*.db.gz")), ids=lambda path: path.name)
@on_both_databases
def test_a_store_of_each_format_opens_whole_and_carries_on(db, fixture, site, names):
    Path("sitecomb.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    if db != "sitecomb.db":
        assert run("copy", "sitecomb.db", db).returncode == 0
    changes = by_path(sitecomb.changes(db, diff=True))
    assert outcomes(changes) == {"/edited": "changed", "/dropped": "removed unlisted"}
    assert "-Old price.\n+New price." in changes["/edited"].diff
    assert list(by_path(sitecomb.search("sencha", db))) == ["/same"]
    assert next(sitecomb.export(db, format="text")).content == "Shop\n\nNew price."
    pages, summary = crawl_shop(site, {"/same": "Sencha.", "/edited": "Newer price."}, db)
    assert (differences(pages), summary.run) == ({"/edited": "changed"}, 3)


def test_a_page_that_format_0001_stored_with_a_route_keeps_its_history(site, names):
    Path("sitecomb.db").write_bytes(gzip.decompress((FORMATS / "0001.db.gz").read_bytes()))
    execute("UPDATE pages SET url = url || '#/price' WHERE url LIKE '%/edited'")
    site.sitemap([f"{SHOP}/same", f"{SHOP}/edited#/price"], at=f"{SHOP}/sitemap.xml")
    site.page(f"{SHOP}/same", "Sencha.", title="Shop")
    site.page(f"{SHOP}/edited", "New price.", title="Shop")
    assert "-Old price." in by_path(sitecomb.changes("sitecomb.db", diff=True))["/edited"].diff
    pages, _ = crawl(SHOP, proxy=site.url, db="sitecomb.db", engine="static")
    assert outcomes(pages) == {"/same": "unchanged", "/edited": "unchanged"}


@on_both_databases
@pytest.mark.parametrize("is_migrated", [True, False])
def test_a_migrated_store_and_a_new_one_have_the_schema(db, is_migrated, monkeypatch):
    if is_migrated:
        monkeypatch.setattr(Store, "create", Store.migrate)

    def is_ours(name, kind, parents):
        return kind != "table" or not name.startswith(("contents_search", schema.version.name))

    with open_store(db) as store, store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, schema.metadata) == []


def from_the_future():
    with open_store("sitecomb.db"):
        execute("UPDATE sitecomb_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Path("sitecomb.db").write_text("url,title\n" * 99), "is not a sitecomb store"),
        (lambda: Path("sitecomb.db").write_text("x"), "is not a sitecomb store"),
        (lambda: execute("CREATE TABLE pages (id)"), "is not a sitecomb store"),
        (from_the_future, "newer version of sitecomb"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_as_it_is(site, nightly, make, cause):
    make()
    before = Path("sitecomb.db").read_bytes()
    for use in (nightly, lambda: list(sitecomb.export())):
        with pytest.raises(sitecomb.StoreError, match=cause):
            use()
    assert (Path("sitecomb.db").read_bytes(), site.requests) == (before, [])


def test_what_format_0001_skipped_as_not_text_is_requested_again():
    Path("sitecomb.db").write_bytes(gzip.decompress((FORMATS / "0001.db.gz").read_bytes()))
    execute("UPDATE pages SET reason = 'not-text'")
    with open_store("sitecomb.db") as store, store.reading() as connection:
        assert set(connection.exec_driver_sql("SELECT rechecks FROM pages").scalars()) == {1}


def test_a_reader_makes_no_store():
    with pytest.raises(sitecomb.StoreError, match=r"no store at sitecomb\.db"):
        sitecomb.search("tea")
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_a_full_disk_is_named_and_harms_nothing(site, nightly):
    paths = [f"/{n}" for n in range(300)]
    site.publish(paths[:5])
    nightly()
    site.publish(paths)

    result = run(
        "crawl", site.url, "--delay", 0, limits={resource.RLIMIT_FSIZE: (400_000, 400_000)}
    )

    assert result.returncode == 1
    assert "the disk is full" in result.stderr
    assert set(differences(nightly()[0])) == set(paths[5:])


def test_a_crawl_needs_no_returning_clause(site, monkeypatch):
    """SQLite has it from 3.35, and Debian 11 and RHEL 9 have 3.34."""
    statements, connect = [], sqlite3.dbapi2.connect

    def traced(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    for module in (sqlite3, sqlite3.dbapi2):
        monkeypatch.setattr(module, "connect", traced)
    site.publish(["/a", "/b"])
    assert [crawl(site.url, db="old.db")[1].added for _ in range(2)] == [2, 0]
    assert any("INSERT INTO contents" in each for each in statements)
    assert not any("RETURNING" in each for each in statements)


def test_an_older_sqlite_is_named_at_the_start(site, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    for function in (sitecomb.crawl, sitecomb.urls):
        with pytest.raises(sitecomb.StoreError, match=r"3\.28 or later is needed"):
            list(function(site.url))
    assert not site.requests
