"""Escaping of a site's values, so that they are safe in a terminal, a file or JSON."""

import json
import re
from datetime import datetime

import msgspec

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Legal in JSON, but terminals obey them, or programs split lines on them.
# As two patterns, since a search for a fixed first byte is many times quicker.
_UNSAFE_IN_JSON = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2\x80[\xa8\xa9]")


def printable(text: str) -> str:
    """Percent-encode terminal control characters, bidirectional overrides and line breaks."""
    return text if text.isprintable() else _UNPRINTABLE.sub(percent_encoded, text)


def percent_encoded(match: re.Match[str]) -> str:
    return "%" + match[0].encode(errors="replace").hex("%").upper()


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_json(value: object) -> bytes:
    try:
        encoded = msgspec.json.encode(value)
    except UnicodeEncodeError:
        lax = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
        encoded = encodable(lax).encode()
    for unsafe in () if encoded.isascii() else _UNSAFE_IN_JSON:
        encoded = unsafe.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), encoded)
    return encoded


def as_text(value: object) -> str:
    """Format a value as JSON does, but without the quotes around text and times."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value)
    text = as_json(value).decode()
    return text[1:-1] if isinstance(value, datetime) else text


def is_blank(value: object) -> bool:
    """Whether a cell is better left empty. Zero and false are values."""
    return not value and not isinstance(value, int | float)
