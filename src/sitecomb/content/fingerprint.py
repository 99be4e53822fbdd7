"""Digests that say whether a page has changed, and whether it is a copy of another."""

import hashlib
import json
import re
from typing import Any

from sitecomb.content.noise import without_noise

# A copy under another URL resolves its relative links differently, all but their last part.
_LINK_TARGET = re.compile(r"\]\((?:[^()\s#]*/)?(?:[^()\s#/]*(#[^()\s]*)|([^()\s#/]*))\)")


def fingerprint(title: str, markdown: str, metadata: dict[str, Any], data: dict[str, Any]) -> str:
    """A JSON object with a digest for each field in which a difference counts as a change."""
    texts = {
        "content": markdown,
        "title": title,
        "description": metadata.get("description", ""),
        "canonical": metadata.get("canonical", ""),
        "robots": ",".join(sorted(metadata.get("robots", ()))),
    }
    digests = {name: _digest(without_noise(text)).hex() for name, text in texts.items() if text}
    digests |= {f"data.{name}": _digest(ascii(value)).hex() for name, value in sorted(data.items())}
    return json.dumps(digests, separators=(",", ":"))


def identity(title: str, markdown: str, data: dict[str, Any]) -> bytes:
    """The same for copies of one page. Empty for a page with no content, which copies nothing."""
    text = _LINK_TARGET.sub(lambda link: f"]({link[1] or link[2]})", without_noise(markdown))
    return _digest(f"{title}\0{text}\0{sorted(data.items())!a}") if text.strip() else b""


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:12]
