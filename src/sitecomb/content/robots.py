"""What a page tells crawlers about itself, in its headers and its `<head>`."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from sitecomb.content.html.charset import clean
from sitecomb.content.html.metadata import PageHead
from sitecomb.core.resolver import Resolver, resolve
from sitecomb.core.usage import Usage, rule_usage, tdm_usage
from sitecomb.options.network import SEARCH_ENGINES

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_CANONICAL = re.compile(r"""(?i);\s*rel\s*=\s*(?:"[^"]*|'[^']*)?\bcanonical\b""")
# These rules take a value after a colon, and so look like the name of a bot.
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_BOT_NAME = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.S)


class RobotsSignals(Struct):
    """Whether a page may be indexed and its links followed, and which URL stands for it."""

    nofollow: bool = False
    """For all bots, or for ours."""
    noindex: str | None = None
    """The header or tag that says so, to all bots, to ours, or to one of SEARCH_ENGINES."""
    canonicals: list[str] = []
    header_canonicals: list[str] = []
    """Those of `canonicals` that a Link header gives."""
    header_rules: list[str] = []
    """Those of X-Robots-Tag that apply to all bots, or to ours."""
    usage: Usage = {}
    """What those and our own <meta> say about AI."""

    def add_head(self, head: PageHead, resolver: Resolver, agent: str) -> None:
        ours = [*head.meta.get("robots", ()), *head.meta.get(agent.lower(), ())]
        self.nofollow |= _find_rule("nofollow", ours, [agent]) is not None
        self.usage |= rule_usage(
            rule for value in ours for rule in _rules_for(value, agent.lower())
        )
        bots = (agent, *SEARCH_ENGINES)
        for name in ("robots", *map(str.lower, bots)):
            if not self.noindex and (value := _find_rule("noindex", head.meta.get(name, ()), bots)):
                self.noindex = f'<meta name="{name}" content="{value}">'
        if head.canonical.strip() and (canonical := resolver.absolute(head.canonical)):
            self.canonicals.append(canonical)


def signals_of_headers(
    url: str, robots_headers: Sequence[str], link_headers: Sequence[str], agent: str
) -> RobotsSignals:
    noindex = _find_rule("noindex", robots_headers, (agent, *SEARCH_ENGINES))
    links = (link for header in link_headers for link in _LINK.findall(header))
    targets = (resolve(clean(to), clean(url)) for to, rest in links if _CANONICAL.search(rest))
    canonicals = list(filter(None, targets))
    rules = [rule for value in robots_headers for rule in _rules_for(value, agent.lower())]
    return RobotsSignals(
        nofollow=_find_rule("nofollow", robots_headers, [agent]) is not None,
        noindex=noindex and f"X-Robots-Tag: {noindex}",
        canonicals=canonicals,
        header_canonicals=canonicals.copy(),
        header_rules=rules,
        usage=rule_usage(rules),
    )


def usage_of_head(head: PageHead) -> Usage:
    """What the page's <meta> elements say to all bots."""
    rules = (rule for value in head.meta.get("robots", ()) for rule in _rules_for(value, "*"))
    tdm = {name: head.first(name) for name in ("tdm-reservation", "tdm-policy")}
    return tdm_usage(tdm) | rule_usage(rules)


def _find_rule(rule: str, values: Iterable[str], bots: Sequence[str]) -> str | None:
    """The first of `values` that gives `rule` to one of `bots`."""
    for value in values:
        if any({rule, "none"}.intersection(_rules_for(value, bot.lower())) for bot in bots):
            return value
    return None


def _rules_for(value: str, agent: str) -> Iterator[str]:
    """The plain rules that apply to `agent`. `botname:` limits the rules after it to that bot."""
    applies = True
    for rules in value.lower().split(","):
        named = _BOT_NAME.match(rules)
        if named and named[1] not in _RULES_WITH_VALUES:
            applies, rules = named[1] == agent, named[2]
        if applies:
            # Some pages separate their rules with spaces; `max-image-preview: none` is not `none`.
            yield from re.sub(r":\s*", ":", rules).replace(";", " ").split()
