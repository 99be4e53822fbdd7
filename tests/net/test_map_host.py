"""Production is a name that does not resolve, or a second server that must hear nothing."""

import base64
import json
import socket
from pathlib import Path

import pytest

import sitecomb
from tests.pages.test_engines import app
from tests.support.running import QUICK, codes, crawl, differences, outcomes, run
from tests.support.server import Reply

LIVE = "https://www.live.test"


@pytest.fixture
def mapped(site, names, monkeypatch):
    """The options for a staging `site` that names production throughout."""
    site.robots("Disallow: /private", f"Sitemap: {LIVE}/index.xml")
    site.index([f"{LIVE}/pages.xml"], at="/index.xml")
    site.sitemap([f"{LIVE}/", f"{LIVE}/docs/a", "http://live.test/b"], at="/pages.xml")
    for path in ("/", "/docs/a", "/b"):
        site.page(path)
    looked_up, resolve = [], socket.getaddrinfo

    def getaddrinfo(host, *arguments, **keywords):
        looked_up.append(host)
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield {"map_host": {"www.live.test": site.url}}
    assert not [host for host in looked_up if host.endswith("live.test")]


@pytest.fixture(params=["staging", LIVE, "live.test"])
def start(request, site):
    return site.url if request.param == "staging" else request.param


def test_urls_are_fetched_from_the_target_and_reported_as_written(site, mapped, start):
    written = [f"{LIVE}/", f"{LIVE}/docs/a", "http://live.test/b"]
    found = sitecomb.urls(start, **QUICK, **mapped)
    assert [(e.loc, e.sitemap) for e in found] == [(url, f"{LIVE}/pages.xml") for url in written]
    assert (found.summary.complete, codes(found.summary)) == (True, [])

    site.requests.clear()
    pages, summary = crawl(start, **mapped)
    assert [(page.url, page.final_url) for page in pages.values()] == [(u, u) for u in written]
    assert (summary.added, summary.complete, codes(summary)) == (3, True, [])
    assert site.requested.count("/robots.txt") == 1
    assert {request.headers["Host"] for request in site.requests} == {site.authority}


def test_a_section_that_moves_to_the_other_name(site, mapped, start):
    site.redirect("/manual/", f"{LIVE}/docs/")
    site.page("/docs/")
    assert outcomes(crawl(f"{start}/manual/", **mapped)[0]) == {"/docs/a": "added"}


@pytest.mark.slow
def test_redirects_keep_the_name_that_was_asked_for(site, mapped, start):
    site.sitemap([f"{LIVE}/{n}" for n in range(5)], at="/pages.xml")
    site.redirect("/", f"{LIVE}/b")
    for n, prefix in enumerate(["", LIVE, site.url]):
        site.redirect(f"/{n}", f"{prefix}/new/{n}")
        site.page(f"/new/{n}")
    site.redirect("/3", "/private")
    site.redirect("/4", f"{LIVE}/4")
    pages, summary = crawl(start, **mapped)
    assert [pages[f"/{n}"].final_url for n in range(3)] == [f"{LIVE}/new/{n}" for n in range(3)]
    assert (pages["/3"].reason, pages["/4"].reason) == ("robots", "redirect-loop")
    assert f"`map_host` fetches from {site.url}/4" in pages["/4"].error
    assert "moved" not in codes(summary)


@pytest.mark.slow
def test_a_page_is_taken_once_whichever_name_links_give_it(site, mapped, start):
    links = [f"{host}{path}" for host in (LIVE, site.url, "") for path in ("/", "/b", "/extra")]
    for path in ("/", "/docs/a", "/extra"):
        site.page(path, links=links)
    found = sitecomb.crawl(start, **QUICK, **mapped, follow_links=True)
    assert [page.url for page in found][2:] == ["http://live.test/b", f"{LIVE}/extra"]
    assert crawl(start, **mapped)[1].unlisted_links == 1


@pytest.mark.slow
def test_other_ports_and_subdomains_are_not_mapped(site, mapped):
    site.sitemap([f"{LIVE}/b", f"{LIVE}:8443/c", "https://shop.live.test/d"], at="/pages.xml")
    assert outcomes(crawl(site.url, **mapped)[0]) == {
        "/b": "added",
        "/c": "skipped other-site",
        "/d": "skipped other-site",
    }


@pytest.mark.slow
def test_both_names_share_one_pace(site, mapped):
    urls = [f"{host}/{n}" for n, host in enumerate([LIVE, site.url] * 2)]
    site.sitemap(urls, at="/pages.xml")
    site.routes |= {f"/{n}": Reply("<p>Slow.", wait=0.1) for n in range(4)}
    assert crawl(site.url, **mapped, concurrency=1)[1].added == 4
    assert site.most_in_flight == 1


