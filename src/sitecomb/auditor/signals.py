"""What a page tells search engines about itself. `read_page` runs in a worker."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from sitecomb.auditor.codes import SEARCH_ENGINES
from sitecomb.content.html.charset import clean, to_utf8
from sitecomb.content.html.metadata import read_head
from sitecomb.content.html.tree import parse
from sitecomb.content.js_detection import shape_of
from sitecomb.content.links import all_links, binding_rules, links_to_follow, says_nofollow
from sitecomb.content.media import media_of
from sitecomb.core.resolver import Resolver

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_CANONICAL = re.compile(r"""(?i);\s*rel\s*=\s*(?:"[^"]*|'[^']*)?\bcanonical\b""")


class Signals(msgspec.Struct):
    is_html: bool = False
    noindex: str | None = None
    """The tag or the header that says so."""
    canonicals: list[str] = []
    refresh: str | None = None
    """Where it sends the reader at once, if it is only a stub."""
    links: list[str] = []
    followable: list[str] = []
    needs_scripts: bool = False
    text: str = ""


def read_headers(url: str, robots: Sequence[str], links: Sequence[str], agent: str) -> Signals:
    noindex = _noindex(robots, agent)
    targets = (t for line in links for t, rest in _LINK.findall(line) if _CANONICAL.search(rest))
    return Signals(
        noindex=noindex and f"X-Robots-Tag: {noindex}",
        canonicals=list(filter(None, map(Resolver(clean(url)).absolute, map(clean, targets)))),
    )


def read_page(
    signals: Signals,
    url: str,
    body: bytes,
    content_type: str,
    robots: Sequence[str],
    agent: str,
    *,
    with_links: bool,
) -> Signals:
    """Add what the body says to what the headers said."""
    utf8 = to_utf8(body, content_type)
    tree = parse(utf8, xhtml=media_of(content_type, body) == "xhtml")
    head, shape = read_head(tree), shape_of(utf8)
    resolver = Resolver(clean(url), head.base)
    signals.is_html = True
    for name in ("robots", *_bots(agent)):
        if not signals.noindex and (content := _noindex(head.meta.get(name, ()), agent)):
            signals.noindex = f'<meta name="{name}" content="{content}">'
    if head.canonical.strip() and (canonical := resolver.absolute(head.canonical)):
        signals.canonicals.append(canonical)
    signals.refresh = shape.forwards_to and resolver.absolute(shape.forwards_to)
    if with_links:
        signals.links = all_links(tree, resolver)
        signals.needs_scripts = shape.is_placeholder and not signals.links
        if not says_nofollow(head, robots, agent):
            signals.followable = links_to_follow(tree, head, resolver)
        tree.strip_tags(["script", "style"])
        signals.text = tree.body.text(separator=" ") if tree.body else ""
    return signals


def _bots(agent: str) -> list[str]:
    return [bot.lower() for bot in (agent, *SEARCH_ENGINES)]


def _noindex(values: Iterable[str], agent: str) -> str | None:
    """The first of `values` that keeps the page from us, from all bots, or from a great engine."""
    bots = _bots(agent)
    for value in values:
        if any({"noindex", "none"}.intersection(binding_rules(value, bot)) for bot in bots):
            return value
    return None
