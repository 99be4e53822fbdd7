"""A line as markdown, escaped so that prose stays prose."""

import re
import string
import unicodedata

from sitecomb.content.blocks import CODE, EMPHASIS, IMAGE, MATHS, STRONG, STRUCK, Line, Run
from sitecomb.content.writers.spans import EMPHASES, LINK, Span, nest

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
        _run(part) if isinstance(part, Run) else write_line(part.runs, applied | part.style)
        for part in parts
    ]
    written: list[str] = []
    for at, (part, text) in enumerate(zip(parts, texts, strict=True)):
        if isinstance(part, Span) and text.strip():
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


def _run(run: Run) -> str:
    if run.style & IMAGE:
        return f"![{escape(run.text)}]({_destination(run.src)})"
    if run.style & MATHS:
        return f"${run.text}$"
    if run.style & CODE and run.text != " ":
        ticks = backticks_around(run.text, 1)
        padding = " " if len(ticks) > 1 else ""
        return _wrap(ticks + padding, run.text, padding + ticks)
    return escape(run.text)


def _link(text: str, url: str) -> str:
    return _wrap("[", text, f"]({_destination(url)})")


def _wrap(opening: str, text: str, closing: str) -> str:
    """Put markup round the words, and leave the spaces at their edges outside it."""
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
