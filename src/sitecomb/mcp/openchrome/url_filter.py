"""OpenChrome's globs, which always match the whole URL."""

import re
from urllib.parse import parse_qsl, urlencode

from sitecomb.core.globs import Matcher, Wildcard
from sitecomb.core.urls import escape, split

_WILDCARDS = {"**": Wildcard.ANYTHING, "*": Wildcard.SEGMENT, "?": Wildcard.CHARACTER}


class UrlFilter:
    """`**` is any run of characters, `*` any run without `/`, and `?` any one character."""

    def __init__(self, glob: str) -> None:
        tokens = (token[:2] for token in re.findall(r"\*+|.", glob, re.DOTALL))
        self._matcher = Matcher([_WILDCARDS.get(token, token) for token in tokens])

    def matches(self, url: str) -> bool:
        return self._matcher.matches(url) or self._matcher.matches(_normalized(url))


def _normalized(url: str) -> str:
    """The form that OpenChrome matches, so that its users' filters work. It is never fetched."""
    origin, target = split(url)
    path, _, query = escape(target).partition("?")
    fields = sorted(parse_qsl(query, keep_blank_values=True), key=lambda field: field[0])
    path = path.removesuffix("/") or "/"
    return f"{origin}{path}?{urlencode(fields, safe='*')}" if fields else f"{origin}{path}"
