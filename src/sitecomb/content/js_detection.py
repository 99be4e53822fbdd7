"""Telling a complete page from a shell that JavaScript has yet to fill."""

import re

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.metadata import PageHead
from sitecomb.content.html.nodes import one_line
from sitecomb.core.reasons import Reason
from sitecomb.core.resolver import Resolver

FULL_PAGE = 1000
"""A page with this many letters is complete, whatever else it says."""
PLACEHOLDER = 20
"""Letters enough for "Loading, please wait"."""

_SHORT_PAGE = 200
_MAX_PARAGRAPHS = 40
_MAX_WAITING_NOTICE = 120
_INVISIBLE = frozenset({"script", "style", "noscript", "template", "title"})
_BOILERPLATE = _INVISIBLE | {"nav", "header", "footer", "aside", "button", "dialog"}
_HEADINGS = frozenset({"h1", "h2", "h3"})
_ROUTER_OUTLETS = "[ng-view], [data-ng-view], [ui-view], ng-view, ui-view, router-view"
_MOUNT_POINTS = f"app-root, #root, #app, #__next, #__nuxt, #___gatsby, #svelte, {_ROUTER_OUTLETS}"
_ROUTE_LINKS = 'a[href*="#"]:is([href*="#/"], [href*="#!"])'
_READS_ROUTE = re.compile(r"hashchange|\$docsify|createWebHashHistory|\$routeProvider")
# Matched against text without white space.
_WAITING = re.compile(
    r"(?<!up)(?<!down)(?<!un)loading(?!dock|bay)|pleasewait|onemoment|justamoment|redirect(?:ing|ed)"
    r"|(?:enable|requires?|needs|turnon|activ\w{1,3})javascript"
    r"|javascript(?:is)?(?:required|disabled|enabled|aktiv)"
    r"|initiali[sz]ing|wirdgeladen|werdengeladen|bittewarten|lädt|chargement|patienter|cargando"
    r"|carregando|caricamento|wordtgeladen|ładowanie|laddar|yükleniyor|загрузка|加载|載入|読み込み"
    r"|로딩|(?:\.\.\.|…)$|\{\{",
    re.I,
)
_SCRIPT_TYPES = ("text/javascript", "application/javascript", "module")
_CHANGES_PAGE = re.compile(
    r"\b(?:document|location|import|innerHTML|innerText|textContent|append\w*)\b"
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on) javascript|javascript (?:is )?(?:required|disabled|enabled)",
    re.I,
)


_PROMPT_REFRESH = re.compile(r"""[0-5]\s*[;,]\s*url\s*=\s*["']?([^"'\s]+)""", re.I)


class ScriptSignals(Struct):
    """What a page shows before its scripts have run, and whether they may add the rest."""

    text: str
    """What a reader sees, without white space. Of a full page, only a part."""
    has_scripts: bool = False
    """Ones that could render something."""
    asks_for_scripts: bool = False
    has_empty_mount_point: bool = False
    shows_text: bool = False
    """Whether it is short, but has text of its own, which will do if there is no browser."""
    may_have_routes: bool = False
    """Whether its scripts may show other pages for fragments such as `#/guide`."""
    forwards_to: str | None = None
    """Where it sends the reader at once. Static hosts redirect with such a stub page."""

    @property
    def letters(self) -> int:
        return _letters(self.text)

    @property
    def render_reason(self) -> Reason | None:
        """Why it needs rendering, if it does."""
        is_short, may_grow = self.letters < _SHORT_PAGE, self.has_scripts or not self.text
        if self.asks_for_scripts and is_short and may_grow:
            return Reason.NOSCRIPT_REQUIRED
        if self.has_empty_mount_point and may_grow:
            return Reason.SPA_PLACEHOLDER
        return Reason.TOO_SMALL if self.has_scripts and is_short else None

    @property
    def is_placeholder(self) -> bool:
        """Whether it is plainly waiting for its content, and not just short."""
        reason = self.render_reason
        return reason is not None and (reason != Reason.TOO_SMALL or self.letters <= PLACEHOLDER)


