"""From a loc as written to the loc of an entry, or to the reason why there is none."""

from sitecomb.sitemap.locs import has_scheme, resolve
from sitecomb.sitemap.reporting import Reporter, quote
from sitecomb.sitemap.settings import Settings


class Locator:
    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._max_length = settings.max_url_length
        self._reporter = reporter

    def locate(
        self,
        written: str,
        base: str | None,
        position: int,
        end: int,
        *,
        may_be_relative: bool = False,
    ) -> str | None:
        """`position` and `end` are those of the entry."""
        loc = written
        if len(written) <= self._max_length and not has_scheme(written):
            loc = resolve(written, base) or written
            if loc == written:
                message = f"{quote(written)} is not an absolute URL, and was kept as written"
                self._reporter.repair("loc-not-absolute", message, position)
            elif not may_be_relative:
                message = f"{quote(written)} is relative, and was read as {quote(loc)}"
                self._reporter.repair("relative-loc", message, position)
        if len(loc) > self._max_length:
            message = f"dropped a URL of more than {self._max_length:,} characters: {quote(loc)}"
            self._reporter.loss("url-too-long", message, position)
            return None
        if self._reporter.garbled_at < end and "\ufffd" in loc:
            self.drop_damaged(loc, position)
            return None
        return loc

    def drop_damaged(self, written: str, position: int) -> None:
        if len(written) > self._max_length:
            self.locate(written, None, position, position)
        else:
            message = f"dropped a URL that cannot be read for certain: {quote(written)}"
            self._reporter.loss("damaged-loc", message, position)
