"""The people who wrote a page."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from selectolax.lexbor import LexborNode

from sitecomb.content.metadata.byline import MAX_LINE, Byline
from sitecomb.content.metadata.lines import EDGE, Line, read_lines
from sitecomb.content.metadata.names import (
    JOB,
    is_label,
    labelled_names,
    leading_names,
    stated_names,
)
from sitecomb.content.metadata.stated import Statements, key_of

_META = (
    *("citation_author", "author", "article:author", "dc.creator", "dcterms.creator"),
    *("parsely-author", "sailthru.author", "byl", "og:article:author", "mediator_author"),
    *("article:author_name", "dable:author", "authors", "cxenseparse:author"),
)
_MARKED = (
    "[rel~=author], [itemprop~=author], [class*=uthor], [class*=yline], [class*=autor i],"
    " [class*=auteur], [class*=writer], [class*=username], a[href*='/author'], a[href*='/autor']"
)
_PORTRAIT = "img[class*=avatar], [class*=avatar] img, [class*=uthor] img"
_NOT_THE_NAME = re.compile(
    r"bio|desc|avatar|image|img|photo|role|job|position|title|social|date(?!and)|label|count"
    r"|authori[tz]|location|local",
    re.I,
)
_SURNAME_FIRST = re.compile(r"([^,\s]+), ([^,]+)")
_WORD_FOLLOWS = re.compile(r" [a-z]+ [a-z]")
_LINES_OF_A_BYLINE = 6

Shown = Iterator[tuple[list[str], LexborNode]]
"""Names that a page shows, each list with its element."""


def find_author(stated: Statements, byline: Byline, *, is_dated: bool) -> str:
    """Their names, with commas between. The site's own name counts only if it names nobody else."""
    site = ""
    for found in _candidates(stated, byline, is_dated):
        names = list({key_of(name): name for name in found}.values())
        if people := [name for name in names if not stated.is_site(name)]:
            return ", ".join(people)
        site = site or ", ".join(names)
    return site


def _candidates(stated: Statements, byline: Byline, is_dated: bool) -> Iterator[list[str]]:
    """The most trusted first."""
    yield _stated(stated.authors())
    for name in _META:
        values = stated.head.meta.get(name, [])
        # Scholarly tags have `Lee, Ann`, which would read as two in a list.
        yield _stated(map(_given_name_first, values) if len(values) > 1 else values)
    if stated.head.first("twitter:label1").lower() == "written by":
        yield _stated(stated.meta("twitter:data1"))
    if stated.is_about_a_thing or (not stated.is_article and byline.is_listing):
        return
    shown = chain(
        _labelled(byline.top),
        _marked(byline),
        _labelled(byline.end[::-1]),
        _unlabelled(stated, byline) if is_dated else (),
    )
    yield next((names for names, node in shown if names and not byline.is_teaser(node)), [])


def _stated(values: Iterable[str]) -> list[str]:
    return [name for value in values for name in stated_names(value)]


def _given_name_first(name: str) -> str:
    match = _SURNAME_FIRST.fullmatch(name)
    return f"{match[2]} {match[1]}" if match else name


def _labelled(lines: list[Line]) -> Shown:
    for at, (text, node) in enumerate(lines, 1):
        has_name_below = at < len(lines) and is_label(text)
        yield leading_names(lines[at].text) if has_name_below else labelled_names(text), node


def _marked(byline: Byline) -> Shown:
    for node in byline.marked(_MARKED):
        yield _in_element(node), node


def _in_element(node: LexborNode) -> list[str]:
    classes = node.attrs.get("class") or ""
    if _NOT_THE_NAME.search(classes) and "name" not in classes.lower():
        return []
    named = node.css_first("[itemprop~=name], [class*=name i], .fn") or node
    if content := named.attrs.get("content"):
        return stated_names(content)
    for line, holder in islice(read_lines(named, inside=True), 3):
        text = line[: 2 * MAX_LINE]
        rest = EDGE.join(piece for piece in text.split(EDGE) if not is_label(piece))
        rest, labelled = rest.removeprefix("About "), labelled_names(text)
        names = labelled or leading_names(rest)
        if names and " " in names[0]:
            return [*names, *_co_authors(holder), *_co_authors(node)]
        # One word is a user's name, unless it starts a sentence or a list of topics.
        is_alone = len(names) == 1 and not _WORD_FOLLOWS.match(rest, len(names[0]))
        if labelled or is_alone or not "".join(names).isascii():
            return names
    return []


def _co_authors(first: LexborNode) -> Iterator[str]:
    """The names in the elements that follow this one, and are just like it."""
    node, kind = first.next, (first.tag, first.attrs.get("class"))
    while node is not None and (kind[1] or "author" in (first.attrs.get("rel") or "")):
        if node.is_element_node and (node.tag, node.attrs.get("class")) == kind:
            text = next((line.text for line in read_lines(node, inside=True)), "")
            yield from (name for name in leading_names(text) if " " in name)
        elif len(node.text(strip=True)) > len("and"):
            break
        node = node.next


def _unlabelled(stated: Statements, byline: Byline) -> Shown:
    """A full name under the headline, if a job, a portrait or the author's address confirms it."""
    lines = byline.top[:_LINES_OF_A_BYLINE]
    pieces = [Line(piece, line.node) for line in lines for piece in line.text.split(EDGE)]
    found = [one for one, then in pairwise(pieces) if len(then.text) < 60 and JOB.search(then.text)]
    mailbox, at, _ = stated.head.first("author").lower().partition("@")
    found += [one for one in pieces if at and one.text.lower().rpartition(" ")[2] in mailbox]
    for image in islice(byline.marked(_PORTRAIT, near=True), 1) if lines else ():
        found += islice(read_lines(image), 1)
    for text, node in found:
        yield [name for name in leading_names(text) if 0 < name.count(" ") < 3], node
