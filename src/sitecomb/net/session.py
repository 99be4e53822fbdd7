"""The network state that concurrent runs share."""

from dataclasses import dataclass, field

from sitecomb.net.chrome import Chrome
from sitecomb.net.hosts import HostSlot
from sitecomb.net.throttle import HostLease


@dataclass
class Session:
    """Lets concurrent runs share rate limits and one browser."""

    trusts_named_hosts: bool = True
    """False where URLs come from callers and not from the user, so that none may be private."""
    hosts: dict[str, HostSlot] = field(default_factory=dict)
    """One rate limit for each host, whichever run requests it."""
    chrome: Chrome = field(default_factory=Chrome)
    """Started when a page first needs it."""
    lease: HostLease | None = None
    """For hosts that other processes may request too."""

    async def aclose(self) -> None:
        await self.chrome.aclose()
