"""Every searcher splits words by `core.words`, and so finds the same pages."""

from urllib.parse import quote

import pytest

import sitecomb
from sitecomb.core.words import count_words, fold, ngrams, spaced_words
from sitecomb.mcp.ranking import rank_pages, rank_urls
from sitecomb.mcp.sectioned_page import SectionedPage
from sitecomb.store.cache import CacheEntry, PageCache
from tests.support.running import by_path
from tests.support.stores import on_both_databases

# Each query is inside its text, with no space on at least one side.
TEXTS = {
    "서울": "우리는 서울에서 만났습니다.",
    "집": "그는 새집으로 갔습니다.",
    "安装": "请先安装这个程序。",
    "猫": "我有一只小猫",
    "𠮷𠀋": "𠀀𠮷𠀋𠀁",
    "すし": "おいしいおすしです。",
    "ﾒｰﾙ": "フリーメールアドレス",
    "น้ำ": "ฉันดื่มน้ำทุกวัน",
    "ພາສາ": "ຂ້ອຍຮຽນພາສາລາວ",
    "ភាសា": "ខ្ញុំរៀនភាសាខ្មែរ",
    "စကား": "မြန်မာစကားပြော",
}
PAGES = {f"/{number}": text for number, text in enumerate(TEXTS.values())}
EXPECTED = {query: [path] for query, path in zip(TEXTS, PAGES, strict=True)}


def test_text_is_split_into_words_and_ngrams():
    text = fold("ＰＹＴＨＯＮ을 서울에서, snake_case किताबें")
    assert spaced_words(text) == ["python", "snake", "case", "किताबें"]
    assert list(ngrams(text)) == ["을", "서울", "울에", "에서"]
    assert list(ngrams("서울에", tails=True)) == ["서울", "울에", "에"]
    assert count_words(text) == 7


@pytest.mark.parametrize("query", TEXTS)
def test_the_filter_finds_a_word_inside_unspaced_text(query):
    html = "".join(f"<p>{text}" for text in TEXTS.values())
    page = sitecomb.extract(html, main_content=False, content_filter="bm25", query=query)
    assert page.content == TEXTS[query]


@pytest.mark.parametrize("query", TEXTS)
def test_mcp_ranks_passages_and_urls_by_it(query):
    pages = [SectionedPage(f"https://e.com{path}", "", text, []) for path, text in PAGES.items()]
    assert [match.url for match in rank_pages(query, pages, "")] == [
        f"https://e.com{path}" for path in EXPECTED[query]
    ]
    urls = {f"https://e.com/{quote(text)}": [] for text in TEXTS.values()}
    assert rank_urls(query, urls, 1, "") == [f"https://e.com/{quote(TEXTS[query])}"]


def test_mcp_shortlists_the_urls_of_a_large_site_by_it():
    urls = {f"https://e.com/{n}": [] for n in range(5001)} | {"https://e.com/a": ["서울 안내"]}
    assert rank_urls("서울에서", urls, 1, "") == ["https://e.com/a"]


def test_the_mcp_cache_finds_it(tmp_path):
    cache = PageCache(tmp_path, 2**20)
    cache.put(CacheEntry(path, path, b"", "e.com", "", text) for path, text in PAGES.items())
    cache.put([CacheEntry("/mixed", "/mixed", b"", "e.com", "부산에서", "Python을 Cafés किताब")])
    assert {query: cache.matching("e.com", query) for query in TEXTS} == EXPECTED
    for query in ("부산", "python", "cafe", "किताब", "대구 python"):
        assert cache.matching("e.com", query) == ["/mixed"]
    assert cache.matching("e.com", "대구") == cache.matching("e.com", "?") == []


@pytest.mark.slow
@on_both_databases
def test_the_store_finds_it(db, site, nightly):
    site.sitemap([*PAGES, "/mixed"])
    for path, text in (PAGES | {"/mixed": "부산에서 Python을 café kettle"}).items():
        site.page(path, text)
    nightly()

    def found(query):
        return list(by_path(sitecomb.search(query, db)))

    assert {query: found(query) for query in TEXTS} == EXPECTED
    assert "서울에서" in sitecomb.search("서울?", db)[0].snippet
    assert found("서울 부산") == ["/0", "/mixed"]
    # The other words of such a query are still stemmed, and found inside unspaced text.
    assert found("에서 kettles cafe") == found("에서 PYTHON") == ["/mixed"]
    assert found("대구") == []
