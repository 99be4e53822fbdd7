"""The signs that a 200 response is a substitute for a page: a notice, a wall or "not found"."""

import enum
import hashlib
import re
import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote

from sitecomb.content.document import Document
from sitecomb.content.noise import without_noise
from sitecomb.core.urls import origin_of, path_of, split

_COMPARED_CHARACTERS = 3000
_SHORT_WORDS = 150  # A notice or a sign-in form has fewer.
_FEW_WORDS = 6
_MIN_SUBSTANTIAL_WORDS = 40  # With fewer, a page may be little but a price or a status.
_MIN_TELLING_WORDS = 12  # Real pages often share fewer.
_KEPT_SHARE = 0.5
_SMALL_EDIT = 0.1
_SIMILAR_SHARE = 0.7

# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
_TIME_OR_ID = re.compile(r"\d[\d:./T-]{4,}|[\da-f-]{12,}")


class Wording(enum.Enum):
    """What a short page seems to say. It is only ever one sign among others."""

    NOT_FOUND = (
        r"\b404\b|not (?:be )?found|n.t (?:be found|find|exist)|not (?:find|exist)|no such page"
        r"|no longer (?:available|exists)|nothing (?:was )?found|nicht (?:gefunden|mehr verfügbar)"
        r"|existiert nicht|introuvable|non trouv|n.existe (?:pas|plus)|no (?:se )?encontr|no existe"
        r"|non (?:è stata )?trovat|não (?:foi )?encontrad|niet gevonden|nie znaleziono"
        r"|hittades inte|bulunamadı|не найден|не существует|не знайден"
        r"|見つかりません|不存在|未找到|找不到|찾을 수 없"
    )
    NOTICE = (
        r"maintenance|be (?:right )?back|try again|are busy"
        r"|(?:service|server|site|page) (?:is )?(?:\w+ )?unavailable"
        r"|too many requests|went wrong|error (?:has )?occurred|(?:server|database) error"
        r"|error establishing|domain (?:is for sale|has expired|is parked)"
        r"|account (?:has been )?suspended|wartung"
        r"|später (?:erneut|noch)|réessaye|indisponible|mantenimiento|manutenzione|manutenção"
        r"|onderhoud|przerwa techniczna|технически[ех] работ|временно недоступ"
        r"|メンテナンス|维护|維護|점검"
    )
    WALL = (
        r"\b(?:sign|log)[ -]?in\b|members only|session (?:has )?expired|access denied|subscribe to"
        r"|consent|(?:use|accept(?: all)?) cookies|before you continue|anmelden|einloggen|zustimm"
        r"|einwilligung|connectez-vous|se connecter|inici[ae]r? sesión|\baccedi\b|iniciar sessão"
        r"|inloggen|zaloguj|giriş yap|войд?[ти]|авториз|ログイン|登录|登入|로그인"
    )


_WORDINGS = {wording: re.compile(wording.value) for wording in Wording}


@dataclass(frozen=True)
class PageText:
    """A page's main text, in the forms in which it is compared with other pages."""

    title: str
    words: list[str]
    """Of its start, without the page's own URL, times and ids."""
    exact: str
    """A hash of those words."""
    named: set[str]
    """The words of the page's title and URL."""
    wording: Wording | None

    @classmethod
    def from_document(cls, url: str, document: Document) -> Self:
        title, text = document.title.lower(), document.main_text[:_COMPARED_CHARACTERS].lower()
        text = _LINK_TARGET.sub("", text)
        # Error pages often quote the URL. A page that is little more than its URL keeps it.
        words = _steady_words(_without_url(text, url))
        words = words if len(words) >= _FEW_WORDS else _steady_words(text)
        named = set(_WORD.findall(f"{title} {unquote(path_of(url)).lower()}"))
        said = _TIME_OR_ID.sub("", text) if len(words) < _SHORT_WORDS else ""
        wording = _wording_of(f"{title}\n{said}")
        title = _TIME_OR_ID.sub("", _without_url(title, url))
        return cls(title, words, _hash(words), named, wording)

    @cached_property
    def own_words(self) -> list[str]:
        """Without numbers, and without the words of the page's title and URL."""
        return [word for word in self.words if word.isalpha() and word not in self.named]

    @property
    def loose(self) -> str:
        return _hash(self.own_words)

    @property
    def is_short(self) -> bool:
        return len(self.words) < _SHORT_WORDS

    @property
    def is_substantial(self) -> bool:
        return len(self.words) >= _MIN_SUBSTANTIAL_WORDS

    def words_not_in(self, other: "PageText") -> list[str]:
        known, words = _shingles(other.words), self.words
        starts = {start for start in range(len(words)) if tuple(words[start : start + 3]) in known}
        return [word for at, word in enumerate(words) if starts.isdisjoint(range(at - 2, at + 1))]

    def is_like(self, other: "PageText") -> bool:
        """A "not found" page may suggest other pages on each load, but keeps its title."""
        ours, theirs = _shingles(self.words), _shingles(other.words)
        is_similar = len(ours & theirs) >= _SIMILAR_SHARE * len(ours | theirs)
        return (self.exact == other.exact and bool(self.words)) or (
            self.title == other.title and is_similar
        )


