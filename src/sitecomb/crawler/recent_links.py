"""The links that a crawl has dealt with lately."""

from array import array

_FEWEST_SLOTS, _MOST_SLOTS = 2**12, 2**20
_GROWTH = 4


class RecentLinks:
    """Most of a page's links are menus or listed pages, and this spares SQL nearly all of them.

    It is a cache of 64-bit hashes that grows to 8 MiB, where a set would hold a tenth as many.
    """

    def __init__(self) -> None:
        self._hashes = array("q", [0]) * _FEWEST_SLOTS
        self._added = 0

    def add(self, links: list[str]) -> list[str]:
        """Returns those that it did not know, or had forgotten."""
        hashes, size, fresh = self._hashes, len(self._hashes), []
        for link in links:
            if hashes[(mark := hash(link)) % size] != mark:
                hashes[mark % size] = mark
                fresh.append(link)
        self._added += len(fresh)
        if _GROWTH * self._added > size < _MOST_SLOTS:
            self._hashes = hashes * _GROWTH  # So each hash is also in its new slot.
        return fresh
