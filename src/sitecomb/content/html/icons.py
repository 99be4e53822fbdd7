"""What a table cell says when it shows only an icon, such as a tick or a cross."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from sitecomb.content.html.blocks import Block
from sitecomb.content.html.class_hints import Role, names, role_of
from sitecomb.content.html.icon_shapes import shape_of
from sitecomb.content.html.nodes import class_of, words_in

_MAX_ELEMENTS = 30  # A cell with more holds a chart or a widget.
_MAX_NAME_LENGTH = 80
_SIGN = re.compile(r"\W{0,2}(?:\[\w{1,2}\])?")

_SETS = (
    "fa|bi|mdi|ri|ti|ph|la|bx|bxs|uil|pi|ion|icon|icons|ico|glyphicon|dashicons|octicon|lucide"
    "|feather|tabler|heroicon|codicon|icofont|fi|svg"
)
_ICON_CLASS = re.compile(rf"(?:(?:[a-z]+[-_]+)*?(?:{_SETS})[-_]+)+([a-z][\w-]*)|([a-z][\w-]*)-icon")
# Sizes, weights and colours are written like the names of icons.
_MODIFIERS = names(
    """solid regular light thin duotone brands sharp classic fw xs sm md lg xl x2 small medium large
    bold fill filled line outline outlined o alt round rounded inline svg icon icons wrap wrapper
    container holder box size w h fa tabler green red grey gray blue primary secondary muted table
    feature cell"""
)
_VERDICT_CLASS = re.compile(
    r"(?:^|(?<=[-_]))((?:not-|un)?(?:included|available|supported|checked)|excluded|yes|no"
    r"|check(?:mark)?|tick|cross|true|false)$"
)
_VERDICT_WORDS = names("check checkmark tick yes no cross x xmark times close true false included")
_VERDICT_ALT = re.compile(
    r"(?:not |un|green |red )?(?:yes|no|x|included|available|supported|check(?: ?mark)?|tick|cross)"
    r"(?: icon)?|ja|nein|oui|non|s[ií]",
    re.I,
)
_NAMING_ATTRIBUTES = ("data-icon", "data-lucide", "data-feather", "icon", "name", "data-testid")


def name_of_icon(cell: LexborNode) -> str:
    """Its accessible name, or else the icon's own name, or else what the icon looks like."""
    elements = list(_shown(cell))
    if len(elements) > _MAX_ELEMENTS or any(node.tag in ("input", "select") for node in elements):
        return ""
    for source in (_accessible_name, _title, _own_name, _verdict, shape_of):
        for element in elements:
            if 0 < len(name := " ".join(source(element).split())) <= _MAX_NAME_LENGTH:
                return name
    return ""


def is_wordless(block: Block) -> bool:
    """Whether it has no more than a sign, the mark of a footnote, and images of verdicts."""
    images = (run for line in block.lines for run in line if run.src)
    return (
        block.kind == "paragraph"
        and bool(_SIGN.fullmatch(block.text))
        and all(_is_verdict(image.text, image.src) for image in images)
    )


def _is_verdict(alt: str, source: str) -> bool:
    """Whether an image is a tick or a cross, and no picture."""
    words = [word for word in words_in(_file_name(source)) if not word.isdigit()]
    is_named = len(words) <= 3 and not _VERDICT_WORDS.isdisjoint(set(words) - {"x", "no"})
    return is_named or words in (["x"], ["no"]) or bool(_VERDICT_ALT.fullmatch(alt.strip()))


def _shown(cell: LexborNode) -> Iterator[LexborNode]:
    """The cell and its elements, but for those that are hidden from screen readers too."""
    stack = [cell]
    for _ in range(_MAX_ELEMENTS + 1):
        if not stack:
            return
        yield (node := stack.pop())
        if node.tag != "svg":
            children = (child for child in node.iter() if child.is_element_node)
            stack += reversed([child for child in children if not _is_gone(child)])


def _is_gone(node: LexborNode) -> bool:
    style = {name: value for name, value in node.attributes.items() if name != "class"}
    return node.tag in ("script", "style", "template") or role_of(style) is Role.HIDDEN


def _accessible_name(node: LexborNode) -> str:
    attributes = node.attributes
    if role_of(attributes) is Role.HIDDEN and node.tag not in ("td", "th"):
        return node.text()  # Text for screen readers.
    label = attributes.get("aria-labelledby") or ""
    if re.fullmatch(r"[\w:.-]+", label) and (target := node.parser.css_first(f"[id='{label}']")):
        return target.text()
    if attributes.get("aria-hidden") == "true":
        return ""
    return attributes.get("aria-label") or attributes.get("alt") or _svg_title(node)


def _title(node: LexborNode) -> str:
    attributes = node.attributes
    return attributes.get("title") or attributes.get("aria-label") or _svg_title(node)


def _svg_title(node: LexborNode) -> str:
    title = node.css_first("title") if node.tag == "svg" else None
    return title.text() if title else ""


def _own_name(node: LexborNode) -> str:
    attributes = node.attributes
    if node.tag in ("td", "th", "a", "button"):
        return ""
    if role_of(attributes) is Role.DECORATION:
        return _plain(node.text())  # A ligature of an icon font.
    stated = [attributes.get(name) or "" for name in _NAMING_ATTRIBUTES]
    if not stated[-1].endswith("Icon"):
        stated.pop()
    for use in node.css("use") if node.tag == "svg" else ():
        stated += [value or "" for name, value in use.attributes.items() if name.endswith("href")]
    matches = map(_ICON_CLASS.fullmatch, class_of(node).split())
    stated += [match[1] or match[2] for match in matches if match]
    source = attributes.get("src") or ""
    stated.append(_file_name(source) if _is_verdict("", source) else "")
    return next(filter(None, map(_plain, stated)), "")


def _plain(name: str) -> str:
    """`check` for `sprite.svg#icon-check`, `mdi:check-bold` or `CheckIcon`."""
    name = re.split(r"[#:]", name)[-1]
    if re.fullmatch(r"\d*x[sl]?|[wh]-\d+", name) and name != "x":
        return ""
    words = [word for word in words_in(name) if word not in _MODIFIERS and not word.isdigit()]
    return " ".join(words)


def _verdict(node: LexborNode) -> str:
    """A class that a style sheet turns into a mark. A cell's `col-no` is only a column's name."""
    find = _VERDICT_CLASS.fullmatch if node.tag in ("td", "th") else _VERDICT_CLASS.search
    match = next(filter(None, map(find, class_of(node).lower().split())), None)
    return match[1].replace("-", " ") if match else ""


def _file_name(source: str) -> str:
    return source.partition("?")[0].rpartition("/")[2].partition(".")[0]
