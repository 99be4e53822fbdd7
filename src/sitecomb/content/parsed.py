"""A page's tree and head, from which its links are read and its content is converted."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from sitecomb.content.files import convert_file
from sitecomb.content.html.charset import clean
from sitecomb.content.html.metadata import read_head
from sitecomb.content.html.tree import parse
from sitecomb.core.resolver import Resolver


@contextmanager
def collector_paused() -> Iterator[None]:
    """Blocks form no cycles, and to search them for some takes a third of a long page's time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class ParsedHtml:
    """A parsed page. Read its links first: making a `Conversion` of it prunes the tree."""

    def __init__(self, utf8: bytes, url: str | None, *, xhtml: bool = False) -> None:
        self.tree = parse(utf8, xhtml=xhtml)
        self.head = read_head(self.tree)
        self.resolver = Resolver(url and clean(url), self.head.base)
        self.file_metadata: dict[str, Any] = {}
        """Empty unless it was made from a PDF or an Office file."""

    @classmethod
    def from_file(cls, body: bytes, url: str | None, *, is_pdf: bool) -> Self:
        file = convert_file(body, is_pdf=is_pdf)
        page = cls(file.as_page(), url)
        page.file_metadata = {"file_type": file.file_type, **file.reports}
        return page
