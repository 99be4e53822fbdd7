"""Which pages give chunks, and which chunks each consumer has.

A page's row is written before any of its changes is given. `held` is then all that the consumer
may have, and `offered` what it will have. Only the end of the feed makes the one the other. So
however far a consumer got before it crashed, the next feed puts it right.
"""

import contextlib
import os
import secrets
import socket
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from sitecomb.core.compression import compress, decompress
from sitecomb.core.errors import StoreError
from sitecomb.core.records import Chunk
from sitecomb.store.database import Store, retrying, stream
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, stored_page
from sitecomb.store.rows import StoredPage
from sitecomb.store.schema import chunk_consumers, contents, given_chunks, pages

PageKey = tuple[int, bytes]
"""The id of a site and the key of a page."""

NO_SITE = 0
"""The site of a page that a consumer has, and that no longer gives chunks."""

# A page's content is decided by its body and its options. Its URL is in each chunk's id.
_SOURCE = pages.c.site_id, pages.c.url, pages.c.fetched_at, contents.c.options_hash
# robots.txt can change it with no download. Both databases give the JSON as we wrote it.
_USAGE = contents.c.metadata["usage"].as_string()


class HeldChunk(msgspec.Struct, array_like=True):
    """A chunk that a consumer has been given, without its text."""

    chunk: Chunk
    is_certain: bool = True
    """False if a feed that added or removed it was not read to its end."""


class ChunkOffer(NamedTuple):
    """A page whose changes are about to be given."""

    key: bytes
    source: tuple[int, StoredPage] | None
    held: list[HeldChunk]
    offered: list[HeldChunk]


def _giving_pages(site_id: int | None) -> sa.Subquery:
    """One page of each set of copies, and of a URL that two sites have, the first site's."""
    identity = sa.func.nullif(contents.c.identity, sa.literal(b"", sa.LargeBinary))
    # Release 0.1.0 marked no copies, and stored no identity.
    alike = pages.c.site_id, identity, sa.case((identity.is_(None), contents.c.fingerprint))
    best = pages.c.duplicate_of.is_not(None), sa.func.length(pages.c.url), pages.c.url
    rank = sa.func.row_number().over(partition_by=alike, order_by=best).label("rank")
    query = sa.select(pages.c.site_id, pages.c.key, rank).join(contents, HAS_CONTENT)
    ranked = (query if site_id is None else query.where(pages.c.site_id == site_id)).subquery()
    first = sa.select(sa.func.min(ranked.c.site_id).label("site_id"), ranked.c.key)
    return first.where(ranked.c.rank == 1).group_by(ranked.c.key).subquery()


def _keys_by_url(giving: sa.Subquery) -> sa.Select[int, bytes]:
    is_giving = sa.and_(giving.c.site_id == pages.c.site_id, giving.c.key == pages.c.key)
    query = sa.select(pages.c.site_id, pages.c.key).select_from(giving.join(pages, is_giving))
    return query.order_by(pages.c.url)


def pages_with_chunks(connection: sa.Connection, site_id: int | None) -> Iterator[PageKey]:
    rows = stream(connection, _keys_by_url(_giving_pages(site_id)))
    return ((row.site_id, row.key) for row in rows)


def load_pages(
    store: Store, connection: sa.Connection, keys: Sequence[PageKey]
) -> dict[bytes, tuple[int, StoredPage]]:
    """Those that have content, each with the id of its site."""
    found: dict[bytes, tuple[int, StoredPage]] = {}
    for site_id in {site_id for site_id, _ in keys} - {NO_SITE}:
        query = sa.select(*STATE, *VERSION).join(contents, HAS_CONTENT)
        query = store.by_keys(query.where(pages.c.site_id == site_id), pages.c.key)
        rows = connection.execute(query, {"keys": [key for of, key in keys if of == site_id]})
        found |= {row.key: (site_id, stored_page(row)) for row in rows}
    return found


