"""Fuzz the sitemap parser: `python fuzz/sitemaps.py`.

Any bytes give entries or a SitecombError. They give the same in pieces of any size, gzipped, and
without the fast path. Every field of every entry can be read and written as JSON.

Some inputs also pick a sitemap of real size. It must give exactly the entries that were written.
Cut short, or with the input spliced into it, it must still give those before the damage.
"""

import bisect
import gzip
import importlib
import pickle
import re
import sys
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from random import Random
from types import ModuleType
from typing import Any

import atheris
import harness
import msgspec
from written import SITE, Known, Writer, in_transit


def fresh_parser() -> ModuleType:
    for name in [name for name in sys.modules if name.startswith("sitecomb")]:
        del sys.modules[name]
    return importlib.import_module("sitecomb.sitemap")


# Instrumented code is three times as slow, so only the reading that guides the fuzzer uses it.
PLAIN, GENERAL = fresh_parser(), fresh_parser()
GENERAL.xml.fastpath.DEPTH = float("inf")
with atheris.instrument_imports(include=["sitecomb"]):
    WATCHED = fresh_parser()

# Instrumented code is too slow for a long input, so those are made from short ones.
MAX_LENGTH = 1024
REAL_SIZE_SHARE = 16
FIRST_ENTRY = re.compile(rb"<url>.*?</url>", re.DOTALL)
COUNTED = ("unclosed-tag", "stray-end-tag", "raw-ampersand", "html-entity", "relative-loc")
NAMESPACES = {name: f"google.com/schemas/sitemap-{name}" for name in ("image", "video", "news")}
NAMESPACES["xhtml"] = "w3.org/1999/xhtml"
LOC = f"<loc>{SITE}/a?b&amp;c</loc>"
FIELDS = "<lastmod>2026-05-12T09:30:00+02:00</lastmod><changefreq>daily</changefreq>"
VIDEO_FIELDS = [
    "<video:duration>60</video:duration><video:rating>4.5</video:rating>",
    "<video:price currency='EUR'>1.99</video:price>",
    "<video:view_count>7</video:view_count><video:live>no</video:live>",
    "<video:restriction relationship='allow'>DE</video:restriction>",
    "<video:tvshow><video:season_number>1</video:season_number></video:tvshow>",
]
EXTENSIONS = [
    f"{FIELDS}<priority>0.5</priority>",
    f"<!-- é --><image:image><image:loc><![CDATA[{SITE}/i]]></image:loc></image:image>",
    f'<xhtml:link rel="alternate" hreflang="de" href="{SITE}/de"/>',
    *(f"<video:video>{fields}</video:video>" for fields in VIDEO_FIELDS),
    "<news:news><news:publication><news:name>N</news:name></news:publication></news:news>",
    "<news:news><news:publication><news:name>N</news:name><news:language>en</news:language>"
    "</news:publication><news:publication_date>2026-05-12</news:publication_date>"
    "<news:title>T</news:title><news:keywords>a, b</news:keywords></news:news>",
    "<news:news><news:publication_date>12 May 2026 2:20 pm EST</news:publication_date></news:news>",
]


