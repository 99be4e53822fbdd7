"""Which page has which file. A run may bring only a few pages, and the index lists them all."""

from pathlib import Path
from typing import Literal, Self

import msgspec

from sitecomb.errors import OutputError
from sitecomb.locations import url_key
from sitecomb.output.text import as_json
from sitecomb.output.tree.names import folded, names_for

MANIFEST_NAME = ".sitecomb-manifest.jsonl"


class Listing(msgspec.Struct, omit_defaults=True, gc=False):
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

    def __init__(self, home: str | None = None) -> None:
        self.home = home
        """The host whose pages lie at the top. None until it is chosen; empty if none does."""
        self.listings: dict[str, Listing] = {}
        """By `url_key`."""
        self._taken: set[str] = set()

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST_NAME
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise OutputError(f"cannot write {path}: it is not a plain file")
        if not path.exists():
            return cls()
        try:
            with path.open("rb") as lines:
                manifest = cls(msgspec.json.decode(lines.readline(), type=_Header).home)
                for line in filter(bytes.strip, lines):
                    listing = msgspec.json.decode(line, type=Listing)
                    # Anyone may have edited this, so it never gets to name a file of its own.
                    if listing.file in names_for(listing.url, manifest.home):
                        manifest.add(listing)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise OutputError(
                f"{path} is damaged, or from a newer sitecomb ({error});"
                " delete it, and write all the pages again to rebuild it"
            ) from error
        return manifest

    def add(self, listing: Listing) -> None:
        self.listings[url_key(listing.url)] = listing
        self._taken.add(folded(listing.file))

    def pop(self, key: str) -> Listing | None:
        if listing := self.listings.pop(key, None):
            self._taken.discard(folded(listing.file))
        return listing

    def has_file(self, name: str) -> bool:
        return folded(name) in self._taken

    def document(self) -> bytes:
        listings = sorted(self.listings.values(), key=lambda listing: listing.file)
        return b"".join(as_json(line) + b"\n" for line in (_Header(1, self.home), *listings))
