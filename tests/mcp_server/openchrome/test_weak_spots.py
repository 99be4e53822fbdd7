"""Faults of OpenChrome's tool that this one must not have."""

import gzip
import json

import pytest

from tests.mcp_server.clients import PARAGRAPH, article, in_process, paths
from tests.support.server import Reply

BM25 = {"output_format": "markdown-clean", "content_filter": "bm25"}


@pytest.mark.slow
def test_it_obeys_robots_retries_and_keeps_to_the_site(site, elsewhere):
    site.page("/flaky")
    site.routes["/flaky"] = [Reply(status=500), site.routes["/flaky"]]
    site.redirect("/away", elsewhere.full("/b"))
    site.robots("Disallow: /private")
    site.sitemap(["/private", elsewhere.full("/a"), "/flaky", "/away"])
    with in_process(retries=1) as agent:
        result = agent.crawl_sitemap(site)
    private, flaky, away = result["pages"]
    assert private["error"] == "Blocked by robots.txt"
    assert "All about" in flaky["content"]
    assert "another site" in away["error"]
    assert "other sites were left out" in result["note"]
    assert "/private" not in site.requested
    assert elsewhere.requested == []


def test_it_reads_any_kind_of_sitemap(agent, site):
    site.routes["*"] = Reply("<p>Tea", headers={"Content-Type": "text/html"})
    prefixed = (
        '<s:urlset xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"<s:url><s:loc><![CDATA[{site.url}/cdata]]></s:loc></s:url></s:urlset>"
    )
    site.serve("/a.xml.gz", gzip.compress(site.urlset(["/q?a=1&b=2"]).encode()), "application/gzip")
    site.serve("/b.xml", prefixed, "text/xml")
    site.serve("/c.txt", f"{site.url}/text\n", "text/plain")
    site.index(["/a.xml.gz", "/b.xml", "/c.txt"])
    assert paths(agent.crawl_sitemap(site)["pages"]) == ["/q?a=1&b=2", "/cdata", "/text"]


def test_a_sitemap_that_fails_is_reported(agent, site):
    site.publish(["/a"], at="/good.xml")
    site.index(["/lost.xml", "/good.xml"])
    lost = site.full("/lost.xml")
    problem = {"code": "gone", "url": lost, "message": "HTTP 404 Not Found"}
    assert agent.crawl_sitemap(site)["problems"] == [problem]
    error = json.loads(agent.error("crawl_sitemap", url=site.url, sitemap_url=lost))
    assert (error["error"], error["tried"]) == ("No sitemap found", [lost])
    assert "HTTP 404" in error["suggestion"]


def test_urls_are_fetched_as_written_and_once(agent, site):
    written = ["/docs/", "/find?z=a%20b&x"]
    site.publish(written)
    site.sitemap(["/docs/", "/docs/#top", "/docs/", written[1]])
    result = agent.crawl_sitemap(site, max_pages=2)
    assert paths(result["pages"]) == written
    assert result["summary"]["succeeded"] == 2
    assert paths(agent.crawl_sitemap(site, filter="**/find?x=&z=a+b")["pages"]) == written[1:]


def test_the_cache_never_answers_another_query(agent, site):
    article(site, "/a", ["Kettles are made of steel or of glass.", "Teapots are made of clay."])
    site.sitemap(["/a"])
    for query in ("Kettles", "Teapots"):
        (page,) = agent.crawl_sitemap(site, **BM25, query=query, cache_mode="enabled")["pages"]
        assert page["cache"]["status"] == "miss"
        assert page["content"].startswith(query)


def test_the_filters_use_the_query_in_any_script(agent, site):
    tea, coffee = "Зелёный чай заваривают водой около трёх минут.", "Кофе мелют перед самой варкой."
    article(site, "/a", [tea, coffee])
    site.sitemap(["/a"])
    assert agent.crawl_sitemap(site, **BM25, query="чай")["pages"][0]["content"] == tea
    pruned = agent.crawl_sitemap(site, **BM25 | {"content_filter": "prune"})
    assert tea in pruned["pages"][0]["content"]


