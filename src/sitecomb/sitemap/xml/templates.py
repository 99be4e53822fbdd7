"""Reads the entries that the fast path rejects, if one template wrote them.

A template repeats its mistake, such as an unclosed tag or a raw `&`, in every entry. So the general
path reads an entry's markup once, with numbers for its values, and later entries only fill in that
tree. The tests check that this gives the same entries and problems.
"""

import re
from collections.abc import Iterator

import msgspec

from sitecomb.sitemap.elements import PADDING, Element, has_controls, text_of
from sitecomb.sitemap.entry import AnyEntry
from sitecomb.sitemap.limits import ParserSettings, WorkBudget
from sitecomb.sitemap.reporting import Reporter, StopReading
from sitecomb.sitemap.xml.fastpath import CDATA
from sitecomb.sitemap.xml.tokenizer import REFERENCES_PER_TOKEN, Tokenizer
from sitecomb.sitemap.xml.tree import AMBIGUOUS_END, Place, TreeBuilder

_S = r"[ \t\r\n]*+"
# The groups are the character before a value, and the value: a text that is not blank, or an href.
_VALUE = re.compile(rf'([>"])((?<=>){_S}(?:[^<]++|{CDATA}{_S})|(?<= href=")[^<>"\s]++(?="))')
_BLANK = "\0"  # In markup, it stands for a value.
# Markup whose tokens and namespaces cannot depend on the values in it.
_ATTRIBUTE = r"""[ \t\r\n]++(?![Xx][Mm][Ll])[\w:-]++=(?:"[^<>"]*+"|'[^<>"']*+')"""
_NAME = r"[A-Za-z][\w.:-]*+"
_TAG = rf"<{_NAME}(?:{_ATTRIBUTE})*+{_S}/?>|</{_NAME}>"
_PLAIN_MARKUP = re.compile(rf"(?:{_S}(?:{_TAG}){_BLANK}?)++", re.ASCII)
_NUMBER = re.compile(r"\{(\d+)\}")
_CLOSED_NUMBER = re.compile(r"<([\w.:-]++)[^<>]*+(?<!/)>\{(\d+)\}</\1>")
# The repairs that change nothing but the entry's own tree and text.
_LOCAL_REPAIRS = frozenset(("unclosed-tag", "stray-end-tag", "raw-ampersand", "html-entity"))
# These bound memory.
_MAX_ENTRY = 8192
_MAX_MARKUP = 2048


class _Template(msgspec.Struct):
    """What the general path makes of one markup, with each element under its value's number."""

    entry: Element
    repairs: dict[str, int]
    tokens: int
    texts: dict[int, Element] = {}
    hrefs: dict[int, Element] = {}
    unclosed: list[int] = []
    """The texts with no end tag of their own. The tree holds only if each is one word."""

    def fill(self, values: list[str]) -> bool:
        """Put an entry's values in the tree. False if they would give another tree."""
        for number in self.unclosed:
            if not values[number] or AMBIGUOUS_END.search(values[number]):
                return False
        for number, element in self.texts.items():
            element.text = values[number]
        for number, element in self.hrefs.items():
            element.attributes["href"] = values[number]
        return True


