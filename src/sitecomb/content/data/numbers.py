"""Numbers as shops write them: $1,299.00, 1.299,00 €, CHF 1'299.-, ₹1,29,900."""

import re
import unicodedata

from sitecomb.content.html.class_hints import names

_MAX_DIGITS = 15
"""A double, and so a spreadsheet, holds no more."""
NUMBER = re.compile(r"(?:(?<![\w.,])[.,])?\d++(?:[.,']\d++| \d{3}(?!\d))*+")
_PLAIN = re.compile(r"(\d*)(?:[.,](\d+))?")
# Groups of two are India's lakhs and crores.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_MARKS = str.maketrans("’٫٬−", "'.'-")
_MULTIPLIER = re.compile(
    r"[kKMB]\b| ?(?:[mb]illion|Mio|Mrd|mln|bn|lakh|crore|тыс|млн|[千万萬億亿만])"
)
_SCALE_OR_PERCENT = re.compile(r"\bout of \d+|(?<![\d.,])\d[\d.,]*+ ?%")
_MINUS = re.compile(r"-[$£€¥₹]?|[$£€¥₹]-")
CURRENCY = (
    r"(?:(?<![^\W\d])[A-Z]{1,2})?[$£¥฿\u20a0-\u20bf円元원]|(?<![^\W\d])(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY"
    r"|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|BRL|MXN|ZAR|AED|SAR|SGD|HKD|[Ee]uros?|zł|Kč|Ft|lei|TL"
    r"|RM|(?:[Kk]r|Fr|Rs|Rp|руб|грн|лв)\.?)(?![^\W\d])"
)
_CURRENCY = re.compile(CURRENCY)
_POINT_CURRENCY = re.compile(r"(?:[$£¥₹₩]|USD|GBP) ?\d|\d ?[円元원]")

_POINT_LANGUAGES = names("en he hi ja ko ms th tl zh")
_POINT_REGIONS = names("ch do gt hn li mx ni pa pe pr sv us")
_COMMA_LANGUAGES = names(
    "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr uk vi"
)


def decimal_mark(language: str) -> str:
    """The mark that a language puts before a fraction; empty when that is not known."""
    code, *rest = re.split("[-_]", language.lower())
    if code in _POINT_LANGUAGES or _POINT_REGIONS.intersection(rest):
        return "."
    return "," if code in _COMMA_LANGUAGES else ""


def plain(text: str) -> str:
    """With one form of each digit, space and mark."""
    return unicodedata.normalize("NFKC", text).translate(_MARKS)


def read_number(text: str, mark: str) -> float | None:
    """The one number in a text. None if it has several, or none, or could be read in two ways.

    `mark` is the decimal mark to expect, which matters only to the likes of 1,299 and 1.299.
    """
    text = " ".join(plain(text).split())
    if NUMBER.search(bare := _SCALE_OR_PERCENT.sub("", text)):
        text = bare  # 4.5 out of 5; 19,99 € with 19% tax.
    matches = list(NUMBER.finditer(text))
    if len({match[0] for match in matches}) != 1 or _MULTIPLIER.match(text, matches[0].end()):
        return None
    digits = _normalized(matches[0][0], text, mark)
    if digits is None or len(digits.partition(".")[0]) > _MAX_DIGITS:
        return None
    return -float(digits) if _MINUS.fullmatch(text, 0, matches[0].start()) else float(digits)


def _normalized(written: str, text: str, mark: str) -> str | None:
    """The number as Python writes it."""
    if ambiguous := _AMBIGUOUS.fullmatch(written):
        if mark not in ("", ambiguous[1]) or (ambiguous[1] == "," and _POINT_CURRENCY.search(text)):
            return written.replace(ambiguous[1], "")
        # Money seldom has three decimals: the shop may not follow the language of its page.
        return written.replace(",", ".") if mark and not _CURRENCY.search(text) else None
    if _PLAIN.fullmatch(written):
        return written.replace(",", ".")
    if grouped := _GROUPED.fullmatch(written):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    return None
