"""Streaming decoding. The bytes are trusted over a declared charset, which is often wrong."""

import codecs
import re
from functools import cache

from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.sources import ByteSource, ByteStream

# A byte order mark, or the zeros that pad the first characters where there is none.
_WIDE = re.compile(
    rb"(?P<utf_32_le>\xff\xfe\0\0|[^\0]\0\0\0)|(?P<utf_32_be>\0\0\xfe\xff|\0\0\0[^\0])"
    rb"|(?P<utf_16_le>\xff\xfe|[^\0]\0[^\0]\0)|(?P<utf_16_be>\xfe\xff|\0[^\0]\0[^\0])"
)
_DECLARATION = re.compile(rb"""<\?xml[^<>]*?encoding\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_SAMPLE_SIZE = 256
_SAMPLE = re.compile(rb"[\x80-\xff][^<\r\n]{0,%d}" % (_SAMPLE_SIZE - 1))
_HEAD_SIZE = 256
# Non-ASCII text takes up to four bytes per character in memory, so it is decoded in smaller slices.
_WIDE_SLICE = 512
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_REPLACED = re.compile("\ufffd")

# On the web, each of these labels means a larger character set.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_MULTIBYTE = ("gb", "big5", "euc", "shift", "johab", "cp932", "cp949", "cp950")


class Decoder:
    """Passes ASCII through, and chooses an encoding at the first non-ASCII byte."""

    def __init__(self, stream: ByteStream, source: ByteSource, reporter: Reporter) -> None:
        self.ended = False
        self._stream = stream
        self._source = source
        self._reporter = reporter
        self._decoder: codecs.IncrementalDecoder | None = None
        self._head = b""  # The start of the document, where the declaration is.
        self._pending = b""  # Held until there are enough bytes to tell their encoding.
        self._bad_characters = _NOT_UTF8
        self._fallback = "cp1252"
        self._damaged = ""  # Text with undecodable bytes, which is returned in parts.
        self._index = 0
        self._position = 0

    def read(self) -> str:
        """The next text. Empty if the input has `ended`, or if more is needed."""
        text = ""
        if not self._damaged:
            text = self._decode(self._decoder) if self._decoder else self._read_ascii_prefix()
        if self._damaged:
            text = self._next_part()
        self._position += len(text)
        return text

    def _read_ascii_prefix(self) -> str:
        """The leading ASCII, and after it the first text in the chosen encoding."""
        if len(self._head) == _HEAD_SIZE and not self._pending:
            self._pending = self._stream.read()
            if self._pending and self._pending.isascii():  # Fast path for the usual case.
                text, self._pending = self._pending.decode(), b""
                return text
        while self._decoder is None:
            if not self._pending and not self._buffer_more() and not self._stream.ended:
                return ""
            if plain := self._take_ascii():
                return plain
            if not self._choose_encoding() and not self._buffer_more():
                return ""
        return self._decode(self._decoder)

    def _decode(self, decoder: codecs.IncrementalDecoder) -> str:
        """The next text. If it has undecodable bytes, it goes to `_damaged` instead."""
        while not self.ended:
            if not self._pending:
                self._buffer_more()
            data, self._pending = self._pending, b""
            if not data.isascii():
                size = max(_WIDE_SLICE, len(data) // 6)
                data, self._pending = data[:size], data[size:]
            self.ended = not data and self._stream.ended
            text = decoder.decode(data, self.ended and not self._reporter.truncated)
            if not text.isascii() and self._bad_characters.search(text):
                if repaired := self._repair_in_bulk(text):
                    return repaired
                self._damaged, self._index, self.ended = text, 0, False
                break
            if text or not data:
                return text
        return ""

    def _buffer_more(self) -> bool:
        if self._stream.ended:
            return False
        data = self._stream.read()
        self._pending += data
        return bool(data) or self._stream.ended

    def _take_ascii(self) -> str:
        if not self._head and (len(self._pending) < 4 or _WIDE.match(self._pending)):
            return ""
        plain, self._pending = self._pending, b""
        if not plain.isascii() and (sample := _SAMPLE.search(plain)):
            start, sample = sample.start(), None  # The match would keep a third copy alive.
            plain, self._pending = plain[:start], plain[start:]
        self._head += plain[: _HEAD_SIZE - len(self._head)]
        return plain.decode("ascii")

    def _choose_encoding(self) -> bool:
        """Choose the encoding. False if more bytes are needed."""
        held, at_start = self._pending, not self._head
        if not self._stream.ended and len(held) < (4 if at_start else 1):
            return False
        if self._source.is_text or (at_start and held.startswith(codecs.BOM_UTF8)):
            self._use("utf-8")
        elif at_start and (wide := _WIDE.match(held)) and wide.lastgroup:
            self._use(wide.lastgroup)
        else:
            sample = found[0] if (found := _SAMPLE.match(held)) else b""
            if len(held) == len(sample) < _SAMPLE_SIZE and not self._stream.ended:
                return False
            self._choose_by_labels(sample)
        return True

    def _choose_by_labels(self, sample: bytes) -> None:
        declared = found[1].decode() if (found := _DECLARATION.search(self._head)) else None
        legacy = sample and (_legacy_codec(declared) or _legacy_codec(self._source.charset))
        if legacy and not _looks_like_utf8(sample, legacy):
            self._use(legacy)
            return
        self._use("utf-8")
        if legacy and not legacy.startswith(_MULTIBYTE):
            self._fallback = legacy
        if legacy and _legacy_codec(declared):
            message = f"the file declares {declared} but is UTF-8"
            self._reporter.repair("wrong-charset", message, self._position)

    def _use(self, codec: str) -> None:
        # Keep each byte that is not UTF-8, so that it can be decoded in the fallback encoding.
        errors = "surrogateescape" if codec == "utf-8" else "replace"
        self._decoder = codecs.getincrementaldecoder(codec)(errors)
        self._bad_characters = _NOT_UTF8 if codec == "utf-8" else _REPLACED
        self._head = b""

    def _repair_in_bulk(self, text: str) -> str:
        """The repaired text, or "" if its problems must still be reported one by one."""
        if self._bad_characters is _REPLACED:
            repaired, faults, lost = text, text.count("\ufffd"), text.count("\ufffd")
        else:
            repaired = text.translate(_replacements(self._fallback))
            faults = len(text.encode(errors="surrogateescape")) - len(text.encode(errors="ignore"))
            lost = repaired.count("\ufffd") - text.count("\ufffd")
        counts = {"bad-bytes": lost, "wrong-charset": faults - lost}
        return repaired if self._reporter.count_repairs(counts) else ""

    def _next_part(self) -> str:
        """Text up to the next bad byte, so that problems are reported in document order."""
        text, start = self._damaged, self._index
        fault = self._bad_characters.search(text, start + 1)
        self._index = fault.start() if fault else len(text)
        self._damaged = text if fault else ""
        if self._bad_characters.match(text, start):
            return self._replace_byte(text[start]) + text[start + 1 : self._index]
        return text[start : self._index]

    def _replace_byte(self, fault: str) -> str:
        fault = fault.translate(_replacements(self._fallback))
        if fault == "\ufffd":
            self._reporter.garbled_at = min(self._reporter.garbled_at, self._position)
            self._reporter.repair("bad-bytes", "some bytes cannot be decoded", self._position)
        else:
            message = f"a byte that is not UTF-8 was read as {self._fallback}: {fault!r}"
            self._reporter.repair("wrong-charset", message, self._position)
        return fault


@cache
def _replacements(codec: str) -> dict[int, str]:
    """Maps the surrogate that holds each bad byte to its character in `codec`."""
    return {0xDC00 + byte: bytes([byte]).decode(codec, "replace") for byte in range(0x80, 0x100)}


def _legacy_codec(label: str | None) -> str | None:
    """The codec for a charset label, if it is ASCII-compatible and not UTF-8."""
    label = (label or "").strip("\"' ").lower()
    if not label or label.startswith("utf"):
        return None
    probe = b"<a> +A- ~{ \\u0041"
    try:
        name = codecs.lookup(label.replace("windows-", "cp")).name
        extends_ascii = probe.decode(name, "replace") == probe.decode()
    except (LookupError, ValueError):
        return None
    if not extends_ascii or name.startswith(("utf", "iso2022", "charmap")):
        return None
    return _SUPERSETS.get(name, name)


def _looks_like_utf8(sample: bytes, legacy: str) -> bool:
    try:
        text, _ = codecs.utf_8_decode(sample, "strict", len(sample) < _SAMPLE_SIZE)
    except UnicodeDecodeError:
        return False
    # A Chinese or Korean character is quite often a valid two-byte sequence by chance.
    return not legacy.startswith(_MULTIBYTE) or max(text) >= "\u0800"
