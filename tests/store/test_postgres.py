"""What only a server brings: passwords, outages, and text that it refuses."""

import contextlib
import itertools
import json
import random
import signal
import string
import sys
import threading
import traceback
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

import sitecomb
from sitecomb.store import schema
from sitecomb.store.connect import open_store
from tests.support.postgres import PASSWORD, Postgres
from tests.support.running import (
    by_path,
    crawl,
    differences,
    launch,
    outcomes,
    read_json,
    read_jsonl,
    run,
    wait_until,
)
from tests.support.server import Reply, Site, html
from tests.support.stores import dump, execute, on_both_databases, on_postgres

PAGES = [f"/{n}" for n in range(200)]


@pytest.mark.slow
@on_both_databases
def test_text_that_postgres_refuses_comes_back_as_it_was(db, site, nightly):
    noise = "".join(random.Random(1).choices(string.ascii_lowercase, k=1_300_000))
    long_path = "/" + noise[:9000]
    many_words = " ".join(noise[at : at + 9] for at in range(0, len(noise), 9))
    site.sitemap(["/nul", long_path, "/words"])
    site.serve("/nul", "Sencha\0 \uffff. \uffff! " + "and green tea. " * 200, "text/plain")
    site.page(long_path, f"Oolong {noise[:9000]}.", title="Long")
    site.serve("/words", f"Gyokuro {many_words}", "text/plain")

    first, summary = nightly()

    assert (set(outcomes(first).values()), summary.complete) == ({"added"}, True)
    assert {path: page.content for path, page in by_path(sitecomb.export(db)).items()} == {
        path: page.content for path, page in first.items()
    }
    found = [next(iter(by_path(sitecomb.search(w, db)))) for w in ("sencha\0", "oolong", "gyokuro")]
    assert found == ["/nul", long_path, "/words"]
    assert differences(nightly(revalidate=True)[0]) == {}


def test_a_nul_in_any_column_survives_a_copy_there_and_back(site, nightly, postgres):
    site.publish(["/a"])
    nightly()
    odd = "'a' || char(0, 65535) || '.' || char(65535) || '!'"
    execute("sitecomb.db", f"UPDATE contents SET title = {odd}, content = {odd}")
    execute("sitecomb.db", f"""UPDATE pages SET final_url = {odd}, alternates = '["\\u0000"]'""")
    url = postgres.new_database()
    assert run("copy", "sitecomb.db", url).returncode == 0
    assert dump(url)["contents"][0].title == "a\0\uffff.\uffff!"
    assert dump(url)["pages"] == dump("sitecomb.db")["pages"]


def test_a_store_is_copied_whole_either_way_and_the_next_crawl_is_a_delta(site, nightly, postgres):
    lastmods = dict.fromkeys(PAGES[:60], "2024-01-01T10:00:00Z")
    site.publish(lastmods)
    nightly()
    there, back = postgres.new_database(), "back.db"
    for source, target, edited in [("sitecomb.db", there, "/1"), (there, back, "/2")]:
        execute(source, "UPDATE sites SET holder = NULL, lock = NULL")
        result = run("copy", source, target)
        assert "Copied 1 site, " in result.stderr
        assert PASSWORD not in result.stderr
        assert dump(target) == dump(source)

        site.page(edited, "Gyokuro.")
        lastmods[edited] = "2024-02-01T10:00:00Z"
        site.sitemap(lastmods)
        site.requests.clear()
        assert differences(crawl(site.url, db=target)[0]) == {edited: "changed"}
        assert len(site.requests) < 30
    assert set(by_path(sitecomb.search("gyokuro", back))) == {"/1", "/2"}
    assert set(by_path(sitecomb.changes(back, after_run=1))) == {"/1", "/2"}


