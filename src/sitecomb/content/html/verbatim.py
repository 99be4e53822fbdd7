"""Blocks whose text must stay exact: code with its language, and formulas as TeX."""

import re
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitecomb.content.html.blocks import Attributes, Box
from sitecomb.content.html.class_hints import Role, is_decoration, names, role_of

_NOT_CODE = names("-comment button script style svg template clipboard-copy")
_LINE_TAGS = names("div p li tr pre")
_LINE_CLASSES = names("line code-line token-line cm-line")

_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+|src-)([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,32}")
_NO_LANGUAGE = names("default none plaintext undefined auto")
# Parts of a highlighter, and the languages of prose.
_NOT_A_LANGUAGE = names("rouge wrapper container code block line lines en en-us de es fr ja ru zh")
_LANGUAGE_REACH = 8  # Ancestors to search. Sphinx needs 8 when a table holds the line numbers.


def code_of(element: LexborNode) -> str:
    pieces: list[str] = []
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
        elif tag and tag not in _NOT_CODE and _is_code(node, attributes := node.attributes):
            classes = (attributes.get("class") or "").split()
            is_line = tag in _LINE_TAGS or not _LINE_CLASSES.isdisjoint(classes)
            if is_line:
                pieces += ["\n"] * line_is_open
                line_is_open = ended_by_element = False
            stack.append((node, len(pieces) if is_line else None))
            node = node.first_child
            continue
        node = node.next
    # Editors keep indentation from collapsing with no-break spaces, which compilers reject.
    code = "".join(pieces).replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return code.strip("\n") if code.strip() else ""


def _is_code(node: LexborNode, attributes: Attributes) -> bool:
    role = role_of(attributes)
    return role is None or not (role is Role.HIDDEN or is_decoration(node, role))


def language_of(element: LexborNode, box: Box) -> str:
    """The language that a code block, the <code> inside it or a near ancestor names."""
    inner = [child.attributes for child in element.iter() if child.tag == "code"]
    outer = [ancestor.attributes for ancestor in islice(box.chain(), _LANGUAGE_REACH)]
    language = next(filter(None, map(_named_language, inner[:1] + outer)), "")
    return "" if language in _NO_LANGUAGE else language


def _named_language(attributes: Attributes) -> str:
    claims = [attributes.get("data-language"), attributes.get("data-lang")]
    claims += _LANGUAGE_CLASS.findall(attributes.get("class") or "")
    for name in claims:
        if name and _LANGUAGE_NAME.fullmatch(name) and name not in _NOT_A_LANGUAGE:
            return name.lower()
    return ""


_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*\})", re.S)
_INLINE_GROUPS = (1, 4)
_MAX_NESTING = 40  # Deeper MathML becomes plain text, since `_tex` recurses.
_LAYOUTS = {
    ("mfrac", 2): r"\frac{{{0}}}{{{1}}}",
    ("mroot", 2): r"\sqrt[{1}]{{{0}}}",
    ("msup", 2): "{0}^{{{1}}}",
    ("msub", 2): "{0}_{{{1}}}",
    ("msubsup", 3): "{0}_{{{1}}}^{{{2}}}",
    ("mover", 2): r"\overset{{{1}}}{{{0}}}",
    ("munder", 2): r"\underset{{{1}}}{{{0}}}",
    ("munderover", 3): "{0}_{{{1}}}^{{{2}}}",
}
# What goes before, between and after any number of children.
_SEQUENCES = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ", ", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}


class Formula(NamedTuple):
    tex: str
    display: bool
    """Set on a line of its own."""


def formula_of(node: LexborNode) -> Formula | None:
    """The formula in MathML, KaTeX or MathJax markup, or in the TeX source meant for them."""
    if node.tag == "script":
        return _formula(node.text(), "display" in node.attrs.sget("type"))
    if node.tag == "img":
        return _formula(node.attrs.sget("alt"), False)
    math = node if node.tag == "math" else node.css_first("math")
    if math is not None:
        source = math.css_first('annotation[encoding="application/x-tex"]')
        tex = source.text() if source else math.attrs.get("alttext") or _tex(math, _MAX_NESTING)
        display = math.attrs.get("display") == "block" or "-display" in node.attrs.sget("class")
        return _formula(tex, display)
    match = _DELIMITED.fullmatch(node.text(deep=False).strip())
    if match and match.lastindex:
        return _formula(match[match.lastindex], match.lastindex not in _INLINE_GROUPS)
    return None


def _formula(tex: str, display: bool) -> Formula | None:
    # On one line, nothing in a formula can be taken for the start of a list or a heading.
    tex = " ".join(re.sub(r"(?<!\\)%.*\n", "", tex + "\n" * ("\n" in tex)).split())
    return Formula(tex, display) if tex else None


def _tex(node: LexborNode, levels_left: int) -> str:
    tag = node.tag or ""
    if tag.startswith("annotation"):
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or levels_left == 0:
        text = re.sub(r"[{}%#&$_]", r"\\\g<0>", node.text().strip())
        return rf"\text{{{text}}}" if tag == "mtext" else text
    parts = [_tex(child, levels_left - 1) for child in children]
    if layout := _LAYOUTS.get((tag, len(parts))):
        return layout.format(*parts)
    before, between, after = _SEQUENCES.get(tag, ("", "", ""))
    return before + between.join(parts) + after
