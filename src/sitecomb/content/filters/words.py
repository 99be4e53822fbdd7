"""Words, in any script: folded, stemmed, and found even where no spaces part them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from sitecomb.content.html.class_hints import names

# With no dictionary to find their words, these scripts are matched by overlapping pieces, each
# about as long as a short word. Korean has spaces, but joins its particles to its words.
_HIRAGANA = "\u3041-\u309f"
_PIECES = {
    "\u3005\u3400-\u9fff\U00020000-\U0003134f": 2,  # Han
    "\uac00-\ud7af": 2,  # Hangul
    "\u30a1-\u30fa\u30fc": 4,  # Katakana
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff": 4,  # Thai, Lao, Burmese, Khmer
    _HIRAGANA: 3,
}
_UNSPACED = re.compile("|".join(f"([{script}]+)" for script in _PIECES))
_GRAMMAR = re.compile(f"[{_HIRAGANA}]+")
# To `\w`, the vowel signs of Indian scripts are not letters.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
_POINTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")
_LONGEST_WORD = 48

_LATIN_STEMMERS = dict(
    pair.split(":")
    for pair in names(
        """ca:catalan cs:czech da:danish de:german eo:esperanto es:spanish et:estonian eu:basque
        fi:finnish fr:french ga:irish hu:hungarian id:indonesian it:italian lt:lithuanian
        nb:norwegian nl:dutch nn:norwegian no:norwegian pl:polish pt:portuguese ro:romanian
        sr:serbian sv:swedish tr:turkish"""
    )
)
# By a word's script: the usual stemmer, and those of other languages that are written in it.
_STEMMERS = {
    "LATIN": ("english", _LATIN_STEMMERS),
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


class QueryTerms:
    """The terms of a query, less its function words unless it has nothing else."""

    def __init__(self, query: str, language: str = "") -> None:
        self._language = re.split("[-_]", language.lower())[0]
        query = fold(query)
        words, pieces = _words(query), list(_pieces(query))
        idle = names(" ".join(_STOP_WORDS.get(x, "") for x in ("en", "ru", "ar", self._language)))
        telling_words = [word for word in words if word not in idle]
        telling_pieces = [piece for piece in pieces if not _GRAMMAR.fullmatch(piece)]
        if telling_words or telling_pieces:
            words, pieces = telling_words, telling_pieces
        self._stems = list(dict.fromkeys(stem(word, self._language) for word in words))
        self._pieces = list(dict.fromkeys(pieces))

    def count_in(self, folded: str) -> list[int]:
        """How often each term occurs in a text that has been through `fold`."""
        stems = Counter(stem(word, self._language) for word in _words(folded))
        return [*map(stems.__getitem__, self._stems), *map(folded.count, self._pieces)]


def fold(text: str) -> str:
    """Without case, width, ligatures, or the vowel points of Arabic and Hebrew."""
    return _POINTS.sub("", unicodedata.normalize("NFKC", text).casefold())


def length(folded: str) -> int:
    """In words, which are estimated where there are no spaces."""
    return len(_words(folded)) + sum(-(-len(run) // size) for run, size in _runs(folded))


@lru_cache(maxsize=2**16)
def stem(word: str, language: str) -> str:
    """By the stemmer of the language if the word is in its script, and without accents."""
    # It loads forty languages, and `prune` needs none.
    import snowballstemmer

    usual, others = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0], ("", {}))
    algorithm = others.get(language, usual)
    if len(word) <= _LONGEST_WORD and algorithm in snowballstemmer.algorithms():
        # A stemmer has state, so threads cannot share one.
        word = snowballstemmer.stemmer(algorithm).stemWord(word)
    return _POINTS.sub("", unicodedata.normalize("NFD", word))


def _words(folded: str) -> list[str]:
    return _WORD.findall(folded if folded.isascii() else _UNSPACED.sub(" ", folded))


def _runs(folded: str) -> Iterator[tuple[str, int]]:
    """Each stretch of one unspaced script, with the size of its pieces."""
    for match in () if folded.isascii() else _UNSPACED.finditer(folded):
        yield from (pair for pair in zip(match.groups(), _PIECES.values(), strict=True) if pair[0])


def _pieces(folded: str) -> Iterator[str]:
    for run, size in _runs(folded):
        yield from (run[at : at + size] for at in range(max(1, len(run) - size + 1)))
