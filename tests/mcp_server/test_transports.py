"""The server as its own process, over stdio and HTTP."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from sitecomb.mcp.tools import TOOLS
from tests.mcp_server.clients import connect, in_process, paths
from tests.support.processes import descendants, is_running
from tests.support.running import COMMAND, launch, run, wait_until

FLAGS = ["mcp", "--allow-private", "--delay", "0"]
TOKEN = {"Authorization": "Bearer open-sesame"}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    settings = {
        "SITECOMB_TOKEN": "open-sesame",
        "SITECOMB_CACHE_DIR": tmp_path_factory.mktemp("cache"),
    }
    with launch(*FLAGS, "--http", "--port", 0, env=settings) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def over_http(address, mode):
    @contextlib.asynccontextmanager
    async def transport():
        async with (
            httpx2.AsyncClient(headers=TOKEN, timeout=60) as http,
            streamable_http_client(address, http_client=http) as streams,
        ):
            yield streams

    return connect(transport(), mode=mode)


def over_stdio(mode):
    arguments = [*COMMAND[1:], *FLAGS]
    home = {"HOME": str(Path.cwd()), "XDG_CACHE_HOME": str(Path.cwd())}
    return connect(StdioServerParameters(command=COMMAND[0], args=arguments, env=home), mode=mode)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_results_progress_and_cancelling(request, site, transport, mode):
    site.publish(["/a", "/b", "/hung", "/never"])
    hung_up = []
    site.routes["/hung"] = lambda handler: hung_up.append(handler.rfile.read())
    is_http = transport == "http"
    with (
        over_http(request.getfixturevalue("address"), mode)
        if is_http
        else over_stdio(mode) as agent
    ):
        assert list(agent.tools()) == list(TOOLS)
        progress = []
        result = agent.crawl_sitemap(site, max_pages=2, on_progress=progress.append)
        assert paths(result["pages"]) == ["/a", "/b"]
        wait_until(lambda: len(progress) == 2)
        assert progress == [(1, 2, site.full("/a")), (2, 2, site.full("/b"))]

        call = agent.begin("crawl_sitemap", url=site.url, engine="static", concurrency=1)
        wait_until(lambda: "/hung" in site.requested)
        call.cancel()
        wait_until(lambda: hung_up)
        assert agent.call("read_page", url=site.full("/a"))["title"] == "Page /a"
    assert "/never" not in site.requested
    assert is_http or list(Path().glob("**/sitecomb/private/pages-*.db"))


@pytest.mark.slow
def test_session_entries_stay_with_their_http_client(address, site):
    site.publish(["/a"])

    def cache(agent):
        result = agent.crawl_sitemap(site, cache_mode="enabled", cache_scope="session")
        return result["pages"][0]["cache"]

    with over_http(address, "legacy") as one, over_http(address, "legacy") as other:
        assert [cache(agent)["status"] for agent in (one, one, other)] == ["miss", "hit", "miss"]
    with over_http(address, "auto") as sessionless:
        assert cache(sessionless)["write_skipped_reason"] == "no-session"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer guess"}, 401),
        (TOKEN | {"Host": "rebound.test"}, 421),
        (TOKEN | {"Origin": "https://page.test"}, 403),
        (TOKEN | {"Origin": "http://localhost:6274"}, 200),
    ],
)
def test_the_token_host_and_origin_are_checked(address, headers, status):
    assert httpx2.post(address, json=HELLO, headers=headers).status_code == status


def test_other_addresses_need_a_token():
    done = run("mcp", "--http", "--host", "192.0.2.1")
    assert done.returncode == 2
    assert "--token or SITECOMB_TOKEN is needed" in done.stderr


@pytest.mark.slow
def test_a_missing_extra_gives_the_install_line():
    script = "import sys; sys.modules['mcp'] = None; from sitecomb.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "mcp"], capture_output=True, text=True)
    assert done.returncode == 2
    assert all(word in done.stderr for word in ("pip install", "mcp>=", "playwright>="))


@pytest.mark.browser
def test_a_signal_ends_it_and_its_chrome_while_its_input_is_open(site):
    site.page("/a")
    asked = {"name": "read_page", "arguments": {"url": site.full("/a"), "engine": "cdp"}}
    with launch(*FLAGS, "--cache-dir", "cache", stdin=subprocess.PIPE) as server:
        for message in (HELLO, HELLO | {"id": 2, "method": "tools/call", "params": asked}):
            print(json.dumps(message), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        chromes = descendants(server.pid, b"chromium")
        assert chromes
        server.terminate()
        assert server.wait(60) == 143
    wait_until(lambda: not any(map(is_running, chromes)))


@pytest.mark.slow
def test_calls_run_concurrently_under_one_rate_limit(site, elsewhere):
    site.publish([f"/{number}" for number in range(6)])
    for reply in site.routes.values():
        reply.wait = 0.02
    elsewhere.page("/hung")
    elsewhere.routes["/hung"].wait = 600
    with in_process(concurrency=1) as agent:
        hung = agent.begin("read_page", url=elsewhere.full("/hung"))
        calls = [agent.begin("crawl_sitemap", url=site.url, engine="static") for _ in range(3)]
        assert [call.result().is_error for call in calls] == [False] * 3
        assert hung.cancel()
    assert site.most_in_flight == 1
