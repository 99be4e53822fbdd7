"""The sums of money in a line of text, and which of them is the price."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from sitecomb.content.data.numbers import CURRENCY, NUMBER, plain, read_number

EDGE, CENTS_EDGE, LEFT_OUT = "\t", "\v", "|"
"""Marks in a line: an element's start or end, that of a raised or named fraction, a skipped one."""


class Standing(IntEnum):
    """How far a sum is from being what the buyer pays, by the words or the markup around it."""

    CURRENT = 0
    PLAIN = 1
    SECONDARY = 2
    """The price only if there is no other, as a "regular" price or one for a month is."""
    NEVER = 3


class Amount(NamedTuple):
    """A sum of money. `value` is None if it can be read in two ways."""

    value: float | None
    standing: Standing


_DELIVERY = (
    r"(?:shipping|delivery|postage|p&p|s&h|versand|lieferung|porto|livraison|frais de port|env[ií]o"
    r"|spedizione|verzend|bezorg|frete|frakt|dostawa|wysyłka|доставка|送料|运费|배송비)"
    r"(?:kosten|ing| ?(?:fee|cost|charge|rate)s?)?"
)
_INSTALMENTS = (
    r"(?:payments?|instal+ments?|(?:monats)?raten|fois|mensualités|cuotas|plazos|meses|rate"
    r"|parcelas|termijnen|rat[ay]?)"
)
_FORMER = (
    r"was|rrp|msrp|srp|list(?: price)?|compare(?: at)?(?: price)?|originally|previously|instead of"
    r"|(?:old|previous|original) price|uvp|u\.v\.p|statt|vorher|bisher|alter preis|au lieu de|avant"
    r"|ancien prix|prix (?:conseillé|barré|initial)|antes|precio anterior|invece di|anziché"
    r"|prezzo (?:di listino|consigliato)|adviesprijs|было|старая цена|原价|定価|参考価格|정가"
)
_SAVING = (
    r"save(?: up to)?|savings?|sparen|ersparnis|économi[sez]+|ahorr[ao]s?|risparmi[ao]?|скидка"
)
_FREE = r"(?<!free )(?<!loser )(?<!lose )(?<!gratis )(?<!incl\. )(?<!inkl\. )(?<!zzgl\. )"
_NEVER_BEFORE = re.compile(
    rf"(?:\b(?:{_FORMER}|{_SAVING}|{_FREE}{_DELIVERY}|deposit|pfand|plus|zzgl)"
    rf"|{_DELIVERY}[^|]{{0,25}}\b(?:from|over|above|ab|dès|desde|vanaf|oltre|от)"
    rf"|\b{_INSTALMENTS}(?: [\w-]+){{0,2}} (?:of|[aà]|von|zu|de|da|di|van|po)"
    r"|\d ?[x×](?: de| sem juros de)?|(?<!\w)\+)[ .:]*$",
    re.I,
)
_NEVER_AFTER = re.compile(
    rf" ?(?:(?:for |de |di |für )?(?:{_DELIVERY}|off|rrp|msrp|uvp|rabatt|gespart|pfand)"
    r" ?(?:$|[^\w :])|(?:(?:/ ?|per |a )mo(?:nth)?\b[.*]? ?)?"
    r"(?:(?:with |at )?(?:affirm|klarna|afterpay|clearpay|financ|sem juros|[\d.]+% apr)"
    rf"|(?:for |[x×] ?)\d+ (?:mo(?:nths)?\b|{_INSTALMENTS})))",
    re.I,
)
_SECONDARY_BEFORE = re.compile(
    r"\b(?:(?:reg(?:ular)?|retail|normal(?:er)?|regulärer|members?'?|unit|grund|stück)"
    r"(?: ?pr(?:ice|eis))?|(?:prix|precio|prezzo) (?:habituel|habitual|normal|regular)e?)[ .:]*$",
    re.I,
)
_SECONDARY_AFTER = re.compile(
    r"[ *]*(?:/ ?(?:[^\W\d]|\d+ ?[a-z])|(?:per|pro|je|par) |a month)", re.I
)
_CURRENT_BEFORE = re.compile(
    r"\b(?:now|jetzt|por|voor|nu|ahora|ora|maintenant|сейчас|现价"
    r"|(?:sale|special|current|our|your|offer) price(?: is)?)(?: only| nur)?[ :]*$",
    re.I,
)

