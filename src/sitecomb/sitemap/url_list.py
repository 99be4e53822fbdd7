"""The text format: one URL per line, or a table with a column of URLs."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from sitecomb.core.table import CELL_PADDING, TableReader, TableRow, split_cells
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.entry import AnyEntry, EntryRules, UrlEntry
from sitecomb.sitemap.fields import read_decimal
from sitecomb.sitemap.limits import Format, ParserSettings, WorkBudget
from sitecomb.sitemap.locs import LocReader
from sitecomb.sitemap.reporting import Reporter, StopReading, not_a_sitemap, quote

# A list may have a short title. With more text above its first URL, it is prose.
_MAX_TITLE_LINES = 5
_MAX_HEAD_LENGTH = 8192
# What a line may hold beside the longest URL. This bounds memory.
_MAX_OTHER_CELLS = 65_536
_CHARACTERS_PER_TOKEN = 16

# PHP prints its warnings with <br> and <b>, also above lists, so those two do not mean XML.
_MARKUP = re.compile(r"<(?!br?\b|https?:)[A-Za-z?!][^<]{5}")
_OTHER_FORMATS = {
    "JSON": re.compile(r'\{\s*["}]|\[\s*(?:[{"\]]|\[\s*["\d])'),
    "a PDF file": re.compile(r"%PDF-"),
    "rich text, which must be saved as plain text first": re.compile(r"\{\\rtf"),
    "an Excel workbook, which must be saved as CSV first": re.compile(
        r"(?s)PK\x03\x04.{10,26}(?:\[Content_Types\]|_rels/|docProps/|xl/)|ÐÏ\x11"
    ),
    "a ZIP archive, which must be unpacked first": re.compile(r"PK\x03\x04"),
    "an image": re.compile(r".PNG\r\n|GIF8[79]a|.{6}JFIF|RIFF.{4}WEBP"),
}

LLMS_TXT = re.compile(r"(?:^|[/\\])llms\.txt(?:$|[?#])", re.IGNORECASE)
_LINK_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.)\s+[*_]*\[.*\]\(")
_HEAD_LINE = re.compile(r"[^\r\n]+")
_LINE = re.compile(r"([^\r\n]*+)[\r\n]++")
_PLAIN_URL = re.compile(
    r'https?://[^\s<",;|\x00-\x1f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffd]++'
)
_URL = re.compile(r"""(["']?)((?i:https?)://[^\s<][^<]*|/(?:/?[\w%~][^\s<]*)?)\1""")
_MENTIONS_URL = re.compile(r'(?i)://|(?:^|[\s,;|"])(?:www\.|[\w-]++(?:\.[\w-]++){1,8}/)')
# These patterns are rarely needed, so `re` compiles them on first use.
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T]\d[\d:.+ APMZ-]{0,30})?"
_CHANGEFREQ = r"(?:always|hourly|daily|weekly|monthly|yearly|never)"
_PRIORITY = r"[01]\.\d\d?"
# A URL ends at the next URL, at a note, or at its fields as a browser shows them. A plain space
# does not end it, because sites leave spaces in their paths.
_URL_END = (
    rf"(?i)\t|<br ?/?>|[,;|]?[\s\0\ufeff](?=https?://)| # [^\t]*"
    rf"| (?={_DATE}(?: ?{_CHANGEFREQ})?(?: {_PRIORITY})?(?:$| https?://))"
)
_MORE_CELLS = rf"(?i)\s|[,;|](?:https?://|(?:{_DATE}|{_CHANGEFREQ}|{_PRIORITY})(?:[,;|]|$))"
# The order matters: next to "URL", a column headed "Page" holds titles.
_HEADINGS = {
    "loc": (
        r"(page|full)?(urls?|loc)",
        r"(page|full|top|landing)?(location|address|adresse|(perma)?links?|pages?)",
        r"(?!image|video|thumbnail|sitemap)\w+urls?",
    ),
    "lastmod": (
        r"lastmod|(last|date)?(modified|modification|updated?|changed?)(date|at|on)?",
        r"date",
    ),
    "changefreq": (r"changefreq(uency)?",),
    "priority": (r"priority",),
}


