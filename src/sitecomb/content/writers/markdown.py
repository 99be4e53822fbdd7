"""An outline as GitHub-flavoured markdown, escaped so that prose is never read as markup."""

import re
import string
import unicodedata
from collections.abc import Iterator

from sitecomb.content.html.blocks import (
    CODE,
    EMPHASIS,
    IMAGE,
    MATHS,
    PLAYER,
    STRONG,
    STRUCK,
    Block,
    Box,
    Line,
    TextRun,
)
from sitecomb.content.writers.outline import BlockGroup, Part, TableGroup, blocks_in, items_of
from sitecomb.content.writers.spans import EMPHASES, LINK, StyleSpan, nest, tidy
from sitecomb.core.resolver import Resolver

_CLOSING_HASHES = re.compile(r"(?<!\S)#+$")
# Only these may begin on the line after a paragraph; any other list needs a blank line first.
_INTERRUPTING = ("- ", "1. ")
_MAX_REPEATED_CELL_LENGTH = 200  # A longer cell is written once, or rowspan would multiply it.


class MarkdownWriter:
    """Writes the parts of an outline as markdown."""

    def __init__(self, resolver: Resolver, links: bool) -> None:
        self._resolver = resolver
        self._links = links

    def write(self, parts: list[Part]) -> str:
        return "\n\n".join(self._chunks(parts))

    def _chunks(self, parts: list[Part]) -> list[str]:
        return [text for _, text in self.write_each(parts)]

    def write_each(self, parts: list[Part]) -> Iterator[tuple[Part, str]]:
        """Each block, list, quote and table that has any markdown, with that markdown."""
        previous_list = None
        for part in _flattened(parts):
            this_list = None
            if isinstance(part, Block):
                text = self._block(part)
            elif isinstance(part, TableGroup):
                text = self._table(part)
            elif part.shape == "list":
                # Two lists in a row would be read as one, unless their markers differ.
                is_ordered = part.box.tag == "ol"
                this_list = (is_ordered, previous_list == (is_ordered, False))
                text = self._list(part, other_marker=this_list[1])
            else:
                quoted = self.write(part.parts)
                text = quoted and "\n".join(f"> {x}" if x else ">" for x in quoted.split("\n"))
            if text:
                previous_list = this_list
                yield part, text

    def _block(self, block: Block) -> str:
        if block.kind == "paragraph":
            return "  \n".join(map(escape_start, self._lines(block)))
        if block.kind == "heading":
            title = _CLOSING_HASHES.sub(r"\\\g<0>", " ".join(self._lines(block, STRONG)))
            return f"{'#' * block.box.heading} {title}"
        if block.kind == "code":
            fence = backticks_around(block.text, 3)
            return f"{fence}{block.language}\n{block.text}\n{fence}"
        if block.kind == "maths":
            # TeX ignores empty braces, and they keep `- x` from being a list.
            guard = "" if escape_start(block.text) == block.text else "{}"
            return f"$$\n{guard}{block.text}\n$$"
        return "___" if block.box.tag == "li" else "---"

    def _lines(self, block: Block, applied: int = 0) -> list[str]:
        if len(block.lines) == 1 and len(block.lines[0]) == 1:
            run = block.lines[0][0]
            if not (run.style & ~applied or run.href):  # Plain text, normalised already.
                return [_prose(block.text)] if block.text else []
        tidied = [tidy(line, self._resolver, self._links) for line in block.lines]
        return [write_line(runs, applied) for runs in tidied if runs]

    def _list(self, group: BlockGroup, *, other_marker: bool) -> str:
        bullet, dot = ("+", ")") if other_marker else ("-", ".")
        items = []
        is_loose = False
        for number, parts in items_of(group):
            chunks = self._chunks(parts)
            if not chunks:
                continue
            if len(chunks) == 2 and chunks[1].startswith(_INTERRUPTING) and _is_prose(parts[0]):
                chunks = ["\n".join(chunks)]
            is_loose |= len(chunks) > 1
            marker = f"{bullet} " if number is None else f"{number}{dot} "
            items.append(marker + _indented(_as_task("\n\n".join(chunks)), len(marker)))
        return ("\n\n" if is_loose else "\n").join(items)

    def _table(self, table: TableGroup) -> str:
        texts: dict[Box | None, str] = {box: self._cell(cell) for box, cell in table.cells.items()}
        rows = []
        for slots in table.rows():
            # Markdown has no spans. A cell is repeated down its rows, so that each stands alone.
            row = [
                "" if at and slots[at - 1] is cell else texts.get(cell, "")
                for at, cell in enumerate(slots)
            ]
            rows.append(row)
            for cell, text in zip(slots, row, strict=True):
                if len(text) > _MAX_REPEATED_CELL_LENGTH:
                    texts[cell] = ""
        width = len(rows[0])
        header = rows.pop(0) if table.has_header() else [""] * width
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *rows))

    def _cell(self, cell: BlockGroup) -> str:
        lines = []
        for block in blocks_in(cell):
            if block.kind == "maths":
                lines.append(f"${block.text}$")
            else:
                lines += self._lines(block, STRONG if cell.box.tag == "th" else 0)
        return "<br>".join(lines).replace("|", "\\|")


