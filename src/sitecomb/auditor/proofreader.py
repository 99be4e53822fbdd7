"""A second, strict reading of a sitemap, for what our parser forgives without a word."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from xml.parsers import expat

from sitecomb.auditor.fields import Fault
from sitecomb.auditor.tags import DOCUMENT, MISSPELT, fault_of_tag
from sitecomb.auditor.wording import quoted
from sitecomb.core.errors import NotASitemap
from sitecomb.core.problems import Problem
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.limits import MAX_BYTES, MAX_DEPTH
from sitecomb.sitemap.reporting import Reporter, StopReading
from sitecomb.sitemap.sources import ByteSource, Gunzip
from sitecomb.sitemap.xml import namespaces

# Expat keeps every name, and reads an unfinished token again with each piece.
_MOST_NAMES = 1000
_LONGEST_STRETCH = 2**20
_MOST_FAULTS = 20
_RECENT_BYTES = 4096

_FOREIGN = ""
"""The tag of an element whose content is not ours to judge."""
# The parser itself reports a second loc, and an extension's second field.
_SINGLE = frozenset(("lastmod", "changefreq", "priority"))
_TAG_NAME = re.compile(rb"</?[\w:.?!-]{0,50}")


class Proofreader:
    def __init__(self) -> None:
        self._inlet, reporter = ByteSource(), Reporter(None, self._note_problem, strict=False)
        self._decoder = Decoder(Gunzip(self._inlet, MAX_BYTES, reporter), self._inlet, reporter)
        self._names: dict[str, str] = {}
        self._expat = expat.ParserCreate("utf-8", "\n", self._names)
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.EntityDeclHandler = _halt
        self._is_over = False
        self._stack = [DOCUMENT]
        self._native: str | None = None
        self._tags: dict[tuple[str, str], tuple[str, Fault | None]] = {}
        self._fields: set[str] = set()
        self._fed = self._stretch = self._blank_lines = 0
        self._recent = b""
        self._times = Counter[Fault]()
        self._lines: dict[Fault, int] = {}
        self._error: Fault | None = None

    def feed(self, chunk: bytes, *, last: bool = False) -> None:
        """Take the next bytes as they came, gzipped or not."""
        if self._is_over:
            return
        self._inlet.put(chunk, last=last)
        self._is_over = True
        with contextlib.suppress(StopReading, NotASitemap):
            while text := self._decoder.read():
                self._parse(text)
            self._is_over = last

    def faults(self, *, is_damaged: bool) -> Iterator[Fault]:
        """In a file that `is_damaged`, all but a misspelling may be that damage over again."""
        self.feed(b"", last=True)
        for fault, times in self._times.items():
            if fault.cause == MISSPELT or not is_damaged:
                place = f"{times:,} times, from line" if times > 1 else "at line"
                message = f"{fault.message} ({place} {self._lines[fault]:,})"
                yield Fault(fault.code, message, fault.message)
        if self._error and not is_damaged:
            yield self._error

    def _note_problem(self, problem: Problem) -> None:
        """Our parser believes a charset in the HTTP header, and the protocol allows only UTF-8."""
        if problem.code == "wrong-charset" and not self._error:
            self._error = Fault("damaged-sitemap", problem.message, problem.code)

    def _parse(self, text: str) -> None:
        # Leading space and bad references are reported elsewhere, and must not hide what follows.
        if not self._fed:
            whole, text = text, text.lstrip("\ufeff \t\r\n")
            self._blank_lines += whole.count("\n") - text.count("\n")
        data = text.encode(errors="replace")
        self._fed += len(data)
        self._stretch += len(data)
        self._recent = self._recent[-_RECENT_BYTES:] + data
        try:
            self._expat.Parse(data.replace(b"&", b"_"))
        except expat.ExpatError as error:
            self._error = self._fault_of_syntax(error)
            raise StopReading from error
        is_deep = len(self._stack) > MAX_DEPTH
        if is_deep or self._stretch > _LONGEST_STRETCH or len(self._names) > _MOST_NAMES:
            raise StopReading

    def _fault_of_syntax(self, error: expat.ExpatError) -> Fault:
        at = max(self._expat.ErrorByteIndex - self._fed + len(self._recent), 0)
        tag = _TAG_NAME.match(self._recent, max(self._recent.rfind(b"<", 0, at + 1), 0))
        near = f" at {quoted(tag[0].decode() + '>')}" if tag else ""
        flaw = f"XML parsers stop{near}: {expat.ErrorString(error.code)}"
        line = error.lineno + self._blank_lines
        return Fault("damaged-sitemap", f"{flaw} (at line {line:,})", flaw)

    def _start(self, name: str, attributes: object) -> None:
        stack = self._stack
        pair = stack[-1], name
        tag, fault = self._tags.get(pair) or self._tags.setdefault(pair, self._judge(*pair))
        stack.append(tag)
        if fault:
            self._note(fault)
        if tag not in _SINGLE:
            if len(stack) == 3:  # The document, the root and an entry.
                self._fields.clear()
                self._stretch = 0
        elif tag in self._fields:
            self._note(Fault("invalid-tag", f"'<{tag}>' comes twice in one <{pair[0]}>"))
        else:
            self._fields.add(tag)

    def _end(self, name: str) -> None:
        self._stack.pop()

    def _judge(self, parent: str, name: str) -> tuple[str, Fault | None]:
        """The tag that the element stands for, and its fault."""
        uri, _, tag = name.rpartition("\n")
        if self._native is None:
            self._native = uri
        prefix = namespaces.NATIVE if uri == self._native else namespaces.identify(uri)
        if parent == _FOREIGN or prefix not in (namespaces.NATIVE, "image", "video", "news"):
            return _FOREIGN, None
        tag = f"{prefix}:{tag}" if prefix else tag
        stands_for = _FOREIGN if fault_of_tag(tag.lower(), parent) else tag.lower()
        return stands_for, fault_of_tag(tag, parent)

    def _note(self, fault: Fault) -> None:
        if fault in self._lines or len(self._lines) < _MOST_FAULTS:
            self._lines.setdefault(fault, self._expat.CurrentLineNumber + self._blank_lines)
            self._times[fault] += 1


def _halt(*declaration: object) -> None:
    """No entity of a DTD is ever expanded."""
    raise StopReading
