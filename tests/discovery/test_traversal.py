import re
import threading
from datetime import date

import pytest

import sitecomb
from tests.support.running import QUICK, codes, list_urls
from tests.support.server import Reply, breaks_off, html


def children(site, count):
    site.index([f"/m/{n}.xml" for n in range(count)])
    for n in range(count):
        site.sitemap([f"/{n}/a", f"/{n}/b"], at=f"/m/{n}.xml")


def test_children_are_fetched_together_and_come_out_in_order(site):
    children(site, 6)
    for n in range(6):
        site.routes[f"/m/{n}.xml"].wait = (6 - n) * 0.05
    assert list_urls(site.url)[0] == [f"/{n}/{page}" for n in range(6) for page in "ab"]
    assert site.most_in_flight == 3


def test_nested_indexes_are_read_depth_first_even_with_one_slot(site):
    site.index(["/i/0.xml", "/last.xml"])
    for n in range(12):
        site.index([f"/i/{n + 1}.xml"], at=f"/i/{n}.xml")
    site.sitemap(["/deep"], at="/i/12.xml")
    site.sitemap(["/last"], at="/last.xml")
    entries = list(sitecomb.urls(site.url, concurrency=1, **QUICK))
    assert [(e.loc, e.sitemap) for e in entries] == [
        (site.url + "/deep", site.url + "/i/12.xml"),
        (site.url + "/last", site.url + "/last.xml"),
    ]


def test_indexes_without_end_are_cut(site):
    site.routes["*"] = lambda h: Reply(
        f"<sitemapindex><sitemap><loc>{site.url}{h.path}x</loc></sitemap></sitemapindex>"
    )
    summary = list_urls(site.url, sitemap_url="/x")[1]
    assert (summary.complete, codes(summary)) == (False, ["index-too-deep"])


def index_of(urls):
    named = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return Reply(f"<sitemapindex>{named}</sitemapindex>")


def between_good_sitemaps(site, *endless):
    site.index(["/first.xml", *endless, "/last.xml"])
    site.sitemap(["/first"], at="/first.xml")
    site.sitemap(["/last"], at="/last.xml")


@pytest.mark.parametrize(
    ("breadth", "options", "code", "flag"),
    [
        (30, {}, "index-too-deep", "`max_index_depth`"),
        (500, {"max_sitemaps": 10_000}, "endless-index", "`max_sitemaps`"),
    ],
)
def test_a_branch_of_ever_fresh_indexes_is_given_up_and_the_rest_is_read(
    site, breadth, options, code, flag
):
    between_good_sitemaps(site, "/e")
    site.routes["*"] = lambda h: index_of(f"{site.url}{h.path}/{n}" for n in range(breadth))
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml", **options)
    assert (paths, summary.complete, codes(summary)) == (["/first", "/last"], False, [code])
    assert flag in summary.problems[0].message
    assert len(site.requests) < 100


def test_a_root_whose_children_are_all_endless_is_given_up(site):
    between_good_sitemaps(site, *(f"/e{n}" for n in range(500)))
    site.routes["*"] = lambda h: index_of([f"{site.url}{h.path}/x"])
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml")
    assert (paths, codes(summary)) == (["/first"], ["index-too-deep"] * 2)
    assert "nor 499 more" in summary.problems[1].message
    assert len(site.requests) < 60


@pytest.mark.parametrize("leaf", ["dead", "empty", "the same again"])
def test_indexes_of_sitemaps_that_give_nothing_new_are_given_up(site, leaf):
    between_good_sitemaps(site, "/e")
    answer = {
        "dead": Reply(status=404),
        "empty": Reply(site.urlset([])),
        "the same again": Reply(site.urlset(["/first"])),
    }[leaf]
    site.routes["*"] = lambda h: (
        answer
        if h.path.endswith(".xml")
        else index_of(f"{site.url}{h.path}/{n}" for n in [*(f"{n}.xml" for n in range(15)), "x"])
    )
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml", max_barren_sitemaps=40)
    assert (paths, codes(summary)[-1]) == (["/first", "/last"], "endless-index")
    assert len(site.requests) < 60


