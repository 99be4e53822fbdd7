"""Spreading sites over a Ray cluster."""

from dataclasses import dataclass

from sitecomb.options.fields import InvalidOption, Options, option, seconds, text, whole_number
from sitecomb.options.runs import LEASE_SECONDS


def _address(value: object) -> str:
    address = text(value).strip()
    host, _, port = address.rpartition(":")
    # Ray would take some other words, `local` among them, as the wish for a new cluster.
    if address != "auto" and not (host and "/" not in host and port.isdecimal()):
        raise ValueError("must be HOST:PORT of a running cluster, or auto on one of its machines")
    return address


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """Many machines"""

    ray: str | None = option(
        None, _address, "Crawl on this running Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS"
    )
    ray_workers: int | None = option(
        None, whole_number(1), "How many workers, if not one for each CPU.", metavar="N"
    )
    ray_lease: float = option(
        LEASE_SECONDS,
        seconds(1),
        "How long a silent worker keeps its hosts.",
        metavar="SECONDS",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ray_workers and not self.ray:
            raise InvalidOption("ray_workers", "needs --ray")
