"""sitecomb history and runs"""

import sys
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import click

from sitecomb.cli.commands.query import read_settings
from sitecomb.cli.console import echo_note
from sitecomb.cli.flags import command
from sitecomb.cli.status import ExitStatus
from sitecomb.core.messages import counted
from sitecomb.core.records import PageVersion, Run
from sitecomb.options.commands import ConfigOptions
from sitecomb.options.output import OutputOptions
from sitecomb.options.runs import HistoryOptions, QueryOptions
from sitecomb.output import open_output, printable
from sitecomb.output.text import as_text

_COUNTS = ("pages", "added", "changed", "removed", "failed")


@command(OutputOptions, HistoryOptions, QueryOptions, ConfigOptions)
def history(**flags: Any) -> ExitStatus:
    """List each version of each page, with its data.

    A workbook also gets a sheet of pages by date for each data column.
    """
    from sitecomb.api import querying
    from sitecomb.api.history import HistoryReader

    settings, db, site = read_settings(flags)
    destination, _ = settings.destinations()
    reader = HistoryReader(db, site, settings.options(HistoryOptions))
    if destination == OutputOptions() and sys.stdout.isatty():
        count = _show_versions(reader.versions())
    else:
        with open_output(
            destination,
            default_type="jsonl",
            kind="version",
            data_columns=querying.data_columns(db, site, past=True),
            input_columns=querying.input_columns(db, site),
        ) as output:
            count = output.write(reader.versions())
            output.write_by_date(reader.dates, reader.timelines)
            output.commit()
    echo_note(counted(count, "version"))
    return ExitStatus.COMPLETE


@command(OutputOptions, QueryOptions, ConfigOptions)
def runs(**flags: Any) -> ExitStatus:
    """List the runs, with their counts."""
    from sitecomb.api import history

    settings, db, site = read_settings(flags)
    destination, _ = settings.destinations()
    if destination == OutputOptions() and sys.stdout.isatty():
        _show_runs(history.runs(db, site=site))
    else:
        with open_output(destination, default_type="jsonl", kind="run") as output:
            output.write(history.runs(db, site=site))
            output.commit()
    return ExitStatus.COMPLETE


def _show_versions(versions: Iterable[PageVersion]) -> int:
    count = 0
    for version in versions:
        count += 1
        data = {**version.input, **version.data}
        values = (f"{name}={as_text(value)}" for name, value in data.items() if value is not None)
        details = [version.url, *([f"({version.reason})"] if version.reason else values)]
        click.echo(f"{_local(version.at)}  {version.change:<7}  {printable('  '.join(details))}")
    return count


def _show_runs(runs: Iterable[Run]) -> None:
    row = "{:>5}  {:<16}  {:<10}" + "{:>9}" * len(_COUNTS) + "  {}"
    for number, run in enumerate(runs):
        if number == 0:
            click.secho(row.format("run", "started", "state", *_COUNTS, "site"), bold=True)
        ending = {True: "complete", False: "partial", None: "finished"}[run.complete]
        state = ending if run.finished_at else "unfinished"
        counts = ("" if (n := getattr(run, name)) is None else f"{n:,}" for name in _COUNTS)
        click.echo(row.format(run.run, _local(run.started_at), state, *counts, printable(run.site)))


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
