"""Splits a tree into blocks of text, in one walk.

This is the hot loop of a crawl. It keeps its own stack, so a deep page needs no recursion.
"""

from collections.abc import Callable
from functools import cache, partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.blocks import (
    CODE,
    EMPHASIS,
    IMAGE,
    MATHS,
    PLAYER,
    STRONG,
    STRUCK,
    Attributes,
    Block,
    Box,
    Kind,
    Line,
    SegmentedPage,
    TextRun,
)
from sitecomb.content.html.class_hints import (
    Role,
    has_own_header,
    is_decoration,
    is_permalink,
    names,
    role_of,
    role_of_classes,
)
from sitecomb.content.html.code import code_of, language_of
from sitecomb.content.html.icons import is_wordless, name_of_icon
from sitecomb.content.html.images import PLAYER_TAGS, emoji_of, image_source, player_source
from sitecomb.content.html.inline import (
    CURRENCY_SIGNS,
    around_superscript,
    is_back_link,
    is_note_link,
    separator,
    shown_for_mask,
)
from sitecomb.content.html.maths import (
    TEX_ATTRIBUTES,
    Formula,
    formula_in_image,
    formula_of,
    formula_of_drawing,
    has_typesetter,
    with_raw_tex,
)
from sitecomb.content.html.nodes import one_line

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BOXES = names(
    """address article aside blockquote caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup legend li main menu nav noscript ol p search
    section summary table tbody td tfoot th thead tr ul"""
).union(_HEADINGS)
_SKIPPED = names(
    """-comment canvas datalist link meta noembed noframes rp rt select source style template
    textarea title"""
)
_STYLES = {
    **dict.fromkeys(("b", "strong", "dt", "summary"), STRONG),
    **dict.fromkeys(("i", "em", "var", "dfn"), EMPHASIS),
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
}
_BOILERPLATE_TAGS = names("nav header footer")
_MAX_BOILERPLATE_CHECKS = 40  # Each searches a whole subtree, and subtrees may nest.
# These, and elements with a role, are searched whole too. That is quadratic when they nest, so
# below _MAX_SEARCH_DEPTH they are read as plain text.
_READ_WHOLE = names("button code math mjx-container noscript sub sup")
_MAX_SEARCH_DEPTH = 128
_PLAIN_BOXES = _BOXES.difference(
    _HEADINGS, _STYLES, _BOILERPLATE_TAGS, ("noscript", "dialog", "main")
)
_TELLING_ATTRIBUTES = frozenset({"role", "data-cfemail", *TEX_ATTRIBUTES})
_ROLE_STYLES = {Role.TITLE: STRONG, Role.SIGNATURE: CODE}
_CELLS, _CELL_ROLES = names("td th"), ("cell", "gridcell")
_MAX_ICON_BLOCKS = 4
_SOFT_HYPHEN = "\xad"
# `node.tag` makes a new string each time, which every lookup must then hash and compare.
_TAGS = {
    node.tag_id: node.tag
    for node in map(LexborHTMLParser("").create_node, _BOXES | names("a br img span svg"))
}


def segment(tree: LexborHTMLParser, *, keep_boilerplate: bool = True) -> SegmentedPage:
    """`keep_boilerplate=False` skips the site's navigation, banner and footer."""
    body = tree.body
    segmenter = _Segmenter(tree, keep_boilerplate)
    if body is not None:
        segmenter.walk(body)
    return segmenter.page


