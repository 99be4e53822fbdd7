"""Parquet. A file has one schema, so the rows wait on disk until every value's type is known."""

import contextlib
import pickle
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from sitecomb.output.columns import OutputColumn, Record, row_of
from sitecomb.output.text import as_json, as_text, encodable
from sitecomb.output.writers import Writer

GROUP_ROWS = 20_000
_GROUP_BYTES = 16 * 2**20

_KNOWN_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "time": pa.timestamp("us", "UTC"),
    "nested": pa.string(),
}


class ParquetWriter(Writer):
    """Spools row groups to a temporary file, and writes them once the schema is known."""

    def __init__(self, stream: BinaryIO, columns: Sequence[OutputColumn], *, beside: Path) -> None:
        self._stream = stream
        self._columns = columns
        self._inferences = {
            n: _TypeInference() for n, c in enumerate(columns) if c.type == "unknown"
        }
        # It has no name, so nothing else can write to it and a kill leaves nothing behind.
        self._spool = tempfile.TemporaryFile(dir=beside.parent)  # noqa: SIM115
        self._spooled_groups = 0
        self._group: list[list[Any]] = []
        self._group_bytes = 0

    def write(self, record: Record) -> None:
        row = row_of(record, self._columns)
        for index, inference in self._inferences.items():
            inference.add(row[index])
        self._group.append(row)
        self._group_bytes += len(as_json(row))
        if len(self._group) >= GROUP_ROWS or self._group_bytes >= _GROUP_BYTES:
            self._spool_group()

    def finish(self) -> None:
        schema = pa.schema(
            (column.name, _KNOWN_TYPES.get(column.type) or self._inferences[index].arrow_type())
            for index, column in enumerate(self._columns)
        )
        if self._group:
            self._spool_group()
        self._spool.seek(0)
        with pq.ParquetWriter(self._stream, schema, compression="zstd") as file:
            for _ in range(self._spooled_groups):
                arrays = list(map(_array, pickle.load(self._spool), schema.types))
                file.write_batch(pa.record_batch(arrays, schema=schema))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._spool.close()

    def _spool_group(self) -> None:
        pickle.dump(list(zip(*self._group, strict=True)), self._spool)
        self._spooled_groups += 1
        self._group, self._group_bytes = [], 0


class _TypeInference:
    """Finds the narrowest type that holds all of a column's values exactly."""

    def __init__(self) -> None:
        self._types: set[type] = set()
        self._has_lists = False
        self._largest_integer = 0

    def add(self, value: object) -> None:
        self._has_lists |= isinstance(value, list)
        for item in _as_list(value):
            if item is not None:
                self._types.add(type(item))
            if isinstance(item, int):
                self._largest_integer = max(self._largest_integer, abs(item))

    def arrow_type(self) -> pa.DataType:
        if self._types == {bool}:
            item_type = pa.bool_()
        elif self._types == {int} and self._largest_integer < 2**63:
            item_type = pa.int64()
        elif self._types in ({float}, {int, float}) and self._largest_integer <= 2**53:
            item_type = pa.float64()
        else:
            item_type = pa.string()
        return pa.list_(item_type) if self._has_lists else item_type


def _array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    if arrow_type == pa.string():
        values = _texts(values)
    elif pa.types.is_list(arrow_type):
        convert = _texts if arrow_type.value_type == pa.string() else list
        values = [None if value is None else convert(_as_list(value)) for value in values]
    return pa.array(values, arrow_type)


def _texts(values: Sequence[object]) -> list[str | None]:
    return [None if value is None else encodable(as_text(value)) for value in values]


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