@pytest.mark.slow
@on_both_databases
def test_a_copy_overwrites_nothing(db, site, nightly):
    site.publish(["/a"])
    nightly()
    crawl(site.url, db="other.db")
    before = dump(db)
    for source, cause in [("other.db", "already"), (db, "already"), ("none.db", "no store")]:
        result = run("copy", source, db)
        assert (result.returncode, cause in result.stderr) == (1, True)
    assert dump(db) == before


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("postgresql://crawler:wrong-{secret}@{server}/postgres", "password authentication failed"),
        ("postgres://crawler@{server}/postgres?password=x{secret}", "authentication failed"),
        ("postgresql://crawler:{secret}@127.0.0.1:{dead}/x", "Connection refused"),
        ("postgresql://crawler:{secret}@{server}/missing", '"missing" does not exist'),
        ("postgresql://crawler:{secret}@{server}/postgres", "permission denied"),
        ("postgresql://crawler:{secret}@{server}/postgres?sslmod=x", "sslmod"),
        ("postgresql://crawler:a@{secret}@{server}/x", "%40"),
        ("postgresql://crawler:{secret}/a@{server}/x", "%2F"),
        ("postgresql://crawler:{secret}?a@{server}/x", "%3F"),
        ("postgresql://crawler:5432?{secret}@{server}/x", "%3F"),
        ("postgresql://crawler:{secret}@127.0.0.1:{dead},127.0.0.2:{dead}/x", "Connection refused"),
        ("postgresql://crawler:x{secret}@{server},127.0.0.1:{dead}/x", "authentication failed"),
        ("postgresql://crawler:{secret},a/x", "is written"),
        ("postgresql://crawler:{secret}/x", "is written"),
        ("postgresql:/crawler:{secret}@{server}/x", "is written"),
        ("host=127.0.0.1 password={secret}", "postgresql:// URL"),
        ("mysql://crawler:{secret}@{server}/x", "postgresql:// URL"),
    ],
)
def test_a_store_that_cannot_be_opened_is_explained_without_its_password(
    site, postgres, dead_port, written, cause
):
    db = written.format(secret=PASSWORD, server=f"127.0.0.1:{postgres.port}", dead=dead_port)
    with pytest.raises(sitecomb.SitecombError, match=cause) as raised:
        crawl(site.url, db=db)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert (site.requests, list(Path().iterdir())) == ([], [])


@pytest.mark.parametrize(
    "words",
    [
        "crawl {site} --db {db} --summary summary.json",
        "crawl {site} {db}",
        "crawl {db}",
        "export --site {db}",
        "export --bd={db}",
        "export -o {db}",
        "{db}",
    ],
)
def test_the_command_line_never_shows_the_password(site, dead_port, words):
    db = f"postgresql://crawler:{PASSWORD}@127.0.0.1:{dead_port}/x"
    result = run(*words.format(site=site.url, db=db).split())
    assert result.returncode in (1, 2)
    written = "".join(path.read_text() for path in Path().iterdir())
    assert PASSWORD not in result.stdout + result.stderr + written


def test_other_tables_in_the_database_are_left_alone(site, postgres):
    db = postgres.new_database()
    with psycopg.connect(db) as theirs:
        theirs.execute("CREATE TABLE pages AS SELECT 'theirs' AS owner")
    with pytest.raises(sitecomb.StoreError, match="no store at postgresql://crawler@127"):
        sitecomb.search("tea", db)
    site.publish(["/a"])
    assert outcomes(crawl(site.url, db=db)[0]) == {"/a": "added"}
    with psycopg.connect(db) as theirs:
        assert theirs.execute("SELECT * FROM pages").fetchall() == [("theirs",)]


