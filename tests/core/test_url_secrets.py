import asyncio
import contextlib
import gzip
import sqlite3
import traceback
import zlib
from pathlib import Path
from urllib.parse import quote

import pytest

import sitecomb
from sitecomb.core.url_secrets import UrlSecrets, redact
from sitecomb.crawler.removals import root_token
from sitecomb.options.runs import UrlsOptions
from tests.support.running import crawl, differences, list_urls, outcomes, run
from tests.support.server import Reply
from tests.support.stores import dump, on_both_databases

KEY = "k3y0fth3s1t3"


def keyed_site(site, key=KEY, pages=("/a", "/b")):
    """It needs the key everywhere, and repeats it in a redirect, an index, a .gz and links."""
    query = f"?lang=en&token={key}"
    site.routes.clear()
    site.redirect(f"/sitemap.xml{query}", f"/index.xml{query}", 302)
    site.index([f"/child.xml.gz{query}"], at=f"/index.xml{query}")
    child = site.urlset([path + query for path in pages]).encode()
    site.serve(f"/child.xml.gz{query}", gzip.compress(child), "application/gzip", ETag=f'"{pages}"')
    for path in pages:
        text = (
            f'See <a href="/a{query}">A</a>, or <a href="/in?to={quote("/" + query)}">go back</a>.'
        )
        site.page(path + query, text, title=f"Page {path}")
    return f"{site.url}/sitemap.xml{query}"


def stored_text(db):
    def plain(value):
        try:
            return zlib.decompress(value)
        except (zlib.error, TypeError):
            return value

    return repr([plain(value) for rows in dump(db).values() for row in rows for value in row])


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("?a=%7e&api_key=x&b", "?a=%7e&api_key=REDACTED&b"),
        ("?apiKey=x;access-token=y#top", "?apiKey=REDACTED;access-token=REDACTED2#top"),
        ("?X-Amz-Date=1&X-Amz-Signature=x", "?X-Amz-Date=REDACTED&X-Amz-Signature=REDACTED2"),
        ("?keyword=a&sort_key=b&pageToken=c&author=d&expires=1&design=2&key=", None),
    ],
)
def test_which_parameters_are_keys(typed, shown):
    assert redact("https://a.test/s" + typed) == "https://a.test/s" + (shown or typed)


@pytest.mark.parametrize(
    ("query", "echo", "hidden"),
    [
        ("token=a%2Bb/c1234==", "a+b%2fc1234%3D%3D a%252Bb\\/c1234==", "REDACTED REDACTED"),
        (
            "key=tea",
            "tea ?key=tea&amp;key=teas ?monkey=tea",
            "tea ?key=REDACTED&amp;key=teas ?monkey=tea",
        ),
    ],
)
def test_an_echo_is_hidden_however_it_is_escaped_or_split(query, echo, hidden):
    async def through(secrets):
        async def byte_by_byte():
            for byte in echo.encode():
                yield bytes([byte])

        return b"".join([chunk async for chunk in secrets.hide_in_stream(byte_by_byte())])

    secrets = UrlSecrets()
    secrets.add(f"https://a.test/?{query}")
    assert asyncio.run(through(secrets)).decode() == hidden


@pytest.mark.slow
@on_both_databases
def test_an_echoed_key_is_not_stored_and_can_be_rotated(site, db):
    pages, summary = crawl(keyed_site(site), db=db)
    assert outcomes(pages) == {f"/{name}?lang=en&token=REDACTED": "added" for name in "ab"}
    assert KEY not in repr((pages, summary)) + stored_text(db)
    assert differences(crawl(keyed_site(site, "n3wk3y0fs1t3"), db=db)[0]) == {}
    pages, _ = crawl(keyed_site(site, "th1rdk3y", ["/a"]), db=db)
    assert [page.change for page in pages.values()] == ["unchanged", "removed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "crawl URL -o out/tree/ --summary out/summary.json",
        "crawl SITE --sitemap-url URL -o out/pages.csv",
        "crawl --sites sites.txt -o out/pages.jsonl --summary out/summary.json",
        "crawl --config job.toml",
        "urls URL --summary out/summary.json",
        "audit URL --check-pages -o out/report.html -o out/report.json",
    ],
)
def test_no_command_shows_it(site, command):
    url = keyed_site(site)
    del site.routes[f"/b?lang=en&token={KEY}"]
    Path("out").mkdir()
    Path("sites.txt").write_text(f"{url}\n{url} and a note\n")
    Path("job.toml").write_text(f'url = "{url}"')
    words = [{"URL": url, "SITE": site.url}.get(word, word) for word in command.split()]
    result = run(*words, "--delay", 0)
    written = [file for file in Path("out").rglob("*") if file.is_file()]
    shown = result.stdout + result.stderr + "".join(f"{f}{f.read_text()}" for f in written)
    assert "token=REDACTED" in shown
    assert KEY not in shown
    assert f"/child.xml.gz?lang=en&token={KEY}" in site.requested