class Trait(NamedTuple):
    """Something that a replaced page may now have in common with others."""

    key: str
    before: str
    """What the page had instead. Pages that had the same were merely edited alike."""
    needs_signs: bool = True
    """Whether real pages may come to share it too."""


@dataclass(frozen=True)
class Evidence:
    """What a fetched page shows by itself. `SubstituteDetector` adds what other pages show."""

    text: PageText
    wording: Wording | None
    """Not that of a page which has always been about errors, say, or whose URL says so."""
    has_sign_in_form: bool
    old: PageText | None = None
    """The stored text, which this one has replaced."""
    has_collapsed: bool = False
    has_lost_template: bool = False
    has_lost_links: bool = False
    """Some, and not the whole template. Only for a start page is that a sign."""

    @classmethod
    def from_new_page(cls, url: str, new: Document) -> Self:
        text = PageText.from_document(url, new)
        subject = _wording_of(" ".join(_WORD.findall(unquote(path_of(url)).lower())))
        return cls(
            text,
            wording=None if text.wording == subject else text.wording,
            has_sign_in_form=new.has_password_field and text.is_short and subject != Wording.WALL,
        )

    @classmethod
    def from_replacement(cls, url: str, new: Document, old: Document) -> Self:
        text, old_text = PageText.from_document(url, new), PageText.from_document(url, old)
        has_shrunk = len(new.main_text) < _KEPT_SHARE * len(old.main_text)
        kept = set(old.links).intersection(new.links)
        return cls(
            text,
            wording=None if text.wording == old_text.wording else text.wording,
            # Some templates have a sign-in form on every page.
            has_sign_in_form=text.is_short and new.has_password_field > old.has_password_field,
            old=old_text,
            has_collapsed=has_shrunk and old_text.is_substantial,
            has_lost_template=bool(old.links) and not kept,
            has_lost_links=0 < len(kept) < len(old.links),
        )

    @property
    def is_wall(self) -> bool:
        return self.wording == Wording.WALL or (self.has_sign_in_form and not self.wording)

    @property
    def signs(self) -> int:
        old, text = self.old, self.text
        is_emptied = old and old.own_words and not text.own_words
        # A real page that shrinks keeps its title.
        has_lost_title = old and self.has_collapsed and old.title != text.title
        signs = (
            self.wording,
            self.has_sign_in_form,
            self.has_collapsed,
            self.has_lost_template,
            has_lost_title,
            is_emptied,
        )
        return sum(map(bool, signs))

    @cached_property
    def traits(self) -> list[Trait]:
        """A substitute may vary with the page or the load, so its whole text is only the first."""
        old, text = self.old, self.text
        if old is None:
            return []
        traits = [
            Trait(text.exact, old.exact, needs_signs=False),
            Trait(_hash(["loose", text.loose]), old.exact),
        ]
        if len(text.own_words) >= _MIN_TELLING_WORDS and old.is_substantial:
            traits.append(Trait(_hash(["long", text.loose]), old.loose, needs_signs=False))
        if text.is_short and text.title != old.title:
            traits.append(Trait(_hash(["title", text.title]), old.exact))
        # A paywall leaves the start of each page, and adds the same words to all.
        added = text.words_not_in(old)
        if len(added) >= (1 if self.wording else _FEW_WORDS):
            traits.append(Trait(_hash(["added", *added]), old.exact))
        return traits


def is_replaced(old: str, new: str) -> bool:
    """Whether most of a text is gone, which an edit seldom does and a substitute always does."""
    old, new = _LINK_TARGET.sub("", old), _LINK_TARGET.sub("", new)
    lines = set(old.splitlines())
    lost_lines = lines.difference(new.splitlines())
    if sum(map(len, lost_lines)) < _SMALL_EDIT * sum(map(len, lines)):
        return False  # As most edits are, which spares them the comparison of words.
    before, after = (_shingles(_WORD.findall(text)) for text in (old, new))
    return len(before & after) < _KEPT_SHARE * len(before)


def top_folder(url: str) -> str:
    """A shop and a blog on one host may each have a "not found" page of their own."""
    top, slash, rest = path_of(url)[1:].partition("/")
    return f"{origin_of(url)}/{top}/" if slash and rest else f"{origin_of(url)}/"


def missing_url_in(folder: str) -> str:
    """A URL that cannot exist, to see what the site answers for one."""
    return f"{folder}no-such-page-{secrets.token_hex(4)}"


def _steady_words(text: str) -> list[str]:
    return _WORD.findall(_TIME_OR_ID.sub("", without_noise(text)))


def _wording_of(text: str) -> Wording | None:
    return next((kind for kind, pattern in _WORDINGS.items() if pattern.search(text)), None)


def _without_url(text: str, url: str) -> str:
    target = split(url)[1].lower()
    for form in (target, unquote(target), target.partition("?")[0]) if len(target) > 1 else ():
        text = text.replace(form, " ") if len(form) > 1 else text
    return text


def _shingles(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}


def _hash(words: list[str]) -> str:
    return hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=8).hexdigest()