@pytest.mark.slow
@pytest.mark.parametrize("leaf", [Reply(status=404), Reply("<urlset/>")], ids=["dead", "empty"])
def test_less_patience_is_shown_under_an_index_that_the_protocol_forbids(site, leaf):
    site.index(["/first.xml", *(f"/{n}" for n in range(50_000))])
    site.sitemap(["/first"], at="/first.xml")
    site.routes["*"] = leaf
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml")
    assert (paths, codes(summary)[-1]) == (["/first"], "endless-index")
    assert "50 sitemaps in a row" in summary.problems[-1].message
    assert len(site.requests) < 60


def test_an_index_without_end_is_cut_and_its_first_children_are_read(site, monkeypatch):
    monkeypatch.setattr("sitecomb.discovery.loop_guard.MIN_CHILD_LIMIT", 10)
    site.index(["/first.xml", *(f"/{n}" for n in range(20_000))])
    site.sitemap(["/first"], at="/first.xml")
    limits = {"max_sitemaps": 30_000, "max_barren_sitemaps": 5}
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml", **limits)
    assert (paths, codes(summary)[0], summary.complete) == (["/first"], "endless-index", False)
    assert re.search(r"named [34],\d{3} sitemaps", summary.problems[0].message)


def test_less_patience_is_shown_under_more_indexes_than_real_sites_have(site):
    between_good_sitemaps(site, "/e")
    site.routes["*"] = lambda h: (
        Reply(status=404)
        if h.path.endswith(".xml")
        else index_of(f"{site.url}{h.path}/{n}" for n in [*(f"{n}.xml" for n in range(20)), "x"])
    )
    paths, summary = list_urls(site.url, sitemap_url="/sitemap.xml")
    assert (paths, codes(summary)[-1]) == (["/first", "/last"], "endless-index")
    assert len(site.requests) < 110


def test_a_large_site_is_not_taken_for_an_endless_one(site):
    months = [f"/{year}/{month}.xml" for year in range(3) for month in range(8)]
    empty = [f"/empty/{n}.xml" for n in range(10)]
    site.index([*empty, *(f"/{year}.xml" for year in range(3))])
    for year in range(3):
        site.index([f"/{year}/dead.xml", *months[8 * year : 8 * year + 8]], at=f"/{year}.xml")
    for path in (*months, *empty):
        site.sitemap([] if path in empty else ["/", path + ".html"], at=path)
    paths, summary = list_urls(site.url, max_barren_sitemaps=4)
    assert (len(paths), set(codes(summary))) == (25, {"gone"})


def test_sitemaps_past_the_most_are_named_once_and_not_read(site):
    children(site, 6)
    paths, summary = list_urls(site.url, max_sitemaps=3)
    assert (paths, codes(summary)) == (["/0/a", "/0/b", "/1/a", "/1/b"], ["too-many-sitemaps"])
    assert not summary.complete


def test_urls_come_out_while_their_sitemap_is_still_arriving(site):
    body, go_on = site.urlset(["/a", "/b"]), threading.Event()
    cut = body.index("</url>") + len("</url>\n")

    def answer(handler):
        handler.begin(200, {"Content-Length": len(body)})
        handler.wfile.write(body[:cut].encode())
        if go_on.wait(30):
            handler.wfile.write(body[cut:].encode())

    site.routes["/sitemap.xml"] = answer
    found = sitecomb.urls(site.url, **QUICK)
    assert next(found).loc == site.url + "/a"
    go_on.set()
    assert [entry.loc for entry in found] == [site.url + "/b"]


def test_stopping_early_stops_the_fetching(site):
    children(site, 50)
    for _ in sitecomb.urls(site.url, **QUICK):
        break
    assert "sitecomb" not in [thread.name for thread in threading.enumerate()]
    assert len(site.requests) <= 7


def test_max_pages_stops_the_fetching(site):
    children(site, 50)
    paths, summary = list_urls(site.url, max_pages=3)
    assert (paths, summary.complete) == (["/0/a", "/0/b", "/1/a"], True)
    assert len(site.requests) <= 8


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Reply(status=404), "gone"),
        (Reply(status=403), "blocked"),
        (Reply(html("Welcome")), "not-a-sitemap"),
        (Reply(html("Checking your browser")), "blocked"),
        (Reply(status=301, headers={"Location": "/m/1.xml"}), "redirect-loop"),
        (lambda handler: None, "connection"),
    ],
)
def test_a_bad_child_is_named_and_the_rest_is_delivered(site, answer, code):
    children(site, 3)
    site.routes["/m/1.xml"] = answer
    paths, summary = list_urls(site.url)
    assert paths == ["/0/a", "/0/b", "/2/a", "/2/b"]
    assert [(p.code, p.url) for p in summary.problems] == [(code, site.url + "/m/1.xml")]
    assert not summary.complete


