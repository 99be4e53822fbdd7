"""What the reader of a file format gives: HTML, which then goes the way of any page."""

import re
from html import escape
from typing import Any, NamedTuple

from sitecomb.content.html.charset import clean

# What programs fill in when the author leaves a property empty.
_FILLER = re.compile(
    r"untitled\b.*|unknown(?: title)?|\(?(?:anonymous|unspecified)\)?"
    r"|powerpoint presentation|slide 1|word document|microsoft \w+ - .*"
    r"|.*\.(?:docx?|dvi|indd|odt|pdf|pptx?|qxd|rtf|tex)",
    re.I,
)


class FileInfo(NamedTuple):
    """A document's properties."""

    title: str = ""
    author: str = ""
    description: str = ""
    language: str = ""
    published: str = ""
    modified: str = ""


class ConvertedFile(NamedTuple):
    """A document's content as HTML, and what is known about it."""

    file_type: str
    body: str
    info: FileInfo
    reports: dict[str, Any]
    """Further keys of its metadata."""

    def as_page(self) -> bytes:
        info = FileInfo(*("" if _FILLER.fullmatch(each.strip()) else each for each in self.info))
        names = {
            "author": info.author,
            "description": info.description,
            "language": info.language,
            "dcterms.created": info.published,
            "dcterms.modified": info.modified,
        }
        head = "".join(f'<meta name="{k}" content="{escape(v)}">' for k, v in names.items() if v)
        return clean(
            f"<!doctype html><title>{escape(info.title)}</title>{head}<body>{self.body}"
        ).encode()
