import pytest

from sitecomb.core.urls import origin_of
from sitecomb.net.ssrf import TrustedHosts, is_public
from tests.support.running import codes, crawl, list_urls, outcomes

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 fc00::1 fe80::1%1
    fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001:db8::1
"""
PUBLIC = "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808"


@pytest.mark.parametrize("address", (NOT_PUBLIC + PUBLIC).split())
def test_ranges(address):
    assert is_public(address) == (address in PUBLIC.split())


@pytest.mark.parametrize(
    ("named", "other", "expected"),
    [
        ("http://example.com", "https://www.example.com", True),
        ("https://www.example.com", "https://example.com", True),
        ("https://example.com", "http://example.com", False),
        ("https://example.com", "https://example.com:8443", False),
        ("https://example.com", "https://cdn.example.com", False),
    ],
)
def test_who_gets_secrets(named, other, expected):
    assert TrustedHosts(origin_of(named)).gets_secrets(origin_of(other)) == expected


@pytest.mark.parametrize("host", ["127.0.0.2", "intranet.test", "[::ffff:127.0.0.2]"])
@pytest.mark.parametrize("way", ["robots", "index", "redirect"])
def test_a_sitemap_on_an_unnamed_private_host_is_refused(site, elsewhere, names, host, way):
    names["intranet.test"] = "127.0.0.2"
    secret = f"http://{host}:{elsewhere.server_port}/map.xml"
    elsewhere.sitemap(["/secret"], at="/map.xml")
    site.sitemap(["/a"], at="/own.xml")
    site.index([secret], at="/index")
    site.redirect("/redirect", secret)
    site.robots("Sitemap: /own.xml", f"Sitemap: {secret if way == 'robots' else '/' + way}")

    paths, summary = list_urls(site.url)

    assert (paths, codes(summary), elsewhere.requests) == (["/a"], ["private-address"], [])


def test_allow_private_admits_it(site, elsewhere):
    site.index([elsewhere.url + "/sitemap.xml"])
    elsewhere.sitemap(["/a"])
    assert list_urls(site.url, allow_private=True)[0] == ["/a"]


def test_an_allowed_host_must_still_be_public(site, elsewhere):
    site.publish(["/a", elsewhere.url + "/b"])
    pages, _ = crawl(site.url, allow_host="127.0.0.*")
    assert outcomes(pages) == {"/a": "added", "/b": "failed private-address"}
    assert elsewhere.requests == []


def test_the_start_page_cannot_redirect_to_a_private_host(site, elsewhere):
    site.redirect("/", elsewhere.url)
    site.publish(["/a"])
    assert outcomes(crawl(site.url)[0]) == {"/a": "added"}
    assert elsewhere.requests == []


def test_only_http_is_fetched(site, tmp_path):
    (tmp_path / "secret").write_text("secret")
    site.sitemap([f"file://{tmp_path}/secret", "/moved", "/a"])
    site.page("/a")
    site.redirect("/moved", f"file://{tmp_path}/secret")
    assert sorted(outcomes(crawl(site.url)[0]).values()) == ["added", *["skipped bad-url"] * 2]
