"""Bytes to text. The bytes are believed before any label, as labels are so often wrong."""

import codecs
import re
from collections.abc import Iterator

from sitecomb.sitemap.reporting import Reporter

# A byte order mark, or the zeros that pad the first characters where there is none.
_WIDE = re.compile(
    rb"(?P<utf_32_le>\xff\xfe\0\0|[^\0]\0\0\0)|(?P<utf_32_be>\0\0\xfe\xff|\0\0\0[^\0])"
    rb"|(?P<utf_16_le>\xff\xfe|[^\0]\0[^\0]\0)|(?P<utf_16_be>\xfe\xff|\0[^\0]\0[^\0])"
)
_DECLARATION = re.compile(rb"""<\?xml[^<>]*?encoding\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_SAMPLE_SIZE = 256
_SAMPLE = re.compile(rb"[\x80-\xff][^<\r\n]{0,%d}" % (_SAMPLE_SIZE - 1))
_HEAD_SIZE = 1024
_NOT_UTF8 = re.compile("([\udc80-\udcff])")
_REPLACED = re.compile("(\ufffd)")

# What these labels mean on the web, where each stands for a larger character set.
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
    """Passes ASCII through, and settles on an encoding at the first byte that needs one."""

    def __init__(self, charset: str | None, reporter: Reporter) -> None:
        self._charset = charset
        self._reporter = reporter
        self._decoder: codecs.IncrementalDecoder | None = None
        self._head = b""  # The start of the document, where the declaration is.
        self._held = b""
        self._started = False
        self._faults = _NOT_UTF8
        self._fallback = "cp1252"
        self._position = 0

    def assume_utf8(self) -> None:
        """Ignore all labels."""
        self._decoder = self._decoder or codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def feed(self, data: bytes, final: bool = False) -> Iterator[str]:
        if self._decoder is None:
            data, self._held = self._held + data, b""
            if not self._started:
                if len(data) < 4 and not final:
                    self._held = data
                    return
                self._started = True
                self._read_signature(data)
        if self._decoder is None:
            sample = None if data.isascii() else _SAMPLE.search(data)
            plain = data[: sample.start()] if sample else data
            self._head += plain[: _HEAD_SIZE - len(self._head)]
            self._position += len(plain)
            yield plain.decode("ascii")
            if sample is None:
                return
            data = data[sample.start() :]
            if len(data) == len(sample[0]) < _SAMPLE_SIZE and not final:
                self._held = data
                return
            self._settle(sample[0])
        assert self._decoder is not None
        yield from self._mend(self._decoder.decode(data, final))

    def _read_signature(self, data: bytes) -> None:
        if data.startswith(codecs.BOM_UTF8):
            self.assume_utf8()
        elif (wide := _WIDE.match(data)) and wide.lastgroup:
            self._use(wide.lastgroup)

    def _settle(self, sample: bytes) -> None:
        declared = _DECLARATION.search(self._head)
        labelled = _legacy_codec(declared[1].decode() if declared else None)
        legacy = labelled or _legacy_codec(self._charset)
        if legacy and not _looks_like_utf8(sample, legacy):
            self._use(legacy)
            return
        self.assume_utf8()
        if legacy and not legacy.startswith(_MULTIBYTE):
            self._fallback = legacy
        if declared and labelled:
            message = f"the file declares {declared[1].decode()} but is UTF-8"
            self._reporter.repair("wrong-charset", message, self._position)

    def _use(self, codec: str) -> None:
        self._decoder = codecs.getincrementaldecoder(codec)("replace")
        self._faults = _REPLACED

    def _mend(self, text: str) -> Iterator[str]:
        """Yield the text, and report each fault once the text before it has been read."""
        for index, part in enumerate([text] if text.isascii() else self._faults.split(text)):
            if index % 2:
                part = self._stand_in(part)
            self._position += len(part)
            yield part

    def _stand_in(self, fault: str) -> str:
        character = fault.encode(errors="surrogateescape").decode(self._fallback, "replace")
        if fault == "\ufffd" or character == "\ufffd":
            self._reporter.garbled = True
            self._reporter.repair("bad-bytes", "some bytes cannot be decoded", self._position)
            return "\ufffd"
        message = f"a byte that is not UTF-8 was read as {self._fallback}: {character!r}"
        self._reporter.repair("wrong-charset", message, self._position)
        return character


def _legacy_codec(label: str | None) -> str | None:
    """The codec for a label, if it extends ASCII in some other way than UTF-8 does."""
    probe = b"<a> +A- ~{ \\u0041"
    try:
        name = codecs.lookup(re.sub("^windows-?", "cp", (label or "").strip("\"' ").lower())).name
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
