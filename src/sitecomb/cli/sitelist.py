"""The `--sites` file: one site per line, or a table with a column of sites."""

import shlex
from collections.abc import Sequence

from sitecomb.cli.console import echo_note
from sitecomb.core.errors import OptionsError
from sitecomb.core.problems import Problem
from sitecomb.core.textfile import open_text
from sitecomb.discovery.list_rows import list_rows
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import is_sitemap_name, section_of
from sitecomb.options.runs import CrawlOptions

_SECTIONS_SHOWN = 3


def read_sites(path: str) -> tuple[list[str], list[Problem]]:
    """The sites, and a problem for each row that has none."""
    with open_text(path) as file:
        rows = list(list_rows(file, "site"))
    sites = [row.url for row in rows if not row.fault]
    faults = [row.fault for row in rows if row.fault]
    if not sites:
        message = f"{path} lists no site, such as https://example.com or example.com"
        raise OptionsError("; ".join([message, *faults[:1]]))
    return sites, [Problem("bad-site", fault, url=path) for fault in faults]


def note_sections(path: str, sites: Sequence[tuple[SeedUrl, CrawlOptions]]) -> None:
    """Say what URLs with a path stand for, as the user may mean them as single pages."""
    sections: dict[str, None] = {}
    for start, options in sites:
        if start.target != "/" and not is_sitemap_name(start.url):
            section = "/" if options.whole_site else section_of(start.target.partition("?")[0])
            whole = "the whole site" if section == "/" else "everything under"
            sections[f"{whole} {start.origin}{section}"] = None
    if shown := list(sections)[:_SECTIONS_SHOWN]:
        more = f" and {len(sections) - len(shown):,} more" if len(sections) > len(shown) else ""
        echo_note(
            f"note: about to crawl {', '.join(shown)}{more};"
            f" to fetch only the listed pages, use --urls {shlex.quote(path)}"
        )
