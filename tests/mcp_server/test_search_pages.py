import pytest

from sitecomb.mcp.ranking import rank_urls
from tests.mcp_server.clients import PARAGRAPH, article, paths
from tests.support.server import Reply

ANSWER = "Descale the kettle with vinegar once a month."


def search(agent, url, query="How do I descale a kettle?", **arguments):
    return agent.call("search_pages", url=url, query=query, **arguments)


def large_site(site, *paths):
    site.routes["*"] = Reply(f"<p>{PARAGRAPH}", headers={"Content-Type": "text/html"})
    site.sitemap([*(f"/notes/{number}" for number in range(3000)), *paths])


@pytest.mark.slow
def test_one_call_answers_from_a_large_site(agent, site):
    large_site(site, "/care/kettledescaling.html")
    site.page("/care/kettledescaling.html", f"{PARAGRAPH}<h2>Scale</h2><p>{ANSWER}", title="Care")
    result = search(agent, site.url)
    (best,) = result["results"]
    assert best["url"] == site.full("/care/kettledescaling.html")
    assert best["passages"] == [{"heading": "Scale", "text": ANSWER}]
    assert result["summary"] == {
        "pages_known": 3002,
        "pages_searched": 16,
        "pages_fetched": 16,
        "matching_pages": 1,
    }
    assert "16 of 3,002 pages were searched" in result["note"]
    assert search(agent, site.url)["summary"]["pages_fetched"] == 0


def test_links_say_what_a_url_does_not(agent, site):
    large_site(site)
    site.page("/", '<a href="/notes/2718">Descaling kettles</a>')
    site.page("/notes/2718", ANSWER)
    assert "/notes/2718" in paths(search(agent, site.url, max_pages=1)["results"])


def test_an_index_page_is_read_early(agent, site):
    large_site(site, "/bookindex.html")
    site.page("/", links=["/bookindex.html"])
    site.page("/bookindex.html", '<ul><li>kettle, descaling: <a href="/notes/2718">9.4</a></ul>')
    site.page("/notes/2718", ANSWER)
    assert "/notes/2718" in paths(search(agent, site.url, max_pages=3)["results"])


def test_a_very_large_site_is_shortlisted():
    labels = {f"https://e.com/a/{number}": [] for number in range(20_000)}
    labels |= {"https://e.com/a/kettles": [], "https://e.com/b": ["Descaling"]}
    assert set(rank_urls("descale a kettle", labels, 2, "")) == set(list(labels)[-2:])


def test_stored_pages_are_searched_unless_they_are_a_sessions(agent, site):
    large_site(site)
    site.page("/notes/1000", ANSWER)
    site.page("/notes/2000", f"Again: {ANSWER}")
    site.page("/notes/2500", "緑茶の入れ方を説明します。")
    agent.crawl_sitemap(site, filter="**/1000", cache_mode="enabled")
    agent.crawl_sitemap(site, filter="**/2000", cache_mode="enabled", cache_scope="session")
    agent.call("read_page", url=site.full("/notes/2500"))
    assert paths(search(agent, site.url, max_pages=1)["results"]) == ["/notes/1000"]
    assert paths(search(agent, site.url, "緑茶", max_pages=1)["results"]) == ["/notes/2500"]


def test_a_page_dated_after_its_copy_is_read_again(agent, site):
    site.publish(["/a", "/b"])
    site.page("/a", "Never descale a kettle.")
    site.page("/b", "A kettle page that will go.")
    search(agent, site.url)
    site.page("/a", ANSWER)
    del site.routes["/b"]
    site.sitemap(dict.fromkeys(["/a", "/b"], "2999-01-01"))
    result = search(agent, site.url)
    assert [found["passages"][0]["text"] for found in result["results"]] == [ANSWER]
    assert paths(result["problems"]) == ["/b"]


def test_with_no_sitemap_it_follows_links_within_the_section(agent, site):
    site.page("/help/", links=["/help/care", "/shop"])
    site.page("/help/care", links=["/help/care/scale"])
    site.page("/help/care/scale", ANSWER)
    assert paths(search(agent, site.full("/help/"))["results"]) == ["/help/care/scale"]
    assert "/shop" not in site.requested


def test_results_come_in_parts(agent, site):
    listed = [f"/{number}" for number in range(20)]
    for path in listed:
        article(site, path, [f"{path} {ANSWER * 24}"] * 4)
    site.sitemap(listed)
    first = search(agent, site.url, max_pages=20, limit=20)
    rest = search(agent, site.url, max_pages=20, limit=20, offset=first["next_offset"])
    assert sorted(paths(first["results"] + rest["results"])) == sorted(listed)
