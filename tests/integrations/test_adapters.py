import pytest

import sitecomb

pytestmark = pytest.mark.slow


@pytest.fixture
def publish(site, nightly):
    def publish(**sections):
        body = "".join(f"<h2 id={name}>{name}</h2><p>{text}" for name, text in sections.items())
        site.sitemap(["/tea"])
        site.serve("/tea", f"<title>Teas</title><h1>Tea</h1>{body}")
        nightly()

    return publish


def test_langchain_indexes_only_what_changed(site, publish):
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.indexing import InMemoryRecordManager, index
    from langchain_core.vectorstores import InMemoryVectorStore

    from sitecomb.integrations.langchain import SitecombLoader

    records = InMemoryRecordManager("teas")
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=8))
    loader = SitecombLoader(site=site.url)
    publish(green="Steamed.", black="Dried.", white="Picked.")
    assert [document.id for document in loader.load()] == [c.id for c in sitecomb.chunks()]
    index(loader, records, store, cleanup="full", key_encoder="sha256")

    publish(green="Steamed.", black="Oxidised.")
    done = index(loader, records, store, cleanup="full", key_encoder="sha256")

    assert (done["num_added"], done["num_skipped"], done["num_deleted"]) == (1, 1, 2)
    assert store.similarity_search("## black\n\nOxidised.")[0].metadata == {
        "source": f"{site.url}/tea",
        "url": f"{site.url}/tea",
        "link": f"{site.url}/tea#black",
        "title": "Teas",
        "headings": "Tea > black",
    }


def test_llama_index_embeds_only_what_changed(site, publish):
    from llama_index.core import MockEmbedding
    from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
    from llama_index.core.node_parser import TokenTextSplitter
    from llama_index.core.storage.docstore import SimpleDocumentStore
    from llama_index.core.vector_stores import SimpleVectorStore

    from sitecomb.integrations.llama_index import SitecombReader

    store = SimpleVectorStore()
    pipeline = IngestionPipeline(
        transformations=[TokenTextSplitter(tokenizer=str.split), MockEmbedding(embed_dim=8)],
        docstore=SimpleDocumentStore(),
        vector_store=store,
        docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
    )
    publish(green="Steamed.", black="Dried.", white="Picked.")
    assert len(pipeline.run(documents=SitecombReader().load_data())) == 3

    publish(green="Steamed.", black="Oxidised.")
    (node,) = pipeline.run(documents=SitecombReader().load_data())

    assert node.metadata["link"] == f"{site.url}/tea#black"
    assert (
        node.get_content("embed") == "title: Teas\nheadings: Tea > black\n\n## black\n\nOxidised."
    )
    held = store.data.text_id_to_ref_doc_id.values()
    assert sorted(held) == sorted(chunk.id for chunk in sitecomb.chunks())
