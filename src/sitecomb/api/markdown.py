"""Stored pages as markdown with sections, whichever format or release they were stored in."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from sitecomb.api.reconversion import guess_options
from sitecomb.content.sections import (
    Written,
    sections_of_markdown,
    unpack_sections,
    with_anchors_of,
)
from sitecomb.core.compression import compress
from sitecomb.core.errors import ExtractError
from sitecomb.crawler.converter import Converter
from sitecomb.options.content import ContentOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.database import Connection
from sitecomb.store.pages import stored_body
from sitecomb.store.rows import StoredBody, StoredPage
from sitecomb.store.sites import recorded_options

_log = logging.getLogger("sitecomb.store")


class MarkdownReader:
    """Converts a page's stored body again, in a worker, if its content has no sections."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._converters: dict[str, Converter | None] = {}
        self._whole_page = Converter(workers, ContentOptions(main_content=False))

    def read(
        self, connection: Connection, pages: Sequence[tuple[int, StoredPage]]
    ) -> list[Written]:
        """Each page has content, and comes with the id of its site."""
        started = [self._start(connection, site_id, page) for site_id, page in pages]
        return [finish() for finish in started]

    def _start(
        self, connection: Connection, site_id: int, page: StoredPage
    ) -> Callable[[], Written]:
        state, version = page.state, page.version
        assert version is not None
        content, packed = version.content, version.sections
        if packed is not None:
            return lambda: Written(content, unpack_sections(packed))
        url, body = state.final_url or state.url, stored_body(connection, site_id, state.key)
        converter = self._converter(connection, version.options_hash)
        conversion = (converter or self._whole_page).convert_again(url, body)

        def finish() -> Written:
            try:
                document = conversion.result()
                if converter:
                    return Written(document.content, document.sections)
                # Its options are unknown, so only the stored content says what they left out.
                text = self._as_markdown(url, content)
                return Written(text, with_anchors_of(document.sections, sections_of_markdown(text)))
            except ExtractError as error:
                _log.warning("%s is given as it was stored, without anchors: %s", url, error)
                return Written(content, sections_of_markdown(content))

        return finish

    def _as_markdown(self, url: str, content: str) -> str:
        if not content.startswith("<"):
            return content
        html = StoredBody("text/html; charset=utf-8", [], compress(content.encode()))
        return self._whole_page.convert_again(url, html).result().content

    def _converter(self, connection: Connection, options_hash: str) -> Converter | None:
        """None for options that release 0.1.0 did not record."""
        if options_hash not in self._converters:
            known = recorded_options(connection, options_hash) or guess_options(options_hash)
            as_markdown: dict[str, Any] = {"format": "markdown", "data": ()}
            self._converters[options_hash] = (
                Converter(self._workers, ContentOptions(**known | as_markdown)) if known else None
            )
        return self._converters[options_hash]
