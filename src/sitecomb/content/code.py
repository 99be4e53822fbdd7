"""The exact text of a code block, and its language."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from sitecomb.content.blocks import Attributes, Box
from sitecomb.content.habits import purpose_of

_NOT_CODE = frozenset({"button", "script", "style", "svg", "template", "clipboard-copy"})
_LINE_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
_LINE_CLASSES = frozenset({"line", "code-line", "token-line", "cm-line"})
_GUTTER_CLASSES = frozenset({"ln", "gutter"})  # Too common a name to trust outside code.

_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+|src-)([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,32}")
_NO_LANGUAGE = frozenset({"default", "none", "plaintext", "undefined", "auto"})
_NOT_A_LANGUAGE = frozenset({"rouge", "wrapper", "container", "code", "block", "line", "lines"})
_LANGUAGE_REACH = 6  # Sphinx names it five boxes up when there are line numbers.


def code_of(element: LexborNode) -> str:
    pieces: list[str] = []
    line_is_open = False
    # A line that an element ended may be ended again by a newline that no reader sees.
    ended_by_element = False
    stack: list[tuple[LexborNode, bool]] = []
    node = element.first_child
    while node is not None or stack:
        if node is None:
            node, is_line = stack.pop()
            if is_line and not ended_by_element and pieces:
                if line_is_open:
                    pieces.append("\n")
                line_is_open, ended_by_element = False, line_is_open
        elif (tag := node.tag) in ("-text", "br"):
            text = node.text_content or "\n"
            pieces.append(text.removeprefix("\n") if ended_by_element else text)
            line_is_open, ended_by_element = not text.endswith("\n"), False
        elif node.is_element_node and tag not in _NOT_CODE:
            attributes = node.attributes
            classes = (attributes.get("class") or "").split()
            if purpose_of(attributes) is None and _GUTTER_CLASSES.isdisjoint(classes):
                is_line = tag in _LINE_TAGS or not _LINE_CLASSES.isdisjoint(classes)
                if is_line and line_is_open:
                    pieces.append("\n")
                    line_is_open = False
                if is_line and ended_by_element and node.first_child is None:
                    pieces.append("\n")
                stack.append((node, is_line))
                node = node.first_child
                continue
        node = node.next
    # Editors keep indentation from collapsing with no-break spaces, which no compiler takes.
    code = "".join(pieces).replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return code.strip("\n") if code.strip() else ""


def language_of(element: LexborNode, box: Box) -> str:
    """The language that a code block, the <code> inside it or a near ancestor names."""
    inner = [child.attributes for child in element.iter() if child.tag == "code"]
    near = islice(box.chain(), _LANGUAGE_REACH)
    # On <body>, `lang-en` is the language of the prose.
    outer = [ancestor.attributes for ancestor in near if ancestor.tag != "body"]
    language = next(filter(None, map(_named_language, inner[:1] + outer)), "")
    return "" if language in _NO_LANGUAGE else language


def _named_language(attributes: Attributes) -> str:
    names = [attributes.get("data-language"), attributes.get("data-lang")]
    names += _LANGUAGE_CLASS.findall(attributes.get("class") or "")
    for name in names:
        if name and _LANGUAGE_NAME.fullmatch(name) and name not in _NOT_A_LANGUAGE:
            return name.lower()
    return ""
