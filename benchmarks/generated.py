"""Sites of any size, made up from page numbers: their pages, sitemaps and second edition."""

import functools
import gzip
import itertools
import random
from collections.abc import Iterable
from dataclasses import dataclass

CHILD_ENTRIES = 50_000
_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_SECTIONS = ["guides", "news", "reference", "shop", "stories", "support", "tools"]


@dataclass(frozen=True)
class Site:
    """The second edition edits a page in 100, and removes and adds one in 1,000."""

    pages: int
    latency: float = 0.0
    """Seconds that each answer takes."""
    crawl_delay: float | None = None

    def numbers(self, edition: int = 1) -> Iterable[int]:
        if edition == 1:
            return range(self.pages)
        return (n for n in range(self.added.stop) if n not in self.removed)

    @property
    def edited(self) -> range:
        return range(7, self.pages, 100)

    @property
    def removed(self) -> range:
        return range(13, self.pages, 1000)

    @property
    def added(self) -> range:
        return range(self.pages, self.pages + self.pages // 1000)

    def robots(self, url: str) -> bytes:
        delay = f"Crawl-delay: {self.crawl_delay}\n" if self.crawl_delay else ""
        return f"User-agent: *\nDisallow: /cart\n{delay}Sitemap: {url}/sitemap.xml\n".encode()

    def sitemaps(self, url: str, edition: int) -> dict[str, bytes]:
        """An index and its gzipped children, by path."""
        entries = (self._entry(url, number, edition) for number in self.numbers(edition))
        children = {}
        while child := "".join(itertools.islice(entries, CHILD_ENTRIES)):
            document = f'<urlset xmlns="{_NAMESPACE}">\n{child}</urlset>'.encode()
            children[f"/sitemap-{len(children)}.xml.gz"] = gzip.compress(document, 1, mtime=0)
        named = "".join(f"<sitemap><loc>{url}{path}</loc></sitemap>\n" for path in children)
        index = f'<sitemapindex xmlns="{_NAMESPACE}">\n{named}</sitemapindex>'
        return children | {"/sitemap.xml": index.encode()}

    def version(self, number: int, edition: int) -> int | None:
        """None for a page that this edition does not have."""
        if edition == 1:
            return 1 if number < self.pages else None
        if number in self.removed or number >= self.added.stop:
            return None
        return 2 if number in self.edited else 1

    def page(self, number: int, version: int) -> bytes:
        """About 30 KB, a quarter of it the article."""
        titles, paragraphs, top, bottom = _stock()
        chance = random.Random(number)
        title = f"{chance.choice(titles)} {number}"
        article = "".join(
            f"<h2>{heading}</h2>{''.join(chance.choices(paragraphs, k=4))}"
            for heading in chance.choices(titles, k=4)
        )
        related = "".join(
            f'<li><a href="{path_of(chance.randrange(self.pages))}">{text}</a></li>'
            for text in chance.choices(titles, k=8)
        )
        return (
            f'<!doctype html><html lang="en"><head><title>{title}</title>{top}'
            f"<main><article><h1>{title}</h1><p>This is version {version} of page {number}.</p>"
            f'{article}</article></main><aside class="related"><ul>{related}</ul></aside>{bottom}'
        ).encode()

    def _entry(self, url: str, number: int, edition: int) -> str:
        year = 2025 if edition > 1 and number in self.edited else 2024
        lastmod = f"{year}-{number % 12 + 1:02}-{number % 28 + 1:02}T10:{number % 59:02}:00+00:00"
        return (
            f"<url><loc>{url}{path_of(number)}</loc><lastmod>{lastmod}</lastmod>"
            f"<changefreq>weekly</changefreq><priority>0.{number % 9 + 1}</priority></url>\n"
        )


def path_of(number: int) -> str:
    return f"/{_SECTIONS[number % len(_SECTIONS)]}/a-page-about-something-{number}"


def number_of(url: str) -> int | None:
    """The inverse of `path_of`, for a URL or a path."""
    digits = url.rpartition("-")[2]
    return int(digits) if digits.isdigit() and url.endswith(path_of(int(digits))) else None


@functools.cache
def _stock() -> tuple[list[str], list[str], str, str]:
    """Titles, paragraphs, and what stands above and below every article."""
    chance = random.Random(0)
    syllables = [a + b for a in "bcdfghklmnprstv" for b in ("a", "e", "i", "o", "u", "an", "er")]
    vocabulary = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "it", "with", "as"]
    vocabulary += ["".join(chance.choices(syllables, k=2 + n % 3)) for n in range(30_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count: int) -> str:
        return " ".join(chance.choices(vocabulary, cum_weights=zipf, k=count)).capitalize()

    def menu(count: int) -> str:
        item = '<li class="menu-item"><a class="menu-link" href="{}">{}</a></li>'
        return f"<ul>{''.join(item.format(path_of(n % 8), words(2)) for n in range(count))}</ul>"

    paragraphs = [
        f"<p>{words(24)}. {words(14)}, <em>{words(2)}</em> {words(12)}. {words(20)}.</p>"
        for _ in range(4000)
    ]
    style = "".join(f".block-{n}{{margin:{n % 9}px;color:#{n:06x}}}" for n in range(200))
    settings = ",".join(f'"key{n}":"{words(3)}"' for n in range(300))
    top = (
        f'<meta charset="utf-8"><meta name="description" content="{words(20)}">'
        f"<style>{style}</style></head><body><header><nav>{menu(30)}</nav></header>"
    )
    bottom = f"<footer>{menu(20)}</footer><script>settings={{{settings}}}</script></body></html>"
    return [words(5) for _ in range(1000)], paragraphs, top, bottom
