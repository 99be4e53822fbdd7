"""sitecomb urls"""

from contextlib import closing
from typing import Any

import click

from sitecomb.cli.console import progress_bar, reporting
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Asked
from sitecomb.cli.status import Status
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.commands import ConfigOptions, OutputOptions, SummaryOptions
from sitecomb.options.runs import UrlsOptions
from sitecomb.output import open_output


@command(OutputOptions, SummaryOptions, UrlsOptions, ConfigOptions)
@click.argument("url")
def urls(url: str, **flags: Any) -> Status:
    """List every page URL of a site.

    URL is a site, a bare host name, a section of a site, or a sitemap.
    """
    from sitecomb.api.iterators import Batches
    from sitecomb.discovery.discover import list_urls

    start, asked = SeedUrl.parse(url), Asked(flags, own_output=True)
    options = asked.options(UrlsOptions, asked.settings_of(start))
    destination, summary = asked.destinations()
    with (
        open_output(destination, default_type="txt") as output,
        reporting(summary, "URL") as stats,
        progress_bar(stats, beside_data=not destination.output),
        closing(Batches(list_urls(start, options, stats))) as batches,
    ):
        for batch in batches:
            output.write(batch)
        output.commit()
    return Status.of(stats.summary)
