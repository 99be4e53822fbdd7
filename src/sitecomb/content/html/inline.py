"""Inline markup that only a style sheet or a script makes readable.

That is raised text, elements that touch, tooltips, and the addresses that Cloudflare masks.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.class_hints import names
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

CURRENCY_SIGNS = "$€£¥₹₽₩₺"

# Elements that touch.

_MAX_WRAPPERS = 6
_FIELDS = names("span a time data small label button output slot")
_STACKED = re.compile(r"(?:^|\s)(?:d-)?(?:block|flex)(?:\s|$)|display:\s*(?:block|flex)")
_SPACED = re.compile(r"(?:^|\s)(?:flex-col(?:umn)?|grid|gap-\S+|space-[xy]-\S+)(?:\s|$)")
_EDITOR_CLASS = re.compile(r"$|[csT]\d+\b|Mso|\w*TextRun|font\d|Apple-")
_RAISED = re.compile(r"\bsup(?:er(?:script)?)?\b")
_CENTS = names("cent cents decimal decimals fraction fractional pence penny minor")
_WHOLE_NUMBER = re.compile(rf"([{CURRENCY_SIGNS}] ?)?(?<![\d.,])\d+(?:([.,])\d{{3}})*$")
_TWO_DIGITS = re.compile(r"\d\d(?!\d|[.,]\d)")
_FIRST_SPACELESS_SCRIPT = "\u0e00"  # Thai. Chinese and Japanese come later.


def separator(before: str, text_node: LexborNode) -> str:
    """What belongs between a text and the one that it touches: a space, a point, or nothing."""
    right = text_node
    for _ in range(_MAX_WRAPPERS):
        if (left := _shown_before(right)) is not None or right.parent is None:
            break
        right = right.parent
    if left is None or right.tag in ("sup", "sub") or left.tag == "sub":
        return ""
    after = text_node.text_content or ""
    looks = [_look_of(left), _look_of(right)]
    if any(map(_STACKED.search, looks)) and not _are_cents(before, right):
        return " "
    if before[-1].isdigit() and after[0].isdigit():
        return _between_digits(before, left, right)
    if left.tag not in _FIELDS or right.tag not in _FIELDS:
        return ""
    if len(left.text()) < 2 or len(right.text()) < 2:  # A drop cap, or letters that move.
        return ""
    if right.parent is not None and _SPACED.search(class_of(right.parent)):
        return " "
    last, first = before[-1], after[0]
    if max(last, first) >= _FIRST_SPACELESS_SCRIPT and first not in CURRENCY_SIGNS:
        return ""
    if last in ".,:" and first.isdigit():
        return "" if before[-2:-1].isdigit() else " "
    if first.islower():
        roles = {class_of(left), class_of(right)}
        is_two_fields = len(roles) == 2 and not any(map(_EDITOR_CLASS.match, roles))
        return " " if is_two_fields and not _in_paragraph(right) else ""
    return "" if last.isupper() and first.isalnum() and _is_split(left, right) else " "


def _shown_before(node: LexborNode) -> LexborNode | None:
    sibling = node.prev
    while sibling is not None and sibling.is_comment_node:
        sibling = sibling.prev
    return sibling


def _look_of(node: LexborNode) -> str:
    return f"{class_of(node)} {node.attrs.sget('style')}" if node.is_element_node else ""


def _between_digits(before: str, left: LexborNode, right: LexborNode) -> str:
    if _are_cents(before, right):
        return decimal_point(before)
    if _RAISED.search(_look_of(right)):
        return "^"
    if left.is_text_node or right.is_text_node:
        other = right if left.is_text_node else left
        is_field = other.tag == "sup" or (other.tag in _FIELDS and other.attrs.get("class"))
        return " " if is_field or other.tag == "time" else ""
    is_counter = class_of(left)[:3] == class_of(right)[:3] and len(left.text() + right.text()) == 2
    return "" if is_counter or _is_split(left, right) else " "


def _is_split(left: LexborNode, right: LexborNode) -> bool:
    """Word processors cut a paragraph into styled pieces anywhere, even inside a word."""
    return _in_paragraph(right) and all(
        node.tag != "time" and _EDITOR_CLASS.match(class_of(node)) for node in (left, right)
    )


def _in_paragraph(node: LexborNode) -> bool:
    return any(outer.tag in ("p", "h1", "h2", "h3") for outer in ancestors_of(node, 3))


def _are_cents(before: str, node: LexborNode) -> bool:
    if not node.is_element_node or not _TWO_DIGITS.match(node.text().strip()):
        return False
    whole = _WHOLE_NUMBER.search(before[-24:])
    if whole is None:
        return False
    if not _CENTS.isdisjoint(words_in(class_of(node))):
        return True
    is_raised = node.tag in ("sup", "small") or re.search(r"align|sup", _look_of(node))
    following = node.text().strip()[2:] or (node.next.text() if node.next else "")
    is_money = whole[1] or following.strip()[:1] in tuple(CURRENCY_SIGNS)
    return bool(is_raised and is_money)


def decimal_point(before: str) -> str:
    """A comma if the number has points between its thousands."""
    return "," if re.search(r"\.\d{3}$", before) else "."


# Raised text.

_NOTE_CLASS = re.compile(r"foot-?note|\b(?:fn|ref|cite|citation)|note-?ref|reference", re.I)
_NOTE_LINK = re.compile(r"footnote|noteref|fnref")
_NOTE_MARK = re.compile(r"\d{1,3}(?: ?[,–-] ?\d{1,3})*|[a-z]|[ivx]+")
_EXPONENT = re.compile(r"[-−+]?\d+(?:[.,]\d+)?[-−+]?|[-−]?[nkxi]")
_SUM = re.compile(r"[\d(nkxi][\w.()]*(?: ?[-−+*/] ?[\w.()]+)+")


def around_superscript(before: str, sup: LexborNode) -> tuple[str, str]:
    """Markdown has no superscripts, and 10<sup>6</sup> must not come out as 106."""
    text, last = sup.text().strip(), before[-1:]
    if _NOTE_MARK.fullmatch(text) and _is_note(sup):
        return "[", "]"
    if not text or not last.strip():
        is_isotope = sup.next is not None and sup.next.text()[:1].isalpha()
        is_note = text.isdigit() and len(text) < 3 and not last and not is_isotope
        return ("[", "]") if is_note else ("", "")
    if last.isdigit() and _are_cents(before, sup):
        return decimal_point(before), ""
    if sup.next is not None and sup.next.text()[:1] in ("/", "⁄") and last.isdigit():
        return " ", ""  # The fraction of 1 1/2.
    if last in '.,;:!?"”’»。，' and text[0].isdigit():
        is_price = re.search(rf"[{CURRENCY_SIGNS}] ?[\d.,]+$", before) and len(text) == 2
        return ("", "") if is_price else ("[", "]")
    if _EXPONENT.fullmatch(text):
        return "^", ""
    return ("^(", ")") if _SUM.fullmatch(text) else ("", "")


def is_note_link(link: LexborNode, before: str) -> bool:
    """Whether it is the bare number of a footnote, with no <sup> to bracket it."""
    attributes = link.attributes
    is_named = _NOTE_LINK.search(f"{attributes.get('role')} {attributes.get('class')}")
    touches = before[-1:].isdigit() and link.prev is not None and link.prev.is_text_node
    return bool(
        (is_named or touches)
        and link.text().strip().isdigit()
        and not link.css_matches("sup")
        and not any(outer.tag == "sup" for outer in ancestors_of(link, 2))
    )


def is_back_link(link: LexborNode) -> bool:
    """Whether it is the arrow that leads from a footnote back to its mark."""
    first = link.first_child
    return first is not None and (first.text_content or "").lstrip().startswith("↩")


def join_note_labels(tree: LexborHTMLParser) -> None:
    """Docutils sets a footnote's label beside its first paragraph, where it would be lost."""
    for label in find(tree, "span.label:first-child"):
        note, text = label.parent, element_after(label)
        is_note = note is not None and note.attrs.sget("role").startswith("doc-")
        if is_note and text is not None and text.tag == "p" and text.first_child is not None:
            text.first_child.insert_before(f"{label.text().strip()} ")
            remove(label)


