"""sitecomb watch"""

import hashlib
import time
import traceback
from datetime import datetime
from typing import Any

import click

from sitecomb.cli.commands.crawl import CRAWL_FLAGS, CrawlCommand, notifying_of_failure
from sitecomb.cli.console import echo_note, print_error
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus, Terminated
from sitecomb.core.errors import OptionsError, SitecombError, StoreError
from sitecomb.options.commands import ScheduleOptions
from sitecomb.options.runs import DEFAULT_DB, StoreOptions

# A long sleep would not notice that the machine was suspended.
_MAX_SLEEP_SECONDS = 30.0


@command(ScheduleOptions, *CRAWL_FLAGS)
@click.argument("url", required=False)
def watch(url: str | None, **flags: Any) -> ExitStatus:
    """Crawl on a schedule, until stopped.

    {date} in -o gives each run its own file. A restart continues the schedule.
    """
    settings = Settings(flags, db=DEFAULT_DB)
    try:
        _watch(url, CrawlCommand.from_settings(url, settings), settings.options(ScheduleOptions))
    except Terminated:
        echo_note("Stopped.")
    return ExitStatus.COMPLETE


def _watch(url: str | None, crawl: CrawlCommand, schedule: ScheduleOptions) -> None:
    from sitecomb.store.connect import open_store
    from sitecomb.store.sites import last_watch_run, record_watch_run

    crawl.check_for_schedule()
    name = hashlib.sha256(repr((crawl.places, schedule)).encode()).hexdigest()
    with open_store(crawl.settings.options(StoreOptions).db) as store:
        ran_at = last_watch_run(store, name)
        if ran_at is None and schedule.cron:
            record_watch_run(store, name, ran_at := time.time())
        while True:
            if ran_at is not None:
                _sleep_until(schedule.next_after(min(ran_at, time.time())))
            ran_at = time.time()
            _attempt(url, crawl)
            # Recorded only now, so that an interrupted run is due again at once.
            try:
                record_watch_run(store, name, ran_at)
            except StoreError as error:
                print_error(error)


def _attempt(url: str | None, crawl: CrawlCommand) -> None:
    try:
        with notifying_of_failure(url, crawl.settings):
            crawl.refreshed().run()
    except (OptionsError, BrokenPipeError):
        raise  # Every later run would fail in the same way.
    except SitecombError as error:
        print_error(error)
    except Exception:  # noqa: BLE001 - a bug in one run must not end the schedule
        traceback.print_exc()


def _sleep_until(due: float) -> None:
    if due > time.time():
        echo_note(f"Next run at {datetime.fromtimestamp(due).astimezone():%Y-%m-%d %H:%M:%S %Z}")
    while (wait := due - time.time()) > 0:
        time.sleep(min(wait, _MAX_SLEEP_SECONDS))
