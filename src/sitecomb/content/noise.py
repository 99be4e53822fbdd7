"""What differs on each load of a page, and so is no change to it.

Tokens are masked only in the targets of links and images. Figures are masked only in labels, such
as a byline or a footer: the same words in a sentence are the author's.
"""

import functools
import re
from collections.abc import Iterator

from sitecomb.core.urls import without_tracking

_MASK = "\0"

# Links and images.

_TARGET = re.compile(r"\]\(((?:[^ \n()\\]++|\\.)++)\)")
_MAIL_LINK = re.compile(r"(.*/cdn-cgi/l/email-protection#)((?:[\da-f]{2})+)")
_TOKEN = re.compile(
    r"""(?:
        [\w-]*(?:(?<!an)nonce|csrf|xsrf)[\w-]* | authenticity_token | form_?key | formhash | sesskey
        | sectok | __requestverificationtoken | x-(?:amz|goog|oss)-(?!process)[\w-]+
        | hmac | hdnt[sl] | __token__ | _nc_\w+ | itok | auth_key
        | cache[_-]?bust(?:er)? | no_?cache | _
    )=
    | (?!page|next|continuation)(?:[\w-]*token|jwt|sig|signature)=(?!0x)(?=.*\d).{8}
    | (?:cb|rand|rnd|random)=[\da-f.]+$
    | (?:_?t|_?ts|timestamp|v|ver|r|exp|expires?|expiry|expires_at)=(?:1[5-9]|2\d)\d{8}[\d.]*$
    """,
    re.I | re.X,
)
# These accompany a signature: an expiry time, a key's name, and so on.
_SIGNED = re.compile(r"(?:^|&)(?:signature|sig|hmac|md5|_nc_\w+|token)=", re.I)
_PART_OF_SIGNATURE = re.compile(
    r"(?:expires|policy|key-pair-id|\w*access_?(?:key)?id|s[et]|sk\w+|o[eh]|md5)=|e=\d{10}$", re.I
)
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|mp[34]|webm|css|js|pdf|zip)$", re.I)
_FILE_VERSION = re.compile(
    r"(?:v|ver|version|rev|_?t|ts|time|cb|cache|hash)=|[rsh]=[\da-f.]{8,}$|[\da-f.]{6,}$", re.I
)

# Labels. Each pattern is for text in lower case.

