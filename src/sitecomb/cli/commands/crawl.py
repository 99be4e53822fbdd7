"""sitecomb crawl"""

import os
import shlex
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitecomb.cli.console import echo_note, print_error, progress_bar, report_run
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Settings
from sitecomb.cli.sitelist import note_sections, read_sites
from sitecomb.cli.status import ExitStatus
from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.extras import install_line
from sitecomb.core.messages import Front, counted
from sitecomb.core.problems import Problem
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.url_list import UrlList
from sitecomb.options.commands import ClusterOptions, ConfigOptions, SitesOptions
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import DEFAULT_DB, CrawlOptions, ListOptions, NoticeOptions, is_postgres
from sitecomb.output import Output, open_output

if TYPE_CHECKING:
    from sitecomb.crawler.job import Destination, Job

CRAWL_FLAGS = (
    OutputOptions,
    SummaryOptions,
    CrawlOptions,
    SitesOptions,
    ClusterOptions,
    ConfigOptions,
)


@command(*CRAWL_FLAGS)
@click.argument("url", required=False)
def crawl(url: str | None, **flags: Any) -> ExitStatus:
    """Crawl a site and extract each page's content.

    URL is a site, a bare host name, a section of a site, or a sitemap. In its place, --urls lists
    single pages. Pages are stored in sitecomb.db, or in --db, and later runs fetch only what has
    changed.
    """
    settings = Settings(flags, db=DEFAULT_DB)
    with notifying_of_failure(url, settings):
        return CrawlCommand.from_settings(url, settings).run()


def notifying_of_failure(url: str | None, settings: Settings) -> AbstractContextManager[None]:
    """It covers reading the list and writing the output, which can fail on any night too."""
    from sitecomb.crawler.notices import reporting_failure

    starts = [SeedUrl.parse(url)] if url else [start for start, _ in settings.configured_sites]
    tables = [{}, *map(settings.for_site, starts)]
    receivers = [each for own in tables for each in settings.options(NoticeOptions, own).notify]
    file = settings.options(ListOptions).urls or settings.options(SitesOptions).sites
    subject = Path(str(file)).name if file and not url else counted(len(starts), "site")
    if len(starts) == 1 and (url or not file):
        subject = starts[0].origin.site
    return reporting_failure(receivers, subject, Front.CLI, print_error)


