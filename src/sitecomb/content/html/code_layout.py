"""Edits that leave each code block as a plain <pre>: no table or stack of lines, and no badge."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.class_hints import names
from sitecomb.content.html.code import LANGUAGES, named_language
from sitecomb.content.html.nodes import (
    ancestors_of,
    children_of,
    class_of,
    element_after,
    element_before,
    find,
    remove,
    words_in,
)

_CANDIDATES = (
    ":is(div, p, figure, table, ol):is([class*=code i], [class*=highlight], [class*=language-],"
    " [class*=whitespace-pre], [style*=white-space], [style*=monospace], .terminal,"
    " .snippet, .diff-table, .hljs, .shiki, .fragment,"
    " .cm-content, .view-lines, .ace_text-layer, .crayon-pre)"
)
_CODE_WORDS = names(
    """code codeblock codebox sourcecode codehilite highlight highlighter syntaxhighlighter terminal
    snippet diff hljs shiki fragment cm lines ace crayon"""
)
# A box of this name is code even if nothing in it is named as a line.
_CODE_BOX = re.compile(
    r"(?:^|\s)(?:(?:w3-|source-?)?code(?:[-_]*(?:block|box|sample|snippet|example|body|content))?"
    r"|hljs|terminal)(?:\s|$)",
    re.I,
)
_MONOSPACE = re.compile(r"mono|courier|consolas|menlo|monaco", re.I)
_KEEPS_SPACES = re.compile(r"white-space:\s*(?:pre(?!-line)|break-spaces)|whitespace-pre(?!-line)")
_LINES = (
    ":is(div, span, li, pre, code):is(.line, [data-line], [class*=-line], [class*=_line],"
    " [class*=Line])"
)
_NOT_A_LINE = names("number numbers has with no multi command container")
_PROSE = "h1, h2, h3, h4, h5, h6, img, iframe, ins, script, input, select, ul, dl, blockquote, th"
_NUMBER = re.compile(r"\s*\d*\.?\s*")
_NUMBER_CELL = re.compile(r"num|line|gutter|\bln|blob", re.I)
_MAX_LINE_DEPTH = 3
_SOURCE_NEWLINE = re.compile(r"[ \t]*\n[ \t\n]*")

_BADGE_TAGS = ("span", "div", "header", "figcaption", "small")
_BADGE_REACH = 5  # Wrappers between a block and its toolbar.
_MAX_TOOLBAR_LENGTH = 60


def rebuild_code(tree: LexborHTMLParser) -> None:
    for box in reversed(find(tree, _CANDIDATES)):  # The innermost first.
        if box.parent is not None and _may_be_code(box):
            _rebuild(box)
    for pre in tree.tags("pre"):
        _absorb_badge(pre)


def _may_be_code(box: LexborNode) -> bool:
    attributes = box.attributes
    classes = attributes.get("class") or ""
    if not (_is_named_code(box) or _is_styled_as_code(box)) and _CODE_WORDS.isdisjoint(
        words_in(classes)
    ):
        return False
    if _is_line(box):
        return False
    pre = box.css_first("pre")
    if pre is not None and "CodeMirror-line" not in class_of(pre):
        return False
    return not any(outer.tag in ("pre", "code") for outer in ancestors_of(box, _BADGE_REACH))


def _is_named_code(box: LexborNode) -> bool:
    classes = class_of(box)
    return bool(_CODE_BOX.search(classes)) or named_language({"class": classes}) in LANGUAGES


def _is_styled_as_code(box: LexborNode) -> bool:
    look = f"{class_of(box)} {box.attrs.sget('style')}"
    is_indented = "monospace" in look and "\xa0\xa0" in box.text()
    return bool(_MONOSPACE.search(look) and _KEEPS_SPACES.search(look)) or is_indented


def _is_line(node: LexborNode) -> bool:
    # `line number1` and `ace_line_group` are lines, and `line-number` and `line-clamp-2` are not.
    return "data-line" in node.attrs or any(
        "line" in (words := words_in(name))
        and (words[0] != "line" or len(words) == 1)
        and _NOT_A_LINE.isdisjoint(words)
        for name in class_of(node).split()
    )


def _rebuild(box: LexborNode) -> None:
    table = box.css_first("table")
    if table is not None and _has_a_row_for_each_line(table):
        for row in table.css("tr"):
            for cell in children_of(row)[:-1]:
                remove(cell)
        for part in table.css("table, tbody, tr"):
            _drop_blanks(part)
        _make_pre(table)
    elif (stack := _stack_of_lines(box)) is not None:
        _drop_blanks(stack)
        for line in children_of(stack):
            line.attrs["data-line"] = ""
        _make_pre(stack)
    elif _is_plain_listing(box):
        if not _KEEPS_SPACES.search(f"{class_of(box)} {box.attrs.sget('style')}"):
            _ignore_source_newlines(box)
        _make_pre(box)


def _has_a_row_for_each_line(table: LexborNode) -> bool:
    rows = [children_of(row) for row in table.css("tr")]
    return (
        bool(rows)
        and table.css_first(f"{_PROSE}, td table, td div + div") is None
        and all(
            cells
            and all(_NUMBER.fullmatch(cell.text()) for cell in cells[:-1])
            and (_NUMBER_CELL.search(class_of(cells[0])) or "data-line-number" in cells[0].attrs)
            for cells in rows
        )
    )


def _stack_of_lines(box: LexborNode) -> LexborNode | None:
    """The element whose children are the lines. A gutter has lines too, but only of numbers."""
    lines = [line for line in box.css(_LINES) if _is_line(line)]
    written = [line for line in lines if not _NUMBER.fullmatch(line.text())]
    if not written:
        return None
    # An editor may wrap each line together with its number.
    around_last = {outer.mem_id for outer in ancestors_of(written[-1], _MAX_LINE_DEPTH)}
    around_first = ancestors_of(written[0], _MAX_LINE_DEPTH)
    stack = next((outer for outer in around_first if outer.mem_id in around_last), None)
    if stack is None or stack.text(deep=False).strip() or stack.css_matches(f"{_PROSE}, p"):
        return None
    children = children_of(stack)
    return stack if 2 * sum(each.css_matches(_LINES) for each in children) > len(children) else None


def _is_plain_listing(box: LexborNode) -> bool:
    """Several lines of bare text, or of bare <div>s, in a box that is named or styled as code."""
    is_styled = _is_styled_as_code(box)
    if box.tag not in ("div", "p") or not (is_styled or _is_named_code(box)):
        return False
    if box.css_first(f"{_PROSE}, a[href]:not([data-cfemail]), table") is not None:
        return False
    if any(child.css_matches("p, div[class]") for child in children_of(box)):
        return False
    has_lines = "\n" in box.text().strip() or box.css_matches("br") or len(box.css("div")) > 2
    return is_styled or has_lines


def _ignore_source_newlines(box: LexborNode) -> None:
    """Where <br> or <div> ends the lines, a newline is only the layout of the HTML."""
    if box.css_matches("br") or len(box.css("div")) > 1:
        for node in list(box.traverse(include_text=True)):
            if "\n" in (text := node.text_content or ""):
                if kept := _SOURCE_NEWLINE.sub("", text):
                    node.insert_before(kept)
                remove(node)


def _drop_blanks(node: LexborNode) -> None:
    for child in list(node.iter(include_text=True)):
        if child.is_text_node:
            remove(child)


def _make_pre(node: LexborNode) -> None:
    pre = node.parser.create_node("pre")
    if language := named_language(node.attributes):
        pre.attrs["data-language"] = language
    for child in list(node.iter(include_text=True)):
        pre.insert_child(child, move=True)
    if node.tag in ("table", "ol"):
        node.replace_with(pre, move=True)
    else:
        node.insert_child(pre, move=True)


def _absorb_badge(pre: LexborNode) -> None:
    """A language's name, shown on a block's frame, becomes the language of the block."""
    code = pre.css_first("code") or pre
    is_in_pre = True
    for node in (code, *ancestors_of(code, _BADGE_REACH)):
        is_in_pre &= node.tag != "pre"
        for toolbar in filter(None, (element_before(node), element_after(node))):
            if toolbar.tag not in (*_BADGE_TAGS, "button"):
                return  # This is the article, and no longer the frame.
            if (badge := _badge_in(toolbar, is_in_pre=is_in_pre)) is not None:
                if not (named_language(pre.attributes) or named_language(code.attributes)):
                    pre.attrs["data-language"] = badge.text().strip()
                remove(badge)
                return


def _badge_in(toolbar: LexborNode, *, is_in_pre: bool) -> LexborNode | None:
    if len(toolbar.text(strip=True)) > _MAX_TOOLBAR_LENGTH or toolbar.css_matches(
        "pre, code, p, a, label, [role=tab], h1, h2, h3, h4, h5, h6"
    ):
        return None
    for node in toolbar.traverse(include_text=True):
        text = (node.text_content or "").strip().lower()
        if text and (holder := node.parent) is not None and holder.tag in _BADGE_TAGS:
            is_named = not {"lang", "language"}.isdisjoint(words_in(class_of(holder)))
            # Inside a <pre>, any other <span> is a token, such as the command `python`.
            if is_named and " " not in text:
                return node
            if text in LANGUAGES and not (is_in_pre and toolbar.tag == "span"):
                return node
    return None
