"""Bringing the tree into line with a run's pages.

The pages wait in a spool, and the tree is touched only at the end, in an order that does not
depend on theirs. A file says in its own first lines that it is ours, and for which page. So the
manifest can be written last: after a kill, the next run knows the files that it finds.
"""

import contextlib
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sitecomb.errors import OutputError
from sitecomb.locations import url_key
from sitecomb.output.columns import Record
from sitecomb.output.text import encodable
from sitecomb.output.tree import documents
from sitecomb.output.tree.folder import Folder, editing
from sitecomb.output.tree.manifest import MANIFEST_NAME, Listing, Manifest
from sitecomb.output.tree.names import INDEX_NAMES, host_of, names_for
from sitecomb.output.writer import Writer


class _Arrival(NamedTuple):
    """A page whose document is in the spool."""

    url: str
    title: str
    description: str
    offset: int
    size: int


class Tree(Writer):
    outlives_the_run = True

    def __init__(self, root: Path) -> None:
        self._root = root
        # Both by the URL's key and the site.
        self._arrivals: dict[tuple[str, str], _Arrival] = {}
        self._removals: set[tuple[str, str]] = set()
        Manifest.read(root)  # A damaged one is refused before the work, not after it.
        self._new_folders = [path for path in (root, *root.parents) if not path.exists()]
        root.mkdir(parents=True, exist_ok=True)
        self._spool = tempfile.TemporaryFile(dir=root)  # noqa: SIM115

    def write(self, record: Record) -> None:
        url = encodable(record["url"])
        page = url_key(url), host_of(record["site"])
        if record["change"] == "removed":
            self._arrivals.pop(page, None)
            self._removals.add(page)
        elif record["change"] not in ("failed", "skipped") and record["content"] is not None:
            self._removals.discard(page)
            self._arrivals[page] = _Arrival(
                url,
                title=documents.summary_of(record["title"]),
                description=documents.summary_of(record["metadata"].get("description")),
                offset=self._spool.tell(),
                size=self._spool.write(documents.page_document(record)),
            )

    def finish(self) -> None:
        with editing(self._root) as folder:
            manifest = Manifest.read(self._root)
            if manifest.home is None and self._arrivals:
                # Every name depends on this, so it is on disk before any page is.
                manifest.home = _choose_home(self._arrivals)
                folder.put(MANIFEST_NAME, manifest.document())
            revision = _Revision(folder, manifest)
            arriving = {key for key, _ in self._arrivals}
            for key, site in self._removals:
                revision.remove(key, site, keep_file=key in arriving)
            for key, sites, arrival in self._in_order():
                self._spool.seek(arrival.offset)
                revision.place(key, sites, arrival, self._spool.read(arrival.size))
            revision.write_index()
            folder.put(MANIFEST_NAME, manifest.document())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._spool.close()
        with contextlib.suppress(OSError):  # They are empty only if the run came to nothing.
            for path in self._new_folders:
                path.rmdir()

    def _in_order(self) -> Iterator[tuple[str, list[str], _Arrival]]:
        """Each page once, with the sites that brought it. Of two twins, https comes first."""
        pages = sorted(self._arrivals, key=lambda page: (not page[0].startswith("https:"), page))
        for key, group in itertools.groupby(pages, lambda page: page[0]):
            sites = [site for _, site in group]
            yield key, sites, self._arrivals[key, sites[0]]


def _choose_home(pages: Iterable[tuple[str, str]]) -> str:
    """A lone site's host, or the one where most of its pages are if it has moved away from that."""
    counts = Counter((site, host_of(key)) for key, site in pages)
    if len({site for site, _ in counts}) > 1:
        return ""
    return max(counts, key=lambda hosts: (hosts[0] == hosts[1], counts[hosts], hosts))[1]


class _Revision:
    """Changes to the files and to the manifest, made together."""

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest

    def remove(self, key: str, site: str, *, keep_file: bool) -> None:
        if listing := self._manifest.listings.get(key):
            listing.sites = tuple(other for other in listing.sites if other != site)
        if keep_file or (listing and listing.sites):
            return
        self._manifest.pop(key)
        for name in names_for(key, self._manifest.home):
            if self._holds(name, key):
                self._folder.delete(name)
                self._folder.prune(name)
        if listing:  # A killed run may have got as far as the file.
            self._folder.prune(listing.file)

    def place(self, key: str, sites: list[str], arrival: _Arrival, document: bytes) -> None:
        earlier = self._manifest.pop(key)
        name = self._name_for(key, earlier)
        self._folder.put(name, document)
        holders = tuple(sorted({*sites, *(earlier.sites if earlier else ())}))
        self._manifest.add(Listing(name, arrival.url, holders, arrival.title, arrival.description))

    def write_index(self) -> None:
        ours = [name for name in INDEX_NAMES if documents.is_index(self._folder.opening_of(name))]
        if names := ours or list(filter(self._folder.is_vacant, INDEX_NAMES)):
            listings = self._manifest.listings.values()
            self._folder.put(names[0], documents.index_document(self._manifest.home, listings))

    def _name_for(self, key: str, earlier: Listing | None) -> str:
        """The file that the page has, or else the best name that nothing has."""
        names = [*([earlier.file] if earlier else ()), *names_for(key, self._manifest.home)]
        for name in names:
            if self._holds(name, key):
                return name
        for name in names:
            if self._folder.is_vacant(name) and not self._manifest.has_file(name):
                return name
        raise OutputError(f"cannot write {key} to the tree: other files have all its names")

    def _holds(self, name: str, key: str) -> bool:
        url = documents.url_of_document(self._folder.opening_of(name))
        return url is not None and url_key(url) == key
