"""Globs over URLs."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from sitecomb.core.urls import split

_WILDCARDS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*"}


class Globs:
    """`*` stops at `/` and `**` does not. One that starts with `/` matches the path."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._patterns = [(glob.startswith("/"), _compile(glob)) for glob in globs]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, url: str) -> bool:
        for on_path, pattern in self._patterns:
            subject = split(url)[1] if on_path else url
            if pattern.fullmatch(subject) or pattern.fullmatch(subject.partition("?")[0]):
                return True
            if "%" in subject and pattern.fullmatch(unquote(subject)):
                return True
        return False


def _compile(glob: str) -> re.Pattern[str]:
    parts = re.split(r"(/\*\*/|\*\*|\*)", re.sub(r"\*{3,}", "**", glob))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL)
