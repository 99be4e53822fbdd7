"""The exact text of a code block, and its language, out of a highlighter's markup."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitecomb.content.html.blocks import Attributes, Box
from sitecomb.content.html.class_hints import Role, is_decoration, names, role_of
from sitecomb.content.html.inline import is_tooltip, unmasked
from sitecomb.content.html.nodes import ancestors_of, class_of, words_in

_NOT_CODE = names("-comment button script style svg template clipboard-copy")
_LINE_TAGS = names("div p li tr pre")
_LINE_CLASSES = names("line code-line token-line cm-line ec-line highlight-line")
_OWN_LINE = re.compile(r"display:\s*(?:block|flex|table-row)")
# What Twoslash shows between the lines: types, errors and completions.
_HINT_CLASS = re.compile(r"twoslash-(?:\w+-line|popup|completion-list)|popper__popper")
_SIGNS = {
    **dict.fromkeys(names("add added addition ins insert inserted insertion plus"), "+"),
    **dict.fromkeys(names("remove removed removal del delete deleted deletion minus"), "-"),
}
_DIFF_ATTRIBUTES = ("data-diff", "data-diff-type", "data-line-type", "data-line-diff")

_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+|src-)([\w+#.-]+)"
)
_LANGUAGE_ATTRIBUTES = ("data-language", "data-lang", "data-tagsearch-lang", "data-code-language")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,32}")
_NO_LANGUAGE = names("default none plaintext undefined auto")
# Parts of a highlighter, and the languages of prose.
_NOT_A_LANGUAGE = names("rouge wrapper container code block line lines en en-us de es fr ja ru zh")
LANGUAGES = names(
    """bash bat c c# c++ clojure cmd console cpp cs csharp css dart diff docker dockerfile elixir go
    golang graphql groovy haskell hcl html http ini java javascript js json jsonc jsx julia kotlin
    less lua makefile markdown md mdx mermaid nginx objective-c perl php plaintext powershell py
    python r ruby rust scala scss sh shell sql svelte swift text toml ts tsx txt typescript vue xml
    yaml yml zsh"""
)
"""Names that are taken for a language with nothing else to say so."""
_LANGUAGE_REACH = 8  # Ancestors to search. Sphinx needs 8 when a table holds the line numbers.


class Code(NamedTuple):
    """The text of a code block."""

    text: str
    is_diff: bool = False
    """Its lines were marked as added or removed by their style, and now start with + or -."""


def code_of(element: LexborNode) -> Code:
    pieces: list[str] = []
    signs: dict[int, str] = {}  # By the index of a line's first piece.
    has_newlines = "\n" in element.text().strip()
    # Highlighters end a line with a newline, with an element of its own, or with both.
    line_is_open = ended_by_element = False
    # Each open element; for a line, with the number of pieces that came before it.
    stack: list[tuple[LexborNode, int | None]] = []
    node = element.first_child
    while True:
        if node is None:
            if not stack:
                break
            node, line_start = stack.pop()
            if line_start is not None and (line_is_open or line_start == len(pieces)):
                pieces.append("\n")
                line_is_open, ended_by_element = False, True
        elif (text := node.text_content) is not None or (tag := node.tag) == "br":
            text = "\n" if text is None else text
            pieces.append(text.removeprefix("\n") if ended_by_element else text)
            line_is_open, ended_by_element = not text.endswith("\n"), False
        elif "data-cfemail" in (attributes := node.attributes):
            pieces.append(unmasked(node))
            line_is_open, ended_by_element = True, False
        elif tag and tag not in _NOT_CODE and _is_code(node, attributes):
            is_line = tag in _LINE_TAGS or _is_line(node, attributes, has_newlines)
            if tag == "div" and _is_in_span(node):  # A token that a pop-up hangs on.
                is_line = False
            if tag in ("ins", "del") and not line_is_open and _ends_its_line(node):
                signs[len(pieces)] = _SIGNS[tag]
            if is_line:
                pieces += ["\n"] * line_is_open
                line_is_open = ended_by_element = False
            if (is_line or tag == "td") and (sign := _sign_of(attributes)):
                signs[len(pieces)] = sign
            stack.append((node, len(pieces) if is_line else None))
            node = node.first_child
            continue
        node = node.next
    diff = _as_diff(pieces, signs) if signs else None
    # Editors keep indentation from collapsing with no-break spaces, which compilers reject.
    code = (diff or "".join(pieces)).replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return Code(code.strip("\n") if code.strip() else "", diff is not None)


def _is_code(node: LexborNode, attributes: Attributes) -> bool:
    if role := role_of(attributes):
        return not (role is Role.HIDDEN or is_decoration(node, role))
    classes, style = attributes.get("class") or "", attributes.get("style") or ""
    is_uncopied = "aria-hidden" in attributes or "select-none" in classes or "user-select" in style
    if is_uncopied and node.text().strip().isdigit():  # A line's number.
        return False
    if "role" in attributes or _may_be_hint(classes):
        return not (_HINT_CLASS.search(classes) or is_tooltip(node))
    return True


@lru_cache(maxsize=1024)
def _may_be_hint(classes: str) -> bool:
    return bool(re.search("twoslash|tooltip|popup|popover|popper|hover", classes, re.I))


def _is_line(node: LexborNode, attributes: Attributes, has_newlines: bool) -> bool:
    classes = (attributes.get("class") or "").split()
    if "data-line" in attributes or not _LINE_CLASSES.isdisjoint(classes):
        return True
    if has_newlines:
        return False
    # With no newline in the block, whatever a style sheet may stack is a line.
    parent = node.parent
    around = parent.attributes if parent is not None and parent.tag == "code" else {}
    return (
        "grid" in f"{around.get('style')} {around.get('class')}"
        or bool(_OWN_LINE.search(attributes.get("style") or ""))
        or any(name == "block" or words_in(name)[-1:] in (("line",), ("row",)) for name in classes)
    )


def _is_in_span(node: LexborNode) -> bool:
    outer = next((each for each in ancestors_of(node, 3) if each.tag != "div"), None)
    return (
        outer is not None
        and outer.tag == "span"
        and _LINE_CLASSES.isdisjoint(class_of(node).split())
    )


def _ends_its_line(node: LexborNode) -> bool:
    return node.next is None or node.next.tag == "br" or node.next.text().startswith("\n")


def _sign_of(line: Attributes) -> str:
    """+ or - for a line that is styled as added or removed."""
    stated = " ".join(filter(None, map(line.get, ("class", *_DIFF_ATTRIBUTES))))
    return stated if stated in ("+", "-") else _sign_in(stated)


@lru_cache(maxsize=256)
def _sign_in(stated: str) -> str:
    last = stated[-2:].strip()
    return last if last in ("+", "-") else next(filter(None, map(_SIGNS.get, words_in(stated))), "")


def _as_diff(pieces: list[str], signs: dict[int, str]) -> str | None:
    """The lines as a unified diff, unless they have their signs in the text already."""
    marked, number = {}, 0
    for at, piece in enumerate(pieces):
        if at in signs:
            marked[number] = signs[at]
        number += piece.count("\n")
    lines = "".join(pieces).split("\n")
    if all(lines[number].startswith(sign) for number, sign in marked.items()):
        return None
    return "\n".join(marked.get(at, " " if line else "") + line for at, line in enumerate(lines))


def language_of(element: LexborNode, box: Box) -> str:
    """The language that a code block, the <code> inside it or a near ancestor names."""
    inner = [code.attributes] if (code := element.css_first("code")) else []
    outer = [ancestor.attributes for ancestor in islice(box.chain(), _LANGUAGE_REACH)]
    language = next(filter(None, map(named_language, inner + outer)), "")
    if not language:  # As in <pre class="python"> and <pre lang="python">.
        bare = (f"{each.get('class')} {each.get('lang')}".split() for each in inner + outer[:1])
        known = (name for listed in bare for name in listed if name in LANGUAGES and len(name) > 2)
        language = next(known, "")
    return "" if language in _NO_LANGUAGE else language


def named_language(attributes: Attributes) -> str:
    claims = list(map(attributes.get, _LANGUAGE_ATTRIBUTES))
    claims += _LANGUAGE_CLASS.findall(attributes.get("class") or "")
    for name in claims:
        if name and _LANGUAGE_NAME.fullmatch(name) and name not in _NOT_A_LANGUAGE:
            return name.lower()
    return ""
