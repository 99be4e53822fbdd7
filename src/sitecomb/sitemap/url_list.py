"""Telling a URL list from XML, and both from what is neither, by the first lines."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.entry import EntryRules, UrlEntry
from sitecomb.sitemap.fields import read_decimal
from sitecomb.sitemap.limits import Format, ParserSettings, WorkBudget
from sitecomb.sitemap.locs import LocReader
from sitecomb.sitemap.reporting import Reporter, StopReading, not_a_sitemap, quote
from sitecomb.sitemap.rows import (
    CELL_PADDING,
    EMPTY_ROW,
    TableHeader,
    header_in,
    may_be_a_row,
    urls_in,
)

_WINDOW = 8192
# A few lines of title may stand above a list. More than that is prose that mentions a URL.
_TITLE_LINES = 5
# PHP prints its warnings with <br> and <b>, and does so above lists too.
_MARKUP = re.compile(r"<(?!br?\b|https?:)[A-Za-z?!][^<]{5}")
_HEAD_LINE = re.compile(r"[^\r\n]+")
_FOREIGN = {
    "JSON": re.compile(r'\{\s*["}]|\[\s*(?:[{"\]]|\[\s*["\d])'),
    "a PDF file": re.compile(r"%PDF-"),
    "rich text, which must be saved as plain text first": re.compile(r"\{\\rtf"),
    "an Excel workbook, which must be saved as CSV first": re.compile(
        r"(?s)PK\x03\x04.{10,26}(?:\[Content_Types\]|_rels/|docProps/|xl/)|ÐÏ\x11"
    ),
    "a ZIP archive, which must be unpacked first": re.compile(r"PK\x03\x04"),
    "an image": re.compile(r".PNG\r\n|GIF8[79]a|.{6}JFIF|RIFF.{4}WEBP"),
}


_LINE = re.compile(r"([^\r\n]*+)[\r\n]++")
_PLAIN_URL = re.compile(
    r'https?://[^\s<",;|\x00-\x1f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffd]++'
)
_HOLDS_URL = re.compile(r'(?i)://|(?:^|[\s,;|"])(?:www\.|[\w-]++(?:\.[\w-]++){1,8}/)')
_ROOM_FOR_PADDING = 65_536
_CHARACTERS_PER_TOKEN = 16
_LONGEST_TITLE = 1000


class FormatSniffer:
    """Judges each line once, in however many pieces the start of a document comes."""

    def __init__(self, base_url: str | None) -> None:
        self._base_url = base_url
        self._judged = 0
        self._titles = 0
        self._header: TableHeader | None = None

    def sniff(self, head: str, *, final: bool) -> Literal["text", "xml"] | None:
        """How to read a document that starts with `head`, or None if more must be seen.

        Whatever is no list goes to the XML reader, which looks for a root behind any junk.
        """
        final = final or len(head) >= _WINDOW
        head = head[:_WINDOW]
        for what, signature in _FOREIGN.items():
            if signature.match(head):
                raise not_a_sitemap(what)
        for found in _HEAD_LINE.finditer(head, self._judged):
            if _MARKUP.search(head, *found.span()) or head.startswith("<!--", found.start()):
                return "xml"
            if found.end() == len(head) and not final:
                return None
            line, self._judged = found[0].strip(CELL_PADDING), found.end()
            if "&lt;loc&gt;" in line:
                raise not_a_sitemap("XML whose brackets are escaped, as &lt;")
            if urls_in(line, self._base_url) or (self._header and self._header.fields_of(line)):
                return "text"
            self._header = header_in(line) or self._header
            self._titles += bool(line.strip(EMPTY_ROW)) and not line.startswith("#")
            if self._titles > _TITLE_LINES:
                return "xml"
        return "xml" if final else None


class UrlListReader:
    format: Format | None = "text"

    def __init__(
        self,
        decoder: Decoder,
        head: str,
        position: int,
        settings: ParserSettings,
        reporter: Reporter,
    ) -> None:
        self.ended = False
        self._decoder = decoder
        self._base_url = settings.base_url
        self._rules = EntryRules(settings.scope)
        self._max_url_length = settings.max_url_length
        self._max_line = settings.max_url_length + _ROOM_FOR_PADDING
        self._reporter = reporter
        self._locs = LocReader(settings.max_url_length, reporter)
        self._budget = WorkBudget(reporter)
        self._head = head
        self._position = position
        self._line = ""  # The start of a line whose end has not come yet.
        self._line_position = position
        self._line_end = position
        self._plain_lines = 0  # They are counted in runs, which is quicker.
        self._has_entries = False
        self._header: TableHeader | None = None
        self._title = ""  # The last line above the list, which may be a header in unknown words.
        self._open_row = ""  # The start of a row that has a line end inside its quotes.

    def runs(self) -> Iterator[Iterable[UrlEntry]]:
        """Read as far as the input goes for now. Each run must be used up before the next."""
        yield self._whole_lines()
        self.ended |= self._decoder.ended
        # The last line needs no line end. But half of a URL is another URL.
        if self.ended and not self._reporter.truncated:
            self._line_end = self._position
            yield self._read_odd_line(self._line)
            if self._open_row:
                message = f"skipped all after a quote that is never closed: {quote(self._open_row)}"
                self._reporter.loss("bad-line", message, self._line_position)

    def _whole_lines(self) -> Iterator[UrlEntry]:
        text, self._head = self._head, ""
        try:
            while text := text or self._decoder.read():
                yield from self._lines_in(text)
                self._position += len(text)
                self._budget.check(self._position)
                text = ""
        except StopReading:
            self.ended = True
            if len(self._line) > self._max_line:
                self._locs.drop_damaged(self._line, self._line_position)

    def _lines_in(self, text: str) -> Iterator[UrlEntry]:
        start = 0
        while found := _LINE.match(text, start):
            line, self._line, start = self._line + found[1], "", found.end()
            if self._header or len(line) > self._max_url_length or not _PLAIN_URL.fullmatch(line):
                self._note_plain_lines()
                yield from self._count_odd_line(line, self._position + start)
            else:
                self._plain_lines += 1
                yield UrlEntry(line, line, None, self._base_url, self._rules)
            self._line_position = self._position + start
        self._note_plain_lines()
        if len(self._line) <= self._max_line:
            self._line += text[start:]

    def _note_plain_lines(self) -> None:
        if self._plain_lines:
            self._budget.record_entries(self._line_position, self._line_position, self._plain_lines)
            self._has_entries, self._plain_lines = True, 0

    def _count_odd_line(self, line: str, end: int) -> list[UrlEntry]:
        self._budget.check(end, 1 + min(len(line), self._max_line) // _CHARACTERS_PER_TOKEN)
        start, self._line_end = self._line_position - len(self._open_row), end
        if entries := self._read_odd_line(line):
            self._budget.record_entries(start, end)
            self._has_entries = True
        return entries

    def _read_odd_line(self, line: str) -> list[UrlEntry]:
        if len(line) > self._max_line:
            self._locs.drop_damaged(line, self._line_position)
            return []
        if self._header:
            return self._read_row(line, self._header)
        return self._read_loose_line(line)

    def _read_row(self, line: str, header: TableHeader) -> list[UrlEntry]:
        if not line:  # A run of line ends has come in two pieces.
            return []
        row = f"{self._open_row}\n{line}"[: self._max_line] if self._open_row else line
        if header.ends_in_quotes(line, starts_in_quotes=bool(self._open_row)):
            self._open_row = row
            return []
        self._open_row = ""
        if fields := header.fields_of(row):
            if (priority := fields.get("priority")) and read_decimal(priority) is None:
                message = f"a priority is not a number such as 0.5: {quote(priority)}"
                self._reporter.repair("bad-line", message, self._line_position)
            if header.separator not in row and may_be_a_row(fields["loc"]):
                self._note_doubt(row)
            return self._entries([fields["loc"]], fields)
        if row == line:
            return self._read_loose_line(row)
        message = f"skipped lines that a quote makes one row of, with no URL: {quote(row)}"
        self._reporter.loss("bad-line", message, self._line_position)
        return []

    def _read_loose_line(self, whole_line: str) -> list[UrlEntry]:
        line, position = whole_line.strip(CELL_PADDING + "\x1a"), self._line_position
        if not line.strip(EMPTY_ROW) or line.startswith("#"):
            return []
        urls = urls_in(line, self._base_url)
        if not (urls or self._has_entries) and (header := header_in(whole_line)):
            self._header = header
            self._reporter.repair("bad-line", f"read as a table's header: {quote(line)}", position)
        elif not urls:
            self._skip(line)
        elif any(may_be_a_row(url, self._title) for url in urls) or (
            self._header and urls == [line]
        ):
            self._note_doubt(line)
        elif urls != [line]:
            self._reporter.repair("bad-line", f"a line is more than a URL: {quote(line)}", position)
        return self._entries(urls, {})

    def _skip(self, line: str) -> None:
        if not self._has_entries:
            self._title = line[:_LONGEST_TITLE]
        # PowerShell's `>>` appends UTF-16 to a file in any encoding.
        cause = "UTF-16, unlike the file's start" if ":\0/\0/" in line else "not a URL"
        line = line.replace("\0", "")
        message = f"skipped a line that is {cause}: {quote(line)}"
        lossy = bool(_HOLDS_URL.search(line))
        self._reporter.report("bad-line", message, self._line_position, lossy=lossy)

    def _note_doubt(self, line: str) -> None:
        message = f"read as one URL, as no header such as 'url,lastmod' fits it: {quote(line)}"
        self._reporter.repair("bad-line", message, self._line_position)

    def _entries(self, urls: list[str], fields: dict[str, str]) -> list[UrlEntry]:
        lastmod, *hints = (
            fields.get(name) or None for name in ("lastmod", "changefreq", "priority")
        )
        return [
            UrlEntry(loc, url, lastmod, self._base_url, self._rules, hints[0], hints[1])
            for url in urls
            if (loc := self._locs.read(url, self._base_url, self._line_position, self._line_end))
        ]
