import pytest

from tests.mcp_server.clients import PARAGRAPH, in_process

pytestmark = pytest.mark.slow

USAGE = {"content_signal": {"ai-input": "no"}}
NOTE = "reserves its text against AI use (Content-Signal: ai-input=no)"


def publish(site, text=PARAGRAPH):
    site.robots("Content-Signal: ai-input=no")
    site.publish(["/", "/b"])
    site.page("/", text, links=["/b"])
    site.page("/b", f"{text} Green tea.")


@pytest.mark.parametrize("from_store", [False, True])
def test_each_tool_passes_it_on_with_one_note(site, db, nightly, from_store):
    publish(site)
    if from_store:
        nightly()
    with in_process(**{"db": db} if from_store else {}) as agent:
        page = agent.call("read_page", url=site.url)
        assert (page["usage"], page["note"].count(NOTE)) == (USAGE, 1)
        for key, result in [
            ("pages", agent.crawl_sitemap(site)),
            ("pages", agent.call("crawl", url=site.url)),
            ("results", agent.call("search_pages", url=site.url, query="steeped tea")),
        ]:
            assert [each["usage"] for each in result[key]] == [USAGE, USAGE]
            assert result["note"].count(NOTE) == 1


def test_changes_have_it_and_cached_pages_follow_robots_txt(site):
    publish(site)
    with in_process() as agent:
        agent.call("site_changes", url=site.url)
        publish(site, f"{PARAGRAPH} It is hot.")
        result = agent.call("site_changes", url=site.url)
        assert [change["usage"] for change in result["changes"]] == [USAGE, USAGE]
        assert result["note"].count(NOTE) == 1
        site.robots()
        found = agent.call("search_pages", url=site.url, query="steeped tea")
        assert [result.get("usage") for result in found["results"]] == [None, None]
