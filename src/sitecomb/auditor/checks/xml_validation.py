"""Strict checks of a sitemap's XML, for faults that our lenient parser accepts silently."""

import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from xml.parsers import expat

from sitecomb.auditor.findings import Fault, quoted
from sitecomb.core.errors import NotASitemap
from sitecomb.core.problems import Problem
from sitecomb.discovery.observer import OPENING_BYTES
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.elements import read_attributes
from sitecomb.sitemap.limits import MAX_BYTES, MAX_DEPTH
from sitecomb.sitemap.reporting import Reporter, StopReading
from sitecomb.sitemap.sources import ByteSource, Gunzip
from sitecomb.sitemap.xml import namespaces

# Expat keeps every name, and rereads an unfinished token with each chunk. Past these limits
# validation stops, though the entries are still read and checked.
_MAX_NAMES = 1000
_MAX_ENTRY_BYTES = 2**20
# Different wrong tags reported for one sitemap. A template has only a few.
_MAX_FAULTS = 20
# Kept in order to quote the tag at a syntax error.
_RECENT_BYTES = 4096

_FOREIGN = ""
"""Stands for the tag of an element whose content is not checked."""
# The parser itself reports a second loc, and an extension's second field.
_SINGLE = frozenset(("lastmod", "changefreq", "priority"))
_TAG_NAME = re.compile(rb"</?[\w:.?!-]{0,50}")

_DOCUMENT = "the document"
"""The parent of the root."""
_MISSPELT = "misspelt"
"""The cause of a fault whose tag is close to a valid one."""

# The tags of the protocol and of Google's extensions, by parent.
_CHILDREN = {
    _DOCUMENT: "urlset sitemapindex",
    "sitemapindex": "sitemap",
    "sitemap": "loc lastmod",
    "urlset": "url",
    "url": "loc lastmod changefreq priority image:image video:video news:news",
    "image:image": "image:loc image:caption image:geo_location image:title image:license",
    "news:news": """
        news:publication news:publication_date news:title news:access news:genres news:keywords
        news:stock_tickers
    """,
    "news:publication": "news:name news:language",
    "video:video": """
        video:thumbnail_loc video:title video:description video:content_loc video:player_loc
        video:duration video:publication_date video:expiration_date video:rating video:view_count
        video:tag video:family_friendly video:requires_subscription video:live video:restriction
        video:platform video:uploader video:category video:gallery_loc video:price video:tvshow
        video:content_segment_loc video:id
    """,
    "video:tvshow": """
        video:show_title video:video_type video:episode_title video:season_number
        video:episode_number video:premier_date
    """,
}
_KNOWN = frozenset(" ".join(_CHILDREN.values()).split())
# Without these, a search engine finds no entry at all.
_ESSENTIAL = ("urlset", "url", "sitemapindex", "sitemap", "loc")

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"

_EXTENSIONS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(r"\ufeff?([\s\ufeff]*)<\?xml(\s[^<>]*)\?>")
_ROOT = re.compile(r"<(?:([\w.-]+):)?(urlset|sitemapindex)(\s[^<>]*?)?/?>")
_UTF8 = ("utf-8", "utf8", "us-ascii", "ascii")


class XmlValidator:
    """Parses a sitemap again with Expat as it streams in, to find bad syntax and wrong tags."""

    def __init__(self) -> None:
        self._source, reporter = ByteSource(), Reporter(None, self._note_problem, strict=False)
        self._decoder = Decoder(Gunzip(self._source, MAX_BYTES, reporter), self._source, reporter)
        self._names: dict[str, str] = {}
        self._expat = expat.ParserCreate("utf-8", "\n", self._names)
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.EntityDeclHandler = _halt
        self._is_done = False
        self._stack = [_DOCUMENT]
        self._native: str | None = None
        self._tags: dict[tuple[str, str], tuple[str, Fault | None]] = {}
        self._fields: set[str] = set()
        self._fed = self._entry_bytes = self._blank_lines = 0
        self._recent = b""
        self._times = Counter[Fault]()
        self._lines: dict[Fault, int] = {}
        self._error: Fault | None = None

    def feed(self, chunk: bytes, *, last: bool = False) -> None:
        """Take the next bytes as they came, gzipped or not."""
        if self._is_done:
            return
        self._source.put(chunk, last=last)
        self._is_done = True
        with contextlib.suppress(StopReading, NotASitemap):
            while text := self._decoder.read():
                self._parse(text)
            self._is_done = last

    def faults(self, *, is_damaged: bool) -> Iterator[Fault]:
        """If the file `is_damaged`, give only misspellings: the rest may repeat that damage."""
        self.feed(b"", last=True)
        for fault, times in self._times.items():
            if fault.cause == _MISSPELT or not is_damaged:
                place = f"{times:,} times, from line" if times > 1 else "at line"
                message = f"{fault.message} ({place} {self._lines[fault]:,})"
                yield Fault(fault.code, message, fault.message)
        if self._error and not is_damaged:
            yield self._error

    def _note_problem(self, problem: Problem) -> None:
        """Our parser trusts a charset in the HTTP header, but the protocol allows only UTF-8."""
        if problem.code == "wrong-charset" and not self._error:
            self._error = Fault("damaged-sitemap", problem.message, problem.code)

    def _parse(self, text: str) -> None:
        # Leading space and bad references are reported elsewhere, and must not hide what follows.
        if not self._fed:
            whole, text = text, text.lstrip("\ufeff \t\r\n")
            self._blank_lines += whole.count("\n") - text.count("\n")
        data = text.encode(errors="replace")
        self._fed += len(data)
        self._entry_bytes += len(data)
        self._recent = self._recent[-_RECENT_BYTES:] + data
        try:
            self._expat.Parse(data.replace(b"&", b"_"))
        except expat.ExpatError as error:
            self._error = self._syntax_fault(error)
            raise StopReading from error
        is_deep = len(self._stack) > MAX_DEPTH
        if is_deep or self._entry_bytes > _MAX_ENTRY_BYTES or len(self._names) > _MAX_NAMES:
            raise StopReading

    def _syntax_fault(self, error: expat.ExpatError) -> Fault:
        at = max(self._expat.ErrorByteIndex - self._fed + len(self._recent), 0)
        tag = _TAG_NAME.match(self._recent, max(self._recent.rfind(b"<", 0, at + 1), 0))
        near = f" at {quoted(tag[0].decode() + '>')}" if tag else ""
        summary = f"XML parsers stop{near}: {expat.ErrorString(error.code)}"
        line = error.lineno + self._blank_lines
        return Fault("damaged-sitemap", f"{summary} (at line {line:,})", summary)

    def _start(self, name: str, attributes: object) -> None:
        stack = self._stack
        pair = stack[-1], name
        tag, fault = self._tags.get(pair) or self._tags.setdefault(pair, self._check_tag(*pair))
        stack.append(tag)
        if fault:
            self._note(fault)
        if tag not in _SINGLE:
            if len(stack) == 3:  # The document, the root and an entry.
                self._fields.clear()
                self._entry_bytes = 0
        elif tag in self._fields:
            self._note(Fault("invalid-tag", f"'<{tag}>' comes twice in one <{pair[0]}>"))
        else:
            self._fields.add(tag)

    def _end(self, name: str) -> None:
        self._stack.pop()

    def _check_tag(self, parent: str, name: str) -> tuple[str, Fault | None]:
        """The tag that the element stands for, and its fault."""
        uri, _, tag = name.rpartition("\n")
        if self._native is None:
            self._native = uri
        prefix = namespaces.NATIVE if uri == self._native else namespaces.identify(uri)
        if parent == _FOREIGN or prefix not in (namespaces.NATIVE, "image", "video", "news"):
            return _FOREIGN, None
        tag = f"{prefix}:{tag}" if prefix else tag
        stands_for = _FOREIGN if _tag_fault(tag.lower(), parent) else tag.lower()
        return stands_for, _tag_fault(tag, parent)

    def _note(self, fault: Fault) -> None:
        if fault in self._lines or len(self._lines) < _MAX_FAULTS:
            self._lines.setdefault(fault, self._expat.CurrentLineNumber + self._blank_lines)
            self._times[fault] += 1


