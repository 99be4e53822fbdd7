"""Debian's microsocks and tinyproxy on loopback. Each connects from an address of its own, so a
site can tell a proxied request from a direct one."""

import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.running import wait_until

PROXY_ADDRESS = "127.0.0.9"


@contextlib.contextmanager
def running_proxy(kind, login=None):
    """Gives its host and port. `kind` is socks or http, and `login` a user and a password."""
    program = shutil.which("microsocks" if kind == "socks" else "tinyproxy")
    if program is None:
        pytest.skip("needs Debian's microsocks and tinyproxy-bin")
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    if kind == "socks":
        arguments = ["-i", "127.0.0.1", "-p", str(port), "-b", PROXY_ADDRESS]
        arguments += ["-u", login[0], "-P", login[1]] if login else []
    else:
        lines = [f"Port {port}", "Listen 127.0.0.1", f"Bind {PROXY_ADDRESS}", "Timeout 60"]
        lines += ["BasicAuth {} {}".format(*login)] if login else []
        Path(f"{port}.conf").write_text("\n".join([*lines, ""]))
        arguments = ["-d", "-c", f"{port}.conf"]

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, *arguments], **quiet) as process:
        try:
            wait_until(is_listening)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
