"""What the adapters say of a chunk."""

from sitecomb.core.records import Chunk


def flat_metadata(chunk: Chunk) -> dict[str, str]:
    """Only text, since many vector stores refuse a list or a null."""
    headings = " > ".join(chunk.headings)
    return {"url": chunk.url, "link": chunk.link, "title": chunk.title, "headings": headings}