_AGO_BEFORE = "vor|il y a|hace|há|ha|acum|před|pred|prije|πριν(?: από)?|منذ|قبل|לפני"
_AGO_AFTER = (
    "ago|fa|geleden|temu|назад|тому|önce|sedan|siden|sitten|atrás|(?:yang )?lalu|trước|पहले|پیش"
    "|ที่แล้ว|ที่ผ่านมา|以?前|전"
)
_FEW = (
    r"\d{1,3}|an?|one|a few|few|eine[mr]|wenigen|une?|quelques|una|un'|uno|unos|uma?|alguns|een"
    "|en|ett?|bir|несколько"
)
_SHORT_UNIT = (
    r"s|m|h|d|w|j|se[ckg]\w{0,6}|min\w{0,6}|moments?|hours?|hrs?|days?|weeks?|wks?|std|stunden?"
    r"|tag(?:en)?|wochen?|heures?|jours?|sema\w{2,4}|horas?|d[ií]as?|or[aeă]|giorn[oi]|settiman[ae]"
    r"|uur|uren|dag\w{0,3}|we+k(?:en)?|tim\w{1,3}|veck\w{1,2}|uker?|uger?|tuntia?|päivää?|godz\w{0,3}"
    r"|dni|dzień|tyg\w{0,5}|hodin\w{0,3}|dny|zile|сек\w{0,4}|мин\w{0,4}|хвилин\w?|час\w{0,2}|годин\w?"
    r"|ч|д[ен]\w{1,2}|недел\w|saniye|dakika|saat|gün|hafta|detik|menit|jam|hari|minggu|giây|phút|giờ"
    r"|ngày|tuần|λεπτ\w|ώρ\w{1,2}|دقيقة|دقائق|ساعة|ساعات|ساعت|دقیقه|يوم|أيام|דקות|שעות|ימים|मिनट|घंटे"
    r"|दिन|นาที|ชั่วโมง|วัน|秒|分[钟鐘]?|小[时時]|時間|天|日|[周週]間?|초|분|시간|일|주"
)
_LONG_UNIT = (
    r"mo|y|months?|years?|yrs?|monat(?:en)?|jahr(?:en)?|mois|ans?|m[eê]s(?:es|e|i)?|a[ñn]os?|ann[oi]"
    r"|maand(?:en)?|jaar|mies\w{0,4}|lata?|rok|месяц\w{0,2}|года?|лет|ay|yıl|bulan|tahun|tháng|năm"
    r"|[个個ヶか]月|年|개월|달|년"
)
_SPAN = (
    rf"(?:(?:about|over|almost|less than|etwa|environ|cerca de) )?"
    rf"(?:(?:{_FEW}) ?(?:{_SHORT_UNIT}|{_LONG_UNIT})\.?(?:,| and)? ?){{1,3}}"
)
_START = r"(?<!\d)(?:(?=\d)|(?<![a-zà-ɏа-я]))"
_END = r"(?![a-zà-ɏа-я])"
_AGE = (
    rf"{_START}(?:(?:{_AGO_BEFORE}) {_SPAN}(?<! )|(?:för |for )?{_SPAN}(?:{_AGO_AFTER})"
    rf"|(?:минуту|час|день|неделю) назад|just now|moments ago|gerade eben|à l'instant|ahora mismo"
    rf"|только что|刚刚|たった今|방금 전){_END}"
)
_LONG_AGE = rf"(?:\d ?|[^\W\d] )(?:{_LONG_UNIT}){_END}(?! a )"
_STAMP = re.compile(
    r"\b(?:posted|updated?|published|edited|modified|asked|answered|replied|commented|submitted"
    r"|reviewed|refreshed|synced|checked|added|uploaded|joined|active|seen|aktualisiert|gepostet"
    r"|veröffentlicht|bearbeitet|publiée?|postée?|modifiée?|mise? à jour|publicad[oa]"
    r"|ac?tualizad[oa]"
    r"|pubblicato|aggiornato|geplaatst|bijgewerkt|opublikowano|dodano|опубликовано|обновлено)\b"
    r"|更新|发布|發布|投稿|작성|수정"
)

_COUNT = r"\d{1,12}(?:[., ']\d{1,3}){0,4} ?(?:[km]\b|тыс\.?|mil\b|[万千萬천만])?"
_VIEWS = (
    r"(?:(?:page|post|total|article) ?)?(?:views|hits|reads)|(?<=\b1 )view|view count|ansichten"
    r"|(?:seiten)?aufrufe?|zugriffe|vues?|vistas|visitas|visualizaciones|lecturas|visualizações"
    r"|acessos|visualizzazioni|visite|letture|weergaven|wyświetle\w{1,3}|odsłon\w?|просмотр\w{0,2}"
    r"|перегляд\w{0,2}|görüntüle\w{2,3}|okunma|visningar|visninger|zobrazení|vizualizări"
    r"|megtekintés|προβολές|dilihat|lượt xem|مشاهد\w{1,2}|بازدید|צפיות"
    r"|(?:次|人)?(?:浏览|瀏覽|阅读|閱讀|点击|观看|觀看)(?:量|数|數|次数|次數)?"
    r"|閲覧数?|回(?:視聴|閲覧|表示)|ビュー|조회수?"
)
_VIEWED = (
    "viewed|read|seen|visited|vue?|lue?|consultée?|vist[oa]|leíd[oa]|lid[oa]|lett[oa]|просмотрено"
)
_COUNTER = (
    rf"{_START}(?:(?:{_VIEWED}):? {_COUNT} ?(?:times?|fois|veces|vezes|volte|раза?)"
    rf"|{_COUNT}[ -]?(?:mal|x|keer|kez|kali)"
    r" (?:gelesen|angesehen|aufgerufen|bekeken|gelezen|okundu|dilihat)"
    rf"|you are visitor (?:number |no\. |#)?{_COUNT}"
    rf"|{_COUNT} (?:people|users|visitors|guests|others) (?:are )?(?:currently )?(?:viewing|online)"
    rf"|(?P<noun>{_COUNT} ?(?:{_VIEWS})(?! ?[:：] ?\d)(?: today| so far)?"
    rf"|(?:(?:{_VIEWS}) ?[:：(]?|(?:visitors|besucher) ?:) ?{_COUNT}(?<! )\)?[次회回]?)){_END}"
)
# What follows a figure that is not a counter: more of a sentence, a currency, or a clock's minutes.
_GOES_ON = re.compile(r" ?(?:(?!(?:by|in|on|von|par|por)\b)[^\W\d]|[€$£%/]|:\d)")
_ABOUT_THE_PAGE = re.compile(
    r"\W*(?:this|dieser?|cette|cet|est[ae]|quest[ao]|d(?:it|eze)) (?:page|article|post|story|entry"
    r"|topic|thread|product|item|seite|artikel|beitrag|p[aá]gina|art[ií]c[uo]lo|artigo)\b"
)
_QUANTITY = re.compile(r"\b(?:up to|over|than|includes?|max\w*|bis zu|jusqu'à|hasta|до) $")
_ROUND = re.compile(r"\d[., ]?000\b")

