import re

import pytest

from sitecomb.mcp.sectioned_page import split_anchor
from tests.mcp_server.clients import PARAGRAPH, article, in_process


def test_read_page_gives_parts_that_join_up(agent, site):
    paragraphs = [f'{number} "🍵" {PARAGRAPH.strip()}' for number in range(500)]
    article(site, "/long", paragraphs)
    parts = [agent.call("read_page", url=site.full("/long"))]
    site.page("/long", "It changes between two calls.")
    while "next_offset" in parts[-1]:
        parts += [agent.call("read_page", url=site.full("/long"), offset=parts[-1]["next_offset"])]
    assert len(parts) == 4
    assert parts[0]["content"].endswith("cup.\n\n")
    assert "".join(part["content"] for part in parts) == "\n\n".join(paragraphs)
    assert "It changes" in agent.call("read_page", url=site.full("/long"))["content"]


def test_read_page_says_why_it_cannot(agent, site):
    site.page("/a")
    assert agent.error("read_page", url=site.full("/b")) == "read_page error: HTTP 404 Not Found"
    assert agent.error("read_page", url=site.full("/a"), offset=999).startswith("Error: offset is")


MANUAL = f"""<!DOCTYPE html><meta charset=utf-8><title>Manual</title><main>
<h1 id=manual>Manual</h1><p>{PARAGRAPH}
<section id=care><span id=upkeep></span><h2>Care</h2><p>Rinse the pot.
<h3 id=größe>Size</h3><p>It holds a litre.<h3>Scale and stains</h3><p>Use vinegar.</section>
<h2 id=api>API</h2><p>{PARAGRAPH}
<dl><dt id=pot.fill>fill(litres)<dt id=pot.top_up>top_up()<dd><p>Adds water.
<dt id=pot.pour>pour()<dd><p>Empties it.</dl><p>That is all.
<h3>Lids</h3><dl><dt id=lid.lift>lift()<dd></dl><p>Lets the steam out.</main>"""
CARE = (
    "## Care\n\nRinse the pot.\n\n### Size\n\nIt holds a litre.\n\n"
    "### Scale and stains\n\nUse vinegar."
)


@pytest.fixture
def manual(site):
    site.serve("/manual", MANUAL)
    return site.full("/manual")


@pytest.fixture
def settings(site):
    """A page of four results' size."""
    entries = "".join(
        f"<h2 id=group-{group}>Group {group}</h2>"
        + "".join(
            f"<h3 id=s-{group}-{n}>SETTING_{group}_{n}</h3><p>{PARAGRAPH * 4}" for n in range(15)
        )
        for group in range(10)
    )
    last = "<h2 id=lid>LID</h2><p>Whether the kettle whistles."
    site.serve("/settings", f"<title>Settings</title><main><h1>Settings</h1>{entries}{last}</main>")
    return site.full("/settings")


@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("care", CARE),
        ("upkeep", CARE),
        ("care:~:text=Rinse", CARE),
        ("größe", "### Size\n\nIt holds a litre."),
        ("gr%C3%B6%C3%9Fe", "### Size\n\nIt holds a litre."),
        ("scale-and-stains", "### Scale and stains\n\nUse vinegar."),
        ("pot.pour", "**pour()**\n\nEmpties it."),
        ("pot.fill", "**fill(litres)**\n\n**top_up()**\n\nAdds water."),
        ("lid.lift", "**lift()**\n\nLets the steam out."),
    ],
)
def test_an_anchor_gives_its_section_with_the_subsections(agent, manual, anchor, expected):
    result = agent.call("read_page", url=f"{manual}#{anchor}")
    assert (result["content"], result["content_length"]) == (expected, len(expected))
    assert "note" not in result


def test_an_unknown_anchor_gives_the_page_and_says_so(agent, manual):
    whole = agent.call("read_page", url=manual)["content"]
    result = agent.call("read_page", url=f"{manual}#pot.pouring")
    assert result["content"] == whole
    assert "No section has the anchor #pot.pouring" in result["note"]
    assert "Similar anchors: #pot.pour" in result["note"]
    as_text = agent.call("read_page", url=f"{manual}#care", output_format="text")
    assert "Only markdown has sections" in as_text["note"]


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("", ("", "")),
        ("#top", ("", "")),
        ("#/guide", ("#/guide", "")),
        ("#/guide?id=install", ("#/guide", "install")),
        ("#/?id=install", ("", "install")),
        ("#/item?id=7", ("#/item?id=7", "")),
        ("#page=3&zoom=50", ("", "page=3")),
    ],
)
def test_a_route_is_part_of_the_page_and_no_anchor(fragment, expected):
    page, anchor = split_anchor(f"https://e.com/{fragment}")
    assert (page.removeprefix("https://e.com/"), anchor) == expected