def test_a_database_that_cannot_hold_every_alphabet_is_refused(site, postgres):
    db = postgres.new_database("TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    with pytest.raises(sitecomb.StoreError, match="LATIN1; create it with ENCODING 'UTF8'"):
        crawl(site.url, db=db)


@on_postgres
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["restart", "crash"])
def test_a_crawl_survives_a_restart(db, site, postgres, how):
    site.publish(PAGES)
    flags = ["--delay", 0.01, "-o", "pages.jsonl", "--summary", "summary.json"]
    with launch("crawl", site.url, *flags) as process:
        for requests in (40, 120):
            wait_until(lambda goal=requests: len(site.requests) > goal)
            postgres.stop(how)
            postgres.start()
        assert process.wait(60) == 0

    assert read_json("summary.json")["added"] == len(read_jsonl("pages.jsonl")) == len(PAGES)
    assert execute(db, "SELECT count(*), count(DISTINCT key) FROM changes") == [(200, 200)]
    assert set(by_path(sitecomb.export(db))) == set(PAGES)
    assert {Counter(site.requested)[path] for path in PAGES} == {1}


def test_a_crawl_carries_on_at_a_standby_that_takes_over(site, postgres):
    site.publish(PAGES)
    with Postgres("fsync=off") as primary, Postgres("fsync=off", standby_of=primary) as standby:
        db = primary.new_database().replace("@", f"@127.0.0.1:{standby.port},")
        page = site.routes[PAGES[100]]

        def fail_over(handler):
            primary.stop(signal.SIGQUIT)
            standby.execute("SELECT pg_promote(wait => false)")
            return page

        site.routes[PAGES[100]] = fail_over
        pages, summary = crawl(site.url, db=db)

        assert (outcomes(pages), summary.complete) == (dict.fromkeys(PAGES, "added"), True)
        assert execute(db, "SELECT count(*), count(DISTINCT key) FROM changes") == [(200, 200)]
    assert {Counter(site.requested)[path] for path in PAGES} == {1}


def test_a_socket_may_stand_for_the_host(site, tmp_path):
    folder = quote(str(tmp_path), safe="")
    with pytest.raises(sitecomb.StoreError, match=f"crawler@{tmp_path}/x: No such file"):
        crawl(site.url, db=f"postgresql://crawler@{folder}/x")


@on_postgres
def test_a_server_that_stays_down_ends_the_run_and_loses_nothing(
    db, site, nightly, postgres, monkeypatch
):
    monkeypatch.setattr("sitecomb.store.database.OUTAGE_SECONDS", 0.5)
    site.publish(PAGES)
    pages = sitecomb.crawl(site.url, db=db, delay=0)
    next(pages)
    postgres.stop()
    try:
        with pytest.raises(sitecomb.StoreError, match=r"refused.* the same command resumes"):
            list(pages)
    finally:
        postgres.start()
    assert differences(nightly()[0]) == dict.fromkeys(PAGES, "added")


@on_postgres
def test_a_commit_whose_acknowledgement_is_lost_is_not_made_twice(db, site, nightly, monkeypatch):
    site.publish(PAGES[:20])
    nightly()
    for path in PAGES[:10]:
        site.page(path, "Other words.")
    site.publish(PAGES[20:30])
    site.sitemap(PAGES[5:30])
    commit, count = psycopg.Connection.commit, itertools.count()

    def commit_and_lose_every_other_answer(connection):
        is_write = connection.execute("SELECT pg_current_xact_id_if_assigned()").fetchone()[0]
        commit(connection)
        if is_write and next(count) % 2:
            connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as patch:
        patch.setattr(psycopg.Connection, "commit", commit_and_lose_every_other_answer)
        _, summary = nightly()

    assert next(count) > 6
    assert (summary.removed, summary.changed, summary.added, summary.complete) == (5, 5, 10, True)
    assert execute(db, "SELECT count(*) FROM changes") == [(40,)]


@on_postgres
def test_a_crawl_whose_site_was_taken_over_can_no_longer_write(db, site, nightly, postgres):
    go_on = threading.Event()
    site.publish(["/a", "/slow"])
    site.routes["/slow"] = [lambda _: go_on.wait(60) and Reply(html("Stale")), Reply(html("Fresh"))]
    with launch("crawl", site.url) as stale:
        stale.stdout.readline()
        wait_until(lambda: "/slow" in site.requested)
        stale.send_signal(signal.SIGSTOP)
        try:
            # What the server does to a holder that has been silent for a lease.
            postgres.execute(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'"
            )
            nightly()
            before = dump(db)
        finally:
            go_on.set()
            stale.send_signal(signal.SIGCONT)
        _, stderr = stale.communicate(timeout=60)

    assert (stale.returncode, "lost its lease" in stderr) == (1, True)
    assert dump(db) == before
    assert by_path(sitecomb.export(db))["/slow"].title == "Fresh"