@pytest.mark.slow
def test_a_webhook_keeps_its_own_key_and_gets_no_other(site, elsewhere):
    posts = []

    def receive(handler):
        posts.append(handler.rfile.read(int(handler.headers["Content-Length"])).decode())
        return Reply()

    elsewhere.routes["/hook?token=own"] = receive
    crawl(keyed_site(site), webhook=elsewhere.url + "/hook?token=own")
    assert len(posts) == 1
    assert KEY not in posts[0]


def test_no_error_shows_it(site):
    site.routes[f"/bad.xml?key={KEY}"] = lambda handler: handler.wfile.write(b"?\r\n\r\n") and None
    for url in (f"{site.url}/bad.xml", f"{site.url}/missing.xml", "htps://a.test/"):
        typed = f"{url}?key={KEY}"
        with pytest.raises(sitecomb.SitecombError) as error:
            list_urls(typed)
        assert KEY not in "".join(traceback.format_exception(error.value))


def test_each_sitemap_gets_its_own_key(site):
    site.sitemap(["/a"], at="/feed.xml?key=one")
    site.sitemap(["/b"], at="/feed.xml?key=two")
    named = ["/feed.xml?key=one", "/feed.xml?key=two"]
    assert list_urls(site.url, sitemap_url=named)[0] == ["/a", "/b"]
    Path("sites.txt").write_text("\n".join(map(site.full, named)))
    assert "with different keys" in run("crawl", "--sites", "sites.txt").stderr


def test_it_goes_to_another_host_only_if_the_site_sent_it_there(site, elsewhere):
    root = f"/sitemap.xml?token={KEY}"
    elsewhere.sitemap([site.url + "/a"], at=root)
    site.index([elsewhere.url + "/sitemap.xml?token=REDACTED"], at=root)
    with pytest.raises(sitecomb.FetchError):
        list_urls(site.url + root, allow_private=True)
    assert root not in elsewhere.requested
    site.index([elsewhere.url + root], at=root)
    site.routes[root].headers["ETag"] = '"index"'
    for _ in range(2):
        assert list_urls(site.url + root, allow_private=True, db="sitecomb.db")[0] == ["/a"]


@pytest.mark.browser
def test_a_script_can_use_it(site):
    script = """fetch('/data' + location.search).then(r => r.text())
        .then(text => root.innerHTML = `<p>${text} at ${location.search}</p>`)"""
    site.serve(f"/?token={KEY}", f"<title>App</title><div id=root></div><script>{script}</script>")
    site.serve(f"/data?token={KEY}", "Tea", "text/plain")
    pages, _ = crawl(f"{site.url}/?token={KEY}")
    assert pages["/?token=REDACTED"].content == "Tea at ?token=REDACTED"


@pytest.mark.slow
@pytest.mark.parametrize(("root", "key"), [("/pages.xml", "n3wk3y0fs1t3"), ("/index.xml", KEY)])
def test_a_store_of_the_first_format_loses_the_key_and_carries_on(site, names, root, key):
    """Its pages were listed in /pages.xml, under `root`."""
    shop = "http://shop.test"
    first = Path(__file__).parents[1] / "store/formats/0001.db.gz"
    Path("sitecomb.db").write_bytes(gzip.decompress(first.read_bytes()))
    with contextlib.closing(sqlite3.connect("sitecomb.db")) as store, store:
        token = root_token(f"{shop}{root}?key={KEY}", UrlsOptions())
        listing = (f"{shop}/pages.xml?key={KEY}", token)
        store.execute("UPDATE pages SET sitemap = ?, roots = ?", listing)
    site.index([f"{shop}/pages.xml?key={key}"], at=f"{shop}/index.xml?key={key}")
    site.page(shop + "/same", "Sencha.", title="Shop")
    site.page(shop + "/edited", "New price.", title="Shop")
    for listed, expected in ((["/same", "/edited"], []), (["/same"], ["removed"])):
        site.sitemap([shop + path for path in listed], at=f"{shop}/pages.xml?key={key}")
        pages, _ = crawl(f"{shop}{root}?key={key}", proxy=site.url, db="sitecomb.db")
        assert [page.change for page in pages.values()] == ["unchanged"] * len(listed) + expected
    assert KEY not in stored_text("sitecomb.db")
