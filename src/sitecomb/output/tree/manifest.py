"""Which page has which file. A run may bring only a few pages, and the index lists them all."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from sitecomb.core.errors import OutputError
from sitecomb.core.urls import url_key
from sitecomb.output.text import as_json
from sitecomb.output.tree.names import folded, names_for
from sitecomb.store.scratch.diskmap import DiskMap, sorted_on_disk

MANIFEST_NAME = ".sitecomb-manifest.jsonl"


class ManifestEntry(msgspec.Struct, omit_defaults=True, gc=False):
    """One page's line in the manifest."""

    file: str
    url: str
    sites: tuple[str, ...]
    """The sites that have the page. A subdomain's page may be its parent site's too."""
    title: str = ""
    description: str = ""


class _Header(msgspec.Struct):
    sitecomb: Literal[1]
    home: str | None


class Manifest:
    """A header, then a line for each page, sorted so that git shows small differences."""

    def __init__(self) -> None:
        self.home: str | None = None
        """The host whose pages are at the top level. None until chosen; empty if there is none."""
        self._entries = DiskMap(ManifestEntry)
        self._taken = DiskMap(bool)
        self._digest: bytes | None = None

    def close(self) -> None:
        self._entries.close()
        self._taken.close()

    def read(self, folder: Path) -> None:
        """Load the folder's manifest, unless that has been done and it is still the same."""
        if (digest := _digest(folder / MANIFEST_NAME)) and digest == self._digest:
            return
        self.close()
        self._entries, self._taken = DiskMap(ManifestEntry), DiskMap(bool)
        self.home, self._digest = None, digest
        for line in read_lines(folder):
            if isinstance(line, _Header):
                self.home = line.home
            # The manifest may have been edited, so accept only a name that the URL could have.
            elif line.file in names_for(line.url, self.home):
                self.add(line)

    def add(self, entry: ManifestEntry) -> None:
        self._entries[url_key(entry.url)] = entry
        self._taken[folded(entry.file)] = True

    def get(self, key: str) -> ManifestEntry | None:
        """By `url_key`."""
        return self._entries.get(key)

    def pop(self, key: str) -> ManifestEntry | None:
        """By `url_key`."""
        if entry := self._entries.get(key):
            self._entries.discard(key)
            self._taken.discard(folded(entry.file))
        return entry

    def has_file(self, name: str) -> bool:
        return folded(name) in self._taken

    def entries(self) -> Iterator[ManifestEntry]:
        return self._entries.values()

    def lines(self) -> Iterator[bytes]:
        yield as_json(_Header(1, self.home)) + b"\n"
        for entry in sorted_on_disk(self.entries(), ManifestEntry, lambda entry: entry.file):
            yield as_json(entry) + b"\n"


def _digest(path: Path) -> bytes | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def read_lines(folder: Path) -> Iterator[_Header | ManifestEntry]:
    path = folder / MANIFEST_NAME
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise OutputError(f"cannot write {path}: it is not a plain file")
    if not path.exists():
        return
    try:
        with path.open("rb") as lines:
            yield msgspec.json.decode(lines.readline(), type=_Header)
            for line in filter(bytes.strip, lines):
                yield msgspec.json.decode(line, type=ManifestEntry)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise OutputError(
            f"{path} is damaged, or from a newer sitecomb ({error});"
            " delete it, and write all the pages again to rebuild it"
        ) from error
