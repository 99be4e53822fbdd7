"""Fuzz the sitemap parser: `python fuzz/sitemaps.py`.

Any bytes give entries or a SitecombError. They give the same in pieces of any size, gzipped, and
without the fast path. Every field of every entry can be read and written as JSON.
"""

import gzip
import pickle
import zlib
from unittest import mock

import atheris
import harness
import msgspec

with atheris.instrument_imports(include=["sitecomb"]):
    from sitecomb import SitecombError, SitemapParser, UrlEntry
    from sitecomb.sitemap import Entry, regular

SITE = "https://e.com"
NAMESPACES = {name: f"google.com/schemas/sitemap-{name}" for name in ("image", "video", "news")}
NAMESPACES["xhtml"] = "w3.org/1999/xhtml"
LOC = f"<loc>{SITE}/a?b&amp;c</loc>"
FIELDS = "<lastmod>2026-05-12T09:30:00+02:00</lastmod><changefreq>daily</changefreq>"
EXTENSIONS = [
    f"{FIELDS}<priority>0.5</priority>",
    f"<!-- é --><image:image><image:loc><![CDATA[{SITE}/i]]></image:loc></image:image>",
    f'<xhtml:link rel="alternate" hreflang="de" href="{SITE}/de"/>',
    "<video:video><video:duration>60</video:duration><video:rating>4.5</video:rating>"
    "<video:price currency='EUR'>1.99</video:price><video:view_count>7</video:view_count>"
    "<video:restriction relationship='allow'>DE</video:restriction><video:tvshow>"
    "<video:season_number>1</video:season_number></video:tvshow></video:video>",
    "<news:news><news:publication><news:name>N</news:name></news:publication>"
    "<news:publication_date>Tue, 12 May 2026 2:20 pm EST</news:publication_date></news:news>",
]


def urlset(content: str) -> str:
    """It declares only what it uses, as short seeds run faster."""
    used = (f' xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items() if name in content)
    return f"<urlset{''.join(used)}><url>{LOC}{content}</url>\n<url>{LOC}</url></urlset>"


DOCUMENTS = [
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
    DOCUMENTS[1].encode("utf-16"),
    f'<?xml version="1.0" encoding="latin-1"?>{DOCUMENTS[1]}'.encode("latin-1"),
    gzip.compress(DOCUMENTS[0].encode(), 0),
]
WORDS = """
    <url> </url> <loc> </loc> <lastmod> </lastmod> <priority> </priority> <urlset> </urlset>
    <sitemap> </sitemap> <item> </item> <entry> </entry> <link> </link> <guid> <html> <br> <x/>
    <image:image> </image:image> <image:title> </image:title> <video:video> </video:video>
    <![CDATA[ ]]> <!-- --> <? ?> <!DOCTYPE␣ ␣xmlns=" ␣xmlns:image=" ␣xml:base=" ␣href="
    &amp; &lt; &# &#x &#xD83C; &#0; &eacute; https:// http://[::1]:80 // ../ %2e www. é 東 🎉 ² ٣
    \ufeff \ufffd \u200b shift_jis gbk utf-16 9999-12-31T23:59:60 -23:59 24:00 1e9 nan "" ,https://
"""


def read(data: bytes, size: int) -> tuple[list[Entry], set[tuple[str, bool]]] | None:
    found, problems = [], []
    parser = SitemapParser(base_url=f"{SITE}/map.xml", scope=SITE, on_problem=problems.append)
    try:
        for start in range(0, len(data), size):
            found += parser.feed(data[start : start + size])
        found += parser.close()
    except SitecombError as error:
        str(error).encode()
        return None
    msgspec.json.encode(problems)
    return found, {(problem.code, problem.lossy) for problem in problems}


def use(entry: Entry) -> None:
    parts = [entry]
    if isinstance(entry, UrlEntry):
        parts += [*entry.images, *entry.videos, *entry.alternates, *filter(None, [entry.news])]
    verdicts = [getattr(part, name) for part in parts for name in dir(part) if name[:5] == "valid"]
    msgspec.json.encode([entry.as_record(), repr(entry), verdicts])
    assert pickle.loads(pickle.dumps(entry)) == entry


def check(data: bytes) -> None:
    whole = read(data, len(data) + 1)
    for entry in whole[0] if whole else ():
        use(entry)
    size = 1 + zlib.crc32(data) % 64
    assert read(data, size) == whole, f"pieces of {size} bytes give another result"
    with mock.patch.object(regular, "DEPTH", float("inf")):
        assert read(gzip.compress(data, 0), 4096) == whole, "the general path gives another result"


if __name__ == "__main__":
    harness.run("sitemaps", check, SEEDS, WORDS)
