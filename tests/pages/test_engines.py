import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import sitecomb
from sitecomb.content.document import parse_document
from sitecomb.net.chrome import usual_places
from tests.support.processes import descendants, is_running
from tests.support.running import QUICK, crawl, differences, launch, outcomes, wait_until
from tests.support.server import Reply

CHROMIUM = shutil.which("chromium")


ARTICLE = "<p>" + "Tea is steeped, and then it is poured. " * 40
SCRIPT = "<script src=/app.js></script>"
BANNER = "<noscript>Please enable JavaScript.</noscript>"


def app(site, path, script, body='<div id="root"></div>'):
    draw = "const draw = text => document.querySelector('#root').innerHTML = `<p>${text}</p>`;"
    page = f"<!DOCTYPE html><title>App</title>{body}<script>{draw}{script}</script>"
    site.serve(path, page, ETag='"shell"')


def contents(pages):
    return {path: page.content or page.reason for path, page in pages.items()}


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (f'<body><div id="root"></div>{SCRIPT}', "spa-placeholder"),
        ("<title>Shop</title><!-- <p>x --><div id=app>\n</div>", "spa-placeholder"),
        (f"<nav>{'Menu entry ' * 40}</nav><div id=__next></div>{SCRIPT}", "spa-placeholder"),
        (
            f"<nav>{'Menu entry ' * 40}</nav><div id=root><div>Loading</div></div>{SCRIPT}",
            "spa-placeholder",
        ),
        (f"<div id=root><div></div>{'Served whole. ' * 30}</div>{SCRIPT}", None),
        ("<body onload='draw()'>", "too-small"),
        (f"{BANNER}<div id=root></div>{SCRIPT}", "noscript-required"),
        ("<p>Loading</p><script>document.write('x')</script>", "too-small"),
        ("<p>Closed today.", None),
        pytest.param(SCRIPT + "<!---->" * 20_000, "too-small", id="a long shell"),
        (f"<head>{BANNER}</head><body><div id=root></div>{SCRIPT}", "noscript-required"),
        (f"{SCRIPT}<noscript>{ARTICLE}</noscript>", None),
        ('<p>Closed.<script type="application/ld+json">{"a": "document"}</script>', None),
        ("<p>Closed.<script>var nonce = 'abc'</script>", None),
        (f"{BANNER}{SCRIPT}<div id=root></div>{ARTICLE}", None),
        (f"{SCRIPT}<p>{'緑茶の入れ方。' * 12}", None),
    ],
)
def test_what_needs_scripts(page, reason):
    assert (
        parse_document(
            page.encode(), "https://site.test/", None, content_type="text/html"
        ).scripts.render_reason
        == reason
    )


def test_static_fails_closed(site):
    site.publish(["/short", "/app"])
    app(site, "/app", "draw('Drawn')")
    pages, _ = crawl(site.url, engine="static")
    assert outcomes(pages) == {"/short": "added", "/app": "failed spa-placeholder"}
    assert pages["/app"].error == "static-insufficient: spa-placeholder"


@pytest.mark.slow
def test_with_no_browser_only_the_pages_that_need_one_fail(site, monkeypatch):
    monkeypatch.setenv("PATH", "")
    site.publish(["/short", "/app", "/pdf", "/missing"])
    app(site, "/app", "draw('Drawn')")
    site.serve("/pdf", b"%PDF-1.7", "application/pdf")
    site.routes["/missing"] = Reply(SCRIPT, 404)
    pages, _ = crawl(site.url)
    assert outcomes(pages) == {
        "/short": "added",
        "/app": "failed no-browser",
        "/pdf": "failed damaged",
        "/missing": "skipped gone",
    }
    assert "apt-get install chromium" in pages["/app"].error
    site.requests.clear()
    with pytest.raises(sitecomb.FetchError, match="install"):
        crawl(site.url, engine="cdp")
    assert site.requests == []


