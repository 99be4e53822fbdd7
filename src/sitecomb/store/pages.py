"""Reading and writing one site's pages during a run."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict

from sitecomb.core.records import DIFFERENCES, Change
from sitecomb.core.urls import url_digest
from sitecomb.store.database import AnySelect, Store, fetch, retrying, stream
from sitecomb.store.rows import Extracted, PageState, ReplacedBody, StoredBody, StoredPage, Synopsis
from sitecomb.store.schema import bodies, changes, contents, pages, sites
from sitecomb.store.sites import StoredRun

STATE = [pages.c[name] for name in PageState.__struct_fields__]
VERSION = [contents.c[name] for name in Extracted.__struct_fields__]
HAS_CONTENT = sa.and_(contents.c.site_id == pages.c.site_id, contents.c.key == pages.c.key)

_SCAN_BATCH = 500


def stored_page(row: Sequence[Any]) -> StoredPage:
    """From a row that starts with STATE and VERSION."""
    version = row[len(STATE) : len(STATE) + len(VERSION)]
    return StoredPage(PageState(*row[: len(STATE)]), Extracted(*version) if version[0] else None)


def find_page(connection: sa.Connection, url: str) -> tuple[int, StoredPage] | None:
    """The page with content that is stored under a URL, with the id of its site."""
    query = (
        sa.select(*STATE, *VERSION, pages.c.site_id)
        .join(contents, HAS_CONTENT)
        .where(pages.c.site_id.in_(sa.select(sites.c.id)), pages.c.key == url_digest(url))
    )
    row = connection.execute(query.order_by(pages.c.site_id)).first()
    return (row.site_id, stored_page(row)) if row else None


def stored_body(connection: sa.Connection, site_id: int, key: bytes) -> StoredBody:
    query = sa.select(*(bodies.c[name] for name in StoredBody.__struct_fields__))
    return StoredBody(
        *connection.execute(query.where(bodies.c.site_id == site_id, bodies.c.key == key)).one()
    )


def pages_in_list(
    connection: sa.Connection, token: str
) -> Iterator[tuple[str, str, PageState, bool]]:
    """For each page of a list of URLs: its site's name and URL, and whether it has content."""
    query = (
        sa.select(sites.c.name, sites.c.url, contents.c.id.is_not(None), *STATE)
        .select_from(pages.join(sites).outerjoin(contents, HAS_CONTENT))
        .where(pages.c.lists.contains(token))
    )
    for name, url, has_content, *state in stream(connection, query):
        yield name, url, PageState(*state), has_content


def input_headings(connection: sa.Connection, site_id: int | None) -> list[str]:
    """The headings of the cells that lists of URLs gave the stored pages."""
    query = sa.select(pages.c.inputs).where(pages.c.inputs.is_not(None))
    if site_id is not None:
        query = query.where(pages.c.site_id == site_id)
    headings: dict[str, None] = {}
    for (inputs,) in stream(connection, query):
        for rows in inputs.values():
            headings |= {heading: None for _, cells in rows for heading in cells}
    return list(headings)


class Outcome(msgspec.Struct):
    """The result of checking one page in a run, ready to be saved."""

    change: Change
    page: StoredPage
    before: StoredPage
    """As it was stored. Only the parts of `page` that differ from it are written."""
    body: StoredBody | None = None
    replaced: Extracted | None = None
    """The earlier version, if the page changed or was removed."""
    error: str | None = None
    lastmod_was_stale: bool = False
    replaced_body: ReplacedBody | None = None
    joins_list: bool = False
    """Whether it is new to the readers of a list, even if another job has stored it."""

    @property
    def has_new_state(self) -> bool:
        return self.page.state != self.before.state

    @property
    def has_new_version(self) -> bool:
        return self.page.version is not self.before.version


