"""What elements are for, by the class names that page generators and highlighters give them."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sitecomb.content.html.blocks import Attributes, Box


def names(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


class Role(Enum):
    """What a known class name or attribute says that an element is."""

    DECORATION = auto()
    """Never text: copy buttons, icon fonts, a formula's second rendering."""
    LINE_NUMBERS = auto()
    HIDDEN = auto()
    MATHS = auto()
    TITLE = auto()
    """The title of an admonition or a tab."""
    SIGNATURE = auto()


_CLASSES = {
    Role.LINE_NUMBERS: """
        lineno linenos linenodiv ln lnt line-number line-numbers-rows line-numbers-wrapper
        linenumber react-syntax-highlighter-line-number hljs-ln-numbers gutter rouge-gutter blob-num
        crayon-nums CodeMirror-gutters CodeMirror-linenumber cm-gutters code-line-number
        """,
    Role.DECORATION: """
        copybtn copybutton copy-button copy-btn btn-copy copy-code copy-code-button code-copy
        btn-clipboard md-clipboard clipboard-button copy-to-clipboard-button
        material-icons material-icons-outlined material-symbols-outlined material-symbols-rounded
        MathJax_Preview MathJax MathJax_Display MathJax_SVG MathJax_CHTML mw-editsection
        tabbed-moved viewcode-link viewcode-back sd-hide-link-text
        """,
    Role.HIDDEN: """
        sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only a-offscreen
        show-for-sr is-sr-only u-visually-hidden govuk-visually-hidden v-visible-sr
        """,
    Role.MATHS: "math arithmatex katex katex-display mwe-math-element",
    Role.TITLE: """
        admonition-title markdown-alert-title callout-title sidebar-title topic-title tabbed-label
        rubric
        """,
    Role.SIGNATURE: "sig-object",
}
_ROLES = {name: role for role, listing in _CLASSES.items() for name in names(listing)}
_KNOWN_CLASSES = frozenset(_ROLES)

_NUMBERS = re.compile(r"(?:\d++[.:]?(?!\d)|[\s|])*+")
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_PANE = re.compile(r"(?:\b|_)tab(?:s|bed)?(?:\b|_|pan|item|content)|accordion|collaps|faq", re.I)
_ADMONITIONS = names(
    """admonition theme-admonition markdown-alert callout admonitionblock starlight-aside
    custom-block notecard note tip warning caution important"""
)
_PERMALINK_CLASS = re.compile(r"headerlink|permalink|anchor|hash-link")
_PERMALINK_WORDS = re.compile(r"permalink|permanent link|(direct )?link( to|$)|anchor$", re.I)
_PERMALINK_MARKS = " \t\n\xa0\u200b\ufe0e\ufe0f¶#§🔗⚓∞\uf0c1"


def role_of(attributes: Attributes) -> Role | None:
    role = role_of_classes(attributes.get("class"))
    if role is None and ("hidden" in attributes or "style" in attributes):
        return Role.HIDDEN if _is_hidden(attributes) else None
    return role


@lru_cache(maxsize=4096)
def role_of_classes(classes: str | None) -> Role | None:
    if not classes or _KNOWN_CLASSES.isdisjoint(classes.split()):
        return None
    return next(filter(None, map(_ROLES.get, classes.split())))


def _is_hidden(attributes: Attributes) -> bool:
    if "hidden" not in attributes and not _HIDING_STYLE.search(attributes["style"] or ""):
        return False
    # A closed tab or accordion is one click away, and React streams content in as `S:n`.
    return not (
        attributes.get("role") in ("tabpanel", "region")
        or attributes.get("hidden") == "until-found"
        or _PANE.search(attributes.get("class") or "")
        or (attributes.get("id") or "").startswith("S:")
    )


def is_decoration(node: LexborNode, role: Role) -> bool:
    """Whether to skip an element. The same class names also occur on wrappers of the code."""
    if role is Role.LINE_NUMBERS:
        # Grids have gutters too, and those hold more than numbers.
        return bool(_NUMBERS.fullmatch(node.text())) and node.css_first("img") is None
    # MathJax 3 puts its only rendering in the class that MathJax 2 gave to its second.
    is_named = role is Role.DECORATION and node.tag != "mjx-container"
    return is_named and (node.tag != "div" or node.css_first("pre") is None)


def has_own_header(box: Box) -> bool:
    """A <header> in such a box belongs to that box. Any other is the site's banner."""
    return box.tag in ("article", "section") or box.is_main


def is_admonition(box: Box) -> bool:
    return box.tag in ("div", "aside", "section") and not _ADMONITIONS.isdisjoint(
        box.get("class").split()
    )


def is_permalink(link: LexborNode, attributes: Attributes, *, in_title: bool) -> bool:
    """Whether a link to a fragment is only the mark that a generator puts beside a title."""
    is_named = bool(_PERMALINK_CLASS.search(attributes.get("class") or ""))
    if not (is_named or in_title):
        return False
    text = link.text().strip()
    words = text.strip(_PERMALINK_MARKS)
    return bool(is_named and _PERMALINK_WORDS.match(words)) if words else bool(text)
