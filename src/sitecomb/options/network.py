"""How requests are made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal, cast, get_args
from urllib.parse import unquote, urlsplit

from sitecomb.core.host_map import HostMap
from sitecomb.core.urls import origin_of
from sitecomb.options.fields import (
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
from sitecomb.version import __version__

_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[^\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]*", re.ASCII)

# These values may be secrets, so no complaint quotes them.


def _header(value: object) -> str:
    if not isinstance(value, str) or not _HEADER.fullmatch(value.strip()):
        raise ValueError("must look like 'Name: value', on one line")
    return value.strip()


def _headers(value: object) -> object:
    if isinstance(value, Mapping):
        value = [f"{name}: {content}" for name, content in value.items()]
    return several(_header)(value)


def _auth(value: object) -> str:
    if isinstance(value, tuple | list) and len(value) == 2:
        value = f"{value[0]}:{value[1]}"
    if not isinstance(value, str) or ":" not in value or not value.isprintable():
        raise ValueError("must look like 'user:password'")
    return value


def _proxy(value: object) -> str:
    url = str(value) if "://" in str(value) else f"http://{value}"
    if origin_of(url) is None:
        raise ValueError("must be an http or https URL, such as http://proxy.example.com:3128")
    user = unquote(urlsplit(url).username or "")
    if ":" in user or not unquote(url).isascii():
        raise ValueError("must have its user and password in ASCII, and no colon in the user")
    return url


def _map_host(value: object) -> object:
    if isinstance(value, Mapping):
        value = [f"{host}={url}" for host, url in value.items()]
    routes = cast("tuple[str, ...]", several(str)(value))
    HostMap(routes)
    return routes


def _user_agent(value: object) -> str:
    if not (agent := text(value).strip()).isprintable():
        raise ValueError("must be one line of text")
    return agent


@dataclass(frozen=True, kw_only=True)
class RequestOptions(Options):
    """Requests"""

    concurrency: int = option(3, whole_number(1), "Requests in flight, per host.", metavar="N")
    delay: float = option(
        0.1,
        seconds(0),
        "The gap between starts, per host. A larger Crawl-delay wins.",
        metavar="SECONDS",
    )
    timeout: float = option(
        30.0, seconds(0.01), "The time allowed for one request.", metavar="SECONDS"
    )
    retries: int = option(
        2, whole_number(0), "Further tries after a fault that may pass.", metavar="N"
    )
    max_page_bytes: int = option(
        20 * 2**20, whole_number(1), "The largest page, after decompression.", metavar="N"
    )
    header: Sequence[str] | Mapping[str, str] = option(
        (), _headers, "A header for the named site alone.", metavar="'NAME: VALUE'", secret=True
    )
    auth: str | tuple[str, str] | None = option(
        None, _auth, "Basic auth for the named site alone.", metavar="USER:PASSWORD", secret=True
    )
    map_host: Sequence[str] | Mapping[str, str] = option(
        (),
        _map_host,
        "Fetch this host's URLs from that site, and report them as written.",
        metavar="HOST=URL",
        secret=True,
    )
    user_agent: str = option(
        f"sitecomb/{__version__}",
        _user_agent,
        "Sent to every host, and looked up in robots.txt.",
        metavar="TEXT",
    )
    proxy: str | None = option(
        None, _proxy, "An HTTP proxy, in place of the environment's.", metavar="URL", secret=True
    )
    ca_file: str | PathLike[str] | None = option(
        None, path, "Trust the authorities in this PEM file too.", metavar="FILE"
    )
    insecure: bool = option(False, switch, "Do not check certificates.")
    ignore_robots: bool = option(False, switch, "Ignore the rules and the delay of robots.txt.")
    allow_private: bool = option(
        False, switch, "Let hosts that you did not name have private addresses."
    )

    @property
    def product_token(self) -> str:
        """The name in `user_agent` that robots rules address."""
        named = re.search(r"compatible; *([\w-]+)", self.user_agent)
        named = named or re.search(r"([\w-]+)", self.user_agent)
        return named[1] if named else "sitecomb"


Engine = Literal["auto", "static", "cdp"]


def _cdp_url(value: object) -> object:
    if not isinstance(value, str) or not re.match(r"(?:http|ws)s?://\S+$", value):
        raise ValueError("must be a URL such as http://127.0.0.1:9222")
    return value


@dataclass(frozen=True, kw_only=True)
class ChromeOptions(Options):
    """Browser"""

    chrome: str | PathLike[str] | None = option(
        None, path, "The Chrome to start, if it is not found.", metavar="PATH", from_env=True
    )
    cdp_url: str | None = option(
        None, _cdp_url, "Use this running Chrome, and start none.", metavar="URL", secret=True
    )
    tabs: int = option(4, whole_number(1), "Pages that are rendered at once.", metavar="N")


@dataclass(frozen=True, kw_only=True)
class EngineOptions(ChromeOptions):
    """Browser"""

    engine: Engine = option(
        "auto",
        one_of(*get_args(Engine)),
        "static is HTTP alone, cdp renders in Chrome, auto renders what needs it.",
        metavar="ENGINE",
    )
