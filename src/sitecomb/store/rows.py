"""A page as the store holds it."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import Any, Self, overload

import msgspec

from sitecomb.core.compression import compress, decompress
from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.records import Change, Page

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class PageState(msgspec.Struct):
    """What was known of a URL when it was last checked."""

    key: bytes
    url: str
    final_url: str | None = None
    status: int | None = None
    reason: str | None = None
    """Why the last check brought no content."""
    etag: str | None = None
    last_modified: str | None = None
    links: bytes = b""
    listed: bool = False
    roots: str = ""
    """Tokens of the root sitemaps that last listed it. Like `sitemap`, kept when it is unlisted."""
    sitemap: str | None = None
    lastmod: float | None = None
    priority: float | None = None
    alternates: list[dict[str, Any]] = []
    fetched_at: float | None = None
    checked_at: float | None = None
    checked_run: int | None = None
    engine: str | None = None
    duplicate_of: str | None = None
    held_since: float | None = None
    """When a run first held back its removal, or a text that may be a substitute."""
    held_as: str | None = None
    """The reason that the removal would have had, or the hash of that text."""
    suspect: str | None = None
    """The hash of a text that may be a substitute for it, or of a trait that others share."""
    rechecks: int | None = None
    """How many more runs request it, as its `lastmod` moved and a cache may be behind."""
    lists: str | None = None
    """Tokens of the lists of URLs that have it."""
    inputs: dict[str, list[list[Any]]] | None = None
    """By a list's token, the URL and cells of each of its rows. Kept when it leaves the list."""

    def is_in_list(self, token: str) -> bool:
        return token in (self.lists or "").split()

    def with_list(self, token: str, rows: list[tuple[str, dict[str, str]]]) -> Self:
        lists = " ".join(sorted({token, *(self.lists or "").split()}))
        inputs = {**(self.inputs or {}), token: [list(row) for row in rows]}
        return msgspec.structs.replace(self, lists=lists, inputs=inputs)

    def without_list(self, token: str) -> Self:
        others = [each for each in (self.lists or "").split() if each != token]
        return msgspec.structs.replace(self, lists=" ".join(others) or None)

    def input(self, url_list: str | None = None) -> dict[str, str]:
        """Its cells in one list, or in all. Where its rows differ, their cells are joined."""
        values: dict[str, dict[str, None]] = {}
        for token, rows in (self.inputs or {}).items():
            for _, cells in rows if url_list in (None, token) else ():
                for heading, cell in cells.items():
                    values.setdefault(heading, {})[cell] = None
        return {heading: ", ".join(filter(None, cells)) for heading, cells in values.items()}

    @property
    def validators(self) -> ConditionalHeaders:
        return ConditionalHeaders(self.final_url or "", self.etag, self.last_modified)


class Extracted(msgspec.Struct):
    """One version of a page's extracted content."""

    fingerprint: str
    """Digests of its fields, as JSON. Those in format 0001 are one digest, in hex."""
    options_hash: str = msgspec.field(name="recipe")
    """A hash of the content options and the extractor's version."""
    title: str
    metadata: dict[str, Any]
    data: dict[str, Any]
    content: str
    identity: bytes | None = None
    """The same for copies of one page."""
    sections: bytes | None = None
    """Packed. None if `content` is not markdown, or was stored by release 0.1.0."""

    def changed_fields(self, before: "Extracted") -> list[str]:
        """The names of the fields in which it differs from an earlier version."""
        if self.fingerprint.startswith("{") and before.fingerprint.startswith("{"):
            old, new = (msgspec.json.decode(each.fingerprint) for each in (before, self))
        else:
            old, new = before._fields(), self._fields()
        return [name for name in new | old if new.get(name) != old.get(name)]

    def as_previous(self) -> dict[str, Any]:
        return {**self._described(), "data": self.data}

    def _fields(self) -> dict[str, Any]:
        data = {f"data.{name}": value for name, value in self.data.items()}
        return {"content": self.content, **self._described(), **data}

    def _described(self) -> dict[str, Any]:
        names = "description", "canonical", "robots"
        return {"title": self.title, **{name: self.metadata.get(name) for name in names}}

    def pack(self) -> bytes:
        """For the history, which has no use for sections."""
        return compress(msgspec.json.encode(msgspec.structs.replace(self, sections=None)))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgspec.json.decode(decompress(packed), type=cls)


class Synopsis(msgspec.Struct):
    """A stored page without its text, for a run that only has to count it."""

    state: PageState
    options_hash: str
    metadata: dict[str, Any]
    data: dict[str, Any]


class StoredBody(msgspec.Struct):
    """A page's response body, with the headers that are needed to extract it again."""

    content_type: str
    robots_tags: list[str]
    packed: bytes
    """Compressed with Zstandard: smaller than zlib makes it, in under half the time."""


class ReplacedBody(msgspec.Struct, array_like=True):
    """An earlier response body of a page, and the URL that served it."""

    url: str
    body: StoredBody

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgspec.msgpack.decode(packed, type=cls)


class StoredPage(msgspec.Struct):
    """A page's state and its current content."""

    state: PageState
    version: Extracted | None = None
    """None if it never had content, or has been removed."""

    def record(
        self,
        site: str,
        run: int,
        change: Change,
        error: str | None = None,
        before: Extracted | None = None,
        url_list: str | None = None,
    ) -> Page:
        """`before` is the version that the reader has, and `url_list` the token of its list."""
        state, version = self.state, self.version
        page = Page(
            site=site,
            run=run,
            url=state.url,
            final_url=state.final_url,
            status=state.status,
            change=change,
            reason=state.reason if change in ("removed", "failed", "skipped") else None,
            error=error,
            sitemap=state.sitemap if state.listed else None,
            lastmod=to_datetime(state.lastmod),
            priority=state.priority,
            alternates=state.alternates,
            fetched_at=to_datetime(state.fetched_at),
            checked_at=to_datetime(state.checked_at),
            engine=state.engine,
            duplicate_of=state.duplicate_of,
            previous=before.as_previous() if before and change in ("changed", "removed") else None,
            input=state.input(url_list) if state.inputs else {},
        )
        if version:
            page.title, page.content = version.title, version.content
            page.metadata, page.data = version.metadata, version.data
            page.changed_fields = (
                version.changed_fields(before) if before and change == "changed" else []
            )
            page.content_hash = hashlib.sha256(version.content.encode()).hexdigest()
        return page


def pack_links(links: list[str]) -> bytes:
    return compress("\n".join(links).encode()) if links else b""


def unpack_links(packed: bytes) -> list[str]:
    return decompress(packed).decode().split("\n") if packed else []


@overload
def to_datetime(seconds: float) -> datetime: ...
@overload
def to_datetime(seconds: None) -> None: ...
def to_datetime(seconds: float | None) -> datetime | None:
    # Not fromtimestamp, which Windows refuses before 1970.
    return None if seconds is None else _EPOCH + timedelta(seconds=seconds)
