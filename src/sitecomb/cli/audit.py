"""sitecomb audit"""

from typing import Any

import click

from sitecomb.cli.flags import command
from sitecomb.cli.status import Status
from sitecomb.errors import SitecombError
from sitecomb.options.audit import AuditOptions, VerdictOptions
from sitecomb.options.output import SummaryOptions
from sitecomb.options.watching import ConfigOptions


@command(VerdictOptions, AuditOptions, SummaryOptions, ConfigOptions)
@click.argument("url")
def audit(url: str, **flags: Any) -> Status:
    """Check a site's sitemaps, and say how to mend them.

    URL is a site, a section, a sitemap, a local file, or - for standard input.
    """
    raise SitecombError("the audit has no checks yet")