_WHOLE = r"(?<![\d.,])(?P<whole>\d{1,3}(?:[.,' ]\d{3})+|\d+)"
_ENDS = rf"(?= ?(?:{CURRENCY})|\s*(?:$|[|/*(]|(?:{CURRENCY})|each\b|ea\b|per\b))"
_SPLIT_CENTS = (
    re.compile(rf"{_WHOLE}\s*[.,]?\s*{CENTS_EDGE}\s*[.,]?\s*(?P<cents>\d\d)(?!\d| ?%)"),
    re.compile(rf"{_WHOLE}(?:\s*{EDGE}\s*[.,]\s*|[.,]\s*{EDGE}\s*)(?P<cents>\d\d)(?!\d)"),
    re.compile(rf"{_WHOLE}{EDGE}+(?P<cents>\d\d){_ENDS}"),
    # 19€99, and 12 zł 99 gr.
    re.compile(rf"{_WHOLE}\s*(?P<sign>€)(?:{EDGE}*|\s*{CENTS_EDGE}\s*)(?P<cents>\d\d){_ENDS}"),
    re.compile(rf"{_WHOLE}\s*(?P<sign>{CURRENCY})\s*(?P<cents>\d\d)\s*(?:gr|коп|øre|öre|cents?)\b"),
)
_INNER_EDGES = re.compile(rf"(?<=\d){EDGE}*([.,]){EDGE}*(?=\d)")
_TOUCHING_DIGITS = re.compile(rf"(?<=\d){EDGE}+(?=\d)")
_GAP = re.compile(r"\s+")
_SIGN_BEFORE = re.compile(rf"(?:{CURRENCY}) ?$")
_SIGN_AFTER = re.compile(rf"(?:[.,][-–—]+)? ?(?:{CURRENCY})")
_CENT_SIGN = re.compile(r" ?(?:¢|(?i:cent(?:ime|imo|avo)?s?|pence|øre|öre|коп|grosz[ey])\b)")
_CENT_LETTERS = re.compile(r"(?:[cp]| ?[cC]t)\b")
_PERCENT = re.compile(" ?%")
_BARE_NUMBER = re.compile(rf"( ?)\d[\d.,]*+(?! ?(?:%|(?:{CURRENCY})(?!\d)))")
_RANGE = re.compile(r" ?(?:[-–—~]|to|bis) ?")
_RANGE_START = re.compile(rf"{_RANGE.pattern}(?:\d[\d.,]* ?)?(?:{CURRENCY})")
_FEW = 3
_HAS_CENTS = re.compile(r"[.,]\d\d$")


def prepared(text: str) -> str:
    """A line for `find_amounts`, in which `34<sup>50</sup>` has become 34.50."""
    text = plain(text)
    for pattern in _SPLIT_CENTS:
        text = pattern.sub(_joined, text)
    # Other digits that touch can only be groups of thousands.
    text = _TOUCHING_DIGITS.sub("'", _INNER_EDGES.sub(r"\1", text))
    return _GAP.sub(lambda gap: EDGE if gap[0].strip(" ") else " ", text).strip()


def find_amounts(line: str, mark: str, before: str = "", after: str = "") -> list[Amount]:
    """The sums in a line, each judged by the words around it, which may be outside the line."""
    whole = f"{before}{EDGE}{line}{EDGE}{after}"
    flat, start, end = whole.replace(EDGE, " "), len(before) + 1, len(before) + 1 + len(line)
    numbers = [each for each in NUMBER.finditer(flat) if not _PERCENT.match(flat, each.end())]
    sums = list(_sums(flat, numbers))
    if not any(start <= each.number.start() < end for each in sums):
        own = [each for each in numbers if start <= each.start() < end]
        sums = sorted([*sums, *(_Sum(*each.span(), each) for each in own)], key=lambda s: s.start)
    gaps = zip([0, *(s.end for s in sums)], [*(s.start for s in sums), len(whole)], strict=True)
    labels = _labels([whole[slice(*gap)] for gap in gaps])
    return [
        Amount(_value(found, flat, start, mark), _standing(*label))
        for found, label in zip(sums, labels, strict=False)
        if start <= found.number.start() < end
    ]