class _Segmenter:
    """Walks the tree, and collects its text into runs, lines and blocks."""

    def __init__(self, tree: LexborHTMLParser, keep_boilerplate: bool) -> None:
        self.is_typeset = cache(partial(has_typesetter, tree))
        self.boilerplate_checks = 0 if keep_boilerplate else _MAX_BOILERPLATE_CHECKS
        attributes = tree.body.attributes if tree.body else {}
        self.box = Box("body", attributes, None, 0, 0, is_main=attributes.get("role") == "main")
        self.page = SegmentedPage([], [self.box])
        # The block being gathered: its finished lines, the runs of its last line, and the text
        # nodes of the last run, with their style and link.
        self.lines: list[Line] = []
        self.runs: Line = []
        self.texts: list[str] = []
        self.style = 0
        self.href = ""

    def walk(self, body: LexborNode) -> None:
        texts, runs, lines = self.texts, self.runs, self.lines
        blocks, boxes = self.page.blocks, self.page.boxes
        # Each open element, with the box, style and link to go back to at its end.
        stack: list[tuple[LexborNode, Box, int, str]] = []
        node = body.first_child
        while True:
            if node is None:
                if not stack:
                    break
                node, outer, style, href = stack.pop()
                if (box := self.box) is not outer:
                    if texts or runs or lines:
                        self.end_block()
                    if box.tag in _CELLS or "role" in box.attributes:
                        last = blocks[-1] if len(blocks) > box.start else None
                        if last is None or last.box.hidden or not last.text[:1].isalnum():
                            self.end_cell(node)
                    box.end, box.after, self.box = len(blocks), len(boxes), outer
                if href is not self.href or style != self.style:
                    if texts:
                        runs.append(TextRun("".join(texts), self.style, self.href))
                        texts.clear()
                    self.style, self.href = style, href
            elif (text := node.text_content) is not None:
                if texts or runs:
                    text = text.replace(_SOFT_HYPHEN, "")
                    if (first := text[:1]).isalnum() or first in CURRENCY_SIGNS:
                        self.keep_apart(node)
                    texts.append(text)
                elif not text.isspace() and (text := text.replace(_SOFT_HYPHEN, "")).strip():
                    texts.append(text)
            elif (tag := _TAGS.get(node.tag_id) or node.tag) and tag not in _SKIPPED:
                box, attributes = self.box, node.attributes
                if "style" in attributes or "hidden" in attributes:
                    role = role_of(attributes)
                else:
                    role = role_of_classes(attributes.get("class"))
                is_plain = role is None and _TELLING_ATTRIBUTES.isdisjoint(attributes)
                if len(stack) > _MAX_SEARCH_DEPTH:
                    if role is not Role.HIDDEN:
                        role, tag = None, "span" if tag in _READ_WHOLE else tag
                elif (not is_plain or tag == "svg") and self.add_drawing(node, tag, attributes):
                    node = node.next
                    continue
                outside = (node, box, self.style, self.href)
                child = node.first_child
                # Most elements take one of the first branches, which spare them `enter`.
                if is_plain and tag in _PLAIN_BOXES:
                    if texts or runs or lines:
                        self.end_block()
                    self.box = Box(
                        tag, attributes, box, len(boxes), len(blocks), box.hidden, box.heading
                    )
                    boxes.append(self.box)
                elif is_plain and tag in ("span", "a"):
                    if tag == "a" and not self.link(node, attributes):
                        child = None
                elif not self.enter(node, tag, attributes, role):
                    node = node.next
                    continue
                stack.append(outside)
                node = child
                continue
            node = node.next
        self.close_box()

    def enter(self, node: LexborNode, tag: str, attributes: Attributes, role: Role | None) -> bool:
        """Begin an element, and return whether its children still have to be read."""
        style = _STYLES.get(tag, 0)
        if "data-cfemail" in attributes and (text := shown_for_mask(node)):
            self.texts.append(text)
            return False
        if role is not None:
            if role is Role.MATHS and self.add_formula(formula_of(node)):
                return False
            if is_decoration(node, role):
                return False
            if role is Role.HIDDEN and tag not in _BOXES:
                return False
            style = _ROLE_STYLES.get(role, style)

        if tag in _BOXES:
            if tag == "noscript" and not self.box.hidden and not node.text().strip():
                return False
            if tag in _BOILERPLATE_TAGS and self.is_boilerplate(node, tag):
                self.end_block()
                return False
            hidden = role is Role.HIDDEN or tag == "noscript"
            self.open_box(tag, attributes, hidden or (tag == "dialog" and "open" not in attributes))
        elif handler := _HANDLERS.get(tag):
            if not handler(self, node, attributes):
                return False
        elif "-" in tag and not self.has_text() and _holds_elements(node):
            self.open_box(tag, attributes)  # A custom element that lays out others.
        if style and not self.style & CODE:
            self.restyle(self.style | style, self.href)
        return True

    def is_boilerplate(self, node: LexborNode, tag: str) -> bool:
        """Whether this is certainly not content. `landmarks` decides the doubtful cases."""
        if not self.boilerplate_checks:
            return False
        self.boilerplate_checks -= 1
        if tag == "header" and any(map(has_own_header, self.box.chain())):
            return False
        return node.css_first("h1, main, [role=main]") is None

    def open_box(self, tag: str, attributes: Attributes, hidden: bool = False) -> None:
        if self.texts or self.runs or self.lines:
            self.end_block()
        parent, page = self.box, self.page
        self.box = Box(
            tag,
            attributes,
            parent,
            len(page.boxes),
            len(page.blocks),
            hidden or parent.hidden,
            _HEADINGS.get(tag, parent.heading),
            tag == "main" or attributes.get("role") == "main",
        )
        page.boxes.append(self.box)

    def close_box(self) -> None:
        if self.texts or self.runs or self.lines:
            self.end_block()
        box = self.box
        box.end, box.after = len(self.page.blocks), len(self.page.boxes)
        self.box = box.parent or box

    def has_text(self) -> bool:
        return bool(self.texts or self.runs)

    def last_text(self) -> str:
        """The end of the line so far, if that is text."""
        if self.texts:
            return "".join(self.texts[-4:])
        return self.runs[-1].text if self.runs and not self.runs[-1].style & (IMAGE | MATHS) else ""

    def keep_apart(self, text_node: LexborNode) -> None:
        """Text that touches the text before it may be another word or number."""
        last = (self.texts[-1] if self.texts else self.runs[-1].text)[-1:]
        if (last.isalnum() or last in ".,:!?%)€") and not self.style & CODE:  # noqa: SIM102
            if (before := self.last_text()) and (between := separator(before, text_node)):
                self.texts.append(between)

    def end_cell(self, cell: LexborNode) -> None:
        """A cell that shows only an icon, perhaps with a sign or a note, gets the icon's name."""
        box, blocks = self.box, self.page.blocks
        if box.hidden or (box.tag not in _CELLS and box.get("role") not in _CELL_ROLES):
            return
        inside = blocks[box.start : box.start + _MAX_ICON_BLOCKS]
        shown = [block for block in inside if not block.box.hidden]
        if len(inside) == _MAX_ICON_BLOCKS or not all(map(is_wordless, shown)):
            return
        signs = [run for block in shown for line in block.lines for run in line if not run.src]
        text = " ".join(filter(None, (block.text for block in shown)))
        if (name := name_of_icon(cell)) and name != text:
            link = cell.css_first("a[href]:not([href^='#'])")
            line = [TextRun(name, 0, link.attrs.sget("href") if link else ""), TextRun(" "), *signs]
            for block in shown:  # They stay, since boxes count on their places.
                block.text, block.lines = "", []
            blocks.append(Block("paragraph", box, f"{name} {text}".strip(), 0, [line]))

    def restyle(self, style: int, href: str) -> None:
        if self.texts:
            self.end_run()
        self.style, self.href = style, href

    def end_run(self) -> None:
        if self.texts:
            self.runs.append(TextRun("".join(self.texts), self.style, self.href))
            self.texts.clear()

    def end_line(self) -> None:
        if self.texts:
            self.end_run()
        if self.runs:
            self.lines.append(self.runs.copy())
            self.runs.clear()

    def end_block(self) -> None:
        texts, runs = self.texts, self.runs
        if texts:
            runs.append(TextRun("".join(texts), self.style, self.href))
            texts.clear()
        if len(runs) == 1 and not self.lines:  # As most blocks are: a label, a link, a sentence.
            run = runs.pop()
            lines = [[run]]
            text = "" if run.src else one_line(run.text)
            link_length = len(text) if run.href else 0
        else:
            self.end_line()
            if not self.lines:
                return
            lines = self.lines.copy()
            self.lines.clear()
            text, link_length = _text_and_link_length(lines)
        kind: Kind = "heading" if text and self.box.heading else "paragraph"
        if "\\" in text or ("$" in text and text.count("$") > 1):
            self.add_with_raw_tex(kind, lines)
        else:
            self.page.blocks.append(Block(kind, self.box, text, link_length, lines))

    def add_with_raw_tex(self, kind: Kind, lines: list[Line]) -> None:
        for part in with_raw_tex(lines, self.is_typeset):
            if isinstance(part, Formula):
                self.page.blocks.append(Block("maths", self.box, part.tex))
            elif part:
                self.page.blocks.append(Block(kind, self.box, *_text_and_link_length(part), part))

    def add_block(self, kind: Kind, text: str, language: str = "") -> None:
        self.end_block()
        self.page.blocks.append(Block(kind, self.box, text, language=language))

    def add_formula(self, formula: Formula | None) -> bool:
        if formula is None:
            return False
        if formula.display:
            self.add_block("maths", formula.tex)
        else:
            self.end_run()
            self.runs.append(TextRun(formula.tex, self.style & ~CODE | MATHS, self.href))
        return True

    def add_drawing(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        """Whether there is no more to read in it, as it is a picture or its TeX has been added."""
        return self.add_formula(formula_of_drawing(node, attributes)) or tag == "svg"

    def add_mark(self, text: str, href: str) -> None:
        self.end_run()
        self.runs.append(TextRun(text, self.style, href))

    def add_picture(self, text: str, source: str, style: int, href: str) -> None:
        if source:
            self.end_run()
            self.runs.append(TextRun(text, self.style & ~CODE | style, href, source))

    # Handlers of particular tags. Each returns whether the children still have to be read.

    def link(self, node: LexborNode, attributes: Attributes) -> bool:
        href = attributes.get("href")
        if not href:
            return True
        if "#" in href:
            in_title = bool(self.box.heading) or self.box.tag == "dt"
            if is_permalink(node, attributes, in_title=in_title):
                return False
            if href == "#" or (self.box.heading and href.startswith("#")):
                return True  # A button for a script, or a heading that links to itself.
            if is_back_link(node):
                return False
            if self.style & CODE and "/cdn-cgi/l/email-protection" in href:
                return True
            if is_note_link(node, self.last_text()):
                self.add_mark(f"[{node.text().strip()}]", href)
                return False
        if self.texts:
            self.end_run()
        elif self.runs and self.runs[-1].href not in ("", href):
            self.runs.append(TextRun(" ", self.style))  # Only a style sheet keeps such links apart.
        self.href = href
        return True

    def image(self, node: LexborNode, attributes: Attributes) -> bool:
        if emoji := emoji_of(attributes):
            self.texts.append(emoji)
        elif not self.add_formula(formula_in_image(attributes)):
            alt = (attributes.get("alt") or "").replace(_SOFT_HYPHEN, "")
            self.add_picture(alt, image_source(node, attributes), IMAGE, self.href)
        return False

    def player(self, node: LexborNode, attributes: Attributes) -> bool:
        names = map(attributes.get, ("title", "aria-label", "videotitle", "playlabel"))
        kind = {"audio": "audio", "iframe": "embed", "embed": "embed"}.get(node.tag or "", "video")
        title = next(filter(None, names), kind)
        self.add_picture(title, player_source(node, attributes), IMAGE | PLAYER, "")
        return False

    def line_break(self, node: LexborNode, attributes: Attributes) -> bool:
        if self.has_text():
            self.end_line()
        elif not self.box.heading:
            self.end_block()  # Two breaks in a row separate paragraphs.
        return False

    def rule(self, node: LexborNode, attributes: Attributes) -> bool:
        self.add_block("rule", "")
        return False

    def script(self, node: LexborNode, attributes: Attributes) -> bool:
        if (attributes.get("type") or "").startswith("math/tex"):
            self.add_formula(formula_of(node))
        return False

    def maths(self, node: LexborNode, attributes: Attributes) -> bool:
        return not self.add_formula(formula_of(node))

    def preformatted(self, node: LexborNode, attributes: Attributes) -> bool:
        self.open_box("pre", attributes)
        code, is_diff = code_of(node.css_first("code > xmp") or node)
        if code:
            self.add_block("code", code, "diff" if is_diff else language_of(node, self.box))
        self.close_box()
        return False

    def code(self, node: LexborNode, attributes: Attributes) -> bool:
        """A <code> of several lines that stands alone is a block, though it lacks its <pre>."""
        if self.has_text() or self.style & CODE or "\n" not in code_of(node).text:
            return True
        following = node.next
        if following is not None and (following.text_content or "").strip():
            return True
        return self.preformatted(node, attributes)

    def button(self, node: LexborNode, attributes: Attributes) -> bool:
        if node.text().strip().lower() in ("copy", "copy code", "copy to clipboard"):
            return False
        if not self.has_text():
            self.open_box("button", attributes)
        return True

    def checkbox(self, node: LexborNode, attributes: Attributes) -> bool:
        is_task = attributes.get("type") == "checkbox" and "disabled" in attributes
        if is_task and not self.has_text():
            self.texts.append("☑ " if "checked" in attributes else "☐ ")
        return False

    def superscript(self, node: LexborNode, attributes: Attributes) -> bool:
        opening, closing = around_superscript(self.last_text(), node)
        if not closing:
            self.texts += filter(None, [opening])
            return True
        links = node.css("a[href]")
        for link in links if len(links) > 1 else ():
            self.add_mark(f"[{link.text().strip()}]", link.attrs.sget("href"))
        if len(links) < 2:
            href = links[0].attrs.sget("href") if links else self.href
            self.add_mark(f"{opening}{node.text().strip()}{closing}", href)
        return False

    def subscript(self, node: LexborNode, attributes: Attributes) -> bool:
        if self.last_text()[-1:].isdigit() and node.text()[:1].isdigit():
            self.texts.append("_")
        return True


_HANDLERS: dict[str, Callable[[_Segmenter, LexborNode, Attributes], bool]] = {
    "a": _Segmenter.link,
    "br": _Segmenter.line_break,
    "amp-img": _Segmenter.image,
    "button": _Segmenter.button,
    "code": _Segmenter.code,
    "hr": _Segmenter.rule,
    "img": _Segmenter.image,
    "input": _Segmenter.checkbox,
    "script": _Segmenter.script,
    "sub": _Segmenter.subscript,
    "sup": _Segmenter.superscript,
    "svg": lambda *_: False,  # One that is too deep to be searched for a formula.
    **dict.fromkeys(PLAYER_TAGS, _Segmenter.player),
    **dict.fromkeys(("math", "mjx-container"), _Segmenter.maths),
    **dict.fromkeys(("pre", "listing", "xmp", "plaintext"), _Segmenter.preformatted),
}


def _text_and_link_length(lines: list[Line]) -> tuple[str, int]:
    texts = []
    link_length = 0
    for line in lines:
        pieces = []
        for run in line:
            if not run.src:
                pieces.append(run.text)
                if run.href:
                    link_length += len(one_line(run.text))
        if text := one_line("".join(pieces)):
            texts.append(text)
    text = "\n".join(texts)
    return text, min(link_length, len(text))


def _holds_elements(node: LexborNode) -> bool:
    return any(child.tag in _BOXES or "-" in (child.tag or "")[1:] for child in node.iter())
