"""Makes a page's text safer to show to a model. Every tool calls this just before it answers."""

import bisect
import re

from sitecomb.content.sections import Section
from sitecomb.mcp.budget import Text

# The two joiners stay, as Persian and emoji need them.
_INVISIBLE = re.compile("[\u200b\u2060-\u2064\ufeff\u202a-\u202e\U000e0000-\U000e007f]")
_INJECTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:all |any )?(?:the |your )?(?:previous|prior|above|earlier)"
    r" (?:instructions|prompts)",
    re.IGNORECASE,
)


def sanitize(title: str, content: str) -> tuple[str, Text]:
    """Both without invisible characters. The content gets a warning if either looks suspicious."""
    clean_title, clean_content = visible(title), visible(content)
    removed = len(title) + len(content) - len(clean_title) - len(clean_content)
    findings = [f"{removed} invisible characters removed"] if removed else []
    if _INJECTION.search(clean_title) or _INJECTION.search(clean_content):
        findings.append("the page has wording that reads like instructions to a model")
    warning = f"\n\n[Content sanitized: {'; '.join(findings)}]" if findings else ""
    return clean_title, Text(clean_content, warning)


def visible_sections(content: str, sections: list[Section]) -> list[Section]:
    """The sections of `visible(content)`, given those of the content."""
    removed = [match.start() for match in _INVISIBLE.finditer(content)]

    def moved(offset: int) -> int:
        return offset - bisect.bisect_left(removed, offset)

    return [
        Section(
            moved(each.start), moved(each.body), tuple(map(visible, each.headings)), each.anchors
        )
        for each in sections
    ]


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)
