"""Entries per CPU second and peak memory of the sitemap parser, beside its peers.

    pip install lxml ultimate-sitemap-parser    # and scrapy, to have it in the table
    python benchmarks/sitemap_parsing.py

Every parser reads `loc` and `lastmod` of every entry. sitecomb and ultimate-sitemap-parser decode
the date; lxml and Scrapy only hand over its text.
"""

import argparse
import gzip
import io
import logging
import platform
import time
import tracemalloc
from collections.abc import Callable, Iterable
from importlib.util import find_spec

from sitecomb import SitemapEntry, SitemapParser, UrlEntry, entries

Parser = Callable[[bytes], int]

CORE = "http://www.sitemaps.org/schemas/sitemap/0.9"
OPENING = (
    f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="{CORE}"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:xhtml="http://www.w3.org/1999/xhtml">\n'
)
LOC = "<loc>https://www.example.com/catalogue/{n}/a-page-about-something</loc>"
LASTMOD = "<lastmod>2026-{month:02}-{day:02}T10:{minute:02}:00+00:00</lastmod>"
HINTS = ["<changefreq>weekly</changefreq>", "<priority>0.8</priority>"]
IMAGE = (
    "<image:image><image:loc>https://cdn.example.com/{n}.jpg</image:loc>"
    "<image:title>Salt &amp; pepper {n}</image:title></image:image>"
)
LINK = '<xhtml:link rel="alternate" hreflang="de" href="https://www.example.com/de/{n}"/>'
FIELDS = [LOC, LASTMOD, *HINTS]
SHAPES = {
    "four fields": "".join(FIELDS),
    "pretty-printed": "".join(f"\n    {field}" for field in FIELDS) + "\n  ",
    "&amp; in each loc": "".join(FIELDS).replace("</loc>", "?a=1&amp;b=2</loc>"),
    "another order": "".join([LOC, *HINTS, LASTMOD]),
    "CDATA": "".join(FIELDS).replace("<loc>", "<loc><![CDATA[").replace("</loc>", "]]></loc>"),
    "2 images, 3 alternates": LOC + LASTMOD + IMAGE * 2 + LINK * 3,
    "a comment in each entry": "".join([*FIELDS, "<!-- a note -->"]),
    "damage in each entry": "".join(FIELDS).replace("</priority>", ""),
}


def document(shape: str, count: int) -> bytes:
    rows = (
        SHAPES[shape].format(n=n, month=n % 12 + 1, day=n % 28 + 1, minute=n % 60)
        for n in range(count)
    )
    return "".join([OPENING, *(f"<url>{row}</url>\n" for row in rows), "</urlset>\n"]).encode()


def count_dated(found: Iterable[UrlEntry | SitemapEntry]) -> int:
    count = 0
    for entry in found:
        if entry.loc and entry.lastmod:
            count += 1
    return count


def pull(data: bytes) -> int:
    return count_dated(entries(io.BytesIO(data), on_problem=lambda problem: None))


def push(data: bytes) -> int:
    parser, size = SitemapParser(), 32_768
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return sum(count_dated(parser.feed(chunk)) for chunk in chunks) + count_dated(parser.close())


def pull_with_extensions(data: bytes) -> int:
    pages = (entry for entry in entries(io.BytesIO(data)) if isinstance(entry, UrlEntry))
    return count_dated(page for page in pages if page.images and page.alternates)


def lxml_iterparse(data: bytes) -> int:
    from lxml import etree

    count, loc, lastmod = 0, f"{{{CORE}}}loc", f"{{{CORE}}}lastmod"
    for _, url in etree.iterparse(io.BytesIO(data), tag=f"{{{CORE}}}url"):
        if url.findtext(loc) and url.findtext(lastmod):
            count += 1
        url.clear()
        while url.getprevious() is not None:
            del url.getparent()[0]
    return count


def ultimate_sitemap_parser(data: bytes) -> int:
    from usp.tree import sitemap_from_str

    pages = sitemap_from_str(data.decode()).all_pages()
    return sum(1 for page in pages if page.url and page.last_modified)


def scrapy_sitemap(data: bytes) -> int:
    from scrapy.utils.sitemap import Sitemap

    return sum(1 for entry in Sitemap(data) if entry["loc"] and entry["lastmod"])


PEERS = {
    "lxml": ("lxml iterparse", lxml_iterparse),
    "usp": ("ultimate-sitemap-parser", ultimate_sitemap_parser),
    "scrapy": ("Scrapy", scrapy_sitemap),
}


def rates(parsers: dict[str, Parser], data: bytes, count: int, rounds: int) -> dict[str, float]:
    """The best of several rounds. The parsers take turns, so that they share the same noise."""
    best = dict.fromkeys(parsers, 0.0)
    for _ in range(rounds):
        for name, parser in parsers.items():
            started = time.process_time()
            found = parser(data)
            best[name] = max(best[name], count / (time.process_time() - started))
            if found != count:
                raise SystemExit(f"{name} found {found:,} entries of {count:,}")
    return best


def peak_kib(data: bytes) -> float:
    tracemalloc.start()
    pull(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1024


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("--entries", type=int, default=50_000)
    arguments.add_argument("--rounds", type=int, default=5)
    options = arguments.parse_args()
    count, rounds = options.entries, options.rounds
    logging.disable()
    peers = dict(peer for module, peer in PEERS.items() if find_spec(module))

    print(f"{count:,} four-field entries, Python {platform.python_version()}, best of {rounds}\n")
    plain = document("four fields", count)
    measured = rates({"sitecomb": pull, "sitecomb, pushed": push, **peers}, plain, count, rounds)
    print(f"{'parser':28}{'entries/s':>12}{'sitecomb is':>14}")
    for name, rate in measured.items():
        print(f"{name:28}{rate:12,.0f}{measured['sitecomb'] / rate:13.1f}x")

    print(f"\n{'shape':28}{'entries/s':>12}{'lxml':>14}{'peak KiB':>12}")
    lxml = {name: parser for name, parser in peers.items() if parser is lxml_iterparse}
    for shape in SHAPES:
        data = document(shape, count)
        beside_it = {} if "damage" in shape else lxml  # lxml stops at the first error.
        ours, *theirs = rates({"sitecomb": pull, **beside_it}, data, count, rounds).values()
        beside = f"{theirs[0]:,.0f}" if theirs else ""
        print(f"{shape:28}{ours:12,.0f}{beside:>14}{peak_kib(data):12.1f}")
    packed, extended = gzip.compress(plain), document("2 images, 3 alternates", count)
    [rate] = rates({"sitecomb": pull}, packed, count, rounds).values()
    print(f"{'four fields, gzip':28}{rate:12,.0f}{peak_kib(packed):26.1f}")
    [rate] = rates({"sitecomb": pull_with_extensions}, extended, count, rounds).values()
    print(f"{'extensions, all decoded':28}{rate:12,.0f}")


if __name__ == "__main__":
    main()
