"""Seconds and peak memory of the command line on input that passes a limit. Linux or macOS.

    python benchmarks/limits.py [WORD...]    # only the cases whose names hold a word

Each sitemap lists three pages before its fault, and each site has three pages beside the bad
one. A row fails unless those are kept and the expected cause is named. Memory is the peak of the
largest process, and CPU time that of all of them. `urls` keeps its default rate limit.
"""

import contextlib
import gzip
import itertools
import json
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

MIB = 2**20
KEPT = 3
# A child starts with its parent's peak, so a small process stands between this one and it.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024))
"""


class Quiet(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Clients hang up on endless bodies."""


class Answer(NamedTuple):
    body: Iterable[bytes]
    type: str = "text/html"
    encoding: str = "identity"


class Handler(BaseHTTPRequestHandler):
    route: Callable[[str], Answer | None]

    def do_GET(self) -> None:
        is_good = self.path.startswith("/good")
        answer = Answer([b"<h1>Tea</h1>"]) if is_good else Handler.route(self.path)
        if answer is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", answer.type)
        self.send_header("Content-Encoding", answer.encoding)
        self.end_headers()
        self.wfile.writelines(answer.body)

    def log_message(self, format: str, *args: object) -> None:
        pass


SERVER = Quiet(("127.0.0.1", 0), Handler)
SITE = f"http://127.0.0.1:{SERVER.server_port}"
LIST = "".join(f"{SITE}/good{n}\n" for n in range(KEPT)).encode()
URLSET = b'<urlset xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">' + b"".join(
    b"<url><loc>%b</loc></url>" % url for url in LIST.split()
)
LOC = f"<url><loc>{SITE}/good0".encode()


