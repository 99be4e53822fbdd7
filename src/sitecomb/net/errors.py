"""The errors of a request, in words of our own: aiohttp's may quote the proxy's password."""

import os
import ssl

import aiohttp
import aiohttp_socks
from aiohttp.http_exceptions import HttpProcessingError

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin
from sitecomb.net.proxy import Proxy
from sitecomb.net.ssrf import PrivateAddress

REQUEST_ERRORS = (
    *(aiohttp.ClientError, HttpProcessingError, OSError, UnicodeError),
    *(
        aiohttp_socks.ProxyError,
        aiohttp_socks.ProxyConnectionError,
        aiohttp_socks.ProxyTimeoutError,
    ),
)

# RFC 1928, 6: the network or the host is unreachable, or refused, or the TTL expired.
_SOCKS_SITE_FAULTS = (3, 4, 5, 6)


def translate(error: Exception, origin: Origin, proxy: Proxy | None, timeout: float) -> FetchError:
    if proxy and (fault := _proxy_fault(error, origin, proxy)):
        return fault
    is_proxied = proxy and not isinstance(error, PrivateAddress)
    # From here it is not known which of the two is at fault.
    host = f"{origin.authority} (through the proxy {proxy})" if is_proxied else origin.authority
    return _site_fault(error, host, timeout)


def proxy_refusal(proxy: Proxy, status: int, origin: Origin) -> FetchError:
    message = f"the proxy {proxy} answered {status} for {origin.authority}"
    advice = "; give its user and password in its URL" if status == 407 else ""
    return FetchError(Reason.PROXY, message + advice)


def _proxy_fault(error: Exception, origin: Origin, proxy: Proxy) -> FetchError | None:
    match error:
        case aiohttp.ClientHttpProxyError():
            return proxy_refusal(proxy, error.status, origin)
        case aiohttp.ClientSSLError() if (error.host, error.port) != (proxy.host, proxy.port):
            return None
        case aiohttp.ClientSSLError():
            return FetchError(Reason.PROXY, _site_fault(error, f"the proxy {proxy}", 0).message)
        case aiohttp.ClientConnectorDNSError():
            why = f"cannot resolve the host name of the proxy {proxy}"
        case aiohttp.ClientProxyConnectionError() | aiohttp_socks.ProxyConnectionError():
            why = f"cannot connect to the proxy {proxy}"
        case aiohttp_socks.ProxyError() if error.error_code in _SOCKS_SITE_FAULTS:
            why = f"the proxy {proxy} cannot connect to {origin.authority}: {str(error).lower()}"
            return FetchError(Reason.CONNECTION, why)
        case aiohttp_socks.ProxyError():
            why = f"the SOCKS proxy {proxy} failed for {origin.authority}: {error}"
        case _:
            return None
    return FetchError(Reason.PROXY, why)


def _site_fault(error: Exception, host: str, timeout: float) -> FetchError:
    match error:
        case PrivateAddress() | aiohttp.ClientConnectorError(os_error=PrivateAddress()):
            return FetchError(
                Reason.PRIVATE_ADDRESS,
                Message("{} has a private address", host, hint="; use {allow_private} to allow it"),
            )
        case TimeoutError() | aiohttp_socks.ProxyTimeoutError():
            return FetchError(
                Reason.TIMEOUT,
                Message("{} timed out after {:g} s", host, timeout, hint=" ({timeout})"),
            )
        # The second form comes from a SOCKS connection.
        case (
            aiohttp.ClientConnectorCertificateError(certificate_error=cause)
            | aiohttp.ClientOSError(__cause__=ssl.SSLCertVerificationError() as cause)
        ):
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
