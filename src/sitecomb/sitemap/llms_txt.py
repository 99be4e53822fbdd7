"""llms.txt: markdown whose lists link to a site's pages (https://llmstxt.org)."""

import re

from sitecomb.core.resolver import resolve
from sitecomb.sitemap.entry import AnyEntry, SitemapEntry, UrlEntry
from sitecomb.sitemap.locs import has_scheme
from sitecomb.sitemap.url_list import LLMS_TXT, UrlListReader

_FENCE = re.compile(r"```|~~~")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s")
# A link's text may have brackets in pairs, and its target parentheses.
_LINK = re.compile(
    r"""(?<![!\\])\[(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+\]
    \(\s*+(?:<([^<>]*+)>|((?:[^()\\"]|\\.|\([^()]*+\))*+))(?:"[^"]*+"\s*+)?\)""",
    re.X,
)
_BARE_URL = re.compile(r"(?<![`\w])https?://(?:[^\s<>()`]|\([^\s()]*+\))+(?<![.,:;*])")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")


class LlmsTxtReader(UrlListReader):
    """Takes the first link of each item. Those in its notes, in prose and in code are asides."""

    format = "llms"
    _takes_plain_lines = False
    _is_in_code = False

    def _read_line(self, line: str) -> list[AnyEntry]:
        if len(line) > self._max_line:
            return super()._read_line(line)
        line = line.strip()
        self._is_in_code ^= bool(_FENCE.match(line)) and line.count("```") < 2
        if self._is_in_code or not (written := _target(line)):
            return []
        base = self._base_url
        url = written if has_scheme(written) or not base else resolve(written, base)
        if not url or (has_scheme(url) and not url.lower().startswith(("http:", "https:"))):
            return []
        if not (loc := self._locs.read(url, None, self._line_start, self._line_end)):
            return []
        # A large site has a file for each product, and lists those in one at its root.
        kind = SitemapEntry if LLMS_TXT.search(loc) else UrlEntry
        return [kind(loc, written, None, base, self._rules)]


def _target(line: str) -> str:
    is_item = _ITEM.match(line)
    if link := (_LINK.search if is_item else _LINK.match)(line):
        target = _ESCAPE.sub(r"\1", link[1] or link[2] or "").strip()
        return "" if target.startswith("#") else target
    url = (_BARE_URL.search if is_item else _BARE_URL.fullmatch)(line)
    return url[0] if url else ""
