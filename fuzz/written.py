"""Sitemaps of real size whose entries are known, written in the many ways that sites write them."""

import gzip
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from random import Random
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

SITE = "https://e.com"
_ROOT = (
    'urlset xmlns{}="http://www.sitemaps.org/schemas/sitemap/0.9"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:xhtml="http://www.w3.org/1999/xhtml"'
)
_LETTERS = {"utf-8": "é東🎉", "utf-16": "é東🎉", "cp1252": "éü€", "shift_jis": "東京表"}
_ENDINGS = ("", "", "/", ".html", "?a=1&b=2", "?q=%20&copy=1", "?t=&amp;x", "?q='a'")
_ZONES = (0, 60, 330, -210, -480, 840)


class Known(NamedTuple):
    """What a reader must find in one entry."""

    loc: str
    lastmod: datetime | None
    priority: float | None = None
    images: tuple[str, ...] = ()
    alternates: tuple[str, ...] = ()


class Written(NamedTuple):
    """A document, and its entries with the offset at which each ends."""

    data: bytes
    entries: list[Known]
    ends: list[int]
    is_xml: bool


class Writer:
    """One site's habits, chosen at random."""

    def __init__(self, dice: Random) -> None:
        self.dice = dice
        self.kind = dice.choice(["urlset"] * 5 + ["index", "rss", "text"])
        self.encoding = dice.choice(["utf-8"] * 4 + [*_LETTERS] * (self.kind != "text"))
        self.gap = dice.choice(["", "\n", "\n  ", "\r\n\t"])
        self.prefix = dice.choice(["", "", "", "sm:"]) if self.kind == "urlset" else ""
        # Some habits show in every entry, and some only deep in the file.
        self.rates = [dice.choice([0, 0, 0.01, 0.3, 1]) for _ in range(8)]

    def document(self) -> Written:
        count = int(2 ** self.dice.uniform(0, 11))
        entries = [self._known(number) for number in range(count)]
        head, tail = self._frame()
        codec = self.encoding.replace("16", "16-le")
        data, ends = bytearray(head.encode(codec)), []
        for entry in entries:
            data += self._entry(entry).encode(codec)
            ends.append(len(data))
            data += self._between().encode(codec)
        return Written(bytes(data + tail.encode(codec)), entries, ends, self.kind != "text")

    def _has(self, habit: int) -> bool:
        return self.dice.random() < self.rates[habit]

    def _url(self, name: object) -> str:
        dice = self.dice
        letters = _LETTERS[self.encoding] if self._has(0) else ""
        padding = "x" * dice.randrange(1990 if dice.random() < 0.02 else 40)
        return f"{SITE}/{name}{letters}{padding}{dice.choice(_ENDINGS) if self._has(1) else ''}"

    def _known(self, number: int) -> Known:
        dice = self.dice
        moment = datetime(2000, 1, 1, tzinfo=UTC) + timedelta(seconds=dice.randrange(10**9))
        zone = timezone(timedelta(minutes=dice.choice(_ZONES)))
        entry = Known(self._url(number), moment.astimezone(zone) if self._has(2) else None)
        if self.kind != "urlset":
            return entry._replace(lastmod=None) if self.kind == "text" else entry
        # A gallery's entry is longer than the fast path reads, and than a piece of input.
        many = 1000 if dice.random() < 0.001 else 3
        return entry._replace(
            priority=dice.randrange(11) / 10 if self._has(3) else None,
            images=tuple(self._url(f"i{at}") for at in range(many if self._has(4) else 0)),
            alternates=(self._url("de/"),) if self._has(4) else (),
        )

    def _frame(self) -> tuple[str, str]:
        mark = "\ufeff" if self.encoding == "utf-16" else ""
        if self.kind == "text":
            return "", ""
        declared = f'{mark}<?xml version="1.0" encoding="{self.encoding}"?>{self.gap}'
        if self.kind == "rss":
            return f'{declared}<rss version="2.0"><channel><title>T</title>', "</channel></rss>"
        root = self.prefix + _ROOT.format(":sm" if self.prefix else "")
        root = root.replace("urlset", "sitemapindex") if self.kind == "index" else root
        return f"{declared}<{root}>{self.gap}", f"</{root.split()[0]}>"

    def _field(self, name: str, value: str, prefix: str | None = None) -> str:
        tag = f"{self.prefix if prefix is None else prefix}{name}"
        text = f"<![CDATA[{value}]]>" if self._has(5) else escape(value)
        if self._has(6) and "CDATA" not in text:
            text = "".join(each if each.isascii() else f"&#{ord(each)};" for each in text)
            text = text if "amp;amp;" in text else text.replace("&amp;b", "&b")
        return f"<{tag}>{text}</{tag}>"

    def _entry(self, entry: Known) -> str:
        if self.kind == "text":
            return entry.loc
        if self.kind == "rss":
            parts = [self._field("link", entry.loc)]
            parts += (
                [self._field("pubDate", format_datetime(entry.lastmod))] if entry.lastmod else []
            )
            text = "Text. " * self.dice.randrange(20_000 if self.dice.random() < 0.01 else 20)
            return self.gap.join(["<item>", *parts, self._field("description", text), "</item>"])
        parts = [self._field("loc", entry.loc)]
        if entry.lastmod:
            parts.append(self._field("lastmod", entry.lastmod.isoformat()))
        if entry.priority is not None:
            parts.append(self._field("priority", str(entry.priority)))
        if self._has(7):
            parts.reverse()
        for url in entry.images:
            parts.append(f"<image:image>{self._field('loc', url, 'image:')}</image:image>")
        for url in entry.alternates:
            parts.append(f'<xhtml:link rel="alternate" hreflang="de" href={quoteattr(url)}/>')
        tag = self.prefix + ("url" if self.kind == "urlset" else "sitemap")
        return self.gap.join([f"<{tag}>", *parts, f"</{tag}>"])

    def _between(self) -> str:
        if self.kind == "text":
            return "\r\n" if "\r" in self.gap else "\n"
        if self.dice.random() > 0.005:
            return self.gap
        hidden = f"<url><loc>{SITE}/hidden</loc></url>" * int(2 ** self.dice.uniform(0, 12))
        return f"<!-- {hidden} -->"


def in_transit(data: bytes, dice: Random) -> list[bytes]:
    """As it may arrive: perhaps gzipped, in several members, and in pieces of uneven size."""
    if dice.random() < 0.3:
        cut = dice.choice([0, dice.randrange(len(data) + 1)])
        data = b"".join(gzip.compress(part, 1) for part in (data[:cut], data[cut:]) if part)
    pieces, start, largest = [], 0, max(len(data) // 300, int(2 ** dice.uniform(2, 18)))
    while start < len(data):
        pieces.append(data[start : (start := start + dice.randint(1, largest))])
    return pieces