@pytest.mark.slow
def test_fifty_long_pages_all_have_content(agent, site):
    for number in range(50):
        article(site, f"/{number}", [PARAGRAPH] * 30)
    site.sitemap([f"/{number}" for number in range(50)])
    result = agent.crawl_sitemap(site)
    assert len(result["pages"]) == 50
    for page in result["pages"]:
        *blocks, mark = page["content"].split("\n\n")
        assert (set(blocks), mark) == ({PARAGRAPH.strip()}, "...[truncated]")
        assert page["content_length"] > 7000
    assert sum(len(page["content"]) for page in result["pages"]) > 28_000
    assert "read_page" in result["note"]

    more = {"query": "tea", "return_raw": True, "include_metrics": True, "engine": "static"}
    parts = agent.parts("crawl_sitemap", url=site.url, **BM25, **more)
    pages = [page for part in parts for page in part["pages"]]
    assert len(pages) == 50
    for page in pages:
        assert page["fit_markdown"] == page["content"]
        assert page["content"][:10] == page["raw_markdown"][:10] == PARAGRAPH[:10]


@pytest.mark.slow
def test_a_list_that_cannot_fit_comes_in_parts(agent, site):
    listed = [f"/{number}/{'long' * 200}" for number in range(60)]
    site.publish(listed)
    first, *rest = agent.parts("crawl_sitemap", url=site.url, engine="static", max_pages=10**9)
    assert rest
    assert paths(page for part in (first, *rest) for page in part["pages"]) == listed
    assert all(page["content"] for page in first["pages"])


@pytest.mark.slow
def test_it_says_when_time_runs_out(site):
    site.publish(["/a", "/hung", "/b", "/hung-too"])
    site.routes["/hung"].wait = site.routes["/hung-too"].wait = 600
    asked = {"tool": "crawl_sitemap", "url": site.url, "engine": "static"}
    with in_process(time_limit=1) as agent:
        first = agent.repeat(lambda result: result["summary"]["succeeded"] == 2, **asked)
        second = agent.repeat(bool, **asked, offset=first["next_offset"])
    assert paths(first["pages"]) == ["/a", "/hung", "/b"]
    assert first["note"] == "Time ran out: to continue, repeat the call with offset=3."
    assert (second["summary"]["failed"], "next_offset" in second) == (1, False)


def test_static_pages_are_decoded_and_converted(agent, site):
    page = '<title>Th&eacute; &amp; café</title><h2>Menü</h2><p>Voilà <a href="../b">ça</a>.'
    site.serve("/dir/a", page.encode("cp1252"), "text/html; charset=iso-8859-1")
    site.sitemap(["/dir/a"])
    (whole,) = agent.crawl_sitemap(site)["pages"]
    (clean,) = agent.crawl_sitemap(site, output_format="markdown-clean")["pages"]
    assert (whole["title"], whole["content"]) == ("Thé & café", "## Menü\n\nVoilà ça.")
    assert f"[ça]({site.url}/b)" in clean["content"]


@pytest.mark.browser
def test_the_browser_gets_only_pages_and_auto_only_shells(agent, site):
    site.serve("/app", "<div id=root></div><script>root.textContent = 'Drawn'</script>")
    site.serve("/banner", f"<noscript>Enable JavaScript</noscript><p>{PARAGRAPH * 5}")
    site.serve("/paper", b"%PDF-1.4", "application/pdf")
    site.sitemap(["/app", "/banner", "/paper", "/missing"])
    pages = agent.crawl_sitemap(site, engine="auto")["pages"]
    assert [(page["engine_used"], page.get("static_reason")) for page in pages] == [
        ("cdp", "spa-placeholder"),
        ("static", None),
        ("static", "non-html"),
        ("static", "non-2xx"),
    ]
    app, *_, missing = agent.call("crawl_sitemap", url=site.url)["pages"]
    assert app == {"url": site.full("/app"), "title": "", "content": "Drawn", "links_found": 0}
    assert missing["error"] == "HTTP 404 Not Found"