@dataclass(frozen=True)
class CrawlCommand:
    """A validated crawl of sites or of a list of pages, which `watch` can run repeatedly."""

    settings: Settings
    sites: Sequence[tuple[SeedUrl, CrawlOptions]] = ()
    bad_rows: Sequence[Problem] = ()
    url_list: UrlList | None = None

    @classmethod
    def from_settings(cls, url: str | None, settings: Settings) -> "CrawlCommand":
        names_sites = url is not None or settings.has_flag("sites")
        if names_sites and settings.has_flag("urls"):
            raise OptionsError("--urls lists the pages, so give no URL or --sites with it")
        if names_sites:
            settings.ignore("urls")
        if settings.options(ListOptions).urls is not None:
            return cls._for_list(settings)
        sites_file = settings.options(SitesOptions).sites
        is_listed = sites_file and (not url or settings.has_flag("sites"))
        listed, bad_rows = read_sites(str(sites_file)) if is_listed else ([], [])
        starts = [SeedUrl.parse(each) for each in [*([] if url is None else [url]), *listed]]
        if url is None and not settings.has_flag("sites"):
            starts += [start for start, _ in settings.configured_sites]
        if not starts:
            raise OptionsError(
                "no site to crawl: give a URL, --sites FILE, --urls FILE, or [[sites]] in --config"
            )
        distinct: dict[tuple[str, str], SeedUrl] = {}
        for start in starts:
            first = distinct.setdefault(start.place, start)
            if first.target == start.target and first.typed_target != start.typed_target:
                raise OptionsError(
                    f"{start.url} is given twice, with different keys; to read both as sitemaps,"
                    " give each as a --sitemap-url"
                )
        sites = [
            (s, settings.options(CrawlOptions, settings.for_site(s))) for s in distinct.values()
        ]
        if settings.options(ClusterOptions).ray:
            _check_for_cluster(settings, [options for _, options in sites])
        if listed:
            note_sections(str(sites_file), sites)
        return cls(settings, sites, bad_rows)

    @classmethod
    def _for_list(cls, settings: Settings) -> "CrawlCommand":
        if settings.options(ClusterOptions).ray:
            raise OptionsError("--urls cannot be combined with --ray, which shares out whole sites")
        if settings.options(SitesOptions).sites and not settings.has_flag("urls"):
            raise OptionsError("the config file has both urls and sites; give one of them")
        options = settings.options(CrawlOptions)
        assert options.urls is not None
        urls = UrlList(options.urls, name=options.consumer, limit=options.max_pages)
        return cls(settings, url_list=urls)

    def refreshed(self) -> "CrawlCommand":
        """With its list of pages as the file has it now."""
        if not self.url_list or self.settings.options(ListOptions).urls == "-":
            return self
        try:
            return self._for_list(self.settings)
        except OptionsError as error:  # It may be half saved, so a later run may do better.
            raise SitecombError(error.message) from error

    @property
    def places(self) -> list[tuple[str, str]]:
        """What it crawls, the same from run to run."""
        if self.url_list:
            return [("", self.url_list.token)]
        return sorted(start.place for start, _ in self.sites)

    def check_for_schedule(self) -> None:
        """Refuse now an output that no run can write, or in which each run erases the last."""
        with self._open(self.settings.destinations()[0]) as output:
            is_replaced = output.is_atomic and not output.tree
        path = self.settings.typed_output or ""
        if is_replaced and "{date}" not in path and any(o.changed_only for o in self._options()):
            stem, suffix = os.path.splitext(path)  # noqa: PTH122
            dated = shlex.quote(f"{stem}-{{date}}{suffix}")
            raise OptionsError(
                f"with --changed-only, each run would replace the last run's changes in {path};"
                f" give each run its own file with -o {dated}"
            )

    def run(self) -> ExitStatus:
        from sitecomb.api.iterators import Batches
        from sitecomb.crawler.job import Destination

        destination, summary = self.settings.destinations()
        # Whole pages would flood a terminal, and a cluster's pages never reach this process.
        is_piped = not (sys.stdout.isatty() or self.settings.options(ClusterOptions).ray)
        is_named = any(options.consumer for options in self._options())
        is_wanted = destination != OutputOptions() or is_piped or is_named
        with (
            self._open(destination) as output,
            report_run(summary, "page") as stats,
            progress_bar(stats, data_to_stdout=is_wanted and not destination.output),
        ):
            for problem in self.bad_rows:
                stats.add(problem)
            target = Destination(self.settings.typed_output, output.is_atomic, output.tree)
            jobs = self._jobs(stats, target)
            with closing(Batches(self._pages(jobs, output))) as batches:
                for batch in batches:
                    output.write(batch if is_wanted else ())
            stats.close()
        if not is_wanted:
            echo_note(
                "The pages are in the store; use `sitecomb export -o pages.jsonl` to export them."
            )
        return (
            ExitStatus.FAILED
            if all(job.failure for job in jobs)
            else ExitStatus.from_summary(stats.summary)
        )

    def _options(self) -> list[CrawlOptions]:
        if self.url_list:
            return [self._options_for(each.site) for each in self.url_list.sites.values()]
        return [options for _, options in self.sites]

    def _options_for(self, site: SeedUrl | None) -> CrawlOptions:
        return self.settings.options(CrawlOptions, self.settings.for_site(site) if site else {})

    def _jobs(self, stats: RunStats, target: "Destination") -> "list[Job]":
        from sitecomb.crawler.job import Job
        from sitecomb.crawler.list_crawl import list_jobs

        if self.url_list:
            return list_jobs(self.url_list, self._options_for, stats, target)
        is_one = len(self.sites) == 1
        return [
            Job(*site, stats if is_one else RunStats(whole=stats), target) for site in self.sites
        ]

    def _pages(self, jobs: "list[Job]", output: Output) -> AsyncGenerator[list[Page]]:
        at_once = self.settings.options(SitesOptions).sites_at_once
        if (cluster := self.settings.options(ClusterOptions)).ray:
            from sitecomb.cluster.driver import crawl_on_cluster

            return crawl_on_cluster(jobs, cluster, at_once)
        from sitecomb.crawler.open_files import sites_that_fit
        from sitecomb.crawler.run import crawl_sites

        return crawl_sites(
            jobs,
            at_once=sites_that_fit(at_once, jobs, may_raise_limit=True),
            on_delivered=output.commit,
        )

    def _open(self, destination: OutputOptions) -> AbstractContextManager[Output]:
        columns = {name: None for options in self._options() for name in options.data_columns}
        return open_output(
            destination,
            default_type="jsonl",
            kind="page",
            data_columns=[*columns],
            input_columns=self.url_list.headings if self.url_list else (),
        )


def _check_for_cluster(settings: Settings, sites: Sequence[CrawlOptions]) -> None:
    if not is_postgres(sites[0].db):
        raise OptionsError(
            "--ray needs --db postgresql://..., as a SQLite file cannot be shared among machines;"
            " use `sitecomb copy` to copy an existing store"
        )
    if settings.destinations()[0] != OutputOptions() or any(site.consumer for site in sites):
        raise OptionsError(
            "with --ray the pages go to the store and not through this process, so it writes no"
            " output and serves no --consumer; use --webhook, or `sitecomb changes` or"
            " `sitecomb export` afterwards"
        )
    if find_spec("ray") is None:
        raise OptionsError(f"--ray needs the ray extra: {install_line('ray')}")
