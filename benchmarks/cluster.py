"""50 sites of 200 pages on a Ray cluster of two nodes: one worker, two, and two with a node killed.

Each node, with its worker and that worker's converter, is kept to one core, as if it were a
machine of its own. The database, the driver and the sites share those cores. Linux only.
"""

import contextlib
import itertools
import json
import os
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psycopg
from generated import Site, number_of, path_of
from hosting import Host, hosting
from measuring import SITECOMB, check, measure

import sitecomb

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.processes import descendants

SITES, PAGES = 50, 200
DELAY = 0.1  # sitecomb's default, as are all the other settings.


def crawl(name: str, cluster: Cluster, db: str, host: Host, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sites.txt").write_text("\n".join(host.urls))
        flags = ["--db", db, "--ray", cluster.address, "--ray-workers", workers]
        cost = measure(
            *SITECOMB, "crawl", "--sites", "sites.txt", "--summary", "s.json", *flags, folder=folder
        )
        summary = json.loads(Path(folder, "s.json").read_text())
    expected = Counter(url + path_of(number) for url in host.urls for number in range(PAGES))
    check(Counter(page.url for page in sitecomb.export(db)) == expected, "not each page once")
    with psycopg.connect(db) as connection:
        (written,) = connection.execute("SELECT count(*) FROM sitecomb.changes").fetchone()
    check(written == summary["added"] == len(expected), f"{written:,} pages were written")

    log = sorted(host.take_log(), key=lambda request: request.site)
    gaps = [b.time - a.time for a, b in itertools.pairwise(log) if a.site == b.site]
    again = sum(number_of(request.path) is not None for request in log) - len(expected)
    print(f"{name}: {cost.seconds:.1f} s, {len(expected) / cost.seconds:.0f} pages/s")
    print(f"  each page stored once, {again} fetched again; problems: {summary['problem_counts']}")
    print(f"  the least of {len(gaps):,} gaps is {min(gaps) / DELAY:.1%} of the delay")
    print(f"  the driver: {cost.cpu_seconds:.1f} s of CPU, {cost.peak_mib:.0f} MiB")
    check(min(gaps) >= 0.95 * DELAY, "a host's pace was broken")
    return cost.seconds


def pin(node: list[int], core: int) -> None:
    """The processes that it starts later inherit this."""
    for process in [*node, *(child for parent in node for child in descendants(parent, b""))]:
        for thread in Path(f"/proc/{process}/task").glob("*"):
            with contextlib.suppress(OSError):
                os.sched_setaffinity(int(thread.name), {core})


def kill_midway(cluster: Cluster, node: list[int], db: str) -> None:
    with psycopg.connect(db, autocommit=True) as connection:
        while True:
            time.sleep(0.5)
            with contextlib.suppress(psycopg.errors.UndefinedTable):
                (stored,) = connection.execute("SELECT count(*) FROM sitecomb.pages").fetchone()
                if stored > SITES * PAGES / 2:
                    return cluster.kill(node)


def main() -> None:
    with Postgres() as server, Cluster() as cluster, hosting([Site(PAGES)] * SITES) as host:
        os.environ.update(cluster.environment)
        nodes = [cluster.add_node(), cluster.add_node()]
        for node, core in zip(nodes, os.sched_getaffinity(0), strict=False):
            pin(node, core)
        one = crawl("One worker", cluster, server.new_database(), host, 1)
        two = crawl("Two workers", cluster, server.new_database(), host, 2)
        print(f"Two are {one / two:.2f} times as fast as one.")
        db = server.new_database()
        threading.Thread(target=kill_midway, args=(cluster, nodes[0], db), daemon=True).start()
        crawl("Two workers, and a node killed half-way", cluster, db, host, 2)


if __name__ == "__main__":
    main()