class TemplateReader:
    """Keeps one template: that of the last markup that came twice in a row."""

    def __init__(
        self, tokenizer: Tokenizer, settings: ParserSettings, reporter: Reporter, budget: WorkBudget
    ) -> None:
        self._tokenizer = tokenizer
        self._settings = settings
        self._reporter = reporter
        self._budget = budget
        self._place: Place | None = None
        self._markup = ""
        self._template: _Template | None = None
        self._last_unknown = 0
        self._repairs: dict[str, int] = {}

    def runs(self, tree: TreeBuilder, place: Place) -> Iterator[tuple[AnyEntry, ...]]:
        """Yield once for each entry in the buffer, until one needs the general path."""
        tokenizer, end_tag = self._tokenizer, f"</{place.prefix}{place.tag}>"
        buffer, base, offset = tokenizer.buffer, tree.base, tokenizer.position - tokenizer.index
        if place != self._place:
            self._place, self._markup = place, ""
        while (end := buffer.find(end_tag, tokenizer.index, tokenizer.index + _MAX_ENTRY)) >= 0:
            end += len(end_tag)
            text = buffer[tokenizer.index : end].lstrip(" \t\r\n")
            if not (template := self._filled_template(text, place, dtd=tree.has_dtd)):
                return
            start = offset + end - len(text)
            self._budget.check(start, template.tokens + text.count("&") // REFERENCES_PER_TOKEN)
            tokenizer.skip_element(end)
            entry = tree.build_entry(template.entry, start, offset + end, base)
            yield (entry,) if entry else ()

    def _filled_template(self, text: str, place: Place, *, dtd: bool) -> _Template | None:
        """The template with this entry's values in it, once the entry's repairs are counted."""
        if has_controls(text):
            return None
        parts = _VALUE.split(text)
        values = parts[2::3]
        parts[2::3] = [_BLANK] * len(values)
        markup = "".join(parts)
        template = self._template if markup == self._markup else self._learn(markup, place)
        if template is None:
            return None
        repairs = self._repairs = template.repairs.copy()
        for number, value in enumerate(values):
            is_plain = "&" not in value and "<" not in value and "\r" not in value
            values[number] = (
                value.strip(PADDING) if is_plain else text_of(value, self._count, dtd=dtd)
            )
        if repairs and not _LOCAL_REPAIRS.issuperset(repairs):
            return None
        is_read = template.fill(values) and (not repairs or self._reporter.count_repairs(repairs))
        return template if is_read else None

    def _count(self, code: str, text: str) -> None:
        self._repairs[code] = self._repairs.get(code, 0) + 1

    def _learn(self, markup: str, place: Place) -> _Template | None:
        previous, self._last_unknown = self._last_unknown, hash(markup)
        if previous != self._last_unknown or len(markup) > _MAX_MARKUP:
            return None
        self._markup, self._template = markup, _template_of(markup, place, self._settings)
        return self._template


class _TreeKeeper(TreeBuilder):
    """Keeps the tree of each entry, and builds none."""

    elements: tuple[Element, ...] = ()

    def build_entry(self, element: Element, start: int, end: int, base: str | None) -> None:
        self.elements += (element,)


def _template_of(markup: str, place: Place, settings: ParserSettings) -> _Template | None:
    """Read the markup by the general path. None if it is not one entry, whatever its values."""
    is_plain = _PLAIN_MARKUP.fullmatch(markup) and not {"{", "}", "&"}.intersection(markup)
    if not (is_plain and markup.startswith(f"<{place.prefix}{place.tag}>")):
        return None
    numbered = markup.replace(_BLANK, "{{{}}}").format(*range(markup.count(_BLANK)))
    reporter, tokens = Reporter(None, lambda problem: None, strict=False), 0
    budget = WorkBudget(reporter)
    tokenizer = Tokenizer.of_text(f"<{place.prefix}{place.root}>{numbered}", reporter, budget)
    keeper = _TreeKeeper(
        "urlset", settings, reporter, budget, dtd=False, bindings=place.bindings.copy()
    )
    try:
        while token := tokenizer.next():
            keeper.read(token, 0, 0)
            tokens += 1
    except StopReading:
        return None
    if len(keeper.elements) != 1 or keeper.depth != 1:
        return None
    template = _Template(keeper.elements[0], reporter.totals(), tokens)
    for element in _with_descendants(template.entry):
        if found := _NUMBER.fullmatch(element.attributes.get("href", "")):
            template.hrefs[int(found[1])] = element
        if found := _NUMBER.fullmatch(element.text):
            template.texts[int(found[1])] = element
        elif element.text:  # It is made of several values.
            return None
    closed = {int(number) for _, number in _CLOSED_NUMBER.findall(numbered)}
    template.unclosed = [number for number in template.texts if number not in closed]
    return template


def _with_descendants(element: Element) -> Iterator[Element]:
    yield element
    for child in element.children:
        yield from _with_descendants(child)
