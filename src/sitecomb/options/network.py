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
# GNOME writes `socks` for SOCKS5.
_PROXY_SCHEMES = ("http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")

# These values may be secrets, so no error message quotes them.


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


def _cookie_file(value: object) -> str:
    if not isinstance(value, str | PathLike):
        raise ValueError("must be the path of a cookies.txt file")
    return path(value)


def proxy_url(value: object) -> str:
    scheme, _, rest = str(value).strip().rpartition("://")
    scheme = scheme.lower() or "http"
    if scheme not in _PROXY_SCHEMES or origin_of(f"http://{rest}") is None:
        raise ValueError(
            "must be an http, https, socks4 or socks5 URL, such as http://proxy.example.com:3128"
        )
    url = f"{scheme}://{rest}"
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
    """How HTTP requests are made, and how fast."""

    heading = "Requests"

    concurrency: int = option(
        3, whole_number(1), "Maximum concurrent requests to one host.", metavar="N"
    )
    delay: float = option(
        0.1,
        seconds(0),
        "Minimum time between requests to one host. A larger Crawl-delay in robots.txt wins.",
        metavar="SECONDS",
    )
    timeout: float = option(30.0, seconds(0.01), "Timeout for one request.", metavar="SECONDS")
    retries: int = option(2, whole_number(0), "Retries after a transient error.", metavar="N")
    max_page_bytes: int | None = option(
        None,
        whole_number(1),
        "Maximum size of a page, after decompression. Default: 20 MiB, or 200 MiB for a document.",
        metavar="N",
    )
    header: Sequence[str] | Mapping[str, str] = option(
        (),
        _headers,
        "Send this HTTP header, only to the site that you named.",
        metavar="'NAME: VALUE'",
        secret=True,
    )
    auth: str | tuple[str, str] | None = option(
        None,
        _auth,
        "HTTP Basic authentication, only for the site that you named.",
        metavar="USER:PASSWORD",
        secret=True,
    )
    cookies: str | PathLike[str] | None = option(
        None,
        _cookie_file,
        "Send the cookies in this cookies.txt, only to the site that you named.",
        metavar="FILE",
    )
    map_host: Sequence[str] | Mapping[str, str] = option(
        (),
        _map_host,
        "Fetch HOST's pages from URL, such as a staging server, but report the original URLs.",
        metavar="HOST=URL",
        secret=True,
    )
    user_agent: str = option(
        f"sitecomb/{__version__}",
        _user_agent,
        "The User-Agent header, also used to match robots.txt rules.",
        metavar="TEXT",
    )
    proxy: str | None = option(
        None,
        proxy_url,
        "Use this HTTP or SOCKS proxy instead of HTTP_PROXY, HTTPS_PROXY and ALL_PROXY.",
        metavar="URL",
        secret=True,
    )
    ca_file: str | PathLike[str] | None = option(
        None, path, "Also trust the CA certificates in this PEM file.", metavar="FILE"
    )
    insecure: bool = option(False, switch, "Do not verify TLS certificates.")
    ignore_robots: bool = option(False, switch, "Ignore the rules and Crawl-delay of robots.txt.")
    allow_private: bool = option(
        False, switch, "Allow requests to private IP addresses for hosts that you did not name."
    )

    @property
    def page_limit(self) -> int:
        return self.max_page_bytes or 20 * 2**20

    @property
    def document_limit(self) -> int:
        """A manual with pictures is many times the size of any page."""
        return self.max_page_bytes or 200 * 2**20

    @property
    def product_token(self) -> str:
        """The name in `user_agent` that robots.txt rules are matched against."""
        named = re.search(r"compatible; *([\w-]+)", self.user_agent)
        named = named or re.search(r"([\w-]+)", self.user_agent)
        return named[1] if named else "sitecomb"


SEARCH_ENGINES = ("Googlebot", "Bingbot")
"""The user agents whose rules an audit checks beside our own."""

Engine = Literal["auto", "static", "cdp"]


def _cdp_url(value: object) -> object:
    if not isinstance(value, str) or not re.match(r"(?:http|ws)s?://\S+$", value):
        raise ValueError("must be a URL such as http://127.0.0.1:9222")
    return value


@dataclass(frozen=True, kw_only=True)
class ChromeOptions(Options):
    """Which Chrome to use. One Chrome serves all the sites of a run."""

    heading = "Browser"

    chrome: str | PathLike[str] | None = option(
        None,
        path,
        "The Chrome executable, if it is not found automatically.",
        metavar="PATH",
        from_env=True,
    )
    cdp_url: str | None = option(
        None,
        _cdp_url,
        "Connect to a running Chrome at this DevTools URL.",
        metavar="URL",
        secret=True,
    )
    tabs: int = option(4, whole_number(1), "Maximum pages rendered at once.", metavar="N")


@dataclass(frozen=True, kw_only=True)
class EngineOptions(ChromeOptions):
    """Whether pages are rendered in Chrome."""

    heading = "Browser"

    engine: Engine = option(
        "auto",
        one_of(*get_args(Engine)),
        "static uses plain HTTP, cdp renders JavaScript in Chrome, and auto renders when needed.",
        metavar="ENGINE",
    )
