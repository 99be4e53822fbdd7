"""The `prune` filter, which drops labels, link lists, notices and repeats. It needs no query."""

import re
from typing import TypeVar

from sitecomb.content.filters.chunks import TextChunk
from sitecomb.core.words import count_words, fold

T = TypeVar("T")

_MOSTLY_LINKS = 0.7
_LABEL = 5
"""Words. Anything shorter is a label or a button, unless it is a sentence or gives a figure."""
_NOTICE = 40
"""Words. Anything longer is prose about cookies or newsletters, and not a notice."""
_SENTENCE_OR_FIGURE = re.compile(r"\d|[.!?:。؟।][\"'”’)*_]*$")
# Phrases and not words, since a manual may well speak of a login or a cookie.
_BOILERPLATE = re.compile(
    r"""^(?:copyright\W*)?©|^copyright\W+(?:c\W+)?\d{4}|all\ rights\ reserved
    |skip\ to\ (?:main\ )?content
    |(?:we|site)\ uses?\ cookies|accept\ (?:all\ )?cookies|cookie\ (?:policy|settings|preferences)
    |(?:subscribe\ to|sign\ up\ (?:for|to)|join)\ (?:our|my|the)\ (?:\w+\ )?(?:newsletter|mailing)
    |follow\ us\ on|^share\ (?:this|on)\b|(?:log|sign)\ ?in\ to\ (?:comment|reply)|affiliate\ links
    |^was\ this\ \w+\ helpful|alle\ rechte\ vorbehalten|verwende[nt]\ cookies|tous\ droits\ réservés
    |utilis\w+\ des\ cookies|derechos\ reservados|utiliza\w*\ cookies|права\ защищены
    |использу\w+\ (?:файлы\ )?cookie|版权所有|無断転載|الحقوق\ محفوظة|สงวนลิขสิทธิ์""",
    re.X,
)


def pruned(chunks: list[TextChunk[T]]) -> list[TextChunk[T]]:
    """The title and the useful chunks. A page with none, such as an index, is left whole."""
    kept = []
    seen = set()
    for chunk in chunks:
        text = fold(chunk.text)
        if chunk.kind == "verbatim" or chunk.level == 1:
            kept.append(chunk)
        elif chunk.kind != "heading" and _has_value(chunk, text):
            # A short line may rightly recur, as `Default: 0` does under one option after another.
            if text not in seen or count_words(text) < _LABEL * 2:
                kept.append(chunk)
            seen.add(text)
    return kept if any(chunk.level != 1 for chunk in kept) else chunks


def _has_value(chunk: TextChunk[T], text: str) -> bool:
    words = count_words(text)
    if not words or chunk.link_length > _MOSTLY_LINKS * len(chunk.text):
        return False
    if words < _NOTICE and _BOILERPLATE.search(text):
        return False
    return words >= _LABEL or chunk.kind == "item" or bool(_SENTENCE_OR_FIGURE.search(text))
