import json
import ssl
from pathlib import Path

import pytest
import trustme

import sitecomb
from sitecomb.net.cookies import MAX_HEADER_BYTES
from tests.support.running import QUICK, codes, crawl, list_urls, outcomes, run
from tests.support.server import Reply, Site, html

SECRET = "v4lu3-0f-s3ss10n"
IN_TURN = {"concurrency": 1}


def line(domain="127.0.0.1", name="sid", value=SECRET, expires=0, path="/"):
    return f"{domain}\t{str(domain[0] == '.').upper()}\t{path}\tFALSE\t{expires}\t{name}\t{value}\n"


def cookie_file(*lines):
    Path("cookies.txt").write_text("".join(lines or [line()]))
    return {"cookies": "cookies.txt"}


def sets(site, path, cookie, **parts):
    site.serve(path, html(f"Page {path}", **parts), Set_Cookie=cookie)


def sent(site, path):
    return site.requests_for(path)[-1].headers["Cookie"]


def app(site, path, script, **headers):
    draw = "const draw = text => root.innerHTML = `<p>Got ${text}</p>`;"
    site.serve(
        path, f"<title>App</title><div id=root></div><script>{draw}{script}</script>", **headers
    )


@pytest.mark.parametrize("function", [sitecomb.crawl, sitecomb.urls, sitecomb.audit])
def test_cookies_last_for_a_run_and_no_longer(site, function):
    site.publish(["/a"])
    sets(site, "/", 'cart={"n": 1, "x": [2]}; Path=/')
    for _ in range(2):
        list(function(site.url, **QUICK))
        assert (sent(site, "/robots.txt"), sent(site, "/sitemap.xml")) == (
            None,
            'cart={"n": 1, "x": [2]}',
        )


def test_a_redirect_that_sets_a_json_cookie_is_passed(site):
    cookie = 'consent={"ads":false,"at":"1 May"}'
    again = Reply(status=302, headers={"Location": "/a", "Set-Cookie": f"{cookie}; Path=/"})
    site.sitemap(["/a"])
    site.routes["/a"] = lambda h: Reply(html("A")) if h.headers["Cookie"] == cookie else again
    assert outcomes(crawl(site.url)[0]) == {"/a": "added"}


def test_a_cookie_keeps_to_its_path_and_is_replaced_and_deleted(site):
    paths = ["/shop/1", "/shop/2", "/shopping", "/shop/3", "/shop/4"]
    site.publish(paths)
    sets(site, "/shop/1", "n=1")
    sets(site, "/shop/2", "n=2; Path=/shop")
    sets(site, "/shop/3", "n=; Max-Age=0")
    crawl(site.url, **IN_TURN)
    assert [sent(site, path) for path in paths] == [None, "n=1", None, "n=2", None]


@pytest.mark.slow
def test_a_retry_has_the_cookie_of_the_error(site):
    site.sitemap(["/a"])
    site.routes["/a"] = [Reply(status=503, headers={"Set-Cookie": "queue=1"}), Reply(html("A"))]
    crawl(site.url, retries=1)
    assert sent(site, "/a") == "queue=1"


def test_a_link_does_not_switch_the_language_of_later_pages(site):
    site.publish(["/de", "/a"])
    sets(site, "/", "lang=en")
    site.routes["/de"] = lambda handler: (
        Reply(html("Deutsch"))
        if handler.headers["Cookie"] == "lang=de"
        else Reply(status=302, headers={"Set-Cookie": "lang=de", "Location": "/de"})
    )
    assert crawl(site.url, **IN_TURN)[0]["/de"].title == "Deutsch"
    assert sent(site, "/a") == "lang=en"


def test_a_link_does_not_sign_out(site):
    exits = ["/logout", "/users/sign_out", "/wp-login.php?action=logout&n=1", "/konto/abmelden/"]
    others = ["/leave", "/how-to-logout", "/logout/faq"]
    site.page("/", links=exits + others)
    sets(site, "*", "sid=deleted; Path=/; Expires=Thu, 01 Jan 1970 00:00:01 GMT")
    crawl(site.url, **IN_TURN, **cookie_file())
    assert [sent(site, path) for path in exits + others] == [None] * 4 + [f"sid={SECRET}"] * 3