def best_of(amounts: list[Amount]) -> Amount:
    """The one that stands best. It has no value if another stands as well, and differs."""
    standing = min((amount.standing for amount in amounts), default=Standing.PLAIN)
    # Among many sums, as in a whole product's box, "now" can be about anything.
    if standing == Standing.CURRENT and len(amounts) > _FEW:
        standing = Standing.PLAIN
    values = {amount.value for amount in amounts if amount.standing <= standing}
    is_clear = standing < Standing.NEVER and len(values) == 1
    return Amount(values.pop() if is_clear else None, standing)


class _Sum(NamedTuple):
    """Where a number and its currency are in a line."""

    start: int
    end: int
    number: re.Match[str]
    is_in_cents: bool = False


def _joined(match: re.Match[str]) -> str:
    whole, sign = match["whole"], match.groupdict().get("sign", "")
    return f"{whole}{',' if '.' in whole else '.'}{match['cents']}{sign}"


def _sums(line: str, numbers: list[re.Match[str]]) -> Iterator[_Sum]:
    """The numbers with a currency, and the other end of a range. A count or a size has none."""
    has_currency, taken = re.search(CURRENCY, line), 0
    for number in numbers:
        start, end = number.span()
        before = _SIGN_BEFORE.search(line, max(taken, start - 8), start)
        after = _SIGN_AFTER.match(line, end)
        if after and (rival := _BARE_NUMBER.match(line, after.end())):
            # One sign between two numbers: `3 $14.85`, `14,85 € 3 Stück`, or in doubt `3 € 14,85`.
            if before or not rival[1]:
                after = None
            elif not _HAS_CENTS.search(number[0]):
                yield _Sum(start, taken := end, number)
                continue
        cents = _CENT_SIGN.match(line, end)
        if not has_currency or (len(number[0]) < 3 and line.startswith("p", end)):
            cents = cents or _CENT_LETTERS.match(line, end)
        if before or after:
            taken = after.end() if after else end
            yield _Sum(before.start() if before else start, taken, number)
        elif cents:
            yield _Sum(start, taken := cents.end(), number, is_in_cents=True)
        elif _RANGE_START.match(line, end) or (taken and _RANGE.fullmatch(line, taken, start)):
            yield _Sum(start, taken := end, number)


def _value(found: _Sum, line: str, line_start: int, mark: str) -> float | None:
    start = line_start if line[line_start : found.start] == "-" else found.start
    words = re.split(r"\d", line[found.end : found.end + 12])[0]  # They may say "million".
    value = read_number(line[start : found.end] + words, mark)
    if value is None or not found.is_in_cents:
        return value
    # Shops write 0.85¢ for 85¢, and tariffs for less than a cent.
    return round(value / 100, 8) if value >= 1 else None


def _labels(gaps: list[str]) -> Iterator[tuple[str, str]]:
    """Each sum's words before it and after it, from the texts between the sums."""
    before = gaps[0]
    for gap in gaps[1:-1]:
        words, edge, rest = gap.lstrip(EDGE).partition(EDGE)
        # `$4 shipping $18`: the word goes with the next sum, unless something ties it to this one.
        is_tied = gap[:1] != EDGE or _NEVER_BEFORE.search(_spaced(before)) or words.strip() == "off"
        if edge and is_tied and _NEVER_AFTER.match(words):
            yield before, words
            before = rest
        else:
            yield before, f"{gap}0"
            before = gap
    yield before, gaps[-1]


def _standing(before: str, after: str) -> Standing:
    before, after = _spaced(before)[-80:], _spaced(after)[:80]
    if _NEVER_BEFORE.search(before) or _NEVER_AFTER.match(after):
        return Standing.NEVER
    if _SECONDARY_BEFORE.search(before) or _SECONDARY_AFTER.match(after):
        return Standing.SECONDARY
    return Standing.CURRENT if _CURRENT_BEFORE.search(before) else Standing.PLAIN


def _spaced(text: str) -> str:
    return _GAP.sub(" ", text)
