"""The stored pages as chunks, and the changes in those for a consumer."""

import contextlib
import itertools
import pickle
import tempfile
from collections.abc import Generator, Iterable, Iterator
from typing import Self

from msgspec.structs import replace

from sitecomb.api.markdown import MarkdownReader
from sitecomb.api.querying import Db
from sitecomb.content import EXTRACTOR_VERSION
from sitecomb.content.chunking import chunks_of
from sitecomb.core.errors import unusable_temporary_folder
from sitecomb.core.records import Chunk
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.runs import DEFAULT_DB, ChunkOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.chunks import (
    ChunkConsumer,
    ChunkOffer,
    HeldChunk,
    PageKey,
    chunk_consumer,
    load_pages,
    pages_with_chunks,
)
from sitecomb.store.connect import open_store
from sitecomb.store.database import Store, retrying
from sitecomb.store.sites import find_site
from sitecomb.version import __version__

_BATCH = 16


class ChunkFeed:
    """An iterator over chunks. Its consumer moves on once all of them have been read.

    In a `with` block that waits for the block to end without an error, so the chunks can be
    collected first and stored afterwards.
    """

    def __init__(self, steps: Generator[Chunk | None]) -> None:
        """`steps` gives None after the last chunk, and moves the consumer on if it is resumed."""
        self._steps = steps
        self._is_read = self._is_in_block = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Chunk:
        if not self._is_read and (chunk := next(self._steps)) is not None:
            return chunk
        self._is_read = True
        if not self._is_in_block:
            next(self._steps, None)
        raise StopIteration

    def close(self) -> None:
        """Stop, and leave the consumer where it is."""
        self._steps.close()

    def __enter__(self) -> Self:
        self._is_in_block = True
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if self._is_read and error_type is None:
            next(self._steps, None)
        self.close()


def chunks(
    db: Db = DEFAULT_DB,
    *,
    site: str | None = None,
    consumer: str | None = None,
    max_chars: int = ChunkOptions.max_chars,
) -> ChunkFeed:
    """The stored pages as chunks of markdown, each of at most `max_chars` characters.

    With a `consumer`, only the chunks that it must add and remove since it last read to the end.
    """
    return ChunkFeed(_steps(db, site, ChunkOptions(consumer=consumer, max_chars=max_chars)))


def _steps(db: Db, site: str | None, options: ChunkOptions) -> Generator[Chunk | None]:
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=False, writes=bool(options.consumer)))
        reader = MarkdownReader(stack.enter_context(contextlib.closing(Workers())))
        consumer = None
        if options.consumer:
            chunker = f"{__version__} {EXTRACTOR_VERSION} {options.max_chars}"
            consumer = stack.enter_context(chunk_consumer(store, options.consumer, chunker))
        # Embedding can take hours. A transaction held for so long would bloat the database.
        with store.reading() as connection:
            site_id = find_site(connection, SeedUrl.parse(site).origin) if site else None
            select = consumer.pages_behind if consumer else pages_with_chunks
            batches = stack.enter_context(_spooled_batches(select(connection, site_id)))
        for keys in batches:
            changes, offers = _read_batch(store, reader, consumer, keys, options.max_chars)
            if consumer:
                consumer.offer(offers)
            yield from changes
        yield None
        if consumer:
            consumer.confirm()


@contextlib.contextmanager
def _spooled_batches(keys: Iterable[PageKey]) -> Iterator[Iterator[list[PageKey]]]:
    rest, count = iter(keys), 0
    with contextlib.ExitStack() as stack:
        try:
            spool = stack.enter_context(tempfile.TemporaryFile(prefix="sitecomb-"))
            while batch := list(itertools.islice(rest, _BATCH)):
                pickle.dump(batch, spool)
                count += 1
            spool.seek(0)
        except OSError as error:
            raise unusable_temporary_folder(error) from error
        yield (pickle.load(spool) for _ in range(count))


@retrying
def _read_batch(
    store: Store,
    reader: MarkdownReader,
    consumer: ChunkConsumer | None,
    keys: list[PageKey],
    max_chars: int,
) -> tuple[list[Chunk], list[ChunkOffer]]:
    with store.reading() as connection:
        pages = load_pages(store, connection, keys)
        markdown = dict(zip(pages, reader.read(connection, list(pages.values())), strict=True))
        held = consumer.held(connection, [key for _, key in keys]) if consumer else {}
    changes, offers = [], []
    for _, key in keys:
        current = []
        if (source := pages.get(key)) and (version := source[1].version):
            current = chunks_of(source[1].state.url, version.title, markdown[key], max_chars)
            current = [replace(each, usage=version.metadata.get("usage", {})) for each in current]
        offered = [HeldChunk(replace(chunk, text="")) for chunk in current]
        changed, may_have = _differences(held.get(key, []), current, offered)
        changes += changed
        offers.append(ChunkOffer(key, source, may_have, offered))
    return changes, offers


def _differences(
    held: list[HeldChunk], current: list[Chunk], offered: list[HeldChunk]
) -> tuple[list[Chunk], list[HeldChunk]]:
    """The changes in one page, and what a consumer that stops among them may be left with.

    A chunk whose title, anchor or usage has changed keeps its id, and is added again.
    """
    unmatched = {each.chunk.id: each for each in held}
    changes, may_have = [], []
    for chunk, entry in zip(current, offered, strict=True):
        is_held = unmatched.pop(chunk.id, None) == entry
        may_have.append(replace(entry, is_certain=is_held))
        if not is_held:
            changes.append(chunk)
    for entry in unmatched.values():
        may_have.append(replace(entry, is_certain=False))
        changes.append(replace(entry.chunk, change="removed"))
    return changes, may_have
