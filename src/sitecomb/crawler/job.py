"""What a caller asks of the crawler."""

from dataclasses import dataclass, field

from sitecomb.core.errors import SitecombError
from sitecomb.core.host_map import HostMap
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin
from sitecomb.crawler.list_run import ListRun
from sitecomb.crawler.mirror import Mirror
from sitecomb.crawler.news import PendingNotice
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.runs import CrawlOptions


@dataclass(frozen=True)
class Destination:
    """Where a job's records go. By default, to a caller that reads them as they come."""

    path: str | None = None
    """As the user typed it."""
    is_atomic: bool = False
    """Whether nothing is seen of the records until all have been written."""
    mirror: Mirror | None = None


@dataclass
class Job:
    """One start URL to crawl, with its options and statistics."""

    start: SeedUrl
    options: CrawlOptions
    stats: RunStats
    destination: Destination = Destination()
    url_list: ListRun | None = None
    """The list that names its pages. `start` is then only their site."""
    failure: SitecombError | None = None
    notices: dict[str, PendingNotice] = field(default_factory=dict, repr=False)
    """By receiver, once its site's run has concluded."""

    @property
    def origin(self) -> Origin:
        """The site as the store knows it. A staging site's history is not production's."""
        return HostMap(self.options.map_host).real(self.start.origin)

    @property
    def list_token(self) -> str:
        return self.url_list.urls.token if self.url_list else ""

    @property
    def has_results(self) -> bool:
        return not self.failure or self.stats.summary.urls > self.stats.summary.failed
