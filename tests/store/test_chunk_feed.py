import gc
import gzip
import itertools
import random
import subprocess
import sys
from pathlib import Path

import pytest

import sitecomb
from tests.support.memory import peak_memory
from tests.support.running import crawl, read_jsonl, run, wait_until
from tests.support.stores import execute, on_both_databases

pytestmark = pytest.mark.slow

HANG = """
import sys, sitecomb
feed = sitecomb.chunks(sys.argv[1], consumer="rag")
print(next(feed).id, flush=True)
input()
"""


def serve(site, pages):
    """`pages` maps a path to its sections' texts by their anchors."""
    site.sitemap(list(pages))
    for path, sections in pages.items():
        body = "".join(f"<h2 id={name}>On {name}</h2><p>{text}" for name, text in sections.items())
        site.serve(path, f"<title>Page {path}</title><main>{body}</main>")


def feed(db, consumer="rag", **options):
    found = sitecomb.chunks(db, consumer=consumer, **options)
    return sorted((chunk.change, chunk.link.rpartition("/")[2]) for chunk in found)


def apply(index, chunks):
    for chunk in chunks:
        if chunk.change == "added":
            index[chunk.id] = chunk
        else:
            index.pop(chunk.id, None)
    return index


@pytest.fixture
def teas(site, nightly):
    pages = {"/green": {"a": "Steamed.", "b": "Brew it cool."}, "/black": {"c": "Oxidised."}}
    serve(site, pages)
    nightly()
    return pages


@on_both_databases
def test_a_consumer_gets_what_it_must_add_and_remove(site, nightly, db, teas):
    everything = [("added", link) for link in ("black#c", "green#a", "green#b")]
    assert list(sitecomb.chunks(db, consumer="rag")) == list(sitecomb.chunks(db))
    assert feed(db) == []
    nightly()
    assert feed(db) == []
    assert feed(db, "other") == feed(db, None) == everything

    serve(site, {"/green": {"a": "Steamed.", "b": "Brew it warm."}, "/white": {"d": "Dried."}})
    nightly()
    assert feed(db) == [
        *(("added", "green#b"), ("added", "white#d")),
        *(("removed", "black#c"), ("removed", "green#b")),
    ]
    assert feed(db) == []
    assert len(feed(db, "other")) == 4


@pytest.mark.parametrize("format", ["markdown", "text"])
def test_a_chunk_with_a_new_anchor_is_added_again_under_its_id(site, nightly, db, format):
    site.sitemap(["/a"])
    found = []
    for anchor in ("old", "new"):
        site.serve("/a", f"<h2 id={anchor}>Tea</h2><p>Leaves.")
        nightly(format=format)
        found += sitecomb.chunks(db, consumer="rag")
    assert [(c.change, c.anchor, c.id) for c in found] == [
        ("added", anchor, found[0].id) for anchor in ("old", "new")
    ]


@on_both_databases
def test_a_consumer_that_keeps_stopping_ends_up_with_the_site(site, nightly, db, monkeypatch):
    dice, index = random.Random(1), {}
    for night in range(12):
        paths = dice.sample(["/a", "/b", "/c", "/d"], 3)
        words = ["Green leaves. " * 9, "Black leaves. " * 9, "White <b>buds</b>. " * 9]
        serve(site, {path: {name: dice.choice(words) for name in "xy"} for path in paths})
        if night == 6:
            monkeypatch.setattr("sitecomb.crawler.converter.hash_of", lambda _: "newer extractor")
        nightly(drop=dice.choice([(), "b"]), max_removals="100%")
        max_chars = dice.choice([100, 2000])
        changes = sitecomb.chunks(db, consumer="rag", max_chars=max_chars)
        if night % 3 < 2:
            apply(index, itertools.islice(changes, dice.randint(1, 8)))
            changes.close()
        else:
            assert apply(index, changes) == apply({}, sitecomb.chunks(db, max_chars=max_chars))
            assert feed(db, max_chars=max_chars) == []


def test_other_options_give_only_the_chunks_that_differ(site, nightly, db):
    serve(site, {"/a": {"x": "Short.", "y": "Tea. <b>Buy!</b>", "z": "Long words here. " * 9}})
    nightly()
    feed(db)
    assert {link for _, link in feed(db, max_chars=100)} == {"a#z"}
    nightly(drop="b")
    assert feed(db, max_chars=100) == [("added", "a#y"), ("removed", "a#y")]


def test_a_with_block_moves_on_only_if_it_ends_well(db, teas):
    def embed_all(embed):
        with sitecomb.chunks(db, consumer="rag") as changes:
            return embed(list(changes))

    with pytest.raises(ZeroDivisionError):
        embed_all(lambda chunks: 1 / 0)
    with sitecomb.chunks(db, consumer="rag") as changes:
        next(changes)
    assert (embed_all(len), embed_all(len)) == (3, 0)