def test_invisible_characters_do_not_shift_a_section(agent, site):
    site.serve("/", MANUAL.replace("Manual</h1>", "Man" + "\U000e0041" * 50 + "ual</h1>"))
    content = agent.call("read_page", url=site.full("/#care"))["content"]
    assert content == f"{CARE}\n\n[Content sanitized: 50 invisible characters removed]"


def test_the_first_part_of_a_long_page_has_an_outline_whose_anchors_work(agent, settings, manual):
    first, *rest = agent.parts("read_page", url=settings)
    lines = first["outline"].splitlines()
    assert lines[:3] == [
        "- Settings (offset 0)",
        "  - [Group 0](#group-0)",
        "    - [SETTING_0_0](#s-0-0)",
    ]
    assert len(lines) == 162
    assert rest
    assert not any("outline" in part for part in [*rest, agent.call("read_page", url=manual)])
    (anchor,) = re.findall(r"\((#.*)\)", lines[-1])
    content = agent.call("read_page", url=settings + anchor)["content"]
    assert content == "## LID\n\nWhether the kettle whistles."


@pytest.mark.slow
def test_a_small_budget_keeps_the_outline_s_top_levels_and_a_long_section_whole(settings):
    with in_process(max_result_bytes=3000) as agent:
        first = agent.call("read_page", url=settings)
        group = "".join(p["content"] for p in agent.parts("read_page", url=f"{settings}#group-3"))
        matches = agent.parts("read_page", url=f"{settings}#group-3", query="tea")
    assert "(#lid)" in first["outline"]
    assert "leaves out" in first["note"]
    assert re.findall(r"### SETTING_(\w+)", group) == [f"3_{n}" for n in range(15)]
    links = [section["link"] for part in matches for section in part["sections"]]
    assert sorted(links) == sorted(f"{settings}#s-3-{n}" for n in range(15))


def test_a_query_gives_the_best_sections_with_their_links(agent, settings):
    result = agent.call("read_page", url=settings, query="Does it whistle?")
    assert result["content"] == "## LID\n\nWhether the kettle whistles."
    (section,) = result["sections"]
    assert (section["heading"], section["link"]) == ("Settings > LID", f"{settings}#lid")
    assert (
        agent.call("read_page", url=settings, offset=section["offset"])["content"]
        == (result["content"])
    )
    named = agent.call("read_page", url=settings, query="SETTING_7_12")
    assert named["sections"][0]["link"] == f"{settings}#s-7-12"


def test_a_query_that_matches_nothing_gives_the_outline(agent, manual):
    result = agent.call("read_page", url=manual, query="espresso")
    assert (result["content"], result["sections"]) == ("", [])
    assert "[API](#api)" in result["outline"]


@pytest.mark.parametrize("output_format", ["markdown-clean", "text"])
def test_of_a_long_section_a_query_gives_the_passage(agent, site, output_format):
    article(site, "/", [*[PARAGRAPH] * 200, "The kettle whistles.", *[PARAGRAPH] * 200])
    result = agent.call("read_page", url=site.url, query="whistle", output_format=output_format)
    assert re.fullmatch(r"\[…\]\n\n.*The kettle whistles.*\n\n\[…\]", result["content"], re.S)
    assert len(result["content"]) < 1500


def test_a_row_of_a_long_table_comes_with_the_header(agent, site):
    rows = "".join(f"<tr><td>E{n}<td>Fault number {n} of the kettle" for n in range(2000))
    site.serve("/", f"<main><h1>Errors</h1><table><tr><th>Code<th>Meaning{rows}</table></main>")
    content = agent.call("read_page", url=site.url, query="E1717")["content"]
    assert "| Code | Meaning |\n| --- | --- |\n" in content
    assert "| E1717 | Fault number 1717 of the kettle |" in content
    assert len(content) < 1500