@on_postgres
def test_crawls_that_start_together_make_one_store_and_get_a_number_each(db):
    with contextlib.ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(3)]
        for site in sites:
            site.publish(["/a"])
        crawls = [stack.enter_context(launch("crawl", site.url)) for site in sites]
        assert [process.wait(60) for process in crawls] == [0, 0, 0]
    assert sorted(page.run for page in sitecomb.export(db)) == [1, 2, 3]


@pytest.mark.slow
@on_both_databases
def test_a_reader_may_stop_part_way_or_ask_for_any_number(db, site, nightly):
    site.publish(PAGES[:70])
    nightly(keep_runs=2**40)
    for read in (sitecomb.changes(db), sitecomb.export(db), sitecomb.export(db, format="text")):
        with contextlib.closing(read):
            assert next(read).content
    assert len(sitecomb.search("about", db, limit=2**40)) == 70


@on_postgres
def test_urls_keeps_its_sitemaps_there_too(db, site):
    site.publish(["/a"])
    assert [run("urls", site.url).stdout for _ in range(2)] == [f"{site.url}/a\n"] * 2
    assert [request.status for request in site.requests_for("/sitemap.xml")] == [200, 304]


def test_a_missing_extra_is_named(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "sitecomb.store.postgres", raising=False)
    with pytest.raises(sitecomb.OptionsError, match=r"pip install .*psycopg"):
        crawl(site.url, db="postgresql:///crawls")


@on_postgres
def test_a_webhook_holds_no_connection_and_survives_a_restart(site, elsewhere, nightly, postgres):
    site.publish(PAGES[:120])
    posted, open_transactions = [], []

    def receive(handler):
        batch = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        posted.extend(page["url"] for page in batch["pages"])
        query = "SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"
        open_transactions.extend(postgres.execute(query))
        postgres.stop()
        postgres.start()
        return Reply()

    elsewhere.routes["/hook"] = receive
    assert nightly(webhook=elsewhere.url + "/hook")[1].complete
    assert (len(posted), len(set(posted)), open_transactions) == (120, 120, [])


@on_postgres
def test_a_crawl_that_waits_for_the_server_says_so_and_can_be_stopped(db, site, postgres):
    site.publish(["/a"])
    sitemap = site.routes["/sitemap.xml"]
    site.routes["/sitemap.xml"] = lambda handler: postgres.stop() or sitemap
    with launch("crawl", site.url) as process:
        try:
            assert "waiting up to 120 s" in process.stderr.readline()
            process.terminate()
            assert process.wait(60) == 143
        finally:
            process.kill()
            postgres.start()


@on_postgres
def test_looking_up_pages_does_not_read_their_whole_site(db, site, nightly):
    site.publish(["/a"])
    nightly()
    execute(db, "ANALYZE")
    execute(
        db,
        "INSERT INTO pages (site_id, key, url, links, listed, roots, alternates)"
        " SELECT 1, int4send(n), '', '', true, '', '[]' FROM generate_series(1, 3000) n",
    )
    read = "SELECT seq_tup_read + pg_stat_get_xact_tuples_returned('pages_pkey'::regclass)"
    read += " FROM pg_stat_xact_user_tables WHERE relname = 'pages'"
    with open_store(db) as store, store.reading() as connection:
        pages = schema.pages
        query = store.by_keys(pages.select().where(pages.c.site_id == 1), pages.c.key)
        keys = [number.to_bytes(4) for number in range(1, 33)]
        assert len(connection.execute(query, {"keys": keys}).all()) == 32
        assert connection.exec_driver_sql(read).scalar() <= 32