@on_both_databases
def test_a_feed_has_one_reader_until_that_is_killed(db, teas):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HANG, db], **pipes) as reader:
        assert reader.stdout.readline()
        with pytest.raises(sitecomb.StoreError, match=f"being read by process {reader.pid}"):
            feed(db)
        assert len(feed(db, "other")) == 3
        reader.kill()
    if db != "sitecomb.db":  # The server takes a moment to notice.
        wait_until(lambda: not execute(db, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"))
    assert len(feed(db)) == 3


@on_both_databases
def test_a_feed_that_was_left_open_is_taken_over(db, teas):
    forgotten = sitecomb.chunks(db, consumer="rag")
    next(forgotten)
    assert len(feed(db)) == 3
    with pytest.raises(sitecomb.StoreError, match="taken over"):
        list(forgotten)


@on_both_databases
def test_copies_give_none_until_their_original_goes(site, nightly, db):
    site.sitemap(["/tea", "/tea/index.html"])
    for path in ("/tea", "/tea/index.html"):
        site.page(path, "Leaves.", title="Tea")
    pages, _ = nightly()
    (original,) = (path for path, page in pages.items() if not page.duplicate_of)
    index = apply({}, sitecomb.chunks(db, consumer="rag"))
    assert [chunk.url for chunk in index.values()] == [site.url + original]

    del site.routes[original], pages[original]
    nightly()
    apply(index, sitecomb.chunks(db, consumer="rag"))
    assert [chunk.url for chunk in index.values()] == [page.url for page in pages.values()]


def test_a_page_that_fails_keeps_its_chunks(site, nightly, db, teas):
    feed(db)
    site.routes["/green"].status = 503
    assert nightly()[0]["/green"].change == "failed"
    assert feed(db) == []


@on_both_databases
def test_reading_one_site_leaves_the_others_as_they_were(site, elsewhere, db, teas):
    serve(elsewhere, {"/coffee": {"e": "Roasted."}})
    crawl(elsewhere.url, db=db)
    assert feed(db, site=elsewhere.url) == [("added", "coffee#e")]
    assert len(feed(db, site=site.url)) == 3
    assert feed(db) == []


@on_both_databases
def test_a_store_of_the_first_release_has_a_feed_that_its_next_crawl_leaves_alone(site, names, db):
    fixture = Path(__file__).with_name("formats") / "0001.db.gz"
    Path("sitecomb.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    if db != "sitecomb.db":
        assert run("copy", "sitecomb.db", db).returncode == 0
    found = [chunk.text for chunk in sitecomb.chunks(db, consumer="rag")]
    assert (found, feed(db)) == (["# Shop\n\nNew price.", "# Shop\n\nSencha."], [])

    texts = {"http://shop.test/same": "Sencha.", "http://shop.test/edited": "New price."}
    site.sitemap(texts, at="http://shop.test/sitemap.xml")
    for url, text in texts.items():
        site.page(url, text, title="Shop")
    crawl("http://shop.test", proxy=site.url, db=db)
    assert feed(db) == []


@on_both_databases
def test_copies_that_the_first_release_did_not_mark_give_none(site, nightly, db):
    serve(site, {"/tea": {"a": "Leaves."}, "/tea.html": {}})
    site.routes["/tea.html"] = site.routes["/tea"]
    nightly()
    execute(db, "UPDATE pages SET duplicate_of = NULL")
    execute(db, "UPDATE contents SET identity = NULL")
    assert feed(db) == [("added", "tea#a")]


@pytest.mark.postgres
def test_a_consumer_moves_with_its_store(db, teas, postgres):
    feed(db)
    assert run("copy", db, target := postgres.emptied_database()).returncode == 0
    assert feed(target) == []


@on_both_databases
def test_memory_does_not_grow_with_the_site(site, nightly, db):
    def peak(count):
        text = "Leaves of number {} are picked by hand. "
        serve(site, {f"/{n}": {"a": text.format(n) * 400} for n in range(count)})
        nightly()
        names = (f"{count} {n}" for n in itertools.count())

        def read():
            for number, _ in enumerate(sitecomb.chunks(db, consumer=next(names), max_chars=20_000)):
                if number % 16 == 0:
                    gc.collect()  # A used statement is in a cycle, which would count until then.

        return peak_memory(read)

    assert 1.5 * peak(48) > peak(240)


def test_the_command_moves_on_only_once_its_file_is_written(db, teas):
    Path("nightly.toml").write_text('consumer = "crawl"\noutput = "pages.jsonl"')
    assert run("chunks", "--consumer", "rag", "-o", "missing/out.jsonl").returncode
    assert run("chunks", "--consumer", "rag", "-o", "/dev/full", "--output-type", "json").returncode

    result = run("chunks", "--consumer", "rag", "-o", "out.jsonl")
    assert (result.returncode, result.stderr) == (0, "3 chunks added, 0 removed\n")
    assert read_jsonl("out.jsonl") == [chunk.as_record() for chunk in sitecomb.chunks()]
    assert run("chunks", "--consumer", "rag").stdout == ""
    assert [run("chunks", "--config", "nightly.toml").stderr for _ in "12"] == ["3 chunks\n"] * 2
    assert run("chunks", "--quiet").stderr == ""


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_command_writes_tables(db, teas, suffix):
    assert run("chunks", "-o", f"out.{suffix}").stderr == "3 chunks\n"
    assert Path(f"out.{suffix}").stat().st_size


def test_bad_arguments_are_named(db):
    with pytest.raises(sitecomb.OptionsError, match="max_chars"):
        sitecomb.chunks(max_chars=0)
    with pytest.raises(sitecomb.StoreError, match="no store"):
        feed(db)
    assert list(Path().iterdir()) == []


@on_both_databases
def test_search_links_to_the_best_section(site, nightly, db):
    sections = {
        "kinds": "Green tea and black tea. See <a href=/water/kettles>this</a> on water.",
        "water": "Kettles heat it, soft or hard.",
        "heat": "Hard leaves need soft water.",
        "storage": "緑茶は冷蔵庫で保存します。",
    }
    serve(site, {"/tea": sections})
    site.sitemap(["/tea", "/plain"])
    site.page("/plain", "Coffee.")
    nightly()
    queries = {
        "kettle": "tea#water",
        "water": "tea#water",
        '"soft water"': "tea#heat",
        "冷蔵庫": "tea#storage",
        "page tea": "tea#kinds",
        "coffee": "plain",
    }
    for query, link in queries.items():
        assert sitecomb.search(query, db)[0].link == f"{site.url}/{link}"
