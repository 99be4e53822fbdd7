"""Conditional requests: what the store keeps, and the network sends."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class ConditionalHeaders:
    """The ETag and Last-Modified with which to check whether `url` has changed."""

    url: str
    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def from_response(cls, url: str, headers: Mapping[str, str]) -> "ConditionalHeaders":
        values = (headers.get(name, "") for name in ("ETag", "Last-Modified"))
        return cls(url, *(v if v and v.isascii() and v.isprintable() else None for v in values))

    def __bool__(self) -> bool:
        return bool(self.etag or self.last_modified)

    def headers_for(self, url: str) -> dict[str, str]:
        # A date that suits one document would get a false 304 from an older one.
        if url != self.url:
            return {}
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value}
