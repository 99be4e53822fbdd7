"""Which certificates are trusted: the system's, and those of the user's own authority."""

import functools
import ssl
import sys
from pathlib import Path

import truststore

from sitecomb.options.fields import InvalidOption
from sitecomb.options.network import RequestOptions


def tls_context(options: RequestOptions) -> ssl.SSLContext | bool:
    """False, as aiohttp takes it, if certificates are not verified."""
    if options.insecure:
        return False
    try:
        file = Path(options.ca_file).resolve() if options.ca_file else None
        edited = file.stat().st_mtime_ns if file else 0
        return _trusting(file, edited, ssl.get_default_verify_paths())
    except OSError as error:
        cause = error.strerror
        if isinstance(error, ssl.SSLError):
            cause = "it holds no PEM certificate; save it as Base64 text, in ASCII"
        raise InvalidOption("ca_file", f"{options.ca_file} cannot be used: {cause}") from error


@functools.lru_cache(maxsize=8)
def _trusting(ca_file: Path | None, edited: int, system_paths: object) -> ssl.SSLContext:
    """Shared among sites, as each context loads all of the system's authorities."""
    context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if sys.platform in ("darwin", "win32"):
        context.set_default_verify_paths()  # For SSL_CERT_FILE and SSL_CERT_DIR.
    else:
        # Here truststore only finds the system's file, but it parses that again for each
        # connection, in about 30 ms. So keep the plain context that it has filled once.
        unused = ssl.MemoryBIO()
        context = context.wrap_bio(unused, unused, server_hostname="localhost").context
    # As curl does: any certificate in the file can end a chain. And with no VERIFY_X509_STRICT,
    # the default since Python 3.13, which refuses what `openssl req -x509` makes.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["http/1.1"])
    if ca_file:
        context.load_verify_locations(ca_file)
    return context
