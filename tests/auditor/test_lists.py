"""Auditing the pages of a list of URLs."""

from pathlib import Path

import openpyxl
import pytest

import sitecomb
from tests.auditor.auditing import audit, brief
from tests.support.running import run
from tests.support.server import Reply


@pytest.fixture
def rows(site, elsewhere):
    site.robots("Disallow: /private")
    site.page("/a", links=["/unlisted"])
    site.page("/soft", title="Product not found")
    site.redirect("/short", f"{site.url}/a")
    elsewhere.page("/hidden", head='<meta name="robots" content="noindex">')
    urls = [*map(site.full, ["/a", "/a", "/dead", "/private", "/soft", "/short"])]
    urls += [f"{elsewhere.url}/hidden", "to be decided"]
    return [["SKU", "URL"], *([f"00{n}", url] for n, url in enumerate(urls))]


def save(name, rows):
    if name.endswith(".txt"):
        Path(name).write_text("\n".join(row[-1] for row in rows[1:]))
    elif name.endswith(".csv"):
        Path(name).write_text("\n".join(map(";".join, rows)))
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
    return name


@pytest.mark.slow
@pytest.mark.parametrize("way", ["urls", "iterable", "list.txt", "list.csv", "list.xlsx"])
def test_exactly_the_listed_pages_are_checked_on_any_host(site, elsewhere, rows, way):
    if way == "iterable":
        findings, summary = audit(None, urls=(url for _, url in rows[1:]))
    elif way == "urls":
        findings, summary = audit(None, urls=save("list.xlsx", rows))
    else:
        findings, summary = audit(save(way, rows), check_pages=way == "list.txt")
    assert brief(site, findings) == [
        ("invalid-url", "to be decided"),
        ("disallowed", "/private"),
        ("page-error", "/dead"),
        ("soft-404", "/soft"),
        ("noindex", f"{elsewhere.url}/hidden"),
        ("redirect", "/short"),
    ]
    assert sorted(site.requested) == ["/a", "/a", "/dead", "/robots.txt", "/short", "/soft"]
    assert (summary.urls, summary.sitemaps) == (6, 0)


@pytest.mark.slow
def test_the_command_and_the_lists_own_columns_in_the_workbook(site, rows):
    done = run("audit", "--urls", save("list.csv", rows), "--delay=0", "-o", "report.xlsx")
    assert "5 errors, 1 warning: list.csv (6 URLs, 6 requested)" in done.stderr
    pages = list(openpyxl.load_workbook("report.xlsx")["Pages"].values)
    assert [row[-1] for row in pages] == ["SKU", "000, 001", "002", "003", "004", "005", "006"]
    assert run("audit", "--urls=-", "--delay=0", input=f"{site.url}/a").stdout.startswith(
        "No faults found: standard input (1 URL, 1 requested)"
    )


def test_a_text_file_whose_pages_were_not_requested_is_not_called_faultless(site):
    summary = audit(save("list.txt", [["URL"], [f"{site.url}/dead"]]))[1]
    assert (summary.verdict, site.requests) == ("No page was checked", [])
    assert "`check_pages`" in summary.not_checked[-1]


def test_nor_is_one_whose_pages_could_not_be_requested(site, dead_port):
    summary = audit(None, urls=[site.url], proxy=f"127.0.0.1:{dead_port}")[1]
    assert (summary.verdict, summary.complete) == ("No page was checked", False)


def test_a_host_that_fails_does_not_stop_the_others(site, elsewhere, dead_port):
    site.page("/a")
    elsewhere.routes["/robots.txt"] = Reply(status=500)
    dead = f"http://127.0.0.3:{dead_port}/a"
    findings, summary = audit(None, urls=[dead, elsewhere.url, f"{site.authority}/a"])
    assert brief(site, findings) == [
        ("robots-unavailable", f"{elsewhere.url}/robots.txt"),
        ("page-error", dead),
    ]
    assert (site.requested[-1], summary.complete) == ("/a", False)


def test_a_redirect_is_under_the_address_rule(site, elsewhere):
    site.redirect("/a", elsewhere.url)
    findings = audit(None, urls=[f"{site.url}/a"])[0]
    assert (brief(site, findings), elsewhere.requests) == ([("redirect", "/a")], [])


def test_a_sample_is_taken_from_what_the_filters_leave(site):
    site.routes["*"] = Reply(status=204)
    urls = [f"{site.url}/{folder}/{n}" for n in range(50) for folder in "aab"]
    summary = audit(None, urls=urls, sample=7, include="/a/*")[1]
    assert (summary.urls, summary.pages_checked, len(site.requests)) == (50, 7, 8)
    assert summary.not_checked[0] == "the pages outside a sample of 7"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (None, {}, "either a site or a file"),
        ("shop.test", {"urls": "list.csv"}, "either a site or a file"),
        (None, {"urls": "list.csv", "follow_links": True}, "`follow_links` cannot be used"),
        (None, {"urls": "list.csv", "output": "list.csv"}, "a file of its own"),
    ],
)
def test_what_does_not_go_with_a_list(site, target, options, message):
    save("list.csv", [[site.url]])
    with pytest.raises(sitecomb.OptionsError, match=message):
        audit(target, **options)
