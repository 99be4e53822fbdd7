"""The base class of every output format, and the plain formats: JSON, JSON lines and text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import BinaryIO, Protocol

from sitecomb.output.columns import OutputColumn, Record, row_of
from sitecomb.output.text import as_json, as_text, is_blank, printable
from sitecomb.sitemap import UrlEntry


class Item(Protocol):
    """Anything that can be written: a sitemap entry, a page, a version, a run or a search hit."""

    def as_record(self) -> Record: ...


class Writer(ABC):
    """Writes records in one format: `write` for each, then `finish`, and always `close`."""

    def record_of(self, item: Item) -> Record:
        """The fields of `item` that `write` needs."""
        return item.as_record()

    @abstractmethod
    def write(self, record: Record) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Write whatever had to wait for the last record."""

    def close(self) -> None:  # noqa: B027
        """Delete scratch files, whether or not `finish` was called."""


class JsonLinesWriter(Writer):
    """A JSON object on each line: the whole record, or the chosen columns."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[OutputColumn]) -> None:
        self._stream = stream
        self._chosen = chosen

    def write(self, record: Record) -> None:
        self._stream.write(_json_object(record, self._chosen) + b"\n")


class JsonArrayWriter(Writer):
    """One array, with a record on each line."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[OutputColumn]) -> None:
        self._stream = stream
        self._chosen = chosen
        self._is_empty = True

    def write(self, record: Record) -> None:
        opening = b"[\n" if self._is_empty else b",\n"
        self._stream.write(opening + _json_object(record, self._chosen))
        self._is_empty = False

    def finish(self) -> None:
        self._stream.write(b"[]\n" if self._is_empty else b"\n]\n")


class TextWriter(Writer):
    """The URL, or the chosen columns with tabs between them."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[OutputColumn]) -> None:
        self._stream = stream
        self._chosen = chosen

    def record_of(self, item: Item) -> Record:
        if self._chosen or not isinstance(item, UrlEntry):
            return item.as_record()
        return {"url": item.loc}  # Decoding the other fields is a third of a listing's time.

    def write(self, record: Record) -> None:
        if self._chosen:
            row = row_of(record, self._chosen)
            line = "\t".join("" if is_blank(value) else printable(as_text(value)) for value in row)
        else:
            line = printable(record.get("url") or record["site"])
        self._stream.write(line.encode() + b"\n")


def _json_object(record: Record, chosen: Sequence[OutputColumn]) -> bytes:
    return as_json({column.name: column.find(record) for column in chosen} if chosen else record)
