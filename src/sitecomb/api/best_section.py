"""Pointing each result of a search at the section of its page that matches best."""

import contextlib

from sitecomb.api.markdown import MarkdownReader
from sitecomb.content.filters.bm25 import score
from sitecomb.content.markdown_syntax import without_link_targets
from sitecomb.content.sections import Written, link_to
from sitecomb.core.records import Hit
from sitecomb.core.words import fold
from sitecomb.pages.workers import Workers
from sitecomb.store.database import Connection
from sitecomb.store.pages import find_page

_HEADING_WEIGHT = 3


def add_links(connection: Connection, hits: list[Hit], terms: list[str]) -> None:
    with contextlib.closing(Workers()) as workers:
        reader = MarkdownReader(workers)
        for hit in hits:
            found = find_page(connection, hit.url)
            assert found is not None
            (page,) = reader.read(connection, [found])
            hit.link = link_to(hit.url, _best_anchor(page, terms))


def _best_anchor(page: Written, terms: list[str]) -> str | None:
    """The section with the most phrases as typed, then the most words, then the best BM25."""
    if not any(section.anchors for section in page.sections):
        return None
    texts = []
    for section, end in page.spans():
        heading = section.headings[-1:] if section.body > section.start else ()
        body = without_link_targets(page.text[section.body : end])
        texts.append(" ".join([*heading * _HEADING_WEIGHT, *body.split()]))
    phrases = [fold(term) for term in terms if " " in term or not term.isalnum()]
    ranks = [
        (sum(phrase in fold(text) for phrase in phrases), coverage, value)
        for text, (value, coverage) in zip(texts, score(" ".join(terms), texts), strict=True)
    ]
    best = max(ranks)
    return page.sections[ranks.index(best)].anchor if any(best) else None
