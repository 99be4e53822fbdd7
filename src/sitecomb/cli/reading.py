"""sitecomb changes, export and search: the commands that read the store."""

import collections
import dataclasses
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from sitecomb.cli.console import say
from sitecomb.cli.flags import command, given
from sitecomb.cli.settings import Asked
from sitecomb.cli.status import Status
from sitecomb.core.messages import counted
from sitecomb.core.records import Difference, Page
from sitecomb.options.commands import ConfigOptions, OutputOptions
from sitecomb.options.content import ContentOptions
from sitecomb.options.runs import DEFAULT_DB, ChangesOptions, ReadingOptions, SearchOptions
from sitecomb.output import open_output, printable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@command(OutputOptions, ChangesOptions, ReadingOptions, ConfigOptions)
def changes(**flags: Any) -> Status:
    """List the pages that a run added, changed or removed."""
    from sitecomb.api import querying

    asked, db, site = _asked(flags)
    options, (destination, _) = asked.options(ChangesOptions), asked.destinations()
    pages = querying.changes(db, site=site, **dataclasses.asdict(options))
    if destination == OutputOptions() and (options.diff or sys.stdout.isatty()):
        count = show_changes(pages)
    else:
        columns, extra = querying.data_columns(db, site), ["diff"] if options.diff else []
        with open_output(
            destination, default_type="jsonl", kind="page", data_columns=columns, extra_fields=extra
        ) as output:
            count = output.write(pages)
            output.commit()
    say(counted(count, "change"))
    return Status.COMPLETE


@command(OutputOptions, ContentOptions, ReadingOptions, ConfigOptions)
def export(**flags: Any) -> Status:
    """Write out every stored page.

    With a Content flag, each page is converted again from its stored HTML.
    """
    from sitecomb.api import querying

    asked, db, site = _asked(flags)
    names = {field.name for field in dataclasses.fields(ContentOptions)}
    content = {name: value for name, value in given(flags).items() if name in names}
    columns = ContentOptions(**content).data_columns if content else querying.data_columns(db, site)
    destination, _ = asked.destinations()
    tally = collections.Counter[str]()

    def tallied(pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            tally[page.change] += 1
            if page.error:
                say(f"problem: {page.url}: {page.error} [{page.reason}]")
            yield page

    with open_output(
        destination, default_type="jsonl", kind="page", data_columns=columns
    ) as output:
        output.write(
            tallied(querying.export(db, site=site, removed=output.wants_removals, **content))
        )
        output.commit()
    say(counted(tally.total() - tally["removed"], "page"))
    return Status.PARTIAL if tally["failed"] else Status.COMPLETE


@command(OutputOptions, SearchOptions, ReadingOptions, ConfigOptions)
@click.argument("query", nargs=-1, required=True)
def search(query: tuple[str, ...], **flags: Any) -> Status:
    """Search the stored pages for words and "quoted phrases"."""
    from sitecomb.api import querying

    asked, db, site = _asked(flags)
    destination, _ = asked.destinations()
    hits = querying.search(" ".join(query), db, site=site, limit=asked.options(SearchOptions).limit)
    if destination == OutputOptions() and sys.stdout.isatty():
        for hit in hits:
            click.secho(printable(hit.title or hit.url), bold=True)
            click.echo(f"{printable(hit.url)}\n{printable(hit.snippet)}\n")
    else:
        with open_output(destination, default_type="jsonl", kind="hit") as output:
            output.write(hits)
            output.commit()
    if not hits:
        say("No stored page matches.")
    return Status.COMPLETE


def show_changes(pages: Iterable[Page]) -> int:
    """Print them for a person to read, and count them."""
    count = 0
    for page in pages:
        count += 1
        why = f" ({page.reason})" if page.reason else ""
        click.secho(
            f"{page.change:<9} {printable(page.url)}{why}", bold=isinstance(page, Difference)
        )
        for line in page.diff.split("\n")[2:] if isinstance(page, Difference) else ():
            click.secho(printable(line.expandtabs()), fg=_COLOURS.get(line[:1]))
    return count


def _asked(flags: dict[str, Any]) -> tuple[Asked, str, str | None]:
    asked = Asked(flags, own_output=True, db=DEFAULT_DB)
    options = asked.options(ReadingOptions)
    return asked, str(options.db), options.site
