"""sitecomb demo"""

import tempfile
from pathlib import Path

import click

from sitecomb.cli.commands.crawl import CrawlCommand
from sitecomb.cli.commands.query import show_changes
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus


@click.command()
def demo() -> ExitStatus:
    """Try sitecomb on a small bundled site, offline.

    The site is served locally, crawled, edited and crawled again. No file is left behind.
    """
    from sitecomb.api import querying
    from sitecomb.cli.demo_site import DemoSite

    with tempfile.TemporaryDirectory() as folder, DemoSite() as site:
        db = Path(folder, "sitecomb.db")
        crawl = CrawlCommand.from_settings(
            site.url, Settings({"output": Path(folder, "pages.jsonl"), "db": db})
        )

        _heading(f"$ sitecomb crawl {site.url} -o pages.jsonl")
        first = crawl.run()
        show_changes(querying.changes(db))
        shown = max(querying.export(db), key=lambda page: len(page.content or ""))
        _heading(f"\n{shown.url} as markdown:\n")
        click.echo(shown.content)

        site.edit()
        _heading(
            "\nThe shop raises a price, adds a guide and ends an offer. The same command again:"
        )
        second = crawl.run()
        _heading("\n$ sitecomb changes --diff")
        show_changes(querying.changes(db, diff=True))
    return max(first, second)


def _heading(text: str) -> None:
    click.secho(text, bold=True)
