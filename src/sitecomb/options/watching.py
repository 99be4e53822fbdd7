"""Which sites the command line crawls, and when."""

import time
from dataclasses import dataclass
from datetime import datetime

from sitecomb.options.fields import InvalidOption, Options, option, path, text, whole_number
from sitecomb.options.selection import span


@dataclass(frozen=True, kw_only=True)
class ConfigOptions(Options):
    """Settings"""

    config: str | None = option(None, path, "Take options from this TOML file.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class SitesOptions(Options):
    """Many sites"""

    sites: str | None = option(
        None, path, "Crawl the sites in this list: one a line, or CSV.", metavar="FILE"
    )
    sites_at_once: int = option(
        256, whole_number(1), "How many sites are crawled side by side.", metavar="N"
    )


def _every(value: object) -> object:
    if not span(value):
        raise ValueError(f"must be a length of time such as 90s, 15m, 6h or 1d, not {value!r}")
    return value


def _cron(value: object) -> object:
    try:
        _next_match(text(value), time.time())
    except ValueError:
        raise ValueError(f"must be a cron expression such as '30 2 * * *', not {value!r}") from None
    return value


def _next_match(expression: str, after: float) -> float:
    from croniter import croniter

    # In naive local time, which follows the clocks when they change.
    moment: datetime = croniter(expression, datetime.fromtimestamp(after)).get_next(datetime)  # noqa: DTZ006
    return moment.timestamp() if moment.timestamp() > after else moment.replace(fold=1).timestamp()


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    """Schedule"""

    every: str | None = option(None, _every, "From one start to the next: 15m, 6h.", metavar="SPAN")
    cron: str | None = option(None, _cron, "A cron expression, in local time.", metavar="EXPR")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.every and self.cron:
            raise InvalidOption("every", "and --cron cannot both be given")
        if not (self.every or self.cron):
            raise InvalidOption("every", "or --cron is needed, such as --every 6h")

    def next_after(self, moment: float) -> float:
        if gap := span(self.every or ""):
            return moment + gap.total_seconds()
        return _next_match(str(self.cron), moment)
