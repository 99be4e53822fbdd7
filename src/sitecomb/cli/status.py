"""Exit statuses."""

import enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sitecomb.core.records import Summary


class Terminated(BaseException):
    """SIGTERM, which unwinds as Ctrl-C does."""


class ExitStatus(enum.IntEnum):
    """What a command returns to the shell."""

    COMPLETE = 0
    FAILED = 1
    BAD_USAGE = 2
    PARTIAL = 3
    FINDINGS = 4
    # 128 plus the signal's number, as a shell reports it.
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143

    @classmethod
    def from_summary(cls, summary: "Summary") -> "ExitStatus":
        return cls.COMPLETE if summary.complete else cls.PARTIAL
