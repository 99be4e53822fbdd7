"""The rules of one robots.txt, by RFC 9309, and as lenient about its syntax as Google is."""

import codecs
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urljoin

from sitecomb.core.errors import FetchError
from sitecomb.core.resolver import resolve
from sitecomb.core.urls import normalize_escapes, origin_of, split
from sitecomb.core.usage import Usage, is_address, read_preferences

MAX_BYTES = 2**20  # RFC 9309 asks for at least 500 KiB.

# Google takes any name that starts with one of these, misspellings included.
_FIELDS = {
    "agent": r"user[-_ ]?agent",
    "allow": r"allow",
    "disallow": r"dis+all?ow|diasllow|disallaw",
    "sitemap": r"site-?map",
    "delay": r"crawl[-_ ]?delay",
    "content_signal": r"content[-_ ]?signal",
    "content_usage": r"content[-_ ]?usage",
    "license": r"licen[sc]e",
}
_NAME = "|".join(f"(?P<{field}>{names})" for field, names in _FIELDS.items())
# With no colon, a line must be just a name and one word.
_FIELD = re.compile(rf"(?:{_NAME})[\w-]*+(?:[ \t]*+:|[ \t]++(?=\S+$))", re.I | re.ASCII)
_LINE_END = re.compile(r"\r\n?|\n")
_BLANKS = " \t\v\f\xa0\ufeff"
_INDEX_PAGE = re.compile(r"/index\.htm[^/]*$")
_DOT_SEGMENT = re.compile(r"/\.\.?(?:[/?]|$)")
_MAX_LICENSES = 5