_SECONDS = r"(?:s|se[ckg]\w*|сек\w*|с|秒|초)"
_DURATION = rf"\d[\d.,]* ?(?:{_SECONDS}|ms|µs|millise\w+|мс|毫秒){_END}"
_MEASURED = rf"(?!\d+ ?{_SECONDS}){_DURATION}"  # "Served in 30 seconds" is an advert.
_RENDERING = (
    r"generated|rendered|generiert|générée?|generad[ao]|gerad[ao]|generata|gegenereerd"
    r"|wygenerowan\w|сгенерирован\w?"
)
_PAGE_WAS_RENDERED = (
    r"(?:page|seite|p[aá]gina|strona|страница)(?: was| wurde| a été)?"
    rf" (?:{_RENDERING}|created|loaded|built|served|processed|cached|took|erstellt|geladen)"
)
_IN = r"[:：]? ?(?:(?:in|en|em|w|за) )?"
_RENDER_TIME = (
    rf"(?:{_PAGE_WAS_RENDERED}|(?:render(?:ing)?|generation|execution|page load) time|ladezeit"
    r"|^\W*load time|время генерации(?: страницы)?|(?:执行|运行|生成|処理)[时時][间間]|耗时)"
    rf"{_IN}{_DURATION}|^\W*(?:{_RENDERING}|served|executed|processed|loaded){_IN}{_MEASURED}"
    rf"|(?<=results )\({_DURATION}\)|seite (?:wurde )?in {_DURATION} (?:generiert|erstellt|geladen)"
)
_CLOCK = (
    rf"(?:^\W*(?:{_RENDERING})|{_PAGE_WAS_RENDERED}|server time|^\W*current time|the time now is"
    r"|^\W*it is currently(?=.{0,20}\d{4})|es ist jetzt|aktuelle zeit)"
    r".{0,40}?\d:\d\d[\d:.]*(?: ?[ap]m)?"
)


