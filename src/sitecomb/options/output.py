"""Where the command line writes."""

from dataclasses import dataclass

from sitecomb.options.fields import Options, one_of, option, path


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Output"""

    output: str | None = option(
        None, path, "Write here, in the format that the suffix names.", metavar="PATH", flag="-o"
    )
    output_type: str | None = option(
        None, one_of("jsonl", "txt"), "The format, where no suffix names it.", metavar="TYPE"
    )


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """Output"""

    summary: str | None = option(None, path, "Write the summary here, as JSON.", metavar="FILE")
