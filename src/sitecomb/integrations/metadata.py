"""What the adapters say of a chunk."""

import json

from sitecomb.core.records import Chunk


def flat_metadata(chunk: Chunk) -> dict[str, str]:
    """Only text, since many vector stores refuse a list or a null."""
    headings = " > ".join(chunk.headings)
    flat = {"url": chunk.url, "link": chunk.link, "title": chunk.title, "headings": headings}
    return flat | {"usage": json.dumps(chunk.usage)} if chunk.usage else flat
