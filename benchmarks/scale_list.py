"""A crawl of a list of 100,000 URLs with other columns, and the same at a tenth of the size."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from generated import Site, path_of
from hosting import hosting
from measuring import SITECOMB, check, measure
from scale_crawl import FLAGS, read


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000], metavar="URLS")
    for size in arguments.parse_args().sizes:
        site = Site(size)
        with hosting([site]) as host, tempfile.TemporaryDirectory() as name:
            folder, origin = Path(name), host.urls[0].rstrip("/")
            rows = (f"{number:07},{origin}{path_of(number)}\n" for number in site.numbers())
            (folder / "list.csv").write_text("SKU,URL\n" + "".join(rows))
            command = "crawl", "--urls", "list.csv", *FLAGS, "-o", "pages.jsonl"
            cost = measure(*SITECOMB, *command, folder=folder)
            pages = read(folder / "pages.jsonl")
            found = Counter(int(page["input"]["SKU"]) for page in pages if page["content"])
            check(found == Counter(site.numbers()), "not each row has one record")
            check(len(host.take_log()) == size + 1, "more was requested than robots.txt and pages")
            print(f"{size:,} URLs: {cost}; a record for each row, and no other request")


if __name__ == "__main__":
    main()
