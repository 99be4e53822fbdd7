"""How many chunks one edited paragraph makes an index embed again, beside LangChain's splitter.

    apt-get install python-django-doc debian-reference-de
    python benchmarks/chunks.py

Each manual is served on loopback and crawled into a store. Each of 100 seeded edits changes one
paragraph of one page, and is followed by a crawl. Sitecomb's figure is what the feed then adds.
LangChain's is what its `index` adds, given the same page's markdown from its recursive splitter.
Exits with 1 when sitecomb's mean is over 1.5, or a link names an anchor that its page lacks.
"""

import random
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import lxml.html
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter
from loopback import Site, serving

import sitecomb

MANUALS = {
    "python-django-doc": ("/usr/share/doc/python-django-doc/html", "**/*.html"),
    "debian-reference-de": ("/usr/share/debian-reference", "*.de.html"),
}
EDITS = 100
GOAL = 1.5
MAX_CHARS = 2000
SPLITTERS = {
    "LangChain": RecursiveCharacterTextSplitter(chunk_size=MAX_CHARS, chunk_overlap=200),
    "LangChain, no overlap": RecursiveCharacterTextSplitter(chunk_size=MAX_CHARS, chunk_overlap=0),
    "LangChain, markdown, no overlap": RecursiveCharacterTextSplitter.from_language(
        Language.MARKDOWN, chunk_size=MAX_CHARS, chunk_overlap=0
    ),
}


def edited(html: bytes, dice: random.Random) -> bytes:
    """The page with a word replaced, 10 to 60 words added or some cut, in one paragraph."""
    root = lxml.html.fromstring(html)
    paragraphs = [p for p in root.iter("p") if len((p.text or "").split()) >= 8]
    if not paragraphs:
        return html
    paragraph = dice.choice(paragraphs)
    words = paragraph.text.split(" ")
    at = dice.randrange(len(words))
    match dice.choice(["replace", "add", "cut"]):
        case "replace":
            words[at] = "revised"
        case "add":
            words[at:at] = dice.choices(paragraph.text.split(), k=dice.randint(10, 60))
        case "cut":
            del words[at // 2 : at // 2 + len(words) // 2]
    paragraph.text = " ".join(words)
    return lxml.html.tostring(root, encoding="ascii")


def added_by_langchain(splitter: RecursiveCharacterTextSplitter, *versions: str) -> list[str]:
    """The texts that it embeds for the last version of a page."""
    records, store = (
        InMemoryRecordManager(""),
        InMemoryVectorStore(DeterministicFakeEmbedding(size=1)),
    )
    for markdown in versions:
        known = set(store.store)
        documents = splitter.split_documents([Document(markdown, metadata={"source": "page"})])
        index(documents, records, store, cleanup="full", key_encoder="sha256")
    return [record["text"] for key, record in store.store.items() if key not in known]


def check_anchors(site: Site, chunks: list[sitecomb.Chunk]) -> bool:
    names: dict[str, set[str]] = {}
    for url in {chunk.url for chunk in chunks}:
        root = lxml.html.fromstring(site.documents[url.removeprefix(site.url)])
        names[url] = set(root.xpath("//@id | //a/@name"))
    anchored = [chunk for chunk in chunks if chunk.anchor]
    real = sum(chunk.anchor in names[chunk.url] for chunk in anchored)
    print(
        f"  {len(names)} pages, {len(chunks)} chunks of"
        f" {statistics.mean(len(chunk.text) for chunk in chunks):.0f} characters on average;"
        f" {len(anchored)} have an anchor, and {real} of those are in the page"
    )
    return real == len(anchored)


def measure(package: str, site: Site, db: Path) -> bool:
    folder, pattern = MANUALS[package]
    files = sorted(path for path in Path(folder).glob(pattern) if "_modules" not in path.parts)
    if not files:
        sys.exit(f"{package} is not installed")
    site.documents = {f"/{path.relative_to(folder)}": path.read_bytes() for path in files}
    paths = list(site.documents)
    site.list_pages(dict.fromkeys(paths, "2026-01-01"))

    def crawl(**options: object) -> dict[str, str]:
        pages = sitecomb.crawl(site.url, db=db, delay=0, engine="static", **options)
        return {page.url: page.content for page in pages if page.content}

    markdown = crawl()
    print(package)
    has_real_anchors = check_anchors(site, list(sitecomb.chunks(db, consumer="index")))
    dice, embedded = random.Random(0), defaultdict[str, list[list[str]]](list)
    sizes = [len(markdown.get(site.url + path, "")) for path in paths]
    due = Counter[str]()
    while (left := EDITS - len(embedded["sitecomb"])) > 0:
        # As if each paragraph were as likely as any other. A crawl sees at most one edit a page.
        due.update(dice.choices(paths, sizes, k=left - due.total()))
        tonight = list(due)
        due -= Counter(tonight)
        for path in tonight:
            site.documents[path] = edited(site.documents[path], dice)
        before, markdown = markdown, markdown | crawl(include=tonight, revalidate=True)
        added = defaultdict[str, list[str]](list)
        for chunk in sitecomb.chunks(db, consumer="index", max_chars=MAX_CHARS):
            added[chunk.url] += [chunk.text] * (chunk.change == "added")
        for url in (site.url + path for path in tonight):
            if markdown[url] != before[url]:  # Or the edit was outside the main content.
                embedded["sitecomb"].append(added[url])
                for name, splitter in SPLITTERS.items():
                    embedded[name].append(added_by_langchain(splitter, before[url], markdown[url]))
    for name, edits in embedded.items():
        counts = list(map(len, edits))
        characters = sum(len(text) for texts in edits for text in texts) / EDITS
        print(
            f"  {name:32} {statistics.mean(counts):.2f} chunks an edit, {max(counts):2} at most,"
            f" {characters:5.0f} characters"
        )
    return has_real_anchors and statistics.mean(map(len, embedded["sitecomb"])) <= GOAL


if __name__ == "__main__":
    passed = []
    for package in MANUALS:
        with serving() as site, tempfile.TemporaryDirectory() as folder:
            passed.append(measure(package, site, Path(folder, "sitecomb.db")))
    sys.exit(0 if all(passed) else 1)
