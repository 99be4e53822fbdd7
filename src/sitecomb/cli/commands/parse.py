"""sitecomb parse"""

import dataclasses
from typing import Any

import click

from sitecomb.cli.console import report_run
from sitecomb.cli.flags import build_options, command, given_flags
from sitecomb.cli.status import ExitStatus
from sitecomb.core.errors import OptionsError
from sitecomb.core.workbook import open_list
from sitecomb.discovery.bad_dates import noting_bad_dates
from sitecomb.options.fields import Options, one_of, option, switch, text, whole_number
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.output import open_output
from sitecomb.sitemap import entries


def _limit(description: str) -> int | None:
    return option(None, whole_number(1), description, metavar="N")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ParseOptions(Options):
    """The keywords of `entries`, as flags."""

    heading = "Parsing"

    base_url: str | None = option(None, text, "Resolve relative URLs against this.", metavar="URL")
    only: str | None = option(
        None,
        one_of("url", "sitemap"),
        "Output only one kind of entry: url or sitemap.",
        metavar="KIND",
    )
    strict: bool = option(False, switch, "Fail if the sitemap is damaged.")
    max_bytes: int | None = _limit("Maximum size, instead of the protocol's 52,428,800 bytes.")
    max_entries: int | None = _limit("Maximum entries, instead of the protocol's 50,000.")
    max_url_length: int | None = _limit("Maximum length of a URL, instead of 2,048.")
    max_depth: int | None = _limit("Maximum nesting of XML elements.")


@command(ParseOptions, OutputOptions, SummaryOptions)
@click.argument("file")
def parse(file: str, **flags: Any) -> ExitStatus:
    """List the entries of one local sitemap, list or workbook. FILE may be - for standard input."""
    if "://" in file:
        raise OptionsError("parse reads a local file; for a URL, use `sitecomb urls`")
    options = given_flags(dataclasses.asdict(build_options(ParseOptions, flags)))
    with (
        open_output(build_options(OutputOptions, flags), default_type="txt") as output,
        report_run(build_options(SummaryOptions, flags), "URL") as stats,
        open_list(None if file == "-" else file) as source,
    ):
        found = entries(source, on_problem=stats.add, **options)
        stats.summary.urls = output.write(noting_bad_dates(found, stats))
        output.commit()
        stats.close()
    return ExitStatus.from_summary(stats.summary)
