"""A page's body to what the tools say of it. This runs in a worker process."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content import convert
from sitecomb.content.filters import FilterReport, filter_markdown
from sitecomb.content.html.charset import to_utf8
from sitecomb.content.html.metadata import language_of, read_head
from sitecomb.content.html.tree import parse
from sitecomb.content.media import media_of
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import ContentFilter, ContentOptions

OutputFormat = Literal["markdown", "text", "structured", "markdown-clean"]

_NOT_LINKS = ("javascript:", "mailto:", "tel:")
_LINES = ("li", "dt", "dd", "tr", "p")
_DEEPEST_IN_LINE = 3
_LONGEST_LABEL = 200
# Not the two joiners, without which Persian and emoji are misspelt.
_INVISIBLE = re.compile("[\u200b\u2060-\u2064\ufeff\u202a-\u202e\U000e0000-\U000e007f]")
_INJECTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:all |any )?(?:the |your )?(?:previous|prior|above|earlier)"
    r" (?:instructions|prompts)",
    re.IGNORECASE,
)
_CREDENTIAL_INPUT = (
    "input[type=password i], input[name*=password i], input[autocomplete=one-time-code i],"
    " input[name*=secret i], input[name*=api i][name*=key i]"
)


class Recipe(msgspec.Struct, frozen=True):
    """All that decides what a body is turned into."""

    format: OutputFormat = "markdown-clean"
    main_content: bool = True
    links: bool = True
    content_filter: ContentFilter = "none"
    query: str | None = None


class Reading(msgspec.Struct):
    title: str
    content: str
    """Unfiltered."""
    fit: str = ""
    filter: FilterReport | None = None
    language: str = ""
    links_found: int = 0
    links: dict[str, list[str]] = {}
    """Those that a crawler may follow, each with what the page says of it."""
    asks_for_credentials: bool = False
    final_url: str = ""
    engine: str = "static"
    static_reason: str | None = None


def read(
    body: bytes, url: str, content_type: str, robots_tags: Sequence[str], agent: str, recipe: Recipe
) -> Reading:
    is_clean = recipe.format == "markdown-clean"
    options = ContentOptions(
        format="text" if recipe.format == "text" else "markdown",
        main_content=is_clean and recipe.main_content,
        links=is_clean and recipe.links,
        drop=["[aria-hidden=true i]"] if is_clean else [],
    )
    page = convert(
        body, url, options, content_type=content_type, robots_headers=robots_tags, agent=agent
    )
    reading = Reading(page.title, page.content, final_url=url)
    if (media := media_of(content_type, body)) in ("html", "xhtml"):
        tree = parse(to_utf8(body, content_type), xhtml=media == "xhtml")
        _survey(tree, page.follow, reading)
        if recipe.format == "structured":
            reading.content = (tree.body and tree.body.inner_html) or ""
    if is_clean:
        _clean_and_filter(reading, recipe)
    return reading


def _survey(tree: LexborHTMLParser, follow: list[str], reading: Reading) -> None:
    head = read_head(tree)
    resolver = Resolver(reading.final_url, head.base)
    labels: dict[str, dict[str, None]] = {link: {} for link in follow}
    lines: dict[int, str] = {}
    for anchor in tree.css("a[href]"):
        href = anchor.attrs.sget("href").strip()
        reading.links_found += not href.lower().startswith(_NOT_LINKS)
        if (link := resolver.absolute(href.partition("#")[0])) in labels:
            labels[link][_label(anchor, lines)] = None
    reading.links = {link: list(said) for link, said in labels.items()}
    reading.language = language_of(head)
    reading.asks_for_credentials = tree.css_first(_CREDENTIAL_INPUT) is not None


def _label(anchor: LexborNode, lines: dict[int, str]) -> str:
    """The link's whole line if that is short, as in an index. `lines` remembers those read."""
    node = anchor
    for _ in range(_DEEPEST_IN_LINE):
        node = node.parent or node
        if node.tag in _LINES:
            if node.mem_id not in lines:
                lines[node.mem_id] = " ".join(node.text().split())
            if len(lines[node.mem_id]) <= _LONGEST_LABEL:
                return lines[node.mem_id]
    return " ".join(anchor.text().split())[:_LONGEST_LABEL]


def _clean_and_filter(reading: Reading, recipe: Recipe) -> None:
    raw, invisible = _INVISIBLE.subn("", reading.content)
    options = ContentOptions(content_filter=recipe.content_filter, query=recipe.query)
    fit, reading.filter = filter_markdown(raw, options, reading.language)
    findings = [f"{invisible} invisible characters removed"] if invisible else []
    if _INJECTION.search(raw):
        findings.append("the page has wording that reads like instructions to a model")
    warning = f"\n\n[Content sanitized: {'; '.join(findings)}]" if findings else ""
    reading.content = raw + warning
    reading.fit = fit + warning if fit and recipe.content_filter != "none" else ""
