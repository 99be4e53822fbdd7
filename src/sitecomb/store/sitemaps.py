"""The last copy of each sitemap, for conditional requests."""

import time

import sqlalchemy as sa

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.urls import url_digest
from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import sitemaps


class SitemapCopies:
    """One site's stored sitemaps, each reused when the server answers 304."""

    def __init__(self, store: Store, site_id: int) -> None:
        self._store = store
        self._site_id = site_id

    @retrying
    def validators(self, url: str) -> ConditionalHeaders | None:
        query = sa.select(sitemaps.c.final_url, sitemaps.c.etag, sitemaps.c.last_modified)
        with self._store.reading() as connection:
            row = connection.execute(query.where(self._is(url))).first()
        return ConditionalHeaders(*row) if row else None

    @retrying
    def reuse(self, url: str) -> tuple[str | None, bytes]:
        """The charset that the copy was served with, and its body, compressed."""
        used = sitemaps.update().where(self._is(url)).values(used_at=time.time())
        copy = sa.select(sitemaps.c.charset, sitemaps.c.packed).where(self._is(url))
        with self._store.writing() as connection:
            connection.execute(used)
            row = connection.execute(copy).one()
        return row.charset, row.packed

    @retrying
    def save(
        self, url: str, validators: ConditionalHeaders, charset: str | None, packed: bytes
    ) -> None:
        row = {
            "site_id": self._site_id,
            "key": url_digest(url),
            "final_url": validators.url,
            "etag": validators.etag,
            "last_modified": validators.last_modified,
            "charset": charset,
            "used_at": time.time(),
            "packed": packed,
        }
        with self._store.writing() as connection:
            connection.execute(self._store.upsert(sitemaps), row)

    def _is(self, url: str) -> sa.ColumnElement[bool]:
        return sa.and_(sitemaps.c.site_id == self._site_id, sitemaps.c.key == url_digest(url))
