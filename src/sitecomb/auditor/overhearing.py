"""A walk that shows each sitemap's bytes to a listener too."""

from collections.abc import AsyncIterator, Callable
from typing import cast

from sitecomb.discovery.reading import Body, Sitemap
from sitecomb.discovery.walk import Walk


class OverheardWalk(Walk):
    listener: Callable[[bytes], None]

    def _open(self, sitemap: Sitemap) -> Body:
        return cast("Body", _Overheard(self._body_of(sitemap), self.listener))

    def _body_of(self, sitemap: Sitemap) -> Body:
        return super()._open(sitemap)


class _Overheard:
    def __init__(self, body: Body, listener: Callable[[bytes], None]) -> None:
        self._body = body
        self._listener = listener

    def __getattr__(self, name: str) -> object:
        return getattr(self._body, name)

    async def chunks(self) -> AsyncIterator[bytes]:
        async for chunk in self._body.chunks():
            yield chunk
            # Only now, so that the listener gets nothing that has passed a limit of the parser's.
            self._listener(chunk)
