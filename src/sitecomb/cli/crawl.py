"""sitecomb crawl"""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import Any

import click

from sitecomb.cli.console import progress_bar, reporting, say
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Asked
from sitecomb.cli.sitelist import read_sites
from sitecomb.cli.status import Status
from sitecomb.discovery.start import Start
from sitecomb.errors import OptionsError
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import DEFAULT_DB, CrawlOptions
from sitecomb.options.watching import ConfigOptions, SitesOptions
from sitecomb.output import Output, open_output
from sitecomb.problems import Problem
from sitecomb.report import Report

CRAWL_FLAGS = (OutputOptions, SummaryOptions, CrawlOptions, SitesOptions, ConfigOptions)


@command(*CRAWL_FLAGS)
@click.argument("url", required=False)
def crawl(url: str | None, **flags: Any) -> Status:
    """Fetch a site's pages and convert them.

    URL is a site, a bare host name, a section of a site, or a sitemap. The pages are kept in
    sitecomb.db, or in --db, and a later run asks only for what has changed.
    """
    return Crawl.of(url, Asked(flags, db=DEFAULT_DB)).run()


@dataclass(frozen=True)
class Crawl:
    """A crawl that has been checked, and can be run any number of times."""

    asked: Asked
    sites: Sequence[tuple[Start, CrawlOptions]]
    bad_rows: Sequence[Problem]

    @classmethod
    def of(cls, url: str | None, asked: Asked) -> "Crawl":
        sites_file = asked.options(SitesOptions).sites
        is_listed = sites_file and (not url or asked.has_flag("sites"))
        listed, bad_rows = read_sites(str(sites_file)) if is_listed else ([], [])
        starts = [Start.read(each) for each in [*([] if url is None else [url]), *listed]]
        if url is None and not asked.has_flag("sites"):
            starts += [start for start, _ in asked.configured_sites]
        if not starts:
            raise OptionsError("name a site: a URL, --sites FILE, or [[sites]] in --config")
        distinct: dict[tuple[str, str], Start] = {}
        for start in starts:
            distinct.setdefault(start.place, start)
        sites = [(s, asked.options(CrawlOptions, asked.settings_of(s))) for s in distinct.values()]
        return cls(asked, sites, bad_rows)

    def check_destination(self) -> None:
        with self._open(self.asked.destinations()[0]):
            pass

    def run(self) -> Status:
        from sitecomb.crawler.sites import Job, crawl_sites
        from sitecomb.streams import Batches

        destination, summary = self.asked.destinations()
        # Whole pages would flood a terminal.
        is_wanted = destination != OutputOptions() or not sys.stdout.isatty()
        with (
            self._open(destination) as output,
            reporting(summary, "page") as report,
            progress_bar(report, beside_data=is_wanted and not destination.output),
        ):
            for problem in self.bad_rows:
                report.add(problem)
            is_one = len(self.sites) == 1
            jobs = [Job(*site, report if is_one else Report(whole=report)) for site in self.sites]
            at_once = self.asked.options(SitesOptions).sites_at_once
            pages = crawl_sites(jobs, at_once=at_once, on_delivered=lambda: self._commit(output))
            with closing(Batches(pages)) as batches:
                for batch in batches:
                    output.write(batch if is_wanted else ())
            report.close()
        if not is_wanted:
            say("The pages are in the store; `sitecomb export -o pages.jsonl` writes them out.")
        return Status.FAILED if all(job.failure for job in jobs) else Status.of(report.summary)

    def _open(self, destination: OutputOptions) -> AbstractContextManager[Output]:
        columns = {name: None for _, options in self.sites for name in options.data_columns}
        return open_output(destination, default_type="jsonl", kind="page", data_columns=[*columns])

    def _commit(self, output: Output) -> None:
        if output.wants_removals:
            from sitecomb.stored import removed_pages

            db = str(self.sites[0][1].db)
            for url in {start.origin.site: start.url for start, _ in self.sites}.values():
                output.write(removed_pages(db, url))
        output.commit()