class ChunkConsumer:
    """One reading of a consumer's feed. `chunker` names the code and settings that make chunks."""

    def __init__(self, store: Store, name: str, chunker: str, lock: str) -> None:
        self._store, self._name, self._chunker, self._lock = store, name, chunker, lock
        self._is_ours = given_chunks.c.consumer == name
        query = sa.select(chunk_consumers).where(chunk_consumers.c.name == name)
        self._reader = query.with_for_update(key_share=True)

    @retrying
    def acquire(self) -> None:
        """A feed that this process left unfinished is taken over, as nothing may ever close it."""
        holder = f"process {os.getpid()} on {socket.gethostname()}"
        with self._store.writing(serialized=True) as connection:
            last = connection.execute(self._reader).first()
            if last and last.holder != holder and self._store.is_locked(connection, last.lock):
                raise StoreError(f"the chunks for {self._name!r} are being read by {last.holder}")
            row = {"name": self._name, "holder": holder, "lock": self._lock}
            connection.execute(self._store.upsert(chunk_consumers), row)

    def pages_behind(self, connection: sa.Connection, site_id: int | None) -> Iterator[PageKey]:
        """The pages for which it may lack chunks, and then those that it must remove."""
        giving, given = _giving_pages(site_id), given_chunks
        is_current = sa.and_(
            *(given.c[column.key].is_not_distinct_from(column) for column in _SOURCE),
            given.c.usage.is_not_distinct_from(_USAGE),
            given.c.chunker == self._chunker,
            given.c.offered_by.is_(None),
        )
        behind = (
            _keys_by_url(giving)
            .join(contents, HAS_CONTENT)
            .outerjoin(given, self._is_ours & (given.c.key == pages.c.key))
            .where(~is_current)
        )
        yield from ((row.site_id, row.key) for row in stream(connection, behind))
        has = sa.select(given.c.key).where(self._is_ours)
        has = has if site_id is None else has.where(given.c.site_id == site_id)
        gone = sa.select(has.except_(sa.select(giving.c.key)).subquery())
        yield from ((NO_SITE, key) for (key,) in stream(connection, gone))

    def held(self, connection: sa.Connection, keys: list[bytes]) -> dict[bytes, list[HeldChunk]]:
        query = sa.select(given_chunks.c.key, given_chunks.c.held).where(self._is_ours)
        rows = connection.execute(self._store.by_keys(query, given_chunks.c.key), {"keys": keys})
        return {key: _unpack(held) for key, held in rows}

    @retrying
    def offer(self, offers: Sequence[ChunkOffer]) -> None:
        rows = [self._row(offer) for offer in offers if offer.source]
        gone = [{"gone": o.key, "held": _pack(o.held)} for o in offers if not o.source]
        with self._writing() as connection:
            if rows:
                connection.execute(self._store.upsert(given_chunks), rows)
            if gone:
                page = self._is_ours, given_chunks.c.key == sa.bindparam("gone")
                update = given_chunks.update().where(*page)
                connection.execute(update.values(offered_by=self._lock, offered=None), gone)

    @retrying
    def confirm(self) -> None:
        """It has read all that it was offered."""
        given = given_chunks
        is_read = self._is_ours, given.c.offered_by == self._lock
        with self._writing() as connection:
            connection.execute(given.delete().where(*is_read, given.c.offered.is_(None)))
            update = given.update().where(*is_read)
            connection.execute(update.values(held=given.c.offered, offered=None, offered_by=None))

    def _row(self, offer: ChunkOffer) -> dict[str, Any]:
        assert offer.source is not None
        site_id, page = offer.source
        assert page.version is not None
        usage = page.version.metadata.get("usage")
        return {
            "consumer": self._name,
            "key": offer.key,
            "site_id": site_id,
            "url": page.state.url,
            "fetched_at": page.state.fetched_at,
            "options_hash": page.version.options_hash,
            "usage": msgspec.json.encode(usage).decode() if usage else None,
            "chunker": self._chunker,
            "offered_by": self._lock,
            "offered": _pack(offer.offered),
            "held": _pack(offer.held),
        }

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        with self._store.writing() as connection:
            reader = connection.execute(self._reader).one()
            if reader.lock != self._lock:
                raise StoreError(
                    f"a later reader, {reader.holder}, has taken over the chunks for {self._name!r}"
                )
            yield connection


@contextlib.contextmanager
def chunk_consumer(store: Store, name: str, chunker: str) -> Iterator[ChunkConsumer]:
    """Only one process reads a consumer's feed at a time."""
    with store.lock(lock := secrets.token_hex(8)):
        consumer = ChunkConsumer(store, name, chunker, lock)
        consumer.acquire()
        yield consumer


def _pack(chunks: list[HeldChunk]) -> bytes:
    return compress(msgspec.msgpack.encode(chunks))


def _unpack(packed: bytes) -> list[HeldChunk]:
    return msgspec.msgpack.decode(decompress(packed), type=list[HeldChunk])
