"""The number by which an audit knows a URL."""

from hashlib import blake2b

from sitecomb.core.urls import url_key


def key_of(url: str) -> int:
    """The same in every run, as samples are drawn by it."""
    digest = blake2b(url_key(url).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
