"""Telling a page from a shell that scripts have yet to fill."""

import re
from dataclasses import dataclass
from html import unescape

FULL_PAGE = 1000
"""A page with this many letters is complete, whatever else it says."""
PLACEHOLDER = 20
"""Letters enough for "Loading, please wait"."""

_SHORT_PAGE = 200
_LONGEST_TAG = 2000
# The scan runs on the event loop. No shell takes this many steps to show itself.
_MOST_TOKENS = 20_000

_TOKEN = re.compile(r"<!--|<([a-z][^\s/>]*)[^>]*>?|<[^>]*>?|([^<]+)", re.IGNORECASE)
_UNSEEN = {
    name: re.compile(f"</(?i:{name})[^<>]*>")
    for name in ("script", "style", "noscript", "template", "title")
} | {"<!--": re.compile("-->")}
_MOUNT = r"""app-root|\w[^>]*?\sid=["']?(?:root|app|__next|__nuxt|___gatsby|svelte)["'\s>]"""
_MOUNT_POINT = re.compile(f"<(?:{_MOUNT})", re.IGNORECASE)
# Most tags say nothing here, and one match passes over a whole run of them.
_DULL = re.compile(
    rf"(?:\s++|<(?!!--|(?:no)?script|style|template|title|body"
    rf"|meta[^>]*?refresh|{_MOUNT})[^>]*+>)*+",
    re.IGNORECASE,
)
_DATA_SCRIPT = re.compile(
    r"""\stype=["']?(?!text/javascript|application/javascript|module)\w""", re.I
)
_DRAWS = re.compile(r"\b(?:document|location|import|innerHTML|innerText|textContent|append\w*)\b")
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on) javascript|javascript (?:is )?(?:required|disabled|enabled)",
    re.I,
)


_REFRESH = re.compile(
    r"""(?=[^>]*http-equiv=["']?refresh)[^>]*content=["']?\s*[0-5]\s*[;,]\s*url\s*=\s*'?([^"'>\s]+)""",
    re.I,
)


@dataclass
class PageSignals:
    text: str = ""
    """What a reader sees, without white space. It stops growing at FULL_PAGE."""
    has_scripts: bool = False
    """Ones that could draw something."""
    asks_for_scripts: bool = False
    has_empty_mount_point: bool = False
    refresh: str | None = None
    """Where a prompt `<meta>` refresh leads."""

    @property
    def letters(self) -> int:
        """In bytes, since a Chinese character says about as much as three Latin ones."""
        return len(self.text.encode(errors="replace"))

    @property
    def render_reason(self) -> str | None:
        """Why it needs rendering, if it does."""
        if self.letters >= FULL_PAGE:
            return None
        is_short = self.letters < _SHORT_PAGE
        if self.asks_for_scripts and is_short and (self.has_scripts or not self.letters):
            return "noscript-required"
        if self.has_empty_mount_point and (self.has_scripts or not self.letters):
            return "spa-placeholder"
        return "too-small" if self.has_scripts and is_short else None

    @property
    def is_placeholder(self) -> bool:
        """Whether it is plainly waiting for its content, and not just short."""
        return bool(self.render_reason) and (
            self.render_reason != "too-small" or self.letters <= PLACEHOLDER
        )

    @property
    def forwards_to(self) -> str | None:
        """Static hosts redirect with a stub page."""
        return self.refresh if self.letters < _SHORT_PAGE else None


def shape_of(html: bytes) -> PageSignals:
    """A scan and not a parse, as most pages prove themselves within their first part."""
    is_utf16 = html[:2] in (b"\xff\xfe", b"\xfe\xff")
    return _scan(html.decode("utf-16" if is_utf16 else "utf-8", "replace"))


def _scan(text: str) -> PageSignals:
    shape, mount, at = PageSignals(), _MountPoint(), 0
    for _ in range(_MOST_TOKENS):
        if len(shape.text) >= FULL_PAGE:
            break
        if not mount.depth and (dull := _DULL.match(text, at)):
            at = dull.end()
        if not (token := _TOKEN.match(text, at)):
            break
        at, tag, name = token.end(), token[0][:_LONGEST_TAG], (token[1] or token[0][:4]).lower()
        if token[2]:
            shape.text += "".join(unescape(token[2].strip()[: 64 * FULL_PAGE]).split())[:FULL_PAGE]
        elif name in _UNSEEN:
            inside, at = ("", at) if tag.endswith("/>") else _skip(name, text, at)
            if name == "script" and not shape.has_scripts and not _DATA_SCRIPT.search(tag):
                shape.has_scripts = "src" in tag.lower() or bool(_DRAWS.search(inside))
            if name == "noscript":
                shape.asks_for_scripts |= bool(_ASKS_FOR_SCRIPTS.search(inside))
                # Some forums put the whole page there, for those who run no scripts.
                if len(inside) >= FULL_PAGE and (fallback := _scan(inside)).letters >= FULL_PAGE:
                    return fallback
        elif name == "meta" and (refresh := _REFRESH.match(tag)):
            shape.refresh = unescape(refresh[1])
        else:
            shape.has_scripts |= name == "body" and "onload" in tag.lower()
            shape.has_empty_mount_point |= mount.closes_empty(tag, name, len(shape.text))
    else:
        return PageSignals(shape.text)
    return shape


@dataclass
class _MountPoint:
    """The element that a framework draws into, followed from its start tag to its end tag."""

    name: str = ""
    depth: int = 0
    letters_before: int = 0

    def closes_empty(self, tag: str, name: str, letters: int) -> bool:
        if not self.depth and _MOUNT_POINT.match(tag):
            self.name, self.letters_before = name, letters
        elif not self.depth:
            return False
        self.depth += (name == self.name) - (tag.lower() == f"</{self.name}>")
        if letters - self.letters_before > PLACEHOLDER:
            self.depth = 0
            return False
        return not self.depth


def _skip(name: str, text: str, start: int) -> tuple[str, int]:
    """What lies inside an element that no reader sees, and where it ends."""
    end = _UNSEEN[name].search(text, start)
    return (text[start : end.start()], end.end()) if end else ("", len(text))
