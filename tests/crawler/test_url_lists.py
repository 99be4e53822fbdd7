"""`crawl(urls=...)`: exactly the listed pages."""

import asyncio
import csv
import time
from pathlib import Path

import pytest

import sitecomb
from tests.support.running import (
    QUICK,
    codes,
    differences,
    launch,
    outcomes,
    read_jsonl,
    run,
    wait_until,
)
from tests.support.server import Reply, Site, html
from tests.support.stores import on_both_databases


def crawl(urls, **options):
    found = sitecomb.crawl(urls=urls, **QUICK | options)
    return list(found), found.summary


def changes(urls, **options):
    pages, summary = crawl(urls, **options)
    return differences({page.url: page for page in pages}), summary


def stock(site, count):
    for number in range(count):
        site.page(f"/p/{number}", links=["/other"])
    return [site.full(f"/p/{number}") for number in range(count)]


def test_only_the_listed_pages_are_requested(site, elsewhere):
    site.publish(["/", "/other"])
    urls = [*stock(site, 3), *stock(elsewhere, 1)]
    pages, summary = crawl(urls)
    assert sorted((page.url, page.change) for page in pages) == [(url, "added") for url in urls]
    assert sorted(site.requested) == ["/p/0", "/p/1", "/p/2", "/robots.txt"]
    assert elsewhere.requested == ["/robots.txt", "/p/0"]
    assert (summary.complete, summary.urls, summary.added, summary.requests) == (True, 4, 4, 6)


def test_each_row_gives_one_record_with_its_cells(site, dead_port):
    site.robots("Disallow: /private")
    site.page("/tea")
    site.redirect("/old", "/tea")
    site.serve("/photo", b"\x89PNG\r\n\x1a\n" + bytes(99), "image/png")
    site.routes["/tea?utm_source=mail"] = site.routes["/tea"]
    paths = "/tea", "/old", "/tea", "/tea#price", "/tea?utm_source=mail"
    rows = dict.fromkeys(range(5), "added") | {5: "gone", 6: "robots", 7: "not-text"}
    urls = [*map(site.full, (*paths, "/dead", "/private", "/photo"))]
    urls += [f"http://127.0.0.1:{dead_port}/", "to be decided", "", "ftp://example.com/a"]
    rows |= {8: "connection", 9: "bad-url", 10: "bad-url", 11: "bad-url"}

    pages, summary = crawl({"SKU": f"{at:03}", "URL": url} for at, url in enumerate(urls))
    found = sorted((page.input["SKU"], page.url, page.reason or page.change) for page in pages)
    assert found == [(f"{at:03}", urls[at], outcome) for at, outcome in rows.items()]
    assert {page.final_url for page in pages if page.url == urls[1]} == {urls[0]}
    assert (summary.urls, summary.added, summary.skipped, summary.failed) == (12, 5, 6, 1)
    assert len(site.requests_for("/tea")) == 2
    assert "/private" not in site.requested


def test_a_redirect_may_lead_to_another_host_but_not_a_private_one(site, elsewhere):
    with Site() as shop:
        shop.page("/tea")
        site.redirect("/short", shop.full("/tea"))
        site.redirect("/inside", elsewhere.full("/admin"))
        pages, _ = crawl([site.full("/short"), site.full("/inside")])
    assert sorted(page.reason or page.title for page in pages) == ["Page /tea", "private-address"]
    assert not elsewhere.requests


def test_a_hosts_rate_limit_holds(site):
    crawl(stock(site, 4), delay=0.1)
    times = [request.time for request in site.requests]
    assert times[-1] - times[1] > 0.25


@on_both_databases
def test_changes_and_removals_keep_their_cells(site, elsewhere, db):
    urls = [*stock(site, 3), *stock(elsewhere, 1)]
    rows = [{"url": url, "SKU": f"0{at}"} for at, url in enumerate(urls)]
    crawl(rows, db=db)
    site.page("/p/0", "It now costs much less than it did.")
    site.requests.clear(), elsewhere.requests.clear()

    pages, summary = crawl(rows[:2], db=db, changed_only=True)
    expected = [
        ("00", "changed", None),
        ("02", "removed", "unlisted"),
        ("03", "removed", "unlisted"),
    ]
    for records in (pages, sitecomb.changes(db)):
        assert sorted((p.input["SKU"], p.change, p.reason) for p in records) == expected
    assert summary.complete
    assert sorted(site.requested) == ["/p/0", "/p/1", "/robots.txt"]
    assert site.requests_for("/p/1")[0].status == 304
    assert not elsewhere.requests
    assert not changes(rows[:2], db=db)[0]
    assert changes(rows[:3], db=db)[0] == {urls[2]: "added"}


