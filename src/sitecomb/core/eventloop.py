"""Settings of the event loops that sitecomb starts for itself."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

# A DNS lookup holds a thread. With asyncio's handful, slow ones would hold up the rest.
_MAX_THREADS = 256

stopping = ContextVar[threading.Event | None]("stopping", default=None)
"""Set once the run is to stop, for a wait that blocks the loop and so cannot be cancelled."""


def enlarge_thread_pool() -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
