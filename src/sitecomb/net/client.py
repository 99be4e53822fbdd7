"""One HTTP request. All of aiohttp's errors are translated here."""

import base64
import functools
import os
import ssl
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import aiohttp
import yarl
from aiohttp.http_exceptions import HttpProcessingError
from multidict import CIMultiDict

from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap, Route
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.url_secrets import UrlSecrets
from sitecomb.core.urls import Origin, escape, origin_of, split
from sitecomb.net.cookies import Cookie, CookieChain, is_sign_out
from sitecomb.net.framing import FramedResponse
from sitecomb.net.response import StreamingResponse
from sitecomb.net.ssrf import (
    PrivateAddress,
    TrustedHosts,
    is_same_site,
    public_socket,
    require_public,
)
from sitecomb.net.throttle import Throttle
from sitecomb.options.fields import InvalidOption
from sitecomb.options.network import RequestOptions

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Content-Security-Policy headers outgrow the default of 8 KiB.
_LONGEST_HEADER = 2**16
_MAX_HEADERS = 512  # Room for many Set-Cookie and Link lines.


@dataclass(frozen=True)
class Request:
    """A request's method, headers, body and cookies. Its URL changes with each redirect."""

    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    cookies: CookieChain | None = None


def wire_url(url: str) -> tuple[Origin, yarl.URL]:
    origin, target = split(url)
    if origin is None:
        raise FetchError(Reason.BAD_URL, "this is not a full http or https URL")
    # Left to parse it, yarl would rewrite escapes and dot segments, and drop an empty query.
    path, mark, query = escape(target).partition("?")
    return origin, yarl.URL.build(
        scheme=origin.scheme,
        authority=origin.authority,
        path=path if query else path + mark,
        query_string=query,
        encoded=True,
    )


class Client:
    """Sends one request, with the headers, proxy and address check that apply to its host."""

    def __init__(
        self, options: RequestOptions, trusted: TrustedHosts, host_map: HostMap | None = None
    ) -> None:
        self.trusted = trusted
        self.host_map = host_map or HostMap()
        self.url_secrets = UrlSecrets()
        self._options = options
        self._tls = _tls_context(options)
        self._secrets = _secret_headers(options)
        self._proxies = urllib.request.getproxies()
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()

    @asynccontextmanager
    async def send(
        self, url: str, outgoing: Request, time_limit: float, throttle: Throttle | None = None
    ) -> AsyncIterator[StreamingResponse]:
        outgoing = self._with_url_secrets(outgoing, url)
        origin, wire = wire_url(
            self.host_map.real_url(self.url_secrets.reveal(url, origin_of(url)))
        )
        # A link that signs out is requested as a stranger, so that the session survives it.
        signs_out = is_sign_out(wire.raw_path_qs)
        chain = None if signs_out else outgoing.cookies
        proxy = self._proxy_for(origin)
        routes = [route for route in self.host_map.routes if is_same_site(route.target, origin)]
        guarded = not (self._options.allow_private or routes or self.trusted.may_be_private(origin))
        cookies = chain.to_send(origin, wire.raw_path) if chain else []
        headers = self._headers(origin, routes, outgoing.headers, cookies)
        if signs_out and outgoing.cookies:
            headers.popall("Cookie", None)
        timeout = self._options.timeout
        try:
            if guarded and proxy:
                await require_public(origin.host)
            async with self._session(guarded and not proxy).request(
                outgoing.method,
                wire,
                data=outgoing.body,
                headers=headers,
                proxy=proxy,
                allow_redirects=False,
                trace_request_ctx=throttle,
                timeout=aiohttp.ClientTimeout(time_limit, connect=timeout, sock_read=timeout),
            ) as raw:
                if chain:
                    chain.receive(origin, wire.raw_path, raw.headers.getall("Set-Cookie", ()))
                yield StreamingResponse(url, cast("FramedResponse", raw), self.url_secrets)
        except (aiohttp.ClientError, HttpProcessingError, OSError, UnicodeError) as error:
            # aiohttp's error quotes the URL, and may quote a header of the response.
            raise _translate(error, origin, timeout) from None

    def _with_url_secrets(self, outgoing: Request, url: str) -> Request:
        """A page's script may pass on a key that it found in the page."""
        if not (secrets := self.url_secrets):
            return outgoing
        origin = origin_of(url)
        headers = {name: secrets.reveal(value, origin) for name, value in outgoing.headers.items()}
        body = outgoing.body and secrets.reveal_bytes(outgoing.body, origin)
        return replace(outgoing, headers=headers, body=body)

    def _headers(
        self, origin: Origin, routes: list[Route], extra: Mapping[str, str], cookies: list[Cookie]
    ) -> CIMultiDict[str]:
        headers = CIMultiDict({"User-Agent": self._options.user_agent, "Accept": _ACCEPT})
        if routes or self.trusted.gets_secrets(origin):
            headers.update(self._secrets)
        if auth := next((route.auth for route in routes if route.auth), None):
            headers["Authorization"] = _basic(auth)
        headers.update({**extra, "Accept-Encoding": "gzip"})
        # A cookie in the user's own header is not replaced by the site's.
        typed = headers.getall("Cookie", [])
        names = {pair.partition("=")[0].strip() for line in typed for pair in line.split(";")}
        if pairs := [*typed, *(cookie.pair for cookie in cookies if cookie.id.name not in names)]:
            headers["Cookie"] = "; ".join(pairs)
        return headers

    def _proxy_for(self, origin: Origin) -> str | None:
        if self._options.proxy:
            return self._options.proxy
        proxy = self._proxies.get(origin.scheme)
        if not proxy or urllib.request.proxy_bypass(origin.authority):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        if guarded not in self._sessions:
            trace = aiohttp.TraceConfig()
            trace.on_request_headers_sent.append(_throttle)
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, ssl=self._tls, socket_factory=public_socket if guarded else None
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                response_class=FramedResponse,
                auto_decompress=False,
                trace_configs=[trace],
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
                max_headers=_MAX_HEADERS,
            )
        return self._sessions[guarded]


