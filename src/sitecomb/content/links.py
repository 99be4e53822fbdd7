"""The links of a page, and which of them a crawler may follow."""

import re
from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver

_REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)
# These rules take a value after a colon, and so look like the name of a bot.
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_BOT_NAME = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.S)


def all_links(tree: LexborHTMLParser, resolver: Resolver) -> list[str]:
    hrefs = (node.attrs.sget("href") for node in tree.css("a[href], area[href]"))
    return _resolved(hrefs, resolver)


def links_to_follow(tree: LexborHTMLParser, head: PageHead, resolver: Resolver) -> list[str]:
    references = (reference.partition("#")[0] for reference in _followable(tree, head))
    return _resolved(references, resolver)


def says_nofollow(head: PageHead, robots_headers: Sequence[str], agent: str) -> bool:
    """Whether meta robots or X-Robots-Tag forbids all bots, or this one, to follow links."""
    agent = agent.partition("/")[0].strip().lower()
    values = [*head.meta.get("robots", ()), *head.meta.get(agent, ()), *robots_headers]
    return any(
        rule in ("nofollow", "none") for value in values for rule in binding_rules(value, agent)
    )


def binding_rules(value: str, agent: str) -> Iterator[str]:
    """The plain rules that bind `agent`. `botname:` limits the rules after it to that bot."""
    binds = True
    for rules in value.lower().split(","):
        named = _BOT_NAME.match(rules)
        if named and named[1] not in _RULES_WITH_VALUES:
            binds, rules = named[1] == agent, named[2]
        if binds:
            # Some pages part their rules with spaces; `max-image-preview: none` is not `none`.
            yield from re.sub(r":\s*", ":", rules).replace(";", " ").split()


def _followable(tree: LexborHTMLParser, head: PageHead) -> Iterator[str]:
    for refresh in head.meta.get("refresh", ()):
        if (match := _REFRESH.match(refresh)) and (target := "".join(match.groups(""))):
            yield target
    for node in tree.css("a[href], area[href], frame[src], iframe[src]"):
        attributes = node.attributes
        rel = attributes.get("rel")
        if not rel or "nofollow" not in rel.lower().replace(",", " ").split():
            yield attributes.get("href") or attributes.get("src") or ""


def _resolved(references: Iterable[str], resolver: Resolver) -> list[str]:
    urls = map(resolver.absolute, dict.fromkeys(references))
    return list(dict.fromkeys(filter(None, urls)))
