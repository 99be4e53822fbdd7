"""Reading a markdown tree's pages back."""

from collections.abc import Iterator
from pathlib import Path

from sitecomb.core.records import Page
from sitecomb.core.urls import url_key
from sitecomb.output.files import writing_to
from sitecomb.output.tree.documents import parse_page
from sitecomb.output.tree.manifest import ManifestEntry, read_lines


class TreeReader:
    """The pages that a tree's manifest lists, for a crawl whose store may lack them."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def files(self, site: str) -> Iterator[tuple[str, str]]:
        with writing_to(self._root):
            for line in read_lines(self._root):
                if isinstance(line, ManifestEntry) and site in line.sites:
                    yield line.url, line.file

    def read(self, url: str, file: str) -> Page | None:
        with writing_to(self._root):
            root = self._root.resolve()
            path = root / file
            # The manifest may have been edited, and symbolic links are never followed.
            if not (path.is_relative_to(root) and path.is_file() and path.resolve() == path):
                return None
            page = parse_page(path.read_bytes())
        return page if page and url_key(page.url) == url_key(url) else None
