"""sitecomb audit"""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import Any

import click

from sitecomb.auditor.findings import CODES, AuditSummary, Finding
from sitecomb.cli.console import echo_err, echo_note, progress_bar, summary_file
from sitecomb.cli.flags import build_options, command
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus
from sitecomb.core.errors import OptionsError
from sitecomb.core.messages import Front, clipped, counted, spell
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.commands import ConfigOptions
from sitecomb.options.output import SummaryOptions
from sitecomb.options.runs import SEVERITIES, AuditOptions, FailOnOptions
from sitecomb.output import printable

_MAX_EXAMPLES = 3


@command(FailOnOptions, AuditOptions, SummaryOptions, ConfigOptions)
@click.argument("url", required=False)
def audit(url: str | None, **flags: Any) -> ExitStatus:
    """Check a site's sitemaps, and say how to fix them.

    URL is a site, a section, a sitemap, a local file, or - for standard input. In its place,
    --urls lists single pages.
    """
    from sitecomb.api.iterators import Batches
    from sitecomb.auditor.run import AuditRun

    settings, site_settings = Settings(flags, own_output=True), {}
    if url is not None:
        settings.ignore("urls")
    with contextlib.suppress(OptionsError):  # A local file has no per-site settings.
        site_settings = settings.for_site(SeedUrl.parse(url))
    options, fail_on = (
        settings.options(AuditOptions, site_settings),
        build_options(FailOnOptions, flags).fail_on,
    )
    summary_options = build_options(SummaryOptions, flags)
    if summary_options.summary in flags["output"]:
        raise OptionsError("the report and the summary must be different files")

    def options_for(site: SeedUrl) -> AuditOptions:
        return settings.options(AuditOptions, settings.for_site(site))

    run, started = AuditRun(url, options, Front.CLI, options_for), time.monotonic()
    summary, has_report = run.summary, bool(options.output or options.output_type)
    with (
        summary_file(summary_options, run.stats),
        progress_bar(run.stats, data_to_stdout=False),
        contextlib.closing(Batches(run.batches())) as batches,
    ):
        examples = _examples(batches)
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    is_failed = any(summary.severities[severity] for severity in failing)
    echo_status = echo_err if is_failed or not summary.complete else echo_note
    echo = echo_status if has_report else lambda line: click.echo(printable(line))
    for line in _lines(summary, examples, brief=has_report):
        echo(line)
    figures = f"{counted(summary.requests, 'request')}, {time.monotonic() - started:.1f} s"
    echo_status(f"{'Complete' if summary.complete else 'Partial'}: {figures}")
    return ExitStatus.FINDINGS if is_failed else ExitStatus.from_summary(summary)


def _examples(batches: Iterable[list[Finding]]) -> dict[str, list[Finding]]:
    examples: dict[str, list[Finding]] = {}
    for batch in batches:
        examples.setdefault(batch[0].code, batch[:_MAX_EXAMPLES])
    return examples


def _lines(
    summary: AuditSummary, examples: dict[str, list[Finding]], *, brief: bool
) -> Iterator[str]:
    seen = counted(summary.urls, "URL")
    if summary.sitemaps or not summary.urls:
        seen += f" in {counted(summary.sitemaps, 'sitemap')}"
    if summary.pages_checked:
        seen += f", {summary.pages_checked:,} requested"
    yield f"{summary.verdict}: {summary.url} ({seen})"
    for code, count in summary.codes.items():
        if not brief:
            yield ""
        yield f"{CODES[code].severity} {code} ({count:,}): {spell(CODES[code].remedy, Front.CLI)}"
        if brief:
            continue
        for finding in examples[code]:
            url, message = clipped(finding.url), finding.message
            yield f"  {message}" if repr(url) in message else f"  {url}: {message}"
        if count > _MAX_EXAMPLES:
            yield f"  and {count - _MAX_EXAMPLES:,} more; use -o report.html to see them"
    if summary.codes and summary.not_checked and not brief:
        yield ""
    for sentence in summary.not_checked:
        yield f"Not checked: {sentence}."
