"""The blocks of a PDF as HTML."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise

from sitecomb.content.files.pdf.headings import PdfHeading
from sitecomb.content.files.pdf.lines import HYPHEN, TextLine, Word
from sitecomb.content.files.pdf.paragraphs import Paragraph, PdfBlock, is_wide
from sitecomb.content.files.pdf.tables import PdfTable

_BROKEN_WORD = re.compile(rf"(\w*){HYPHEN}(?=(\w*))")
_WHOLE_WORD = re.compile(r"(?=\b(\w+)(-\w+)?)")
_MAX_HEADER_LENGTH = 60
_MIN_SPACE, _MAX_SPACES = 0.4, 200


def html_of(blocks: list[PdfBlock]) -> str:
    """Its hyphens at the ends of lines are left for `mend_hyphens`."""
    parts: list[str] = []
    for is_list, group in groupby(blocks, lambda b: isinstance(b, Paragraph) and bool(b.marker)):
        if is_list:
            parts += _list([item for item in group if isinstance(item, Paragraph)])
        else:
            parts += map(_block, group)
    return "\n".join(parts)


def mend_hyphens(html: str) -> str:
    """Join the words that lines broke, or keep the hyphen, as the document does elsewhere."""
    if HYPHEN not in html:
        return html
    words = set(_WHOLE_WORD.findall(html.lower()))
    known = {word for word, _ in words} | {word + rest for word, rest in words}

    def attested(match: re.Match[str]) -> str | None:
        spellings = (glue for glue in ("", "-") if glue.join(match.groups()).lower() in known)
        return next(spellings, None)

    # Many programs never hyphenate, so that all their hyphens are real.
    votes = Counter(map(attested, _BROKEN_WORD.finditer(html)))

    def mended(match: re.Match[str]) -> str:
        if not (match[1].isalpha() and match[2].isalpha()):
            return f"{match[1]}-"
        if (glue := attested(match)) is None:
            glue = "" if votes[""] > votes["-"] and match[2][0].islower() else "-"
        return match[1] + glue

    return _BROKEN_WORD.sub(mended, html)


def _block(block: PdfBlock) -> str:
    if isinstance(block, PdfHeading):
        return f"<h{block.level}>{_inline(block.lines)}</h{block.level}>"
    if isinstance(block, PdfTable):
        return _table(block)
    if block.is_code:
        return f"<pre>{escape(''.join(_listing(block.lines)))}</pre>"
    return f"<p>{_inline(block.lines)}</p>"


def _list(items: list[Paragraph]) -> Iterator[str]:
    """An item's depth is given by where its marker is."""
    open_lists: list[tuple[float, str]] = []
    for item in items:
        line, number = item.lines[0], item.marker[:-1]
        tag, margin = "ol" if number else "ul", line.size / 2
        while open_lists and (
            line.left < open_lists[-1][0] - margin
            or (line.left < open_lists[-1][0] + margin and tag != open_lists[-1][1])
        ):
            yield f"</{open_lists.pop()[1]}>"
        if not open_lists or line.left > open_lists[-1][0] + margin:
            open_lists.append((line.left, tag))
            yield f"<{tag}>"
        yield f'<li value="{number}">{_inline(item.lines)}'
    yield from (f"</{tag}>" for _, tag in reversed(open_lists))


def _table(table: PdfTable) -> str:
    first = [line for cell in table.rows[0] for line in cell]
    has_header = all(line.is_bold for line in first) or not any(
        line.is_code or line.text[0].isdigit() or len(line.text) > _MAX_HEADER_LENGTH
        for line in first
    )
    rows = (
        "".join(f"<{'th' if has_header and not at else 'td'}>{_inline(cell)}" for cell in row)
        for at, row in enumerate(table.rows)
    )
    return f"<table><tr>{'<tr>'.join(rows)}</table>"


def _listing(lines: list[TextLine]) -> Iterator[str]:
    """With the spaces and the empty lines that its layout shows."""
    sample = max(lines[0].words, key=lambda word: (word.is_code, len(word.text)))
    pitch = max((sample.right - sample.left) / len(sample.text), sample.size / 3)
    margin = min(line.left for line in lines)
    for above, line in pairwise([lines[0], *lines]):
        if line is not above:
            yield "\n\n" if line.baseline - above.baseline > 1.9 * line.size else "\n"
        end = margin
        for word in line.words:
            # LaTeX spreads a listing's letters so far that PDFium sees spaces between them.
            gap = (word.left - end) / pitch
            spaces = 0 if word.is_attached else min(max(round(gap), gap > _MIN_SPACE), _MAX_SPACES)
            yield " " * spaces + word.text.replace(HYPHEN, "-")
            end = word.right


def _inline(lines: list[TextLine]) -> str:
    runs = groupby(_spaced(lines), lambda each: each[1])
    return "".join(_styled("".join([text for text, _ in run]), *style) for style, run in runs)


def _spaced(lines: list[TextLine]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each word, after its space, with its tag and its link."""
    last = HYPHEN
    for line in lines:
        for at, word in enumerate(line.words):
            is_attached = word.is_attached if at else is_wide(last) and is_wide(word.text[0])
            space = "" if is_attached or last == HYPHEN else " "
            yield space + word.text, (_tag(word, line), word.href)
            last = word.text[-1]


def _tag(word: Word, line: TextLine) -> str:
    if word.baseline < line.baseline - line.size / 5:
        return "sup"
    return "code" if word.is_code else "b" if word.is_bold else ""


def _styled(text: str, tag: str, href: str) -> str:
    space, html = " " * text.startswith(" "), escape(text.lstrip(), quote=False)
    html = f"<{tag}>{html}</{tag}>" if tag else html
    return space + (f'<a href="{escape(href)}">{html}</a>' if href else html)
