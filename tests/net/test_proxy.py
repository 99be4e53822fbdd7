"""Real HTTP and SOCKS proxies, and the variables that choose one."""

import pytest

import sitecomb
from sitecomb.core.urls import origin_of
from sitecomb.net.proxy import Proxies
from tests.support.proxies import PROXY_ADDRESS, running_proxy
from tests.support.running import codes, crawl, list_urls, outcomes
from tests.support.server import Reply

LOGIN = ("ann", "s3cret")
both_kinds = pytest.mark.parametrize(("kind", "scheme"), [("socks", "socks5"), ("http", "http")])


def receive(handler):
    handler.rfile.read(int(handler.headers["Content-Length"]))
    return Reply()


def peers(site):
    return {request.peer for request in site.requests}


@both_kinds
@pytest.mark.parametrize("variable", [None, "ALL_PROXY", "all_proxy"])
def test_http_and_https_go_through_it(site, secure_site, monkeypatch, kind, scheme, variable):
    site.publish(["/a"])
    with running_proxy(kind, LOGIN) as proxy:
        url = f"{scheme}://ann:s3cre%74@{proxy}"
        if variable:
            monkeypatch.setenv(variable, url)
        for each in (site, secure_site):
            pages, _ = crawl(each.url, ca_file="ca.pem", proxy=None if variable else url)
            assert (outcomes(pages), peers(each)) == ({"/a": "added"}, {PROXY_ADDRESS})
            assert not any("Proxy-Authorization" in request.headers for request in each.requests)


@pytest.mark.parametrize("scheme", ["socks", "socks5h", "SOCKS5"])
def test_a_socks_proxy_resolves_the_name_and_a_bare_host_falls_back_to_http(site, names, scheme):
    site.sitemap(["/a"])
    with running_proxy("socks") as proxy:
        # Only the proxy can resolve it, as `names` is empty.
        found = list_urls(f"localhost:{site.server_port}", proxy=f"{scheme}://{proxy}")[0]
    assert (found, peers(site)) == (["/a"], {PROXY_ADDRESS})


@both_kinds
def test_certificates_and_the_address_rule_hold(site, secure_site, elsewhere, kind, scheme):
    site.publish(["/a", "/moved"])
    site.redirect("/moved", elsewhere.url)
    with running_proxy(kind) as proxy:
        pages, _ = crawl(site.url, proxy=f"{scheme}://{proxy}", allow_host="*")
        with pytest.raises(sitecomb.FetchError, match="not trusted") as caught:
            crawl(secure_site.authority, proxy=f"{scheme}://{proxy}")
    assert outcomes(pages) == {"/a": "added", "/moved": "failed private-address"}
    assert (caught.value.code, elsewhere.requests) == ("certificate", [])


def refusal(site, monkeypatch, proxy, **options):
    """The error with this proxy, which must not lead to a request or show its password."""
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(sitecomb.FetchError) as caught:
        list_urls(site.url, **options)
    assert (site.requests, "hunter2" in str(caught.value)) == ([], False)
    return caught.value


