"""Building small documents, and reading them with their problems."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

from sitecomb.sitemap import SitemapParser

CASES = json.loads(Path(__file__).with_name("cases.json").read_bytes())
SITE = "https://example.com"
CORE = "http://www.sitemaps.org/schemas/sitemap/0.9"
NAMESPACES = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}
DECLARATIONS = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
OPENING = f'<urlset xmlns="{CORE}" {DECLARATIONS}>'


class Reading(NamedTuple):
    entries: list
    problems: list

    @property
    def paths(self):
        return [entry.loc.removeprefix(SITE) for entry in self.entries]

    @property
    def codes(self):
        return {problem.code for problem in self.problems}

    @property
    def losses(self):
        return {problem.code for problem in self.problems if problem.lossy}


def bytes_of(case):
    return base64.b64decode(case["base64"]) if "base64" in case else case["text"].encode()


def url(path, more=""):
    return f"<url><loc>{SITE}{path}</loc>{more}</url>"


def urlset(*content):
    return f"{OPENING}{''.join(content)}</urlset>"


def read(document, size=65_536, **options):
    """Feed a document to the push parser, `size` bytes at a time."""
    data = document.encode() if isinstance(document, str) else document
    found, problems = [], []
    parser = SitemapParser(on_problem=problems.append, **options)
    for start in range(0, len(data), size):
        found += parser.feed(data[start : start + size])
    return Reading(found + parser.close(), problems)
