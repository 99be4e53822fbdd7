"""What every format does."""

from abc import ABC, abstractmethod

from sitecomb.output.columns import Record


class Writer(ABC):
    outlives_the_run = False
    """Whether it adds to what earlier runs wrote, where the others start afresh."""

    @abstractmethod
    def write(self, record: Record) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Write whatever had to wait for the last record."""

    def close(self) -> None:  # noqa: B027
        """Give up scratch files, finished or not."""
