"""Telling a page from a shell that scripts have yet to fill."""

import re
from dataclasses import dataclass

FULL_PAGE = 1000
"""A page with this many letters is complete, whatever else it says."""
_SHORT_PAGE = 200

_TOKEN = re.compile(r"<!--|<([a-z][^\s/>]*)[^>]*>?|<[^>]*>?|([^<]+)", re.IGNORECASE)
_UNSEEN = {
    name: re.compile(f"</{name}[^<>]*>", re.IGNORECASE)
    for name in ("script", "style", "noscript", "template", "title")
} | {"<!--": re.compile("-->")}
_MOUNT_POINT = re.compile(
    r"""<(?:app-root|\w+[^>]*\sid=["']?(?:root|app|__next|__nuxt|___gatsby|svelte)(?=["'\s>]))[^>]*>""",
    re.IGNORECASE,
)
_END_TAG = re.compile(r"\s*</")
_DATA_SCRIPT = re.compile(
    r"""\stype=["']?(?!text/javascript|application/javascript|module)\w""", re.I
)
_DRAWS = re.compile(r"\b(?:document|location|import|innerHTML|innerText|textContent|append\w*)\b")
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on) javascript|javascript (?:is )?(?:required|disabled|enabled)",
    re.I,
)


@dataclass
class Shape:
    letters: int = 0
    """Of visible text, without white space. Counting stops at FULL_PAGE."""
    has_scripts: bool = False
    """Ones that could draw something."""
    asks_for_scripts: bool = False
    has_empty_mount_point: bool = False

    @property
    def shortfall(self) -> str | None:
        """Why it needs rendering, if it does."""
        if self.letters >= FULL_PAGE:
            return None
        is_short = self.letters < _SHORT_PAGE
        if self.asks_for_scripts and is_short and (self.has_scripts or not self.letters):
            return "noscript-required"
        if self.has_empty_mount_point and (self.has_scripts or not self.letters):
            return "spa-placeholder"
        return "too-small" if self.has_scripts and is_short else None


def shape_of(html: bytes) -> Shape:
    """A scan and not a parse, as most pages prove themselves within their first part."""
    text = html.decode("utf-16" if html[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    shape, at = Shape(), 0
    while shape.letters < FULL_PAGE and (token := _TOKEN.match(text, at)):
        at, name = token.end(), (token[1] or token[0][:4]).lower()
        if token[2]:
            shape.letters += _weight("".join(token[2].split()))
        elif name in _UNSEEN:
            inside, at = ("", at) if token[0].endswith("/>") else _skip(name, text, at)
            if name == "script" and not shape.has_scripts and not _DATA_SCRIPT.search(token[0]):
                shape.has_scripts = "src" in token[0].lower() or bool(_DRAWS.search(inside))
            shape.asks_for_scripts |= name == "noscript" and bool(_ASKS_FOR_SCRIPTS.search(inside))
        elif _END_TAG.match(text, at) and _MOUNT_POINT.match(token[0][:1000]):
            shape.has_empty_mount_point = True
    return shape


def _skip(name: str, text: str, start: int) -> tuple[str, int]:
    """What lies inside an element that no reader sees, and where it ends."""
    end = _UNSEEN[name].search(text, start)
    return (text[start : end.start()], end.end()) if end else ("", len(text))


def _weight(letters: str) -> int:
    """In bytes, since a Chinese character says about as much as three Latin ones."""
    return len(letters.encode())