def _halt(*declaration: object) -> None:
    """No entity of a DTD is ever expanded."""
    raise StopReading


def _tag_fault(tag: str, parent: str) -> Fault | None:
    siblings, written = _CHILDREN.get(parent, "").split(), quoted(f"<{tag}>")
    if tag in siblings:
        return None
    if (lower := tag.lower()) in siblings:
        code = "damaged-sitemap" if lower in _ESSENTIAL else "invalid-tag"
        return Fault(code, f"{written} must be in lower case", _MISSPELT)
    message = f"{written} is not a tag of <{parent}>"
    if tag not in _KNOWN and (close := difflib.get_close_matches(lower[:50], siblings, 1, 0.7)):
        return Fault("invalid-tag", f"{message}, which has <{close[0]}>", _MISSPELT)
    return Fault("invalid-tag", message)


def prolog_faults(opening: bytes) -> Iterator[Fault]:
    """Faults in the XML declaration and the root's namespaces, given a sitemap's first bytes."""
    data, text = _read(opening)
    # UTF-16 and UTF-32 pad the first character with zeros, after any byte order mark.
    errors = _declaration_errors(text, is_wide=b"\0" in data[:4])
    for message in (*errors, *_namespace_errors(_COMMENT.sub("", text))):
        yield Fault("damaged-sitemap", message, message)


def _declaration_errors(text: str, *, is_wide: bool) -> Iterator[str]:
    encoding = "UTF-16" if is_wide else "UTF-8"
    if found := _DECLARATION.match(text):
        if found[1]:
            yield f"{quoted(found[1])} comes before the XML declaration, which must be first"
        encoding = read_attributes(found[2]).get("encoding", encoding)
    if encoding.lower() not in _UTF8:
        yield f"its encoding is {quoted(encoding)}, and must be UTF-8"


def _namespace_errors(text: str) -> Iterator[str]:
    """The parser itself reports an undeclared prefix, and a root in an unknown namespace."""
    if not (root := _ROOT.search(text)):
        return
    uris = namespaces.declared(read_attributes(root[3] or ""))
    uri = uris.get(root[1] or "")
    if not uri and not root[1]:
        yield f'<{root[2]}> has no namespace; give it xmlns="{NAMESPACE}"'
    elif uri and uri != NAMESPACE and namespaces.identify(uri) == namespaces.NATIVE:
        yield f"its namespace is {quoted(uri)}, and must be {NAMESPACE}"
    for prefix, uri in uris.items():
        right = _EXTENSIONS.get(namespaces.identify(uri)) or _EXTENSIONS.get(prefix)
        # Templates declare more than they use, and that does no harm.
        if right and uri != right and f"<{prefix}:" in text:
            yield f"xmlns:{prefix} is {quoted(uri)}, and must be {right}"


def _read(opening: bytes) -> tuple[bytes, str]:
    """The decompressed bytes, and their text."""
    packed, plain = ByteSource(), ByteSource()
    reporter = Reporter(None, lambda problem: None, strict=False)
    packed.put(opening, last=True)
    data = b"".join(iter(Gunzip(packed, OPENING_BYTES, reporter).read, b""))
    plain.put(data, last=True)
    return data, "".join(iter(Decoder(plain, plain, reporter).read, ""))
