"""Edits that leave each code block as a plain <pre>: no table or stack of lines, and no badge."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.class_hints import names
from sitecomb.content.html.code import named_language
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
    ":is(div, table, figure, ol, p):is([class*=code i], [class*=highlight], [class*=lang],"
    " [class*=terminal], [class*=mono], .hljs, .shiki, .fragment, .cm-content, .view-lines,"
    " .ace_text-layer, .crayon-pre, [style*=white-space])"
)
_CODE_WORDS = names(
    """code codeblock codebox sourcecode codehilite highlight highlighter syntaxhighlighter terminal
    hljs shiki fragment cm lines ace crayon"""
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
_PROSE = "h1, h2, h3, h4, h5, h6, img, iframe, ins, script, input, select, ul, dl, blockquote, th"
_NUMBER = re.compile(r"\s*\d*\.?\s*")
_NUMBER_CELL = re.compile(r"num|line|gutter|\bln|blob", re.I)
_SOURCE_NEWLINE = re.compile(r"[ \t]*\n[ \t\n]*")

_LANGUAGES = names(
    """bash bat c c# c++ clojure cmd console cpp cs csharp css dart diff docker dockerfile elixir go
    golang graphql groovy haskell hcl html http ini java javascript js json jsonc jsx julia kotlin
    less lua makefile markdown md mdx nginx objective-c perl php plaintext powershell py python r
    ruby rust scala scss sh shell sql svelte swift text toml ts tsx txt typescript vue xml yaml yml
    zsh"""
)
_BADGE_TAGS = ("span", "div", "header", "figcaption", "small")
_BADGE_REACH = 4  # Wrappers between a block and its toolbar.
_MAX_TOOLBAR_LENGTH = 60


def rebuild_code(tree: LexborHTMLParser) -> None:
    for box in reversed(find(tree, _CANDIDATES)):  # The innermost first.
        if box.parent is not None and _may_be_code(box):
            _rebuild(box)
    for pre in find(tree, "pre"):
        _absorb_badge(pre)


def _may_be_code(box: LexborNode) -> bool:
    attributes = box.attributes
    classes = attributes.get("class") or ""
    if not (_is_named_code(box) or _is_styled_as_code(box)) and _CODE_WORDS.isdisjoint(
        words_in(classes)
    ):
        return False
    pre = box.css_first("pre")
    if pre is not None and not _is_line(pre):
        return False
    return not any(outer.tag in ("pre", "code") for outer in ancestors_of(box, _BADGE_REACH))


def _is_named_code(box: LexborNode) -> bool:
    classes = class_of(box)
    return bool(_CODE_BOX.search(classes)) or named_language({"class": classes}) in _LANGUAGES


def _is_styled_as_code(box: LexborNode) -> bool:
    look = f"{class_of(box)} {box.attrs.sget('style')}"
    return bool(_MONOSPACE.search(look) and _KEEPS_SPACES.search(look))


def _is_line(node: LexborNode) -> bool:
    # `line number1` and `ace_line_group` are lines, and `line-number` and `line-clamp-2` are not.
    return "data-line" in node.attrs or any(
        "line" in (words := words_in(name)) and (words[0] != "line" or len(words) == 1)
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
    for line in box.css(_LINES):
        if line.mem_id == box.mem_id or not _is_line(line) or _NUMBER.fullmatch(line.text()):
            continue
        for stack in ancestors_of(line, 2):  # An editor may wrap each line, with its number.
            lines = children_of(stack)
            if (
                len(lines) > 1
                or stack.mem_id == box.mem_id
                or (stack.parent and not element_after(stack))
            ):
                is_all_lines = 2 * sum(each.css_matches(_LINES) for each in lines) > len(lines)
                is_code = is_all_lines and stack.css_first(f"{_PROSE}, p") is None
                return stack if is_code and not stack.text(deep=False).strip() else None
        break
    return None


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
                node.replace_with(_SOURCE_NEWLINE.sub("", text))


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
    if node.tag == "table":
        node.replace_with(pre, move=True)
    else:
        node.insert_child(pre, move=True)


def _absorb_badge(pre: LexborNode) -> None:
    """A language's name, shown on a block's frame, becomes the language of the block."""
    code = pre.last_child
    inside = [code] if code is not None and code.tag in ("code", "div") and code.prev else []
    for node in (*inside, pre, *ancestors_of(pre, _BADGE_REACH)):
        before, after = element_before(node), element_after(node)
        for toolbar in filter(None, (before, after)):
            if toolbar.tag not in (*_BADGE_TAGS, "button"):
                return  # This is the article, and no longer the frame.
            if (badge := _badge_in(toolbar, is_in_pre=node is code)) is not None:
                if not any(map(named_language, (n.attributes for n in (pre, *pre.css("code"))))):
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
            if text in _LANGUAGES and not (is_in_pre and toolbar.tag == "span"):
                return node
    return None
