import contextlib
import gzip
import json
import os
import pty
import signal
from pathlib import Path

import pytest

from tests.support.running import launch, read_json, read_jsonl, run, wait_until
from tests.support.server import Reply

MANY = [f"/{n}" for n in range(300)]


def test_parse_a_file_and_standard_input(site):
    document = site.urlset({"/a": "2026-05-12", "/b": None})
    Path("map.xml.gz").write_bytes(gzip.compress(document.encode()))
    assert run("parse", "-", input=document).stdout == f"{site.url}/a\n{site.url}/b\n"
    assert run("parse", "map.xml.gz", "-o", "urls.jsonl").returncode == 0
    assert [record["lastmod"] for record in read_jsonl("urls.jsonl")] == [
        "2026-05-12T00:00:00Z",
        None,
    ]


@pytest.mark.parametrize(("flags", "status"), [([], 3), (["--strict"], 1)])
def test_parse_gives_what_a_truncated_file_holds(site, flags, status):
    result = run("parse", "-", *flags, input=site.urlset(["/a", "/b"])[:-25])
    assert (result.stdout, result.returncode) == (f"{site.url}/a\n", status)


@pytest.mark.slow
def test_crawl_writes_jsonl_a_summary_and_the_store(site):
    site.publish(["/a", "/b"])
    result = run(
        "crawl", site.url, "-o", "pages.jsonl", "--summary", "summary.json", "--format", "text"
    )
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("Run 1 complete: 2 pages (2 added), 1 sitemap, 5 requests")
    assert (
        min(record["content"] for record in read_jsonl("pages.jsonl"))
        == "Page /a\n\nAll about Page /a."
    )
    expected = {"run": 1, "complete": True, "urls": 2, "added": 2, "requests": 5, "problems": []}
    assert expected.items() <= read_json("summary.json").items()
    assert Path("sitecomb.db").exists()


@pytest.mark.slow
def test_a_partial_crawl_prints_the_rest_and_names_the_page(site):
    site.publish(["/a", "/b"])
    site.routes["/b"] = Reply(status=403)
    result = run("crawl", site.url)
    assert result.returncode == 3
    assert sorted(json.loads(line)["change"] for line in result.stdout.splitlines()) == [
        "added",
        "failed",
    ]
    assert f"problem: {site.url}/b: blocked (HTTP 403 Forbidden)" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("crawl htps://example.com", 2, "not an http or https URL"),
        ("crawl {dead} --retries 0", 1, "connection refused"),
        ("urls https://{authority}", 1, "TLS handshake"),
        ("crawl {url} -o missing/pages.jsonl", 1, "cannot write missing/pages.jsonl"),
        ("crawl {url} --summary missing/s.json", 1, "cannot write missing/s.json"),
        ("crawl {url} --db missing/store.db", 1, "missing/store.db cannot be opened"),
        ("crawl {url} -o pages.doc", 2, ".jsonl"),
        ("crawl {url} --max-pages many", 2, "--max-pages must be a whole number"),
        ("crawl {url} --ca-file missing.pem", 2, "--ca-file missing.pem"),
        ("crawl {url} --summary sitecomb.db", 2, "must be different files"),
        ("urls http://ann:pass#word@{authority}", 2, "'http://127.0.0.1:"),
        ("urls {url} --sitemap-url http://[x", 2, "not an http or https URL"),
        ("changes --run 99999999999999999999", 2, "--run must be a whole number"),
        ("parse missing.xml", 1, "missing.xml"),
        ("parse {url}/sitemap.xml", 2, "sitecomb urls"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_cause(site, dead_port, arguments, status, cause):
    words = arguments.format(url=site.url, authority=site.authority, dead=f"127.0.0.1:{dead_port}")
    result = run(*words.split())
    assert (result.returncode, result.stdout, site.requests) == (status, "", [])
    (line,) = result.stderr.splitlines()
    assert cause in line


@pytest.mark.slow
def test_a_failed_run_keeps_the_old_output_and_replaces_the_summary(dead_port):
    Path("pages.jsonl").write_text("yesterday")
    run(
        "crawl",
        f"127.0.0.1:{dead_port}",
        "--retries",
        0,
        "-o",
        "pages.jsonl",
        "--summary",
        "s.json",
    )
    summary = read_json("s.json")
    assert (summary["complete"], summary["problems"][0]["code"]) == (False, "connection")
    assert Path("pages.jsonl").read_text() == "yesterday"


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_crawl_cleanly(site, sent):
    site.publish(MANY)
    site.routes["/1"] = Reply(wait=600)
    with launch("crawl", site.url, "-o", "pages.jsonl") as process:
        wait_until(lambda: "/3" in site.requested)
        process.send_signal(sent)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.count("\n")) == (128 + sent, 1)
    assert not list(Path().glob("*pages.jsonl*"))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["urls", "crawl"])
def test_a_closed_pipe_stops_the_run_quietly(site, command):
    site.index([f"/map{path}" for path in MANY])
    for path in MANY:
        site.publish([path], at=f"/map{path}")
    with launch(command, site.url, "--delay", 0.005) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
    assert "/299" not in site.requested


@pytest.mark.slow
def test_a_sites_text_cannot_drive_the_terminal(site):
    site.serve("/sitemap.xml", f"{site.url}/a\x1b[2Jb\x9b\n{site.url}/c\n", "text/plain")
    site.page("/c")
    for command in ("urls", "crawl"):
        result = run(command, site.url)
        assert f"{site.url}/c" in result.stdout
        assert not {"\x1b", "\x9b"} & set(result.stdout + result.stderr)


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_no_flood_of_pages(site, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    site.publish(MANY[:12])
    screen, terminal = pty.openpty()
    shown = b""
    with (
        launch("crawl", site.url, stdout=terminal, stderr=terminal),
        os.fdopen(screen, "rb", 0) as reader,
    ):
        os.close(terminal)
        with contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
    assert b"/12" in shown
    assert b"Run 1 complete" in shown
    assert b"All about" not in shown


@pytest.mark.slow
def test_the_demo():
    result = run("demo")
    assert result.returncode == 0
    assert "| Sencha | 75 °C | 1 min |" in result.stdout
    assert "-- Sencha, 9.50\n+- Sencha, 10.25" in result.stdout
    assert "(1 added, 1 changed, 3 unchanged, 1 removed, 1 skipped)" in result.stderr
    assert list(Path().iterdir()) == []


def test_failed_sitemaps_are_named_when_nothing_is_left(site):
    site.index(["/one.xml", "/two.xml"])
    site.sitemap(["/a"], at="/one.xml")
    result = run("urls", site.url + "/docs/", "--delay", 0)
    assert result.returncode == 1
    assert f"problem: {site.url}/two.xml: HTTP 404" in result.stderr