def script_signals(tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> ScriptSignals:
    text = _enough_prose(tree) or _visible_text(tree.body, FULL_PAGE)
    if _letters(text) >= FULL_PAGE:
        return ScriptSignals(text, may_have_routes=_has_router(tree))
    noscripts = tree.css("noscript")
    for noscript in noscripts:
        # Some forums put the whole page there, for those who run no scripts.
        if _letters(fallback := _visible_text(noscript, FULL_PAGE)) >= FULL_PAGE:
            return ScriptSignals(fallback)
    asks = any(_ASKS_FOR_SCRIPTS.search(noscript.text()) for noscript in noscripts)
    if notice := _notice_from_head(tree):
        text, asks = text.removeprefix(notice), True
    mounts = (_visible_text(mount, PLACEHOLDER + 1) for mount in tree.css(_MOUNT_POINTS))
    has_onload = tree.body is not None and "onload" in tree.body.attributes
    signals = ScriptSignals(
        text,
        has_scripts=has_onload or any(map(_may_render, tree.css("script"))),
        asks_for_scripts=asks,
        has_empty_mount_point=any(len(shown) <= PLACEHOLDER for shown in mounts),
    )
    signals.may_have_routes = signals.has_scripts
    if signals.render_reason and not signals.has_empty_mount_point:
        signals.shows_text = _shows_text(tree, asks_for_scripts=asks)
    for refresh in filter(None, map(_PROMPT_REFRESH.match, head.meta.get("refresh", ()))):
        # One inside <noscript> is for those who run no scripts.
        if signals.letters < _SHORT_PAGE and not tree.css_first("noscript meta[http-equiv]"):
            signals.forwards_to = resolver.absolute(refresh[1])
    return signals


def _has_router(tree: LexborHTMLParser) -> bool:
    """For a full page, where most links like `#!/reviews` only open a tab or a dialog."""
    if tree.css_first(_ROUTE_LINKS) is None:
        return False
    mounts = (_visible_text(mount, PLACEHOLDER + 1) for mount in tree.css(f"main, {_MOUNT_POINTS}"))
    return any(len(shown) <= PLACEHOLDER for shown in mounts) or any(
        _READS_ROUTE.search(script.text()) for script in tree.css("script")
    )


def _shows_text(tree: LexborHTMLParser, *, asks_for_scripts: bool) -> bool:
    """Whether there is more than menus, a heading and a request to wait."""
    main = tree.css_first("main, article, [role=main]")
    if main is None and asks_for_scripts:
        return False
    root, skipped = (main, _BOILERPLATE) if main else (tree.body, _BOILERPLATE | {"a"})
    text = _visible_text(root, _SHORT_PAGE, skipped | _HEADINGS)
    has_heading = root is not None and root.css_first(", ".join(_HEADINGS)) is not None
    return _letters(text) > (0 if has_heading else PLACEHOLDER) and not asks_to_wait(text)


def asks_to_wait(text: str) -> bool:
    """Whether a text without white space is a notice such as "Loading, please wait"."""
    return len(text) <= _MAX_WAITING_NOTICE and _WAITING.search(text) is not None


def _enough_prose(tree: LexborHTMLParser) -> str:
    """The first paragraphs, if they make a full page. That spares a walk through its menus."""
    text = ""
    for paragraph in tree.tags("p")[:_MAX_PARAGRAPHS]:
        if paragraph.parent is not None and paragraph.parent.tag != "noscript":
            text += one_line(paragraph.text(deep=False)).replace(" ", "")[:FULL_PAGE]
            if len(text) >= FULL_PAGE:
                return text
    return ""


def _visible_text(
    root: LexborNode | None, enough: int, skipped: frozenset[str] = _INVISIBLE
) -> str:
    """Most pages have enough within their first elements, so it stops there."""
    text, stack = "", [root.iter(include_text=True)] if root else []
    while stack and len(text) < enough:
        for node in stack[-1]:
            if (tag := node.tag) == "-text":
                text += "".join((node.text_content or "").split())[:enough]
                if len(text) >= enough:
                    break
            elif tag not in skipped:
                stack.append(node.iter(include_text=True))
                break
        else:
            stack.pop()
    return text


def _notice_from_head(tree: LexborHTMLParser) -> str:
    """The parser moves the text of a <noscript> in the head to the start of the body."""
    first = tree.body and tree.body.first_child
    if first is None or tree.css_first("head > noscript") is None:
        return ""
    return "".join(first.text().split()) if _ASKS_FOR_SCRIPTS.search(first.text()) else ""


def _may_render(script: LexborNode) -> bool:
    kind = script.attrs.sget("type").strip().lower()
    if kind and not kind.startswith(_SCRIPT_TYPES):
        return False
    has_source = any("src" in name for name in script.attributes)
    return has_source or bool(_CHANGES_PAGE.search(script.text()))


def _letters(text: str) -> int:
    """In bytes, since a Chinese character says about as much as three Latin ones."""
    return len(text.encode(errors="replace"))
