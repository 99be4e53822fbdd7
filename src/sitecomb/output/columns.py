"""The columns that each kind of record has in a table, and how their values are looked up."""

import difflib
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from sitecomb.core.records import Change, Chunk, Hit, Page, PageVersion, Run
from sitecomb.options.fields import InvalidOption
from sitecomb.sitemap import News

Record = dict[str, Any]
Kind = Literal["url", "page", "hit", "version", "run", "chunk"]
ColumnType = Literal["text", "integer", "number", "time", "nested", "unknown"]

_FIELDS: dict[Kind, Sequence[str]] = {
    "url": (
        *("url", "lastmod", "changefreq", "priority", "sitemap"),
        *("images", "videos", "news", "alternates"),
    ),
    "page": Page.__struct_fields__,
    "hit": Hit.__struct_fields__,
    "chunk": Chunk.__struct_fields__,
    "version": PageVersion.__struct_fields__,
    "run": Run.__struct_fields__,
}
_NOT_TEXT: dict[ColumnType, Sequence[str]] = {
    "integer": ("run", "status", "pages", *get_args(Change), "requests"),
    "unknown": ("complete",),
    "number": ("priority", "score"),
    "time": ("lastmod", "fetched_at", "checked_at", "at", "started_at", "finished_at"),
    "nested": (
        "images",
        "videos",
        "news",
        "alternates",
        "metadata",
        "data",
        "changed_fields",
        "previous",
        "input",
        "headings",
        "usage",
    ),
}
_TYPES = {name: column_type for column_type, names in _NOT_TEXT.items() for name in names}
_NESTED_KEYS = {
    "metadata": (
        *("title", "description", "language", "canonical", "author", "published", "modified"),
        *("headline", "robots", "usage", "open_graph", "json_ld"),
    ),
    "previous": ("title", "description", "canonical", "robots"),
    "news": tuple(name for name in News.__struct_fields__ if name != "faults"),
}
# Any key is valid under this prefix, because pages choose their own.
_OPEN_GRAPH = "metadata.open_graph."


class OutputColumn(NamedTuple):
    """A column of the output, filled from one field of a record."""

    name: str
    type: ColumnType
    field: str
    keys: tuple[str, ...] = ()
    """The path to the value, if it is nested inside the field."""

    def find(self, record: Record) -> Any:
        value = record.get(self.field)
        for key in self.keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def row_of(record: Record, columns: Sequence[OutputColumn]) -> list[Any]:
    return [column.find(record) if column.keys else record.get(column.field) for column in columns]


class AvailableColumns:
    """All the columns that one kind of record can give."""

    def __init__(
        self,
        kind: Kind,
        data_names: Sequence[str],
        extra_fields: Sequence[str],
        input_names: Sequence[str] = (),
    ) -> None:
        fields = [*_FIELDS[kind], *extra_fields]
        self._fields = [OutputColumn(name, _TYPES.get(name, "text"), name) for name in fields]
        self._data = []
        for key in dict.fromkeys(data_names):
            name = f"data.{key}" if key in fields else key
            self._data.append(OutputColumn(name, "unknown", "data", (key,)))
            if "previous" in fields:
                name = f"data.{key}" if key in _NESTED_KEYS["previous"] else name
                self._data.append(
                    OutputColumn(f"previous.{name}", "unknown", "previous", ("data", key))
                )
        # Excel's tables take headings that differ only in case for the same.
        taken = {column.name.lower() for column in (*self._fields, *self._data)}
        self._input = [
            OutputColumn(f"input.{key}" if key.lower() in taken else key, "text", "input", (key,))
            for key in input_names
        ]
        parts = [
            OutputColumn(f"{field}.{key}", "unknown", field, (key,))
            for field, keys in {**_NESTED_KEYS, "data": data_names}.items()
            if field in fields
            for key in keys
        ]
        parts += [each._replace(name=f"input.{each.keys[0]}") for each in self._input]
        self._by_name = {
            column.name: column for column in (*parts, *self._input, *self._data, *self._fields)
        }

    def default(self) -> list[OutputColumn]:
        """Every field, with the cells of `input` after the URL, and of `data` after the title."""
        columns = []
        for column in self._fields:
            if column.name == "title":
                columns += [column, *self._data]
            elif column.name == "url":
                columns += [column, *self._input]
            elif not {"data": self._data, "input": self._input}.get(column.name):
                columns.append(column)
        return columns

    def named(self, name: str) -> OutputColumn:
        if name in self._by_name:
            return self._by_name[name]
        if name.startswith(_OPEN_GRAPH) and "metadata" in self._by_name:
            return OutputColumn(
                name, "text", "metadata", ("open_graph", name.removeprefix(_OPEN_GRAPH))
            )
        raise InvalidOption("fields", f"has an unknown column {name!r}; {self._suggestion(name)}")

    def __contains__(self, name: str) -> bool:
        return name in self._by_name or name.startswith(_OPEN_GRAPH)

    def _suggestion(self, name: str) -> str:
        close = [known for known in self._by_name if known.endswith(f".{name}")]
        if close := close or difflib.get_close_matches(name.lower(), self._by_name, n=1):
            return f"did you mean {close[0]}?"
        return "choose from " + ", ".join(column.name for column in self.default())
