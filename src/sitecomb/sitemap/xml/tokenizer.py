"""A lenient XML tokenizer. It never fails, and gives the same tokens for any chunking."""

import re

import msgspec

from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.limits import WorkBudget
from sitecomb.sitemap.reporting import Reporter, quote
from sitecomb.sitemap.xml.namespaces import FORMAT_OF_ROOT, VOID

# The longest tag or run of text, and the longest comment or CDATA section. These bound memory:
# anything longer is treated as unclosed.
_MAX_TOKEN_LENGTH = 65_536
_MAX_SECTION = 1_048_576
# Extra work that the `WorkBudget` counts as one token.
REFERENCES_PER_TOKEN = 3
_ATTRIBUTE_CHARACTERS_PER_TOKEN = 16
_SEARCHED_CHARACTERS_PER_TOKEN = 32

_NAME = r"[^\W\d][\w.:-]*+"
_LEAF = re.compile(r"<([A-Za-z][\w.:-]*+)>([^<]*+)</\1>")
_TAG = re.compile(rf"""<(/?)({_NAME})((?=[\s/>])(?>[^<>"']++|"[^<"]*+"|'[^<']*+')*)>""")
# A tag with an odd quote or stray spaces in it, or one that has lost its closing bracket.
_BROKEN_TAG = re.compile(rf"<(\s*+/\s*+|)({_NAME})(?:(\s[^<>]*+|)>|\s*+(?=<))")
_XML_DECLARATION = re.compile(r"<\?xml[^<>]*+(?:>|(?=<))", re.IGNORECASE)
_DTD_KEYWORD = re.compile(r"<!(?:DOCTYPE|ENTITY|ELEMENT|ATTLIST|NOTATION)\s", re.IGNORECASE)
_DTD_DECLARATION = re.compile(r"""<!(?>[^<>"'\[]++|"[^"]*+"|'[^']*+')*(?:[>\[]|(?=<))""")
_CDATA_OPENER = "<![CDATA["
_CDATA_EDGE = re.compile(r"\]\]>|<!\[CDATA\[")
_COMMENT_EDGE = re.compile(r"-->|<!--(?!-?>)(?=..)", re.DOTALL)
_INSTRUCTION_EDGE = re.compile(r"\?>|<\?(?=[^>])")
_ROOT_END = re.compile(r"</(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)\b", re.IGNORECASE)
_NO_VALUE = VOID.union(FORMAT_OF_ROOT)


class StartTag(msgspec.Struct, gc=False):
    name: str
    attributes: str
    empty: bool


class EndTag(msgspec.Struct, gc=False):
    name: str


class TextToken(msgspec.Struct, gc=False):
    text: str
    literal: bool = False
    """True of CDATA, where an ampersand is only an ampersand."""


class Comment(msgspec.Struct, gc=False):
    """A comment, or other markup without content: a declaration or a processing instruction."""

    opening: str
    harmless: bool = False
    """Whether the text around it may be joined, as around a well-formed comment."""


class LeafElement(msgspec.Struct, gc=False):
    """A bare start tag, text and the end tag. One token is faster than three."""

    start: StartTag
    text: TextToken


Token = StartTag | EndTag | TextToken | Comment | LeafElement


