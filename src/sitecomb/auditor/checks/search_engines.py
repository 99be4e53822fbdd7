"""What a robots.txt forbids to search engines. What it forbids only to us is no fault."""

from sitecomb.auditor.findings import quoted
from sitecomb.core.urls import Origin, split
from sitecomb.net.robots import Robots
from sitecomb.options.network import SEARCH_ENGINES, RequestOptions


class EngineRules:
    """The rules for SEARCH_ENGINES, and for a user agent of the user's that the file names."""

    def __init__(self, ours: Robots) -> None:
        rules = {name: ours.for_agent(name) for name in SEARCH_ENGINES}
        if ours.agent.lower() not in ("*", RequestOptions().product_token, *map(str.lower, rules)):
            rules[ours.agent] = ours
        self._groups = {name: each.agent for name, each in rules.items()}
        self._rules = {each.agent: each for each in rules.values()}
        self.are_ours = self._rules.keys() == {ours.agent}

    def disallowed_for(self, url: str) -> str | None:
        """Such as ` for Bingbot`. It is empty if all are disallowed, and None if none is."""
        closed = [group for group, rules in self._rules.items() if not rules.allows(url)]
        if not closed:
            return None
        names = [name for name, group in self._groups.items() if group in closed]
        is_general = "*" in closed and len(names) == len(self._groups)
        return "" if is_general else f" for {' and '.join(names)}"

    def site_disallowed_for(self, origin: Origin) -> str | None:
        """The same for every path that has no rule of its own."""
        return self.disallowed_for(f"{origin}/~any~page")


def disallow_message(url: str, whom: str) -> str:
    return f"robots.txt disallows {quoted(split(url)[1])}{whom}"