@pytest.mark.slow
def test_the_target_gets_the_secrets_and_no_other_host_does(site, elsewhere, mapped):
    site.index([f"{LIVE}/pages.xml", f"{elsewhere.url}/sitemap.xml"], at="/index.xml")
    assert codes(crawl(LIVE, **mapped)[1]) == ["private-address"]
    site.requests.clear()
    crawl(LIVE, **mapped, auth="a:b", header="X-Key: k", allow_private=True)
    for server, due in ((site, ("Basic YTpi", "k")), (elsewhere, (None, None))):
        assert {(r.headers["Authorization"], r.headers["X-Key"]) for r in server.requests} == {due}


@pytest.mark.slow
def test_a_password_in_the_target_is_sent_and_shown_nowhere(site, elsewhere):
    site.sitemap([f"{elsewhere.url}/a", f"{elsewhere.url}/loop"])
    site.page("/a")
    site.redirect("/loop", "/loop")
    Path("c.toml").write_text(
        f'delay = 0\n[map_host]\n"{elsewhere.authority}" = "http://ann:s3%3Dcret@{site.authority}/"'
    )
    result = run("crawl", elsewhere.url, "--config", "c.toml", "--summary", "summary.json")
    assert json.loads(result.stdout.splitlines()[0])["url"] == f"{elsewhere.url}/a"
    basic = "Basic " + base64.b64encode(b"ann:s3=cret").decode()
    assert {request.headers["Authorization"] for request in site.requests} == {basic}
    assert not elsewhere.requests
    files = b"".join(path.read_bytes() for path in Path().glob("s*") if path.is_file())
    assert b"cret" not in files + (result.stdout + result.stderr).encode()


@pytest.mark.slow
def test_the_delta_works_from_either_name_and_leaves_production_alone(site, elsewhere):
    elsewhere.publish(["/a", "/b", "/c"])
    site.routes = dict(elsewhere.routes)
    staged = {"db": "s.db", "map_host": f"{elsewhere.authority}={site.url}"}
    crawl(elsewhere.url, db="s.db")
    assert crawl(elsewhere.url, **staged)[1].added == 3
    site.page("/a", "Edited.")
    site.sitemap([f"{elsewhere.url}/a", f"{elsewhere.url}/b"])
    pages, _ = crawl(site.url, **staged)
    assert differences(pages) == {"/a": "changed", "/c": "removed unlisted"}
    assert (pages["/b"].status, pages["/b"].site) == (304, site.url)
    assert differences(crawl(elsewhere.url, db="s.db")[0]) == {}


@pytest.mark.browser
def test_chrome_fetches_from_the_target_by_any_name(site, mapped):
    site.sitemap([f"{LIVE}/app"], at="/pages.xml")
    site.serve("/data", "Oolong", "text/plain")
    sources = json.dumps(["/data", f"{LIVE}/data?", f"{site.url}/data", "https://live.test/data"])
    site.routes["/data?"] = site.routes["/data"]
    script = f"Promise.all({sources}.map(u => fetch(u).then(r => r.text()))).then(draw)"
    app(site, "/app", script)
    page = crawl(site.url, **mapped)[0]["/app"]
    assert (page.engine, page.final_url) == ("cdp", f"{LIVE}/app")
    assert page.content == ",".join(["Oolong"] * 4)


@pytest.mark.slow
@pytest.mark.parametrize("command", [sitecomb.urls, sitecomb.crawl])
def test_the_flag_is_suggested_when_every_entry_is_on_one_other_host(site, names, command):
    def advice(*urls):
        site.sitemap(urls)
        found = command(site.url, **QUICK)
        list(found)
        return [p.message for p in found.summary.problems if p.code == "other-host"]

    site.page("/")
    (message,) = advice(f"{LIVE}/a", "http://live.test/b")
    assert message.endswith(f"`map_host` www.live.test={site.url}")
    assert not advice(f"{LIVE}/a", "/")
    assert not advice("/", f"{LIVE}/a")
    assert not advice(f"{LIVE}/a", "https://other.test/b")


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("a.test", "must look like www.example.com=https://"),
        ("a.test=", "must look like"),
        ("a.test:https://ann:secret@b.test", "must look like"),
        ("https://ann:secret@a.test=https://b.test", "must look like"),
        ("a.test https://ann:secret=1@b.test", "one host and no path"),
        ("a.test/docs=https://b.test", "one host and no path"),
        ("*.a.test=https://b.test", "one host and no path"),
        ("a.test=b.test", "an http or https URL after '='"),
        ("a.test=ftp://ann:secret@b.test", "an http or https URL after '='"),
        ("a.test=https://b.test/preview", "a host with no path"),
        ("a.test=https://ann:secret#1@b.test", "a host with no path"),
        ("www.a.test=http://a.test", "a.test on both sides"),
        (["a.test=https://b.test", "b.test=https://c.test"], "b.test on both sides"),
        (["a.test=https://b.test", "www.a.test=https://ann:secret@c.test"], "to both"),
    ],
)
def test_bad_spellings(value, complaint):
    with pytest.raises(sitecomb.OptionsError, match=complaint) as raised:
        sitecomb.urls("https://a.test", map_host=value)
    assert "secret" not in str(raised.value)
