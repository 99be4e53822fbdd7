"""Globs over URLs."""

import enum
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from sitecomb.core.urls import route_of, split

_CACHED_STEPS = 4096


class Wildcard(enum.Enum):
    """The tokens of a `Matcher` that are not literal characters."""

    CHARACTER = enum.auto()
    SEGMENT = enum.auto()
    """Any run of characters without `/`."""
    ANYTHING = enum.auto()
    OPTIONAL_PAIR = enum.auto()
    """The next two tokens may be left out."""


_TOKENS: dict[str, Sequence[str | Wildcard]] = {
    "/**/": ("/", Wildcard.OPTIONAL_PAIR, Wildcard.ANYTHING, "/"),
    "**": (Wildcard.ANYTHING,),
    "*": (Wildcard.SEGMENT,),
}


class Matcher:
    """Matches a whole text against a sequence of characters and wildcards, in linear time.

    It tracks every place in the sequence that the text may have reached, as one bit each. A
    regular expression would try them in turn, and `*a*a*a*a*b` would stall it.
    """

    def __init__(self, tokens: Sequence[str | Wildcard]) -> None:
        self._places = places = defaultdict[str | Wildcard, int](int)
        for place, token in enumerate(tokens):
            places[token] |= 1 << place
        self._repeating = places[Wildcard.SEGMENT] | places[Wildcard.ANYTHING]
        self._end = 1 << len(tokens)
        self._open_end = self._end >> 1 & places[Wildcard.ANYTHING]
        self._start = self._with_skips(1)
        self._step = functools.lru_cache(_CACHED_STEPS)(self._advance)

    def matches(self, text: str) -> bool:
        reached, step, open_end = self._start, self._step, self._open_end
        for character in text:
            if not (reached := step(reached, character)) or reached & open_end:
                break
        return bool(reached & self._end)

    def _advance(self, reached: int, character: str) -> int:
        moving = self._places.get(character, 0) | self._places[Wildcard.CHARACTER]
        staying = self._places[Wildcard.ANYTHING] if character == "/" else self._repeating
        return self._with_skips((reached & moving) << 1 | reached & staying)

    def _with_skips(self, reached: int) -> int:
        """Add the places that follow with no character read."""
        optional = self._places[Wildcard.OPTIONAL_PAIR]
        further = (
            reached | (reached & (self._repeating | optional)) << 1 | (reached & optional) << 3
        )
        return reached if further == reached else self._with_skips(further)


class Globs:
    """`*` stops at `/` and `**` does not. A glob that starts with `/` matches the path."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._globs = [_Glob(glob) for glob in globs]

    def __bool__(self) -> bool:
        return bool(self._globs)

    def match(self, url: str) -> bool:
        return bool(self._globs) and any(glob.matches(url) for glob in self._globs)


class _Glob:
    """One glob, tried on each usual spelling of a URL."""

    def __init__(self, glob: str) -> None:
        # Repeats say no more than one does.
        glob = re.sub(r"(?:/\*\*)+(?=/)", "/**", re.sub(r"\*{3,}", "**", glob))
        parts = re.split(r"(/\*\*/|\*\*|\*)", glob)
        self._is_on_path = glob.startswith("/")
        self._matcher = Matcher([token for part in parts for token in _TOKENS.get(part, part)])
        self._longest_literal = max(parts[::2], key=len)

    def matches(self, url: str) -> bool:
        subject = split(url)[1] if self._is_on_path else url
        return (
            self._accepts(subject)
            or ("?" in subject and self._accepts(subject.partition("?")[0]))
            or ("%" in subject and self._accepts(unquote(subject)))
            or (self._is_on_path and "#" in url and self._accepts(subject + route_of(url)))
        )

    def _accepts(self, text: str) -> bool:
        return self._longest_literal in text and self._matcher.matches(text)
