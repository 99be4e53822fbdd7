"""Bringing the tree into line with a run's pages.

The pages wait in a spool, and the tree is touched only at the end, in an order that does not
depend on theirs. A file says in its own first lines that it is ours, and for which page. So the
manifest can be written last: after a kill, the next run knows the files that it finds.
"""

import contextlib
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from sitecomb.core.errors import OutputError
from sitecomb.core.urls import url_key
from sitecomb.output.columns import Record
from sitecomb.output.text import encodable
from sitecomb.output.tree import documents
from sitecomb.output.tree.folder import Folder, editing
from sitecomb.output.tree.manifest import MANIFEST_NAME, Listing, Manifest, read_lines
from sitecomb.output.tree.names import INDEX_NAMES, host_of, names_for
from sitecomb.output.writer import Writer
from sitecomb.store.scratch.diskmap import DiskMap


class _News(msgspec.Struct, array_like=True):
    """What one site says of a page: that it is gone, or where its document is in the spool."""

    key: str
    site: str
    url: str
    title: str = ""
    description: str = ""
    offset: int = 0
    size: int = 0

    @property
    def place(self) -> str:
        """In the order of work. Of two twins, https comes first, and so gets the plain name."""
        return f"{_place(self.key)}\0{self.site}"


class Tree(Writer):
    outlives_the_run = True

    def __init__(self, root: Path) -> None:
        self._root = root
        for _ in read_lines(root):  # A damaged manifest is refused before the work, not after it.
            pass
        self._new_folders = [path for path in (root, *root.parents) if not path.exists()]
        root.mkdir(parents=True, exist_ok=True)
        self._spool = tempfile.TemporaryFile(dir=root)  # noqa: SIM115
        self._arrivals, self._removals = DiskMap(_News), DiskMap(_News)

    def write(self, record: Record) -> None:
        url = encodable(record["url"])
        news = _News(url_key(url), host_of(record["site"]), url)
        if record["change"] == "removed":
            self._arrivals.discard(news.place)
            self._removals[news.place] = news
        elif record["change"] not in ("failed", "skipped") and record["content"] is not None:
            news.title = documents.summary_of(record["title"])
            news.description = documents.summary_of(record["metadata"].get("description"))
            news.offset = self._spool.tell()
            news.size = self._spool.write(documents.page_document(record))
            self._removals.discard(news.place)
            self._arrivals[news.place] = news

    def finish(self) -> None:
        with editing(self._root) as folder, contextlib.closing(Manifest()) as manifest:
            manifest.read(self._root)
            if manifest.home is None and any(self._arrivals.values()):
                # Every name depends on this, so it is on disk before any page is.
                manifest.home = _choose_home(self._arrivals.values())
                folder.put_lines(MANIFEST_NAME, manifest.lines())
            revision = _Revision(folder, manifest)
            for gone in self._removals.values():
                revision.remove(gone.key, gone.site, keep_file=self._is_arriving(gone.key))
            for _, group in itertools.groupby(self._arrivals.values(), lambda news: news.key):
                arrivals = list(group)
                self._spool.seek(arrivals[0].offset)
                document = self._spool.read(arrivals[0].size)
                revision.place(arrivals[0], [each.site for each in arrivals], document)
            revision.write_index()
            folder.put_lines(MANIFEST_NAME, manifest.lines())

    def close(self) -> None:
        self._arrivals.close()
        self._removals.close()
        with contextlib.suppress(OSError):
            self._spool.close()
        with contextlib.suppress(OSError):  # They are empty only if the run came to nothing.
            for path in self._new_folders:
                path.rmdir()

    def _is_arriving(self, key: str) -> bool:
        """From any site."""
        nearest = next(self._arrivals.values(start=_place(key)), None)
        return nearest is not None and nearest.key == key


def _place(key: str) -> str:
    return f"{0 if key.startswith('https:') else 1}{key}"


def _choose_home(arrivals: Iterable[_News]) -> str:
    """A lone site's host, or the one where most of its pages are if it has moved away from that."""
    counts = Counter((arrival.site, host_of(arrival.key)) for arrival in arrivals)
    if len({site for site, _ in counts}) > 1:
        return ""
    return max(counts, key=lambda hosts: (hosts[0] == hosts[1], counts[hosts], hosts))[1]


class _Revision:
    """Changes to the files and to the manifest, made together."""

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest

    def remove(self, key: str, site: str, *, keep_file: bool) -> None:
        if listing := self._manifest.pop(key):
            listing.sites = tuple(other for other in listing.sites if other != site)
        if keep_file or (listing and listing.sites):
            if listing:
                self._manifest.add(listing)
            return
        for name in names_for(key, self._manifest.home):
            if self._holds(name, key):
                self._folder.delete(name)
                self._folder.prune(name)
        if listing:  # A killed run may have got as far as the file.
            self._folder.prune(listing.file)

    def place(self, arrival: _News, sites: list[str], document: bytes) -> None:
        earlier = self._manifest.pop(arrival.key)
        name = self._name_for(arrival.key, earlier)
        self._folder.put(name, document)
        holders = tuple(sorted({*sites, *(earlier.sites if earlier else ())}))
        self._manifest.add(Listing(name, arrival.url, holders, arrival.title, arrival.description))

    def write_index(self) -> None:
        ours = [name for name in INDEX_NAMES if documents.is_index(self._folder.opening_of(name))]
        if names := ours or list(filter(self._folder.is_vacant, INDEX_NAMES)):
            lines = documents.index_lines(self._manifest.home, self._manifest.listings())
            self._folder.put_lines(names[0], lines)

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
