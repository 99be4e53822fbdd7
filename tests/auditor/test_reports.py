"""The command, its exit statuses, and the report in each format."""

import asyncio
import csv
import json
from pathlib import Path

import openpyxl
import pytest

import sitecomb
from tests.auditor.auditing import announce, audit
from tests.support.running import QUICK, read_json, read_jsonl, run

FIELDS = ["code", "severity", "url", "sitemap", "message"]


@pytest.fixture
def flawed(site):
    """Five warnings."""
    announce(site)
    site.sitemap({"/": None, **{f"/{n}": {"priority": f"={n}+1"} for n in range(5)}})
    return site


def test_every_format_holds_the_same_findings(flawed):
    paths = [Path(f"report.{suffix}") for suffix in ("json", "jsonl", "csv", "xlsx")]
    findings, _ = audit(flawed.url, output=paths)
    records = [finding.as_record() for finding in findings]
    assert [list(record) for record in records] == [FIELDS] * 5

    report = read_json("report.json")
    assert (list(report), report["summary"]["codes"]) == (
        ["summary", "findings"],
        {"invalid-priority": 5},
    )
    assert report["findings"] == read_jsonl("report.jsonl") == records
    assert list(csv.DictReader(Path("report.csv").read_text("utf-8-sig").splitlines())) == records
    book = openpyxl.load_workbook("report.xlsx")
    assert book.sheetnames == ["Summary", "Findings"]
    assert {"verdict": "5 warnings", "invalid-priority": 5}.items() <= {
        row[:2] for row in book["Summary"].values
    }
    assert list(book["Findings"].values) == [tuple(FIELDS), *(tuple(r.values()) for r in records)]


@pytest.mark.slow
def test_the_workbook_has_every_url_and_every_broken_link(site):
    announce(site, "Disallow: /private")
    site.publish(["/", "/a", "/old", "/hidden", "/copy", "/private", "/dead"])
    site.page("/", title="=Home", links=["/a", "/a#top", "/old", "/dead", "/new"])
    site.page("/a", links=["/", "/a", "/dead"], head='<link rel="canonical" href="/a">')
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.page("/copy", head='<link rel="canonical" href="/a">')
    site.page("/new")
    site.redirect("/old", "/a", 302)
    del site.routes["/dead"]

    def sheets(**options):
        audit(site.url, output="report.xlsx", **options)
        book = openpyxl.load_workbook("report.xlsx")
        return {
            sheet.title: [
                tuple(c.replace(site.url, "") if isinstance(c, str) else c for c in row)
                for row in sheet.values
            ]
            for sheet in book
        }

    book, listed = sheets(follow_links=True), "/sitemap.xml"
    assert book["Pages"] == [
        (
            *("url", "status", "redirect", "final_status", "indexable", "reason"),
            *("canonical", "title", "links_in", "sitemap"),
        ),
        ("/", 200, None, None, True, None, None, "=Home", 1, listed),
        ("/a", 200, None, None, True, None, "/a", "Page /a", 1, listed),
        ("/old", 302, "/a", 200, False, "redirect", None, None, 1, listed),
        ("/hidden", 200, None, None, False, "noindex", None, "Page /hidden", 0, listed),
        ("/copy", 200, None, None, False, "canonical-elsewhere", "/a", "Page /copy", 0, listed),
        ("/private", None, None, None, False, "disallowed", None, None, 0, listed),
        ("/dead", 404, None, None, False, "page-error", None, None, 2, listed),
        ("/new", 200, None, None, True, None, None, "Page /new", 1, None),
    ]
    assert [row[:2] for row in book["Broken links"][1:]] == [("/", "/dead"), ("/a", "/dead")]
    assert sheets(check_pages=True)["Pages"] == book["Pages"][:-1]
    assert [row[5] for row in sheets(sample=2)["Pages"]].count("not-requested") == 4


def test_among_several_reports_a_named_type_is_for_those_with_no_suffix(flawed):
    audit(flawed.url, output=["report.html", "findings"], output_type="jsonl")
    assert Path("report.html").read_text().lstrip().startswith("<!DOCTYPE html>")
    assert len(read_jsonl("findings")) == 5


def test_a_report_that_cannot_be_written_is_refused_before_any_request(flawed):
    with pytest.raises(sitecomb.OptionsError, match=r"\.html, \.json"):
        sitecomb.audit(flawed.url, output="report.pdf")
    with pytest.raises(sitecomb.OutputError, match="missing"):
        audit(flawed.url, output=["report.json", "missing/report.html"])
    assert (flawed.requests, list(Path().iterdir())) == ([], [])


def test_an_audit_that_fails_leaves_the_last_report(site):
    Path("report.json").write_text("last")
    with pytest.raises(sitecomb.FetchError):
        audit(site.url + "/missing.xml", output="report.json")
    assert [path.read_text() for path in Path().iterdir()] == ["last"]


def test_the_async_version(flawed):
    async def codes():
        findings = sitecomb.aaudit(flawed.url, **QUICK)
        return [finding.code async for finding in findings], findings.summary.verdict

    assert asyncio.run(codes()) == (["invalid-priority"] * 5, "5 warnings")


@pytest.mark.slow
def test_the_terminal_gets_the_verdict_and_a_few_of_each_code(flawed):
    done = run("audit", flawed.url, "--delay=0", "--fail-on=error", "--summary=summary.json")
    lines = done.stdout.splitlines()
    assert (done.returncode, lines[0]) == (0, f"5 warnings: {flawed.url}/ (6 URLs in 1 sitemap)")
    assert lines[2].startswith("warning invalid-priority (5): ")
    assert (len(lines), lines[6]) == (9, "  and 2 more; use -o report.html to see them")
    assert read_json("summary.json")["severities"] == {"error": 0, "warning": 5, "info": 0}


@pytest.mark.slow
def test_fail_on_comes_before_partial_and_the_report_is_written_either_way(flawed):
    flawed.routes["/pages.xml"] = flawed.routes["/sitemap.xml"]
    flawed.index(["/pages.xml", "/dead.xml"])
    for flags, status in [([], 3), (["--fail-on=warning"], 4)]:
        done = run("audit", flawed.url, "--delay=0", "-o", f"{status}.json", *flags)
        assert (done.returncode, done.stdout) == (status, "")
        assert len(read_json(f"{status}.json")["findings"]) == 6


@pytest.mark.slow
def test_standard_input_to_standard_output_with_a_sites_text_kept_harmless(site):
    listed = site.urlset(["/a\u202e b"])
    done = run("audit", "-", "--output-type=json", input=listed)
    assert [f["code"] for f in json.loads(done.stdout)["findings"]] == ["invalid-url"]
    assert "\u202e" not in run("audit", "-", input=listed).stdout
