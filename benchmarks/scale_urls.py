"""`urls` on a million URLs beside ultimate-sitemap-parser, and the same at a tenth of the size."""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from generated import Site, path_of
from hosting import hosting
from measuring import SITECOMB, Cost, check, measure

# As its own `usp ls` does it, but without the guesses at other sitemaps, which cost it requests.
PEER = """
import sys
from usp.tree import sitemap_tree_for_homepage

with open("urls.txt", "w") as file:
    for page in sitemap_tree_for_homepage(sys.argv[1], use_known_paths=False).all_pages():
        file.write(page.url + "\\n")
"""


def check_each_once(found: Iterable[str], site: Site, url: str) -> None:
    expected = (url + path_of(number) for number in site.numbers())
    check(sorted(found) == sorted(expected), "that is not each URL once")


def list_urls(site: Site, url: str, name: str, *command: object) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        cost = measure(*command, url, folder=folder)
        check_each_once(Path(folder, "urls.txt").read_text().splitlines(), site, url)
    print(f"  {name}: {cost}, {cost.seconds / site.pages * 1e6:.1f} µs a URL; each once")
    return cost


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", type=int, nargs="*", default=[10**5, 10**6], metavar="URLS")
    for size in arguments.parse_args().sizes:
        print(f"{size:,} URLs")
        site = Site(size)
        with hosting([site]) as host:
            [url] = host.urls
            ours = list_urls(site, url, "sitecomb", *SITECOMB, "urls", "-o", "urls.txt")
            theirs = list_urls(site, url, "ultimate-sitemap-parser", sys.executable, "-c", PEER)
        print(f"  sitecomb is {theirs.seconds / ours.seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
