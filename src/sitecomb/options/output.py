"""Where the command line writes."""

from dataclasses import dataclass
from typing import cast

from sitecomb.options.fields import Options, one_of, option, path, several, text

FILE_TYPES = ("jsonl", "json", "csv", "xlsx", "parquet", "txt")
"""Each is also the suffix that asks for it."""


def _field_names(value: object) -> tuple[str, ...]:
    lists = cast("tuple[str, ...]", several(text)(value))
    names = [name.strip() for listed in lists for name in listed.split(",") if name.strip()]
    if lists and not names:
        raise ValueError(f"must be names with commas between them, not {','.join(lists)!r}")
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Output"""

    output: str | None = option(
        None,
        path,
        "Write here, in the format that the suffix names. A folder/ gets a markdown tree.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*FILE_TYPES, "tree"),
        f"The format, where no suffix names it: {', '.join(FILE_TYPES)} or tree.",
        metavar="TYPE",
    )
    fields: tuple[str, ...] = option(
        (), _field_names, "The columns to write, as in url,title,metadata.author.", metavar="NAMES"
    )


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """Output"""

    summary: str | None = option(None, path, "Write the summary here, as JSON.", metavar="FILE")
