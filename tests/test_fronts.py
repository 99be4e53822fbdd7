"""The library, the command line, the audit and the MCP server agree about one site."""

import json

import pytest

import sitecomb
from sitecomb.core.urls import split
from tests.mcp_server.clients import PARAGRAPH, in_process, paths
from tests.support.running import QUICK, crawl, list_urls, run
from tests.support.server import Reply, html

RUSSIAN = "Чай заваривают горячей водой несколько минут, а затем разливают по чашкам."
PAGES = {
    "/docs/article": Reply(
        html("Brewing", f"{PARAGRAPH} See <a href=../shop/>the shop</a>.", ["/"], footer="Imprint"),
        headers={"Content-Type": "text/html"},
    ),
    "/docs/reference": Reply(
        "<title>Tea API</title><main><h1>Tea API</h1><pre><code class=language-py>brew(80)</code>"
        f"</pre><table><tr><th>Tea<th>Heat<tr><td>Green<td>80</table><p>{PARAGRAPH}"
        "<span aria-hidden=true>Served warm.</span></p></main>",
        headers={"Content-Type": "text/html"},
    ),
    "/docs/russian": Reply(
        html("Чай", RUSSIAN).encode("cp1251"),
        headers={"Content-Type": "text/html; charset=windows-1251"},
    ),
    "/docs/notes.md": Reply(f"# Notes\n\n{PARAGRAPH}", headers={"Content-Type": "text/markdown"}),
    "/shop/": Reply(html("Shop", PARAGRAPH), headers={"Content-Type": "text/html"}),
}


@pytest.fixture
def shop(site):
    site.routes |= PAGES
    site.page("/", links=PAGES)
    site.sitemap(list(PAGES))
    return site


@pytest.fixture
def agent():
    with in_process() as agent:
        yield agent


def texts(records):
    return {split(each["url"])[1]: (each["title"], each["content"]) for each in records}


@pytest.mark.slow
def test_a_page_has_the_same_content_by_each_front(shop, agent):
    expected = texts(page.as_record() for page in crawl(shop.url)[0].values())
    assert expected.keys() == PAGES.keys()
    assert RUSSIAN in expected["/docs/russian"][1]

    printed = run("crawl", shop.url, "--delay", 0).stdout
    assert texts(map(json.loads, printed.splitlines())) == expected
    assert texts(page.as_record() for page in sitecomb.export("sitecomb.db")) == expected
    assert texts(agent.call("read_page", url=shop.full(path)) for path in PAGES) == expected
    assert texts(agent.call("crawl", url=shop.url)["pages"][1:]) == expected
    page = sitecomb.extract(PAGES["/docs/article"].body, shop.full("/docs/article"))
    assert (page.title, page.content) == expected["/docs/article"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("/docs/**", [path for path in PAGES if path.startswith("/docs/")]),
        ("**/shop/**", ["/shop/"]),
        ("/**/*.md", ["/docs/notes.md"]),
    ],
)
def test_a_glob_selects_the_same_pages_by_each_front(shop, agent, glob, expected):
    assert list_urls(shop.url, include=glob)[0] == expected
    assert sorted(crawl(shop.url, include=glob)[0]) == sorted(expected)
    assert paths(agent.call("list_urls", url=shop.url, filter=glob)["urls"]) == expected
    assert (
        paths(agent.call("crawl", url=shop.url, include_patterns=[glob])["pages"][1:]) == expected
    )
    shop.requests.clear()
    list(sitecomb.audit(shop.url, include=glob, check_pages=True, **QUICK))
    assert sorted(path for path in shop.requested if path in PAGES) == sorted(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "redirect",
    [
        Reply(status=301, headers={"Location": "new"}),
        Reply(
            '<meta http-equiv=refresh content="0; url=new">', headers={"Content-Type": "text/html"}
        ),
    ],
    ids=["http", "refresh"],
)
def test_a_redirect_leads_to_the_same_page_by_each_front(site, agent, redirect):
    site.sitemap(["/docs//old"])
    site.routes["/docs//old"] = redirect
    site.page("/docs//new")
    target = site.full("/docs//new")

    assert crawl(site.url)[0]["/docs//old"].final_url == target
    assert agent.call("read_page", url=site.full("/docs//old"))["final_url"] == target
    findings = sitecomb.audit(site.url, check_pages=True, **QUICK)
    assert target in next(each.message for each in findings if each.code == "redirect")


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [Reply(status=500), Reply(status=403), Reply(html("Just a moment..."))],
    ids=["error", "refusal", "challenge"],
)
def test_a_page_fails_for_the_same_cause_by_each_front(site, agent, reply):
    site.publish(["/a", "/bad"])
    site.routes["/bad"] = reply

    cause = crawl(site.url)[0]["/bad"].error
    assert cause in agent.error("read_page", url=site.full("/bad"))
    findings = sitecomb.audit(site.url, check_pages=True, **QUICK)
    assert [each.message for each in findings if each.code == "page-error"] == [cause]


@pytest.mark.slow
def test_each_front_names_an_option_in_its_own_way(site):
    site.publish(["/a", "/big"])
    site.page("/big", PARAGRAPH * 20)
    cause = "the page is larger than 2,000 bytes"

    assert crawl(site.url, max_page_bytes=2000)[0]["/big"].error == f"{cause} (`max_page_bytes`)"
    printed = run("crawl", site.url, "--delay", 0, "--max-page-bytes", 2000)
    assert f'"error":"{cause} (--max-page-bytes)"' in printed.stdout
    assert f"{cause} (--max-page-bytes) [too-large]" in printed.stderr
    with in_process(max_page_bytes=2000) as agent:
        assert agent.error("read_page", url=site.full("/big")).endswith(cause)