def _is_note(sup: LexborNode) -> bool:
    in_link = sup.parent is not None and sup.parent.tag == "a" and sup.prev is None
    return in_link or bool(_NOTE_CLASS.search(class_of(sup))) or sup.css_matches("a[href]")


# Tooltips.

SELECTED = "data-sitecomb-selected"
"""Marks what the user chose with `select`, which no edit may remove."""

_TOOLTIPS = (
    "[role=tooltip], div[class*=tooltip], span:is([class*=tip i], [class*=pop i], [class*=hint],"
    " [popover], .sidenote, .marginnote, [aria-describedby] > [id], [aria-describedby] + [id])"
)
_SIDE_NOTE = re.compile(r"footnote|(?:^|\s)(?:side|margin)note(?:\s|$)")
_TOOLTIP_BODY = re.compile(
    r"(?:tool-?tip|pop-?over|pop-?up|hover-?card|\bhint)[-_]*"
    r"(?:text|content|body|inner|bubble|box|panel|popup|message|desc|definition)",
    re.I,
)
_TOOLTIP = re.compile(r"(?:^|[\s_-])(?:tooltip|popover|popup)(?:\s|$)", re.I)
_TRIGGER = re.compile(r"tooltip|popover|hover|term|glossary|group|relative|token", re.I)


