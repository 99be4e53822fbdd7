"""A LangChain document loader. It needs `langchain-core`."""

from collections.abc import Iterator

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from sitecomb.api.chunking import chunks
from sitecomb.api.querying import Db
from sitecomb.integrations.metadata import flat_metadata
from sitecomb.options.runs import DEFAULT_DB, ChunkOptions


class SitecombLoader(BaseLoader):
    """A document for each chunk of the stored pages. Its `source` is the page's URL."""

    def __init__(
        self,
        db: Db = DEFAULT_DB,
        *,
        site: str | None = None,
        max_chars: int = ChunkOptions.max_chars,
    ) -> None:
        self._db, self._site, self._max_chars = db, site, max_chars

    def lazy_load(self) -> Iterator[Document]:
        for chunk in chunks(self._db, site=self._site, max_chars=self._max_chars):
            metadata = {"source": chunk.url, **flat_metadata(chunk)}
            yield Document(chunk.text, id=chunk.id, metadata=metadata)
