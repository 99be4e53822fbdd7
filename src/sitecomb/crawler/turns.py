"""Sharing the conversion processes fairly among the sites of a run."""

import threading
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")


class Share:
    """One site's use of the processes."""

    seconds = 0.0


class Turns(Generic[T]):
    """Serves the share that has had least time, so that heavy pages delay only their own site."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[Share, deque[T]] = {}
        self._served_up_to = 0.0

    def put(self, share: Share, item: T) -> None:
        with self._lock:
            # Time that a share left unused is not owed to it, or a newcomer would shut others out.
            share.seconds = max(share.seconds, self._served_up_to)
            self._waiting.setdefault(share, deque()).append(item)

    def take(self) -> tuple[Share, T]:
        with self._lock:
            share = min(self._waiting, key=lambda share: share.seconds)
            self._served_up_to = share.seconds
            item = self._waiting[share].popleft()
            if not self._waiting[share]:
                del self._waiting[share]
            return share, item

    def charge(self, share: Share, seconds: float) -> None:
        with self._lock:
            share.seconds += seconds
