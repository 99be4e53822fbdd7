"""Writes the chosen blocks as markdown, text or HTML, by way of an `outline`."""

from sitecomb.content.writers.html import HtmlWriter
from sitecomb.content.writers.markdown import MarkdownWriter
from sitecomb.content.writers.outline import BlockGroup
from sitecomb.content.writers.text import write_text
from sitecomb.core.resolver import Resolver
from sitecomb.options.content import Format


def write(page: BlockGroup, format: Format, resolver: Resolver, *, links: bool) -> str:
    if format == "text":
        return write_text(page.parts)
    writer = MarkdownWriter if format == "markdown" else HtmlWriter
    return writer(resolver, links).write(page.parts)
