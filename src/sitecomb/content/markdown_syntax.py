"""Just enough of markdown's syntax to divide it: fences, blocks and headings."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"(?:[\s>]|[-+*] |\d+[.)] )*+(`{3,}+(?!.*`)|~{3,}|\$\$$)")
_HEADING = re.compile(r"(#{1,6})\s")
_UNDERLINED = re.compile(r"[^\n]+\n(?:(={3,})|-{3,})\s*")
_CLOSING_HASHES = re.compile(r"\s#+$")
_LINK_TARGET = re.compile(r"\]\((?:\\.|[^()\s])*+\)")
# An escaped character, code, or the marks of a link, an image or emphasis.
_INLINE = re.compile(r"\\([^\w\s]|_)|(?<!`)(`++)(.+?)\2|!?\[(?=[^\[\]]*\]\()|\]\([^()\s]*\)|\*+")


def fence_opened_by(line: str) -> str:
    """The backticks, tildes or dollars with which a line opens code or a formula, if it does."""
    return opening[1] if (opening := _FENCE.match(line)) else ""


def closes_fence(line: str, fence: str) -> bool:
    mark = line.strip(" \t>")
    return mark.startswith(fence) and not mark.strip(fence[0])


def heading_level(block: str) -> int:
    """Zero for any other block."""
    if hashes := _HEADING.match(block):
        return len(hashes[1])
    underlined = _UNDERLINED.fullmatch(block)
    return 0 if not underlined else 1 if underlined[1] else 2


def heading_text(heading: str) -> str:
    """Its words, without markup."""
    line = _CLOSING_HASHES.sub("", heading.partition("\n")[0].strip())
    line = line[hashes.end() :] if (hashes := _HEADING.match(line)) else line
    return _INLINE.sub(lambda mark: mark[1] or mark[3] or "", line).strip()


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown)


def split_blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    """Split at blank lines and headings, outside fences. Yields (text, whether it has a fence)."""
    lines: list[str] = []
    fence, is_fenced = "", False
    for line in markdown.splitlines():
        if fence:
            fence = "" if closes_fence(line, fence) else fence
        elif fence := fence_opened_by(line):
            if len(lines) == 1 and _HEADING.match(lines[0]):
                yield lines.pop(), False
            is_fenced = True
        elif not line.strip() or _HEADING.match(line) or (lines and _HEADING.match(lines[0])):
            if lines:
                yield "\n".join(lines), is_fenced
            lines, is_fenced = [], False
        if fence or line.strip():
            lines.append(line)
    if lines:
        yield "\n".join(lines), is_fenced
