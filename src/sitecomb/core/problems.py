"""Whatever was skipped, truncated or repaired, as data."""

import msgspec


class Problem(msgspec.Struct, frozen=True):
    """Something that failed or was repaired, or a limit that was reached."""

    code: str
    """A stable name for the kind of problem, such as `cut-short`."""
    message: str
    position: int | None = None
    """How many characters into the decoded document it lies, where that is known."""
    url: str | None = None
    """The document that it concerns."""
    lossy: bool = True
    """Whether data may have been lost. A repair or a note is not lossy."""

    def __str__(self) -> str:
        return f"{self.url}: {self.message}" if self.url else self.message