def is_endless_line(body: bytes) -> bool:
    """Whether most of what was read of a text is one unfinished line, in place of its rules."""
    is_text = len(body) >= MAX_BYTES and not body.lstrip().startswith(b"<")
    return is_text and not re.search(rb"[\r\n]", body[MAX_BYTES // 2 :])


class _Pattern(NamedTuple):
    """A path with wildcards. Its parts are the texts between them."""

    length: int
    parts: list[str]
    is_anchored: bool

    def matches(self, path: str) -> bool:
        """The leftmost place for each part is the best, so this never backtracks."""
        first, *others = self.parts
        if not path.startswith(first):
            return False
        if not others:
            return not self.is_anchored or path == first
        at = len(first)
        for part in others[:-1]:
            if (at := path.find(part, at)) < 0:
                return False
            at += len(part)
        last = others[-1]
        return path.endswith(last, at) if self.is_anchored else path.find(last, at) >= 0


class Robots:
    """The rules for one user agent. With no body, as for a missing file, all is allowed."""

    def __init__(self, url: str, product_token: str, body: bytes = b"") -> None:
        self.url = url
        self.failure: FetchError | None = None
        """Why a file that may exist was taken as missing."""
        self._body = body
        ours = product_token.lower()
        lines = _lines_by_agent(_decoded(body), ours)
        self.agent = product_token if ours in lines else "*"
        """Whose rules these are."""
        own = lines[self.agent.lower()]
        rules = [
            (pattern, field == "allow")
            for field in ("allow", "disallow")
            for value in own[field]
            for pattern in _patterns(value, is_allow=field == "allow")
        ]
        # The longest match decides, and `Allow` wins a tie.
        self._rules = sorted(rules, key=lambda rule: (rule[0].length, rule[1]), reverse=True)
        self.crawl_delay = max(map(_seconds, own["delay"]), default=0.0)
        self.sitemaps_as_written = [_printable(line) for line in lines[""]["sitemap"] if line]
        # What a site says of its text holds for us, unless it tells us otherwise.
        self._preferences = {
            field: [_scoped(line) for line in own[field] or lines["*"][field] or lines[""][field]]
            for field in ("content_signal", "content_usage")
        }
        licenses = own["license"] or lines["*"]["license"] or lines[""]["license"]
        links = (resolve(_printable(line), url) for line in licenses[:_MAX_LICENSES] if line)
        self._licenses = list(dict.fromkeys(link for link in links if link and is_address(link)))

    def for_agent(self, product_token: str) -> "Robots":
        return Robots(self.url, product_token, self._body)

    def allows(self, url: str) -> bool:
        if not self._rules:
            return True
        path = _path_to_match(url)
        # A server resolves `/a/../private`, so the rules must see that form too.
        has_dots = _DOT_SEGMENT.search(path)
        return self._allows_path(path) and (not has_dots or self._allows_path(_resolved(path)))

    def usage(self, url: str) -> Usage:
        """What it says about the use of one page. The lines with the longest path apply."""
        usage: Usage = {}
        for field, lines in self._preferences.items():
            if not lines:
                continue
            path = _path_to_match(url)
            matching = [(pattern.length, text) for pattern, text in lines if pattern.matches(path)]
            longest = max(matching, default=(0, ""))[0]
            usage[field] = read_preferences(text for length, text in matching if length == longest)
        usage["license"] = self._licenses.copy()
        return {key: value for key, value in usage.items() if value}

    @property
    def sitemaps(self) -> list[str]:
        return [self._absolute(line) for line in self.sitemaps_as_written]

    def _allows_path(self, path: str) -> bool:
        for pattern, is_allowed in self._rules:
            if path.startswith(pattern.parts[0]) and pattern.matches(path):
                return is_allowed or path == "/robots.txt"
        return True

    def _absolute(self, location: str) -> str:
        origin = origin_of(self.url)
        if origin and location.removeprefix("www.").startswith(f"{origin.site}/"):
            return f"{origin.scheme}://{location}"
        return location if "://" in location else resolve(location, self.url) or location


def _decoded(body: bytes) -> str:
    """A byte that is not UTF-8 is kept, as it stands for its own escape in a path."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = body.decode("utf-16", "replace")
    else:
        text = body.lstrip(codecs.BOM_UTF8).decode(errors="surrogateescape")
    if len(body) >= MAX_BYTES:  # Half a rule would be a wider rule.
        return text[: max(map(text.rfind, "\r\n")) + 1]
    return text


def _records(text: str) -> Iterator[tuple[str, str]]:
    for whole in _LINE_END.split(text):
        line = whole.partition("#")[0].strip(_BLANKS)
        if field := _FIELD.match(line):
            yield field.lastgroup or "", line[field.end() :].strip(_BLANKS)
        elif not whole.strip():
            yield "blank", ""


def _lines_by_agent(text: str, ours: str) -> dict[str, dict[str, list[str]]]:
    """The values of each field for `ours` and `*`, and under "" those that are for the whole file.

    Only a rule ends a run of User-agent lines. A record that the RFC does not know, such as
    Crawl-delay, does not, but is only for the agents that were named right above it.
    """
    lines = defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list))
    group: set[str] = set()
    above, previous, has_rules, is_apart = {""}, "", False, False
    for field, value in _records(text):
        if field == "blank":
            is_apart = True
            continue
        if field == "sitemap" or (field == "license" and is_apart):
            lines[""][field].append(value)
            continue
        if field == "agent":
            owners = _named(value, ours)
            group = owners if has_rules else group | owners
            above = above | owners if previous == "agent" else owners
            has_rules = False
        elif field in ("allow", "disallow"):
            has_rules, owners = True, group
        else:
            owners = above
        for owner in owners:
            lines[owner][field].append(value)
        previous, is_apart = field, False
    return lines


def _named(value: str, ours: str) -> set[str]:
    """Whatever follows the name, such as `/1.0`, is ignored. Some bots have digits in theirs."""
    if value.split(maxsplit=1)[:1] == ["*"]:
        return {"*"}
    tokens = (re.match(token, value.lower()) for token in ("[a-z_-]+", r"[\w-]+"))
    return {ours} & {token[0] for token in tokens if token}


def _patterns(value: str, *, is_allow: bool = False) -> Iterator[_Pattern]:
    """A rule's path, in each of the forms that it stands for. An empty one matches nothing."""
    path = normalize_escapes(value)
    forms = {path} - {""}
    if is_allow and (index := _INDEX_PAGE.search(path)):
        forms.add(f"{path[: index.start()]}/$")
    start, mark, query = path.partition("?")
    if mark:  # The RFC takes a URL in a query to be the same, escaped or not.
        spellings = ("://", "%3A%2F%2F")
        forms |= {f"{start}?{query.replace(*pair)}" for pair in (spellings, spellings[::-1])}
    for form in forms:
        parts = form.removesuffix("$").replace("$", "%24").split("*")
        yield _Pattern(len(form), parts, form.endswith("$"))


def _path_to_match(url: str) -> str:
    """A rule writes `%2A` and `%24` for the `*` and `$` of a URL."""
    return normalize_escapes(split(url)[1]).replace("*", "%2A").replace("$", "%24")


def _resolved(target: str) -> str:
    path, mark, query = target.partition("?")
    return urljoin("http://host/", f".{path}").removeprefix("http://host") + mark + query


def _scoped(line: str) -> tuple[_Pattern, str]:
    """A line of preferences may start with the path that it is for."""
    path, *preferences = line.split(maxsplit=1) if line.startswith(("/", "*")) else ("/", line)
    return max(_patterns(path)), _printable("".join(preferences))


def _seconds(value: str) -> float:
    number = re.match(r"\d*[.,]?\d+", value, re.ASCII)
    seconds = float(number[0].replace(",", ".")) if number else 0.0
    return seconds if math.isfinite(seconds) else 0.0


def _printable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace").replace("\0", "\ufffd")