def test_a_stale_cookie_from_the_file_causes_no_loop(site):
    site.sitemap(["/a"])
    delete = Reply(status=302, headers={"Set-Cookie": "sid=; Max-Age=0", "Location": "/a"})
    site.routes["/a"] = lambda handler: delete if handler.headers["Cookie"] else Reply(html("A"))
    assert outcomes(crawl(site.url, **cookie_file())[0]) == {"/a": "added"}


def test_a_cookie_for_each_page_never_outgrows_the_header_or_evicts_the_session(site):
    site.sitemap([f"/{n}" for n in range(30)])
    sets(site, "/", "sid=1")
    for n in range(30):
        sets(site, f"/{n}", f"seen{n}={'x' * 500}")
    crawl(site.url, **IN_TURN)
    last = sent(site, "/29")
    assert len(last) <= MAX_HEADER_BYTES
    assert last.startswith("sid=1;")
    assert "seen28=" in last


def test_cookies_go_to_no_other_port_host_or_webhook(site, elsewhere):
    with Site() as other_port, Site() as receiver:
        site.sitemap(["/a", other_port.url + "/b", elsewhere.url + "/c"])
        sets(site, "/a", "own=1")
        receiver.routes["*"] = Reply()
        options = cookie_file(line(), line("127.0.0.2"))
        crawl(site.url + "/sitemap.xml", webhook=receiver.url, allow_private=True, **options)
        for server in (other_port, elsewhere, receiver):
            assert {request.headers["Cookie"] for request in server.requests} == {None}


def test_domains_end_at_a_public_suffix(site, names):
    """The server is the proxy for every host."""
    me, sub, other = (f"http://{host}.github.io" for host in ("me", "docs.me", "other"))
    site.sitemap([f"{me}/{n}" for n in range(5)], at=f"{me}/sitemap.xml")
    # Linked, so that they are requested last: other hosts do not wait their turn.
    site.page(f"{me}/4", links=[f"{sub}/", f"{other}/"])
    cookies = [
        "a=1; Domain=github.io",
        "b=1; Domain=me.github.io",
        "c=1",
        f"d=1; Domain={other[7:]}",
    ]
    for n, cookie in enumerate(cookies):
        sets(site, f"{me}/{n}", cookie)
    options = cookie_file(
        line(".github.io"), line("other.github.io"), line(".me.github.io", "f", 1)
    )
    options |= {"follow_links": True, "allow_host": "*.github.io"}
    crawl(f"{me}/sitemap.xml", proxy=site.url, **IN_TURN, **options)
    got = [sent(site, url) for url in (f"{me}/4", f"{sub}/", f"{other}/")]
    assert got == ["f=1; b=1; c=1", "f=1; b=1", None]