def _flattened(parts: list[Part]) -> Iterator[Part]:
    """Markdown has no definition lists: a term is a bold paragraph, and its definition follows."""
    for part in parts:
        if isinstance(part, BlockGroup) and part.shape not in ("list", "quote"):
            yield from _flattened(part.parts)
        else:
            yield part


def _is_prose(part: Part) -> bool:
    return isinstance(part, Block) and part.kind == "paragraph"


def _as_task(item: str) -> str:
    box = {"☑ ": "[x] ", "☐ ": "[ ] "}.get(item[:2])
    return box + item[2:] if box else item


def _indented(text: str, width: int) -> str:
    return re.sub(r"\n(?=[^\n])", "\n" + " " * width, text) if "\n" in text else text


_DELIMITERS = {STRONG: "**", EMPHASIS: "*", STRUCK: "~~"}
# Only what a parser could take for markup: snake_case, 2 < 3 and R&D are safe as they are.
_MARKUP = re.compile(
    r"[\\`*\[\]~_<&](?:(?<![_<&])|(?<=<)(?! )|(?<=&)(?=#?\w*(?:;|\Z))"
    r"|(?<=_)(?:(?<![^\W_]_)|(?![^\W_])))"
)
_BLOCK_START = re.compile(
    r"\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+](?: |$)|=+$|[-|: ]+$|\$\$)"
)
_UNSAFE_IN_URL = re.compile(r"[\x00-\x20\x7f<>|`()\\&](?:(?<!&)|(?=#?\w+;))")
# It has only brackets that pair, and does not end in the punctuation of its sentence.
_IN_URL = r"[^\s<>()\[\]`\\|\x00-\x1f\u2018-\u201f\u3000-\u303f\uff00-\uffef]"
_BARE_URL = re.compile(
    rf"((?:(?<![a-zA-Z])(?:https?|ftp)://|(?<![^\s(])www\.)(?=\w)"
    rf"(?:{_IN_URL}|\({_IN_URL}*+\)|\[{_IN_URL}*+\])+(?<![?!.,:;*_~'\"]))"
)
_BACKTICKS = re.compile(r"`+")


