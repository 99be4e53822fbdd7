"""The options that only the command line has: site lists, schedules, clusters and MCP."""

import ipaddress
import re
import time
from dataclasses import dataclass
from datetime import datetime
from os import PathLike

from sitecomb.core.messages import Message
from sitecomb.options.fields import (
    InvalidOption,
    Options,
    one_of,
    option,
    path,
    seconds,
    switch,
    text,
    whole_number,
)
from sitecomb.options.network import ChromeOptions, RequestOptions
from sitecomb.options.runs import LEASE_SECONDS, SITES_AT_ONCE, parse_duration


@dataclass(frozen=True, kw_only=True)
class ConfigOptions(Options):
    """The config file, if any."""

    heading = "Config file"

    config: str | None = option(None, path, "Read options from this TOML file.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class SitesOptions(Options):
    """A list of sites to crawl in one run."""

    heading = "Multiple sites"

    sites: str | None = option(
        None, path, "Crawl the sites in this file: one per line, CSV or a workbook.", metavar="FILE"
    )
    sites_at_once: int = option(
        SITES_AT_ONCE, whole_number(1), "Maximum sites crawled in parallel.", metavar="N"
    )


def _every(value: object) -> object:
    if not parse_duration(value):
        raise ValueError(f"must be a duration such as 90s, 15m, 6h or 1d, not {value!r}")
    return value


_CRON_FIELDS = 5


def _cron(value: object) -> object:
    fields = text(value).split()
    if len(fields) > _CRON_FIELDS:  # Some programs put seconds first, and others last.
        raise ValueError(
            Message(
                "takes five fields (minute, hour, day, month, weekday), not {!r};"
                " for seconds, use {every}",
                value,
            )
        )
    days = fields[2::2]
    if any(each.startswith("*/") for each in days) and not {"*", "?"} & set(days):
        # Most programs take a day that matches either field, but crontab one that matches both.
        raise ValueError(
            f"is ambiguous, with */ in one of two day fields; list the days in {value!r}"
        )
    try:
        _next_match(text(value), time.time())
    except ValueError:
        raise ValueError(f"must be a cron expression such as '30 2 * * *', not {value!r}") from None
    return value


def _next_match(expression: str, after: float) -> float:
    from croniter import croniter

    # croniter reads a range such as 5-5 as a whole cycle.
    expression = re.sub(r"\b(\w+)-\1\b(?:/\d+)?", r"\1", expression)
    # In naive local time, which follows daylight saving changes.
    moment: datetime = croniter(expression, datetime.fromtimestamp(after)).get_next(datetime)  # noqa: DTZ006
    return moment.timestamp() if moment.timestamp() > after else moment.replace(fold=1).timestamp()


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    """When `watch` runs. Its repr is part of the key under which the store keeps the last run."""

    heading = "Schedule"

    every: str | None = option(
        None, _every, "Interval between the starts of runs: 15m, 6h.", metavar="SPAN"
    )
    cron: str | None = option(
        None, _cron, "A cron expression of five fields, in local time.", metavar="EXPR"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.every and self.cron:
            raise InvalidOption("every", Message("cannot be combined with {cron}"))
        if not (self.every or self.cron):
            raise InvalidOption("every", Message("or {cron} is needed, such as {every} 6h"))

    def next_after(self, moment: float) -> float:
        if gap := parse_duration(self.every or ""):
            return moment + gap.total_seconds()
        return _next_match(str(self.cron), moment)


def _address(value: object) -> str:
    address = text(value).strip()
    host, _, port = address.rpartition(":")
    # Given some other words, such as `local`, Ray would start a new cluster.
    if address != "auto" and not (host and "/" not in host and port.isdecimal()):
        raise ValueError("must be HOST:PORT of a running cluster, or auto on one of its machines")
    return address


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """The Ray cluster to crawl on."""

    heading = "Ray cluster"

    ray: str | None = option(
        None, _address, "Crawl on this running Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS"
    )
    ray_workers: int | None = option(
        None, whole_number(1), "Number of workers, instead of one per CPU.", metavar="N"
    )
    ray_lease: float = option(
        LEASE_SECONDS,
        seconds(1),
        "How long an unresponsive worker keeps its hosts and sites.",
        metavar="SECONDS",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ray_workers and not self.ray:
            raise InvalidOption("ray_workers", Message("needs {ray}"))


_MAX_PORT = 65_535


def _port(value: object) -> int:
    if not str(value).isdecimal() or int(str(value)) > _MAX_PORT:
        raise ValueError(f"must be a number from 0 to {_MAX_PORT}, not {value!r}")
    return int(str(value))


def _token(value: object) -> object:
    if not isinstance(value, str) or not re.fullmatch(r"[!-~]+", value):
        raise ValueError("must be ASCII with no spaces")
    return value


@dataclass(frozen=True, kw_only=True)
class McpOptions(ChromeOptions, RequestOptions):
    """The operator's settings for the MCP server, which callers of its tools cannot change."""

    heading = "MCP server"

    transport: str = option(
        "stdio",
        one_of("stdio", "http", "streamable-http"),
        "stdio, or http for streamable HTTP.",
        metavar="NAME",
    )
    http: bool = option(False, switch, "The same as --transport http.")
    host: str = option("127.0.0.1", text, "The address to listen on.", metavar="ADDRESS")
    port: int = option(8000, _port, "The port to listen on; 0 picks a free one.", metavar="N")
    token: str | None = option(
        None, _token, "The bearer token that HTTP clients must send.", metavar="TOKEN", secret=True
    )
    # Clients commonly give up on a call after a minute.
    time_limit: float = option(
        50.0,
        seconds(0.1),
        "Time after which a tool call returns its partial results.",
        metavar="SECONDS",
    )
    # Codex cuts a result at 10,000 tokens, which it counts as 4 bytes each.
    max_result_bytes: int = option(
        40_000, whole_number(2000), "Maximum size of a tool's result, in UTF-8.", metavar="N"
    )
    # Short, so that a page that hangs fails well within `time_limit`.
    timeout: float = option(10.0, seconds(0.01), "Timeout for one request.", metavar="SECONDS")
    retries: int = option(1, whole_number(0), "Retries after a transient error.", metavar="N")
    concurrency: int = option(
        10, whole_number(1), "Maximum concurrent requests to one host, over all calls.", metavar="N"
    )
    # Not from SITECOMB_DB, as every client can read all of it.
    db: str | PathLike[str] | None = option(
        None,
        path,
        "A store to answer from, read only: a SQLite file, or a postgresql:// URL.",
        metavar="PATH_OR_URL",
        secret=True,
        from_env=False,
    )
    cache_dir: str | PathLike[str] | None = option(
        None,
        path,
        "The cache folder, instead of the user's default.",
        metavar="PATH",
        from_env=True,
    )
    cache_size: int = option(1024, whole_number(1), "Maximum size of the cache.", metavar="MIB")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.uses_http and (self.host, self.port) != (McpOptions.host, McpOptions.port):
            raise InvalidOption("http", Message("is needed with {host} and {port}"))
        if not self.is_loopback and not self.token:
            raise InvalidOption(
                "token", f"or SITECOMB_TOKEN is needed, as other machines can reach {self.host}"
            )

    @property
    def uses_http(self) -> bool:
        return self.http or self.transport != "stdio"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
