"""A parsed page to its content, title, metadata and data."""

from functools import partial
from typing import Any

from sitecomb.content.html.anchors import mark_anchors
from sitecomb.content.html.blocks import Block, SegmentedPage
from sitecomb.content.html.metadata import language_of
from sitecomb.content.html.preprocess import narrow, prepare
from sitecomb.content.main_content import BlockSelection, main_part, whole_page
from sitecomb.content.metadata import read_metadata
from sitecomb.content.parsed import ParsedHtml
from sitecomb.content.sections import Written, join_parts
from sitecomb.content.writers import write
from sitecomb.content.writers.markdown import MarkdownWriter
from sitecomb.content.writers.outline import outline
from sitecomb.options.content import ContentOptions


class Conversion:
    """A page's content, chosen and written as the options say.

    `data` and `filters` are imported on first use, since most crawls need neither.
    """

    def __init__(
        self, source: ParsedHtml, options: ContentOptions, *, anchors: bool = True
    ) -> None:
        tree, head = source.tree, source.head
        self._source, self._options = source, options
        self._reports = dict(source.file_metadata)
        # Both are read from the whole page, so before anything prunes it.
        self.data = self._read_data() if options.data else {}
        metadata = read_metadata(tree, head, source.resolver)
        # A file has no boilerplate, and selectors are meant for the site's HTML.
        is_file = bool(source.file_metadata)
        if (options.select or options.drop) and not is_file:
            selected = narrow(tree, options.select, options.drop)
            if options.select:
                self._reports["selected"] = selected
        prepare(tree)
        if anchors and options.format == "markdown":
            mark_anchors(tree)
        is_whole, headline = options.select or is_file, metadata.get("headline", "")
        main = self._main = whole_page(tree) if is_whole else main_part(tree, head, headline)
        self.title = head.title or head.first("og:title") or _first_title(main.blocks)
        chosen = self._chosen = main if options.main_content or options.select else whole_page(tree)
        is_filtered = options.content_filter != "none"
        self.content, self.sections = self._filter(chosen) if is_filtered else self._write(*chosen)
        self.metadata = ({"title": self.title} if self.title else {}) | metadata | self._reports

    @property
    def main_text(self) -> str:
        return text_of(self._main)

    def canonical(self) -> str:
        """The chosen content as unfiltered markdown with its links, however it is written."""
        options = self._options
        is_plain = options.links and options.content_filter == "none"
        if is_plain and options.format == "markdown":
            return self.content
        return write(outline(*self._chosen), "markdown", self._source.resolver, links=True)

    def _write(self, page: SegmentedPage, blocks: list[Block]) -> Written:
        options, resolver, root = self._options, self._source.resolver, outline(page, blocks)
        if options.format == "markdown":
            parts = MarkdownWriter(resolver, options.links).write_each(root.parts)
            return join_parts(parts, is_paged="pages" in self._source.file_metadata)
        return Written(write(root, options.format, resolver, links=options.links), [])

    def _read_data(self) -> dict[str, Any]:
        from sitecomb.content.data import read_columns

        source = self._source
        data, unread = read_columns(self._options.data, source.tree, source.head, source.resolver)
        if unread:
            self._reports["unread_data"] = unread
        return data

    def _filter(self, chosen: BlockSelection) -> Written:
        from sitecomb.content.filters import filter_blocks

        language = language_of(self._source.head)
        write_blocks = partial(self._write, chosen.page)
        content, report = filter_blocks(*chosen, write_blocks, self._options, language)
        self._reports["filter"] = report
        return content


def text_of(selection: BlockSelection) -> str:
    return "\n".join(block.text for block in selection.blocks)


def _first_title(blocks: list[Block]) -> str:
    titles = (block.text for block in blocks if block.kind == "heading" and block.box.heading == 1)
    return next(titles, "").replace("\n", " ")
