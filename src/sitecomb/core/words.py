"""How text is split into words for search and ranking, in any script.

Where a script has no spaces, finding its words would take a dictionary. Such text is matched by
overlapping n-grams instead, each about as long as a short word. Korean counts as unspaced here,
since it joins particles to its words: a search for 서울 must find 서울에서.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

_HIRAGANA = "\u3041-\u309f"
_NGRAM_SIZES = {
    "\u3005\u3400-\u9fff\U00020000-\U0003134f": 2,  # Han
    "\uac00-\ud7af": 2,  # Hangul
    "\u30a1-\u30fa\u30fc": 4,  # Katakana
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff": 4,  # Thai, Lao, Burmese, Khmer
    _HIRAGANA: 3,
}
_UNSPACED = re.compile("|".join(f"([{script}]+)" for script in _NGRAM_SIZES))
# Hiragana mostly writes particles and endings, the stop words of Japanese.
_ALL_HIRAGANA = re.compile(f"[{_HIRAGANA}]+")
# To `\w`, the vowel signs of Indian scripts are not letters.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
# Soft hyphens, combining accents, and the vowel points of Hebrew and Arabic.
_MARKS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")
_MAX_STEMMED_LENGTH = 48  # Anything longer is a hash or the like, and slow to stem.

_LATIN_LANGUAGES = """ca:catalan cs:czech da:danish de:german eo:esperanto es:spanish et:estonian
    eu:basque fi:finnish fr:french ga:irish hu:hungarian id:indonesian it:italian lt:lithuanian
    nb:norwegian nl:dutch nn:norwegian no:norwegian pl:polish pt:portuguese ro:romanian
    sr:serbian sv:swedish tr:turkish"""
# By a word's script: the usual stemmer, and those of other languages that are written in it.
_STEMMERS = {
    "LATIN": ("english", dict(pair.split(":") for pair in _LATIN_LANGUAGES.split())),
    "CYRILLIC": ("russian", {"sr": "serbian", "uk": "ukrainian"}),
    "ARABIC": ("arabic", {"fa": "persian"}),
    "DEVANAGARI": ("hindi", {"ne": "nepali"}),
    "ARMENIAN": ("armenian", {}),
    "GREEK": ("greek", {}),
    "TAMIL": ("tamil", {}),
}
_STOP_WORDS = {
    "en": """a about an and are as at be by can do does for from how i in is it me my of on or s
        should that the this to was we what when where which who why will with you your""",
    "de": "das dem den der die ein eine für ich im in ist man mit oder und von was wie zu",
    "es": "a como cómo con de del el en es la las los o para por que qué se un una y",
    "fr": "à au comment d de des du en est et je l la le les ou pour que un une",
    "it": "a che come con del di e è i il in la le o per un una",
    "nl": "de een en het hoe ik in is met of op te van voor wat",
    "pt": "a as com como da de do e é em o os ou para que um uma",
    "ru": "а в где для и из или к как на о от по с что это я",
    "ar": "أو إلى على عن في كيف ما من هل هو هي و",
}


def fold(text: str) -> str:
    """Remove case, width, ligatures and vowel points. The functions below take folded text."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())


def strip_accents(word: str) -> str:
    """The result is decomposed, so compare it only with others of this function."""
    return word if word.isascii() else _MARKS.sub("", unicodedata.normalize("NFD", word))


def has_unspaced_script(folded: str) -> bool:
    return _UNSPACED.search(folded) is not None


def spaced_words(folded: str) -> list[str]:
    """The words of the scripts that have spaces."""
    return _WORD.findall(folded if folded.isascii() else _UNSPACED.sub(" ", folded))


def unspaced_runs(folded: str) -> Iterator[tuple[str, int]]:
    """Each stretch of one unspaced script, with the size of its n-grams."""
    for match in () if folded.isascii() else _UNSPACED.finditer(folded):
        pairs = zip(match.groups(), _NGRAM_SIZES.values(), strict=True)
        yield from (pair for pair in pairs if pair[0])


def ngrams(folded: str, *, tails: bool = False) -> Iterator[str]:
    """The n-grams of the unspaced text. A run shorter than its n-grams is given whole.

    `tails` adds the shorter ones at the end of each run, so that an index of the n-grams can find
    any shorter substring as a prefix.
    """
    for run, size in unspaced_runs(folded):
        starts = len(run) if tails else max(1, len(run) - size + 1)
        yield from (run[at : at + size] for at in range(starts))


def count_words(folded: str) -> int:
    """An estimate, where there are no spaces."""
    estimated = sum(-(-len(run) // size) for run, size in unspaced_runs(folded))
    return len(spaced_words(folded)) + estimated


@lru_cache(maxsize=2**16)
def stem(word: str, language: str) -> str:
    """The stem without accents, by the language's stemmer if the word is in its script."""
    import snowballstemmer  # It loads forty languages, and most callers need none.

    usual, others = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0], ("", {}))
    algorithm = others.get(language, usual)
    if len(word) <= _MAX_STEMMED_LENGTH and algorithm in snowballstemmer.algorithms():
        # A stemmer has state, so threads cannot share one.
        word = snowballstemmer.stemmer(algorithm).stemWord(word)
    return strip_accents(word)


def key_terms(query: str, language: str = "") -> tuple[list[str], list[str]]:
    """The words and the n-grams of a query, without stop words unless it has nothing else."""
    query = fold(query)
    words, grams = spaced_words(query), list(ngrams(query))
    languages = ("en", "ru", "ar", language)
    stop_words = {word for code in languages for word in _STOP_WORDS.get(code, "").split()}
    key_words = [word for word in words if word not in stop_words]
    key_grams = [gram for gram in grams if not _ALL_HIRAGANA.fullmatch(gram)]
    return (key_words, key_grams) if key_words or key_grams else (words, grams)


class QueryTerms:
    """The `key_terms` of a query, as stems and n-grams that can be counted in a text."""

    def __init__(self, query: str, language: str = "") -> None:
        self._language = re.split("[-_]", language.lower())[0]
        words, grams = key_terms(query, self._language)
        self._stems = list(dict.fromkeys(stem(word, self._language) for word in words))
        self._ngrams = list(dict.fromkeys(grams))

    def count_in(self, folded: str) -> list[int]:
        """How often each term occurs in the text."""
        stems = Counter(stem(word, self._language) for word in spaced_words(folded))
        return [*map(stems.__getitem__, self._stems), *map(folded.count, self._ngrams)]
