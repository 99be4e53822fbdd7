"""How many code blocks of three manuals come through `extract` intact, and how much navigation.

    apt-get install python3.11-doc postgresql-doc-15 mkdocs-doc
    python benchmarks/code_blocks.py

lxml reads each <pre> from the page, and markdown-it-py reads the fences back from the markdown.
A block is intact when a fence holds the same text, line breaks at its two ends aside and with
no-break spaces as spaces. A hole is a line of the page's own content, which a selector names,
that the main content lacks. Exits with 1 when under 99% of the blocks are intact, over 0.1% of
the lines are lost, or any navigation is left.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import lxml.html
from markdown_it import MarkdownIt

from sitecomb import extract

DOCS = Path("/usr/share/doc")
GOAL = 0.99
MAX_HOLES = 0.001
PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


@dataclass(frozen=True)
class Manual:
    package: str
    folder: str
    content: str
    """The selector of all that the author wrote."""
    navigation: tuple[str, ...]
    """Markdown that only the bars, sidebars and footers of its pages would give."""


MANUALS = (
    Manual(
        "python3.11-doc",
        "python3.11/html",
        "[role=main]",
        ("Previous topic", "[previous](", "Next topic", "[Show Source]", "[Please donate.]", "[¶]"),
    ),
    Manual(
        "postgresql-doc-15",
        "postgresql-doc-15/html",
        "body > :not(.navheader, .navfooter)",
        ("[Prev](", "[Up](", "[Home]("),
    ),
    Manual(
        "mkdocs-doc",
        "mkdocs/html",
        "[role=main]",
        ("[Previous](", "[Next](", "Documentation built with [", "Open this help", "\uf0c1]("),
    ),
)


def code_in_html(page: bytes) -> Counter[str]:
    root = lxml.html.fromstring(page, parser=lxml.html.HTMLParser(encoding="utf-8"))
    for number in root.find_class("linenos"):
        number.drop_tree()
    blocks = (pre.text_content().replace("\xa0", " ").strip("\n") for pre in root.iter("pre"))
    return Counter(block for block in blocks if block.strip())


def code_in_markdown(markdown: str) -> Counter[str]:
    fences = (token for token in PARSER.parse(markdown) if token.type == "fence")
    return Counter(fence.content.strip("\n") for fence in fences)


def lines_of(page: bytes, select: str | None = None) -> Counter[str]:
    # Sphinx puts a page's table of contents in a <nav>, inside the content.
    text = extract(page, format="text", select=select, drop="nav" if select else None).content
    return Counter(filter(None, text.splitlines()))


def measure(manual: Manual) -> bool:
    paths = sorted((DOCS / manual.folder).rglob("*.html"))
    if not paths:
        sys.exit(f"{manual.package} is not installed")
    blocks = intact = navigating = lines = holes = 0
    for path in paths:
        page = path.read_bytes()
        markdown = extract(page, f"https://docs.example/{path.relative_to(DOCS)}").content
        expected = code_in_html(page)
        lost = expected - code_in_markdown(markdown) if expected else Counter()
        left = [words for words in manual.navigation if words in markdown]
        blocks += expected.total()
        intact += expected.total() - lost.total()
        navigating += bool(left)
        written = lines_of(page, manual.content)
        missing = written - lines_of(page)
        lines += written.total()
        holes += missing.total()
        if lost or left or missing:
            faults = f"{lost.total()} blocks lost, navigation {left}, holes {list(missing)[:3]}"
            print(f"{path}: {faults}", file=sys.stderr)
    print(
        f"{manual.package:18} {len(paths):5} pages  {intact:5} of {blocks:5} blocks intact"
        f" ({intact / blocks:.2%})  {navigating} pages with navigation"
        f"  {holes} of {lines} lines lost"
    )
    return intact >= GOAL * blocks and holes <= MAX_HOLES * lines and not navigating


if __name__ == "__main__":
    passed = [measure(manual) for manual in MANUALS]
    sys.exit(0 if all(passed) else 1)
