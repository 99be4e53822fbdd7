"""Everything printed on standard error: progress, the summary and errors."""

import contextlib
import io
import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from typing import get_args

import click
import msgspec

from sitecomb.cli.status import ExitStatus, Terminated
from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.messages import Front, counted, flag_of, spell
from sitecomb.core.records import Change, Summary
from sitecomb.core.stats import RunStats
from sitecomb.options.fields import InvalidOption
from sitecomb.options.output import SummaryOptions
from sitecomb.output import AtomicFile, printable
from sitecomb.output.files import writing_to

_MAX_PROBLEMS_SHOWN = 10
_MAX_NOTES_SHOWN = 2
_REFRESH_SECONDS = 0.1
_STORE_PASSWORD = re.compile(r"(postgres[\w+]*:/+[^\s:@]*:)\S*(?=@)|((?<=[?&])password=)[^\s&]*")

is_quiet = threading.Event()
"""Set by `--quiet` for the whole process."""


def echo_err(line: str) -> None:
    # A database URL given in the wrong place is quoted by errors that do not expect a password.
    click.echo(printable(_STORE_PASSWORD.sub(r"\1\2***", line)), err=True)


def echo_note(line: str) -> None:
    """A line that says nothing is wrong."""
    if not is_quiet.is_set():
        echo_err(line)


def print_error(error: str | SitecombError) -> None:
    echo_err(f"sitecomb: {spell(error, Front.CLI)}")


class NoteHandler(logging.Handler):
    """Prints log records as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        echo_note(f"note: {record.getMessage()}")


@contextlib.contextmanager
def report_run(options: SummaryOptions, noun: str) -> Iterator[RunStats]:
    """Yield a run's statistics. When it ends, write the summary file and print the summary."""
    stats, started = RunStats(Front.CLI), time.monotonic()
    with summary_file(options, stats):
        yield stats
    _echo_problems(stats.summary)
    for line in _notes(stats.summary):
        echo_note(line)
    echo = echo_note if stats.summary.complete else echo_err
    echo(_verdict(stats.summary, noun, time.monotonic() - started))


@contextlib.contextmanager
def summary_file(options: SummaryOptions, stats: RunStats) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if options.summary:
            file = stack.enter_context(contextlib.closing(AtomicFile(options.summary)))
            # Written for a failed run too, or a scheduler would read the previous run's file.
            stack.callback(_write_summary, stats.summary, file)
        try:
            yield
        except SitecombError as error:
            # An earlier problem may be the real cause.
            for problem in stats.summary.problems[:_MAX_PROBLEMS_SHOWN]:
                if problem.lossy and problem.message not in spell(error, Front.CLI):
                    echo_err(f"problem: {problem} [{problem.code}]")
            stats.fail(error)
            raise
        except (KeyboardInterrupt, Terminated, BrokenPipeError):
            stats.warning("interrupted", "the run was stopped")
            raise


def _write_summary(summary: Summary, file: AtomicFile) -> None:
    with writing_to(file.path):
        file.stream.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    file.commit()


def _echo_problems(summary: Summary) -> None:
    for code, count in summary.problem_counts.items():
        problems = [problem for problem in summary.problems if problem.code == code]
        lossy = any(problem.lossy for problem in problems)
        shown = problems[: _MAX_PROBLEMS_SHOWN if lossy else _MAX_NOTES_SHOWN]
        lines = [(problem.lossy, str(problem)) for problem in shown]
        if count > len(shown):
            lines.append((lossy, f"and {count - len(shown):,} more"))
        for is_problem, line in lines:
            echo, label = (echo_err, "problem") if is_problem else (echo_note, "note")
            echo(f"{label}: {line} [{code}]")


def _notes(summary: Summary) -> Iterator[str]:
    for cause, count in summary.left_out.items():
        if cause == "section":
            urls = counted(count, "URL")
            yield f"note: {urls} outside the section (use --whole-site to include them)"
        elif cause == "sitemaps":
            yield f"note: {counted(count, 'sitemap')} left out by the sitemap filters"
        else:
            yield f"note: {counted(count, 'URL')} left out by {flag_of(cause)}"
    if summary.not_requested:
        trusted = counted(summary.not_requested, "page")
        yield f"note: {trusted} not requested, as lastmod is unchanged (--revalidate requests all)"
    if summary.unlisted_links:
        linked = counted(summary.unlisted_links, "linked page")
        yield f"note: {linked} not in the sitemaps (use --follow-links to include them)"
    for name, rate in summary.fill_rates.items():
        yield f"data: {name} has a value on {rate:.1%} of the pages"


def _verdict(summary: Summary, noun: str, seconds: float) -> str:
    changes = [f"{n:,} {change}" for change in get_args(Change) if (n := getattr(summary, change))]
    figures = [counted(summary.urls, noun) + (f" ({', '.join(changes)})" if changes else "")]
    if summary.sites:
        figures.insert(0, counted(len(summary.sites), "site"))
    if summary.requests:
        figures += [counted(summary.sitemaps, "sitemap"), counted(summary.requests, "request")]
    verdict = "complete" if summary.complete else "partial"
    opening = f"Run {summary.run} {verdict}" if summary.run else verdict.capitalize()
    return f"{opening}: {', '.join(figures)}, {seconds:.1f} s"


@contextlib.contextmanager
def progress_bar(stats: RunStats, *, data_to_stdout: bool) -> Iterator[None]:
    """Show progress on a terminal, unless the data is going to that terminal too."""
    if is_quiet.is_set() or not sys.stderr.isatty() or (data_to_stdout and sys.stdout.isatty()):
        yield
        return
    from rich import console, progress

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}"),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    task, ended = bar.add_task("", total=None), threading.Event()

    def follow() -> None:
        summary = stats.summary
        while not ended.wait(_REFRESH_SECONDS):
            stats.add_up()
            failed = f", {summary.failed:,} failed" if summary.failed else ""
            text = counted(summary.requests, "request") + failed
            bar.update(
                task, completed=summary.urls, total=stats.expected, description=text, refresh=True
            )

    follower = threading.Thread(target=follow, daemon=True)
    with bar:
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join()


def handle_error(error: Exception) -> int:
    """Print an expected error and return its exit status. Any other error is re-raised."""
    match error:
        case click.ClickException():
            shown = io.StringIO()
            error.show(shown)
            for line in shown.getvalue().splitlines():
                echo_err(line)
            return error.exit_code
        case InvalidOption():
            hint = "; use -o or --output-type for the file type" if error.name == "format" else ""
            print_error(f"{flag_of(error.name)} {spell(error.detail, Front.CLI)}{hint}")
            return ExitStatus.BAD_USAGE
        case SitecombError():
            print_error(error)
            return ExitStatus.BAD_USAGE if isinstance(error, OptionsError) else ExitStatus.FAILED
    raise error
