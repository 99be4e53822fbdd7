"""`mcp --db`: the tools answer from a store that a crawl keeps."""

import contextlib
import sqlite3
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from tests.mcp_server.clients import PARAGRAPH, connect, in_process, paths
from tests.store.test_read_only import FIRST_FORMAT, first_format_in_postgres, revision
from tests.support.running import COMMAND, crawl, run
from tests.support.stores import dump, on_both_databases

pytestmark = pytest.mark.slow

ANSWER = "Descale the kettle with vinegar once a month."
SHOP = "http://shop.test"


@pytest.fixture
def crawled(site, nightly):
    site.publish({"/": None, "/docs/care": "2026-05-12", "/docs/緑茶": None, "/docs2": None})
    site.page("/", links=["/docs/care"], footer="Small print")
    site.page("/docs/care", f"{PARAGRAPH}<h2 id=scale>Scale</h2><p>{ANSWER}", title="Care")
    site.page("/docs/%E7%B7%91%E8%8C%B6", "緑茶の入れ方を説明します。", title="茶")
    site.page("/docs2", "A kettle for sale.")
    nightly()
    site.requests.clear()


@on_both_databases
def test_every_tool_answers_with_no_request_and_writes_nothing(site, db, crawled):
    before, care = dump(db), site.full("/docs/care")
    # With no leave to reach the site, an answer can only come from the store.
    with in_process(db=db, allow_private=False) as agent:
        section = agent.call("read_page", url=f"{care}#scale")
        assert section["content"] == f"## Scale\n\n{ANSWER}"
        assert "fetched_at" in section
        assert agent.call("read_page", url=f"{care}/?utm_source=x")["title"] == "Care"
        whole = agent.call("read_page", url=site.url, output_format="text")
        assert whole["content"].endswith("Small print")

        found = agent.call("search_pages", url=site.url, query="How do I descale a kettle?")
        assert paths(found["results"]) == ["/docs/care", "/docs2"]
        assert found["results"][0]["passages"][0]["link"] == f"{care}#scale"
        assert found["summary"]["pages_searched"] == 4
        assert "store" in found["note"]
        for query, path in [("kettle", "/docs/care"), ("緑茶の入れ方は？", "/docs/緑茶")]:
            found = agent.call("search_pages", url=site.full("/docs/"), query=query)
            assert paths(found["results"]) == [path]

        listed = agent.call("list_urls", url=site.full("/docs"))
        assert paths(listed["urls"]) == ["/docs/care", "/docs/緑茶"]
        assert listed["urls"][0]["lastmod"].startswith("2026-05-12")
        assert listed["summary"]["sitemap_source"] == site.full("/sitemap.xml")
        (page,) = agent.call("crawl_sitemap", url=site.url, filter="**/care")["pages"]
        assert ANSWER in page["content"]
        pages = agent.call("crawl", url=site.full("/"))["pages"]
        assert [(page["title"], page["links_found"]) for page in pages] == [
            ("Page /", 1),
            ("Care", 0),
        ]
        assert agent.call("site_changes", url=site.url)["changes"] == []
    assert site.requested == []
    assert dump(db) == before


@on_both_databases
def test_the_next_crawl_shows_without_a_restart(site, db, crawled, nightly):
    with in_process(db=db) as agent:
        assert ANSWER in agent.call("read_page", url=site.full("/docs/care"))["content"]
        site.page("/docs/care", f"{PARAGRAPH}<h2 id=scale>Scale</h2><p>Use lemon.", title="Care")
        site.page("/docs2", "A kettle for rent.")
        site.sitemap(["/", "/docs/care", "/docs/緑茶", "/docs2"])
        nightly()
        site.requests.clear()
        assert "lemon" in agent.call("read_page", url=site.full("/docs/care"))["content"]
        changes = agent.call("site_changes", url=site.full("/docs/"))
        assert paths(changes["changes"]) == ["/docs/care"]
        assert "+Use lemon." in changes["changes"][0]["diff"]
        run = changes["summary"]["run"]
        assert agent.call("site_changes", url=site.url, after_run=run)["changes"] == []
    assert site.requested == []


