"""sitecomb changes, export and search: the commands that read the store."""

import collections
import dataclasses
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any

import click

from sitecomb.cli.console import echo_err, echo_note
from sitecomb.cli.flags import command, given_flags
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus
from sitecomb.core.errors import OptionsError
from sitecomb.core.messages import counted
from sitecomb.core.records import Difference, Page
from sitecomb.options.commands import ConfigOptions
from sitecomb.options.content import ContentOptions
from sitecomb.options.output import OutputOptions
from sitecomb.options.runs import DEFAULT_DB, ChangesOptions, QueryOptions, SearchOptions
from sitecomb.output import AtomicFile, Output, open_output, printable
from sitecomb.output.columns import AvailableColumns
from sitecomb.output.files import writing_to


@command(OutputOptions, ChangesOptions, QueryOptions, ConfigOptions)
def changes(**flags: Any) -> ExitStatus:
    """List the pages that a run added, changed or removed.

    -o report.html writes a page for people, with the prices that moved and each page's diff.
    """
    from sitecomb.api import querying

    settings, db, site = read_settings(flags)
    options, (destination, _) = settings.options(ChangesOptions), settings.destinations()
    pages = querying.changes(db, site=site, **dataclasses.asdict(options))
    if destination == OutputOptions() and (options.diff or sys.stdout.isatty()):
        count = show_changes(pages)
    elif not destination.output_type and str(destination.output).lower().endswith(
        (".html", ".htm")
    ):
        count = _write_report(db, site, options, destination)
    else:
        columns, extra = querying.data_columns(db, site, past=options), ["diff"] * options.diff
        with _open_for_pages(destination, db, site, columns, extra) as output:
            count = output.write(pages)
            output.commit()
    echo_note(counted(count, "change"))
    return ExitStatus.COMPLETE


@command(OutputOptions, ContentOptions, QueryOptions, ConfigOptions)
def export(**flags: Any) -> ExitStatus:
    """Export every stored page.

    With a Content flag, each page is extracted again from its stored HTML. The crawl's other
    Content flags stay as they were.
    """
    from sitecomb.api import querying

    settings, db, site = read_settings(flags)
    names = {field.name for field in dataclasses.fields(ContentOptions)}
    content = {name: value for name, value in given_flags(flags).items() if name in names}
    destination, _ = settings.destinations()
    columns = (
        ContentOptions(**content).data_columns
        if "data" in content
        else querying.data_columns(db, site)
    )
    tally = collections.Counter[str]()

    def tallied(pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            tally[page.change] += 1
            if page.error:
                echo_err(f"problem: {page.url}: {page.error} [{page.reason}]")
            yield page

    with _open_for_pages(destination, db, site, columns) as output:
        output.write(tallied(querying.export(db, site=site, removed=bool(output.tree), **content)))
        output.commit()
    echo_note(counted(tally.total() - tally["removed"], "page"))
    return ExitStatus.PARTIAL if tally["failed"] else ExitStatus.COMPLETE


@command(OutputOptions, SearchOptions, QueryOptions, ConfigOptions)
@click.argument("query", nargs=-1, required=True)
def search(query: tuple[str, ...], **flags: Any) -> ExitStatus:
    """Search the stored pages for words and "quoted phrases"."""
    from sitecomb.api import querying

    settings, db, site = read_settings(flags)
    destination, _ = settings.destinations()
    hits = querying.search(
        " ".join(query), db, site=site, limit=settings.options(SearchOptions).limit
    )
    if destination == OutputOptions() and sys.stdout.isatty():
        for hit in hits:
            click.secho(printable(hit.title or hit.url), bold=True)
            click.echo(f"{printable(hit.link)}\n{printable(hit.snippet)}\n")
    else:
        with open_output(destination, default_type="jsonl", kind="hit") as output:
            output.write(hits)
            output.commit()
    if not hits:
        echo_note("No stored page matches.")
    return ExitStatus.COMPLETE


def show_changes(pages: Iterable[Page]) -> int:
    """Print them for a person to read, and count them."""
    from sitecomb.cli.diffs import echo_diff

    count = 0
    for page in pages:
        count += 1
        why = f" ({page.reason})" if page.reason else ""
        click.secho(
            f"{page.change:<9} {printable(page.url)}{why}", bold=isinstance(page, Difference)
        )
        if isinstance(page, Difference):
            echo_diff(page.diff)
    return count


def _write_report(db: str, site: str | None, options: ChangesOptions, to: OutputOptions) -> int:
    from sitecomb.api import querying
    from sitecomb.output.report import write_changes_report

    if to.fields:
        raise OptionsError("an HTML report has no columns for --fields to choose")
    with closing(AtomicFile(str(to.output))) as file:
        with querying.report_parts(db, site, options) as parts, writing_to(file.path):
            count = write_changes_report(file.stream, *parts)
        file.commit()
    return count


def _open_for_pages(
    destination: OutputOptions,
    db: str,
    site: str | None,
    data_columns: Sequence[str],
    extra_fields: Sequence[str] = (),
) -> AbstractContextManager[Output]:
    from sitecomb.api import querying

    input_columns = querying.input_columns(db, site)
    available = AvailableColumns("page", data_columns, extra_fields, input_columns)
    # The whole history is searched only for a field that is not found otherwise.
    if not all(name in available for name in destination.fields):
        data_columns = [*data_columns, *querying.data_columns(db, site, past=True)]
    return open_output(
        destination,
        default_type="jsonl",
        kind="page",
        data_columns=data_columns,
        input_columns=input_columns,
        extra_fields=extra_fields,
    )


def read_settings(flags: dict[str, Any]) -> tuple[Settings, str, str | None]:
    """The settings of a command that reads the store, with its store and its site."""
    settings = Settings(flags, only_store=True, db=DEFAULT_DB)
    options = settings.options(QueryOptions)
    return settings, str(options.db), options.site
