"""Readers with no write access. Permission bits do not bind root, so a read-only mount is used."""

import contextlib
import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

import sitecomb
from sitecomb.store import schema
from sitecomb.store.connect import open_store
from sitecomb.store.postgres import PostgresStore
from tests.support.postgres import PASSWORD, Postgres
from tests.support.running import COMMAND, by_path, crawl, outcomes, run
from tests.support.stores import dump

pytestmark = pytest.mark.slow

FIRST_FORMAT = gzip.decompress(
    Path(__file__).with_name("formats").joinpath("0001.db.gz").read_bytes()
)
DB = "my volume#1/sitecomb.db"
READ = """
import json, sys, sitecomb
db = sys.argv[1]
print(json.dumps([
    [page.content for page in sitecomb.export(db)],
    [page.change for page in sitecomb.changes(db)],
    len(sitecomb.search("sencha", db)),
]))
"""
EXPORT_SLOWLY = """
import sys, sitecomb
try:
    for number, page in enumerate(sitecomb.export(sys.argv[1])):
        print(page.content.split()[-1], flush=True)
        if number == 0:
            input()
except sitecomb.StoreError as error:
    print(error)
"""


def read_only(mounted, *command):
    """`command`, in a mount namespace of its own where `mounted` is read-only."""
    script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mounted, *command]


@pytest.fixture
def volume():
    folder = Path(DB).parent
    folder.mkdir()
    if not shutil.which("unshare") or subprocess.run(read_only(folder, "true")).returncode:
        pytest.skip("needs a mount namespace")
    return folder


def read(mounted):
    before = {file: file.read_bytes() for file in Path(DB).parent.iterdir()}
    output = subprocess.check_output(read_only(mounted, sys.executable, "-c", READ, DB))
    assert {file: file.read_bytes() for file in Path(DB).parent.iterdir()} == before
    return json.loads(output)


def publish(site, text, count=1):
    site.sitemap([f"/{n}" for n in range(count)])
    for n in range(count):
        site.page(f"/{n}", f"Lot {n}: {text}", title=f"Tea {n}")
    crawl(site.url, db=DB)


@contextlib.contextmanager
def log_kept():
    """While a connection is open, commits stay in the -wal file."""
    with open_store(DB) as store:
        store.revision()
        yield


@pytest.mark.parametrize("only_the_file", [False, True])
def test_a_store_with_no_log(site, volume, only_the_file):
    publish(site, "Sencha")
    assert read(DB if only_the_file else volume) == [["# Tea 0\n\nLot 0: Sencha"], ["added"], 1]


def test_a_consumer_of_chunks_needs_write_access(volume):
    Path(DB).write_bytes(FIRST_FORMAT)
    command = read_only(volume, *COMMAND, "chunks", "--db", DB)
    assert len(subprocess.check_output(command).splitlines()) == 2
    refused = subprocess.run([*command, "--consumer", "rag"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert DB in refused.stderr


@pytest.mark.parametrize("files", [("", "-wal"), ("", "-wal", "-shm")])
def test_a_backup_with_commits_in_its_log(site, volume, files):
    publish(site, "Assam")
    with log_kept():
        publish(site, "Sencha")
        subprocess.run(["cp", *(DB + suffix for suffix in files), "."], check=True)
    for suffix in files:
        shutil.move("sitecomb.db" + suffix, DB + suffix)
    assert read(volume) == [["# Tea 0\n\nLot 0: Sencha"], ["changed"], 1]


@pytest.mark.parametrize("crawl_began_first", [True, False])
def test_a_crawl_that_writes_meanwhile_never_gives_mixed_results(site, volume, crawl_began_first):
    publish(site, "Assam", 120)
    command = read_only(volume, sys.executable, "-c", EXPORT_SLOWLY, DB)
    with (
        log_kept() if crawl_began_first else contextlib.nullcontext(),
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as reader,
    ):
        assert reader.stdout.readline() == "Assam\n"
        publish(site, "Sencha", 120)
        *pages, last = reader.communicate("\n")[0].splitlines()
    assert set(pages) <= {"Assam"}
    if crawl_began_first:
        assert (len(pages), last) == (118, "Assam")
    else:
        assert "changed while it was being read" in last


def test_a_file_in_the_first_format(volume):
    Path(DB).write_bytes(FIRST_FORMAT)
    contents = ["# Shop\n\nNew price.", "# Shop\n\nSencha."]
    assert read(volume) == [contents, ["changed", "removed"], 1]
    subprocess.run(read_only(volume, *COMMAND, "copy", DB, "copy.db"), check=True)
    assert dump("copy.db") == dump(DB)


def first_format_in_postgres(url):
    """The rows of the SQLite fixture, in the tables that the first migration makes."""
    Path("first.db").write_bytes(FIRST_FORMAT)
    with (
        contextlib.closing(PostgresStore(url, 30)) as store,
        contextlib.closing(sqlite3.connect("first.db")) as source,
    ):
        store.migrate("0001")
        with store.writing() as connection:
            tables = sa.MetaData()
            tables.reflect(connection, only=lambda name, _: name in schema.metadata.tables)
            for table in tables.sorted_tables:
                for row in source.execute(f"SELECT {', '.join(table.c.keys())} FROM {table.name}"):
                    values = {
                        column.name: json.loads(value)
                        if isinstance(column.type, sa.JSON)
                        else value
                        for column, value in zip(table.c, row, strict=True)
                    }
                    connection.execute(table.insert(), values)
                store.reset_sequence(connection, table)


def revision(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT * FROM sitecomb.sitecomb_version").fetchone()[0]


def assert_readable(url, copy):
    assert outcomes(by_path(sitecomb.changes(url, diff=True))) == {
        "/edited": "changed",
        "/dropped": "removed unlisted",
    }
    assert list(by_path(sitecomb.search("sencha", url))) == ["/same"]
    assert next(sitecomb.export(url, format="text")).content == "Shop\n\nNew price."
    assert run("copy", url, copy).returncode == 0
    assert dump(copy) == dump("first.db")


def test_the_first_format_migrates_whole_in_postgres(postgres):
    first_format_in_postgres(url := postgres.new_database())
    assert_readable(url, "copy.db")
    assert (revision(url), dump(url)) == (schema.REVISION, dump("first.db"))


@pytest.mark.postgres
def test_a_read_only_role_and_a_standby_in_each_format(postgres):
    with Postgres("fsync=off", "synchronous_commit=remote_apply") as primary:
        first_format_in_postgres(url := primary.new_database())
        primary.execute(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
        with Postgres("fsync=off", standby_of=primary) as standby:
            name = url.rpartition("/")[2]
            for expected in ("0001", schema.REVISION):
                assert_readable(primary.url(name, "reader"), f"role-{expected}.db")
                assert_readable(standby.url(name), f"standby-{expected}.db")
                assert revision(url) == expected
                dump(url)  # The owner migrates it.
