"""Sitemaps on disk."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

import sitecomb
from tests.auditor.auditing import announce, audit, brief

pytestmark = pytest.mark.usefixtures("names")


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap.xml.gz", "urls.txt"])
@pytest.mark.parametrize("spell", [str, Path])
def test_a_file_is_checked_with_no_request(site, name, spell):
    paths = ["/a", "/b", "/a", "https://other.test/c"]
    text = "\n".join(map(site.full, paths)) if name == "urls.txt" else site.urlset(paths)
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    findings, summary = audit(spell(name), allow_private=True)
    assert brief(site, findings) == [("out-of-scope", paths[3]), ("duplicate-url", "/a")]
    assert {finding.sitemap for finding in findings} == {name}
    assert (site.requests, summary.requests, summary.complete) == ([], 0, True)
    assert "`base_url`" in summary.not_checked[0]


def test_an_index_is_read_with_the_children_in_its_folder(site):
    site.index(["/maps/a.xml", "/b.xml", "/../secret.xml"])
    Path("dist/maps").mkdir(parents=True)
    Path("dist/sitemap.xml").write_text(site.routes["/sitemap.xml"].body)
    Path("dist/maps/a.xml").write_text(site.urlset({"/a": "soon"}))
    Path("secret.xml").write_text(site.urlset({"/secret": "soon"}))
    findings, summary = audit("dist/sitemap.xml", allow_private=True)
    assert (brief(site, findings), site.requests) == ([("invalid-lastmod", "/a")], [])
    assert "2 sitemaps that the index lists, not found in its folder" in summary.not_checked


def test_a_missing_child_with_its_indexs_name_is_not_the_index(site):
    site.index(["/en/sitemap.xml", "/de/sitemap.xml"])
    Path("de").mkdir()
    Path("sitemap.xml").write_text(site.routes["/sitemap.xml"].body)
    Path("de/sitemap.xml").write_text(site.urlset(["/de/"]))
    findings, summary = audit("sitemap.xml")
    assert (findings, summary.urls) == ([], 1)
    assert "1 sitemap that the index lists, not found in its folder" in summary.not_checked


@pytest.mark.slow
def test_a_file_that_is_truncated_anywhere_has_one_fault(site):
    whole = site.urlset({"/a": "2020-05-12", "/b": "2020-05-13"})
    for end in range(whole.rindex("<url>"), len(whole)):
        Path("sitemap.xml").write_text(whole[:end])
        [finding] = audit("sitemap.xml")[0]
        assert "cut-short" in finding.message


def test_a_folder_with_a_hosts_name_is_that_host(site):
    announce(site)
    site.sitemap(["/a"])
    Path(site.authority).mkdir()
    assert audit(site.authority)[1].urls == 1


def test_a_base_url_brings_robots_and_the_folder_in(site):
    site.robots("Disallow: /shop/b")
    Path("sitemap.xml").write_text(site.urlset(["/shop/a", "/shop/b", "/c"]))
    assert brief(site, audit("sitemap.xml", base_url=site.url + "/shop/")[0]) == [
        ("out-of-scope", "/c"),
        ("disallowed", "/shop/b"),
        ("not-in-robots", "/shop/sitemap.xml"),
    ]
    assert site.requested == ["/robots.txt"]


def test_a_files_pages_are_requested_under_the_address_rule(site):
    announce(site)
    Path("sitemap.xml").write_text(site.urlset(["/gone"]))
    findings, summary = audit("sitemap.xml", check_pages=True)
    assert (findings, site.requests, summary.complete) == ([], [], False)
    assert any("`allow_private`" in sentence for sentence in summary.not_checked)
    for options in ({"allow_private": True}, {"base_url": site.url}):
        findings, _ = audit("sitemap.xml", check_pages=True, **options)
        assert brief(site, findings) == [("page-error", "/gone")]


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        ("missing.xml", {}, sitecomb.SitecombError, "cannot read missing.xml: No such file"),
        ("dist/sitemap.xml", {}, sitecomb.SitecombError, "cannot read dist/sitemap.xml"),
        ("page.html", {}, sitecomb.NotASitemap, "page.html"),
        (Path(), {}, sitecomb.OptionsError, "is a folder"),
        (".", {}, sitecomb.OptionsError, "is a folder"),
        ("public", {}, sitecomb.OptionsError, "is a folder"),
        ("page.html", {"output": "page.html"}, sitecomb.OptionsError, "a file of its own"),
        ("shop.test", {"base_url": "https://shop.test"}, sitecomb.OptionsError, "for a local file"),
    ],
)
def test_what_cannot_be_audited_is_named(target, options, error, message):
    Path("page.html").write_text("<!DOCTYPE html><title>Tea</title>")
    Path("public").mkdir()
    with pytest.raises(error, match=message):
        audit(target, **options)


@pytest.mark.slow
def test_an_audit_that_requests_no_pages_does_not_load_the_html_parser(site):
    Path("sitemap.xml").write_text(site.urlset(["/"]))
    code = "import sitecomb, sys; list(sitecomb.audit('sitemap.xml')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert ("sitecomb.auditor.run" in modules, "selectolax" in modules) == (True, False)
