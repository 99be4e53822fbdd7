import pytest

import sitecomb
from tests.support.running import by_path, codes, crawl, differences, run
from tests.support.server import html
from tests.support.stores import on_both_databases

SIGNAL = "Content-Signal: search=yes, ai-train=no"
STATED = {"content_signal": {"search": "yes", "ai-train": "no"}}


def usages(pages):
    return {path: page.metadata.get("usage") for path, page in pages.items()}


def test_extract_reads_the_tags():
    tags = """<meta name=robots content="index NoAI, noimageai">
    <meta name=tdm-reservation content=1><meta name=tdm-policy content=https://e.com/tdm.json>"""
    assert sitecomb.extract(tags).metadata["usage"] == {
        "noai": True,
        "noimageai": True,
        "tdm_reservation": True,
        "tdm_policy": "https://e.com/tdm.json",
    }


def test_each_source_is_passed_on_with_one_note(site):
    site.robots(SIGNAL, "License: /rsl.xml")
    site.publish(["/plain", "/header", "/tag", "/text", "/other"])
    headers = {"TDM-Reservation": "1", "Content-Usage": "train-ai=n"}
    site.serve("/header", html("Header"), **headers)
    site.serve("/tag", html("Tag", head="<meta name=tdm-reservation content=0>"), **headers)
    site.serve("/text", "Plain words.", "text/plain", **{"X-Robots-Tag": "noai"})
    site.serve("/other", html("Other"), **{"X-Robots-Tag": "otherbot: noai"})
    pages, summary = crawl(site.url)
    stated = STATED | {"license": [f"{site.url}/rsl.xml"]}
    by_header = stated | {"content_usage_header": {"train-ai": "n"}}
    assert usages(pages) == {
        "/plain": stated,
        "/header": by_header | {"tdm_reservation": True},
        "/tag": by_header | {"tdm_reservation": False},
        "/text": stated | {"noai": True},
        "/other": stated,
    }
    assert (codes(summary), summary.complete) == (["ai-reserved"], True)
    assert "Content-Signal: ai-train=no" in summary.problems[0].message


def test_a_site_that_allows_ai_use_gets_no_note(site):
    site.robots("Content-Signal: search=no, ai-train=yes")
    site.publish(["/a"])
    assert codes(crawl(site.url)[1]) == []


@pytest.mark.slow
def test_it_follows_robots_txt_while_the_pages_stay_unchanged(db, site, nightly):
    listed = {f"/{day}": f"2024-01-{day:02}" for day in range(1, 26)} | {"/undated": None}
    site.publish(listed)
    nightly(trust_lastmod=True)
    for lines, usage in (([SIGNAL], STATED), ([], None)):
        site.robots(*lines)
        pages, summary = nightly(trust_lastmod=True)
        expected = dict.fromkeys(listed, usage)
        assert (differences(pages), usages(pages)) == ({}, expected)
        assert summary.not_requested > 0
        assert codes(summary) == ["ai-reserved"] * len(lines)
        assert usages(by_path(sitecomb.export(db, format="text"))) == expected


@pytest.mark.slow
def test_a_header_that_comes_with_a_304_counts(site, nightly):
    site.publish(["/a"])
    nightly()
    site.routes["/a"].headers["TDM-Reservation"] = "1"
    for options, statuses in (({}, [304, 200]), ({"format": "text"}, [304])):
        pages, _ = nightly(**options)
        assert (differences(pages), usages(pages)) == ({}, {"/a": {"tdm_reservation": True}})
        assert [request.status for request in site.requests_for("/a")] == statuses


@pytest.mark.slow
@on_both_databases
def test_a_consumer_gets_its_chunks_again_when_robots_txt_changes(db, site, nightly):
    def feed():
        return [(each.id, each.change, each.usage) for each in sitecomb.chunks(db, consumer="rag")]

    site.publish(["/a"])
    nightly()
    [(chunk, _, usage)] = feed()
    assert usage == {}
    site.robots(SIGNAL)
    nightly()
    assert [request.status for request in site.requests_for("/a")] == [304]
    assert (feed(), feed()) == ([(chunk, "added", STATED)], [])
    assert run("chunks", "--db", db).stderr.count("reserves its text against AI use") == 1
    site.robots()
    nightly()
    assert feed() == [(chunk, "added", {})]
