"""A damaged answer gives the whole document or a failure, and never a part."""

import gzip
import zlib

import pytest

import sitecomb
from tests.support.faulty import FAULTS, send
from tests.support.running import crawl, list_urls, outcomes
from tests.support.server import Reply, html

PAGE = html("Tea", "Steep it, and pour it.").encode()
HTML, TEXT = {"Content-Type": "text/html"}, {"Content-Type": "text/plain"}


def spoilt(fault, body, headers, cut):
    return lambda handler: FAULTS[fault](handler, body, headers, cut)


def serve_pages(site, answers):
    site.sitemap([f"/{name}" for name in answers])
    site.routes |= {f"/{name}": answer for name, answer in answers.items()}


def test_what_can_be_made_whole_is_without_a_retry(site):
    cut = PAGE.index(b"and pour") | 1
    faults = ["length_twice", "length_too_short", "gzip_called_plain", "plain_called_gzip"]
    answers = {fault: spoilt(fault, PAGE, HTML, cut) for fault in faults}
    answers |= {
        "short_in_one_packet": lambda handler: (
            handler.wfile.write(
                b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n"
                + PAGE
            )
            and None
        ),
        "length_as_a_list": Reply(PAGE, headers={"Content-Length": f"{len(PAGE)}, {len(PAGE)}"}),
        "cut_once": [spoilt("cut_off", PAGE, HTML, cut), Reply(PAGE)],
        "cut_by_a_proxy": [Reply(PAGE[:cut], headers=HTML), Reply(PAGE)],
    }
    site.page("/")
    serve_pages(site, answers)
    pages, _ = crawl(site.url)
    assert {path[1:]: page.content for path, page in pages.items()} == dict.fromkeys(
        answers, "# Tea\n\nSteep it, and pour it."
    )


@pytest.mark.slow
def test_what_cannot_fails_with_its_cause(site):
    def padding(handler):
        send(handler, {"Content-Encoding": "gzip"}, b"")
        while not handler.server.closing.is_set():
            handler.wfile.write(gzip.compress(b"") * 1000)

    layered = gzip.compress(gzip.compress(b"") * 500_000)
    answers = {
        "cut": [spoilt("cut_off", PAGE, HTML, cut) for cut in (40, 80, 120)],
        "two_lengths": Reply(PAGE, headers={"content-length": 9}),
        "outrun": lambda handler: send(handler, TEXT, b"Steep it, and pour it.", 9),
        "padding": padding,
        "layered": Reply(layered, headers={"Content-Encoding": "gzip, gzip"}),
    }
    serve_pages(site, answers)
    assert outcomes(crawl(site.url)[0]) == {
        "/cut": "failed cut-short",
        "/two_lengths": "failed bad-response",
        "/outrun": "failed bad-response",
        "/padding": "failed encoding",
        "/layered": "failed encoding",
    }


def test_a_site_that_leaves_out_end_tags_is_soon_believed(site):
    minified = PAGE.partition(b"</body>")[0]
    serve_pages(site, {n: lambda handler: send(handler, HTML, minified) for n in range(30)})
    assert crawl(site.url, concurrency=1)[1].added == 30
    assert len(site.requests) < 3 + 30 + 20


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["cut_off", "length_too_short"])
def test_half_a_rule_or_half_a_url_is_never_taken(site, fault):
    rules = b"User-agent: *\nDisallow: /private\nSitemap: /list.txt\n"
    urls = f"{site.url}/page\n{site.url}/private\n".encode()
    for path, body, half in (("/robots.txt", rules, b"rivate"), ("/list.txt", urls, b"age")):
        site.routes[path] = [spoilt(fault, body, TEXT, body.index(half)), Reply(body, headers=TEXT)]
    site.page("/page")
    pages, summary = crawl(site.url, retries=1)
    assert outcomes(pages) == {"/page": "added", "/private": "skipped robots"}
    assert summary.complete


@pytest.mark.slow
def test_a_sitemap_that_trickles_is_given_up_and_its_entries_kept(site):
    body = site.urlset(["/a", "/b"]).encode()
    site.routes["/sitemap.xml"] = spoilt("trickle", body, {}, body.rindex(b"<url>"))
    paths, summary = list_urls(site.url, timeout=1)
    assert (paths, summary.complete) == (["/a"], False)
    assert "it is too slow" in summary.problems[0].message


def test_a_sitemap_that_inflates_without_end_is_refused_and_its_entries_kept(site):
    def bomb(handler):
        packer = zlib.compressobj(wbits=31)
        start = site.urlset(["/a"]).removesuffix("</urlset>").encode()
        send(handler, {"Content-Encoding": "gzip"}, packer.compress(start))
        while not site.closing.is_set():
            handler.wfile.write(packer.compress(b" " * 2**20) + packer.flush(zlib.Z_SYNC_FLUSH))

    site.routes["/sitemap.xml"] = bomb
    paths, summary = list_urls(site.url, max_sitemap_bytes=2**22)
    assert (paths, summary.complete) == (["/a"], False)
    assert "4,194,304" in summary.problems[0].message


@pytest.mark.slow
def test_a_corrupt_sitemap_is_partial_if_garbled_entries_may_have_been_given(site):
    body = site.urlset([f"/page/{n}" for n in range(3000)]).encode()
    garbled = gzip.compress(body, 0).replace(b"/page/7<", b"/pXge/7<")
    site.routes["/sitemap.xml"] = [
        Reply(garbled, headers={"Content-Encoding": "gzip"}),
        Reply(body),
    ]
    summary = list_urls(site.url, retries=1)[1]
    assert (summary.complete, summary.problems[-1].code) == (False, "encoding")


@pytest.mark.parametrize(
    "mishap",
    [
        Reply(status=302, headers={"Location": "/loop"}),
        Reply(headers=TEXT | {"Content-Encoding": "gzip"}),
        spoilt("endless_body", b"User-agent: *\nDisallow: /", TEXT, 18),
        spoilt("gzip_called_plain", b"User-agent: *\nDisallow: /", TEXT, 0),
    ],
    ids=["loop", "empty gzip", "endless", "unlabelled gzip"],
)
def test_a_mishap_does_not_set_robots_txt_aside(site, mishap):
    site.robots("Disallow: /")
    site.redirect("/loop", "/loop")
    site.routes["/robots.txt"] = [mishap, site.routes["/robots.txt"]]
    with pytest.raises(sitecomb.SitecombError, match="robots"):
        crawl(site.url, retries=1)
    assert "/" not in site.requested
