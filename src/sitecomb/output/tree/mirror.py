"""Updating a markdown tree with a run's pages.

The pages are spooled, and the tree is changed only at the end, in sorted order. Each file's front
matter shows that we wrote it, and for which page. So the manifest can be written last: if the run
is killed, the next one still recognises the files.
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
from sitecomb.output.tree.folder import TreeFolder, editing, file_equals
from sitecomb.output.tree.manifest import MANIFEST_NAME, Manifest, ManifestEntry
from sitecomb.output.tree.names import INDEX_NAMES, host_of, names_for
from sitecomb.output.tree.reader import TreeReader
from sitecomb.output.writers import Writer
from sitecomb.store.scratch.diskmap import DiskMap


class _PageUpdate(msgspec.Struct, array_like=True):
    """A pending removal of one site's page, or a pending write and its position in the spool."""

    key: str
    site: str
    url: str
    title: str = ""
    description: str = ""
    offset: int = 0
    size: int = 0

    @property
    def sort_key(self) -> str:
        """https sorts before http, so it gets the plain name when a site has both."""
        return f"{_sort_key(self.key)}\0{self.site}"


class TreeWriter(Writer):
    """Collects a run's pages and removals, and applies them to the tree in `finish`."""

    def __init__(self, root: Path) -> None:
        self.reader = TreeReader(root)
        self._root = root
        self._manifest = Manifest()
        with contextlib.ExitStack() as on_error:
            on_error.callback(self._manifest.close)
            self._manifest.read(root)  # A damaged one is refused before the work, not after it.
            self._new_folders = [path for path in (root, *root.parents) if not path.exists()]
            root.mkdir(parents=True, exist_ok=True)
            self._spool = tempfile.TemporaryFile(dir=root)  # noqa: SIM115
            on_error.pop_all()
        self._writes, self._removals = DiskMap(_PageUpdate), DiskMap(_PageUpdate)

    def write(self, record: Record) -> None:
        url = encodable(record["url"])
        update = _PageUpdate(url_key(url), host_of(record["site"]), url)
        if record["change"] == "removed":
            self._writes.discard(update.sort_key)
            self._removals[update.sort_key] = update
        elif record["change"] not in ("failed", "skipped") and record["content"] is not None:
            update.title = documents.summary_of(record["title"])
            update.description = documents.summary_of(record["metadata"].get("description"))
            document = documents.page_document(record)
            self._removals.discard(update.sort_key)
            if self._is_current(update, document):
                self._writes.discard(update.sort_key)
            else:
                update.offset, update.size = self._spool.tell(), self._spool.write(document)
                self._writes[update.sort_key] = update

    def finish(self) -> None:
        manifest = self._manifest
        with editing(self._root) as folder:
            manifest.read(self._root)
            if manifest.home is None and any(self._writes.values()):
                # Every name depends on this, so it is on disk before any page is.
                manifest.home = _choose_home(self._writes.values())
                folder.put_lines(MANIFEST_NAME, manifest.lines())
            editor = _TreeEditor(folder, manifest)
            for gone in self._removals.values():
                editor.remove(gone.key, gone.site, keep_file=self._will_write(gone.key))
            for _, group in itertools.groupby(self._writes.values(), lambda update: update.key):
                writes = list(group)
                self._spool.seek(writes[0].offset)
                document = self._spool.read(writes[0].size)
                editor.write(writes[0], [each.site for each in writes], document)
            editor.write_index()
            folder.put_lines(MANIFEST_NAME, manifest.lines())

    def close(self) -> None:
        self._manifest.close()
        self._writes.close()
        self._removals.close()
        with contextlib.suppress(OSError):
            self._spool.close()
        with contextlib.suppress(OSError):  # They are empty only if the run wrote nothing.
            for path in self._new_folders:
                path.rmdir()

    def _is_current(self, update: _PageUpdate, document: bytes) -> bool:
        """Whether the tree has the page already, as it has most pages on most runs."""
        if (entry := self._manifest.get(update.key)) is None:
            return False
        same = ManifestEntry(
            entry.file, update.url, (update.site,), update.title, update.description
        )
        return entry == same and file_equals(self._root, entry.file, document)

    def _will_write(self, key: str) -> bool:
        """Whether any site has a pending write for this page."""
        nearest = next(self._writes.values(start=_sort_key(key)), None)
        return nearest is not None and nearest.key == key


def _sort_key(key: str) -> str:
    return f"{0 if key.startswith('https:') else 1}{key}"


def _choose_home(writes: Iterable[_PageUpdate]) -> str:
    """The host for the top level: a single site's own, or else the one with most of its pages."""
    counts = Counter((update.site, host_of(update.key)) for update in writes)
    if len({site for site, _ in counts}) > 1:
        return ""
    return max(counts, key=lambda hosts: (hosts[0] == hosts[1], counts[hosts], hosts))[1]


class _TreeEditor:
    """Changes to the files and to the manifest, made together."""

    def __init__(self, folder: TreeFolder, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest

    def remove(self, key: str, site: str, *, keep_file: bool) -> None:
        if entry := self._manifest.pop(key):
            entry.sites = tuple(other for other in entry.sites if other != site)
        if keep_file or (entry and entry.sites):
            if entry:
                self._manifest.add(entry)
            return
        for name in names_for(key, self._manifest.home):
            if self._holds(name, key):
                self._folder.delete(name)
                self._folder.prune(name)
        if entry:  # A killed run may have deleted the file but not its folders.
            self._folder.prune(entry.file)

    def write(self, update: _PageUpdate, sites: list[str], document: bytes) -> None:
        earlier = self._manifest.pop(update.key)
        name = self._name_for(update.key, earlier)
        self._folder.put(name, document)
        all_sites = tuple(sorted({*sites, *(earlier.sites if earlier else ())}))
        self._manifest.add(
            ManifestEntry(name, update.url, all_sites, update.title, update.description)
        )

    def write_index(self) -> None:
        ours = [name for name in INDEX_NAMES if documents.is_index(self._folder.read_head(name))]
        if names := ours or list(filter(self._folder.is_free, INDEX_NAMES)):
            lines = documents.index_lines(self._manifest.home, self._manifest.entries())
            self._folder.put_lines(names[0], lines)

    def _name_for(self, key: str, earlier: ManifestEntry | None) -> str:
        """The page's existing file, or else its best name that is free."""
        names = [*([earlier.file] if earlier else ()), *names_for(key, self._manifest.home)]
        for name in names:
            if self._holds(name, key):
                return name
        for name in names:
            if self._folder.is_free(name) and not self._manifest.has_file(name):
                return name
        raise OutputError(f"cannot write {key} to the tree: all its possible names are taken")

    def _holds(self, name: str, key: str) -> bool:
        url = documents.url_of_document(self._folder.read_head(name))
        return url is not None and url_key(url) == key
