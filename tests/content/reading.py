"""Read our markdown back as a real parser does."""

import re

from markdown_it import MarkdownIt

from sitecomb import extract

URL = "https://example.com/docs/page.html"
PARSER = MarkdownIt("commonmark", {"maxNesting": 200, "xhtmlOut": False}).enable(
    ["table", "strikethrough"]
)


def markdown(html, **options):
    return extract(html, URL, **options).content


def read_back(html, **options):
    """The HTML that our markdown stands for, with no line breaks around its tags."""
    return re.sub(r"\n(?=<)|(?<=>)\n", "", PARSER.render(markdown(html, **options)))


def fences(html):
    """The language and code of each fence."""
    tokens = PARSER.parse(markdown(html))
    return [(token.info, token.content[:-1]) for token in tokens if token.type == "fence"]
