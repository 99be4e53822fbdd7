"""A crawl of 100,000 pages, its delta run and its export, and the same at a tenth of the size."""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from generated import Site, number_of, path_of
from hosting import Host, hosting
from measuring import SITECOMB, check, measure, rates_by_tenth

FLAGS = ["--delay", 0, "--concurrency", 16]


def first_run(site: Site, host: Host, folder: Path) -> None:
    cost = measure(*SITECOMB, "crawl", *host.urls, *FLAGS, "-o", "pages.jsonl", folder=folder)
    asked = [request for request in host.take_log() if number_of(request.path) is not None]
    paths = Counter(map(path_of, site.numbers()))
    check(Counter(request.path for request in asked) == paths, "not each page was fetched once")
    check_whole(site, 1, folder / "pages.jsonl")
    print(
        f"  crawl: {cost}, {site.pages / cost.seconds:.0f} pages/s; each fetched and written once"
    )
    print(f"    pages/s by tenth: {rates_by_tenth([request.time for request in asked])}")
    print(f"    store: {(folder / 'sitecomb.db').stat().st_size / 2**20:,.0f} MiB")


def delta_run(site: Site, host: Host, folder: Path) -> None:
    host.publish_second_edition()
    flags = [*FLAGS, "--changed-only", "-o", "changes.jsonl"]
    cost = measure(*SITECOMB, "crawl", *host.urls, *flags, folder=folder)
    found = [(page["change"], number_of(page["url"])) for page in read(folder / "changes.jsonl")]
    made = {"changed": site.edited, "removed": site.removed, "added": site.added}
    expected = [(change, number) for change, numbers in made.items() for number in numbers]
    check(sorted(found) == sorted(expected), "the delta is not what was changed")
    print(f"  delta: {cost}, {len(host.take_log()):,} requests; exactly the {len(found):,} changes")


def export(site: Site, folder: Path) -> None:
    cost = measure(*SITECOMB, "export", "-o", "pages.jsonl", folder=folder)
    check_whole(site, 2, folder / "pages.jsonl")
    print(f"  export to JSONL: {cost}; whole and current")

    cost = measure(*SITECOMB, "export", "-o", "tree/", folder=folder)
    files = [number_of(str(file.with_suffix(""))) for file in folder.glob("tree/**/*-*.md")]
    check(Counter(files) == Counter(site.numbers(2)), "the tree has not one file for each page")
    print(f"  export to a tree: {cost}; a file for each page")


def check_whole(site: Site, edition: int, file: Path) -> None:
    numbers = []
    for page in read(file):
        numbers.append(number := number_of(page["url"]))
        mark = f"version {site.version(number, edition)} of page {number}."
        check(mark in page["content"], f"{page['url']} has the wrong content")
    check(Counter(numbers) == Counter(site.numbers(edition)), f"{file.name} is not each page once")


def read(file: Path) -> Iterator[dict]:
    with file.open("rb") as lines:
        yield from map(json.loads, lines)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000], metavar="PAGES")
    for size in arguments.parse_args().sizes:
        print(f"{size:,} pages")
        site = Site(size)
        with hosting([site]) as host, tempfile.TemporaryDirectory() as folder:
            first_run(site, host, Path(folder))
            delta_run(site, host, Path(folder))
            export(site, Path(folder))


if __name__ == "__main__":
    main()
