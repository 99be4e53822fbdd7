"""What a crawl is given: a start URL with its options, and what it shares with other crawls."""

from dataclasses import dataclass

from sitecomb.core.errors import SitecombError
from sitecomb.core.host_map import HostMap
from sitecomb.core.records import DIFFERENCES, Page
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.session import Session
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.database import Store


@dataclass
class Job:
    start: SeedUrl
    options: CrawlOptions
    stats: RunStats
    failure: SitecombError | None = None

    @property
    def origin(self) -> Origin:
        """The site as the store knows it. A staging site's history is not production's."""
        return HostMap(self.options.map_host).real(self.start.origin)

    @property
    def has_results(self) -> bool:
        return not self.failure or self.stats.summary.urls > self.stats.summary.failed

    def wanted(self, pages: list[Page]) -> list[Page]:
        return [p for p in pages if p.change in DIFFERENCES] if self.options.changed_only else pages


@dataclass(frozen=True)
class Resources:
    """What crawls that run side by side share."""

    store: Store
    workers: Workers
    network: Session