class FormatSniffer:
    """Tells a URL list, an llms.txt and XML apart by the first lines. It reads each only once."""

    def __init__(self, base_url: str | None) -> None:
        self._base_url = base_url
        self._table = TableReader(_HEADINGS, _URL.fullmatch)
        self._index = 0
        self._titles = 0

    def sniff(self, head: str, *, final: bool) -> Literal["text", "llms", "xml"] | None:
        """How to read a document that starts with `head`, or None if more of it is needed.

        Anything that is not a list goes to the XML reader, which skips junk to find a root.
        """
        final = final or len(head) >= _MAX_HEAD_LENGTH
        head = head[:_MAX_HEAD_LENGTH]
        for what, signature in _OTHER_FORMATS.items():
            if signature.match(head):
                raise not_a_sitemap(what)
        if head.startswith(("#", ">")) and LLMS_TXT.search(self._base_url or ""):
            return "llms"
        # Markdown may have any amount of prose, and mention tags in it, above its first list.
        may_be_markdown = head.startswith("#")
        for found in _HEAD_LINE.finditer(head, self._index):
            is_prose = may_be_markdown and not found[0].lstrip().startswith("<")
            has_tag = _MARKUP.search(head, *found.span()) or head.startswith("<!--", found.start())
            if has_tag and not is_prose:
                return "xml"
            if found.end() == len(head) and not final:
                return None
            self._index = found.end()
            if _LINK_ITEM.match(found[0]):
                return "llms"
            if has_tag or self._titles > _MAX_TITLE_LINES:
                continue
            if "&lt;loc&gt;" in found[0]:
                raise not_a_sitemap("XML whose brackets are escaped, as &lt;")
            row = self._table.read(found[0], may_be_header=True)
            if self._table.open_row:
                return "text"
            if row and (_fields_in(row, self._table) or _urls_in(row, self._table, self._base_url)):
                return "text"
            self._titles += bool(row and not row.is_comment)
            if self._titles > _MAX_TITLE_LINES and not may_be_markdown:
                return "xml"
        return "xml" if final else None