def is_tooltip(node: LexborNode) -> bool:
    """Whether it shows only on hover. A class such as `tooltip` is as often on the term."""
    classes, parent = class_of(node), node.parent
    if node.attrs.get("role") == "tooltip" or "popover" in node.attrs:
        # Some pages put the role on the term, with the tip inside it.
        inner = map(class_of, children_of(node))
        return not (node.text(deep=False).strip() and any(map(_TOOLTIP_BODY.search, inner)))
    if parent is None:
        return False
    if node.id and any(_describes(node, term) for term in (parent, element_before(node)) if term):
        return True
    is_on_a_term = parent.tag in ("abbr", "dfn") or (
        parent.tag in ("span", "a", "button")
        and ("aria-describedby" in parent.attrs or bool(_TRIGGER.search(class_of(parent))))
    )
    is_named = _TOOLTIP_BODY.search(classes) or (is_on_a_term and _TOOLTIP.search(classes))
    return bool(is_named) and parent.text().strip() != node.text().strip()


def _describes(node: LexborNode, term: LexborNode) -> bool:
    is_term = term.tag in ("span", "abbr", "dfn") and term.attrs.get("aria-describedby") == node.id
    return is_term and term.text().strip() not in ("", node.text().strip())


def drop_tooltips(tree: LexborHTMLParser) -> None:
    """An author's note, shown on hover or in the margin, stays in its sentence, in brackets."""
    for node in find(tree, _TOOLTIPS):
        if node.tag == "span" and _SIDE_NOTE.search(class_of(node)) and len(node.text()) > 3:
            node.insert_before(" (")
            node.insert_after(")")
        elif is_tooltip(node) and not node.css_matches(f"[{SELECTED}]"):
            remove(node)


# Cloudflare's masks.

_MAIL_ADDRESS = re.compile(r"[^@\s]+@(?:[\w-]+\.)+[^\W\d_]{2,}")
_CODE_TAGS = ("code", "kbd", "samp", "tt")


def unmasked(mask: LexborNode) -> str:
    """What Cloudflare took for a mail address. Each byte is XORed with the first."""
    try:
        key, *rest = bytes.fromhex(mask.attrs.sget("data-cfemail"))
        return bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return mask.text()


def shown_for_mask(mask: LexborNode) -> str | None:
    """The real text in code, and where it is no address. A site's address stays hidden in prose."""
    text = unmasked(mask)
    in_code = any(outer.tag in _CODE_TAGS for outer in ancestors_of(mask, _MAX_WRAPPERS))
    return text if in_code or ("@" in text and not _MAIL_ADDRESS.search(text)) else None
