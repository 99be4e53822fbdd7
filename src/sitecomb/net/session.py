"""What runs that go on side by side share."""

from dataclasses import dataclass, field

from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.hosts import HostSlot
from sitecomb.net.throttle import HostLease


@dataclass
class Session:
    trusts_named_hosts: bool = True
    """False where URLs come from callers and not from the user, so that none may be private."""
    hosts: dict[str, HostSlot] = field(default_factory=dict)
    """One pace for each host, whichever run asks it."""
    chrome: Chrome = field(default_factory=Chrome)
    """Started when a page first needs it."""
    custody: HostLease | None = None
    """For hosts that other processes may ask too."""

    async def aclose(self) -> None:
        await self.chrome.aclose()
