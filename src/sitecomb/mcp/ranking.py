"""Ranks URLs and passages against a query, for search_pages. This runs in a worker process."""

import heapq
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from sitecomb.content.filters.bm25 import score
from sitecomb.content.filters.chunks import TextChunk, chunks_from_markdown
from sitecomb.core.urls import split
from sitecomb.core.words import fold, ngrams, spaced_words, stem, unspaced_runs

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SUFFIX = re.compile(r"\.\w{2,5}$")
_PREFIX_LENGTH = 4
_PASSAGE_LENGTH = 1200
_PASSAGES_PER_PAGE = 3
_MIN_PASSAGE_SHARE = 0.5
"""A page's other passages are returned if they score this share of its best one."""
_NAME_WEIGHT = 0.5
_SHORTLIST = 5000
"""Of more URLs than this, only the likeliest are scored in full."""


class SearchablePage(NamedTuple):
    """A page to search, with its content as markdown."""

    url: str
    title: str
    content: str


class Passage(NamedTuple):
    """Consecutive blocks under one heading."""

    heading: str
    text: str
    source: str
    """As markdown, where `text` is only the words."""


class PageMatch(NamedTuple):
    """A page that matches the query, with a score from 0 to 1."""

    url: str
    title: str
    score: float
    passages: list[Passage]


def rank_urls(
    query: str, link_texts: Mapping[str, Sequence[str]], count: int, language: str
) -> list[str]:
    """The URLs whose own words, and the words of links to them, best match the query."""
    if len(link_texts) > _SHORTLIST:
        link_texts = _shortlist(query, link_texts)
    urls, url_words = list(link_texts), _UrlWords(query)
    by_url = _scores(query, [url_words.of_url(url) for url in urls], language)
    each = iter(
        _scores(query, [label for texts in link_texts.values() for label in texts], language)
    )
    by_best = [max((next(each) for _ in texts), default=0) for texts in link_texts.values()]
    by_all = _scores(query, [" ".join(texts) for texts in link_texts.values()], language)
    totals = map(sum, zip(by_url, by_best, by_all, strict=True))
    # Among equal scores, pages near the root are the likeliest to link to more.
    ranks = [(-total, url.count("/")) for url, total in zip(urls, totals, strict=True)]
    return [urls[at] for at in sorted(range(len(urls)), key=ranks.__getitem__)[:count]]


def best_matches(query: str, documents: Sequence[SearchablePage], language: str) -> list[PageMatch]:
    """The documents that have any word of the query, best first, each with its best passages."""
    url_words = _UrlWords(query)
    passages = [list(_passages(document.content)) for document in documents]
    texts = [[f"{e.heading}\n{e.text}" for e in of_page] for of_page in passages]
    by_passage = iter(_scores(query, [text for of_page in texts for text in of_page], language))
    by_page = _scores(query, ["\n".join(of_page) for of_page in texts], language)
    by_name = _scores(query, [f"{d.title} {url_words.of_url(d.url)}" for d in documents], language)

    matches = []
    for document, of_page, page, name in zip(documents, passages, by_page, by_name, strict=True):
        scored = sorted(((next(by_passage), e) for e in of_page), key=lambda pair: -pair[0])
        best = scored[0][0] if scored else 0
        if best or name:
            kept = [
                e for value, e in scored[:_PASSAGES_PER_PAGE] if value >= _MIN_PASSAGE_SHARE * best
            ]
            total = (best + page + _NAME_WEIGHT * name) / (2 + _NAME_WEIGHT)
            matches.append(PageMatch(document.url, document.title, total, kept))
    return sorted(matches, key=lambda match: -match.score)


def _shortlist(query: str, link_texts: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    """Match by word prefixes, since stemming every URL of a large site takes seconds."""
    texts = {url: fold(" ".join([unquote(url), *link_texts[url]])) for url in link_texts}
    query = fold(query)
    scores = dict.fromkeys(link_texts, 0.0)
    for prefix in {word[:_PREFIX_LENGTH] for word in spaced_words(query)}.union(ngrams(query)):
        matching = [url for url, text in texts.items() if prefix in text]
        for url in matching:
            scores[url] += math.log(len(texts) / len(matching))
    return {url: link_texts[url] for url in heapq.nlargest(_SHORTLIST, scores, scores.__getitem__)}


def _scores(query: str, texts: Sequence[str], language: str) -> list[float]:
    """From 0 to 1, so that they can be added."""
    values = [value for value, _ in score(query, texts, language)]
    best = max(values, default=0) or 1
    return [value / best for value in values]


class _UrlWords:
    """Rewrites a URL in the query's words: `createindex` is two, and `auth` abbreviates one."""

    def __init__(self, query: str) -> None:
        self._words = {
            form: word
            for word in spaced_words(fold(query))
            for form in (word, stem(word, ""))
            if len(form) >= _PREFIX_LENGTH
        }
        self._expanded: dict[str, str] = {}

    def of_url(self, url: str) -> str:
        path = fold(_CAMEL_HUMP.sub(" ", unquote(_SUFFIX.sub("", split(url)[1]))))
        runs = (run for run, _ in unspaced_runs(path))
        return " ".join([*map(self._expand, spaced_words(path)), *runs])

    def _expand(self, token: str) -> str:
        if token not in self._expanded:
            found = {
                word: None
                for form, word in self._words.items()
                if form in token or (len(token) >= _PREFIX_LENGTH - 1 and form.startswith(token))
            }
            is_partial = sum(map(len, found)) < len(token) - 1
            self._expanded[token] = " ".join([*found, token] if is_partial or not found else found)
        return self._expanded[token]


def _passages(markdown: str) -> Iterator[Passage]:
    """Runs of blocks under one heading, each long enough to stand alone."""
    run: list[TextChunk[str]] = []
    size = 0
    for chunk in chunks_from_markdown(markdown):
        if run and (chunk.level or size + len(chunk.text) > _PASSAGE_LENGTH):
            yield _passage(run)
            run, size = [], 0
        if not chunk.level:
            run.append(chunk)
            size += len(chunk.text)
    if run:
        yield _passage(run)


def _passage(run: list[TextChunk[str]]) -> Passage:
    heading = run[0].parent.text.lstrip("# ") if run[0].parent else ""
    return Passage(heading, "\n".join(p.text for p in run), "\n\n".join(p.source for p in run))
