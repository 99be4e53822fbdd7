"""Converting stored pages again for `export`, with some of their crawl's options replaced."""

import collections
import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple, get_args

from sitecomb.content.document import Document
from sitecomb.core.errors import ExtractError
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.crawler.converter import Converter, hash_of
from sitecomb.options.content import ContentOptions, Format
from sitecomb.pages.workers import Workers
from sitecomb.store.database import Connection
from sitecomb.store.export import ExportRow, StoredOptions
from sitecomb.store.pages import stored_body

_FIRST_EXTRACTOR = 1

_log = logging.getLogger("sitecomb.store")


class _Reconversion(NamedTuple):
    """A conversion that a worker has yet to finish."""

    converter: Converter
    document: Future[Document]
    keeps_data: bool


def converted_again(
    connection: Connection,
    rows: Iterable[ExportRow],
    stored: dict[str, StoredOptions],
    given: dict[str, Any],
) -> Iterator[Page]:
    known = {name: each.options or guess_options(name) for name, each in stored.items()}
    if None in known.values():
        _log.warning(
            "sitecomb 0.1.0 did not store the options of its crawls, so only their data columns"
            " are kept; give the others again, or crawl once more"
        )
    ahead = collections.deque[tuple[ExportRow, _Reconversion | None]]()
    with contextlib.closing(Workers()) as workers:
        converters = {
            name: Converter(workers, ContentOptions(**(options or {}) | given))
            for name, options in known.items()
        }
        for row in rows:
            state, version, conversion = row.page.state, row.page.version, None
            if version and converters[name := version.options_hash].options_hash != name:
                body = stored_body(connection, row.site_id, state.key)
                document = converters[name].convert_again(state.final_url or state.url, body)
                keeps_data = known[name] is None and "data" not in given
                conversion = _Reconversion(converters[name], document, keeps_data)
            ahead.append((row, conversion))
            if len(ahead) > 4 * workers.size:
                yield _record(*ahead.popleft())
        yield from itertools.starmap(_record, ahead)


def guess_options(options_hash: str) -> dict[str, Any] | None:
    """Release 0.1.0 kept only a hash, which gives away the options that are not free text."""
    names = "format", "main_content", "links", "content_filter"
    for values in itertools.product(get_args(Format), *[(True, False)] * 2, ("none", "prune")):
        options: dict[str, Any] = dict(zip(names, values, strict=True))
        if hash_of(ContentOptions(**options), _FIRST_EXTRACTOR) == options_hash:
            return options
    return None


def _record(row: ExportRow, conversion: _Reconversion | None) -> Page:
    page = row.page
    if conversion and (earlier := page.version):
        try:
            page.version = conversion.converter.extracted(conversion.document.result(), earlier)
        except ExtractError as error:
            page.state.reason = Reason.CONVERSION.value
            return page.record(row.site, row.run, "failed", str(error))
        if conversion.keeps_data:
            page.version.data = earlier.data
    record = page.record(row.site, row.run, row.change)
    if row.before and row.change in ("changed", "removed"):
        record.previous = row.before.as_previous()
    return record