def urlset(content: str) -> str:
    """It declares only what it uses, as short seeds run faster."""
    used = (f' xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items() if name in content)
    return f"<urlset{''.join(used)}><url>{LOC}{content}</url></urlset>"


SHORT = f"<urlset><url>{LOC}</url>\n<url><loc>/é</loc></url></urlset>"
DAMAGED = [
    f"<lastmod>2026</last><loc>{SITE}/a",
    "<loc>/a?b&c</loc><title>&eacute;</title><priority>1",
    f'<loc>{SITE}/a</loc><xhtml:link href="{SITE}/de"><image:image><image:loc>{SITE}/i',
]
DOCUMENTS = [
    SHORT,
    *(f"<urlset>{f'<url>{content}</url>' * 2}</urlset>" for content in DAMAGED),
    *map(urlset, EXTENSIONS),
    f"<sitemapindex>\n <sitemap>\n  {LOC}<lastmod>25/12/2026</lastmod></sitemap></sitemapindex>",
    f'<s:urlset xmlns:s="urn:x"><s:url><s:loc>{SITE}/a</s:loc></s:url></s:urlset>',
    f'<!DOCTYPE urlset [<!ENTITY e "x">]><urlset><url><loc>{SITE}/&e;&#233;</loc></url></urlset>',
    f"<rss><channel><item><title>T</title><link>{SITE}/a</link><guid isPermaLink='false'>1</guid>"
    "<pubDate>2 Feb 26 07:30 GMT</pubDate></item></channel></rss>",
    '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/log/"><entry><link href="../a"/>'
    "<author><name>A</name></author><updated>2026</updated></entry></feed>",
    f"Pages\r\n# all\r\n{SITE}/a\r\n/b\t2026-01-02\r\n",
    f'sep=;\nTitle;URL;Last modified\n"A; b";{SITE}/a;13.01.2026\n;;\nC;"{SITE}/c,d";\n',
    f"url,lastmod\n{SITE}/a,2026-01-02\n",
]
SEEDS = [
    *(document.encode() for document in DOCUMENTS),
    SHORT.encode("utf-16"),
    f'<?xml version="1.0" encoding="latin-1"?>{SHORT}'.encode("latin-1"),
    f'<?xml version="1.0" encoding="latin-1"?>{SHORT}'.encode(),
    f'<?xml version="1.0" encoding="shift_jis"?>{SHORT}'.replace("é", "東京").encode("shift_jis"),
    gzip.compress(SHORT.encode(), 0),
]
WORDS = """
    <url> </url> <loc> </loc> <lastmod> </lastmod> <priority> </priority> <urlset> </urlset>
    <sitemap> </sitemap> <item> </item> <entry> </entry> <link> </link> <guid> <html> <br> <x/>
    <image:image> </image:image> <image:title> </image:title> <video:video> </video:video>
    <![CDATA[ ]]> <!-- --> <? ?> <!DOCTYPE␣ ␣xmlns=" ␣xmlns:image=" ␣xml:base=" ␣href="
    &amp; &lt; &# &#x &#xD83C; &#0; &eacute; https:// http://[::1]:80 // ../ %2e www. é 東 🎉 ² ٣
    \ufeff \ufffd \u200b shift_jis gbk utf-16 9999-12-31T23:59:60 -23:59 24:00 1e9 nan "" ,https://
    \udc81 \udce9 \u2028 \u200e ␣#␣ daily &lt;loc&gt;
"""


def read(sitemap: ModuleType, pieces: Iterable[bytes]) -> object:
    """What a copy of the parser finds, as values that compare with another copy's."""
    found, problems = [], []
    parser = sitemap.SitemapParser(
        base_url=f"{SITE}/map.xml", scope=SITE, on_problem=problems.append
    )
    try:
        for piece in pieces:
            found += parser.feed(piece)
        found += parser.close()
    except sitemap.parser.SitecombError as error:
        str(error).encode()
        return None
    msgspec.json.encode(problems)
    if sitemap is WATCHED:
        for entry in found:
            use(entry)
    entries = [(entry.kind, attributes(entry, "raw"), entry.as_record()) for entry in found]
    totals = {each.message for each in problems if each.code in COUNTED and each.position is None}
    return entries, {(problem.code, problem.lossy) for problem in problems}, totals


@cache
def names(kind: type, prefix: str) -> list[str]:
    return [name for name in dir(kind) if name.startswith(prefix)]


def attributes(value: object, prefix: str) -> list[object]:
    return [getattr(value, name) for name in names(type(value), prefix)]


def cut_up(data: bytes, dice: int) -> list[bytes]:
    """Each piece costs as much as a tag, so most inputs get only a few small ones, in one place."""
    size, start = 1 + dice % 8, dice // 256 % (len(data) + 1)
    is_all_cut = dice // 8 % 32 == 0
    cuts = range(0, len(data), size) if is_all_cut else range(start, start + 3 * size, size)
    return [data[a:b] for a, b in pairwise([0, *cuts, len(data)])]


def use(entry: Any) -> None:
    parts = [entry]
    if entry.kind == "url":
        parts += [*entry.images, *entry.videos, *entry.alternates, *filter(None, [entry.news])]
    verdicts = [attributes(part, "valid") for part in parts]
    msgspec.json.encode([entry.as_record(), repr(entry), verdicts])
    assert pickle.loads(pickle.dumps(entry)) == entry


def known_entries(sitemap: ModuleType, pieces: list[bytes]) -> tuple[list[Known], bool]:
    """What a copy of the parser finds, and whether it says that something may be lost."""
    problems = []
    parser = sitemap.SitemapParser(on_problem=problems.append)
    found = [*(entry for piece in pieces for entry in parser.feed(piece)), *parser.close()]
    known = [
        Known(
            entry.loc,
            entry.lastmod,
            entry.priority,
            tuple(image.loc for image in entry.images),
            tuple(alternate.href for alternate in entry.alternates),
        )
        if entry.kind == "url"
        else Known(entry.loc, entry.lastmod)
        for entry in found
    ]
    return known, any(problem.lossy for problem in problems)


def check_at_real_size(data: bytes, dice: Random) -> None:
    written, sitemap = Writer(dice).document(), dice.choice([PLAIN, PLAIN, GENERAL])
    way, at = dice.randrange(3), dice.randrange(written.ends[0], len(written.data))
    before = written.entries[: bisect.bisect(written.ends, at)]
    if way == 0 or not written.is_xml:
        assert known_entries(sitemap, in_transit(written.data, dice)) == (written.entries, False)
    elif way == 1:
        found, is_lossy = known_entries(sitemap, in_transit(written.data[:at], dice))
        assert found[: len(before)] == before
        # The entry that was cut may come too, but never a part of its URL.
        assert [each.loc for each in found] == [each.loc for each in written.entries[: len(found)]]
        assert is_lossy or len(found) == len(written.entries)
    else:
        damaged = written.data[:at] + data + written.data[at:]
        assert known_entries(PLAIN, [damaged])[0][: len(before)] == before
        assert read(PLAIN, [damaged]) == read(sitemap, in_transit(damaged, dice))


def check(data: bytes) -> None:
    """The input's checksum picks how it is read again, so that a finding can be replayed."""
    if zlib.adler32(data) % REAL_SIZE_SHARE == 0:
        check_at_real_size(data, Random(data))
    dice, way = divmod(zlib.crc32(data), 64)
    dice, is_long = dice // 32, dice % 32 == 0
    if is_long:  # Past the sample that decides the encoding, and the problems that are shown.
        data += data[len(data) // 4 :] * 7
    elif way % 8 == 1:  # As from a template, whose markup the next entry may share.
        data = FIRST_ENTRY.sub(lambda entry: entry[0] * 12, data, count=1)
    whole = read(WATCHED, [data])
    pieces = cut_up(gzip.compress(data, 0) if way < 8 else data, dice)
    path = "general" if way % 2 else "fast"
    again = read(GENERAL if way % 2 else PLAIN, pieces)
    assert again == whole, f"the {path} path gives another result from {pieces}"


if __name__ == "__main__":
    harness.run("sitemaps", check, SEEDS, WORDS, MAX_LENGTH)
