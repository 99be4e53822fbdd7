"""Noticing a staging site whose sitemaps name the production host."""

from collections.abc import Sequence

from sitecomb.discovery.site import Site
from sitecomb.locations import Origin, origin_of
from sitecomb.sitemap import UrlEntry


class OtherHost:
    """Sees a site's entries go by, to tell whether all are on one host that is not the site's."""

    def __init__(self, site: Site) -> None:
        self.origin: Origin | None = None
        """That of the first entry, for as long as the others agree with it."""
        self._site = site
        self._is_ruled_out = False

    def see(self, entries: Sequence[UrlEntry]) -> None:
        if self._is_ruled_out:
            return
        usual = f"{self.origin}/"
        for entry in entries:
            if entry.loc.startswith(usual) or (origin := origin_of(entry.loc)) is None:
                continue
            if self.origin is None and not self._site.has_host(origin):
                self.origin, usual = origin, f"{origin}/"
            elif self.origin is None or origin.site != self.origin.site:
                self.origin, self._is_ruled_out = None, True
                return

    @property
    def advice(self) -> str | None:
        if self.origin is None:
            return None
        host, here = self.origin.authority, self._site.host_map.real(self._site.places[0][0])
        return (
            f"every URL in the sitemaps is on {host};"
            f" if this site stands in for it, give --map-host {host}={here}"
        )
