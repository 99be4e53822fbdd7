"""The same crawls into SQLite and into PostgreSQL, and what a page costs the store.

Usage: python benchmarks/stores.py [WCXB_FOLDER], the folder that holds dev/html.
The server has its default settings, so each commit waits for the disk, and it shares the cores.
"""

import contextlib
import gzip
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
import psycopg
from generated import Site
from hosting import hosting
from loopback import serving
from measuring import SITECOMB, check, measure

import sitecomb

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.postgres import Postgres

# Static: rendered, real pages would ask their real hosts for their scripts.
FLAT_OUT = ["--engine", "static", "--delay", 0, "--concurrency", 16]
PARTIAL_TOO = (0, 3)  # Two of the real pages have no content to convert.
REAL_ROUNDS = 3
TABLES = ["pages", "contents", "bodies", "changes", "contents_search"]


def compare(
    name: str, server: Postgres, urls: Sequence[str], pages: int, flags: Sequence[object]
) -> None:
    print(name)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sites.txt").write_text("\n".join(urls))
        file, url = Path(folder, "sitecomb.db"), server.new_database()
        command = [*SITECOMB, "crawl", "--sites", "sites.txt", "--changed-only", "-o", "new.jsonl"]
        for run in ("first run", "second run"):
            ours = measure(*command, *flags, "--db", file, folder=folder, statuses=PARTIAL_TOO)
            before = Effort(server)
            theirs = measure(*command, *flags, "--db", url, folder=folder, statuses=PARTIAL_TOO)
            effort = Effort(server).since(before, pages)
            print(
                f"  {run}: SQLite {pages / ours.seconds:.0f} pages/s,"
                f" PostgreSQL {pages / theirs.seconds:.0f}: {ours.seconds / theirs.seconds:.2f}"
            )
            print(f"    a page: {1000 * theirs.cpu_seconds / pages:.1f} ms of our CPU, {effort}")
        counts = [sum(1 for _ in sitecomb.export(db)) for db in (file, url)]
        check(counts[0] == counts[1] > 0.998 * pages, f"the stores hold {counts} pages")
        print(f"  a page in SQLite: {file.stat().st_size / pages:,.0f} bytes")
        print_size(url, pages)


class Effort:
    """What the server has done so far."""

    def __init__(self, server: Postgres) -> None:
        ((self.log_bytes, self.commits),) = server.execute(
            "SELECT pg_current_wal_lsn() - '0/0', pg_current_xact_id()::text::bigint"
        )
        root = psutil.Process(server.process.pid)
        time.sleep(1)  # The time of a connection that has ended then counts as the root's.
        self.cpu_seconds = sum(root.cpu_times()[:4])
        for child in root.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                self.cpu_seconds += sum(child.cpu_times()[:2])

    def since(self, earlier: "Effort", pages: int) -> str:
        return (
            f"{1000 * (self.cpu_seconds - earlier.cpu_seconds) / pages:.2f} ms of the server's,"
            f" {(self.commits - earlier.commits) / pages:.2f} commits,"
            f" {(self.log_bytes - earlier.log_bytes) / pages:,.0f} bytes of log"
        )


def print_size(url: str, pages: int) -> None:
    with psycopg.connect(url, options="-c search_path=sitecomb") as connection:
        query = "SELECT count(*), pg_total_relation_size('{0}') FROM {0}"
        sizes = {table: connection.execute(query.format(table)).fetchone() for table in TABLES}
    rows, size = (sum(column) / pages for column in zip(*sizes.values(), strict=True))
    shares = ", ".join(f"{table} {size / pages:,.0f}" for table, (_, size) in sizes.items())
    print(f"  a page in PostgreSQL: {rows:.1f} rows, {size:,.0f} bytes ({shares})")


def real_pages(server: Postgres, data: Path) -> None:
    files = sorted(data.glob("dev/html/*.html.gz"))
    pages = {f"/{file.stem}": gzip.decompress(file.read_bytes()) for file in files}
    with serving() as site:
        site.documents |= pages
        site.list_pages(dict.fromkeys(pages, "2026-01-01"))
        for _ in range(REAL_ROUNDS):
            compare(f"{len(pages):,} real pages", server, [site.url], len(pages), FLAT_OUT)
    raw, packed = sum(map(len, pages.values())), sum(file.stat().st_size for file in files)
    print(f"  a page as HTML: {raw / len(pages):,.0f} bytes, {packed / len(pages):,.0f} in gzip")


def main() -> None:
    with Postgres() as server:
        with hosting([Site(5000)]) as host:
            compare("One site of 5,000 pages", server, host.urls, 5000, FLAT_OUT)
        with hosting([Site(100)] * 50) as host:
            compare("50 sites of 100 pages, at the default pace", server, host.urls, 5000, [])
        if sys.argv[1:]:
            real_pages(server, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
