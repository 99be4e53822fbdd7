"""A PDF is a page to each tool."""

import pytest

import sitecomb
from tests.mcp_server.clients import in_process
from tests.support.documents import handbook


@pytest.fixture
def url(site):
    site.serve("/handbook.pdf", handbook(), "application/pdf")
    site.page("/a")
    site.sitemap(["/a", "/handbook.pdf"])
    return site.full("/handbook.pdf")


def test_read_page_gives_all_of_it_or_one_page(agent, url):
    assert agent.call("read_page", url=url)["content"] == sitecomb.extract(handbook()).content
    second = agent.call("read_page", url=f"{url}#page=2")["content"]
    assert ("one euro" in second, "Family" in second, "solstice" in second) == (True, False, False)


def test_read_page_names_the_cause(agent, site):
    site.serve("/locked.pdf", handbook(encrypt="secret"), "application/pdf")
    assert "encrypted" in agent.error("read_page", url=site.full("/locked.pdf"))


def test_a_passage_links_to_its_page(agent, site, url):
    (best, *_) = agent.call("search_pages", url=site.url, query="handbook solstice")["results"]
    assert f"{url}#page=3" in [passage["link"] for passage in best["passages"]]


def test_crawl_sitemap_reads_it(agent, site, url):
    assert "## Fines" in agent.crawl_sitemap(site)["pages"][1]["content"]


def test_a_store_answers_with_no_request(site, url, nightly):
    nightly()
    site.requests.clear()
    with in_process(db="sitecomb.db") as agent:
        assert "solstice" in agent.call("read_page", url=f"{url}#page=3")["content"]
    assert "/handbook.pdf" not in site.requested
