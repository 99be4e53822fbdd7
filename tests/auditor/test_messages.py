"""An audit names each option as its caller spells it: a keyword in Python, or a flag."""

import re
from pathlib import Path

import openpyxl
import pytest

from sitecomb import OptionsError
from sitecomb.core.messages import flag_of
from tests.auditor.auditing import announce, audit
from tests.support.running import read_json, run


def staging(site, elsewhere):
    site.sitemap([elsewhere.full("/a")])
    return f"{site.url}/sitemap.xml"


def local_file(site, elsewhere):
    Path("sitemap.xml").write_text(site.urlset(["/", "/a"]))
    return "sitemap.xml"


def mixed_hosts(site, elsewhere):
    announce(site, "Disallow: /a")
    site.sitemap(["/", "/a", elsewhere.full("/a")])


# How the site is changed, the options, and the options that the audit must name.
CASES = [
    (staging, {}, {"map_host", "allow_host"}),
    (local_file, {}, {"base_url", "check_pages", "sample"}),
    (mixed_hosts, {"check_pages": True}, {"allow_host", "ignore_robots"}),
    (lambda site, _: site.robots("Disallow: /"), {}, {"ignore_robots"}),
    (lambda site, _: None, {"max_sitemap_entries": 1}, {"max_sitemap_entries"}),
    (lambda site, _: None, {"max_sitemap_bytes": 100}, {"max_sitemap_bytes"}),
    (lambda site, _: None, {"max_pages": 1, "follow_links": True}, {"max_pages"}),
    (
        lambda site, _: site.page("/", links=["/b"]),
        {"max_depth": 0, "follow_links": True},
        {"max_depth"},
    ),
    # Here the option is named by a request's error, inside the audit's own sentence.
    (local_file, {"check_pages": True}, {"allow_private"}),
]
REPORTS = ["report.json", "report.html", "report.xlsx"]


def text_of_reports():
    sheets = openpyxl.load_workbook("report.xlsx")
    cells = [str(cell) for sheet in sheets for row in sheet.values for cell in row]
    page = re.sub(r"(?s)<style>.*</style>|<script>.*</script>", "", Path("report.html").read_text())
    return [str(read_json("report.json")), page, " ".join(cells)]


@pytest.fixture(params=CASES, ids=lambda case: "-".join(sorted(case[2])))
def case(request, site, elsewhere):
    change, options, named = request.param
    announce(site)
    site.publish(["/", "/a"])
    return change(site, elsewhere) or site.url, options, named


@pytest.mark.slow
def test_python_is_told_keywords(case):
    target, options, named = case
    findings, summary = audit(target, output=REPORTS, **options)
    for text in (f"{findings} {summary}", *text_of_reports()):
        assert named <= set(re.findall(r"`(\w+)`", text))
        assert not re.findall(r"--[a-z][\w-]+", text)


@pytest.mark.slow
def test_the_command_line_is_told_flags(case):
    target, options, named = case
    flags = [
        flag_of(name) + ("" if value is True else f"={value}") for name, value in options.items()
    ]
    done = run("audit", target, "--delay=0", "--retries=0", *flags)
    run("audit", target, "--delay=0", "--retries=0", *flags, *(f"-o{path}" for path in REPORTS))
    for text in (done.stdout + done.stderr, *text_of_reports()):
        assert set(map(flag_of, named)) <= set(re.findall(r"--[a-z][\w-]+", text))
        assert not re.findall(r"`\w+`", text)


def test_an_unknown_report_format_names_the_option(site):
    with pytest.raises(OptionsError, match="or use `output_type`"):
        audit(site.url, output="report.doc")
    assert "or use --output-type" in run("audit", site.url, "-o", "report.doc").stderr
