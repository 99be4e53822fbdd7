"""Stored pages as markdown with sections, whichever format or release they were stored in."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future

from sitecomb.api.reconversion import guess_options, warn_of_unknown_options
from sitecomb.content.document import Document
from sitecomb.content.sections import Written, sections_of_markdown, unpack_sections
from sitecomb.core.errors import ExtractError
from sitecomb.crawler.converter import Converter
from sitecomb.options.content import ContentOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.database import Connection
from sitecomb.store.pages import stored_body
from sitecomb.store.rows import StoredPage
from sitecomb.store.sites import recorded_options

_log = logging.getLogger("sitecomb.store")


class MarkdownReader:
    """Converts a page's stored body again, in a worker, if its content has no sections."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._converters: dict[str, Converter] = {}

    def read(
        self, connection: Connection, pages: Sequence[tuple[int, StoredPage]]
    ) -> list[Written]:
        """Each page has content, and comes with the id of its site."""
        started = [(page, self._convert(connection, site_id, page)) for site_id, page in pages]
        return [_markdown_of(page, conversion) for page, conversion in started]

    def _convert(
        self, connection: Connection, site_id: int, page: StoredPage
    ) -> Future[Document] | None:
        state, version = page.state, page.version
        assert version is not None
        if version.sections is not None:
            return None
        converter = self._converter(connection, version.options_hash)
        body = stored_body(connection, site_id, state.key)
        return converter.convert_again(state.final_url or state.url, body)

    def _converter(self, connection: Connection, options_hash: str) -> Converter:
        if options_hash not in self._converters:
            known = recorded_options(connection, options_hash) or guess_options(options_hash)
            if known is None:
                warn_of_unknown_options("the defaults are used until the next crawl")
            options = ContentOptions(**(known or {}) | {"format": "markdown", "data": ()})
            self._converters[options_hash] = Converter(self._workers, options)
        return self._converters[options_hash]


def _markdown_of(page: StoredPage, conversion: Future[Document] | None) -> Written:
    version = page.version
    assert version is not None
    if conversion is None:
        assert version.sections is not None
        return Written(version.content, unpack_sections(version.sections))
    try:
        document = conversion.result()
    except ExtractError as error:
        _log.warning("%s is given as it was stored, without anchors: %s", page.state.url, error)
        return Written(version.content, sections_of_markdown(version.content))
    return Written(document.content, document.sections)
