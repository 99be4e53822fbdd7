"""Which host names have one owner, by the public suffix list."""

import functools
from typing import Any


@functools.lru_cache(maxsize=1024)
def is_public_suffix(authority: str) -> bool:
    return bool(_public_suffixes(accept_unknown=False).is_public(authority.partition(":")[0]))


@functools.lru_cache(maxsize=1024)
def have_same_owner(host: str, other: str) -> bool:
    """True for `a.example.com` and `b.example.com`, but not for `a.github.io` and `b.github.io`."""
    if host == other or host.rpartition(".")[2].isdecimal():  # An IP address has no parent.
        return host == other
    owner_of = _public_suffixes(accept_unknown=True).privatesuffix
    return owner_of(host) is not None and owner_of(host) == owner_of(other)


@functools.cache
def _public_suffixes(*, accept_unknown: bool) -> Any:
    """Loaded on first use, as most sites name no subdomain."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=accept_unknown)
