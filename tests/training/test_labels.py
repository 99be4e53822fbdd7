import pytest

from training.labels import matched_words
from training.samples import Sample, folds_of, word_f1


@pytest.mark.slow
def test_of_two_copies_the_one_in_context_is_the_main_text():
    texts = ["The wall gave way", "Home", "The wall gave way", "in March, they say.", "$5"]
    matches = matched_words(texts, "The wall gave way in March, they say. Price: $5")
    assert matches == [(0, 4), (0, 1), (4, 4), (4, 4), (1, 1)]


def test_the_score_counts_repeated_words():
    assert word_f1("A a b", "a, b c d e") == pytest.approx(0.5)


@pytest.mark.slow
def test_the_hosts_of_a_domain_share_a_fold():
    hosts = ["docs.a.com", "www.a.com", "b.co.uk", "shop.b.co.uk", "c.co.uk"]
    domains = [Sample("1", f"https://{host}/", "article", b"", "").domain for host in hosts]
    a, same_a, b, same_b, c = folds_of(domains, 3, seed=0)
    assert (a, b) == (same_a, same_b)
    assert {a, b, c} == {0, 1, 2}
