"""The bound on reading that gives no entries.

The limit on bytes is no bound on time: a megabyte of tiny tags takes as long as a hundred of
entries. So work is counted in pieces, each about that of one tag, and entries pay for it.
"""

from sitecomb.sitemap.reporting import Halt, Reporter

MAX_STRETCH = 32 * 2**20
"""Characters from one entry to the end of the next."""
MAX_PIECES = 250_000
"""Pieces that no entry has paid for."""

# An entry pays for markup of its own length, and for a script's warning beside it.
_CHARACTERS_PER_PIECE = 8
_PIECES_PER_ENTRY = 50


class Progress:
    __slots__ = ("_last_entry", "_pieces", "_reporter")

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._last_entry = 0
        self._pieces = 0

    def note_entries(self, start: int, end: int, count: int = 1) -> None:
        paid = count * _PIECES_PER_ENTRY + (end - start) // _CHARACTERS_PER_PIECE
        self._last_entry, self._pieces = end, max(0, self._pieces - paid)

    def add(self, pieces: int) -> None:
        self._pieces += pieces

    def check(self, position: int, pieces: int = 0) -> None:
        """Count some more pieces, and halt if there has been too much for too little."""
        self._pieces += pieces
        if self._pieces > MAX_PIECES:
            limit = f"{MAX_PIECES:,} tags, references or lines"
        elif position - self._last_entry > MAX_STRETCH:
            limit = f"{MAX_STRETCH:,} characters"
        else:
            return
        message = f"stopped at the limit of {limit} that give no entry"
        self._reporter.cut("too-much-junk", message, position)
        raise Halt
