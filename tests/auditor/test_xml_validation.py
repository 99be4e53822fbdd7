"""Tags and syntax that our parser accepts, and damage that repeats."""

import gzip
from pathlib import Path

import pytest

from sitecomb.auditor.checks.xml_validation import XmlValidator
from tests.auditor.auditing import NEWS, announce, audit, brief, serve_urlset, urlset
from tests.support.server import NAMESPACE, Reply, breaks_off

PAGE = "https://shop.test/"
DATE = "<lastmod>2020-05-12</lastmod>"


def found(document, pack=bytes):
    Path("sitemap.xml").write_bytes(pack(document.encode()))
    return [(finding.code, finding.message) for finding in audit("sitemap.xml")[0]]


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        (
            "<lastmodified>1</lastmodified>",
            "'<lastmodified>' is not a tag of <url>, which has <lastmod>",
        ),
        ("<LastMod>2020-05-12</LastMod>", "'<LastMod>' must be in lower case"),
        ("<author><name>Ada</name></author>", "'<author>' is not a tag of <url>"),
        (DATE * 2, "'<lastmod>' comes twice in one <url>"),
        ("<news:title>Tea</news:title>", "'<news:title>' is not a tag of <url>"),
        (f"<image:image><loc>{PAGE}a</loc></image:image>", "'<loc>' is not a tag of <image:image>"),
        (
            NEWS.replace("</news:news>", "<news:keyword/></news:news>"),
            "'<news:keyword>' is not a tag of <news:news>, which has <news:keywords>",
        ),
    ],
)
def test_a_wrong_tag_is_named(markup, message):
    assert found(urlset({PAGE: markup})) == [("invalid-tag", f"{message} (at line 1)")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_wrong_tag_is_counted_and_placed_however_late_it_comes(pack):
    entries = {f"{PAGE}{n}": "<Priority>1</Priority>\n" if n >= 2000 else "\n" for n in range(2003)}
    assert found("\n" + urlset(entries), pack) == [
        ("invalid-tag", "'<Priority>' must be in lower case (3 times, from line 2,002)")
    ]


def test_an_index_has_fewer_tags():
    entry = f"<sitemap><loc>{PAGE}a.xml</loc><priority>1</priority></sitemap>"
    assert found(f'<sitemapindex xmlns="{NAMESPACE}">{entry}</sitemapindex>') == [
        ("invalid-tag", "'<priority>' is not a tag of <sitemap> (at line 1)")
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("loc>", "Loc>", "'<Loc>' must be in lower case"),
        ("</lastmod>", "</lastMod>", "XML parsers stop at '</lastMod>': mismatched tag"),
        ("<url>", "<url id=1>", "XML parsers stop at '<url>': not well-formed"),
        ("</lastmod>", "<priority>1</priority>", "'lastmod' is never closed"),
        ("</url>", f"<loc>{PAGE}b</loc>{DATE}</url>", "more than one <loc>"),
        ("<urlset", "<br /><b>Warning</b><urlset", "junk-before-root"),
    ],
)
def test_what_hides_entries_from_a_strict_parser_is_one_error(old, new, message):
    [(code, said)] = found(urlset({PAGE: DATE}).replace(old, new))
    assert (code, message in said) == ("damaged-sitemap", True)


def test_a_raw_ampersand_or_leading_space_hides_no_wrong_tag():
    document = ' <?xml version="1.0"?>' + urlset({f"{PAGE}?a&b": "<title>Tea</title>"})
    assert [code for code, _ in found(document)] == ["damaged-sitemap"] * 2 + ["invalid-tag"]


def test_other_namespaces_are_not_checked():
    markup = '<PageMap xmlns="urn:x"><Data><loc/></Data></PageMap><m:mobile xmlns:m="urn:m"/>'
    assert found(urlset({PAGE: markup + NEWS + DATE, PAGE + "a": DATE})) == []


@pytest.mark.slow
def test_a_body_that_is_downloaded_again_is_validated_once(site):
    body = site.urlset({"/a": {"title": "Tea"}, "/b": None})
    announce(site)
    site.routes["/sitemap.xml"] = [breaks_off(body, -30), Reply(body)]
    [finding] = audit(site.url, retries=1)[0]
    assert finding.message == "'<title>' is not a tag of <url> (at line 2)"


@pytest.mark.parametrize(
    "start",
    [
        '<!DOCTYPE urlset [<!ENTITY a "b">]><urlset>',
        f"<urlset><!--{' ' * 2**21}-->",
        "<urlset><x:a xmlns:x='urn:x'>" + "".join(f"<x:a{n}/>" for n in range(5000)) + "</x:a>",
    ],
    ids=["entity", "stretch", "names"],
)
def test_validation_gives_up_on_what_would_be_costly(start):
    validator = XmlValidator()
    validator.feed(f"{start}<late/></urlset>".encode())
    assert list(validator.faults(is_damaged=False)) == []


@pytest.mark.parametrize("times", [5, 10, 1200])
def test_damage_all_through_a_file_is_one_finding(times):
    [(_, message)] = found(urlset({f"{PAGE}?a&b={n}": "" for n in range(times)}))
    assert ("'&b=0'" in message, message.endswith(f" {times:,} in all")) == (True, True)


def test_a_templates_markup_in_every_sitemap_is_one_finding_for_each_fault(site):
    announce(site)
    site.index([f"/{n}.xml" for n in range(5)])
    for n in range(5):
        serve_urlset(site, {f"/{n}?a&b={m}": "<title/>" for m in range(12 + n)}, at=f"/{n}.xml")
    assert brief(site, audit(site.url)[0]) == [("damaged-sitemap", "/"), ("invalid-tag", "/")]
