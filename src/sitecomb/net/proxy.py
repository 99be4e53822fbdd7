"""Which proxy a request goes through, by the option or the environment."""

import ipaddress
import urllib.request
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
import aiohttp_socks

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin
from sitecomb.options.network import proxy_url

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SOCKS_PORT = 1080


@dataclass(frozen=True)
class Proxy:
    """An HTTP or SOCKS proxy. As text it is its host and port, with no password."""

    url: str = field(repr=False)
    scheme: str
    host: str
    port: int

    @classmethod
    def from_url(cls, url: str) -> "Proxy":
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme, _SOCKS_PORT)
        return cls(url, parts.scheme, parts.hostname or "", port)

    def __str__(self) -> str:
        return Origin(self.scheme, self.host, self.port).authority

    @property
    def is_socks(self) -> bool:
        return self.scheme not in _DEFAULT_PORTS

    def socks_connector(self, **settings: Any) -> aiohttp.TCPConnector:
        parts, kinds = urlsplit(self.url), aiohttp_socks.ProxyType
        return aiohttp_socks.ProxyConnector(
            self.host,
            self.port,
            kinds.SOCKS4 if self.scheme.startswith("socks4") else kinds.SOCKS5,
            unquote(parts.username or ""),
            unquote(parts.password or ""),
            rdns=self.scheme != "socks4",  # Which has no way to send a name.
            **settings,
        )


class Proxies:
    """Chooses the proxy for an origin. One that cannot be used never means a direct request."""

    def __init__(self, chosen: str | None) -> None:
        self._chosen = Proxy.from_url(chosen) if chosen else None
        self._settings = urllib.request.getproxies()
        self._exceptions = self._settings.get("no", "").lower().replace(",", " ").split()

    def for_origin(self, origin: Origin) -> Proxy | None:
        if self._chosen:
            return self._chosen
        name = next((name for name in (origin.scheme, "all") if name in self._settings), None)
        if name is None or self._is_exempt(origin):
            return None
        try:
            return Proxy.from_url(proxy_url(self._settings[name]))
        except ValueError as error:
            raise FetchError(Reason.PROXY, f"the proxy in {name.upper()}_PROXY {error}") from None

    def _is_exempt(self, origin: Origin) -> bool:
        if self._exceptions:
            return any(_covers(entry, origin) for entry in self._exceptions)
        return bool(urllib.request.proxy_bypass(origin.authority))  # The system's own settings.


def _covers(entry: str, origin: Origin) -> bool:
    """For an entry of `no_proxy`: `*`, a range of addresses, or a host with its subdomains."""
    try:
        network = ipaddress.ip_network(entry.replace("[", "").removesuffix("]"), strict=False)
        return ipaddress.ip_address(origin.host) in network
    except ValueError:
        pass
    with_port = origin._replace(port=origin.port or _DEFAULT_PORTS[origin.scheme]).authority
    suffix = "." + entry.removeprefix("*").lstrip(".")
    return entry == "*" or any(f".{name}".endswith(suffix) for name in (origin.host, with_port))
