"""From a URL to a file name that is safe and distinct on Linux, macOS and Windows.

A name is worked out from its URL alone, never from the other pages. A part of the path is kept if
it is *plain*: no file system would reject it, or confuse it with another plain part. Any other part
gets a readable slug and a hash, after a `~`, which no plain part has.
"""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from sitecomb.core.urls import (
    escape,
    normalize_escapes,
    origin_of,
    route_of,
    split,
    url_key,
    without_fragment,
)

OTHER_HOSTS = "_sites"
INDEX_NAMES = ("llms.txt", "llms-sitecomb.txt")

_PUNCTUATION = frozenset("-_.,+=@")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?:\.|$)")
_MAX_PART_BYTES = 200  # File systems allow 255, and a suffix needs some.
_USUAL_PART = re.compile(r"[a-z0-9][a-z0-9._-]{0,150}(?<!\.)")  # Plain, and quick to check.
_MAX_SLUG_LENGTH = 48
# Windows stops at 260, and the folder that holds the tree needs some of those.
_MAX_PATH_LENGTH = 160


def host_of(url: str) -> str:
    """The same for a host and its `www.` form, on either scheme."""
    origin = origin_of(url)
    return origin.site if origin else "unknown"


def names_for(url: str, home: str | None) -> Iterator[str]:
    """A page's usual name, one for when that is taken, and one for when its folder is unusable."""
    path, mark, query = normalize_escapes(split(url)[1]).partition("?")
    if not route_of(url):
        return _names(url, path, mark, query, home)
    route = "#" + url_key(url).partition("#")[2]
    # Trees from 0.1.0 have a route under the name of the URL without it.
    earlier = names_for(without_fragment(url), home)
    return itertools.chain(_names(url, path, mark, query + route, home), earlier)


def _names(url: str, path: str, mark: str, query: str, home: str | None) -> Iterator[str]:
    *parents, last = path.removeprefix("/").split("/")
    folders, stem = [_folder(part) for part in parents], _stem(last, mark + query)
    if (host := host_of(url)) != home:
        folders = [OTHER_HOSTS, _folder(host.replace(":", "+")), *folders]

    if len("/".join([*folders, stem])) > _MAX_PATH_LENGTH:
        stem = _hashed(last, path + mark + query + host)
    shallow = _leading(folders, room=_MAX_PATH_LENGTH - len(stem))
    yield "/".join([*shallow, f"{stem}.md"])
    unique = f"{_slug(last or 'index')}~{_hash(url_key(url), 16)}"
    yield "/".join([*_leading(folders, room=_MAX_PATH_LENGTH - len(unique)), f"{unique}.md"])
    yield f"{unique}.md"


def folded(name: str) -> str:
    """A key that is equal for names that some file system treats as the same."""
    return unicodedata.normalize("NFC", name.upper().casefold())


def _folder(part: str) -> str:
    is_reserved = part in (OTHER_HOSTS, *INDEX_NAMES) or part.endswith(".md")
    return unquote(part) if _is_plain(part) and not is_reserved else _hashed(part, part)


def _stem(last: str, query: str) -> str:
    if not last and not query:
        return "index"
    if _is_plain(last) and last != "index" and not query:
        return unquote(last)
    return _hashed((last or "index") + query, last + query)


def _is_plain(part: str) -> bool:
    if _USUAL_PART.fullmatch(part):
        return not _WINDOWS_DEVICE.match(part)
    name = unquote(part)
    return (
        0 < len(name.encode()) <= _MAX_PART_BYTES
        and escape(name) == part  # a%2Cb is not the page a,b
        and name == folded(name)
        and all(map(_is_allowed, name))
        and not name.startswith((".", "-"))
        and not name.endswith(".")
        and not _WINDOWS_DEVICE.match(name)
    )


def _is_allowed(character: str) -> bool:
    return character in _PUNCTUATION or unicodedata.category(character)[0] in "LMN"


def _hashed(shown: str, identity: str) -> str:
    return f"{_slug(shown)}~{_hash(identity, 8)}"


def _slug(part: str) -> str:
    name = unicodedata.normalize("NFC", unquote(part))[:_MAX_SLUG_LENGTH]
    # No dots: to Windows, con.anything is still the console.
    words = "".join(c if _is_allowed(c) and c not in ".-" else " " for c in name).split()
    return "-".join(words) or "_"


def _hash(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:digits]


def _leading(folders: list[str], *, room: int) -> list[str]:
    kept = []
    for folder in folders:
        if (room := room - len(folder) - 1) < 0:
            break
        kept.append(folder)
    return kept