def endless(start: bytes, filler: bytes) -> Iterator[bytes]:
    return itertools.chain([start], itertools.repeat(filler * (65_536 // len(filler) + 1)))


def bomb(start: bytes, filler: bytes) -> bytes:
    """Gzip that unpacks to 4 GiB. After a full flush, a block can be repeated as it is."""
    packer = zlib.compressobj(9, wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(filler * (4 * MIB // len(filler))) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + block * 1024


def numbered(pattern: bytes, count: int) -> bytes:
    return b"".join(pattern % n for n in range(count))


class Sitemap(NamedTuple):
    name: str
    cause: str
    body: Callable[[], Iterable[bytes]]
    commands: str = "urls"
    encoding: str = "identity"


def junk(name: str, start: bytes, filler: bytes, commands: str = "urls") -> Sitemap:
    return Sitemap(name, "give no entry", lambda: endless(start, filler), commands)


ALL = "parse urls crawl"
SITEMAPS = [
    Sitemap("gzip of 4 GiB", "give no entry", lambda: [bomb(URLSET, b" ")], ALL),
    Sitemap("the same, as encoding", "give no entry", lambda: [bomb(URLSET, b" ")], "urls", "gzip"),
    Sitemap(
        "gzip in gzip, one entry",
        "stopped at",
        lambda: [gzip.compress(bomb(URLSET, LOC + b"</loc></url>"))],
        "parse urls",
    ),
    Sitemap(
        "endless gzip members",
        "unpack to nothing",
        lambda: endless(gzip.compress(URLSET), gzip.compress(b"")),
    ),
    Sitemap("nested tags", "nested elements", lambda: endless(URLSET, b"<a>"), ALL),
    junk("endless loc", URLSET + LOC, b"a", ALL),
    junk("endless junk tags", URLSET, b"<a/>", ALL),
    junk("endless brackets", URLSET, b"<"),
    junk("endless attributes", URLSET + b"<url", b' a="b"'),
    junk("endless comment", URLSET + b"<!--", b"a"),
    junk("endless CDATA", URLSET + LOC, b"<![CDATA["),
    junk("endless entities", URLSET + LOC, b"&#1;&x;"),
    junk("endless bad bytes", URLSET, b"\xe9\x81"),
    junk("endless empty entries", URLSET, b"<url></url>"),
    junk("endless extensions", URLSET + LOC + b"</loc>", b"<image:image></image:image>"),
    junk("endless line", LIST, b"a", "parse"),
    junk("endless lines", LIST, b"a\n"),
]
INDEXES = [
    ("site: endless chain of indexes", "indexes deep", 1),
    ("site: endless tree of indexes", "--max-", 10),
    ("site: endless wide indexes", "seem endless", 40_000),
]
ENDLESS_INDEXES = [
    ("site: endless index, dead children", None),
    ("site: endless index, empty ones", b"<urlset/>"),
    ("site: endless index, all the same", LIST),
]
PAGES: list[tuple[str, str, Callable[[], Answer]]] = [
    ("gzip of 4 GiB", "larger than", lambda: Answer([bomb(b"<p>", b" ")], encoding="gzip")),
    ("endless body", "larger than", lambda: Answer(endless(b"<p>", b"a "))),
    ("3,000,000 nested tags", "1,000,000 tags", lambda: Answer([b"<div>" * 3_000_000])),
    ("900,000 nested tags", "nested too deeply", lambda: Answer([b"<div>" * 900_000])),
    ("misnested tags", "nested too deeply", lambda: Answer([b"<x><div></x>" * 400_000])),
    ("3,000,000 cells", "1,000,000 tags", lambda: Answer([b"<table>", b"<td>a" * 3_000_000])),
    (
        "attributes in one tag",
        "10,000 attributes",
        lambda: Answer([b"<p", numbered(b' a%d=">"', 1_000_000)]),
    ),
    (
        "attributes in all",
        "2,000,000 attributes",
        lambda: Answer([b"<br a b c d e f g h i j k l m n o p>" * 500_000]),
    ),
    (
        "a long link left open",
        "conversion",
        lambda: Answer([b"<p><a href=/%b>" % (b"a" * MIB), b"<p>a" * 4000]),
    ),
    (
        "6,000,000 JSON values",
        "500,000 values",
        lambda: Answer([b"<script type=application/ld+json>[", b"{}," * 6_000_000]),
    ),
    (
        "a long base",
        "long URLs",
        lambda: Answer([b"<base href=/%b/>" % (b"a" * MIB), numbered(b"<a href=%d>a</a>", 2000)]),
    ),
]


def measure(
    name: str, cause: str, command: str, *arguments: str, stdin: Iterable[bytes] = ()
) -> bool:
    line = [sys.executable, "-c", MEASURE, sys.executable, "-m", "sitecomb", command, *arguments]
    line += ["-o", "out.jsonl", "--summary", "summary.json"]
    line += ["--delay=0", "--engine=static"] * (command == "crawl")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = subprocess.Popen(line, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.writelines(stdin)
        cpu, peak = map(float, process.communicate()[0].split())
        seconds = time.perf_counter() - started
        written = {path.name: path.read_text() for path in Path(folder).glob("*.json*")}
    records = map(json.loads, written.get("out.jsonl", "").splitlines())
    kept = {record["url"] for record in records if record.get("change", "added") == "added"}
    is_named = cause in written.get("summary.json", "")
    faults = ["entries lost"] * (not kept >= set(LIST.decode().split()))
    faults += ["cause not named"] * (not is_named)
    verdict = ", ".join(faults) or "ok"
    print(f"{name:36}{command:7}{seconds:8.1f}{cpu:8.1f}{peak:10.0f}  {verdict}", flush=True)
    return not faults


def read_sitemap(case: Sitemap) -> Iterator[bool]:
    def route(path: str) -> Answer | None:
        return Answer(case.body(), "text/xml", case.encoding) if path == "/sitemap.xml" else None

    Handler.route = route
    for command in case.commands.split():
        if command == "parse":
            yield measure(f"sitemap: {case.name}", case.cause, command, "-", stdin=case.body())
        else:
            yield measure(f"sitemap: {case.name}", case.cause, command, f"{SITE}/sitemap.xml")


def crawl_page(name: str, cause: str, page: Callable[[], Answer]) -> bool:
    answers = {"/list.txt": lambda: Answer([LIST, f"{SITE}/bad".encode()], "text/plain")}
    answers["/bad"] = page
    Handler.route = lambda path: answers[path]() if path in answers else None
    return measure(f"page: {name}", cause, "crawl", f"{SITE}/list.txt")


def walk_indexes(name: str, cause: str, width: int) -> bool:
    def route(path: str) -> Answer | None:
        if not path.endswith((".xml", ".txt")):
            return None
        children = [f"{path.removesuffix('.xml')}-{n}.xml" for n in range(width)]
        rows = (
            f"<sitemap><loc>{SITE}{child}</loc></sitemap>" for child in ["/list.txt", *children]
        )
        index = f"<sitemapindex>{''.join(rows)}</sitemapindex>".encode()
        return Answer([LIST if path == "/list.txt" else index], "text/plain")

    Handler.route = route
    return measure(name, cause, "urls", f"{SITE}/sitemap.xml")


def walk_endless_index(name: str, child: bytes | None) -> bool:
    def route(path: str) -> Answer | None:
        if path != "/sitemap.xml":
            body = LIST if path == "/list.txt" else child if path.endswith(".xml") else None
            return Answer([body], "text/plain") if body else None
        children = itertools.chain(["list.txt"], (f"{n}.xml" for n in itertools.count()))
        rows = (f"<sitemap><loc>{SITE}/{child}</loc></sitemap>".encode() for child in children)
        chunks = iter(lambda: b"".join(itertools.islice(rows, 1000)), None)
        return Answer(itertools.chain([b"<sitemapindex>"], chunks), "text/xml")

    Handler.route = route
    return measure(name, "seem endless", "urls", f"{SITE}/sitemap.xml")


def follow_calendar(name: str) -> bool:
    def route(path: str) -> Answer | None:
        if path == "/list.txt":
            return Answer([LIST, f"{SITE}/events/2026-1-1".encode()], "text/plain")
        if not path.startswith("/events/"):
            return None
        year = int(path.removeprefix("/events/").partition("-")[0])
        days = [f"{year}-{month}-{day}" for month in range(1, 13) for day in (1, 15)]
        links = (f'<a href="{day}">{day}</a>' for day in [*days, f"{year + 1}-1-1"])
        return Answer([b"<h1>No events</h1>", " ".join(links).encode()])

    Handler.route = route
    return measure(name, "seem endless", "crawl", f"{SITE}/list.txt", "--follow-links")


def is_wanted(name: str) -> bool:
    return any(word in name for word in sys.argv[1:] or [""])


def main() -> None:
    threading.Thread(target=SERVER.serve_forever, daemon=True).start()
    print(f"{'input':36}{'':7}{'seconds':>8}{'CPU':>8}{'peak MiB':>10}")
    passed = []
    for case in SITEMAPS:
        if is_wanted(f"sitemap: {case.name}"):
            passed += read_sitemap(case)
    passed += [crawl_page(*page) for page in PAGES if is_wanted(f"page: {page[0]}")]
    passed += [walk_indexes(*indexes) for indexes in INDEXES if is_wanted(indexes[0])]
    passed += [walk_endless_index(*index) for index in ENDLESS_INDEXES if is_wanted(index[0])]
    if is_wanted(name := "site: endless calendar"):
        passed.append(follow_calendar(name))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
