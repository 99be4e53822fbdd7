"""Jobs that share a store: each consumer gets its own changes, whatever the others do."""

import gzip
import json
from pathlib import Path

import pytest

import sitecomb
from sitecomb.store.positions import MAX_ONE_TIME_CONSUMERS
from tests.support.running import QUICK, by_path, crawl, differences, read_jsonl, run
from tests.support.server import Reply
from tests.support.stores import dump, execute, on_both_databases

pytestmark = [on_both_databases, pytest.mark.usefixtures("db")]

OLD_STORE = Path(__file__).parents[1] / "store" / "formats" / "0001.db.gz"
SHOP = "http://shop.test"


@pytest.fixture
def hooks(elsewhere):
    """`hook(name)` is a webhook's URL, and `take(name)` gives the pages that it has accepted."""
    accepted, elsewhere.down = {}, set()

    def url(name):
        def receive(handler):
            body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
            if name in elsewhere.down:
                return Reply(status=503)
            accepted.setdefault(name, []).extend(body["pages"])
            return Reply()

        elsewhere.routes[f"/{name}"] = receive
        return f"{elsewhere.url}/{name}"

    elsewhere.hook, elsewhere.take = url, lambda name: accepted.pop(name, [])
    return elsewhere


def listed(records):
    return sorted(("/" + record["url"].split("/", 3)[3], record["change"]) for record in records)


def command(site, *flags):
    assert run("crawl", site.url, "--delay", 0, "--retries", 0, *flags).returncode in (0, 3)


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def interrupt(url, db, records, **options):
    with sitecomb.crawl(url, db=db, concurrency=1, **QUICK | options) as pages:
        return [next(pages) for _ in range(records)]


@pytest.mark.slow
@pytest.mark.parametrize("job", [{"consumer": "index"}, {"changed_only": True}])
@pytest.mark.parametrize("one_off", [{}, {"select": "h1"}, {"format": "text", "data": "h=css:h1"}])
def test_a_one_off_crawl_takes_nothing_from_a_job(db, site, nightly, job, one_off):
    site.publish(["/same", "/edited", "/dropped"])
    nightly(**job)
    site.publish(["/same", "/edited", "/new"])
    site.page("/edited", "Other words.")
    site.page("/same", "All about Page /same.<!-- rendered anew -->")
    nightly(**one_off)

    pages, _ = nightly(**job)

    assert differences(pages) == {
        "/edited": "changed",
        "/new": "added",
        "/dropped": "removed unlisted",
    }
    edited = pages["/edited"]
    assert (edited.content, edited.data) == ("# Page /edited\n\nOther words.", {})
    assert edited.changed_fields == ["content"]
    assert differences(by_path(sitecomb.changes(db, after_run=1))) == differences(pages)
    assert differences(nightly(**job)[0]) == {}


@pytest.mark.slow
def test_what_only_another_job_compares_is_no_change(site, nightly):
    def publish(price):
        site.page("/a", "Tea.")
        body = site.routes["/a"].body.replace("</body>", f"<data value={price}></data></body>")
        site.serve("/a", body)

    site.sitemap(["/a"])
    prices = {"consumer": "prices", "data": "price=css:data@value"}
    publish(1)
    for options in (prices, {"consumer": "text"}):
        nightly(**options)
    for price, order in ((2, 1), (3, -1)):
        publish(price)
        runs = {
            o["consumer"]: nightly(**o)[0]["/a"] for o in (prices, {"consumer": "text"})[::order]
        }
        assert runs["text"].change == "unchanged"
        assert (runs["prices"].changed_fields, runs["prices"].data) == (
            ["data.price"],
            {"price": price},
        )


@pytest.mark.slow
def test_new_options_are_no_change_and_hide_none(site, nightly):
    site.publish(["/a", "/b"])
    nightly(consumer="job")
    site.page("/b", "Other words.")
    nightly()
    pages, _ = nightly(consumer="job", format="text", data="h=css:h1")
    assert differences(pages) == {"/b": "changed"}
    assert pages["/b"].changed_fields == ["content"]


@pytest.mark.slow
def test_pruning_costs_a_consumer_nothing(site, nightly):
    site.publish(["/edited", "/undone", "/dropped", "/busy"])
    nightly(consumer="weekly")
    site.publish(["/edited", "/undone", "/new", "/busy"])
    site.page("/edited", title="Renamed", text="All about Page /edited.")
    site.page("/undone", "For a day.")
    for night in range(4):
        site.page("/new", f"Night {night}.")
        nightly(keep_runs=1, select="p")
        site.page("/undone")
    pages, _ = nightly(consumer="weekly", keep_runs=1)
    assert differences(pages) == {
        "/edited": "changed",
        "/new": "added",
        "/dropped": "removed unlisted",
    }
    assert pages["/edited"].changed_fields == ["content", "title"]


