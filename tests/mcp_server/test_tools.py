"""list_urls and crawl, and what all tools have in common."""

import os
import re
from pathlib import Path

import pytest

from sitecomb.mcp.tools import TOOLS
from tests.mcp_server.clients import PARAGRAPH, article, in_process, paths
from tests.support.server import Reply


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


@pytest.mark.parametrize("glob", ["/docs/**", "**/docs/**", "/docs/**/*.html", "{}/docs/**"])
def test_list_urls_takes_the_globs_of_the_command_line(agent, site, glob):
    site.sitemap(["/docs/a.html", "/docs/api/b.html", "/blog/c.html"])
    result = agent.call("list_urls", url=site.url, filter=glob.format(site.url))
    assert paths(result["urls"]) == ["/docs/a.html", "/docs/api/b.html"]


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
        ({"scope": "/a**"}, ["/", "/a", "/a/1"]),
        ({"include_patterns": ["/*"]}, ["/", "/a", "/b"]),
        ({"exclude_patterns": ["/a/**"]}, ["/", "/a", "/b", "/b/1"]),
        ({"include_patterns": ["**/a", "**/b"], "exclude_patterns": ["**/a"]}, ["/", "/b"]),
    ],
)
def test_crawl_keeps_within_bounds(agent, linked, arguments, expected):
    assert paths(agent.call("crawl", **linked, **arguments)["pages"]) == expected


def test_crawl_continues_without_fetching_again(agent, site, linked):
    first = agent.call("crawl", **linked, max_pages=2)
    rest = agent.call("crawl", **linked, offset=first["next_offset"])
    assert paths(rest["pages"]) == ["/b", "/a/1", "/b/1"]
    assert site.requested.count("/a") == 1


def test_crawl_does_not_follow_a_link_to_where_a_redirect_ended(agent, site):
    site.redirect("/", "/home")
    site.page("/home", links=["/home", "/a"])
    site.page("/a", links=["/home"])
    assert paths(agent.call("crawl", url=site.full("/"))["pages"]) == ["/", "/a"]


def test_crawl_gives_the_main_content_and_needs_no_chrome_by_default(site):
    site.page("/", 'See <a href="/a">this</a>.', footer="Small print")
    with in_process(chrome="no-such-chrome") as agent:
        result = agent.call("crawl", url=site.full("/"))
    start, missing = result["pages"]
    assert start["content"] == f"# Page /\n\nSee [this]({site.url}/a)."
    assert missing["error"] == "HTTP 404 Not Found"
    assert "note" not in result


def test_crawl_takes_the_arguments_that_shape_a_page(agent, site):
    article(site, "/", [PARAGRAPH, "A kettle should be descaled every month with vinegar."])
    shape = {"content_filter": "bm25", "query": "kettle", "return_raw": True, "return_fit": True}
    shape |= {"onlyMainContent": False, "includeLinks": False, "include_metrics": True}
    (page,) = agent.call("crawl", url=site.url, engine="static", concurrency=99, **shape)["pages"]
    texts = ["content", "raw_markdown", "fit_markdown"]
    assert list(page) == [
        "url",
        "title",
        *texts,
        "filter",
        "links_found",
        "engine_used",
        "depth",
        "metrics",
    ]
    assert ["steeped" in page[name] for name in texts] == [False, True, False]


@pytest.mark.slow
def test_crawl_gets_past_a_page_that_hangs(site, linked):
    site.routes["/a"].wait = 600
    with in_process(time_limit=1) as agent:
        agent.repeat(lambda result: result["summary"]["succeeded"], "crawl", **linked, max_pages=1)
        result = agent.call("crawl", **linked, max_pages=1, offset=1)
    (page,) = result["pages"]
    assert (page["url"], page["depth"], result["next_offset"]) == (site.full("/a"), 1, 2)
    assert "time limit" in page["error"]


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("list_urls", {"limt": 3}, "'limt'; did you mean limit"),
        ("crawl", {"max_depth": -1}, "max_depth"),
        ("crawl", {"output_format": "pdf"}, "output_format"),
        ("crawl", {"max_dept": 1}, "did you mean max_depth"),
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
            assert agent.error(tool, url="sitemap.xml", **more).startswith(
                "Error: Invalid URL" if tool == "crawl_sitemap" else "Error: url must be a full URL"
            )
        named = {"url": site.url, "sitemap_url": site.full("/sitemap.xml")}
        assert "private address" in agent.error("crawl_sitemap", **named)
    assert site.requested == []


