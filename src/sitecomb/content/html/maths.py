"""Formulas as TeX: from MathML, from a typesetter's drawing, and from raw TeX in the text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.blocks import CODE, IMAGE, MATHS, Attributes, Line, TextRun
from sitecomb.content.html.nodes import children_of, class_of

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
_FUNCTIONS = ("sin", "cos", "tan", "log", "ln", "exp", "lim", "max", "min", "det")
_ACCENTS = {"¯": "bar", "‾": "bar", "^": "hat", "ˆ": "hat", "~": "tilde", "→": "vec", "˙": "dot"}
_SYMBOLS = str.maketrans(
    {"−": "-", "∑": r"\sum ", "∏": r"\prod ", "∫": r"\int "}
    | dict.fromkeys("\u2061\u2062\u2063", "")  # Operators that are not shown.
)
# MathJax's SVG draws a superscript before the subscript.
_DRAWN_ORDER = {"msubsup": (0, 2, 1)}
_CODE_POINT = re.compile(r"(?!D[89A-F]..$)1?[\dA-F]{2,4}")

TEX_ATTRIBUTES = ("data-formula", "data-tex", "data-latex", "data-math", "data-equation")
_TEX_COMMAND = re.compile(r"(?<![\w:])\\[a-z]{2,}(?:[{_^ ]|$)|\\[a-z]{2,}[{_^]")
_LOOKS_LIKE_TEX = re.compile(r"\\[a-zA-Z]{2}|[_^][{\\]|\w\^\w|(?<![^\W\d_])[a-zA-Z]_\w\b")
_EQUATION = re.compile(r"\w\)? [=<>+] \S|^[f-z]$", re.I)
_FORMULA_IMAGE = re.compile(r"(?:^|[\s_-])(?:latex|tex|math|formula|equation|eqn?)(?:[\s_-]|$)")
_FORMULA_SERVICE = re.compile(r"(?:codecogs\.com/[\w.]+\?|[?&](?:latex|tex|math)=)([^&]+)")
_RAW_TEX = re.compile(
    r"""\\\((?P<inline>.{1,2000}?)\\\)
    | \\\[(?P<display>.{1,4000}?)\\\]
    | (?<!\$)\$\$(?P<dollars>[^$]{1,4000})\$\$(?!\$)
    | (?P<environment>\\begin\{(?P<name>(?:equation|align|gather|eqnarray|multline)\*?)\}
        .{1,4000}?\\end\{(?P=name)\})
    | (?<![$\\a-zA-Z\d])\$(?P<dollar>(?!\s)[^$\0]{1,500})(?<![\s\\])\$(?![$a-zA-Z\d{])
    """,
    re.S | re.X,
)
_TYPESETTER = re.compile(rb"mathjax|katex", re.I)
_LINE_BREAK = "\0"  # The parser leaves none in the text.


class Formula(NamedTuple):
    tex: str
    display: bool
    """Set on a line of its own."""


def formula_of(node: LexborNode) -> Formula | None:
    """The formula in MathML, KaTeX or MathJax markup, or in the TeX source meant for them."""
    if node.tag == "script":
        return _formula(node.text(), "display" in node.attrs.sget("type"))
    if node.tag == "img":
        return _undelimited(node.attrs.sget("alt"))
    math = node if node.tag == "math" else node.css_first("math")
    if math is not None:
        source = math.css_first('annotation[encoding="application/x-tex"]')
        tex = source.text() if source else math.attrs.get("alttext") or _tex(math, _MAX_NESTING)
        display = math.attrs.get("display") == "block" or "-display" in node.attrs.sget("class")
        return _formula(tex, display)
    display = node.attrs.get("display") in ("true", "block") or "display" in class_of(node)
    if (drawing := node.css_first("[data-mml-node=math], mjx-math[data-latex]")) is not None:
        return _formula(drawing.attrs.get("data-latex") or _tex(drawing, _MAX_NESTING), display)
    text = node.text(deep=False).strip()
    if _DELIMITED.fullmatch(text):
        formula, number = _undelimited(text), node.css_first(".eqno")  # Sphinx's, such as (1).
        if formula and number and (tag := re.match(r"\(([\w.]+)\)", number.text())):
            return formula._replace(tex=rf"{formula.tex} \tag{{{tag[1]}}}")
        return formula
    picture = node.css_first("svg, img")
    if picture is not None and not text and not node.css_matches("p, div, li, h2, h3"):
        return _undelimited(
            node.attrs.get("aria-label") or _label_of(picture, picture.attributes), display
        )
    return None


def formula_in_image(image: Attributes) -> Formula | None:
    """For an <img> with nothing around it to say that it is a formula."""
    alt, source, classes = image.get("alt") or "", image.get("src") or "", image.get("class") or ""
    if "?" in source and (service := _FORMULA_SERVICE.search(source)):
        return _undelimited(alt or unquote(service[1]))
    if "\\" in alt and _TEX_COMMAND.search(alt):
        return _undelimited(alt, "display" in classes)
    if classes and (len(alt) == 1 or "=" in alt or "^" in alt) and _FORMULA_IMAGE.search(classes):
        return _undelimited(alt, "display" in classes)
    return None


def _label_of(picture: LexborNode, attributes: Attributes) -> str:
    if label := attributes.get("alt") or attributes.get("aria-label"):
        return label
    first = next(picture.iter(), None)
    return first.text() if first is not None and first.tag in ("title", "desc") else ""


def formula_of_drawing(node: LexborNode, attributes: Attributes) -> Formula | None:
    """For a drawing that has its TeX in an attribute or a title."""
    is_marked = attributes.get("role") == "math" or not attributes.keys().isdisjoint(TEX_ATTRIBUTES)
    if not (is_marked or (node.tag == "svg" and _label_of(node, attributes))):
        return None
    if node.tag == "g" or (node.tag or "").startswith("mjx-") or node.css_matches("input, li"):
        return None  # MathJax notes the TeX of each part, and `formula_of` reads the whole.
    is_block = node.tag in ("div", "section", "p", "figure") or "display" in class_of(node)
    tex = next(filter(None, map(attributes.get, TEX_ATTRIBUTES)), "")
    if tex not in ("", "true"):
        # A calculator has its formula in such an attribute too, and shows the result.
        is_drawn = node.css_matches("svg, img, .katex, math") or _LOOKS_LIKE_TEX.search(tex)
        return _undelimited(tex, is_block) if is_drawn else None
    if node.tag == "svg" and attributes.get("role") != "math":
        label = _label_of(node, attributes)
        is_tex = _TEX_COMMAND.search(label) or ("=" in label and _LOOKS_LIKE_TEX.search(label))
        is_typeset = "MathJax" in (attributes.get("aria-labelledby") or "")
        return _undelimited(label) if is_tex or is_typeset else None
    return formula_of(node)


def has_typesetter(tree: LexborHTMLParser) -> bool:
    return bool(_TYPESETTER.search(tree.raw_html))


def with_raw_tex(
    lines: list[Line], is_typeset: Callable[[], bool]
) -> Iterator[list[Line] | Formula]:
    """A paragraph with its inline TeX as runs of their own, and split at each displayed formula.

    Where the page loads no typesetter, only what looks like TeX is taken for it.
    """
    done: list[Line] = [[]]
    for run in _across_line_breaks(lines):
        end = 0
        for match in () if run.style & (CODE | MATHS | IMAGE) else _RAW_TEX.finditer(run.text):
            kind = match.lastgroup or ""
            tex = match[kind].replace(_LINE_BREAK, "\n")
            is_equation = kind in ("inline", "display") and _EQUATION.search(tex)
            is_tex = (
                is_equation
                or _LOOKS_LIKE_TEX.search(tex)
                or (re.search(r"[a-zA-Z=+]", tex) and not _is_money(match) and is_typeset())
            )
            if is_tex and (formula := _formula(tex, kind not in ("inline", "dollar"))):
                _add_text(done, run, run.text[end : match.start()])
                end = match.end()
                if formula.display:
                    yield from (list(filter(None, done)), formula)
                    done = [[]]
                else:
                    done[-1].append(TextRun(formula.tex, run.style | MATHS, run.href))
        if run.src or run.style & MATHS:
            done[-1].append(run)
        else:
            _add_text(done, run, run.text[end:])
    yield list(filter(None, done))


def _is_money(match: re.Match[str]) -> bool:
    """As in `$5/10$`, or in `$$ for a snack and $$ for a meal`."""
    text = match["dollar"] or match["dollars"] or ""
    return bool(re.search(r"[a-z]{3} [a-z]|[a-z] [a-z]{3}", text)) or text[:1] in ("-", "–", "/")


def _across_line_breaks(lines: list[Line]) -> Line:
    """The runs of all the lines. A blog puts a <br> at each newline, even inside a formula."""
    runs: Line = []
    for line in lines:
        runs += [TextRun(_LINE_BREAK), *line] if runs else line
    joined: Line = []
    for is_plain, alike in groupby(runs, lambda run: not (run.style or run.href)):
        group = list(alike)
        joined += [TextRun("".join(run.text for run in group))] if is_plain else group
    return joined


def _add_text(lines: list[Line], like: TextRun, text: str) -> None:
    for at, piece in enumerate(text.split(_LINE_BREAK)):
        if at:
            lines.append([])
        if piece.strip() or (piece and lines[-1]):
            lines[-1].append(TextRun(piece, like.style, like.href))


def _undelimited(tex: str, display: bool = False) -> Formula | None:
    match = _DELIMITED.fullmatch(tex.strip())
    if match and match.lastindex:
        return _formula(match[match.lastindex], match.lastindex not in _INLINE_GROUPS)
    return _formula(tex, display)


def _formula(tex: str, display: bool) -> Formula | None:
    # On one line, nothing in a formula can be taken for the start of a list or a heading.
    tex = " ".join(re.sub(r"(?<!\\)%.*\n", "", tex + "\n" * ("\n" in tex)).split())
    return Formula(tex, display) if tex else None


def _tex(node: LexborNode, levels_left: int) -> str:
    """From MathML, or from MathJax's SVG, whose groups are named for MathML's elements."""
    tag = node.attrs.get("data-mml-node") or node.tag or ""
    if tag.startswith("annotation"):
        return ""
    is_drawn = node.tag == "g"
    children = _drawn_parts(node, tag) if is_drawn else children_of(node)
    if not children or levels_left == 0:
        text = _drawn_text(node) if is_drawn else node.text().strip()
        text = re.sub(r"[{}%#&$_]", r"\\\g<0>", text)
        if tag == "mtext":
            return rf"\text{{{text}}}"
        return f"\\{text} " if text in _FUNCTIONS else text.translate(_SYMBOLS)
    parts = [_tex(child, levels_left - 1) for child in children]
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag == "munder" and parts[0].strip("\\ ") in ("sum", "prod", "lim", "max", "min"):
        tag = "msub"
    if layout := _LAYOUTS.get((tag, len(parts))):
        return layout.format(*map(str.strip, parts))
    before, between, after = _SEQUENCES.get(tag, ("", "", ""))
    return before + between.join(parts) + after


def _drawn_parts(group: LexborNode, tag: str) -> list[LexborNode]:
    parts = [child for child in children_of(group) if child.css_matches("[data-mml-node]")]
    if tag in ("msqrt", "mroot"):
        return [part for part in parts if _drawn_text(part) != "√"]
    order = _DRAWN_ORDER.get(tag, ())
    return [parts[at] for at in order] if len(order) == len(parts) else parts


def _drawn_text(group: LexborNode) -> str:
    """Each glyph names its code point. NFKC turns italic letters into plain ones."""
    codes = (glyph.attrs.sget("data-c") for glyph in group.css("[data-c]"))
    glyphs = "".join(chr(int(code, 16)) for code in codes if _CODE_POINT.fullmatch(code))
    return "".join(unicodedata.normalize("NFKC", c) if c.isalnum() else c for c in glyphs) or (
        group.text()
    )
