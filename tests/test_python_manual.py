"""A real site end to end: Debian's Python manual, served by nginx."""

import gzip
import os
import shutil
import socket
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import lxml.html
import pytest

from tests.support.running import read_json, read_jsonl, run, wait_until
from tests.support.server import NAMESPACE

MANUAL = Path("/usr/share/doc/python3.11/html")
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
CLOSED = "/c-api/"

pytestmark = pytest.mark.skipif(
    not (NGINX and MANUAL.is_dir()) and not os.environ.get("CI"),
    reason="needs Debian's nginx-light and python3.11-doc",
)

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  types {{ text/html html; text/plain txt; application/xml xml; }}
  default_type application/octet-stream;
  log_format paths $request_uri; access_log access.log paths;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  gzip on;
  server {{
    listen 127.0.0.1:{port}; root {manual};
    location ~ ^/(robots.txt|maps/) {{ root {own}; }}
  }}
}}
"""


@pytest.fixture
def origin(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path("nginx.conf").write_text(CONFIGURATION.format(port=port, manual=MANUAL, own=tmp_path))
    Path("robots.txt").write_text(f"User-agent: *\nDisallow: {CLOSED}\n")
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]) as nginx:
        try:
            wait_until(Path("nginx.pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def all_pages():
    return sorted(f"/{path.relative_to(MANUAL)}" for path in MANUAL.rglob("*.html"))


def crawl(origin):
    """The pages that have content, by path, and how often each path was requested."""
    result = run("crawl", origin, "-o", "pages.jsonl", "--summary", "summary.json", "--delay", 0)
    assert result.returncode == 0
    records = read_jsonl("pages.jsonl")
    assert len({record["url"] for record in records}) == len(records)
    requests = Counter(Path("access.log").read_text().split())
    assert requests.total() == read_json("summary.json")["requests"]
    assert set(requests.values()) == {1}
    assert not [path for path in requests if path.startswith(CLOSED)]
    print(result.stderr)
    return {r["url"].removeprefix(origin): r for r in records if r["content"]}, requests


@pytest.mark.slow
def test_crawled_whole_from_its_sitemaps(origin):
    def listing(kind, element, paths):
        entries = "".join(f"<{element}><loc>{origin}{path}</loc></{element}>" for path in paths)
        return f'<{kind} xmlns="{NAMESPACE}">{entries}</{kind}>'.encode()

    listed, children = all_pages(), ["/maps/first.xml", "/maps/second.xml.gz"]
    Path("maps").mkdir()
    Path("maps/index.xml").write_bytes(listing("sitemapindex", "sitemap", children))
    Path("maps/first.xml").write_bytes(listing("urlset", "url", listed[:200]))
    Path("maps/second.xml.gz").write_bytes(gzip.compress(listing("urlset", "url", listed[200:])))
    with Path("robots.txt").open("a") as robots:
        robots.write(f"Sitemap: {origin}/maps/index.xml\n")

    pages, requests = crawl(origin)

    allowed = {path for path in listed if not path.startswith(CLOSED)}
    assert len(listed) > len(allowed) > 400
    assert set(pages) == allowed
    assert set(requests) - allowed == {"/robots.txt", "/", "/maps/index.xml", *children}
    assert ">>> import json\n" in pages["/library/json.html"]["content"]
    assert "Report a Bug" not in pages["/library/json.html"]["content"]


@pytest.mark.slow
def test_crawled_by_links_without_them(origin):
    existing, reachable, queue = set(all_pages()), set(), ["/index.html"]
    for path in queue:
        for href in set(
            lxml.html.parse(MANUAL / path[1:]).xpath("//a[not(@rel='nofollow')]/@href")
        ):
            target = urljoin(path, urldefrag(href).url)
            if target in existing and target not in reachable and not target.startswith(CLOSED):
                reachable.add(target)
                queue.append(target)

    pages, _ = crawl(origin)

    assert len(reachable) > 400
    assert {path for path in pages if path.endswith(".html")} == reachable - {"/index.html"}
    assert "/" in pages
