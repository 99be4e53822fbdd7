"""200 sites in one `--sites` run, a quarter of them slow, and the same at a tenth of the size."""

import argparse
import itertools
import json
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

from generated import Site, path_of
from hosting import Request, hosting
from measuring import SITECOMB, check, measure

DELAY = 0.1  # sitecomb's default, as are all the other settings.
OPEN_FILES = 256  # What macOS allows a process unless it asks for more.
PAGES = 20
QUICK = Site(PAGES)
SLOW = [Site(PAGES, latency=3), Site(PAGES, crawl_delay=1)]


def crawl(sites: list[Site], name: str) -> None:
    with hosting(sites) as host, tempfile.TemporaryDirectory() as folder:
        Path(folder, "sites.txt").write_text("\n".join(host.urls))
        started = time.time()
        command = [*SITECOMB, "crawl", "--sites", "sites.txt", "-o", "pages.jsonl"]
        limited = ["sh", "-c", f'ulimit -Sn {OPEN_FILES} && exec "$@"', "sh", *command]
        cost = measure(*limited, folder=folder)
        log = host.take_log()
        pages = map(json.loads, Path(folder, "pages.jsonl").read_bytes().splitlines())
        found = Counter(page["url"] for page in pages if page["content"])
    expected = Counter(url + path_of(number) for url in host.urls for number in range(PAGES))
    check(found == expected, "that is not each page once")

    quick_end = max(request.time for request in log if sites[request.site] is QUICK) - started
    shares = [share for n, site in enumerate(sites) for share in gap_shares(site, n, log)]
    print(f"  {name}: {cost}; each page once")
    print(f"    the last request to a quick site came after {quick_end:.1f} s")
    short = sum(share < 0.95 for share in shares)
    print(f"    the least of {len(shares):,} gaps is {min(shares):.1%} of its host's delay")
    check(not short, f"{short:,} gaps are short by more than 5%")


def gap_shares(site: Site, index: int, log: list[Request]) -> list[float]:
    """Each gap between two of a site's requests, as a share of the gap that was due."""
    times = [request.time for request in log if request.site == index]
    return [(b - a) / (site.crawl_delay or DELAY) for a, b in itertools.pairwise(times)]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", type=int, nargs="*", default=[20, 200], metavar="SITES")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))  # The server's.
    for size in arguments.parse_args().sizes:
        print(f"{size:,} sites of {PAGES} pages")
        slow = list(itertools.islice(itertools.cycle(SLOW), size // 4))
        quick = [QUICK] * (size - len(slow))
        crawl(quick, f"the {len(quick)} quick ones alone")
        crawl([*slow, *quick], f"listed after {len(slow)} slow ones")


if __name__ == "__main__":
    main()
