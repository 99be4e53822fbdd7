"""list_urls, crawl and read_page, and what all tools have in common."""

import os
from pathlib import Path

import pytest

from sitecomb.mcp.tools import TOOLS
from tests.mcp_server.clients import PARAGRAPH, article, in_process, paths


def test_list_urls_outlines_the_site_and_reads_no_page(agent, site):
    site.sitemap({"/": None, "/docs/a": "2026-05-12", "/docs/api/b": None, "/blog/c": None})
    result = agent.call("list_urls", url=site.url)
    assert result["summary"] == {"total_urls": 4, "sitemap_source": site.full("/sitemap.xml")}
    outline = {row["section"].removeprefix(site.url): row["urls"] for row in result["outline"]}
    assert outline == {"/": 4, "/blog/": 1, "/docs/": 2, "/docs/api/": 1}
    assert result["urls"][1]["lastmod"].startswith("2026-05-12")
    assert paths(agent.call("list_urls", url=site.full("/docs"))["urls"]) == [
        "/docs/a",
        "/docs/api/b",
    ]
    assert paths(agent.call("list_urls", url=site.url, filter="**/c")["urls"]) == ["/blog/c"]
    assert "/docs/a" not in site.requested


def test_list_urls_comes_in_parts(agent, site):
    site.sitemap(listed := [f"/{number % 7}/{number}/" for number in range(2000)])
    found, result = [], {"next_offset": 0}
    while "next_offset" in result:
        result = agent.call("list_urls", url=site.url, limit=5000, offset=result["next_offset"])
        found += paths(result["urls"])
    assert found == listed


def test_list_urls_points_to_crawl(agent, site):
    assert "crawl follows its links" in agent.error("list_urls", url=site.url)


@pytest.fixture
def linked(site, elsewhere):
    site.page("/", links=["/a", "/b#top", "/b", "/logo.png", elsewhere.url])
    site.page("/a", links=["/", "/a/1"])
    site.page("/b", links=["/b/1"])
    site.page("/a/1", links=["/deep"])
    site.page("/b/1")
    return {"url": site.full("/"), "engine": "static"}


def test_crawl_follows_links_breadth_first(agent, linked, elsewhere):
    result = agent.call("crawl", **linked)
    assert paths(result["pages"]) == ["/", "/a", "/b", "/a/1", "/b/1"]
    assert [page["depth"] for page in result["pages"]] == [0, 1, 1, 2, 2]
    assert result["summary"]["max_depth_reached"] == 2
    assert "next_offset" not in result
    assert elsewhere.requested == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"max_depth": 0}, ["/"]),
        ({"scope": "**/a**"}, ["/", "/a", "/a/1"]),
        ({"include_patterns": ["**/a", "**/b"], "exclude_patterns": ["**/a"]}, ["/", "/b"]),
    ],
)
def test_crawl_keeps_within_bounds(agent, linked, arguments, expected):
    assert paths(agent.call("crawl", **linked, **arguments)["pages"]) == expected


def test_crawl_goes_on_without_fetching_again(agent, site, linked):
    first = agent.call("crawl", **linked, max_pages=2)
    rest = agent.call("crawl", **linked, offset=first["next_offset"])
    assert paths(rest["pages"]) == ["/b", "/a/1", "/b/1"]
    assert site.requested.count("/a") == 1


def test_read_page_gives_parts_that_join_up(agent, site):
    paragraphs = [f'{number} "🍵" {PARAGRAPH.strip()}' for number in range(500)]
    article(site, "/long", paragraphs)
    parts = [agent.call("read_page", url=site.full("/long"))]
    site.page("/long", "It changes between two calls.")
    while "next_offset" in parts[-1]:
        parts += [agent.call("read_page", url=site.full("/long"), offset=parts[-1]["next_offset"])]
    assert len(parts) == 3
    assert parts[0]["content"].endswith("cup.\n\n")
    assert "".join(part["content"] for part in parts) == "\n\n".join(paragraphs)
    assert "It changes" in agent.call("read_page", url=site.full("/long"))["content"]


def test_read_page_says_why_it_cannot(agent, site):
    site.page("/a")
    assert agent.error("read_page", url=site.full("/b")) == "read_page error: HTTP 404 Not Found"
    assert agent.error("read_page", url=site.full("/a"), offset=999).startswith("Error: offset is")


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("list_urls", {"limt": 3}, "'limt'; did you mean limit"),
        ("crawl", {"max_depth": -1}, "max_depth"),
        ("crawl", {"output_format": "markdown-clean", "content_filter": "bm25"}, "query"),
        ("read_page", {"output_format": "pdf"}, "output_format"),
        ("search_pages", {}, "query"),
        ("search_pages", {"query": "tea", "max_pages": 101}, "max_pages"),
        ("site_changes", {"after_run": 9}, "after_run"),
        ("site_changes", {"offset": 9}, "offset"),
    ],
)
def test_an_error_names_the_bad_argument(agent, site, tool, arguments, named):
    error = agent.error(tool, url=site.url, **arguments)
    assert error.startswith("Error: ")
    assert named in error


def test_no_tool_reaches_a_private_address_or_a_file(site):
    site.publish(["/a"])
    Path("sitemap.xml").write_text(site.urlset(["/a"]))
    with in_process(allow_private=False) as agent:
        for tool in TOOLS:
            more = {"query": "tea"} if tool == "search_pages" else {}
            (answer,) = agent.begin(tool, url=site.url, **more).result().content
            assert "private address" in answer.text
            assert agent.error(tool, url="sitemap.xml", **more).startswith("Error: Invalid URL")
        named = {"url": site.url, "sitemap_url": site.full("/sitemap.xml")}
        assert "private address" in agent.error("crawl_sitemap", **named)
    assert site.requested == []


def test_the_operator_alone_maps_a_host_and_that_opens_no_other_port(site, names, dead_port):
    site.sitemap(["https://live.test/a"])
    with in_process(allow_private=False, map_host={"live.test": site.url}) as agent:
        assert "https://live.test/a" in str(agent.call("list_urls", url="https://live.test"))
        assert "private address" in agent.error("list_urls", url=f"http://127.0.0.1:{dead_port}")
        assert "map_host" not in str(agent.tools())


def test_every_tool_says_when_to_use_it_and_when_not(agent):
    for tool in agent.tools().values():
        assert "Use it" in tool.description
        assert "Do not use it" in tool.description


def tool_reference(tools):
    lines = []
    for tool in tools.values():
        lines += [f"### {tool.name}", "", tool.description, ""]
        lines += ["| Argument | Type | Meaning |", "|---|---|---|"]
        for name, about in tool.input_schema["properties"].items():
            kind = ", ".join(f"`{value}`" for value in about.get("enum", ())) or about["type"]
            kind += ", required" * (name in tool.input_schema["required"])
            meaning = about["description"].replace("*", r"\*")
            lines.append(f"| `{name}` | {kind} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def test_the_tool_reference_is_current(agent):
    page = Path(__file__).parents[2] / "docs/mcp.md"
    mark = "<!-- Generated from the code: REWRITE_DOCS=1 scripts/test -k reference -->\n\n"
    opening, _, generated = page.read_text().partition(mark)
    if os.environ.get("REWRITE_DOCS"):
        page.write_text(opening + mark + (generated := tool_reference(agent.tools())))
    assert generated == tool_reference(agent.tools())
