"""From a page's main text to a label for each of its blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

from training.samples import words_of

_SEED = 3
"""Words that must agree before a match is trusted."""
_MAX_REPEATS = 30


def matched_words(texts: Sequence[str], main_text: str) -> list[tuple[int, int]]:
    """For each text, how many of its words are in the main text, and how many it has.

    The longest matches are taken first and use their words up. So of a sentence that is both in
    the article and in a teaser, only the copy in the article counts.
    """
    blocks = [words_of(text) for text in texts]
    page, main = list(chain.from_iterable(blocks)), words_of(main_text)
    matched, used = [False] * len(page), [False] * len(main)
    for length, here, there in sorted(_matches(page, main), key=lambda match: -match[0]):
        free = [n for n in range(length) if not (matched[here + n] or used[there + n])]
        if len(free) >= _SEED:
            for n in free:
                matched[here + n] = used[there + n] = True

    # A block too short for a seed, such as a price, counts if its words are still unused.
    places = _places(main, 1)
    spans = list(pairwise(accumulate(map(len, blocks), initial=0)))
    for words, (start, end) in sorted(
        zip(blocks, spans, strict=True), key=lambda pair: -_context(matched, *pair[1])
    ):
        if 0 < len(words) < _SEED and not any(matched[start:end]):
            for there in places[words[0],]:
                stop = there + len(words)
                if main[there:stop] == words and not any(used[there:stop]):
                    matched[start:end] = used[there:stop] = [True] * len(words)
                    break
    return [(sum(matched[start:end]), end - start) for start, end in spans]


def _matches(page: list[str], main: list[str]) -> Iterator[tuple[int, int, int]]:
    """The length and the two starts of every stretch that agrees and cannot be made longer."""
    places = _places(main, _SEED)
    for here in range(len(page)):
        for there in places.get(tuple(page[here : here + _SEED]), [])[:_MAX_REPEATS]:
            if here and there and page[here - 1] == main[there - 1]:
                continue
            length, room = _SEED, min(len(page) - here, len(main) - there)
            while length < room and page[here + length] == main[there + length]:
                length += 1
            yield length, here, there


def _places(words: list[str], length: int) -> defaultdict[tuple[str, ...], list[int]]:
    places = defaultdict(list)
    for at in range(len(words) - length + 1):
        places[tuple(words[at : at + length])].append(at)
    return places


def _context(matched: list[bool], start: int, end: int) -> int:
    return sum(matched[max(0, start - 30) : end + 30])
