"""Seeded random documents, well-formed and damaged."""

import gzip
import random
from xml.sax.saxutils import escape, quoteattr

import msgspec
import pytest
from lxml import etree

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap.xml import fastpath
from tests.sitemap.reading import CASES, CORE, NAMESPACES, SITE, bytes_of, read, urlset

WORDS = [
    "a",
    "b c",
    "é",
    "東",
    "🎉",
    "&",
    "&amp;",
    "<",
    ">",
    '"',
    "'",
    "]",
    "?x=1",
    "%7e",
    "a\r\nb",
]
FRAGMENTS = [
    *(
        b"<",
        b">",
        b"&",
        b"/",
        b'"',
        b"\0",
        b"\xe9",
        b"\x81",
        b"\r",
        b"\xc2\xa0",
        b"&#",
        b"&x;",
        b"]]>",
    ),
    *(
        b"<url>",
        b"</url>",
        b"<loc>",
        b"</loc>",
        b"<!--",
        b"-->",
        b"<![CDATA[",
        b"<?",
        b"?>",
        b"<br>",
    ),
    *(b"<urlset>", b"</urlset>", b"<image:image>", b"</image:image>", b"<!DOCTYPE x [", b"<item>"),
]
seeds = pytest.mark.parametrize("seed", range(10))


class DocumentGenerator:
    """Writes well-formed sitemaps, in all the ways that XML allows."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def sitemap(self):
        self.oddness = self.random.choice([0, 0.05, 0.3])
        self.gap = self.random.choice(["", "\n  ", "\r\n\t"])
        return urlset(*(self.entry() + self.gap for _ in range(self.random.randint(1, 6))))

    def odd(self):
        return self.random.random() < self.oddness

    def words(self):
        return "".join(self.random.choices(WORDS, k=self.random.randint(0, 3)))

    def leaf(self, tag, text):
        written = escape(text)
        if self.odd():
            written = "".join(f"&#{ord(character)};" for character in text)
        elif self.odd() and "]]>" not in text:
            written = f"<![CDATA[{text}]]>"
        padding = self.random.choice([" ", "\n", "<!-- x -->"]) if self.odd() else ""
        return f"<{tag}>{padding}{written}{padding}</{tag}>"

    def parent(self, tag, children):
        if self.odd():
            self.random.shuffle(children)
        return f"<{tag}>{self.gap.join(['', *children, ''])}</{tag}>"

    def entry(self):
        image = [self.leaf("image:loc", f"{SITE}/i"), self.leaf("image:title", self.words())]
        publication = self.parent("news:publication", [self.leaf("news:name", self.words())])
        href = quoteattr(f"{SITE}/{self.words()}")
        fields = [
            self.leaf("lastmod", "2026-05-12T14:20:00+02:00"),
            self.leaf("changefreq", self.random.choice(["daily", "Weekly", ""])),
            self.leaf("priority", self.random.choice(["0.5", "0,5"])),
        ]
        extensions = [
            self.parent("image:image", image),
            self.parent("news:news", [publication, self.leaf("news:title", self.words())]),
            self.parent("video:video", [self.leaf("video:tag", self.words())]),
            f'<xhtml:link rel="alternate" hreflang="de" href={href}/>',
        ]
        return self.parent(
            "url",
            [self.leaf("loc", f"{SITE}/{self.words()}")]
            + [field for field in fields if self.random.random() < 0.7]
            + [extension for extension in extensions if self.random.random() < 0.2],
        )

    def damaged(self):
        """A sitemap or one of the cases, with a few bytes added, removed or cut off."""
        choose = self.random
        data = self.sitemap().encode() if choose.random() < 0.6 else bytes_of(choose.choice(CASES))
        for _ in range(choose.randint(0, 4)):
            at = choose.randint(len(data) // 5, len(data))
            lost = choose.choice([0, 0, 0, 1, 1, 7, 30, len(data)])
            data = data[:at] + choose.choice([b"", *FRAGMENTS]) + data[at + lost :]
        return gzip.compress(data) if choose.random() < 0.1 else data


def outcome(data, size=65_536):
    try:
        reading = read(data, size, base_url=f"{SITE}/sitemap.xml")
    except NotASitemap:
        return None
    return reading.entries, reading.codes, reading.losses


def by_lxml(document):
    def texts(element, path):
        found = element.findall(path, {None: CORE, **NAMESPACES})
        return [child.get("href") or child.xpath("string()").strip() for child in found]

    paths = ("loc", "lastmod", "changefreq", "priority", "image:image/image:title", "xhtml:link")
    paths += ("news:news/news:publication/news:name", "video:video/video:tag")
    return [[texts(url, path) for path in paths] for url in etree.fromstring(document)]


def by_us(entry):
    fields = (entry.loc, entry.raw_lastmod, entry.raw_changefreq, entry.raw_priority)
    return [
        *([] if field is None else [field] for field in fields),
        [image.title for image in entry.images],
        [alternate.href for alternate in entry.alternates],
        [entry.news.publication_name] if entry.news else [],
        [tag for video in entry.videos for tag in video.tags],
    ]


@seeds
def test_well_formed_input_agrees_with_lxml(seed):
    generator = DocumentGenerator(seed)
    for _ in range(40):
        document = generator.sitemap()
        reading = read(document)
        assert (list(map(by_us, reading.entries)), reading.problems) == (by_lxml(document), [])


@pytest.mark.slow
@seeds
def test_any_split_gives_the_same_result(seed):
    generator = DocumentGenerator(seed)
    for _ in range(50):
        data = generator.damaged()
        assert outcome(data, generator.random.choice([1, 2, 3, 11, 100])) == outcome(data), data


@seeds
def test_the_fast_path_agrees_with_the_general_one(seed, monkeypatch):
    generator = DocumentGenerator(seed)
    documents = [generator.damaged() for _ in range(100)]
    fast = list(map(outcome, documents))
    monkeypatch.setattr(fastpath, "DEPTH", float("inf"))
    for data, expected in zip(documents, fast, strict=True):
        assert outcome(data) == expected, data


@seeds
def test_no_input_raises_anything_but_our_own_errors(seed):
    generator = DocumentGenerator(seed)
    noise = [generator.random.randbytes(generator.random.randint(0, 50)) for _ in range(30)]
    noise += [b"<urlset>" + b"".join(generator.random.choices(FRAGMENTS, k=30)) for _ in range(30)]
    results = [outcome(data) for data in noise + [generator.damaged() for _ in range(100)]]
    found = [entry for result in results if result for entry in result[0]]
    assert found
    for entry in found:
        assert msgspec.json.encode([entry.as_record(), entry.valid, repr(entry)])
