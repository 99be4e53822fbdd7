"""The formats that are plain text: JSON, JSON lines, and one URL a line."""

from collections.abc import Sequence
from typing import BinaryIO

from sitecomb.output.columns import Column, Record, row_of
from sitecomb.output.text import as_json, as_text, is_blank, printable
from sitecomb.output.writer import Item, Writer
from sitecomb.sitemap import UrlEntry


class JsonLines(Writer):
    """Whole records, unless columns were chosen."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[Column]) -> None:
        self._stream = stream
        self._chosen = chosen

    def write(self, record: Record) -> None:
        self._stream.write(_json_object(record, self._chosen) + b"\n")


class JsonArray(Writer):
    """One array, with a record on each line."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[Column]) -> None:
        self._stream = stream
        self._chosen = chosen
        self._is_empty = True

    def write(self, record: Record) -> None:
        opening = b"[\n" if self._is_empty else b",\n"
        self._stream.write(opening + _json_object(record, self._chosen))
        self._is_empty = False

    def finish(self) -> None:
        self._stream.write(b"[]\n" if self._is_empty else b"\n]\n")


class TextLines(Writer):
    """The URL, or the chosen columns with tabs between them."""

    def __init__(self, stream: BinaryIO, chosen: Sequence[Column]) -> None:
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
            line = printable(record["url"])
        self._stream.write(line.encode() + b"\n")


def _json_object(record: Record, chosen: Sequence[Column]) -> bytes:
    return as_json({column.name: column.find(record) for column in chosen} if chosen else record)
