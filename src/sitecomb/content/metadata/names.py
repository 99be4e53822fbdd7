"""People's names in a byline, in many languages."""

import re

from sitecomb.content.html import class_hints
from sitecomb.content.metadata.dates import is_calendar_word
from sitecomb.content.metadata.lines import EDGE
from sitecomb.content.metadata.stated import key_of

_WRITTEN = (
    r"(?:(?:this )?(?:article|post) (?:was )?)?(?:written|posted|published|authored|reported)"
    r"|submitted|started|story|words|text|article|post|blog|geschrieben|veröffentlicht|verfasst"
    r"|erstellt|gepostet|publiziert|écrit|publié|rédigé|posté|escrito|publicado|scritto|pubblicato"
    r"|geschreven|geplaatst|skrevet|skriven|ditulis|napisan[ey]"
    r"|(?:eine? )?\w*(?:beitrag|artikel|kommentar|bericht|analyse|kolumne|interview)"
)
_BY = rf"(?:(?:{_WRITTEN})[ \t])?(?:by|von|par|por|di|door|av|af|przez|oleh)"
_ROLE = (
    r"author(?:s|\(s\))?|autor(?:in|en|a|es|e|[:*]in|ius|ka)?|auteure?s?|verfasser(?:in)?|yazar"
    r"|penulis|szerző|автор(?:ы|ка|\(ы\)| статьи| материала)?"
    r"|作者|记者|記者|撰文|撰稿|著者|筆者|執筆|작성자|الكاتب|بقلم|كتبت?|מאת|लेखक"
)
# These are a label only before a colon.
_VAGUE_ROLE = r"text[eo]?|teksti?|текст|contributors?|文|글|إعداد|تقرير"
_LABEL = re.compile(
    r"(?:^|[\t|·•/—–,（] ?|(?<=\d)\.? |(?<=\d [ap]m) |(?<=uhr) )"
    rf"(?:{_BY}[ \t:]|(?:{_ROLE}|{_VAGUE_ROLE})\s?[:：/／]|(?:{_ROLE})\t"
    r"|(?:بقلم|كتبت?|מאת|\w{0,4}记者) )[ \t:@-]*",
    re.I,
)
_BARE_LABEL = re.compile(
    rf"(?:{_BY}|{_ROLE}|about the author|über den autor|via)\s?[:：]?|(?:{_VAGUE_ROLE})\s?[:：]",
    re.I,
)
_KOREAN_REPORTER = re.compile(r"(?<![가-힣])([가-힣]{2,4})\s(?:\w\w)?(?:기자|특파원)(?![가-힣])")
_OTHER_ROLE = re.compile(
    r"(?:review|edit|check|photo|foto|image|bild|illustr|sponsor|power|translat|present)\w*\W*$",
    re.I,
)
_PROSE_WORD = re.compile(r"\b[a-zß-ÿа-я]{3,}")
_CONJUNCTION = "and|und|et|y|e|en|och|og|ja|и|ve"
_AND = re.compile(rf"\s*(?:[;,，、&]|(?<!\S)(?:{_CONJUNCTION})\s)\s*")
_AND_AT_EDGE = re.compile(rf"\t?(,|&|\b(?:{_CONJUNCTION})\b)[\t ]")
_END = re.compile(
    r"\s*(?:[|·•(\[/（）)]|[-–—] | [-–—]|(?<!\w)\d|(?<=\w{3})\.(?: |$)|기자|특파원| \S+："
    r"|(?<= )(?:on|am|le|el|in|at|with|for|für|vom|(?i:updated|published|posted|last))\b)"
)
_PARTICLES = class_hints.names("von van de der den del della di da dos du la le al el bin ben zu")
_PLACEHOLDER = re.compile(
    r"https?:|www\.|^[/@]|^\d+$|\S@\S+\.|[{}<>]|\w\.\w+\.author|"
    r"^(?:no )?(?:author|autor|unknown|anonymous|null|undefined|none|n/a)$",
    re.I,
)
_NOT_A_NAME = re.compile(
    r"[@=?!:]|\b(?:authors?|autor(?:in|en)?|follow|share|more|view|read|profile|posts?|comments?"
    r"|about|all|our|your|login|subscribe|twitter|facebook|linkedin|instagram|e-?mail|website"
    r"|folgen|teilen|abonnieren|suivre|partager|seguir|segui|compartir|volgen|подписаться)\b",
    re.I,
)
JOB = re.compile(
    r"\b(?:(?:editor|writer|reporter|correspondent|contributor)s?|manager|director|founder|ceo|head"
    r"|senior|chief|specialist|analyst|engineer|ph\.?d|m\.?d|mba|rdn?|redakteur\w*|korrespondent\w*"
    r"|корреспондент|редактор|обозреватель|журналист)\b",
    re.I,
)


def is_label(line: str) -> bool:
    """Whether the line only says that a name follows."""
    return bool(_BARE_LABEL.fullmatch(line))


def stated_names(value: str) -> list[str]:
    """The names in a property. It is trusted to hold some, in whatever form."""
    if label := _LABEL.match(value):
        value = value[label.end() :]
    if len(value) > 200 or not key_of(value) or _PLACEHOLDER.search(value):
        return []
    if reporter := _KOREAN_REPORTER.fullmatch(value):
        return [reporter[1]]
    # `Ann Lee and Bo Wu, Senior Writers` names two, but `Marks and Spencer` or `Lee, Ann` one.
    names = leading_names(value)
    is_list = names and " " in names[0] and _AND.match(value, len(names[0]))
    return names if is_list and ("," in value or len(names) > 1) else [value]


def labelled_names(line: str) -> list[str]:
    """The names that a line says wrote the page."""
    label = _LABEL.search(line)
    if label is None:
        return _KOREAN_REPORTER.findall(line) if len(line) < 60 else []
    lead = line[: label.start() + 1]
    if _OTHER_ROLE.search(lead) or len(_PROSE_WORD.findall(lead)) > 3:
        return []
    names = leading_names(line[label.end() :])
    # A user's name may be in lower case, but so is the start of `By submitting this form`.
    is_set_apart = label[0].rstrip(" @")[-1] in f"{EDGE}:："
    return names if names and (is_set_apart or not names[0][0].islower()) else []


def leading_names(text: str) -> list[str]:
    """The names that a text starts with."""
    text = _AND_AT_EDGE.sub(r" \1 ", text).partition(EDGE)[0]
    if end := _END.search(text):
        text = text[: end.start()]
    names: list[str] = []
    for part in filter(None, _AND.split(text.strip(" ,"))):
        if not _is_name(part) or (names and " " not in part and " " in names[0]):
            break
        names.append(part)
    return [] if end and len(names) == 1 and is_calendar_word(names[0]) else names


def _is_name(text: str) -> bool:
    words = text.split()
    if not 1 < len(text) <= 50 or len(words) > 5 or not key_of(text):
        return False
    if _PLACEHOLDER.search(text) or _NOT_A_NAME.search(text) or JOB.search(text):
        return False
    return len(words) == 1 or all(not word[0].islower() or word in _PARTICLES for word in words)