class Tokenizer:
    """Splits decoded text into tokens, and reports the malformed markup that it repairs."""

    def __init__(
        self,
        decoder: Decoder | None,
        head: str,
        position: int,
        reporter: Reporter,
        budget: WorkBudget,
    ) -> None:
        self.buffer = head
        self.index = 0
        self.final = decoder is None
        self.quiet = True
        """True until the root is found. Problems before it are not reported."""
        self._decoder = decoder
        self._reporter = reporter
        self._budget = budget
        self._offset = position
        self._open_name = ""  # Of the last tag, if that opened an element that may hold a value.
        # A long comment or CDATA section is collected in parts, to avoid copying it repeatedly.
        self._closer = ""
        self._section_parts: list[str] = []
        self._pending = 0
        self._tail = ""

    @classmethod
    def of_text(cls, text: str, reporter: Reporter, budget: WorkBudget) -> "Tokenizer":
        """For a whole document that starts with its root."""
        tokenizer = cls(None, text, 0, reporter, budget)
        tokenizer.quiet = False
        return tokenizer

    @property
    def position(self) -> int:
        return self._offset + self.index

    def skip_element(self, end: int) -> None:
        """Continue after an element that the fast path has read."""
        self.index, self._open_name = end, ""

    def refill(self) -> bool:
        """Drop the text that has been read and take more. False if there is nothing new."""
        if self.final or (decoder := self._decoder) is None:
            return False
        self._offset += self.index
        self.buffer, self.index = self.buffer[self.index :], 0
        text = self._read_section(decoder) if self._closer else decoder.read()
        self.buffer += text
        self.final = decoder.ended
        return bool(text) or self.final

    def _read_section(self, decoder: Decoder) -> str:
        while True:
            text = decoder.read()
            self._section_parts.append(text)
            self._pending += len(text)
            recent = self._tail + text
            self._tail = recent[-2:]
            if self._closer in recent or self._pending >= _MAX_SECTION or decoder.ended:
                text, self._section_parts, self._closer = "".join(self._section_parts), [], ""
                return text
            if not text:
                self._section_parts.pop()
                return ""

    def next(self) -> Token | None:
        """The next token, or None if it is not complete yet. May raise `StopReading`."""
        buffer, start = self.buffer, self.index
        if self._closer or start == len(buffer):
            return None
        if token := self._token(buffer, start):
            references = buffer.count("&", start, self.index)
            self._budget.check(self._offset + start, 1 + references // REFERENCES_PER_TOKEN)
        return token

    def _token(self, buffer: str, start: int) -> Token | None:
        if buffer[start] != "<":
            return self._text()
        if not self.quiet and (found := _LEAF.match(buffer, start, start + _MAX_TOKEN_LENGTH)):
            self.index, self._open_name = found.end(), ""
            return LeafElement(StartTag(found[1].lower(), "", False), TextToken(found[2]))
        if found := _TAG.match(buffer, start, start + _MAX_TOKEN_LENGTH):
            return self._tag(found)
        if buffer.startswith(("<!", "<?"), start):
            if self._more_may_come(len("<!NOTATION ")):
                return None
            if buffer.startswith(_CDATA_OPENER, start):
                return self._cdata()
            if buffer.startswith("<!--", start):
                return self._section("<!--", "-->", _COMMENT_EDGE)
            if buffer[start : start + 5].lower() == "<?xml":
                return self._declaration(_XML_DECLARATION)
            if _DTD_KEYWORD.match(buffer, start):
                return self._declaration(_DTD_DECLARATION)
            if buffer[start + 1] == "?":
                return self._section("<?", "?>", _INSTRUCTION_EDGE)
        return self._broken_tag()

    def _more_may_come(self, limit: int) -> bool:
        return not self.final and len(self.buffer) - self.index < limit

    def _repair(self, code: str, message: str) -> None:
        if not self.quiet:
            near = quote(self.buffer[self.index : self.index + 30])
            self._reporter.repair(code, f"{message}: {near}", self.position)

    def _tag(self, found: re.Match[str]) -> StartTag | EndTag:
        slash, name, attributes = found.groups("")
        self.index = found.end()
        if attributes:
            self._budget.add(len(attributes) // _ATTRIBUTE_CHARACTERS_PER_TOKEN)
        empty = attributes.endswith("/")
        self._open_name = "" if slash or empty or name.lower() in _NO_VALUE else name
        if slash:
            return EndTag(name.lower())
        return StartTag(name.lower(), attributes[:-1] if empty else attributes, empty)

    def _text(self) -> TextToken | None:
        buffer, start = self.buffer, self.index
        end = buffer.find("<", start, start + _MAX_TOKEN_LENGTH)
        if end < 0:
            if self._more_may_come(_MAX_TOKEN_LENGTH):
                return None
            end = min(len(buffer), start + _MAX_TOKEN_LENGTH)
            if (reference := buffer.rfind("&", max(start + 1, end - 16), end)) > 0:
                end = reference
        self.index = end
        return TextToken(buffer[start:end])

    def _broken_tag(self) -> Token | None:
        buffer, start = self.buffer, self.index
        if buffer.find("<", start + 1, start + _MAX_TOKEN_LENGTH) < 0:
            if self._more_may_come(_MAX_TOKEN_LENGTH):
                return None
            if self.final and buffer.find(">", start) < 0:  # The file ends inside a tag.
                self.index = len(buffer)
                # Even the start of an end tag shows that the text before it is whole.
                return EndTag("...") if buffer.startswith("</", start) else Comment("<")
        found = _BROKEN_TAG.match(buffer, start, start + _MAX_TOKEN_LENGTH)
        # In `a<b</title>`, the bracket is only text.
        if found and (found[1] or found[3] is not None):
            self._repair("bad-tag", "a tag is malformed")
            return self._tag(found)
        self._repair("raw-bracket", "a '<' is not escaped")
        self.index += 1
        return TextToken("<")

    def _declaration(self, pattern: re.Pattern[str]) -> Comment | None:
        start = self.index
        found = pattern.match(self.buffer, start, start + _MAX_TOKEN_LENGTH)
        if not found and self._more_may_come(_MAX_TOKEN_LENGTH):
            return None
        if not found:
            self._budget.add(_MAX_TOKEN_LENGTH // _SEARCHED_CHARACTERS_PER_TOKEN)
        self.index = found.end() if found else start + 2
        return Comment(self.buffer[start : min(start + 20, self.index)])

    def _wait_for(self, closer: str) -> None:
        self._closer = closer
        self._pending = len(self.buffer) - self.index
        self._tail = self.buffer[-2:]

    def _section(self, opener: str, closer: str, edge: re.Pattern[str]) -> Comment | None:
        """A comment or an instruction. If it is never closed, the entries inside it are read."""
        buffer, start = self.buffer, self.index
        found = edge.search(buffer, start + len(opener), start + _MAX_SECTION)
        if found and found[0] == closer:
            self.index = found.end()
            return Comment(opener, harmless=opener == "<!--")
        if not found:
            if self._more_may_come(_MAX_SECTION):
                self._wait_for(closer)
                return None
            # A file truncated inside a comment must not yield the commented-out entries.
            if len(buffer) - start < _MAX_SECTION and not _ROOT_END.search(buffer, start):
                self.index = len(buffer)
                return Comment(opener)
        self._repair("unclosed-comment", f"no {closer!r} ends this")
        self.index = start + len(opener)
        return Comment(opener)

    def _cdata(self) -> TextToken | Comment | None:
        buffer, limit = self.buffer, self.index + _MAX_SECTION
        start = searched = self.index + len(_CDATA_OPENER)
        end_tag = f"</{self._open_name}>"
        while found := _CDATA_EDGE.search(buffer, searched, limit):
            if found[0] == "]]>":
                self.index = found.end()
                return TextToken(buffer[start : found.start()], literal=True)
            # The element ends and another section opens: the next `]]>` belongs to that one.
            if (end := buffer.find(end_tag, searched, found.start())) >= 0:
                return self._unclosed_cdata(start, end)
            searched = found.end()
        if self._more_may_come(_MAX_SECTION):
            self._wait_for("]]>")
            return None
        if (end := buffer.find(end_tag, searched, limit)) >= 0:
            return self._unclosed_cdata(start, end)
        self._repair("unclosed-cdata", "no ']]>' ends this")
        self._budget.add((searched - start) // _SEARCHED_CHARACTERS_PER_TOKEN)
        self.index = searched
        return Comment(_CDATA_OPENER)

    def _unclosed_cdata(self, start: int, end: int) -> TextToken:
        self._repair("unclosed-cdata", "no ']]>' ends this")
        self._budget.add((end - start) // _SEARCHED_CHARACTERS_PER_TOKEN)
        # An element that is itself unclosed must not swallow entries up to the next such end tag.
        if (markup := self.buffer.find("</", start, end)) >= 0:
            end = markup
        self.index = end
        text = self.buffer[start:end].rstrip()
        return TextToken(re.sub(r"\](?:\]|\]? ?>)\Z", "", text), literal=True)
