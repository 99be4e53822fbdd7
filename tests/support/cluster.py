"""A real Ray cluster on loopback, whose nodes can be killed. It is run by a process of its own."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import descendants


class Cluster:
    """The head has no CPU, so that workers run only on the nodes that are added."""

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="ray-"))  # Short, for the paths of sockets.
        # Even with usage statistics off, Ray asks the metadata addresses of clouds where it runs,
        # and posts a report, unless it finds this file and has no URL to post to.
        (self._folder / "ray_bootstrap_config.yaml").write_text("{}")
        self.environment = {
            "HOME": str(self._folder),
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": str(self._folder),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Makes it choose the loopback address.
            "RAY_health_check_period_ms": "1000",  # A dead node is noticed in 5 s, not 15.
            "RAY_worker_niceness": "0",  # At Ray's 15, other tests starve them of the processor.
        }
        direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        self._keeper = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=direct | self.environment,
            cwd=Path(__file__).parents[2],
        )
        self.address = json.loads(self._keeper.stdout.readline())
        return self

    def __exit__(self, *exception):
        with self._keeper:
            self.kill([self._keeper.pid])
        shutil.rmtree(self._folder, ignore_errors=True)

    def add_node(self):
        """The node's processes."""
        print(file=self._keeper.stdin, flush=True)
        return json.loads(self._keeper.stdout.readline())

    def kill(self, node):
        """As a power cut would: every process at once, with no last word."""
        doomed = [*node, *(child for parent in node for child in descendants(parent, b""))]
        for process in doomed:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def workers_on(self, node):
        return [worker for parent in node for worker in descendants(parent, b"ray::Worker")]


def keep():
    """Start the head, and then a node for each line of input."""
    import ray.cluster_utils

    small = {"object_store_memory": 80_000_000, "include_dashboard": False}
    cluster = ray.cluster_utils.Cluster()
    cluster.add_node(num_cpus=0, **small)
    print(json.dumps(cluster.address), flush=True)
    for _ in sys.stdin:
        node = cluster.add_node(num_cpus=1, wait=False, **small)
        processes = [info.process.pid for infos in node.all_processes.values() for info in infos]
        print(json.dumps(processes), flush=True)


if __name__ == "__main__":
    keep()