@pytest.mark.parametrize("engine", ["static", "auto"])
def test_with_no_browser_a_short_page_that_shows_its_text_is_delivered(site, monkeypatch, engine):
    monkeypatch.setenv("PATH", "")
    menus = (
        "<nav><a href=/>Home</a> About our teas and pots</nav><footer>Copyright the shop</footer>"
    )
    short = {
        "/contact": f"{menus}<main><h1>Contact</h1><p>Call 555 0100.</p></main>",
        "/plain": "<p>The shop is closed on Mondays and holidays.</p>",
        "/comments": f"<article><h1>Closed</h1><p>Back in May.</p></article>{BANNER}",
    }
    shells = {
        "/menus": f"{menus}<div id=content></div>",
        "/heading": f"{menus}<main><h1>All of our teas and pots</h1><div></div></main>",
        "/waiting": "<h1>Shop</h1><p>Loading the catalogue, please wait.</p>",
        "/warten": "<main><h1>Laden</h1><p>Der Katalog kommt gleich …</p></main>",
    }
    site.sitemap([*short, *shells])
    for path, body in (short | shells).items():
        site.serve(path, f"<meta charset=utf-8><title>{path}</title>{body}{SCRIPT}")
    pages, _ = crawl(site.url, engine=engine)
    failure = "failed too-small" if engine == "static" else "failed no-browser"
    assert outcomes(pages) == dict.fromkeys(short, "added") | dict.fromkeys(shells, failure)


def test_the_usual_places_on_other_systems(monkeypatch):
    monkeypatch.setenv("PROGRAMFILES", r"C:\Programs")
    assert r"C:\Programs\Google\Chrome\Application\chrome.exe" in usual_places("win32")
    assert "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" in usual_places("darwin")


@pytest.mark.browser
def test_content_is_awaited_however_it_comes(site):
    site.routes["/slow"] = Reply("Fetched", wait=1)
    site.routes["/echo"] = lambda h: Reply(h.rfile.read(int(h.headers["Content-Length"])))
    site.routes["/whoami"] = lambda handler: Reply(handler.headers["Cookie"])
    site.routes["/item/1000000001"] = Reply("First")
    site.routes["/item/1000000002"] = Reply("Second", wait=0.7)
    site.serve("/worker.js", "setTimeout(() => postMessage('Worked'), 900)", "text/javascript")
    site.redirect("/moved.js", "/real.js")
    site.serve("/real.js", "draw('Imported café')", "text/javascript")
    scripts = {
        "/timer": "draw('Loading'); setTimeout(() => draw('Late'), 1500)",
        "/fetch": "fetch('/slow').then(r => r.text()).then(draw)",
        "/post": "fetch('/echo', {method: 'POST', body: 'Posted'}).then(r => r.text()).then(draw)",
        "/cookie": "document.cookie = 'a=b'; fetch('/whoami').then(r => r.text()).then(draw)",
        "/import": "import('/moved.js')",
        "/shadow": "root.attachShadow({mode: 'open'}).innerHTML = '<p>Shadow</p>'",
        "/restless": "draw('Ticking'); setInterval(() => fetch('/?' + Date.now()), 40); alert(1)",
        "/away": "location = '/target'",
        "/interval": "setInterval(() => draw('Repeated'), 800)",
        "/reload": "if (document.cookie) draw('Back'); else document.cookie = 1, location.reload()",
        "/again": "fetch('/slow').then(() => fetch('/slow')).then(r => r.text()).then(draw)",
        "/transition": "draw('Tea'); requestAnimationFrame(() => requestAnimationFrame("
        "() => root.animate([], 900).finished.then(() => draw('Faded in'))))",
        "/notice": "draw('Tea '.repeat(400)); root.animate([], 700).onfinish = () => draw('Rest')",
        "/worker": "draw('Tea'); new Worker('/worker.js').onmessage = event => draw(event.data)",
        "/ids": "(async () => { for (const n of [1, 2]) draw(await item(n)) })(); function item(n)"
        " { return fetch('/item/100000000' + n).then(r => r.text()) }",
    }
    site.publish([*scripts, "/plain"])
    for path, script in scripts.items():
        app(site, path, script)
    app(site, "/target", "draw('Arrived')")

    pages, _ = crawl(site.url)

    assert pages.pop("/plain").engine == "static"
    assert contents(pages) == {
        "/timer": "Late",
        "/fetch": "Fetched",
        "/post": "Posted",
        "/cookie": "a=b",
        "/import": "Imported café",
        "/shadow": "Shadow",
        "/restless": "Ticking",
        "/away": "Arrived",
        "/interval": "Repeated",
        "/reload": "Back",
        "/again": "Fetched",
        "/transition": "Faded in",
        "/notice": "Rest",
        "/worker": "Worked",
        "/ids": "Second",
    }
    assert {(page.engine, page.status) for page in pages.values()} == {("cdp", 200)}
    assert pages["/away"].final_url == site.url + "/target"
    assert site.requested.count("/timer") == 1


