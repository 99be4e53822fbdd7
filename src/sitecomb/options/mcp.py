"""What the operator of the MCP server decides. No caller can change any of it."""

import ipaddress
import re
from dataclasses import dataclass
from os import PathLike

from sitecomb.options.browser import ChromeOptions
from sitecomb.options.fields import (
    InvalidOption,
    one_of,
    option,
    path,
    seconds,
    switch,
    text,
    whole_number,
)
from sitecomb.options.requests import RequestOptions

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
