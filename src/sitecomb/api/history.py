"""The public functions that read how a store's pages and runs went over time."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import TypeVar

from sitecomb.api.querying import Db, reading
from sitecomb.core.globs import Globs
from sitecomb.core.records import PageVersion, Run, Timeline
from sitecomb.options.runs import DEFAULT_DB, HistoryOptions, since_timestamp
from sitecomb.store import versions
from sitecomb.store.runs import list_runs

OfPage = TypeVar("OfPage", PageVersion, Timeline)


def history(
    db: Db = DEFAULT_DB,
    *,
    site: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    since: datetime | date | str | None = None,
) -> Iterator[PageVersion]:
    """Each version of each page with its data, oldest first.

    `include` and `exclude` are globs over URLs. `since` is a date, or an age such as `7d`.
    """
    options = HistoryOptions(include=include, exclude=exclude, since=since)
    return HistoryReader(db, site, options).versions()


def runs(db: Db = DEFAULT_DB, *, site: str | None = None) -> Iterator[Run]:
    """Each run with its counts, oldest first."""
    with reading(db, site) as (connection, site_id):
        yield from list_runs(connection, site_id)


@dataclasses.dataclass(frozen=True)
class HistoryReader:
    """The history of the pages that the options select, by version or by date."""

    db: Db
    site: str | None
    options: HistoryOptions

    def versions(self) -> Iterator[PageVersion]:
        with reading(self.db, self.site) as source:
            yield from self._selected(versions.versions(*source, self._since))

    def dates(self) -> list[date]:
        with reading(self.db, self.site) as source:
            return list(versions.run_dates(*source, self._since))

    def timelines(self) -> Iterator[Timeline]:
        with reading(self.db, self.site) as source:
            yield from self._selected(versions.timelines(*source, self._since))

    @property
    def _since(self) -> float:
        return since_timestamp(self.options.since)

    def _selected(self, records: Iterable[OfPage]) -> Iterator[OfPage]:
        include, exclude = Globs(self.options.include), Globs(self.options.exclude)
        for record in records:
            if (not include or include.match(record.url)) and not exclude.match(record.url):
                yield record
