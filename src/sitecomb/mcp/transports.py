"""Serving over standard input and output, or over streamable HTTP."""

import asyncio
import logging
import os
import secrets
import signal
import socket
import sys

import uvicorn
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sitecomb.core.errors import SitecombError
from sitecomb.core.urls import Origin
from sitecomb.mcp.server import build_server
from sitecomb.options.commands import McpOptions
from sitecomb.store.connect import check_store

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_GRACE_SECONDS = 1


def serve(options: McpOptions) -> None:
    logging.basicConfig(level=logging.ERROR)  # A site's problems are reported to the caller.
    if options.db:
        check_store(options.db)
    if options.uses_http:
        _serve_http(options)
    else:
        asyncio.run(_serve_stdio(options))


async def _serve_stdio(options: McpOptions) -> None:
    server, loop = build_server(options), asyncio.get_running_loop()
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        loop.call_soon_threadsafe(serving.cancel)

    async with stdio_server() as (incoming, outgoing):
        serving = asyncio.create_task(
            server.run(incoming, outgoing, server.create_initialization_options())
        )
        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        await asyncio.wait([serving])
        if received:
            # Only the SDK's thread is left, and it cannot be interrupted while it reads stdin.
            os._exit(128 + received[0])
        serving.result()


def _serve_http(options: McpOptions) -> None:
    app: ASGIApp = build_server(options).streamable_http_app(
        transport_security=_security_settings(options)
    )
    if options.token:
        app = _require_token(app, options.token)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS)
    with _listen(options.host, options.port) as listener:
        address = Origin("http", options.host, listener.getsockname()[1])
        print(f"Serving MCP at {address}/mcp", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SitecombError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def _security_settings(options: McpOptions) -> TransportSecuritySettings:
    """Keep web pages from calling the server, even by DNS rebinding."""
    names = {*_LOOPBACK_NAMES, Origin("http", options.host, None).authority}
    hosts = [*names, *(f"{name}:*" for name in names)]
    return TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"http://{host}" for host in hosts],
        # Other machines may use any name for this one, so the token protects it instead.
        validate_host=options.is_loopback,
    )


def _require_token(app: ASGIApp, token: str) -> ASGIApp:
    unauthorized = PlainTextResponse(
        "A bearer token is needed", 401, {"WWW-Authenticate": "Bearer"}
    )

    def is_authorized(scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        handler = app if scope["type"] == "lifespan" or is_authorized(scope) else unauthorized
        await handler(scope, receive, send)

    return guarded
