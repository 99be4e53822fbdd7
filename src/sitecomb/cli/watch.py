"""sitecomb watch"""

import hashlib
import time
import traceback
from datetime import datetime
from typing import Any

import click

from sitecomb.cli.console import complain, say
from sitecomb.cli.crawl import CRAWL_FLAGS, Crawl
from sitecomb.cli.flags import command
from sitecomb.cli.settings import Asked
from sitecomb.cli.status import Status, Terminated
from sitecomb.core.errors import OptionsError, SitecombError, StoreError
from sitecomb.options.commands import ScheduleOptions
from sitecomb.options.runs import DEFAULT_DB, StoreOptions

# A long sleep would not notice that the machine was suspended.
_LONGEST_NAP = 30.0


@command(ScheduleOptions, *CRAWL_FLAGS)
@click.argument("url", required=False)
def watch(url: str | None, **flags: Any) -> Status:
    """Crawl on a schedule, until stopped.

    {date} in -o names each run's file. A restart carries on where the schedule was.
    """
    asked = Asked(flags, db=DEFAULT_DB)
    try:
        _watch(Crawl.of(url, asked), asked.options(ScheduleOptions))
    except Terminated:
        say("Stopped.")
    return Status.COMPLETE


def _watch(crawl: Crawl, schedule: ScheduleOptions) -> None:
    from sitecomb.store.connect import open_store
    from sitecomb.store.sites import last_watch_run, record_watch_run

    crawl.check_destination()
    places = sorted(start.place for start, _ in crawl.sites)
    name = hashlib.sha256(repr((places, schedule)).encode()).hexdigest()
    with open_store(crawl.asked.options(StoreOptions).db) as store:
        ran_at = last_watch_run(store, name)
        if ran_at is None and schedule.cron:
            record_watch_run(store, name, ran_at := time.time())
        while True:
            if ran_at is not None:
                _sleep_until(schedule.next_after(min(ran_at, time.time())))
            ran_at = time.time()
            _attempt(crawl)
            # Noted only now, so that a run that is cut off is due again at once.
            try:
                record_watch_run(store, name, ran_at)
            except StoreError as error:
                complain(str(error))


def _attempt(crawl: Crawl) -> None:
    try:
        crawl.run()
    except (OptionsError, BrokenPipeError):
        raise  # No later run would fare better.
    except SitecombError as error:
        complain(str(error))
    except Exception:  # noqa: BLE001 - a bug that one run meets must not end the schedule
        traceback.print_exc()


def _sleep_until(due: float) -> None:
    if due > time.time():
        say(f"Next run at {datetime.fromtimestamp(due).astimezone():%Y-%m-%d %H:%M:%S %Z}")
    while (wait := due - time.time()) > 0:
        time.sleep(min(wait, _LONGEST_NAP))
