"""One HTTP request."""

import asyncio
import base64
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import cast

import aiohttp
import yarl
from multidict import CIMultiDict

from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap, Route
from sitecomb.core.reasons import Reason
from sitecomb.core.url_secrets import UrlSecrets
from sitecomb.core.urls import Origin, escape, origin_of, split
from sitecomb.net.cookies import Cookie, CookieChain, is_sign_out
from sitecomb.net.errors import REQUEST_ERRORS, proxy_refusal, translate
from sitecomb.net.framing import FramedResponse
from sitecomb.net.proxy import Proxies, Proxy
from sitecomb.net.response import StreamingResponse
from sitecomb.net.ssrf import (
    TrustedHosts,
    is_same_site,
    public_socket,
    require_public,
)
from sitecomb.net.throttle import Throttle
from sitecomb.net.tls import tls_context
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
        self._tls = tls_context(options)
        self._secrets = _secret_headers(options)
        self._proxies = Proxies(options.proxy)
        self._sessions: dict[tuple[bool, Proxy | None], aiohttp.ClientSession] = {}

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
        proxy = self._proxies.for_origin(origin)
        socks = proxy if proxy and proxy.is_socks else None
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
            sending = self._session(guarded and not proxy, socks).request(
                outgoing.method,
                wire,
                data=outgoing.body,
                headers=headers,
                proxy=proxy.url if proxy and not socks else None,
                allow_redirects=False,
                trace_request_ctx=throttle,
                timeout=aiohttp.ClientTimeout(connect=timeout, sock_read=timeout),
            )
            async with asyncio.timeout(time_limit) as deadline, sending as raw:
                if proxy and raw.status == 407:
                    raise proxy_refusal(proxy, raw.status, origin)
                if chain:
                    chain.receive(origin, wire.raw_path, raw.headers.getall("Set-Cookie", ()))
                framed = cast("FramedResponse", raw)
                yield StreamingResponse(url, framed, self.url_secrets, deadline)
        except REQUEST_ERRORS as error:
            # aiohttp's error quotes the URL, and may quote a header of the response.
            raise translate(error, origin, proxy, timeout) from None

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

    def _session(self, guarded: bool, socks: Proxy | None) -> aiohttp.ClientSession:
        if (guarded, socks) not in self._sessions:
            if socks:
                connector = socks.socks_connector(limit=0, ssl=self._tls)
            else:
                connector = aiohttp.TCPConnector(
                    limit=0, ssl=self._tls, socket_factory=public_socket if guarded else None
                )
            trace = aiohttp.TraceConfig()
            trace.on_request_headers_sent.append(_throttle)
            self._sessions[guarded, socks] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                response_class=FramedResponse,
                auto_decompress=False,
                trace_configs=[trace],
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
                max_headers=_MAX_HEADERS,
            )
        return self._sessions[guarded, socks]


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
