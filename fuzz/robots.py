"""Fuzz the reading of robots.txt: `python fuzz/robots.py`.

Any bytes give rules, and values that can be stored. Line endings, comments and unknown lines make
no difference. Plain rules match as the same rules do when written as regular expressions.
"""

import math
import re

import atheris
import harness
import msgspec

with atheris.instrument_imports(include=["sitecomb"]):
    from sitecomb.net.robots import Robots

SITE = "https://example.com"
PATHS = ("/", "/a", "/a/", "/a/b.pdf", "/a/../b", "/b?a=b", "/ab/ab", "/caf%C3%A9", "//a", "/*$")
FILES = [
    "User-agent: *\nDisallow: /a\nAllow: /a/*.pdf$\nCrawl-delay: 1.5\n\nSitemap: /sitemap.xml\n",
    "\ufeffUser-agent: b\nUser-agent: SiteComb/1.0\nDisallow /café # note\nAllow: /a/index.html\n"
    "\nUser-agent: * all\nDisallow: /\n",
    "License: https://example.com/l.xml\nUser-agent: *\nContent-Signal: search=yes, ai-train=no\n"
    "Content-Usage: /a/ train-ai=n\nDisallow: /*?a=\nAllow: /b?u=http://a\n",
    "User-agent: *\nAllow: /a*b\nDisallow: /*b$\nDisallow: /ab*/a\nAllow: /$\nDisallow: *.\n",
]
WORDS = """User-agent: Disallow: Allow: Sitemap: Crawl-delay: License: Content-Signal: sitecomb
    Content-Usage: ai-train=no * $ # % %2F %2a /a /b /.. ? :// http://[ 1e999 é ␣ \udcff\udcfe"""
PLAIN_RULE = re.compile(rb"(?m)^(Allow|Disallow): ([/*][abdfp./?=*]{0,12}\$?)$")


def read(body: bytes) -> list[object]:
    robots = Robots(f"{SITE}/robots.txt", "sitecomb", body)
    assert 0 <= robots.crawl_delay < math.inf
    answers = [(robots.allows(SITE + path), robots.usage(SITE + path)) for path in PATHS]
    return [answers, robots.sitemaps, robots.crawl_delay]


def is_allowed(rules: list[tuple[bytes, bytes]], path: bytes) -> bool:
    matching = (
        (len(pattern), kind == b"Allow")
        for kind, pattern in rules
        if re.match(re.escape(pattern).replace(rb"\*", b".*").replace(rb"\$", b"$"), path)
    )
    return max(matching, default=(0, True))[1]


def check(data: bytes) -> None:
    found = read(data)
    assert rb"\u0000" not in msgspec.json.encode(found).replace(rb"\\", b""), "NUL in the result"
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        assert read(re.sub(rb"\r\n?|\n", b"\r\n# note\rUnknown: line\r", data)) == found

    rules = PLAIN_RULE.findall(data)
    lines = [b"User-agent: *", *(b"%b: %b" % rule for rule in rules)]
    robots = Robots(f"{SITE}/robots.txt", "sitecomb", b"\n".join(lines))
    for path in ("/", "/a", "/a/b.pdf", "/b?a=b", "/ab/ab"):
        assert robots.allows(SITE + path) == is_allowed(rules, path.encode()), path


if __name__ == "__main__":
    harness.run("robots", check, [text.encode() for text in FILES], WORDS, max_length=4096)
