"""The formats that are plain text: JSON lines, and one URL a line."""

import re
from typing import Any, BinaryIO

import msgspec

Record = dict[str, Any]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Legal in JSON, but terminals obey them, or programs split lines on them.
_UNSAFE_IN_JSON = re.compile(rb"\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]")


def printable(text: str) -> str:
    """Percent-encode what a terminal would obey, or a reader would take for a new line."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda m: "%" + m[0].encode(errors="replace").hex("%").upper(), text)


def json_line(record: Record) -> bytes:
    line = msgspec.json.encode(record)
    if not line.isascii():
        line = _UNSAFE_IN_JSON.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), line)
    return line + b"\n"


class JsonLines:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, record: Record) -> None:
        self._stream.write(json_line(record))


class UrlLines:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, record: Record) -> None:
        self._stream.write(printable(record["url"]).encode() + b"\n")
