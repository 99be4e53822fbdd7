"""The globs that callers write. They are not the command line's: each matches a whole URL."""

import functools
import re
from collections import defaultdict
from urllib.parse import parse_qsl, urlencode

from sitecomb.core.urls import escape, split

_REMEMBERED_STEPS = 4096


class Pattern:
    """`**` is any run of characters, `*` any run without `/`, and `?` any one character.

    It follows every reading of the glob at once, one bit for each place in it. A regular
    expression would try them in turn, and a caller's `*a*a*a*a*b` would stall the server.
    """

    def __init__(self, glob: str) -> None:
        tokens = [token[:2] for token in re.findall(r"\*+|.", glob, re.DOTALL)]
        self._places = defaultdict[str, int](int)
        for place, token in enumerate(tokens):
            self._places[token] |= 1 << place
        self._runs = self._places["*"] | self._places["**"]
        self._end = 1 << len(tokens)
        self._step = functools.lru_cache(_REMEMBERED_STEPS)(self._advance)

    def matches(self, url: str) -> bool:
        return self._accepts(url) or self._accepts(normalised(url))

    def _accepts(self, text: str) -> bool:
        return bool(functools.reduce(self._step, text, self._past_runs(1)) & self._end)

    def _advance(self, reached: int, character: str) -> int:
        moving = (self._places.get(character, 0) | self._places["?"]) & ~self._runs
        staying = self._places["**"] if character == "/" else self._runs
        return self._past_runs((reached & moving) << 1 | reached & staying)

    def _past_runs(self, reached: int) -> int:
        """A run may be empty."""
        return reached | (reached & self._runs) << 1


def normalised(url: str) -> str:
    """The form that filters for the original tool were written against. It is never fetched."""
    origin, target = split(url)
    path, _, query = escape(target).partition("?")
    fields = sorted(parse_qsl(query, keep_blank_values=True), key=lambda field: field[0])
    path = path.removesuffix("/") or "/"
    return f"{origin}{path}?{urlencode(fields, safe='*')}" if fields else f"{origin}{path}"
