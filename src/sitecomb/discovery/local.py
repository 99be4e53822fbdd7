"""Sitemaps on disk, read as if a site had served them."""

import asyncio
import contextlib
import dataclasses
import os
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, unquote

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.url_secrets import redact
from sitecomb.core.urls import origin_of, path_of, without_credentials
from sitecomb.core.workbook import open_list
from sitecomb.discovery.observer import Sitemap, SitemapBody
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.traversal import SitemapTraversal

_PIECE = 64 * 1024
_SUFFIXES = (".xml", ".gz", ".txt", ".rss", ".atom", ".csv", ".xlsx", ".xls", ".ods")
_HOST = re.compile(r"localhost(?:/|$)|(?!\.)[^/]*[.:]")


@dataclass(frozen=True)
class LocalFile:
    """A sitemap or a URL list on disk, as a source for `discover`."""

    path: Path | None
    """None for standard input."""
    url: str
    """Where the site will serve it, or failing that its name."""
    site: SeedUrl | None
    """The site that will serve it, if the user said."""
    may_request: bool
    """Whether an index's children that are not on disk are requested."""

    @classmethod
    def parse(cls, typed: object, base_url: str | None, *, may_request: bool) -> "LocalFile | None":
        """None if `typed` does not mean a file."""
        site = dataclasses.replace(SeedUrl.parse(base_url), target="/") if base_url else None
        if typed == "-":
            return cls(
                None, _location(base_url, "sitemap.xml") or "standard input", site, may_request
            )
        if not isinstance(typed, os.PathLike) and not (isinstance(typed, str) and _is_path(typed)):
            return None
        name = os.fsdecode(typed)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib's raises for ~nobody
        if os.path.isdir(path):  # noqa: PTH112 - and for a name that is too long
            raise OptionsError(f"{name} is a folder; name the sitemap in it")
        return cls(
            path,
            _location(base_url, path.name) or os.fsencode(name).decode(errors="replace"),
            site,
            may_request,
        )

    def beside(self, url: str) -> Path | None:
        """The file in this one's folder, or below it, whose path is the end of the URL's."""
        parts = [part for part in unquote(path_of(url) or url).split("/") if part]
        if self.path is None or ".." in parts or "\\" in "".join(parts):
            return None
        paths = (self.path.parent.joinpath(*parts[start:]) for start in range(len(parts)))
        # An index at /sitemap.xml often names /en/sitemap.xml, which is not itself.
        others = (path for path in paths if path != self.path or len(parts) == 1)
        return next(filter(os.path.isfile, others), None)


def _is_path(typed: str) -> bool:
    if "://" in typed:
        return False
    if os.path.isdir(typed):  # noqa: PTH112
        return not _HOST.match(typed)  # A site's copy is often in a folder of its name.
    if os.path.exists(typed):  # noqa: PTH110
        return True
    # `example.com/sitemap.xml` is a URL, and `dist/sitemap.xml` a file that is missing.
    is_host = "/" in typed and _HOST.match(typed)
    return typed.startswith(("/", "./", "../", "~")) or (
        typed.lower().endswith(_SUFFIXES) and not is_host
    )


def _location(base_url: str | None, name: str) -> str | None:
    if base_url is None:
        return None
    url = redact(without_credentials(base_url))
    is_file = "?" in url or "." in path_of(url).rpartition("/")[2]
    return url if is_file else f"{url.rstrip('/')}/{quote(name, errors='replace')}"


class LocalTraversal(SitemapTraversal):
    """Reads an index's children from beside it, and from the network only if that is allowed."""

    def __init__(self, file: LocalFile, *parts: Any) -> None:
        super().__init__(*parts)
        self.file = file
        self.absent = 0
        """How many children are not on disk, and were not requested."""

    def _enqueue(self, sitemap: Sitemap) -> None:
        if sitemap.parent is None or self.file.may_request or self.file.beside(sitemap.url):
            super()._enqueue(sitemap)
        else:
            self.absent += 1

    def _open(self, sitemap: Sitemap) -> SitemapBody:
        if sitemap.parent is None:
            return _File(self.file.path, sitemap.url)
        path = self.file.beside(sitemap.url)
        return _File(path, sitemap.url) if path else super()._open(sitemap)

    async def _is_allowed(self, url: str) -> bool:
        is_remote = self.file.may_request and origin_of(url)
        return await super()._is_allowed(url) if is_remote else True


class _File:
    """A local file in the role of a download."""

    charset: str | None = None
    head = b""

    def __init__(self, path: Path | None, url: str) -> None:
        self.final_url = url
        self._path = path
        self._opened = contextlib.ExitStack()

    async def begun(self) -> None:
        pass

    async def chunks(self) -> AsyncIterator[bytes]:
        try:
            stream = self._open()
            while chunk := stream.read(_PIECE):
                yield chunk
                await asyncio.sleep(0)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SitecombError(f"cannot read {self._path or 'standard input'}: {cause}") from error

    def keep_copy(self) -> None:
        pass

    async def aclose(self) -> None:
        self._opened.close()

    def _open(self) -> BinaryIO:
        return self._opened.enter_context(open_list(self._path))
