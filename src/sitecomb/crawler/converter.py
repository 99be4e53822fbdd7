"""Between a `Document` and what the store keeps of it."""

import dataclasses
import functools
import hashlib
from concurrent.futures import Future

from sitecomb.content import EXTRACTOR_VERSION
from sitecomb.content.document import Document, Extra, parse_document
from sitecomb.content.media import DOCUMENTS, SNIFFED_BYTES, media_of
from sitecomb.content.sections import pack_sections
from sitecomb.core.compression import decompress, decompress_start
from sitecomb.core.usage import add_usage
from sitecomb.options.content import ContentOptions
from sitecomb.pages.workers import Share, Workers
from sitecomb.store.rows import Extracted, StoredBody


class Converter:
    """Stamps content with the options that made it, and converts stored HTML for other options."""

    def __init__(self, workers: Workers, options: ContentOptions, agent: str = "sitecomb") -> None:
        self._workers = workers
        self._agent = agent
        self._share = Share()
        self.options = options.content_options()
        self.options_hash = hash_of(self.options)
        """Content with another hash must be converted again before it is compared."""

    def extracted(self, document: Document, earlier: Extracted | None = None) -> Extracted:
        """`earlier` is what its stored HTML gave before, with what robots.txt and headers said."""
        add_usage(document.metadata, earlier.metadata.get("usage", {}) if earlier else {})
        return Extracted(
            document.fingerprint,
            self.options_hash,
            document.title,
            document.metadata,
            document.data,
            document.content,
            document.identity,
            pack_sections(document.sections) if self.options.format == "markdown" else None,
        )

    def convert_again(self, url: str, body: StoredBody) -> Future[Document]:
        task = functools.partial(_parse_stored, url, body, self.options, self._agent)
        head = decompress_start(body.packed, SNIFFED_BYTES)
        is_document = media_of(body.content_type, head) in DOCUMENTS
        return self._workers.submit(task, self._share, is_document=is_document)


def hash_of(options: ContentOptions, extractor_version: int = EXTRACTOR_VERSION) -> str:
    stamp = repr((extractor_version, dataclasses.asdict(options)))
    return hashlib.sha256(stamp.encode()).hexdigest()[:16]


def _parse_stored(url: str, body: StoredBody, options: ContentOptions, agent: str) -> Document:
    """Runs in a worker."""
    html = decompress(body.packed)
    return parse_document(
        html,
        url,
        options,
        content_type=body.content_type,
        robots_headers=body.robots_tags,
        agent=agent,
        extras=Extra.MAIN_TEXT,
    )