@pytest.mark.browser
def test_preloaded_data_is_fetched_once_and_what_is_only_prefetched_never(site):
    site.sitemap(["/a"])
    site.serve("/data", "Preloaded")
    links = """<link rel=preload as=fetch crossorigin href=/data><link rel=prefetch href=/next>
        <link rel=icon href=/icon.png><link rel=manifest href=/app.json><div id=root></div>"""
    script = "new EventSource('/events'); fetch('/data').then(r => r.text()).then(draw)"
    app(site, "/a", script, links)
    assert contents(crawl(site.url)[0]) == {"/a": "Preloaded"}
    assert site.requested[site.requested.index("/a") :] == ["/a", "/data"]


@pytest.mark.browser
def test_what_redirects_is_known_by_where_it_ended(site, elsewhere):
    module = "import {word} from './word.js'; draw(word + ' ' + import.meta.url.split('/').at(-2))"
    cors = {"Access-Control-Allow-Origin": "*"}
    for host in (site, elsewhere):
        host.routes["/lib"] = Reply(status=302, headers={"Location": "/lib@2/main.js", **cors})
        host.serve("/lib@2/main.js", module, "text/javascript", **cors)
        host.serve("/lib@2/word.js", "export const word = 'Version'", "text/javascript", **cors)
    site.redirect("/worker.js", "/v2/worker.js")
    site.serve("/v2/worker.js", "importScripts('word.js')", "text/javascript")
    site.serve("/v2/word.js", "postMessage('Worked')", "text/javascript")
    site.redirect("/latest", "/v2/data", 307)
    site.serve("/v2/data", "")
    scripts = {
        "/own": "import('/lib')",
        "/cdn": f"import('{elsewhere.url}/lib')",
        "/cdn-again": f"import('{elsewhere.url}/lib')",
        "/worker": "new Worker('/worker.js').onmessage = event => draw(event.data)",
        "/data": "fetch('/latest', {method: 'POST'}).then(r => draw(new URL(r.url).pathname))",
    }
    site.sitemap([*scripts])
    for path, script in scripts.items():
        app(site, path, script)
    assert contents(crawl(site.url, allow_private=True, tabs=2)[0]) == {
        **dict.fromkeys(["/own", "/cdn", "/cdn-again"], "Version lib@2"),
        "/worker": "Worked",
        "/data": "/v2/data",
    }
    assert elsewhere.requested.count("/lib@2/main.js") == 1


@pytest.mark.browser
def test_an_app_that_has_drawn_only_its_frame_is_waited_for(site):
    frame = f"<nav>{'Menu entry ' * 200}</nav><main>{{}}</main>"
    show = "const show = () => document.querySelector('main').innerHTML = '<p>Content'"
    later = "document.body.animate([], 900).finished.then(show)"
    pages = {
        "/notice": ("<h1>Tea</h1><p>Loading…", later),
        "/skeleton": ("<h1>Tea</h1><div class=CardSkeleton></div>", later),
        "/empty": ("", "setInterval(show, 900)"),
        "/image": ("", "Object.assign(new Image(), {onload: show, src: '/hero.png'})"),
        "/stuck": ("<p>Loading…", ""),
        "/no-data": ("<p>Loading…", "fetch('/missing').then(r => r.json()).then(show)"),
    }
    site.sitemap([*pages])
    for path, (first, script) in pages.items():
        app(site, path, f"root.innerHTML = '{frame.format(first)}'; {show}; {script}")
    assert contents(crawl(site.url)[0]) == dict.fromkeys(pages, "Content") | {
        "/stuck": "not-drawn",
        "/no-data": "subrequest",
    }
    assert "/hero.png" not in site.requested


