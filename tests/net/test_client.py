import gzip
import zlib

import pytest

import sitecomb
from tests.support.running import crawl, list_urls, outcomes
from tests.support.server import Reply, Site, html

PAGE = html("Tea", "Steep it. " * 20_000).encode()


def crawl_one(site, answer, **options):
    site.sitemap(["/a"])
    site.routes["/a"] = answer
    return crawl(site.url, **options)[0]["/a"]


def test_an_unknown_host_is_named(names):
    with pytest.raises(sitecomb.FetchError, match=r"cannot resolve the host name exampel\.test"):
        crawl("exampel.test")


def test_secrets_go_to_the_named_origin_alone_and_into_no_record(site, tmp_path):
    with Site() as other_port:
        site.publish(["/a", "/moved"])
        site.redirect("/moved", other_port.url + "/b")
        other_port.page("/b")
        url = site.url.replace("://", "://ann:s%40fe@")
        pages, summary = crawl(url, header={"X-Key": "k3y"}, allow_host="127.0.0.1", db="db")

    def secrets(server):
        return {(r.headers["Authorization"], r.headers["X-Key"]) for r in server.requests}

    assert secrets(site) == {("Basic YW5uOnNAZmU=", "k3y")}
    assert secrets(other_port) == {(None, None)}
    written = repr((pages, summary)).encode() + (tmp_path / "db").read_bytes()
    assert not [secret for secret in (b"s%40fe", b"s@fe", b"k3y", b"YW5u") if secret in written]


@pytest.mark.parametrize("by_environment", [False, True])
def test_a_proxy_carries_every_request(site, names, monkeypatch, by_environment):
    site.serve("http://shop.test/sitemap.xml", "http://shop.test/a\n", "text/plain")
    site.page("http://shop.test/a")
    proxy = site.url.replace("://", "://ann:secret@")
    monkeypatch.setenv("http_proxy", proxy if by_environment else "")
    pages, _ = crawl("http://shop.test", proxy=None if by_environment else proxy)
    assert outcomes(pages) == {"/a": "added"}
    assert {r.headers["Proxy-Authorization"] for r in site.requests} == {"Basic YW5uOnNlY3JldA=="}


def test_the_address_rule_holds_behind_a_proxy(site, elsewhere, names):
    site.index([elsewhere.url + "/map.xml"], at="http://shop.test/sitemap.xml")
    with pytest.raises(sitecomb.FetchError, match="private address"):
        list_urls("http://shop.test", proxy=site.url)
    assert not [path for path in site.requested if "127.0.0.2" in path]


def test_a_url_is_fetched_and_reported_as_written(site):
    written = ["/a%2fb/%7e?q=a+b%20c&z&a=[1]", "/x//y/../z", "/price list/é#top", "/search?"]
    site.sitemap(written)
    site.routes["*"] = lambda _: Reply(
        html(f"Page {len(site.requests)}", "Tea " * len(site.requests))
    )
    pages = list(sitecomb.crawl(site.url, delay=0, concurrency=1))
    assert [page.url for page in pages] == [site.url + path for path in written]
    assert site.requested[-4:] == [*written[:2], "/price%20list/%C3%A9", "/search?"]


def test_a_cookie_lasts_for_its_chain_of_redirects(site):
    def gate(handler):
        if handler.headers["Cookie"] == "seen=1":
            return Reply(html("Inside"))
        return Reply(status=302, headers={"Set-Cookie": "seen=1", "Location": "/a"})

    assert crawl_one(site, gate).title == "Inside"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(PAGE)),
        ("gzip", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]) + b"<!-- cached -->"),
        ("deflate", zlib.compress(PAGE)),
        ("deflate", zlib.compress(PAGE, wbits=-15)),
        ("gzip, gzip", gzip.compress(gzip.compress(PAGE))),
        ("gzip", PAGE),
    ],
    ids=["gzip", "members", "deflate", "raw", "twice", "mislabelled"],
)
def test_content_encodings(site, encoding, body):
    page = crawl_one(site, Reply(body, headers={"Content-Encoding": encoding}))
    assert page.content.count("Steep it.") == 20_000


def trickle(handler):
    handler.begin()
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b"<p>more</p>")


def endless(handler):
    handler.begin()
    while not handler.server.closing.is_set():
        handler.wfile.write(b"<p>more</p>" * 1000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Reply(wait=60), "timeout"),
        (trickle, "timeout"),
        (endless, "too-large"),
        (Reply(b" " * 300_001), "too-large"),
        (Reply(gzip.compress(b" " * 10**7), headers={"Content-Encoding": "gzip"}), "too-large"),
        (Reply(gzip.compress(PAGE)[:-20], headers={"Content-Encoding": "gzip"}), "cut-short"),
        (lambda handler: handler.begin(200, {"Content-Length": 9}), "cut-short"),
        (lambda handler: handler.wfile.write(b"SSH-2.0\r\n\r\n") and None, "bad-response"),
        (Reply(status=302, headers={"Location": "/a"}), "redirect-loop"),
        (Reply(status=302), "http-error"),
        (Reply("<p>A part", 206), "http-error"),
        (Reply(html("Just a moment...")), "blocked"),
    ],
)
def test_a_bad_answer_fails_its_page_with_the_cause(site, answer, reason):
    page = crawl_one(site, answer, timeout=2, max_page_bytes=300_000)
    assert (page.change, page.reason, page.content) == ("failed", reason, None)
    assert page.error


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html; charset=iso-8859-1", "<meta charset=utf-8><p>“café”".encode("cp1252")),
        ("text/html", "<meta charset=latin1><p>“café”".encode("cp1252")),
        ("text/html; charset=iso-8859-1", "<p>“café”".encode("utf-8-sig")),
    ],
)
def test_the_charset_header_takes_its_place_in_the_order(site, content_type, body):
    assert crawl_one(site, Reply(body, headers={"Content-Type": content_type})).content == "“café”"


@pytest.mark.parametrize(
    ("start", "location", "expected"),
    [
        ("/d//r", "t", "/d//t"),
        ("/d/r", "t?", "/d/t?"),
        ("/d/e/r", "..\\t", "/d/t"),
        ("/d/r", "?page=2", "/d/r?page=2"),
    ],
)
def test_a_redirect_is_resolved_as_a_browser_would(site, start, location, expected):
    site.sitemap([start])
    site.redirect(start, location)
    site.page(expected)
    assert crawl(site.url)[0][start].final_url == site.url + expected
    assert expected in site.requested
