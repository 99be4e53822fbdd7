"""A page's body to what the tools say of it. This runs in a worker process."""

import re
from typing import Literal

import msgspec

from sitecomb.content.document import Document, Extra
from sitecomb.content.filters import FilterReport, filter_markdown
from sitecomb.options.content import ContentFilter, ContentOptions

OutputFormat = Literal["markdown", "text", "structured", "markdown-clean"]

# Not the two joiners, without which Persian and emoji are misspelt.
_INVISIBLE = re.compile("[\u200b\u2060-\u2064\ufeff\u202a-\u202e\U000e0000-\U000e007f]")
_INJECTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:all |any )?(?:the |your )?(?:previous|prior|above|earlier)"
    r" (?:instructions|prompts)",
    re.IGNORECASE,
)


class ContentSpec(msgspec.Struct, frozen=True):
    """All that decides what a body is turned into."""

    format: OutputFormat = "markdown-clean"
    main_content: bool = True
    links: bool = True
    content_filter: ContentFilter = "none"
    query: str | None = None


class PageResult(msgspec.Struct):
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


EXTRAS = Extra.LINK_TEXTS | Extra.CREDENTIAL_INPUT


def content_options(recipe: ContentSpec) -> ContentOptions:
    is_clean = recipe.format == "markdown-clean"
    return ContentOptions(
        format="text" if recipe.format == "text" else "markdown",
        main_content=is_clean and recipe.main_content,
        links=is_clean and recipe.links,
        drop=["[aria-hidden=true i]"] if is_clean else [],
    )


def read(page: Document, recipe: ContentSpec) -> PageResult:
    is_html = recipe.format == "structured" and page.scripts
    reading = PageResult(
        page.title,
        page.body_html if is_html else page.content,
        language=page.language,
        links_found=page.link_count,
        links=page.link_texts,
        asks_for_credentials=page.has_credential_input,
    )
    if recipe.format == "markdown-clean":
        _clean_and_filter(reading, recipe)
    return reading


def _clean_and_filter(reading: PageResult, recipe: ContentSpec) -> None:
    raw, invisible = _INVISIBLE.subn("", reading.content)
    options = ContentOptions(content_filter=recipe.content_filter, query=recipe.query)
    fit, reading.filter = filter_markdown(raw, options, reading.language)
    findings = [f"{invisible} invisible characters removed"] if invisible else []
    if _INJECTION.search(raw):
        findings.append("the page has wording that reads like instructions to a model")
    warning = f"\n\n[Content sanitized: {'; '.join(findings)}]" if findings else ""
    reading.content = raw + warning
    reading.fit = fit + warning if fit and recipe.content_filter != "none" else ""