@pytest.mark.browser
def test_every_rule_holds_in_the_browser(site, elsewhere):
    site.robots("Disallow: /private")
    site.redirect("/bounce", elsewhere.url + "/bounced")
    site.redirect("/sneak", "/private/bounced")
    site.serve("/frame", f"<script>fetch('{elsewhere.url}/framed'); fetch('/from-frame')</script>")
    site.serve("/worker.js", f"fetch('{elsewhere.url}/worked')", "text/javascript")
    site.serve("/shared.js", "", "text/javascript")
    body = f"""<div id="root"></div><img src="/i.png"><video src="/v.mp4"></video>
        <style>@font-face {{ font-family: f; src: url(/f.woff2) }} * {{ font-family: f }}</style>
        <link rel="prefetch" href="{elsewhere.url}/prefetched"><script src="/shared.js"></script>
        <iframe src="/frame"></iframe><iframe src="/private/frame"></iframe>
        <iframe src="{elsewhere.url}/frame"></iframe><script src="{elsewhere.url}/x.js"></script>"""
    script = f"""draw('Drawn all the same'); new Worker('/worker.js');
        for (const url of ['/private/data', '/bounce', '/sneak', '{elsewhere.url}/x']) fetch(url);
        new WebSocket('ws://{elsewhere.authority}/socket');
        navigator.sendBeacon('{elsewhere.url}/b')"""
    site.sitemap(["/a", "/b", "/to-private", "/to-elsewhere"])
    app(site, "/a", script, body)
    app(site, "/b", script, body)
    app(site, "/to-private", "location = '/private/page'")
    app(site, "/to-elsewhere", f"location = '{elsewhere.url}/page'")

    pages, summary = crawl(
        site.url, engine="cdp", header="X-Key: k3y", user_agent="teabot", delay=0.1
    )

    assert "Drawn all the same" in pages["/a"].content
    assert (pages["/to-private"].reason, pages["/to-elsewhere"].reason) == ("robots", "other-site")
    assert elsewhere.requests == []
    assert not [p for p in site.requested if p.startswith(("/private", "/i.", "/v.", "/f."))]
    assert (site.requested.count("/shared.js"), site.requested.count("/from-frame")) == (1, 2)
    assert {(r.headers["X-Key"], r.headers["User-Agent"]) for r in site.requests} == {
        ("k3y", "teabot")
    }
    # Only what has taken its turn at the host's pace is counted.
    assert summary.requests >= len(site.requests)


@pytest.mark.browser
def test_another_origin_gets_no_secrets_and_keeps_its_own(site, elsewhere):
    elsewhere.serve("/open", "Open", Access_Control_Allow_Origin="*")
    elsewhere.serve("/closed", "Closed")
    site.redirect("/bounce", elsewhere.url + "/closed")
    urls = [elsewhere.url + "/open", elsewhere.url + "/closed", "/bounce"]
    site.sitemap(["/a"])
    app(
        site,
        "/a",
        f"Promise.all({urls}.map(u => fetch(u).then(r => r.text(), () => 'no'))).then(draw)",
    )
    assert crawl(site.url, allow_private=True, auth="ann:secret")[0]["/a"].content == "Open,no,no"
    assert {request.headers["Authorization"] for request in elsewhere.requests} == {None}


