"""sitecomb copy"""

import click

from sitecomb.cli.console import echo_note, progress_bar
from sitecomb.cli.flags import command
from sitecomb.cli.status import ExitStatus
from sitecomb.core.messages import counted
from sitecomb.core.stats import RunStats


@command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
def copy(source: str, target: str) -> ExitStatus:
    """Copy a whole store to a new database.

    Each is a SQLite file or a postgresql:// URL. FROM is not changed.
    """
    from sitecomb.store.connect import open_store
    from sitecomb.store.export import copy_store

    stats = RunStats()

    def on_rows(done: int, total: int) -> None:
        stats.summary.urls, stats.expected = done, total

    with (
        open_store(source, create=False) as old,
        open_store(target) as new,
        progress_bar(stats, data_to_stdout=False),
    ):
        rows = copy_store(old, new, on_rows)
    nouns = {"sites": "site", "runs": "run", "contents": "page", "changes": "change"}
    figures = ", ".join(counted(rows[table], noun) for table, noun in nouns.items())
    echo_note(f"Copied {figures} to {new.name}")
    return ExitStatus.COMPLETE