def write_line(runs: Line, applied: int = 0) -> str:
    """Runs as markdown, leaving out the styles that are `applied` already."""
    if len(runs) == 1:
        pending = runs[0].style & ~applied & (EMPHASES | LINK)
        if not pending:
            return _run(runs[0])
        if pending == LINK and runs[0].text != " ":
            return _link(_run(runs[0]), runs[0].href)
    parts = list(nest(runs, applied))
    texts = [
        _run(part) if isinstance(part, TextRun) else write_line(part.runs, applied | part.style)
        for part in parts
    ]
    written: list[str] = []
    for at, (part, text) in enumerate(zip(parts, texts, strict=True)):
        if isinstance(part, StyleSpan) and text.strip():
            if part.style == LINK:
                text = _link(text, part.runs[0].href)
            else:
                before = written[-1][-1:] if written else ""
                after = texts[at + 1][:1] if at + 1 < len(texts) else ""
                if _can_emphasise(before, text, after, nested=bool(applied & EMPHASES)):
                    text = _wrap(_DELIMITERS[part.style], text, _DELIMITERS[part.style])
                else:
                    text = write_line(part.runs, applied | EMPHASES)
        if written:
            if text.startswith("[") and written[-1].endswith("!"):
                written[-1] = written[-1][:-1] + "\\!"  # Or the link would be an image.
            elif text.startswith("`") and written[-1].endswith("`"):
                text = " " + text  # Two code spans cannot touch.
        written.append(text)
    return "".join(written)


def escape(text: str) -> str:
    return _MARKUP.sub(_backslashed, text)


def escape_start(line: str) -> str:
    """Keep a line of prose from opening a heading, a list, a quote or a table."""
    match = _BLOCK_START.match(line)
    return f"{line[: match.end()]}\\{line[match.end() :]}" if match else line


def backticks_around(code: str, at_least: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(code)), default=0)
    return "`" * max(at_least, longest + 1)


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _run(run: TextRun) -> str:
    if run.style & IMAGE:
        return f"{'' if run.style & PLAYER else '!'}[{escape(run.text)}]({_destination(run.src)})"
    if run.style & MATHS:
        return f"${run.text}$"
    if run.style & CODE and run.text != " ":
        ticks = backticks_around(run.text, 1)
        padding = " " if len(ticks) > 1 else ""
        return _wrap(ticks + padding, run.text, padding + ticks)
    return escape(run.text) if run.href else _prose(run.text)


def _prose(text: str) -> str:
    """GitHub makes a link of a bare URL with any backslash in it, so such a URL is marked."""
    escaped = escape(text)
    if len(escaped) == len(text) or not ("://" in text or "www." in text):
        return escaped
    pieces = _BARE_URL.split(text)
    for at in range(1, len(pieces), 2):
        url, after = pieces[at], pieces[at + 1].partition(" ")[0]
        if escape(url + after) != url + after:
            pieces[at] = _link(escape(url), f"http://{url}") if url[0] == "w" else f"<{url}>"
    pieces[::2] = map(escape, pieces[::2])
    return "".join(pieces)


def _link(text: str, url: str) -> str:
    return _wrap("[", text, f"]({_destination(url)})")


def _wrap(opening: str, text: str, closing: str) -> str:
    """Put markup around the words, and leave the spaces at their edges outside it."""
    before = " " if text[0] == " " else ""
    after = " " if text[-1] == " " else ""
    return f"{before}{opening}{text.strip(' ')}{closing}{after}"


def _can_emphasise(before: str, text: str, after: str, *, nested: bool) -> bool:
    """Whether a parser would see the delimiters, by CommonMark's rules of flanking.

    Where it would not, as in `**Note:**text`, plain words are better than stray asterisks.
    """
    for outside, inside in ((before, text[0]), (after, text[-1])):
        if inside == " " or outside in ("", " "):
            continue
        if nested or outside in "*~":
            return False
        if not inside.isalnum() and not _is_punctuation(outside):
            return False
    return True


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character).startswith("P")


def _destination(url: str) -> str:
    return _UNSAFE_IN_URL.sub(_safe_in_url, url)


def _safe_in_url(match: re.Match[str]) -> str:
    return f"\\{match[0]}" if match[0] in "()\\&" else f"%{ord(match[0]):02X}"