class SitePages:
    """The stored pages of one site, which a run loads and saves in batches."""

    def __init__(self, store: Store, run: StoredRun) -> None:
        self._store = store
        self._run = run
        self._upserts = {table: store.upsert(table) for table in (pages, bodies)}

        def state_with(*columns: sa.ColumnElement[Any]) -> AnySelect:
            query = sa.select(*STATE, *columns).outerjoin(contents, HAS_CONTENT)
            return store.by_keys(query.where(pages.c.site_id == run.site_id), pages.c.key)

        self._load = state_with(*VERSION)
        self._last_checks = state_with(contents.c.id)
        self._synopses = state_with(*(contents.c[name] for name in Synopsis.__struct_fields__[1:]))
        originals = (
            sa.select(contents.c.identity, pages.c.url)
            .join(pages, HAS_CONTENT)
            .where(
                contents.c.site_id == run.site_id,
                pages.c.duplicate_of.is_(None),
                pages.c.reason.is_(None),
            )
            .order_by(contents.c.id)
        )
        self._originals = store.by_keys(originals, contents.c.identity)

        def by_keys(table: sa.Table, *names: str) -> AnySelect:
            query = sa.select(table.c.key, *(table.c[name] for name in names))
            return store.by_keys(query.where(table.c.site_id == run.site_id), table.c.key)

        self._bodies = by_keys(bodies, *StoredBody.__struct_fields__)
        self._states = by_keys(pages, *PageState.__struct_fields__[1:])
        self._keys_in = by_keys(contents), by_keys(changes)

    def load(self, keys: Sequence[bytes]) -> dict[bytes, StoredPage]:
        return {row[0]: stored_page(row) for row in self._rows(self._load, keys)}

    def last_checks(self, keys: Sequence[bytes]) -> dict[bytes, tuple[PageState, bool]]:
        """Each page's state, and whether it has content."""
        rows = self._rows(self._last_checks, keys)
        return {row[0]: (PageState(*row[:-1]), row[-1] is not None) for row in rows}

    def synopses(self, keys: Sequence[bytes]) -> dict[bytes, Synopsis]:
        """Of those that have content."""
        rows, width = self._rows(self._synopses, keys), len(STATE)
        return {
            row[0]: Synopsis(PageState(*row[:width]), *row[width:]) for row in rows if row[width]
        }

    @retrying
    def _rows(self, query: AnySelect, keys: Sequence[bytes]) -> Sequence[Sequence[Any]]:
        if not keys:
            return ()
        with self._store.reading() as connection:
            return connection.execute(query, {"keys": keys}).all()

    def body(self, key: bytes) -> StoredBody:
        return self.bodies([key])[key]

    def bodies(self, keys: Sequence[bytes]) -> dict[bytes, StoredBody]:
        return {key: StoredBody(*body) for key, *body in self._rows(self._bodies, keys)}

    def states(self, keys: Sequence[bytes]) -> list[PageState]:
        """Without their content, which is most of a page's size."""
        return [PageState(*row) for row in self._rows(self._states, keys)]

    def ever_had_content(self, keys: Sequence[bytes]) -> set[bytes]:
        """Those of the pages that have content, or have been removed."""
        found = set[bytes]()
        for query in self._keys_in:
            found.update(key for (key,) in self._rows(query, [k for k in keys if k not in found]))
        return found

    def key_batches(self) -> Iterator[list[bytes]]:
        query = sa.select(pages.c.key).where(pages.c.site_id == self._run.site_id)
        query, after = query.order_by(pages.c.key).limit(_SCAN_BATCH), b""
        while keys := [key for (key,) in fetch(self._store, query.where(pages.c.key > after))]:
            yield keys
            after = keys[-1]

    def originals(self, identities: Sequence[bytes]) -> dict[bytes, str]:
        """For each identity, the URL of a working page that has it and is not a copy."""
        return {row[0]: row[1] for row in reversed(self._rows(self._originals, identities))}

    def count_suspects(self, text_hash: str, limit: int) -> int:
        """How many pages last showed this text in place of their own, up to `limit`."""
        alike = pages.c.site_id == self._run.site_id, pages.c.suspect == text_hash
        return len(fetch(self._store, sa.select(pages.c.key).where(*alike).limit(limit)))

    @retrying
    def mark_suspect(self, key: bytes, text_hash: str) -> None:
        """Have the next run download and judge a page that is stored with a suspect text."""
        page = pages.update().where(pages.c.site_id == self._run.site_id, pages.c.key == key)
        with self._store.writing() as connection:
            connection.execute(page.values(suspect=text_hash, etag=None, last_modified=None))

    def any_listed(self) -> bool:
        query = sa.select(pages.c.key).where(pages.c.site_id == self._run.site_id, pages.c.listed)
        return bool(fetch(self._store, query.limit(1)))

    def urls_with_content(self) -> Iterator[str]:
        query = (
            sa.select(pages.c.key, pages.c.url)
            .join(contents, HAS_CONTENT)
            .where(pages.c.site_id == self._run.site_id)
        )
        query, after = query.order_by(pages.c.key).limit(_SCAN_BATCH), b""
        # Bound both tables, or PostgreSQL scans one of them from its start for each batch.
        while rows := fetch(self._store, query.where(pages.c.key > after, contents.c.key > after)):
            yield from (row[1] for row in rows)
            after = rows[-1].key

    def save(self, outcomes: Sequence[Outcome]) -> None:
        """A page, its links and its change commit together."""
        may_have_committed = False

        @retrying
        def save() -> None:
            nonlocal may_have_committed
            with self._store.writing() as connection:
                if not (may_have_committed and self._is_saved(connection, outcomes)):
                    self._write(connection, outcomes)
                may_have_committed = True

        if any(o.has_new_state or o.has_new_version for o in outcomes):
            save()

    def _is_saved(self, connection: sa.Connection, outcomes: Sequence[Outcome]) -> bool:
        """Whether an earlier attempt committed these, although its acknowledgement was lost."""
        sample = next(o for o in outcomes if o.has_new_state or o.has_new_version)
        row = connection.execute(self._load, {"keys": [sample.page.state.key]}).first()
        return row is not None and stored_page(row) != sample.before

    def _write(self, connection: sa.Connection, outcomes: Sequence[Outcome]) -> None:
        def write(statement: sa.Insert, rows: list[tuple[Outcome, dict[str, Any]]]) -> None:
            if rows:
                site = {"site_id": self._run.site_id}
                connection.execute(
                    statement, [{**site, "key": o.page.state.key, **row} for o, row in rows]
                )

        def delete(table: sa.Table, deleted: list[Outcome]) -> None:
            if keys := [{"deleted": o.page.state.key} for o in deleted]:
                page = table.c.site_id == self._run.site_id, table.c.key == sa.bindparam("deleted")
                connection.execute(table.delete().where(*page), keys)

        versions = [o for o in outcomes if o.has_new_version]
        states = [(o, asdict(o.page.state)) for o in outcomes if o.has_new_state]
        write(self._upserts[pages], states)
        delete(contents, [o for o in versions if o.before.version])
        # RETURNING, from SQLite 3.35, makes it one statement, so the search index is flushed once.
        insert = contents.insert()
        write(
            insert.returning(contents.c.id) if connection.dialect.insert_returning else insert,
            [(o, asdict(o.page.version)) for o in versions if o.page.version],
        )
        delete(bodies, [o for o in versions if not o.page.version])
        write(self._upserts[bodies], [(o, asdict(o.body)) for o in outcomes if o.body])
        changed = [o for o in outcomes if o.change in DIFFERENCES or o.replaced_body]
        write(changes.insert(), [(o, self._change(o)) for o in changed])
        if any(o.lastmod_was_stale for o in outcomes):
            this_site = sites.update().where(sites.c.id == self._run.site_id)
            connection.execute(this_site.values(lastmod_stale_at=time.time()))

    def _change(self, outcome: Outcome) -> dict[str, Any]:
        return {
            "run_id": self._run.id,
            "change": outcome.change,
            "reason": outcome.page.state.reason,
            "before": outcome.replaced.pack() if outcome.replaced else None,
            "body": outcome.replaced_body.pack() if outcome.replaced_body else None,
            "data": outcome.page.version.data if outcome.page.version else None,
        }