def test_a_disallowed_child_is_not_requested(site):
    children(site, 2)
    site.robots("Disallow: /m/1")
    assert codes(list_urls(site.url)[1]) == ["robots"]
    assert "/m/1.xml" not in site.requested


def test_a_list_that_breaks_off_gives_no_half_url(site):
    body = f"{site.url}/whole\n{site.url}/orders/1234\n"
    site.routes["/sitemap.xml"] = breaks_off(body, len(body) - 3)
    paths, summary = list_urls(site.url)
    assert (paths, codes(summary)) == (["/whole"], ["cut-short"])


@pytest.mark.slow
def test_a_body_that_breaks_off_is_fetched_again(site):
    body = site.urlset(["/a", "/b", "/c"])
    site.routes["/sitemap.xml"] = [breaks_off(body, len(body) - 30), Reply(body)]
    paths, summary = list_urls(site.url, retries=1)
    assert (paths, summary.complete, summary.sitemaps) == (["/a", "/b", "/c"], True, 1)


def test_a_page_that_is_only_named_like_a_sitemap_stays_a_page(site):
    site.sitemap(["/help/sitemap.xml"])
    site.page("/help/sitemap.xml")
    paths, summary = list_urls(site.url)
    assert (paths, summary.complete) == (["/help/sitemap.xml"], True)


def test_duplicates_are_found_by_key_and_reported_as_first_written(site):
    host = site.authority
    site.sitemap(["/a%7e", f"HTTP://{host}/a~#top", "/A~", "/a~/", "/a~?x=1", "/é", "/%c3%a9"])
    assert list_urls(site.url)[0] == ["/a%7e", "/A~", "/a~/", "/a~?x=1", "/é"]


@pytest.mark.slow
def test_ten_times_the_protocols_limits_are_accepted(site):
    site.sitemap(["/" + "x" * 3000, *(f"/{n}" for n in range(50_010))])
    paths, summary = list_urls(site.url)
    assert (len(paths), summary.complete) == (50_011, True)
    paths, summary = list_urls(site.url, max_sitemap_entries=10)
    assert (len(paths), summary.complete) == (10, False)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": "/blog/*"}, ["/blog/a", "/blog/b.html?p=2"]),
        ({"include": "/blog/**"}, ["/blog/a", "/blog/2026/caf%C3%A9", "/blog/b.html?p=2"]),
        ({"include": ["**/shop", "/**/*.html"]}, ["/blog/b.html?p=2", "/shop"]),
        ({"include": "**/café"}, ["/blog/2026/caf%C3%A9"]),
        ({"include": "/blog/*", "exclude": "**?*"}, ["/blog/a"]),
        ({"since": date(2026, 5, 1)}, ["/blog/2026/caf%C3%A9", "/blog/b.html?p=2", "/shop"]),
        ({"since": "2026-05-01T12:00Z"}, ["/blog/2026/caf%C3%A9", "/shop"]),
    ],
)
def test_filters(site, options, expected):
    site.sitemap(
        {
            "/blog/a": "2026-04-30",
            "/blog/2026/caf%C3%A9": "2026-05-01",
            "/blog/b.html?p=2": "2026-05-01T08:00:00Z",
            "/shop": None,
        }
    )
    assert list_urls(site.url, **options)[0] == expected


@pytest.mark.parametrize("options", [{"sitemap_include": "**/1.xml"}, {"sitemap_exclude": "/m/0*"}])
def test_sitemap_filters_spare_the_request(site, options):
    children(site, 2)
    assert list_urls(site.url, **options)[0] == ["/1/a", "/1/b"]
    assert "/m/0.xml" not in site.requested


@pytest.mark.parametrize(
    ("start", "options", "flag"),
    [
        ("/docs/", {}, "`whole_site`"),
        ("/", {"include": "*blog*"}, "`include`"),
        ("/", {"since": "1d"}, "`since`"),
        ("/", {"sitemap_exclude": "**"}, "`sitemap_exclude`"),
    ],
)
def test_nothing_left_to_take_names_the_flag(site, start, options, flag):
    site.sitemap({"/blog/a": "2020-01-01"})
    with pytest.raises(sitecomb.NothingToTake, match=flag):
        list_urls(site.url + start, **options)
