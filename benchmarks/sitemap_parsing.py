"""Entries per CPU second and peak memory of the sitemap parser, beside its peers.

    pip install lxml ultimate-sitemap-parser scrapy
    python benchmarks/sitemap_parsing.py

Every parser reads `loc` and decodes `lastmod` of every entry. lxml and Scrapy only give the date's
text, so `datetime.fromisoformat` decodes it for them.
"""

import argparse
import gzip
import io
import logging
import platform
import time
import tracemalloc
from collections.abc import Callable, Iterable
from datetime import datetime

from lxml import etree
from scrapy.utils.sitemap import Sitemap
from usp.tree import sitemap_from_str

from sitecomb import SitemapEntry, SitemapParser, UrlEntry, entries

Parser = Callable[[bytes], int]
"""Gives the number of entries in which it found all that it looked for."""

SITE = "https://www.example.com"
CORE = "http://www.sitemaps.org/schemas/sitemap/0.9"
OPENING = (
    f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="{CORE}"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
    ' xmlns:video="http://www.google.com/schemas/sitemap-video/1.1"'
    ' xmlns:xhtml="http://www.w3.org/1999/xhtml">\n'
)
DATE = "2026-{month:02}-{day:02}T10:{minute:02}:00+02:00"
LOC = f"<loc>{SITE}/catalogue/{{n}}/a-page-about-something</loc>"
LASTMOD = f"<lastmod>{DATE}</lastmod>"
HINTS = ["<changefreq>weekly</changefreq>", "<priority>0.8</priority>"]
FIELDS = [LOC, LASTMOD, *HINTS]
PLAIN = "".join(FIELDS)
IMAGES = "".join(
    f"<image:image><image:loc>https://cdn.example.com/{{n}}-{side}.jpg</image:loc>"
    "<image:title>Salt &amp; pepper {n}</image:title></image:image>"
    for side in ("front", "back")
)
LINKS = "".join(
    f'<xhtml:link rel="alternate" hreflang="{code}" href="{SITE}/{code}/{{n}}"/>'
    for code in ("de", "en", "fr")
)
NEWS = (
    "<news:news><news:publication><news:name>The Example</news:name>"
    "<news:language>en</news:language></news:publication>"
    f"<news:publication_date>{DATE}</news:publication_date>"
    "<news:title>Story {n}</news:title></news:news>"
)
VIDEO = (
    f"<video:video><video:thumbnail_loc>{SITE}/{{n}}.jpg</video:thumbnail_loc>"
    "<video:title>Film {n}</video:title><video:description>About {n}</video:description>"
    f"<video:content_loc>{SITE}/{{n}}.mp4</video:content_loc></video:video>"
)
PRETTY = "".join(f"\n    {field}" for field in FIELDS) + "\n  "
SOUND = {
    "pretty-printed": PRETTY,
    "pretty-printed, dates in UTC": PRETTY.replace("+02:00", "+00:00"),
    "four fields": PLAIN,
    "&amp; in each loc": PLAIN.replace("</loc>", "?a=1&amp;b=2</loc>"),
    "another order": "".join([LOC, *HINTS, LASTMOD]),
    "a comment in each entry": PLAIN + "<!-- a note -->",
    "CDATA": PLAIN.replace("<loc>", "<loc><![CDATA[").replace("</loc>", "]]></loc>"),
    "extensions, not decoded": LOC + LASTMOD + IMAGES + LINKS,
}
EXTENDED = {
    "2 images, 3 alternates": LOC + LASTMOD + IMAGES + LINKS,
    "news": LOC + LASTMOD + NEWS,
    "all of those": LOC + LASTMOD + IMAGES + LINKS + NEWS,
}
INVALID = {
    "an unknown tag": PLAIN + "<title>Page {n}</title>",
    "a relative loc": PLAIN.replace(SITE, ""),
    "a date in words": PLAIN.replace(DATE, "{day} May 2026 10:{minute:02} GMT"),
    "values in the wrong form": PLAIN.replace("weekly", "Weekly").replace("0.8", "0,8"),
}
MALFORMED = {
    "an unclosed tag": PLAIN.replace("</priority>", ""),
    "a misspelt end tag": PLAIN.replace("</lastmod>", "</lastmode>"),
    "a raw & in each loc": PLAIN.replace("</loc>", "?a=1&b=2</loc>"),
    "an HTML entity": PLAIN.replace("</loc>", "-caf&eacute;</loc>"),
}


def document(shape: str, count: int) -> bytes:
    rows = (
        shape.format(n=n, month=n % 12 + 1, day=n % 28 + 1, minute=n % 60) for n in range(count)
    )
    return "".join([OPENING, *(f"<url>{row}</url>\n" for row in rows), "</urlset>\n"]).encode()