@pytest.mark.parametrize(
    ("proxy", "said"),
    [
        ("socks5://ann:hunter2@127.0.0.1:{}", "cannot connect to the proxy 127.0.0.1:"),
        ("ann:hunter2@127.0.0.1:{}", "cannot connect to the proxy 127.0.0.1:"),
        ("socks4://proxy.test", "cannot connect to the proxy proxy.test:1080"),
        ("http://proxy.test:3128", "cannot resolve the host name of the proxy proxy.test:3128"),
        ("ftp://ann:hunter2@127.0.0.1:{}", "ALL_PROXY must be an http, https, socks4 or socks5"),
        ("socks5://127.0.0.1:port", "ALL_PROXY must be"),
        ("http://ann:hunter2/x@127.0.0.1:{}", "ALL_PROXY must be"),
        (" ", "ALL_PROXY must be"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_an_error(site, names, monkeypatch, dead_port, proxy, said):
    error = refusal(site, monkeypatch, proxy.format(dead_port))
    assert (error.code, said in str(error)) == ("proxy", True), error


@both_kinds
@pytest.mark.parametrize("login", ["", "ann:hunter2@"])
def test_a_wrong_password_is_not_the_sites_fault(
    site, secure_site, monkeypatch, kind, scheme, login
):
    with running_proxy(kind, LOGIN) as proxy:
        # On plain http, tinyproxy answers a wrong password with 401, just as a site would.
        for each in [secure_site] if kind == "http" and login else [site, secure_site]:
            error = refusal(each, monkeypatch, f"{scheme}://{login}{proxy}")
            assert (error.code, f"proxy {proxy}" in str(error)) == ("proxy", True), error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "scheme"), [("socks", "http"), ("http", "socks5"), ("socks", "https")]
)
def test_a_proxy_of_another_kind_is_named(site, monkeypatch, kind, scheme):
    with running_proxy(kind) as proxy:
        assert f"proxy {proxy}" in str(refusal(site, monkeypatch, f"{scheme}://{proxy}", timeout=1))


def test_the_certificate_of_an_https_proxy(site, secure_site, monkeypatch):
    error = refusal(site, monkeypatch, secure_site.url)
    assert f"the certificate of the proxy {secure_site.authority} is not trusted" in str(error)
    secure_site.sitemap(["/b"], at=f"{site.url}/sitemap.xml")
    assert list_urls(f"{site.url}/sitemap.xml", ca_file="ca.pem")[0] == ["/b"]


def test_a_site_that_is_down_is_not_the_proxys_fault(dead_port):
    with running_proxy("socks") as proxy, pytest.raises(sitecomb.FetchError) as caught:
        list_urls(f"http://127.0.0.1:{dead_port}", proxy=f"socks5://{proxy}")
    assert (caught.value.code, "connection refused" in str(caught.value)) == ("connection", True)


def test_a_range_is_exempt_and_the_webhook_outside_it_is_not(
    nightly, site, elsewhere, monkeypatch, dead_port
):
    site.publish(["/a"])
    elsewhere.routes["/hook"] = receive
    monkeypatch.setenv("no_proxy", "example.com, 127.0.0.0/31")
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{dead_port}")
    summary = nightly(webhook=f"{elsewhere.url}/hook")[1]
    assert ("webhook" in codes(summary), elsewhere.requests) == (True, [])
    with running_proxy("socks") as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        nightly(webhook=f"{elsewhere.url}/hook")
    assert (peers(site), peers(elsewhere)) == ({"127.0.0.1"}, {PROXY_ADDRESS})


@pytest.mark.slow
def test_a_notice_follows_all_proxy(nightly, site, elsewhere, monkeypatch):
    elsewhere.routes["/hook"] = receive
    with running_proxy("socks") as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        for pages in (["/a"], ["/a", "/b"]):
            site.publish(pages)
            nightly(notify=f"json://{elsewhere.authority}/hook")
    assert peers(elsewhere) == {PROXY_ADDRESS}


@pytest.mark.browser
def test_chromes_requests_go_through_it(site, monkeypatch):
    script = "fetch('/data').then(r => r.text()).then(text => root.innerHTML = `<p>${text}`)"
    site.sitemap(["/a"])
    site.serve("/a", f'<div id="root"></div><script>{script}</script>')
    site.serve("/data", "Proxied")
    with running_proxy("socks") as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        assert (crawl(site.url)[0]["/a"].content, peers(site)) == ("Proxied", {PROXY_ADDRESS})


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("10.0.0.0/8", "http://10.1.2.3:81", "http://11.1.2.3"),
        ("10.1.2.3/24", "http://10.1.2.200", "http://10.1.2.3.test"),
        ("fd00::/8", "http://[fd12::1]", "http://10.0.0.1"),
        ("::1", "http://[::1]:81", "http://[::2]"),
        ("[::1]", "http://[::1]", "http://[::2]"),
        ("10.0.0.1:81", "http://10.0.0.1:81", "http://10.0.0.1"),
        ("a.test, Shop.Test", "https://www.shop.test", "https://myshop.test"),
        ("a.test .shop.test", "https://shop.test", "https://test"),
        ("*.shop.test", "https://www.shop.test", "https://shop.test.test"),
        ("shop.test:443", "https://shop.test", "http://shop.test"),
        ("localhost,*", "https://shop.test", None),
    ],
)
def test_what_no_proxy_covers(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("ALL_PROXY", "proxy.test:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert Proxies(None).for_origin(origin_of(direct)) is None
    assert not proxied or str(Proxies(None).for_origin(origin_of(proxied))) == "proxy.test:1"


def test_the_option_comes_first_and_all_proxy_last(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "all.test:1")
    monkeypatch.setenv("https_proxy", "https.test:1")
    chosen = [
        Proxies(option).for_origin(origin_of(f"{scheme}://shop.test")).host
        for option, scheme in [("http://option.test", "https"), (None, "https"), (None, "http")]
    ]
    assert chosen == ["option.test", "https.test", "all.test"]
