"""The text form: one URL a line."""

import re
from collections.abc import Iterable, Iterator

from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.entry import Rules, UrlEntry
from sitecomb.sitemap.locator import Locator
from sitecomb.sitemap.references import PADDING
from sitecomb.sitemap.reporting import Reporter, quote
from sitecomb.sitemap.settings import Format, Settings

_LINE = re.compile(r"([^\r\n]*+)[\r\n]++")
_PLAIN_URL = re.compile(r'https?://[^\s<"\x00-\x1f\u200b\ufeff\ufffd]++')
_URL = re.compile(r"""(["']?)((?i:https?)://[^\s<][^<]*|/(?:/?[\w%~][^\s<]*)?)\1""")
# What parts URLs on one line. A plain space does not, as sites leave spaces in their paths.
_SEPARATOR = re.compile(r"(?i)\t|<br ?/?>|[ \ufeff](?=https?://)")
_HOLDS_URL = re.compile(r"(?i)://|^www\.|^[\w-]+(\.[\w-]+){1,8}/")
_ROOM_FOR_PADDING = 65_536


def urls_in(line: str, base_url: str | None) -> list[str]:
    """The URLs that a line lists. Prose that mentions one lists none."""
    cells = [cell.strip(PADDING) for cell in _SEPARATOR.split(line)]
    if not _URL.fullmatch(cells[0]) and "\t" not in line:
        return []
    urls = [found[2] for cell in cells if (found := _URL.fullmatch(cell))]
    return [url for url in urls if base_url or not url.startswith("/")]


class TextReader:
    format: Format | None = "text"

    def __init__(
        self, decoder: Decoder, head: str, position: int, settings: Settings, reporter: Reporter
    ) -> None:
        self.ended = False
        self._decoder = decoder
        self._base_url = settings.base_url
        self._rules = Rules(settings.scope)
        self._max_url_length = settings.max_url_length
        self._max_line = settings.max_url_length + _ROOM_FOR_PADDING
        self._reporter = reporter
        self._locator = Locator(settings, reporter)
        self._head = head
        self._position = position
        self._line = ""  # The start of a line whose end has not come yet.
        self._line_position = position

    def runs(self) -> Iterator[Iterable[UrlEntry]]:
        """Read as far as the input goes for now. Each run must be used up before the next."""
        yield self._whole_lines()
        self.ended = self._decoder.ended
        # The last line needs no line end. But half of a URL is another URL.
        if self.ended and not self._reporter.was_cut:
            yield self._read_odd_line(self._line)

    def _whole_lines(self) -> Iterator[UrlEntry]:
        text, self._head = self._head, ""
        while text := text or self._decoder.read():
            start = 0
            while found := _LINE.match(text, start):
                line, self._line = self._line + found[1], ""
                if len(line) <= self._max_url_length and _PLAIN_URL.fullmatch(line):
                    yield UrlEntry(line, line, None, self._base_url, self._rules)
                else:
                    yield from self._read_odd_line(line)
                start = found.end()
                self._line_position = self._position + start
            if len(self._line) <= self._max_line:
                self._line += text[start:]
            self._position += len(text)
            text = ""

    def _read_odd_line(self, line: str) -> list[UrlEntry]:
        position = self._line_position
        if len(line) > self._max_line:
            self._locator.drop_damaged(line, position)
            return []
        line = line.strip(PADDING + "\x1a")  # DOS ends a file with Ctrl-Z.
        if not line or line.startswith("#"):
            return []
        urls = urls_in(line, self._base_url)
        if not urls:
            message = f"skipped a line that is not a URL: {quote(line)}"
            lossy = bool(_HOLDS_URL.search(line))
            self._reporter.report("bad-line", message, position, lossy=lossy)
        elif urls != [line]:
            self._reporter.repair("bad-line", f"a line is more than a URL: {quote(line)}", position)
        return [
            UrlEntry(loc, url, None, self._base_url, self._rules)
            for url in urls
            if (loc := self._locator.locate(url, self._base_url, position))
        ]
