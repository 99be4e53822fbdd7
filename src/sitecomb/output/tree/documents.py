"""The text of a page's file and of the index, and how to recognise that we wrote one."""

import contextlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sitecomb.core.records import Page
from sitecomb.output.columns import Record
from sitecomb.output.text import encodable, printable
from sitecomb.output.tree.manifest import ManifestEntry
from sitecomb.output.tree.names import OTHER_HOSTS, host_of
from sitecomb.store.scratch.diskmap import sorted_on_disk

# Only values that stay the same while the page does. Some sites set `modified` to today's date.
_METADATA = ("description", "language", "author", "published")
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Git may have changed the line endings.
_PAGE_HEAD = re.compile(rb'---\r?\nurl: ("[^\r\n]*")\r?\ngenerator: sitecomb\r?\n')

_to_json = json.JSONEncoder(ensure_ascii=False).encode

_INDEX_NOTICE = "> Web pages as markdown. sitecomb wrote this index, and rewrites it on each run."
_INDEX_HEAD = re.compile(rb"# [^\r\n]*\r?\n\r?\n" + re.escape(_INDEX_NOTICE.encode()))
_MARKUP = re.compile(r"[\\\[\]<>`*~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BRACKETS = {"[": "&#91;", "]": "&#93;"}
_MAX_SUMMARY_LENGTH = 200


def page_document(page: Record) -> bytes:
    front_matter = {"title": page["title"], **{key: page["metadata"].get(key) for key in _METADATA}}
    lines = ["---", f"url: {_yaml(page['url'])}", "generator: sitecomb"]
    lines += [f"{key}: {_yaml(value)}" for key, value in front_matter.items() if value]
    if data := page["data"]:
        lines += ["data:", *(f"  {_yaml(name)}: {_yaml(data[name])}" for name in sorted(data))]
    lines += ["---", "", page["content"].removesuffix("\n"), ""]
    return encodable("\n".join(lines)).encode()


def url_of_document(head: bytes) -> str | None:
    """The URL in a file's front matter, if `page_document` wrote the file."""
    match = _PAGE_HEAD.match(head)
    try:
        return str(json.loads(match[1])) if match else None
    except ValueError:
        return None


def parse_page(document: bytes) -> Page | None:
    """The page that `page_document` wrote, as far as the file has it."""
    if (url := url_of_document(document)) is None:
        return None
    text = document.decode(errors="replace").replace("\r\n", "\n")
    front_matter, _, content = text.partition("\n---\n")
    metadata: dict[str, Any] = {}
    data: dict[str, Any] = {}
    for line in front_matter.split("\n")[3:]:
        name, _, value = line.partition(": ")
        with contextlib.suppress(ValueError):  # A line that the user added.
            if line.startswith("  "):
                data |= json.loads(f"{{{line}}}")
            elif name in ("title", *_METADATA):
                metadata[name] = json.loads(value)
    return Page(
        site="",
        run=0,
        url=url,
        change="unchanged",
        title=str(metadata.get("title", "")),
        content=content.removeprefix("\n").removesuffix("\n"),
        metadata=metadata,
        data=data,
    )


def _yaml(value: object) -> str:
    """Text is always quoted, so that `no`, `007` and `a: b` stay what they are."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, float):
        if not math.isfinite(value):
            return repr(value).replace("inf", ".inf").replace("nan", ".nan")
        # To YAML 1.1, 1e+16 is text unless it has a point.
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    text = _to_json(value)
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def summary_of(text: str | None) -> str:
    """A title or a description, as one short line."""
    line = printable(" ".join((text or "").split()))
    return line if len(line) <= _MAX_SUMMARY_LENGTH else line[: _MAX_SUMMARY_LENGTH - 1] + "…"


def index_lines(home: str | None, entries: Iterable[ManifestEntry]) -> Iterator[bytes]:
    """An llms.txt: a section for each top folder, and for each other host."""
    return (f"{line}\n".encode() for line in _index_text(home, entries))


def is_index(head: bytes) -> bool:
    return bool(_INDEX_HEAD.match(head))


def _index_text(home: str | None, entries: Iterable[ManifestEntry]) -> Iterator[str]:
    yield from (f"# {_escape_markdown(summary_of(home or 'Pages'))}", "", _INDEX_NOTICE)
    yield from ("", "Each link is relative to this file.")
    in_order = sorted_on_disk(entries, ManifestEntry, _sort_key)
    for (_, heading), section in itertools.groupby(in_order, _section):
        yield from ("", f"## {_escape_markdown(heading)}", "")
        for entry in section:
            link = f"- [{_escape_markdown(entry.title or summary_of(entry.url))}]({entry.file})"
            yield f"{link}: {_escape_markdown(entry.description)}" if entry.description else link


def _sort_key(entry: ManifestEntry) -> str:
    rank, heading = _section(entry)
    return f"{rank}{heading}\0{entry.file}"


def _section(entry: ManifestEntry) -> tuple[int, str]:
    top, slash, _ = entry.file.partition("/")
    if not slash:
        return 0, "Pages"
    return (2, host_of(entry.url)) if top == OTHER_HOSTS else (1, top.partition("~")[0] or top)


def _escape_markdown(text: str) -> str:
    """Readers of llms.txt end a title at its first `]`, even an escaped one."""
    return _MARKUP.sub(lambda mark: _BRACKETS.get(mark[0], f"\\{mark[0]}"), text)