def count_dated(found: Iterable[UrlEntry | SitemapEntry]) -> int:
    count = 0
    for entry in found:
        if entry.loc and entry.lastmod:
            count += 1
    return count


def pull(data: bytes) -> int:
    return count_dated(entries(io.BytesIO(data), base_url=SITE, on_problem=lambda problem: None))


def push(data: bytes) -> int:
    parser, size = SitemapParser(), 32_768
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return sum(count_dated(parser.feed(chunk)) for chunk in chunks) + count_dated(parser.close())


def pull_extensions(data: bytes) -> int:
    """To read one of an entry's extensions decodes and checks them all."""
    pages = (entry for entry in entries(io.BytesIO(data)) if isinstance(entry, UrlEntry))
    return count_dated(page for page in pages if page.images or page.news or page.videos)


def lxml_iterparse(data: bytes) -> int:
    count, loc, lastmod = 0, f"{{{CORE}}}loc", f"{{{CORE}}}lastmod"
    for _, url in etree.iterparse(io.BytesIO(data), tag=f"{{{CORE}}}url"):
        texts = {field.tag: field.text for field in url}  # Half again as fast as `findtext`.
        if texts[loc] and datetime.fromisoformat(texts[lastmod]):
            count += 1
        url.clear()
        while url.getprevious() is not None:
            del url.getparent()[0]
    return count


def scrapy(data: bytes) -> int:
    return sum(1 for url in Sitemap(data) if url["loc"] and datetime.fromisoformat(url["lastmod"]))


def usp(data: bytes) -> int:
    pages = sitemap_from_str(data.decode()).all_pages()
    return sum(1 for page in pages if page.url and page.last_modified)


def usp_extensions(data: bytes) -> int:
    pages = sitemap_from_str(data.decode()).all_pages()
    dated = (page for page in pages if page.url and page.last_modified)
    return sum(1 for page in dated if page.news_story or (page.images and page.alternates))


def peak_kib(data: bytes) -> float:
    tracemalloc.start()
    pull(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1024


def compare(
    name: str, ours: tuple[Parser, bytes], theirs: tuple[Parser, bytes], count: int, rounds: int
) -> None:
    """The best of several rounds. The two take turns, so that they share the same noise."""
    best = [0.0, 0.0]
    for _ in range(rounds):
        for side, (parser, data) in enumerate((ours, theirs)):
            started = time.process_time()
            found = parser(data)
            best[side] = max(best[side], count / (time.process_time() - started))
            if found != count:
                raise SystemExit(f"{name}: {parser.__name__} found {found:,} entries of {count:,}")
    peak = f"{peak_kib(ours[1]):10.1f}" if ours[0] is pull else ""
    print(f"  {name:28}{best[0]:10,.0f}{best[1]:10,.0f}{best[0] / best[1]:8.1f}{peak}", flush=True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("--entries", type=int, default=20_000)
    arguments.add_argument("--rounds", type=int, default=5)
    options = arguments.parse_args()
    count, rounds = options.entries, options.rounds
    logging.disable()
    plain = document(PLAIN, count)

    def table(title: str, shapes: dict[str, str], ours: Parser, peer: Parser) -> None:
        print(title)
        for name, shape in shapes.items():
            data = document(shape, count)
            compare(
                name, (ours, data), (peer, plain if shapes is MALFORMED else data), count, rounds
            )

    print(f"{count:,} entries, Python {platform.python_version()}, best of {rounds}\n")
    print(f"{'Entries a second':30}{'sitecomb':>10}{'peer':>10}{'times':>8}{'peak KiB':>10}")
    table("Against lxml iterparse", SOUND, pull, lxml_iterparse)
    compare("four fields, pushed", (push, plain), (lxml_iterparse, plain), count, rounds)
    packed = gzip.compress(plain)
    unpacking = (lambda data: lxml_iterparse(gzip.decompress(data)), packed)
    compare("four fields, gzip", (pull, packed), unpacking, count, rounds)
    table("Against Scrapy", {"four fields": PLAIN}, pull, scrapy)
    table("Against ultimate-sitemap-parser", {"four fields": PLAIN} | INVALID, pull, usp)
    table("The same, with extensions decoded", EXTENDED, pull_extensions, usp_extensions)
    videos = document(LOC + LASTMOD + VIDEO, count)
    compare("a video, which it skips", (pull_extensions, videos), (usp, videos), count, rounds)
    table("Malformed XML, against its speed on the sound file", MALFORMED, pull, usp)


if __name__ == "__main__":
    main()
