"""What every format does."""

from abc import ABC, abstractmethod
from typing import Protocol

from sitecomb.output.columns import Record


class Item(Protocol):
    def as_record(self) -> Record: ...


class Writer(ABC):
    outlives_the_run = False
    """Whether it adds to what earlier runs wrote, where the others start afresh."""

    def record_of(self, item: Item) -> Record:
        """As much of it as `write` needs."""
        return item.as_record()

    @abstractmethod
    def write(self, record: Record) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Write whatever had to wait for the last record."""

    def close(self) -> None:  # noqa: B027
        """Give up scratch files, finished or not."""
