"""sitecomb crawl"""

import sys
from contextlib import closing
from typing import Any

import click

from sitecomb.cli.console import progress_bar, reporting, say
from sitecomb.cli.flags import command, given, pick
from sitecomb.cli.status import Status
from sitecomb.discovery.start import Start
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.output import open_output

DEFAULT_DB = "sitecomb.db"


@command(OutputOptions, SummaryOptions, CrawlOptions)
@click.argument("url")
def crawl(url: str, **flags: Any) -> Status:
    """Fetch a site's pages and convert them.

    URL is a site, a bare host name, a section of a site, or a sitemap. The pages are kept in
    sitecomb.db, or in --db, and a later run asks only for what has changed.
    """
    return run_crawl(url, {"db": DEFAULT_DB, **given(flags)})


def run_crawl(url: str, settings: dict[str, Any]) -> Status:
    from sitecomb.crawler.crawl import crawl_site
    from sitecomb.streams import Batches

    start, options = Start.read(url), pick(CrawlOptions, settings)
    destination = pick(OutputOptions, settings)
    # Whole pages would flood a terminal.
    is_wanted = destination != OutputOptions() or not sys.stdout.isatty()
    with (
        open_output(destination, default_type="jsonl") as output,
        reporting(pick(SummaryOptions, settings), "page") as report,
        progress_bar(report, beside_data=is_wanted and not destination.output),
        closing(Batches(crawl_site(start, options, report, output.commit))) as batches,
    ):
        for batch in batches:
            output.write(batch if is_wanted else ())
    if not is_wanted:
        say(f"The pages are in {options.db}; -o pages.jsonl writes them to a file.")
    return Status.of(report.summary)
