"""Where the command line writes."""

import ipaddress
import re
import time
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from typing import cast

from sitecomb.options.fields import (
    InvalidOption,
    Options,
    one_of,
    option,
    path,
    seconds,
    several,
    switch,
    text,
    whole_number,
)
from sitecomb.options.network import ChromeOptions, RequestOptions
from sitecomb.options.runs import LEASE_SECONDS, parse_duration

FILE_TYPES = ("jsonl", "json", "csv", "xlsx", "parquet", "txt")
"""Each is also the suffix that asks for it."""


def _field_names(value: object) -> tuple[str, ...]:
    lists = cast("tuple[str, ...]", several(text)(value))
    names = [name.strip() for listed in lists for name in listed.split(",") if name.strip()]
    if lists and not names:
        raise ValueError(f"must be names with commas between them, not {','.join(lists)!r}")
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Output"""

    output: str | None = option(
        None,
        path,
        "Write here, in the format that the suffix names. A folder/ gets a markdown tree.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*FILE_TYPES, "tree"),
        f"The format, where no suffix names it: {', '.join(FILE_TYPES)} or tree.",
        metavar="TYPE",
    )
    fields: tuple[str, ...] = option(
        (), _field_names, "The columns to write, as in url,title,metadata.author.", metavar="NAMES"
    )


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """Output"""

    summary: str | None = option(None, path, "Write the summary here, as JSON.", metavar="FILE")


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
    if not parse_duration(value):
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
        if gap := parse_duration(self.every or ""):
            return moment + gap.total_seconds()
        return _next_match(str(self.cron), moment)


def _address(value: object) -> str:
    address = text(value).strip()
    host, _, port = address.rpartition(":")
    # Ray would take some other words, `local` among them, as the wish for a new cluster.
    if address != "auto" and not (host and "/" not in host and port.isdecimal()):
        raise ValueError("must be HOST:PORT of a running cluster, or auto on one of its machines")
    return address


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """Many machines"""

    ray: str | None = option(
        None, _address, "Crawl on this running Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS"
    )
    ray_workers: int | None = option(
        None, whole_number(1), "How many workers, if not one for each CPU.", metavar="N"
    )
    ray_lease: float = option(
        LEASE_SECONDS,
        seconds(1),
        "How long a silent worker keeps its hosts.",
        metavar="SECONDS",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ray_workers and not self.ray:
            raise InvalidOption("ray_workers", "needs --ray")


_LAST_PORT = 65_535


def _port(value: object) -> int:
    if not str(value).isdecimal() or int(str(value)) > _LAST_PORT:
        raise ValueError(f"must be a number from 0 to {_LAST_PORT}, not {value!r}")
    return int(str(value))


def _token(value: object) -> object:
    if not isinstance(value, str) or not re.fullmatch(r"[!-~]+", value):
        raise ValueError("must be ASCII with no spaces")
    return value


@dataclass(frozen=True, kw_only=True)
class McpOptions(ChromeOptions, RequestOptions):
    """MCP server"""

    transport: str = option(
        "stdio",
        one_of("stdio", "http", "streamable-http"),
        "stdio, or http for streamable HTTP.",
        metavar="NAME",
    )
    http: bool = option(False, switch, "The same as --transport http.")
    host: str = option("127.0.0.1", text, "The address to listen on.", metavar="ADDRESS")
    port: int = option(8000, _port, "The port to listen on; 0 takes a free one.", metavar="N")
    token: str | None = option(
        None, _token, "The bearer token that HTTP clients must send.", metavar="TOKEN", secret=True
    )
    # Clients commonly give up on a call after a minute.
    time_limit: float = option(
        50.0, seconds(0.1), "When a call returns what it has so far.", metavar="SECONDS"
    )
    # So that a page that hangs has failed well within the time of a call.
    timeout: float = option(
        10.0, seconds(0.01), "The time allowed for one request.", metavar="SECONDS"
    )
    retries: int = option(
        1, whole_number(0), "Further tries after a fault that may pass.", metavar="N"
    )
    concurrency: int = option(
        10, whole_number(1), "Requests in flight, per host, over all calls.", metavar="N"
    )
    cache_dir: str | PathLike[str] | None = option(
        None, path, "In place of the user's cache folder.", metavar="PATH", from_env=True
    )
    cache_size: int = option(1024, whole_number(1), "The most that is kept there.", metavar="MIB")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.uses_http and (self.host, self.port) != (McpOptions.host, McpOptions.port):
            raise InvalidOption("http", "is needed with --host and --port")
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
