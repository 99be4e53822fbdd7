"""A list of exactly the pages to fetch, from a file or from an iterable."""

import dataclasses
import hashlib
import itertools
import os
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from sitecomb.core.errors import NotASitemap, OptionsError
from sitecomb.core.messages import Message
from sitecomb.core.problems import Problem
from sitecomb.core.textfile import decoded, open_bytes
from sitecomb.core.url_secrets import keys_in, masked, redact
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.list_rows import ListRow, is_url, list_rows
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.runs import UrlSource
from sitecomb.sitemap import UrlEntry, entries
from sitecomb.sitemap.url_list import LLMS_TXT
from sitecomb.store.scratch.url_list import RowSpool, SpooledRow

# gzip, or a tag in any encoding.
_SITEMAP = re.compile(rb"\x1f\x8b|[\s\0\xef\xbb\xbf\xfe\xff]*<\0*(?!h\0*t\0*t\0*p)[\w?!]")
_SNIFFED_BYTES = 256
_MAX_PROBLEMS = 100


@dataclass
class ListedSite:
    """A host that a list has pages on."""

    site: SeedUrl
    keyed_url: str | None = field(default=None, repr=False)
    """A URL with the key, such as `?api_key=`, that all of its URLs with a key share."""
    has_many_keys: bool = False
    """Values that differ from row to row name the pages, and are not hidden."""


class UrlList:
    """The rows of a list, read whole before any is used, and held on disk."""

    def __init__(self, source: UrlSource, *, name: str | None, limit: int | None = None) -> None:
        """`name` tells lists that have no path apart. Only the first `limit` rows are read."""
        self.sites: dict[str, ListedSite] = {}
        self.headings: list[str] = []
        self.problems: list[Problem] = []
        self.is_whole = True
        """False if rows may be missing, so that no page can be said to have left."""
        self._rows = RowSpool()
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self.name = {None: "the list", "-": "standard input"}.get(path, path) or ""
        if path is None:
            assert isinstance(source, Iterable)
            self._read(map(_given_row, source), limit)
        else:
            with open_bytes(path) as file, closing(self._file_rows(file)) as rows:
                self._read(rows, limit)
        identity = Path(path).expanduser().absolute() if path and path != "-" else f"name:{name}"
        self.token = hashlib.blake2b(os.fsencode(identity), digest_size=6).hexdigest()
        """By which the store knows the list from run to run."""

    def urls(self, site: str, scheme: str) -> Iterator[str]:
        """A site's URLs, repeats included. Those that were written with no scheme get `scheme`."""
        return (_on_scheme(row, scheme) for row in self._rows.of_site(site))

    def rows(self, url: str) -> list[tuple[str, dict[str, str]]]:
        """The URL and the other cells of each row that lists this page."""
        scheme, _, rest = url.partition(":")
        found = list(self._rows.with_url(url))
        if scheme.lower() == "http":
            found += [row for row in self._rows.with_url(f"https:{rest}") if row.is_bare]
        return [(_on_scheme(row, scheme), row.cells) for row in found]

    def bad_rows(self) -> Iterator[SpooledRow]:
        return self._rows.of_site("")

    def _read(self, rows: Iterator[ListRow], limit: int | None) -> None:
        headings: dict[str, None] = {}
        for row in itertools.islice(rows, limit):
            headings |= dict.fromkeys(row.cells)
            bad = SpooledRow("", masked(row.url), False, row.cells, row.fault)
            self._rows.add(bad if row.fault else self._accept(row))
        self.headings = list(headings)
        if not self.sites:
            causes = (row.fault or "" for row in itertools.islice(self.bad_rows(), 1))
            message = f"{self.name} lists no URL, such as https://example.com/page"
            raise OptionsError("; ".join([message, *causes]))
        if next(rows, None):
            self.is_whole = False
            cut = Message("{max_pages} stopped the list at {:,}", limit)
            self.problems.append(Problem("max-pages", cut, lossy=False))
        for name, site in self.sites.items():
            if site.keyed_url:
                self._rows.rewrite(name, redact)

    def _accept(self, row: ListRow) -> SpooledRow:
        seed = SeedUrl.parse(row.url)
        url = without_credentials(f"https://{row.url}" if seed.bare else row.url)
        name = seed.origin.site
        if not (host := self.sites.get(name)):
            host = self.sites[name] = ListedSite(SeedUrl(seed.origin, "/", seed.bare))
        if seed.auth:
            host.site = dataclasses.replace(host.site, auth=seed.auth)
        if not host.has_many_keys and (keys := keys_in(url)):
            host.has_many_keys = keys_in(host.keyed_url or url) != keys
            host.keyed_url = None if host.has_many_keys else url
        return SpooledRow(name, url, seed.bare, row.cells)

    def _file_rows(self, file: BinaryIO) -> Generator[ListRow]:
        is_sitemap = _SITEMAP.match(file.read(_SNIFFED_BYTES)) or LLMS_TXT.search(self.name)
        file.seek(0)
        if is_sitemap:
            yield from self._sitemap_rows(file)
            return
        with decoded(file, self.name) as text:
            yield from list_rows(text, "URL")
        if not text.is_unicode:
            message = f"read as {text.stream.encoding}; save it as UTF-8 if its letters are wrong"
            self.problems.append(Problem("guessed-encoding", message, url=self.name, lossy=False))

    def _sitemap_rows(self, file: BinaryIO) -> Iterator[ListRow]:
        def report(problem: Problem) -> None:
            self.is_whole &= not problem.lossy
            if len(self.problems) < _MAX_PROBLEMS:
                self.problems.append(
                    Problem(
                        problem.code, problem.message, problem.position, self.name, problem.lossy
                    )
                )

        try:
            for entry in entries(file, on_problem=report):
                if not isinstance(entry, UrlEntry):
                    raise OptionsError(f"{self.name} lists sitemaps, not pages; give one of those")
                yield _given_row(entry)
        except NotASitemap as error:
            raise OptionsError(f"{self.name} is no list of URLs: {error}") from error


def _on_scheme(row: SpooledRow, scheme: str) -> str:
    return scheme + row.url.removeprefix("https") if row.is_bare else row.url


def _given_row(item: object) -> ListRow:
    """From a URL, a sitemap's entry, or a mapping with a `url`."""
    cells = {}
    if isinstance(item, Mapping):
        cells = {str(key): "" if value is None else str(value) for key, value in item.items()}
        key = next((key for key in cells if key.strip().lower() == "url"), None)
        if key is None:
            raise OptionsError(Message("a row of {urls} has no `url`, only {}", list(cells)))
        item = cells.pop(key)
    # A sitemap's URL can have a space in its path.
    url = item.loc.replace(" ", "%20") if isinstance(item, UrlEntry) else str(item).strip()
    return ListRow(url, cells, None if is_url(url) else f"{masked(url)!r} is not a URL")
