"""What a second run costs, on 10,000 pages with 1% edited and honest dates."""

import json
import random
import sys
import tempfile
from pathlib import Path

from loopback import serving, wall_seconds

PAGES = 10_000


def page(path: str, edition: int) -> bytes:
    text = f"<p>Edition {edition} of {path}. {'Tea is steeped, and then poured. ' * 8}</p>" * 8
    return f"<title>{path}</title><nav>Home</nav><main><h1>{path}</h1>{text}</main>".encode()


def main() -> None:
    lastmods = {f"/pages/{number}": "2026-01-01T10:00:00Z" for number in range(PAGES)}
    edited = random.Random(1).sample(sorted(lastmods), PAGES // 100)
    with serving() as site, tempfile.TemporaryDirectory() as folder:

        def crawl(name: str) -> int:
            site.list_pages(lastmods)
            site.requests = 0
            flags = ["--changed-only", "-o", "changes.jsonl", "--delay", 0, "--concurrency", 8]
            seconds = wall_seconds(
                sys.executable, "-m", "sitecomb", "crawl", site.url, *flags, folder=folder
            )
            print(f"{name}: {site.requests:,} requests, {seconds:.1f} s")
            return site.requests

        site.documents |= {path: page(path, 1) for path in lastmods}
        first = crawl("First run")
        site.documents |= {path: page(path, 2) for path in edited}
        lastmods |= dict.fromkeys(edited, "2026-01-02T10:00:00Z")
        second = crawl("Second run")

        records = map(json.loads, Path(folder, "changes.jsonl").read_bytes().splitlines())
        found = sorted((record["url"], record["change"]) for record in records)
        is_exact = found == sorted((site.url + path, "changed") for path in edited)
        print(f"The second run made {second / first:.2%} of the first run's requests.")
        print(f"It reported {len(found)} changes: {'exactly' if is_exact else 'NOT'} the edits.")


if __name__ == "__main__":
    main()