async def _throttle(session: object, context: SimpleNamespace, request: object) -> None:
    """Despite its name, aiohttp gives this signal just before it writes the request."""
    if throttle := context.trace_request_ctx:
        await throttle.before_sending()


def _secret_headers(options: RequestOptions) -> CIMultiDict[str]:
    headers = CIMultiDict[str]()
    if options.auth:
        headers["Authorization"] = _basic(str(options.auth))
    for line in options.header:
        name, _, value = line.partition(":")
        headers.add(name, value.strip())
    return headers


def _basic(auth: str) -> str:
    return "Basic " + base64.b64encode(auth.encode()).decode()


def _tls_context(options: RequestOptions) -> ssl.SSLContext | bool:
    if options.insecure or not options.ca_file:
        return not options.insecure
    try:
        file = Path(options.ca_file).resolve()
        return _trusting(file, file.stat().st_mtime_ns)
    except OSError as error:
        cause = error.strerror
        if isinstance(error, ssl.SSLError):
            cause = "it holds no PEM certificate; save it as Base64 text, in ASCII"
        raise InvalidOption("ca_file", f"{options.ca_file} cannot be used: {cause}") from error


@functools.lru_cache(maxsize=8)
def _trusting(ca_file: Path, edited: int) -> ssl.SSLContext:
    """Shared among sites, as each context loads all of the system's authorities."""
    context = ssl.create_default_context()
    context.load_verify_locations(ca_file)
    return context


def _translate(error: Exception, origin: Origin, timeout: float) -> FetchError:
    """Name the cause in words of our own: aiohttp's may quote the proxy's password."""
    host = origin.authority
    match error:
        case PrivateAddress() | aiohttp.ClientConnectorError(os_error=PrivateAddress()):
            return FetchError(
                Reason.PRIVATE_ADDRESS,
                Message("{} has a private address", host, hint="; use {allow_private} to allow it"),
            )
        case TimeoutError():
            return FetchError(
                Reason.TIMEOUT,
                Message("{} timed out after {:g} s", host, timeout, hint=" ({timeout})"),
            )
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            flaw = getattr(cause, "verify_message", cause)
            return FetchError(
                Reason.CERTIFICATE,
                Message(
                    "the certificate of {} is not trusted ({})",
                    host,
                    flaw,
                    hint="; see {ca_file} and {insecure}",
                ),
            )
        case aiohttp.ClientSSLError():
            return FetchError(
                Reason.TLS, f"the TLS handshake with {host} failed; does it speak https?"
            )
        case aiohttp.ClientProxyConnectionError():
            return FetchError(
                Reason.PROXY, f"cannot connect to the proxy {error.host}:{error.port}"
            )
        case aiohttp.ClientHttpProxyError():
            return FetchError(Reason.PROXY, f"the proxy answered {error.status} for {host}")
        case aiohttp.ClientConnectorDNSError():
            return FetchError(Reason.DNS, f"cannot resolve the host name {error.host}")
        case aiohttp.ClientConnectorError():
            why = os.strerror(error.errno).lower() if error.errno else "connection failed"
            return FetchError(Reason.CONNECTION, f"cannot connect to {host}: {why}")
        case aiohttp.InvalidURL() | UnicodeError():
            return FetchError(Reason.BAD_URL, f"{host} is not a valid host")
        case aiohttp.ClientPayloadError():
            return FetchError(
                Reason.CUT_SHORT, f"{host} closed the connection before the end of its response"
            )
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return FetchError(Reason.BAD_RESPONSE, f"the response of {host} is not valid HTTP")
        case _:
            return FetchError(Reason.CONNECTION, f"{host} dropped the connection")