@pytest.mark.browser
def test_an_api_on_another_origin_takes_json(site, elsewhere):
    def echo(handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"]))
        return Reply(body, headers={"Access-Control-Allow-Origin": handler.headers["Origin"]})

    elsewhere.routes["/api"] = echo
    how = "{method: 'POST', headers: {'Content-Type': 'application/json'}, body: '\"Thé\"'}"
    site.sitemap(["/a"])
    app(site, "/a", f"fetch('{elsewhere.url}/api', {how}).then(r => r.json()).then(draw)")
    assert crawl(site.url, allow_private=True)[0]["/a"].content == "Thé"


@pytest.mark.browser
def test_the_proxy_carries_the_browsers_requests(site, names):
    site.sitemap(["http://shop.test/a"], at="http://shop.test/sitemap.xml")
    app(site, "http://shop.test/a", "fetch('/data').then(r => r.text()).then(draw)")
    site.serve("http://shop.test/data", "Proxied")
    assert crawl("http://shop.test", proxy=site.url)[0]["/a"].content == "Proxied"


@pytest.mark.browser
def test_the_delta_sees_through_an_unchanged_shell(site, nightly):
    site.sitemap(["/a"])
    app(site, "/a", "fetch('/data').then(r => r.text()).then(draw)")
    for data, expected in [
        (Reply("One"), {"/a": "added"}),
        (Reply("Error", 500), {"/a": "failed subrequest"}),
        (Reply("Error", 403), {"/a": "failed subrequest"}),
        (Reply("One"), {}),
        (Reply("Two"), {"/a": "changed"}),
    ]:
        site.routes["/data"] = data
        assert differences(nightly()[0]) == expected


@pytest.mark.browser
@pytest.mark.parametrize("policy", ["", "script-src 'nonce-tea'"])
def test_a_page_inherits_nothing_from_the_one_before(site, policy):
    page = """<title>App</title><div id=root></div><script nonce=tea>
        root.append('Found ' + (localStorage.seen || sessionStorage.seen || name || 'nothing'));
        const write = () => localStorage.seen = sessionStorage.seen = name = 'a=b';
        write(); setInterval(write, 5); onpagehide = write;
        onbeforeunload = () => 'Stay'</script>"""
    site.sitemap(["/a", "/b", "/b#/route"])
    for path in ("/a", "/b"):
        site.serve(path, page, Content_Security_Policy=policy)
    pages = sitecomb.crawl(site.url, tabs=1, **QUICK)
    assert [page.content for page in pages] == ["Found nothing"] * 3


@pytest.mark.browser
def test_a_page_that_may_run_no_scripts_is_read_as_it_is(site):
    site.sitemap(["/a", "/b"])
    for path in ("/a", "/b"):
        page = f"<p>Page {path}<script>document.write('Ran')</script>"
        site.serve(path, page, Content_Security_Policy="sandbox")
    assert contents(crawl(site.url, engine="cdp", tabs=1)[0]) == {"/a": "Page /a", "/b": "Page /b"}


@pytest.mark.browser
def test_a_shell_that_is_not_drawn_fails_and_a_whole_page_stays_put(site):
    site.sitemap(["/throws", "/download"])
    app(site, "/throws", "null.x", "<h1>Acme product documentation</h1><div id=root>Loading</div>")
    site.serve(
        "/download",
        f"{ARTICLE}<script>location = '/f.pdf'</script>",
        Content_Disposition="attachment",
    )
    assert outcomes(crawl(site.url, engine="cdp")[0]) == {
        "/throws": "failed not-drawn",
        "/download": "added",
    }


@pytest.mark.slow
def test_a_stub_that_refreshes_is_a_redirect(site):
    site.sitemap(["/old"])
    site.serve("/old", '<meta http-equiv="refresh" content="0; url=new?a=1&amp;b=2">Moved')
    site.page("/new?a=1&b=2", title="New")
    assert crawl(site.url, engine="static")[0]["/old"].title == "New"


@pytest.mark.browser
def test_a_hung_page_costs_only_itself(site):
    site.sitemap(["/hung", "/after"])
    app(site, "/hung", "while (true) {}")
    app(site, "/after", "draw('Fine')")
    pages, _ = crawl(site.url, timeout=8, tabs=1, concurrency=1)
    assert contents(pages) == {"/hung": "timeout", "/after": "Fine"}


def browsers(parent):
    return descendants(parent, b"chromium")


@pytest.mark.browser
def test_a_crashed_browser_is_started_again_and_none_is_left(site):
    paths = [f"/{n}" for n in range(4)]
    site.sitemap(paths)
    for path in paths:
        app(site, path, "draw('Fine')")
    pages = sitecomb.crawl(site.url, tabs=1, **QUICK)
    first, victims = next(pages), browsers(os.getpid())
    os.kill(victims[0], signal.SIGKILL)
    assert [page.content for page in (first, *pages)] == ["Fine"] * 4
    assert browsers(os.getpid()) == []


@pytest.mark.browser
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_browser_outlives_a_stopped_crawl(site, sent):
    site.sitemap(["/a"])
    app(site, "/a", "fetch('/never')")
    site.routes["/never"] = Reply(wait=600)
    with launch("crawl", site.url) as process:
        wait_until(lambda: "/never" in site.requested)
        started = browsers(process.pid)
        process.send_signal(sent)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert started
    wait_until(lambda: not any(map(is_running, started)))


@pytest.mark.browser
def test_a_running_chrome_is_used_and_left_running(site, elsewhere, tmp_path, monkeypatch):
    site.sitemap(["/a"])
    app(site, "/a", f"draw('Remote'); new WebSocket('ws://{elsewhere.authority}/socket')")
    switches = [
        "--headless",
        "--no-sandbox",
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path}",
    ]
    switches += [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
    ]
    port_file = Path("DevToolsActivePort")
    with subprocess.Popen([CHROMIUM, *switches], stderr=subprocess.DEVNULL) as chrome:
        try:
            wait_until(lambda: port_file.exists() and "\n" in port_file.read_text())
            monkeypatch.setenv("PATH", "")
            pages, _ = crawl(
                site.url, cdp_url=f"http://127.0.0.1:{port_file.read_text().split()[0]}"
            )
            assert (contents(pages), elsewhere.requests, chrome.poll()) == (
                {"/a": "Remote"},
                [],
                None,
            )
        finally:
            chrome.terminate()