def test_a_list_that_loses_most_rows_is_held_as_a_whole(site, db, monkeypatch):
    with Site() as second, Site() as third:
        urls = [*stock(site, 4), *stock(second, 3), *stock(third, 3)]
        crawl(urls, db=db)
        found, summary = changes(urls[:2], db=db)
        assert found == dict.fromkeys(urls[2:], "failed removal-held")
        (problem,) = summary.problems
        assert "8 removals of 10 pages" in problem.message
        assert "`max_removals` to 8" in problem.message
        assert not summary.complete
        assert not changes(urls, db=db)[0]

        changes(urls[:2], db=db)
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 49 * 3600)
        assert changes(urls[:2], db=db)[0] == dict.fromkeys(urls[2:], "removed unlisted")


def test_max_removals_lets_them_through(site, db):
    urls = stock(site, 10)
    crawl(urls, db=db)
    assert len(changes(urls[:2], db=db, max_removals=8)[0]) == 8
    assert len(list(sitecomb.export(db))) == 2


def test_the_only_page_of_a_host_is_removed_if_the_list_works(site, elsewhere, db):
    urls = [*stock(elsewhere, 1), *stock(site, 2)]
    crawl(urls, db=db)
    routes = dict(site.routes)
    elsewhere.routes.clear(), site.routes.clear()
    assert changes(urls[:2], db=db)[0] == dict.fromkeys(urls, "failed removal-held")
    site.routes |= routes
    site.routes["/p/0"].wait = 0.3
    assert changes(urls, db=db)[0] == {urls[0]: "removed gone"}


def test_a_not_found_page_is_recognised_with_no_other_request(site, db):
    urls = stock(site, 3)
    site.page("/p/0", " ".join(f"Sentence {number} describes this kettle." for number in range(40)))
    crawl(urls, db=db)
    site.serve("/p/0", html("Page not found", "Sorry, we could not find that page."))
    assert changes(urls, db=db)[0] == {urls[0]: "removed soft-404"}
    assert set(site.requested) == {"/robots.txt", "/p/0", "/p/1", "/p/2"}


def test_lists_and_a_sites_crawl_share_a_store(site, db):
    urls = stock(site, 4)
    site.sitemap(["/p/0", "/p/1"])
    first, second = Path("first.csv"), Path("second.txt")
    first.write_text("url,cost\n" + "".join(f"{url},9\n" for url in urls[:3]))
    second.write_text("\n".join(urls[2:]))

    def site_changes():
        pages = list(sitecomb.crawl(site.url, db=db, consumer="site", **QUICK))
        assert not any(page.input for page in pages)
        return differences({page.url: page for page in pages})

    site_changes(), crawl(first, db=db), crawl(second, db=db)
    assert len(list(sitecomb.export(db))) == 4

    first.write_text(f"url,cost\n{urls[1]},9\n")
    assert changes(first, db=db)[0] == dict.fromkeys([urls[0], urls[2]], "removed unlisted")
    site.sitemap(["/p/0"])
    site_changes()
    assert len(list(sitecomb.export(db))) == 4
    assert not changes(second, db=db)[0]

    first.write_text(f"url,cost\n{urls[1]},9\n{urls[2]},9\n")
    assert changes(first, db=db)[0] == {urls[2]: "added"}


def test_filters_and_a_limit_remove_nothing(site, db):
    urls = stock(site, 4)
    crawl(urls, db=db)
    pages, summary = crawl(urls, db=db, max_pages=3, exclude="/p/0")
    assert outcomes({page.url: page for page in pages}) == dict.fromkeys(urls[1:3], "unchanged")
    assert (summary.left_out, codes(summary)) == ({"exclude": 1}, ["max-pages"])


def test_a_sitemap_that_is_cut_short_removes_nothing(site, db):
    urls, path = stock(site, 3), Path("pages.xml")
    path.write_text(site.urlset(urls))
    assert len(crawl(path, db=db)[0]) == 3
    path.write_text(site.urlset(urls)[:-30])
    found, summary = changes(path, db=db)
    assert (found, summary.complete) == ({}, False)


def test_urls_with_no_scheme(site, db):
    urls = stock(site, 2)
    bare = [url.removeprefix("http://") for url in urls]
    assert changes(bare, db=db)[0] == dict.fromkeys(urls, "added")
    assert changes(bare[:1], db=db)[0] == {urls[1]: "removed unlisted"}


def test_a_shared_key_and_a_password_are_used_and_not_shown(site, elsewhere, db):
    for number in "12":
        site.page(f"/p/{number}?api_key=s3cr3t-value-1234", title=number)
        elsewhere.page(f"/item?key={number}")
    with_password = site.url.replace("//", "//ann:pa55word@")
    urls = [with_password + path for path in site.routes] + [*map(elsewhere.full, elsewhere.routes)]
    pages, summary = crawl(urls, db=db)
    assert sorted(page.url for page in pages if page.change == "added") == [
        *(site.full(f"/p/{number}?api_key=REDACTED") for number in "12"),
        *urls[2:],
    ]
    assert site.requests[-1].headers["Authorization"]
    assert not any(request.headers["Authorization"] for request in elsewhere.requests)
    shown = repr((pages, summary)).encode() + Path(db).read_bytes()
    assert b"s3cr3t" not in shown
    assert b"pa55word" not in shown
    assert not changes(urls, db=db)[0]


