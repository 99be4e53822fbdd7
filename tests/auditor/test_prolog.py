"""The XML declaration and the namespaces."""

import gzip
from pathlib import Path

import pytest

from tests.auditor.auditing import announce, audit, faults
from tests.support.server import NAMESPACE

pytestmark = pytest.mark.usefixtures("names")

XMLNS = f'xmlns="{NAMESPACE}"'
HTTPS = NAMESPACE.replace("http:", "https:")
OLD = "http://www.google.com/schemas/sitemap/0.84"
IMAGE = "<image:image><image:loc>https://shop.test/a.png</image:loc></image:image>"
LINK = '<h:link rel="alternate" hreflang="en" href="https://shop.test/"/>'


def urlset(attributes=XMLNS, rest="", loc="https://shop.test/"):
    return f"<urlset {attributes}><url><loc>{loc}</loc>{rest}</url></urlset>"


def messages(body):
    Path("sitemap.xml").write_bytes(body)
    findings = audit("sitemap.xml")[0]
    assert {finding.code for finding in findings} <= {"damaged-sitemap"}
    return [finding.message for finding in findings]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("document", "said"),
    [
        (urlset(""), f"<urlset> has no namespace; give it {XMLNS}"),
        (urlset('xmlns=""'), "has no namespace"),
        (f"<!-- <urlset {XMLNS}> -->{urlset('')}", "has no namespace"),
        (
            "<sitemapindex><sitemap><loc>https://shop.test/a</loc></sitemap></sitemapindex>",
            "<sitem",
        ),
        (urlset(f'xmlns="{HTTPS}"'), f"is '{HTTPS}', and must be {NAMESPACE}"),
        (urlset(f'xmlns="{OLD}"'), f"'{OLD}'"),
        (urlset('xmlns="urn:x"'), f"'urn:x' is not the sitemap namespace, {NAMESPACE}"),
        (urlset(f'{XMLNS} xmlns:image="urn:x"', IMAGE), "xmlns:image is 'urn:x'"),
        (urlset(f'{XMLNS} xmlns:h="https://www.w3.org/1999/xhtml"', LINK), "xmlns:h is 'https:"),
        (f'\n<?xml version="1.0"?>{urlset()}', "'\\n' comes before the XML declaration"),
        (f'<?xml version="1.0" encoding="ISO-8859-1"?>{urlset()}', "'ISO-8859-1'"),
    ],
)
def test_what_search_engines_refuse_is_one_finding(document, said, pack):
    [message] = messages(pack(document.encode()))
    assert said in message


@pytest.mark.parametrize(
    "document",
    [
        f"\ufeff<?xml version='1.0' encoding='utf-8' standalone='yes'?>\n{urlset()}",
        f'\n<?xml-stylesheet href="a.xsl"?><!-- <urlset> -->{urlset()}',
        urlset(f"\n  xmlns = '{NAMESPACE}'\n  xmlns:image='urn:unused'\n"),
        f'<s:urlset xmlns:s="{NAMESPACE}"><s:url><s:loc>http://a.test</s:loc></s:url></s:urlset>',
        f"<!--{' ' * 20_000}-->{urlset()}",
    ],
    ids=["mark", "comment", "unused", "prefixed", "late"],
)
def test_other_valid_spellings_have_no_findings(document):
    assert messages(document.encode()) == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
@pytest.mark.parametrize("start", ["", '<?xml version="1.0" encoding="UTF-16"?>'])
def test_utf_16_is_one_finding_declared_or_not(start, encoding, pack):
    document = pack((start + urlset()).encode(encoding))
    assert messages(document) == ["its encoding is 'UTF-16', and must be UTF-8"]


def test_a_charset_in_the_header_does_not_excuse_the_bytes(site):
    announce(site)
    body = urlset(loc=f"{site.url}/thé").encode("latin-1")
    site.serve("/sitemap.xml", body, "text/xml; charset=iso-8859-1")
    [finding] = audit(site.url)[0]
    assert (finding.code, "'é'" in finding.message) == ("damaged-sitemap", True)


def test_each_fault_of_every_sitemaps_template_is_one_finding(site):
    announce(site)
    site.index([f"/{n}.xml" for n in range(5)])
    for n in range(5):
        document = urlset('xmlns:image="urn:x"', IMAGE, f"{site.url}/{n}")
        site.serve(f"/{n}.xml", f' <?xml version="1.0"?>{document}')
    assert faults(site) == [("damaged-sitemap", "/")] * 3
