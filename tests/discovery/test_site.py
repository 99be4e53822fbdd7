import pytest

from sitecomb.core.host_map import HostMap
from sitecomb.core.urls import origin_of
from sitecomb.discovery.site import Site
from tests.support.running import crawl, outcomes


@pytest.mark.parametrize(
    ("start", "host", "expected"),
    [
        ("www.example.com", "blog.example.com", True),
        ("example.co.uk", "a.b.example.co.uk", True),
        ("blog.example.com", "example.com", False),
        ("example.com", "notexample.com", False),
        ("www.gov.uk", "gov.uk", True),
        ("www.gov.uk", "assets.www.gov.uk", True),
        ("www.gov.uk", "hmrc.gov.uk", False),
        ("www.gov.uk", "www.hackney.gov.uk", False),
        ("www.gov.uk:8443", "hmrc.gov.uk:8443", False),
        ("github.io", "ann.github.io", False),
        ("ann.github.io", "docs.ann.github.io", True),
        ("amazonaws.com", "bucket.s3.amazonaws.com", False),
        ("intranet", "wiki.intranet", True),
    ],
)
def test_subdomains_belong_to_a_site_unless_a_public_suffix_lies_between(start, host, expected):
    site = Site(origin_of(f"https://{start}"), "/", HostMap(), whole=True)
    assert site.has_host(origin_of(f"https://{host}")) == expected


def test_a_crawl_of_www_gov_uk_skips_the_other_sites_under_gov_uk(site, names):
    names |= dict.fromkeys(["www.gov.uk", "hackney.gov.uk"], "127.0.0.1")
    ours, theirs = (f"http://{name}:{site.server_port}" for name in names)
    site.publish(["/a", "/b"])
    site.sitemap([f"{ours}/a", f"{theirs}/b"])
    pages, _ = crawl(ours, allow_private=True)
    assert outcomes(pages) == {"/a": "added", "/b": "skipped other-site"}