def _cues(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


# The patterns are slow to compile and to run, so they are for lines that have one of these words.
_regex = functools.cache(re.compile)
_AGE_CUES = _cues(
    """
    ago just vor eben il instant hace mismo há acum před pred prije πριν منذ قبل לפני fa geleden
    temu назад тому только önce sedan siden sitten atrás lalu trước पहले پیش
    """
)
_COUNTER_CUES = _cues(
    """
    view views pageviews hits reads viewed times visitor visitors online viewing gelesen
    angesehen aufgerufen bekeken gelezen okundu aufruf aufrufe seitenaufrufe zugriffe ansichten
    besucher vue vues fois veces vezes volte vistas visitas visualizaciones lecturas
    visualizações acessos visualizzazioni visite letture weergaven wyświetleń wyświetlenia
    wyświetlenie odsłon odsłony просмотр просмотра просмотров просмотры просмотрено перегляд
    перегляди переглядів görüntüleme görüntülenme okunma visningar visninger zobrazení
    vizualizări megtekintés προβολές dilihat xem مشاهدة مشاهدات بازدید צפיות
    """
)
_TIMING_CUES = _cues(
    """
    generated rendered served executed processed created loaded built cached took time currently
    results ladezeit zeit jetzt generiert erstellt geladen généré générée generado generada
    gerado gerada generata gegenereerd wygenerowano wygenerowana генерации сгенерировано
    сгенерирована
    """
)
_CUES = _AGE_CUES | _COUNTER_CUES | _TIMING_CUES
# For scripts that put no spaces between words.
_CUE_CHARACTERS = re.compile("[前전刚今浏瀏阅閱击观觀閲視示ュ조秒แผ]")
_ONLY_LETTERS = bytes(c if c > 127 or chr(c).isalpha() or c == 10 else 32 for c in range(256))
_DIGIT = re.compile(r"\d")

_MAX_LABEL_LINE = 160
_MAX_LINE_WITHOUT_FIGURE = 60
_MAX_LABEL_WORDS = 8
_MARKUP = re.compile(r"[*_\\\[\]!]|^[\s>#+-]+")
_SEPARATOR = re.compile(r"([|·•・—–]| [-/] |(?<=[a-z]{3}\.) (?!\d))")
_SENTENCE_END = re.compile(r"[.?。][\"'”)]?\s*$")
# Scripts without spaces have about one word in two characters.
_WORD = r"[\u3040-\u9fff]{1,2}|[^\W\d\u3040-\u9fff]{2,}"


@functools.lru_cache(maxsize=8)  # Each digest of a page asks for the same texts.
def without_noise(text: str) -> str:
    """For comparing markdown, a title or a URL. The result is never stored or shown.

    The targets of links are moved to its end.
    """
    if text.startswith(("http://", "https://")) and len(text.split(maxsplit=1)) == 1:
        return _stable_url(text)
    parts = _TARGET.split(text)
    urls = [
        _stable_url(url) if "?" in url or "=" in url or "(" in url or "cdn-cgi" in url else url
        for url in parts[1::2]
    ]
    lines = "]".join(parts[::2]).split("\n")
    for number, cues in _lines_with_cues(lines):
        _mask_line(lines, number, cues)
    return "\n".join(lines) + (f"]({')]('.join(urls)})" if urls else "")


def _stable_url(url: str) -> str:
    if "email-protection#" in url and (mail := _MAIL_LINK.fullmatch(url)):
        key, *encoded = bytes.fromhex(mail[2])
        return mail[1] + bytes(byte ^ key for byte in encoded).hex()
    address, mark, fragment = without_tracking(url.replace("\\", "")).partition("#")
    path, _, query = address.partition("?")
    pairs = [pair for pair in query.split("&") if pair and not _TOKEN.match(pair)]
    if pairs and _SIGNED.search(query):
        pairs = [pair for pair in pairs if not _PART_OF_SIGNATURE.match(pair)]
    if pairs and _FILE.search(path):
        pairs = [pair for pair in pairs if not _FILE_VERSION.match(pair)]
    return f"{path}{'?' * bool(pairs)}{'&'.join(pairs)}{mark}{fragment}"


def _lines_with_cues(lines: list[str]) -> Iterator[tuple[int, frozenset[bytes]]]:
    """The number of each short line outside code that may hold a label, with its cue words."""
    numbers, in_code = [], False
    for number, line in enumerate(lines):
        if 0 < len(line) <= _MAX_LABEL_LINE:
            if "```" in line:
                in_code ^= line.lstrip(" >-").startswith("```")
            elif not in_code and (len(line) <= _MAX_LINE_WITHOUT_FIGURE or _DIGIT.search(line)):
                numbers.append(number)
    text = "\n".join([lines[number] for number in numbers])
    text = text.lower().replace("\xa0", " ").replace("\u202f", " ")
    has_characters = not text.isascii() and _CUE_CHARACTERS.search(text)
    letters = text.encode(errors="replace").translate(_ONLY_LETTERS).split(b"\n")
    for number, words in zip(numbers, map(bytes.split, letters), strict=False):
        if has_characters and _CUE_CHARACTERS.search(lines[number]):
            yield number, _CUES
        elif not _CUES.isdisjoint(words):
            yield number, _CUES.intersection(words)


def _mask_line(lines: list[str], number: int, cues: frozenset[bytes]) -> None:
    text = " ".join(_MARKUP.sub("", lines[number].lower()).split())
    if not _DIGIT.search(text):
        if not _COUNTER_CUES.isdisjoint(cues) and _regex(rf"(?:{_VIEWS}):?").fullmatch(text):
            # The figure is in a block of its own, before or after its label.
            for near in range(max(number - 2, 0), min(number + 3, len(lines))):
                if _regex(_COUNT).fullmatch(lines[near].lower().strip("*-: ")):
                    lines[near] = _MASK
        if not (cues := cues & _AGE_CUES):
            return
    masked = "".join(_mask_phrase(phrase, cues) for phrase in _SEPARATOR.split(text))
    if masked != text:
        lines[number] = masked


def _mask_phrase(phrase: str, cues: frozenset[bytes]) -> str:
    if not _TIMING_CUES.isdisjoint(cues):
        if timing := _regex(_RENDER_TIME).search(phrase):
            # Counts of queries and of memory follow.
            return phrase[: timing.start()] + re.sub(r"\d[\d.,]*", _MASK, phrase[timing.start() :])
        if ":" in phrase:
            phrase = _regex(_CLOCK).sub(_MASK, phrase)
    if not _AGE_CUES.isdisjoint(cues):
        phrase = _regex(_AGE).sub(lambda age: _MASK if _is_timestamp(age) else age[0], phrase)
    if not _COUNTER_CUES.isdisjoint(cues):
        phrase = _regex(_COUNTER).sub(lambda n: _MASK if _is_counter(n) else n[0], phrase)
    return phrase


def _is_timestamp(age: re.Match[str]) -> bool:
    before, after = age.string[: age.start()], age.string[age.end() :]
    others = _word_count(before) + _word_count(after)
    is_label = others <= _MAX_LABEL_WORDS and not _SENTENCE_END.search(age.string)
    if not others:
        return True
    if _GOES_ON.match(after) and _word_count(after) > _MAX_LABEL_WORDS // 2:
        return False
    stamp = _STAMP.search(age.string)
    opens_with_stamp = stamp is not None and (
        _word_count(age.string[: stamp.start()]) <= 1 or bool(_ABOUT_THE_PAGE.match(before))
    )
    if _regex(_LONG_AGE).search(age[0]):  # "Founded 30 years ago" is short too.
        return opens_with_stamp and (is_label or not _word_count(after))
    is_stamped = (
        stamp is not None and 0 <= age.start() - stamp.end() <= 1 and others <= _MAX_LABEL_WORDS
    )
    return is_label or is_stamped or (opens_with_stamp and others <= 2 * _MAX_LABEL_WORDS)


def _is_counter(count: re.Match[str]) -> bool:
    before, after = count.string[: count.start()], count.string[count.end() :]
    others = _word_count(before) + _word_count(after)
    # "10,000 views" is the size of a plan.
    if count["noun"] and (_ROUND.search(count[0]) or _QUANTITY.search(before)):
        return False
    if count["noun"] and _GOES_ON.match(after) and not _STAMP.match(after.lstrip()):
        return False
    if not others or (others <= _MAX_LABEL_WORDS and _ABOUT_THE_PAGE.match(before)):
        return True
    return others <= _MAX_LABEL_WORDS and not _SENTENCE_END.search(count.string)


def _word_count(text: str) -> int:
    return len(_regex(_WORD).findall(text))
