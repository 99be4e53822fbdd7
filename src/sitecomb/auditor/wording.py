"""Small pieces of an audit's messages."""

from sitecomb.core.urls import without_credentials

_LONGEST_QUOTE = 300


def quoted(value: str) -> str:
    """A site's text, less any password, and cut only where even a URL would be too long to read."""
    return repr(clipped(without_credentials(value) if "://" in value else value))


def clipped(text: str, most: int = _LONGEST_QUOTE) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