@pytest.mark.slow
def test_replaced_bodies_are_kept_only_while_a_consumer_needs_them(db, site, nightly):
    site.sitemap(["/a"])
    for night in range(5):
        site.page("/a", f"Tea.<!-- {night} -->")
        nightly(**{"consumer": "job"} if night else {"consumer": "once", "select": "h1"})
    assert execute(db, "SELECT count(*), count(body) FROM changes") == [(2, 1)]
    for _ in range(2):
        assert differences(nightly(consumer="once", select="h1")[0]) == {}
    assert execute(db, "SELECT count(body) FROM changes") == [(0,)]


@pytest.mark.slow
def test_dated_names_get_one_night_each_and_do_not_pile_up(db, site, nightly):
    site.publish(["/a", "/b"])
    nightly(consumer="first", changed_only=True)
    site.page("/b", "Other words.")
    nightly(changed_only=True)
    for night in range(MAX_ONE_TIME_CONSUMERS + 5):
        site.page("/a", f"Night {night}.")
        pages, _ = nightly(consumer=f"night {night}", changed_only=True)
        assert differences(pages) == {"/a": "changed"}
    assert execute(db, "SELECT count(body) FROM changes")[0][0] <= MAX_ONE_TIME_CONSUMERS + 1
    assert differences(nightly(consumer="first")[0]) == {"/a": "changed", "/b": "changed"}


@pytest.mark.slow
def test_an_interrupted_jobs_changes_wait_for_that_job(db, site, nightly):
    site.publish(["/docs/a", "/docs/b", "/blog/a"])
    interrupt(site.url + "/docs/", db, 2, consumer="docs")
    assert differences(nightly("/blog/", consumer="blog")[0]) == {"/blog/a": "added"}
    assert differences(nightly("/docs/", consumer="docs")[0]) == {
        "/docs/a": "added",
        "/docs/b": "added",
    }


@pytest.mark.slow
def test_a_change_that_was_read_before_an_interruption_is_undone(db, site, nightly):
    site.publish(["/a"])
    nightly(consumer="job")
    site.page("/a", "For a day.")
    assert interrupt(site.url, db, 1, consumer="job")[0].change == "changed"
    site.page("/a")
    assert differences(nightly(consumer="job", revalidate=True)[0]) == {"/a": "changed"}


@pytest.mark.slow
def test_a_consumer_with_several_scopes_gets_each_change_once(site, nightly):
    paths = ["/docs/a", "/blog/a"]
    site.publish(paths)
    for section in ("/docs/", "/blog/"):
        nightly(section, consumer="job")
    for path in paths:
        site.page(path, "Other words.")
    nightly()
    assert differences(nightly("/docs/", consumer="job")[0]) == {"/docs/a": "changed"}
    assert differences(nightly(consumer="job")[0]) == {"/blog/a": "changed"}
    assert differences(nightly("/blog/", consumer="job")[0]) == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    "scope",
    [
        lambda name: {"path": f"/{name}/"},
        lambda name: {"include": f"/{name}/**"},
        lambda name: {"path": f"/{name}.xml"},
        lambda name: {"sitemap_include": f"/{name}.xml"},
    ],
    ids=["section", "glob", "sitemap", "sitemap-glob"],
)
def test_each_webhook_gets_its_own_pages(db, site, nightly, hooks, scope):
    site.index(["/docs.xml", "/blog.xml"])
    for name in ("docs", "blog"):
        site.publish([f"/{name}/a", f"/{name}/b"], at=f"/{name}.xml")
    hooks.down = {"docs"}
    for name in ("docs", "blog", "docs"):
        nightly(webhook=hooks.hook(name), **scope(name))
        hooks.down = set()
    for name in ("docs", "blog"):
        assert listed(hooks.take(name)) == [(f"/{name}/a", "added"), (f"/{name}/b", "added")]
        site.page(f"/{name}/a", "Other words.")
        site.sitemap([f"/{name}/a"], at=f"/{name}.xml")
        del site.routes[f"/{name}/b"]
    nightly(select="h1")
    for name in ("docs", "blog"):
        nightly(webhook=hooks.hook(name), **scope(name))
        pages = hooks.take(name)
        assert listed(pages) == [(f"/{name}/a", "changed"), (f"/{name}/b", "removed")]
        assert any("Other words." in (page["content"] or "") for page in pages)
    assert hooks.authority not in repr(dump(db))


