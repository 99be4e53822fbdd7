"""A LlamaIndex reader. It needs `llama-index-core`."""

from collections.abc import Iterator

from llama_index.core.readers.base import BaseReader
from llama_index.core.schema import Document

from sitecomb.api.chunking import chunks
from sitecomb.api.querying import Db
from sitecomb.integrations.metadata import flat_metadata
from sitecomb.options.runs import DEFAULT_DB, ChunkOptions


class SitecombReader(BaseReader):
    """A document for each chunk of the stored pages. Its title and headings are embedded too."""

    def __init__(
        self,
        db: Db = DEFAULT_DB,
        *,
        site: str | None = None,
        max_chars: int = ChunkOptions.max_chars,
    ) -> None:
        self._db, self._site, self._max_chars = db, site, max_chars

    def lazy_load_data(self) -> Iterator[Document]:
        for chunk in chunks(self._db, site=self._site, max_chars=self._max_chars):
            yield Document(
                id_=chunk.id,
                text=chunk.text,
                metadata=flat_metadata(chunk),
                excluded_embed_metadata_keys=["url", "link", "usage"],
                excluded_llm_metadata_keys=["url", "usage"],
            )
