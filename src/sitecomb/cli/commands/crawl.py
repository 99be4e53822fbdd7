"""sitecomb crawl"""

import contextlib
import os
import shlex
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from sitecomb.cli.console import echo_err, progress_bar, report_run
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Settings
from sitecomb.cli.sitelist import read_sites
from sitecomb.cli.status import ExitStatus
from sitecomb.core.errors import OptionsError, install_line
from sitecomb.core.problems import Problem
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.commands import ClusterOptions, ConfigOptions, SitesOptions
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import DEFAULT_DB, CrawlOptions, is_postgres
from sitecomb.output import Output, open_output

if TYPE_CHECKING:
    from sitecomb.crawler.job import Job

CRAWL_FLAGS = (
    OutputOptions,
    SummaryOptions,
    CrawlOptions,
    SitesOptions,
    ClusterOptions,
    ConfigOptions,
)

_FILES_BESIDE_SITES = 64  # The store, the output, and the pipes to workers and Chrome.
_SCRATCH_FILES = 2


@command(*CRAWL_FLAGS)
@click.argument("url", required=False)
def crawl(url: str | None, **flags: Any) -> ExitStatus:
    """Crawl a site and extract each page's content.

    URL is a site, a bare host name, a section of a site, or a sitemap. Pages are stored in
    sitecomb.db, or in --db, and later runs fetch only what has changed.
    """
    return CrawlCommand.from_settings(url, Settings(flags, db=DEFAULT_DB)).run()


@dataclass(frozen=True)
class CrawlCommand:
    """A validated crawl of one or more sites, which `watch` can run repeatedly."""

    settings: Settings
    sites: Sequence[tuple[SeedUrl, CrawlOptions]]
    bad_rows: Sequence[Problem]

    @classmethod
    def from_settings(cls, url: str | None, settings: Settings) -> "CrawlCommand":
        sites_file = settings.options(SitesOptions).sites
        is_listed = sites_file and (not url or settings.has_flag("sites"))
        listed, bad_rows = read_sites(str(sites_file)) if is_listed else ([], [])
        starts = [SeedUrl.parse(each) for each in [*([] if url is None else [url]), *listed]]
        if url is None and not settings.has_flag("sites"):
            starts += [start for start, _ in settings.configured_sites]
        if not starts:
            raise OptionsError(
                "no site to crawl: give a URL, --sites FILE, or [[sites]] in --config"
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
        return cls(settings, sites, bad_rows)

    def check_for_schedule(self) -> None:
        """Refuse now an output that no run can write, or in which each run erases the last."""
        with self._open(self.settings.destinations()[0]) as output:
            is_replaced = output.is_atomic and not output.tree
        path = self.settings.typed_output or ""
        if is_replaced and "{date}" not in path and any(o.changed_only for _, o in self.sites):
            stem, suffix = os.path.splitext(path)  # noqa: PTH122
            dated = shlex.quote(f"{stem}-{{date}}{suffix}")
            raise OptionsError(
                f"with --changed-only, each run would replace the last run's changes in {path};"
                f" give each run its own file with -o {dated}"
            )

    def run(self) -> ExitStatus:
        from sitecomb.api.iterators import Batches
        from sitecomb.crawler.job import Destination, Job

        destination, summary = self.settings.destinations()
        # Whole pages would flood a terminal, and a cluster's pages never reach this process.
        is_piped = not (sys.stdout.isatty() or self.settings.options(ClusterOptions).ray)
        is_named = any(options.consumer for _, options in self.sites)
        is_wanted = destination != OutputOptions() or is_piped or is_named
        with (
            self._open(destination) as output,
            report_run(summary, "page") as stats,
            progress_bar(stats, data_to_stdout=is_wanted and not destination.output),
        ):
            for problem in self.bad_rows:
                stats.add(problem)
            is_one = len(self.sites) == 1
            target = Destination(self.settings.typed_output, output.is_atomic, output.tree)
            jobs = [
                Job(*site, stats if is_one else RunStats(whole=stats), target)
                for site in self.sites
            ]
            with closing(Batches(self._pages(jobs, output))) as batches:
                for batch in batches:
                    output.write(batch if is_wanted else ())
            stats.close()
        if not is_wanted:
            echo_err(
                "The pages are in the store; use `sitecomb export -o pages.jsonl` to export them."
            )
        return (
            ExitStatus.FAILED
            if all(job.failure for job in jobs)
            else ExitStatus.from_summary(stats.summary)
        )

    def _pages(self, jobs: "list[Job]", output: Output) -> AsyncGenerator[list[Page]]:
        at_once = self.settings.options(SitesOptions).sites_at_once
        if (cluster := self.settings.options(ClusterOptions)).ray:
            from sitecomb.cluster.driver import crawl_on_cluster

            return crawl_on_cluster(jobs, cluster, at_once)
        from sitecomb.crawler.run import crawl_sites

        return crawl_sites(
            jobs,
            at_once=_sites_that_fit(at_once, [job.options for job in jobs]),
            on_delivered=output.commit,
        )

    def _open(self, destination: OutputOptions) -> AbstractContextManager[Output]:
        columns = {name: None for _, options in self.sites for name in options.data_columns}
        return open_output(destination, default_type="jsonl", kind="page", data_columns=[*columns])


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


def _sites_that_fit(wanted: int, sites: Sequence[CrawlOptions]) -> int:
    """Raise the limit on open files, which starts as low as 256, or else crawl fewer at once."""
    if sys.platform == "win32":
        return wanted
    import resource

    # Each request in flight has a socket, and for a sitemap, a spool file too.
    per_site = 2 * max(options.concurrency + 1 for options in sites) + _SCRATCH_FILES
    # Twice that if possible, as a site may span several hosts.
    needed = _FILES_BESIDE_SITES + 2 * per_site * min(wanted, len(sites))
    limit, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY or limit >= needed:
        return wanted
    raised = needed if ceiling == resource.RLIM_INFINITY else min(needed, ceiling)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, ceiling))
        limit = raised
    return max(1, min(wanted, (limit - _FILES_BESIDE_SITES) // per_site))
