"""Formulas as TeX: from MathML, KaTeX, MathJax, or the source that they would be given."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*\})", re.S)
_INLINE_GROUPS = (1, 4)
_MAX_NESTING = 40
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
    """The formula that an element stands for, if it does."""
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


def _tex(node: LexborNode, room: int) -> str:
    tag = node.tag or ""
    if tag.startswith("annotation"):
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or room == 0:
        text = re.sub(r"[{}%#&$_]", r"\\\g<0>", node.text().strip())
        return rf"\text{{{text}}}" if tag == "mtext" else text
    parts = [_tex(child, room - 1) for child in children]
    if layout := _LAYOUTS.get((tag, len(parts))):
        return layout.format(*parts)
    before, between, after = _SEQUENCES.get(tag, ("", "", ""))
    return before + between.join(parts) + after