def test_what_the_store_lacks_is_read_from_the_site(site, elsewhere, db, crawled):
    site.page("/new", "Fresh today.")
    elsewhere.publish(["/a"])
    with in_process(db=db) as agent:
        page = agent.call("read_page", url=site.full("/new"))
        assert ("Fresh today." in page["content"], "note" in page) == (True, False)
        assert paths(agent.call("list_urls", url=elsewhere.url)["urls"]) == ["/a"]
        named = agent.crawl_sitemap(site, sitemap_url=site.full("/sitemap.xml"))
        assert named["summary"]["succeeded"] == 4
    assert set(site.requested) == {"/robots.txt", "/sitemap.xml", "/new"}


def test_the_content_is_the_crawl_s_own_whatever_format_it_stored(site, db):
    site.sitemap(["/old"])
    site.redirect("/old", "/care")
    site.page("/care", f"Hello.<h2 id=scale>Scale</h2><p>{ANSWER}<p class=ad>Buy now.")
    crawl(site.url, db=db, format="text", drop=[".ad"])
    with in_process(db=db, allow_private=False) as agent:
        for path in ("/old", "/care"):
            page = agent.call("read_page", url=site.full(f"{path}#scale"))
            assert page["content"] == f"## Scale\n\n{ANSWER}"


def assert_answers_from_the_shop(agent):
    assert agent.call("read_page", url=f"{SHOP}/edited")["content"] == "# Shop\n\nNew price."
    assert paths(agent.call("search_pages", url=SHOP, query="sencha")["results"]) == ["/same"]
    assert paths(agent.call("list_urls", url=SHOP)["urls"]) == ["/edited", "/same"]
    assert set(paths(agent.call("site_changes", url=SHOP)["changes"])) == {"/edited", "/dropped"}


def test_a_store_of_the_first_release_is_read_and_not_upgraded(names):
    store = Path("stores/sitecomb.db")
    store.parent.mkdir()
    store.write_bytes(FIRST_FORMAT)
    with in_process(db=store) as agent:
        assert_answers_from_the_shop(agent)
        assert {file: file.read_bytes() for file in store.parent.iterdir()} == {store: FIRST_FORMAT}
        with contextlib.closing(sqlite3.connect(store)) as next_night, next_night:
            next_night.execute("UPDATE contents SET title = 'New shop'")
            next_night.execute("UPDATE runs SET finished_at = finished_at + 1")
        assert agent.call("read_page", url=f"{SHOP}/edited")["title"] == "New shop"


def test_nor_is_one_in_postgres(postgres):
    first_format_in_postgres(url := postgres.new_database())
    with in_process(db=url) as agent:
        assert_answers_from_the_shop(agent)
    assert revision(url) == "0001"


def test_only_the_flag_names_the_store(site, db, crawled):
    def title(*flags):
        arguments = [*COMMAND[1:], "mcp", "--allow-private", "--cache-dir", "cache", *flags]
        settings = {"SITECOMB_DB": db, "PYTHONPATH": ":".join(sys.path)}
        with connect(
            StdioServerParameters(command=COMMAND[0], args=arguments, env=settings)
        ) as agent:
            return agent.call("read_page", url=site.full("/docs/care"))["title"]

    site.page("/docs/care", title="Live")
    assert (title("--db", db), title()) == ("Care", "Live")


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "there is no store"), (b"text" * 999, "not a sitecomb store")]
)
def test_the_server_does_not_start_without_its_store(content, cause):
    if content:
        Path("a.db").write_bytes(content)
    result = run("mcp", "--db", "a.db")
    assert result.returncode != 0
    assert cause in result.stderr
    assert Path("a.db").exists() == bool(content)