@pytest.mark.slow
def test_the_sections_of_one_command_have_their_own_webhooks_and_options(site, hooks):
    site.publish(["/docs/a", "/blog/a"])
    Path("jobs.toml").write_text(
        "".join(
            f'[[sites]]\nurl = "{site.url}/{name}/"\nwebhook = "{hooks.hook(name)}"\n{extra}\n'
            for name, extra in (("docs", 'select = "h1"'), ("blog", ""))
        )
    )
    assert run("crawl", "--config", "jobs.toml", "--delay", 0).returncode == 0
    assert [page["content"] for page in hooks.take("docs")] == ["# Page /docs/a"]
    assert listed(hooks.take("blog")) == [("/blog/a", "added")]


@pytest.mark.slow
def test_posts_that_release_0_1_left_waiting_are_delivered_once(db, site, hooks, names):
    Path("sitecomb.db").write_bytes(gzip.decompress(OLD_STORE.read_bytes()))
    execute("sitecomb.db", "UPDATE runs SET webhook_token = 'ab12' WHERE number = 2")
    if db != "sitecomb.db":
        assert run("copy", "sitecomb.db", db).returncode == 0
    texts = {"/same": "Sencha.", "/edited": "New price."}
    site.sitemap([SHOP + path for path in texts], at=SHOP + "/sitemap.xml")
    for path, text in texts.items():
        site.page(SHOP + path, text, title="Shop")
    hook = hooks.hook("shop")
    site.routes[hook] = hooks.routes["/shop"]
    for expected in ([("/dropped", "removed"), ("/edited", "changed")], []):
        pages, _ = crawl(SHOP, proxy=site.url, db=db, webhook=hook)
        assert (differences(pages), listed(hooks.take("shop"))) == ({}, expected)
    assert execute(db, "SELECT count(webhook_token) FROM runs") == [(0,)]


@pytest.mark.slow
def test_each_output_path_is_a_consumer(site):
    site.publish(["/a", "/b"])
    for path in ("one.jsonl", "two.jsonl"):
        command(site, "--changed-only", "-o", path)
    site.page("/a", "Other words.")
    for path in ("one.jsonl", "two.jsonl"):
        command(site, "--changed-only", "-o", path)
        assert listed(read_jsonl(path)) == [("/a", "changed")]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--changed-only",)])
def test_a_tree_equals_an_export_whatever_other_crawls_did(site, nightly, flags):
    site.publish(["/same", "/edited", "/dropped", "/failing", "/deleted-file"])
    command(site, *flags, "-o", "old/")
    site.sitemap(["/same", "/edited", "/failing", "/deleted-file"])
    for path in ("/edited", "/failing"):
        site.page(path, "Other words.")
    nightly(select="h1")
    site.routes["/failing"] = Reply(status=500)
    Path("old/deleted-file.md").unlink()
    for folder in ("old/", "new/"):
        command(site, *flags, "-o", folder)
    site.page("/failing", "Other words.")
    nightly()
    run("export", "-o", "export/")
    assert files("old") == files("new") == files("export")
    assert "Other words." in files("old")["failing.md"]


@pytest.mark.slow
def test_a_tree_gets_nothing_from_outside_its_scope(db, site):
    site.publish(["/docs/a", "/blog/a"])
    interrupt(site.url, db, 2)
    command(site, "--include", "/docs/**", "--changed-only", "-o", "docs/")
    assert [name for name in files("docs") if name.endswith(".md")] == ["docs/a.md"]


@pytest.mark.slow
def test_a_tree_whose_store_was_lost_keeps_what_fails_and_loses_what_is_gone(db, site):
    flags = "--data", "name=css:h1", "--data", "none=css:.absent", "-o", "tree/"
    site.publish(["/same", "/failing", "/dropped", "/other/a"])
    command(site, *flags, "--db", "lost.db")
    before = files("tree")
    site.sitemap(["/same", "/failing"])
    site.routes["/failing"] = Reply(status=500)

    command(site, *flags, "--exclude", "/other/**", "--changed-only")

    pages = {name: text for name, text in files("tree").items() if name.endswith(".md")}
    assert pages == {name: before[name] for name in ("same.md", "failing.md", "other/a.md")}
    assert differences(by_path(sitecomb.changes(db))) == {
        "/same": "added",
        "/dropped": "removed unlisted",
    }
