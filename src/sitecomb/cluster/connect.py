"""Connecting to a running Ray cluster. sitecomb never starts one."""

import contextlib
import logging
import os
import socket
import warnings
from collections.abc import Iterator
from pathlib import Path

import ray

from sitecomb.core.errors import SitecombError

_CONNECT_SECONDS = 10

_GRPC_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DEVNULL = Path(os.devnull)


class ClusterError(SitecombError):
    """The cluster cannot be reached, or cannot do the work."""


@contextlib.contextmanager
def connect(address: str) -> Iterator[None]:
    """Do not call this in the main thread, where Ray would take over SIGTERM."""
    if address != "auto":
        _probe(address)
    with contextlib.ExitStack() as stack:
        # Ray prints a line to standard output for each call that it retries.
        stack.enter_context(contextlib.redirect_stdout(stack.enter_context(_DEVNULL.open("w"))))
        stack.callback(ray.shutdown)
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
            raise ClusterError(f"cannot connect to Ray at {address}: {error}") from error
        yield


def cpu_nodes() -> list[str]:
    """A node's id for each of its CPUs, interleaved so that any prefix is spread over the nodes."""
    cpus = [
        (cpu / count, node["NodeID"])
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
        for count in [int(node["Resources"].get("CPU", 0))]
        for cpu in range(count)
    ]
    if not cpus:
        raise ClusterError("the Ray cluster has no node with a CPU")
    return [node for _, node in sorted(cpus)]


def _probe(address: str) -> None:
    """Fail fast if no cluster is there, as Ray would retry for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection(
            (host.strip("[]"), int(port)), _CONNECT_SECONDS
        ) as connection:
            connection.sendall(_GRPC_GREETING)
            # gRPC and TLS answer in binary. Text is from another service, such as the dashboard.
            if connection.recv(1) >= b" ":
                raise OSError("another service has that port; Ray's default is 6379")
    except (OSError, OverflowError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ClusterError(
            f"no Ray cluster answers at {address} ({cause}); `ray start --head` starts one"
        ) from error
