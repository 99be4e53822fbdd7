"""sitecomb urls"""

from contextlib import closing
from typing import Any

import click

from sitecomb.cli.console import progress_bar, report_run
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.commands import ConfigOptions
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import UrlsOptions
from sitecomb.output import open_output


@command(OutputOptions, SummaryOptions, UrlsOptions, ConfigOptions)
@click.argument("url")
def urls(url: str, **flags: Any) -> ExitStatus:
    """List every page URL of a site.

    URL is a site, a bare host name, a section of a site, or a sitemap.
    """
    from sitecomb.api.iterators import Batches
    from sitecomb.discovery.discover import list_urls

    start, settings = SeedUrl.parse(url), Settings(flags, own_output=True)
    options = settings.options(UrlsOptions, settings.for_site(start))
    destination, summary = settings.destinations()
    with (
        open_output(destination, default_type="txt") as output,
        report_run(summary, "URL") as stats,
        progress_bar(stats, data_to_stdout=not destination.output),
        closing(Batches(list_urls(start, options, stats))) as batches,
    ):
        for batch in batches:
            output.write(batch)
        output.commit()
    return ExitStatus.from_summary(stats.summary)
