"""Protection from SSRF: a site must not be able to send us into the user's own network."""

import asyncio
import errno
import ipaddress
import socket
from collections.abc import Iterable

from aiohttp import AddrInfoType

from sitecomb.core.urls import Origin

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_UNICAST = ipaddress.ip_network("2000::/3")
# Older Pythons call parts of this special-purpose block global.
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")


class PrivateAddress(OSError):
    """An OSError, so that the connector goes on to the host's other addresses."""

    def __init__(self) -> None:
        super().__init__(errno.EACCES, "not a public address")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS
    # These IPv6 forms lead to the IPv4 address inside them.
    inner = (
        ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
    )
    return is_public(str(inner)) if inner else ip.is_global and ip in _UNICAST


def public_socket(address: AddrInfoType) -> socket.socket:
    """Check the very address that is about to be connected to, which DNS cannot then change."""
    family, kind, protocol, _, (host, *_) = address
    if not is_public(host):
        raise PrivateAddress
    return socket.socket(family, kind, protocol)


async def require_public(host: str) -> None:
    """The best check there is when a proxy makes the connection."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return  # Behind a proxy, outside names often resolve only there.
    if not all(is_public(str(address[0])) for *_, address in found):
        raise PrivateAddress


class TrustedHosts:
    """The hosts that the user named. Only they may be private, or be sent credentials."""

    def __init__(self, site: Origin | None = None, others: Iterable[Origin] = ()) -> None:
        self._site = site
        self._hosts = {origin.host.removeprefix("www.") for origin in (site, *others) if origin}

    def may_be_private(self, origin: Origin) -> bool:
        return origin.host.removeprefix("www.") in self._hosts

    def gets_secrets(self, origin: Origin) -> bool:
        return bool(self._site and is_same_site(self._site, origin))


def is_same_site(named: Origin, origin: Origin) -> bool:
    """Whether `origin` is the `named` one, its `www.` twin or its https upgrade."""
    return origin.site == named.site and origin.scheme in (named.scheme, "https")