def test_the_operator_alone_maps_a_host_and_that_opens_no_other_port(site, names, dead_port):
    site.sitemap(["https://live.test/a"])
    with in_process(allow_private=False, map_host={"live.test": site.url}) as agent:
        assert "https://live.test/a" in str(agent.call("list_urls", url="https://live.test"))
        assert "private address" in agent.error("list_urls", url=f"http://127.0.0.1:{dead_port}")
        assert "map_host" not in str(agent.tools())


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["private", "robots", "blocked", "large", "other-site"])
def test_no_message_names_a_setting_that_the_caller_cannot_change(site, elsewhere, fault):
    site.publish(["/a"])
    cause = {
        "private": "private address",
        "robots": "robots.txt",
        "blocked": "blocked",
        "large": "larger than",
        "other-site": "another site",
    }[fault]
    if fault == "robots":
        site.routes["/robots.txt"] = Reply(status=503)
    elif fault == "blocked":
        site.routes["/"] = site.routes["/a"] = Reply(status=403)
    elif fault == "large":
        article(site, "/a", [PARAGRAPH] * 20)
    elif fault == "other-site":
        site.redirect("/a", elsewhere.full("/b"))
    answers = ""
    with in_process(allow_private=fault != "private", max_page_bytes=2000) as agent:
        for tool in TOOLS:
            more = {"query": "tea"} if tool == "search_pages" else {}
            more |= {} if tool == "list_urls" else {"engine": "static"}
            url = site.full("/a") if tool in ("read_page", "crawl") else site.url
            answers += agent.begin(tool, url=url, **more).result().content[0].text
    assert cause in answers
    assert re.findall(r"--[a-z][\w-]*|`[a-z_]+`", answers) == []


def test_every_tool_says_when_to_use_it_and_when_not(agent):
    for tool in agent.tools().values():
        assert "Use it" in tool.description
        assert "Do not use it" in tool.description
        assert "--" not in f"{tool.description} {tool.input_schema}"


def tool_reference(tools):
    """An argument that several tools share is described once."""
    lines, described = [], {}
    for tool in tools.values():
        lines += [f"### {tool.name}", "", tool.description, ""]
        lines += ["| Argument | Type | Meaning |", "|---|---|---|"]
        shared = {}
        for name, about in tool.input_schema["properties"].items():
            first = described.setdefault((name, about["description"]), tool.name)
            if name != "url" and first != tool.name:
                shared.setdefault(first, []).append(f"`{name}`")
                continue
            kind = ", ".join(f"`{value}`" for value in about.get("enum", ())) or about["type"]
            kind += ", required" * (name in tool.input_schema["required"])
            meaning = about["description"].replace("*", r"\*")
            lines.append(f"| `{name}` | {kind} | {meaning} |")
        also = [f"As for `{first}`: {', '.join(names)}." for first, names in shared.items()]
        lines += ["", " ".join(also), ""] if also else [""]
    return "\n".join(lines)


def test_the_tool_reference_is_current(agent):
    page = Path(__file__).parents[2] / "docs/mcp.md"
    mark = "<!-- Generated from the code: REWRITE_DOCS=1 scripts/test -k reference -->\n\n"
    opening, _, generated = page.read_text().partition(mark)
    if os.environ.get("REWRITE_DOCS"):
        page.write_text(opening + mark + (generated := tool_reference(agent.tools())))
    assert generated == tool_reference(agent.tools())


@pytest.mark.parametrize("tool", ["read_page", "crawl", "list_urls", "site_changes"])
def test_calls_share_no_cookies_and_show_no_key(agent, site, cache_folder, tool):
    start = "/?token=k3y0fth3s1t3"
    site.publish([start])
    site.serve(start, f"<p>{PARAGRAPH}<a href='{start}'>Home</a>", Set_Cookie="sid=1")
    for _ in range(2):
        site.requests.clear()
        assert "k3y0fth3s1t3" not in str(agent.call(tool, url=site.url + start))
        assert site.requests_for(start)[0].headers["Cookie"] is None
    files = filter(Path.is_file, cache_folder.rglob("*"))
    assert not [file for file in files if b"k3y0fth3s1t3" in file.read_bytes()]


@pytest.mark.slow
def test_no_call_gets_the_operators_cookies(site):
    site.publish(["/a"])
    Path("cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t1\n")
    with in_process(cookies="cookies.txt") as agent:
        for tool in ("crawl", "list_urls", "site_changes"):
            agent.call(tool, url=site.url)
    assert {request.headers["Cookie"] for request in site.requests} == {None}
