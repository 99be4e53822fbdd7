"""Where the command line writes. It imports no other group, so that `parse` starts quickly."""

from dataclasses import dataclass
from typing import cast

from sitecomb.options.fields import Options, one_of, option, path, several, switch, text

FILE_TYPES = ("jsonl", "json", "csv", "xlsx", "parquet", "txt")
"""Each is also the file suffix that selects it."""


def _field_names(value: object) -> tuple[str, ...]:
    lists = cast("tuple[str, ...]", several(text)(value))
    names = [name.strip() for listed in lists for name in listed.split(",") if name.strip()]
    if lists and not names:
        raise ValueError(f"must be names separated by commas, not {','.join(lists)!r}")
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Where records are written, and in which format."""

    heading = "Output"

    output: str | None = option(
        None,
        path,
        "Write to this file, in the format of its suffix. A folder/ gets a markdown tree.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*FILE_TYPES, "tree"),
        f"The file format, if no suffix gives it: {', '.join(FILE_TYPES)} or tree.",
        metavar="TYPE",
    )
    fields: tuple[str, ...] = option(
        (), _field_names, "The columns to write, as in url,title,metadata.author.", metavar="NAMES"
    )


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """Where the run's summary is written."""

    heading = "Output"

    summary: str | None = option(
        None, path, "Write the run's summary to this JSON file.", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class QuietOptions(Options):
    """How much a command says on standard error."""

    heading = "Other"

    quiet: bool = option(False, switch, "Print only problems and errors, as for cron.")