class UrlListReader:
    """Turns the lines of a list or a table into entries."""

    format: Format | None = "text"
    _takes_plain_lines = True
    """Whether a line that is just a URL is an entry, wherever it is."""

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
        self._max_line = settings.max_url_length + _MAX_OTHER_CELLS
        self._reporter = reporter
        self._locs = LocReader(settings.max_url_length, reporter)
        self._budget = WorkBudget(reporter)
        self._table = TableReader(_HEADINGS, _URL.fullmatch)
        self._head = head
        self._position = self._line_start = self._line_end = position
        self._line = ""  # The start of a line whose end has not arrived yet.
        self._plain_lines = 0  # Credited to the budget in batches, which is faster.
        self._has_entries = False
        self._title = ""  # The last line above the list. It may be a header in another language.

    def runs(self) -> Iterator[Iterable[AnyEntry]]:
        """Read the input that is available. Consume each run before asking for the next."""
        yield self._whole_lines()
        self.ended |= self._decoder.ended
        # The last line needs no line end, but a truncated URL would be a different URL.
        if self.ended and not self._reporter.truncated:
            self._line_end = self._position
            yield self._read_line(self._line)
            if row := self._table.close():
                yield self._read_row(row)

    def _whole_lines(self) -> Iterator[AnyEntry]:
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
                self._locs.drop_damaged(self._line, self._line_start)

    def _lines_in(self, text: str) -> Iterator[AnyEntry]:
        start, table = 0, self._table
        while found := _LINE.match(text, start):
            line, self._line, start = self._line + found[1], "", found.end()
            if (
                self._takes_plain_lines
                and not table.open_row
                and len(line) <= self._max_url_length
                and _PLAIN_URL.fullmatch(line)
            ):
                self._plain_lines += 1
                yield UrlEntry(line, line, None, self._base_url, self._rules)
            else:
                self._record_plain_lines()
                yield from self._read_within_budget(line, self._position + start)
            self._line_start = self._position + start
        self._record_plain_lines()
        if len(self._line) <= self._max_line:
            self._line += text[start:]

    def _record_plain_lines(self) -> None:
        if self._plain_lines:
            self._budget.record_entries(self._line_start, self._line_start, self._plain_lines)
            self._has_entries, self._plain_lines = True, 0

    def _read_within_budget(self, line: str, end: int) -> list[AnyEntry]:
        self._budget.check(end, 1 + min(len(line), self._max_line) // _CHARACTERS_PER_TOKEN)
        start, self._line_end = self._line_start - len(self._table.open_row), end
        if entries := self._read_line(line):
            self._budget.record_entries(start, end)
            self._has_entries = True
        return entries

    def _read_line(self, line: str) -> list[AnyEntry]:
        if len(line) > self._max_line:
            self._locs.drop_damaged(line, self._line_start)
        elif line and (row := self._table.read(line, may_be_header=not self._has_entries)):
            return self._read_row(row)
        return []

    def _read_row(self, row: TableRow) -> list[AnyEntry]:
        line = row.text.strip(CELL_PADDING)
        if row.is_header:
            self._report("read as a table's header", line)
        elif fields := _fields_in(row, self._table):
            if (priority := fields.get("priority")) and read_decimal(priority) is None:
                self._report("a priority is not a number such as 0.5", priority)
            if len(row.cells) == 1 and re.search(_MORE_CELLS, fields["loc"]):
                self._report_ambiguous(line)
            return self._entries([fields["loc"]], fields)
        elif urls := _urls_in(row, self._table, self._base_url):
            if any(map(self._may_be_a_row, urls)) or (self._table.separator and urls == [line]):
                self._report_ambiguous(line)
            elif urls != [line]:
                self._report("a line is more than a URL", line)
            return self._entries(urls, {})
        elif not row.cells or ("\n" in line and _MENTIONS_URL.search(line)):
            self._report("skipped a row that may have a stray quote", line, lossy=True)
        elif not row.is_comment:
            if not self._has_entries:
                self._title = line[:1000]
            # PowerShell's `>>` appends UTF-16 to a file in any encoding.
            cause = "UTF-16, unlike the file's start" if ":\0/\0/" in line else "not a URL"
            line = line.replace("\0", "")
            lossy = bool(_MENTIONS_URL.search(line))
            self._report(f"skipped a line that is {cause}", line, lossy=lossy)
        return []

    def _may_be_a_row(self, url: str) -> bool:
        """Whether it seems to include more cells, or has as many as the title above the list."""
        title = self._title
        return bool(re.search(_MORE_CELLS, url)) or any(
            0 < title.count(each) <= url.count(each) and f"{each} " not in title for each in ",;|"
        )

    def _report_ambiguous(self, line: str) -> None:
        self._report("read as one URL, as no header such as 'url,lastmod' fits it", line)

    def _report(self, what: str, text: str, *, lossy: bool = False) -> None:
        self._reporter.report("bad-line", f"{what}: {quote(text)}", self._line_start, lossy=lossy)

    def _entries(self, urls: list[str], fields: dict[str, str]) -> list[AnyEntry]:
        lastmod, changefreq, priority = (
            fields.get(name) or None for name in ("lastmod", "changefreq", "priority")
        )
        return [
            UrlEntry(loc, url, lastmod, self._base_url, self._rules, changefreq, priority)
            for url in urls
            if (loc := self._locs.read(url, self._base_url, self._line_start, self._line_end))
        ]


def _fields_in(row: TableRow, table: TableReader) -> dict[str, str] | None:
    """The row's cells by field name, if the table has a header and the row fits it."""
    header = table.header
    if not header or header.width == 1 or any(row.cells[header.width :]):
        return None
    fields = {name: row.cell(column) for name, column in header.columns.items()}
    return fields if _URL.fullmatch(fields["loc"]) and "\n" not in fields["loc"] else None


def _urls_in(row: TableRow, table: TableReader, base_url: str | None) -> list[str]:
    """The URLs in a row that fits no header. Prose that only mentions a URL gives none."""
    line = row.text.strip(CELL_PADDING)
    if row.is_comment or not row.cells or (table.header and "\n" in row.text):
        return []
    cells = row.cells if table.separator and not table.header else _unambiguous_cells(line)
    if len(cells) < 2 and "\n" not in row.text:
        cells = [cell.strip(CELL_PADDING) for cell in re.split(_URL_END, line)]
        if not _URL.fullmatch(cells[0]) and "\t" not in line:
            return []
    urls = [found[2] for cell in cells if "\n" not in cell and (found := _URL.fullmatch(cell))]
    return [url for url in urls if base_url or not url.startswith("/")]


def _unambiguous_cells(line: str) -> list[str]:
    """The cells of a line, if its separator cannot be part of a URL."""
    for separator in ",;|":
        if separator not in line or "\t" in line or len(cells := split_cells(line, separator)) < 2:
            continue
        if line.startswith('"'):
            is_row = line.startswith(f'"{cells[0]}"{separator}')
        elif _URL.fullmatch(cells[0]):
            is_row = not any(cells[1:]) or bool(re.fullmatch(_DATE, cells[1]))
        else:
            is_row = "://" not in cells[0] and f"{separator}http" in line.replace('"', "").lower()
        if is_row:
            return cells
    return []