@pytest.mark.slow
def test_cookies_of_https_are_not_sent_over_http(site, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with Site(tls=context) as secure:
        plain = f"http://{secure.authority}/b"
        monkeypatch.setenv("http_proxy", site.url)
        secure.publish(["/a", plain])
        sets(secure, "/", "own=1")
        crawl(secure.url, insecure=True, **cookie_file())
    assert (sent(secure, "/a"), sent(site, plain)) == (f"sid={SECRET}; own=1", None)


def test_a_staging_site_gets_its_own_cookies_and_not_those_of_production(site):
    site.publish(["/a"])
    options = cookie_file(line("shop.test", "live"), line())
    crawl("https://shop.test", map_host={"shop.test": site.url}, **options)
    assert sent(site, "/a") == f"sid={SECRET}"


@pytest.mark.slow
def test_a_config_file_gives_each_site_its_own_and_nothing_keeps_them(site, elsewhere):
    site.publish(["/a"])
    elsewhere.publish(["/b"])
    Path("job").mkdir()
    Path("job/c.txt").write_text(line() + line("127.0.0.2", "other", 2))
    sites = json.dumps([site.url, elsewhere.url])
    Path("job/job.toml").write_text(f'cookies = "c.txt"\ndelay = 0\nsites = {sites}')
    result = run("crawl", "--config", "job/job.toml", "-o", "p.jsonl", "--summary", "s.json")
    assert (sent(site, "/a"), sent(elsewhere, "/b")) == (f"sid={SECRET}", "other=2")
    assert SECRET not in result.stderr
    assert not [file for file in Path().glob("*.*") if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Netscape HTTP Cookie File\n\n" + line(expires=4_000_000_000), f"sid={SECRET}"),
        ("\ufeff" + line().replace("\n", "\r\n"), f"sid={SECRET}"),
        ("#HttpOnly_" + line(expires="").strip(), f"sid={SECRET}"),
        (line().replace("FALSE", "TRUE", 1), f"sid={SECRET}"),
        (line(value="").strip(), "sid="),
        (line(name=" sid ", value="true").replace("FALSE", "False"), "sid=true"),
        (line("127.0.0.1:PORT") + line("127.0.0.1:1", "other"), f"sid={SECRET}"),
        (line(expires=1_000_000_000), None),
        ("", None),
    ],
)
def test_files_as_tools_write_them(site, text, expected):
    site.publish(["/a"])
    _, summary = list_urls(site.url, **cookie_file(text.replace("PORT", str(site.server_port))))
    assert (sent(site, "/"), codes(summary)) == (expected, [] if expected else ["no-cookies"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (line() + line().replace("\t", " "), "line 2 is not a cookie"),
        (line(expires=SECRET), "line 1 is not a cookie"),
        (json.dumps([{"name": "sid", "value": SECRET}]), "it is JSON"),
        ("\0".join(line()), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_explained_and_not_quoted(site, text, cause):
    cookie_file(text)
    result = run("crawl", site.url, "--cookies", "cookies.txt")
    assert (result.returncode, site.requests) == (2, [])
    assert cause in result.stderr
    assert SECRET not in result.stderr


@pytest.mark.parametrize("given", [f"sid={SECRET}", {"sid": SECRET}])
def test_a_cookie_in_place_of_a_file_is_not_quoted(site, given):
    with pytest.raises(sitecomb.OptionsError, match=r"path of a cookies\.txt") as error:
        crawl(site.url, cookies=given)
    assert SECRET not in str(error.value)


@pytest.mark.browser
def test_scripts_and_http_share_cookies(site):
    """Each page links to the next, so they are rendered in turn."""
    site.page("/", links=["/reads"])
    app(site, "/reads", "draw(document.cookie + '<a href=/writes></a>')", Set_Cookie="http=1")
    writes = "document.cookie = 'js=1'; document.cookie = 'http=; max-age=0';"
    app(site, "/writes", writes + "draw('<a href=/plain>On</a>')")
    site.page("/plain", links=["/hops"])
    app(site, "/hops", "fetch('/hop').then(() => draw(document.cookie.split('; ').sort()))")
    site.routes["/hop"] = Reply(status=302, headers={"Set-Cookie": "hop=1", "Location": "/data"})
    site.serve("/data", "{}", "application/json")
    pages, _ = crawl(site.url, **IN_TURN, **cookie_file("#HttpOnly_" + line()))
    assert set(outcomes(pages).values()) == {"added"}
    assert (pages["/reads"].content, pages["/hops"].content) == ("Got http=1", "Got hop=1,js=1")
    assert sent(site, "/plain") == f"sid={SECRET}; js=1"
    assert sent(site, "/data") == f"sid={SECRET}; js=1; hop=1"


@pytest.mark.browser
def test_a_script_sends_no_cookie_to_another_port(site):
    with Site() as other:
        other.serve("/data", "{}", "application/json")
        site.sitemap(["/a"])
        request = f"fetch('{other.url}/data', {{credentials: 'include', mode: 'no-cors'}})"
        app(site, "/a", f"document.cookie = 'js=1'; {request}.finally(() => draw(1))")
        crawl(site.url, **cookie_file())
    assert sent(other, "/data") is None


@pytest.mark.browser
def test_scripts_of_a_mapped_host_have_the_cookies_of_its_target(site):
    site.sitemap(["https://shop.test/a"])
    script = "document.cookie = 'js=1'; fetch('/data').then(() => draw(document.cookie))"
    app(site, "/a", script, Set_Cookie="http=1")
    site.serve("/data", "{}", "application/json")
    pages, _ = crawl("https://shop.test", map_host={"shop.test": site.url})
    assert (pages["/a"].content, sent(site, "/data")) == ("Got http=1; js=1", "http=1; js=1")
