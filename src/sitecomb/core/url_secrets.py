"""Keys in the query of a URL that the user typed, such as `?api_key=`.

A key is replaced by a placeholder where the URL is parsed, and wherever a response repeats it. It
is put back only as a request is sent. So the rest of the program never has it, and a URL stays the
same when its key is rotated.
"""

import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from sitecomb.core.urls import Origin, escape, origin_of

PLACEHOLDER = "REDACTED"

_PARAMETER = re.compile(r"(?<=[?&;])([^=&;#?]+)=((?:[^&;#]|;(?![\w-]+=))+)")
# Names are compared in lower case, without punctuation.
_SIGNATURE = re.compile(r".*(?:signature|hmac)|sig|sign")
_SECRET = re.compile(
    r"(?!page|next|continuation|sync)(?:.*token)"
    r"|.*(?:secret|password|passwd|passcode|credentials?|bypass|jwt|accesskeyid)"
    r"|.*(?:api|access|auth|app|secret|private|client|consumer|subscription|licen[cs]e|security"
    r"|feed|sitemap|preview|share|user|account|developer|rl)key"
    r"|key|auth|authorization|authcode|accesscode|pass|pwd|bearer|hdnts"
)
# These are renewed together with a signature, by S3, Google Cloud, CloudFront and Azure.
_SIGNED = re.compile(r"x(?:amz|goog).*|expires?|exp|policy|keypairid|timestamp|s[et]|sk[et]")
_PLACEHOLDERS = re.compile(rf"(%3[Dd])?({PLACEHOLDER}\d*)".encode())
_URL_START = re.compile(rb"://[^\s\"'<>]*")
_MAX_URL_BYTES = 4096
_MAX_ORIGINS = 100
_MAX_HELD_BYTES = 2**16


def redact(url: str) -> str:
    """The URL with a placeholder for each key."""
    return UrlSecrets().add(url)


def keys_in(url: str) -> list[str]:
    secrets = UrlSecrets()
    secrets.add(url)
    return [secret.value for secret in secrets._secrets.values()]


def masked(typed: str) -> str:
    """Hide a possible password or key in text that is not a valid URL, before quoting it."""
    return re.sub(r"^((?:[A-Za-z]+:/+)?).*@", r"\1", redact(typed), flags=re.DOTALL)


@dataclass
class _Secret:
    """One parameter's value."""

    value: str = field(repr=False)
    origins: set[Origin]
    """Where it may be sent: where it was typed, and where a response that had it pointed."""


class UrlSecrets:
    """The keys of one run."""

    def __init__(self) -> None:
        self.has_spread = False
        """Whether a response has passed a key on to another origin."""
        self._secrets: dict[bytes, _Secret] = {}
        self._echoes: list[tuple[re.Pattern[bytes], bytes]] = []

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def add(self, url: str) -> str:
        """Remember the keys of a typed URL, and give it with placeholders."""
        start, mark, query = url.partition("?")
        query, origin = mark + query, origin_of(url)
        is_signed = any(_SIGNATURE.fullmatch(_plain(m[1])) for m in _PARAMETER.finditer(query))

        def take(parameter: re.Match[str]) -> str:
            name, value = parameter.groups()
            is_secret = bool(_SECRET.fullmatch(_plain(name)) or _SIGNATURE.fullmatch(_plain(name)))
            is_signed_too = is_signed and _SIGNED.fullmatch(_plain(name))
            if value.startswith(PLACEHOLDER) or not (is_secret or is_signed_too):
                return parameter[0]
            placeholder = f"{PLACEHOLDER}{len(self._secrets) + 1 if self._secrets else ''}"
            self._secrets[placeholder.encode()] = _Secret(value, {origin} if origin else set())
            self._echoes.append((_echo_pattern(name, value, is_secret), placeholder.encode()))
            return f"{name}={placeholder}"

        return start + _PARAMETER.sub(take, query)

    def hide(self, text: str) -> str:
        """Text from a server or a browser, with placeholders for the keys."""
        return _as_bytes(self.hide_bytes, text) if self else text

    def hide_bytes(self, data: bytes) -> bytes:
        for pattern, placeholder in self._echoes:
            pieces, end = [], 0
            for echo in pattern.finditer(data):
                self._allow_url_around(data, echo.start(1), self._secrets[placeholder])
                pieces += [data[end : echo.start(1)], placeholder]
                end = echo.end()
            data = b"".join([*pieces, data[end:]])
        return data

    async def hide_in_stream(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """The end of a chunk is held back, as a URL may continue in the next."""
        held = b""
        async for chunk in chunks:
            held += chunk
            if end := max(map(held.rfind, b'\n <>"')) + 1:
                yield self.hide_bytes(held[:end])
                held = held[end:]
            elif len(held) > _MAX_HELD_BYTES:
                held = self.hide_bytes(held)
                yield held[:-_MAX_URL_BYTES]
                held = held[-_MAX_URL_BYTES:]
        yield self.hide_bytes(held)

    def reveal(self, text: str, origin: Origin | None) -> str:
        """Part of a request to `origin`, with the keys that may go there."""
        return _as_bytes(lambda data: self.reveal_bytes(data, origin), text) if self else text

    def reveal_bytes(self, data: bytes, origin: Origin | None) -> bytes:
        def value(found: re.Match[bytes]) -> bytes:
            secret = self._secrets.get(found[2])
            if not (secret and origin and _may_go_to(secret, origin)):
                return found[0]
            # After an encoded "=", it is in a URL that is itself a parameter.
            written = escape(secret.value)
            return found[1] + quote(written, safe="").encode() if found[1] else written.encode()

        return _PLACEHOLDERS.sub(value, data)

    def _allow_url_around(self, data: bytes, position: int, secret: _Secret) -> None:
        start = data.rfind(b"://", max(position - _MAX_URL_BYTES, 0), position)
        if start < 0 or not _URL_START.fullmatch(data, start, position):
            return
        scheme = "https" if data[start - 1 : start] == b"s" else "http"
        origin = origin_of(scheme + data[start:position].decode(errors="replace"))
        if origin and not _may_go_to(secret, origin) and len(secret.origins) < _MAX_ORIGINS:
            secret.origins.add(origin)
            self.has_spread = True


def _may_go_to(secret: _Secret, origin: Origin) -> bool:
    return any(
        o.site == origin.site and origin.scheme in (o.scheme, "https") for o in secret.origins
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unquote(name).lower())


def _echo_pattern(name: str, value: str, is_secret: bool) -> re.Pattern[bytes]:
    """Matches the value, however it is escaped. One that may be a word must follow its name."""
    decoded = unquote(value, errors="surrogateescape")
    spelled = "".join(map(_spellings, decoded))
    is_word = len(decoded) < 8 or decoded.isalpha() or decoded.isdecimal() or _plain(name) == "key"
    is_distinct = is_secret and (len(decoded) >= 16 or not is_word)
    before = "" if is_distinct else rf"(?:[?&;]|%3F|%26|u0026){re.escape(name)}(?:=|%3D)"
    after = "(?![A-Za-z0-9])" if is_distinct else r"(?![\w-]|\.\w)"
    return re.compile(f"{before}({spelled}){after}".encode(errors="surrogateescape"))


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    encoded = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="surrogateescape"))
    as_space = r"|\+|%20" if character in " +" else ""
    return rf"(?:\\?{re.escape(character)}|(?i:{encoded}){as_space})"


def _as_bytes(change: Callable[[bytes], bytes], text: str) -> str:
    return change(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")