def test_entries_and_async(site):
    site.publish(["/a", "/b"])

    async def titles():
        pages = sitecomb.acrawl(urls=list(sitecomb.urls(site.url, **QUICK)), **QUICK)
        return sorted([page.title async for page in pages])

    assert asyncio.run(titles()) == ["Page /a", "Page /b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"urls": []}, "the list lists no URL"),
        ({"urls": ["soon"]}, "'soon' is not a URL"),
        ({"urls": [{"link": "https://example.com"}]}, "has no `url`, only ..link"),
        ({"urls": "https://example.com/a"}, "not one URL"),
        ({"urls": "missing.csv"}, "cannot read missing.csv"),
        ({"urls": 5}, "must be a path, or an iterable"),
        ({"urls": "a.csv", "follow_links": True}, "`follow_links` cannot be used"),
        ({"urls": "a.csv", "url": "example.com"}, "not both"),
        ({}, "a URL such as"),
    ],
)
def test_what_is_refused(options, cause):
    with pytest.raises(sitecomb.OptionsError, match=cause):
        list(sitecomb.crawl(**options))


def test_the_command_gives_the_other_columns_their_headings(site):
    urls = stock(site, 2)
    Path("list.csv").write_text(f"SKU;Title;Product link\n007;Tea;{urls[0]}\n008;Cup;n/a\n")
    for command in (("crawl", "--urls", "list.csv", "--delay", 0), ("export",), ("changes",)):
        assert run(*command, "-o", "out.csv").returncode == 0
        with Path("out.csv").open(encoding="utf-8-sig") as file:
            rows = {row["SKU"]: (row["input.Title"], row["title"]) for row in csv.DictReader(file)}
        assert rows.pop("007") == ("Tea", "Page /p/0")
        assert rows == ({"008": ("Cup", "")} if "crawl" in command else {})


def test_a_tree_follows_a_list_on_standard_input(site):
    urls = stock(site, 3)
    for lines, files in [(urls, 3), ([*urls[:2], "soon"], 2)]:
        result = run("crawl", "--urls", "-", "--delay", 0, "-o", "out/", input="\n".join(lines))
        assert result.returncode == 0
        assert len(list(Path("out").rglob("[0-9].md"))) == files


def test_a_config_file_names_the_list_and_each_hosts_options(site, elsewhere):
    Path("job").mkdir()
    Path("job/list.txt").write_text("\n".join([*stock(site, 1), *stock(elsewhere, 1)]))
    Path("job/job.toml").write_text(
        f'urls = "list.txt"\ndelay = 0\n[[sites]]\nurl = "{site.url}"\ndata.name = "css:h1"'
    )
    assert run("crawl", "--config", "job/job.toml", "-o", "out.jsonl").returncode == 0
    data = {page["site"]: page["data"] for page in read_jsonl("out.jsonl")}
    assert data == {site.url: {"name": "Page /p/0"}, elsewhere.url: {}}
    assert "/" not in site.requested


def test_page_urls_as_sites_are_announced(site):
    site.publish(["/kettle.html"])
    Path("list.txt").write_text(site.full("/kettle.html"))
    note = run("crawl", "--sites", "list.txt", "--delay", 0).stderr.splitlines()[0]
    assert f"about to crawl the whole site {site.url}/" in note
    assert "--urls list.txt" in note


@pytest.mark.slow
def test_watch_reads_the_list_for_each_run(site):
    urls, path = stock(site, 2), Path("list.txt")
    path.write_text(urls[0])
    with launch("watch", "--urls", path, "--every", "0.2s", "--delay", 0, "-o", "o.jsonl") as watch:
        try:
            wait_until(lambda: "/p/0" in site.requested)
            path.write_text("")
            assert any("lists no URL" in line for line in watch.stderr)
            path.write_text(urls[1])
            wait_until(lambda: "/p/1" in site.requested)
        finally:
            watch.terminate()
            watch.communicate()


@pytest.mark.slow
def test_a_killed_run_loses_no_removal(site):
    urls, path = stock(site, 3), Path("list.txt")
    command = "crawl", "--urls", path, "--delay", 0, "--changed-only", "-o", "out.jsonl"
    with Site() as slow:
        path.write_text("\n".join([*urls, *stock(slow, 1)]))
        run(*command)
        path.write_text("\n".join([*urls[1:], slow.full("/p/0")]))
        page, slow.routes["/p/0"] = slow.routes["/p/0"], Reply(wait=60)
        with launch(*command) as killed:
            wait_until(lambda: len(list(sitecomb.export("sitecomb.db"))) == 3)
            killed.kill()
        slow.routes["/p/0"] = page
        run(*command)
    assert [(each["url"], each["change"]) for each in read_jsonl("out.jsonl")] == [
        (urls[0], "removed")
    ]
