"""Ranks URLs and pages against a query, for search_pages. This runs in a worker process."""

import heapq
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from sitecomb.content.filters.bm25 import score
from sitecomb.content.filters.chunks import chunks_from_markdown
from sitecomb.core.urls import split
from sitecomb.core.words import fold, ngrams, spaced_words, stem, unspaced_runs
from sitecomb.mcp.sectioned_page import SectionedPage

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SUFFIX = re.compile(r"\.\w{2,5}$")
_PREFIX_LENGTH = 4
_PART_LENGTH = 1200
_NAME_WEIGHT = 0.5
_SHORTLIST = 5000
"""Of more URLs than this, only the likeliest are scored in full."""


class PageMatch(NamedTuple):
    """A page that matches the query, with a score from 0 to 1."""

    url: str
    score: float


def rank_urls(
    query: str, link_texts: Mapping[str, Sequence[str]], count: int, language: str
) -> list[str]:
    """The URLs whose own words, and the words of links to them, best match the query."""
    if len(link_texts) > _SHORTLIST:
        link_texts = _shortlist(query, link_texts)
    urls, url_words = list(link_texts), _UrlWords(query)
    by_url = scores(query, [url_words.of_url(url) for url in urls], language)
    each = iter(
        scores(query, [label for texts in link_texts.values() for label in texts], language)
    )
    by_best = [max((next(each) for _ in texts), default=0) for texts in link_texts.values()]
    by_all = scores(query, [" ".join(texts) for texts in link_texts.values()], language)
    totals = map(sum, zip(by_url, by_best, by_all, strict=True))
    # Among equal scores, pages near the root are the likeliest to link to more.
    ranks = [(-total, url.count("/")) for url, total in zip(urls, totals, strict=True)]
    return [urls[at] for at in sorted(range(len(urls)), key=ranks.__getitem__)[:count]]


def rank_pages(query: str, pages: Sequence[SectionedPage], language: str) -> list[PageMatch]:
    """The pages that have any word of the query, by their best part, their whole and their name."""
    url_words = _UrlWords(query)
    parts = [list(_parts(page.text)) for page in pages]
    by_part = iter(scores(query, [text for of_page in parts for text in of_page], language))
    by_whole = scores(query, ["\n".join(of_page) for of_page in parts], language)
    by_name = scores(query, [f"{p.title} {url_words.of_url(p.url)}" for p in pages], language)

    matches = []
    for page, of_page, whole, name in zip(pages, parts, by_whole, by_name, strict=True):
        if (best := max((next(by_part) for _ in of_page), default=0)) or name:
            total = (best + whole + _NAME_WEIGHT * name) / (2 + _NAME_WEIGHT)
            matches.append(PageMatch(page.url, total))
    return sorted(matches, key=lambda match: -match.score)


def _parts(markdown: str) -> Iterator[str]:
    """Runs of blocks, each with its heading. A shorter run ranks pages worse."""
    run: list[str] = []
    heading, size = "", 0
    for chunk in chunks_from_markdown(markdown):
        if run and (chunk.level or size + len(chunk.text) > _PART_LENGTH):
            yield "\n".join([heading, *run])
            run, size = [], 0
        if chunk.level:
            heading = chunk.text
        else:
            run.append(chunk.text)
            size += len(chunk.text)
    if run:
        yield "\n".join([heading, *run])


def _shortlist(query: str, link_texts: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    """Match by word prefixes, since stemming every URL of a large site takes seconds."""
    texts = {url: fold(" ".join([unquote(url), *link_texts[url]])) for url in link_texts}
    query = fold(query)
    totals = dict.fromkeys(link_texts, 0.0)
    for prefix in {word[:_PREFIX_LENGTH] for word in spaced_words(query)}.union(ngrams(query)):
        matching = [url for url, text in texts.items() if prefix in text]
        for url in matching:
            totals[url] += math.log(len(texts) / len(matching))
    return {url: link_texts[url] for url in heapq.nlargest(_SHORTLIST, totals, totals.__getitem__)}


def scores(query: str, texts: Sequence[str], language: str) -> list[float]:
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
