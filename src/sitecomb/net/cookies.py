"""The cookies of one run, which exist only in memory.

The standard library parses them. Its policy for sending them is not used, as it knows no public
suffixes, shares cookies among ports, and has no limits.
"""

import email.message
import http.cookiejar
import re
import time
import urllib.request
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, cast

from sitecomb.core.domains import have_same_owner
from sitecomb.core.urls import Origin

MAX_COOKIES = 300
# Servers commonly answer 400 to a header line of more than 8 KiB.
MAX_HEADER_BYTES = 7000
_MAX_COOKIE_BYTES = 4096  # As in browsers.

_SIGN_OUT = re.compile(
    r"(?:[/=?&]|[/=](?:user|customer|account|member|session|do|wp)[_.-]?)"
    r"(?:(?:log|sign)[_-]?(?:out|off)|abmelden|ausloggen|d(?:e|%C3%A9)connexion|cerrar[_-]?sesion"
    r"|uitloggen|afmelden|wyloguj|logga[_-]?ut|sair|salir|esci)(?:\.\w+)?/?(?:$|[?&;=])",
    re.IGNORECASE,
)
_PREFERENCE = re.compile(
    r"(?:^|[\W_])(?:lang|language|lng|locale|culture|i18n|currency|country|region)(?:$|[\W_])"
    r"|^(?:view|theme|layout|mobile|print|sort|order|googtrans)(?:[_-]?(?:mode|by|view))?$",
    re.IGNORECASE,
)


class CookieId(NamedTuple):
    """Where a cookie is sent, and its name. A later cookie with the same id replaces it."""

    domain: str
    """With a leading dot if it covers subdomains."""
    port: int | None
    path: str
    name: str

    def covers(self, origin: Origin) -> bool:
        name = self.domain.removeprefix(".")
        return origin.port == self.port and (
            origin.host == name
            or (
                name != self.domain
                and origin.host.endswith(self.domain)
                and have_same_owner(origin.host, name)
            )
        )

    def covers_path(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


@dataclass(frozen=True)
class Cookie:
    """A cookie, or with an `expires` in the past the deletion of one."""

    id: CookieId
    value: str | None = field(repr=False)
    """None if it was set with no `=`."""
    secure: bool = False
    http_only: bool = False
    expires: float | None = None

    @classmethod
    def from_stdlib(cls, cookie: http.cookiejar.Cookie, domain: str, origin: Origin) -> Self:
        """A cookie of an https site is never sent over http, whatever its own flag says."""
        flags = ("HttpOnly", "httponly", "HTTPOnly", "Httponly", "HTTPONLY")
        return cls(
            CookieId(domain, origin.port, cookie.path or "/", cookie.name),
            cookie.value,
            secure=cookie.secure or origin.scheme == "https",
            http_only=any(map(cookie.has_nonstandard_attr, flags)),
            expires=cookie.expires if (cookie.expires or 0) > 0 else None,
        )

    @property
    def pair(self) -> str:
        return self.id.name if self.value is None else f"{self.id.name}={self.value}"

    @property
    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


def is_sign_out(target: str) -> bool:
    """Whether a path and query look as if requesting them would end the session."""
    return _SIGN_OUT.search(target) is not None


class CookieJar:
    """A bounded set of cookies. Its origins are those that are really requested."""

    def __init__(self) -> None:
        self._cookies: dict[CookieId, Cookie] = {}
        """The least recently set first."""
        self._from_user: set[CookieId] = set()
        self._initial: set[CookieId] | None = None

    def load(self, cookies: Iterable[http.cookiejar.Cookie], site: Origin) -> int:
        """Add those of a browser's cookies that belong to `site`, and count them."""
        count, apex = 0, site.host.removeprefix("www.")
        for each in cookies:
            # wget writes a port that is not the default.
            domain = each.domain.removesuffix(f":{site.port}")
            cookie, host = Cookie.from_stdlib(each, domain, site), domain.removeprefix(".")
            is_below = f".{host}".endswith(f".{apex}") and (
                host in (apex, site.host) or have_same_owner(host, site.host)
            )
            is_usable = not cookie.is_expired and cookie.pair.isprintable()
            if is_usable and (is_below or cookie.id.covers(site)):
                self._cookies[cookie.id] = cookie
                self._from_user.add(cookie.id)
                count += 1
        return count

    def end_start_page(self) -> None:
        """The cookies so far are the session and the preferences that the run keeps."""
        self._initial = set(self._cookies)

    def for_origin(self, origin: Origin) -> list[Cookie]:
        """The cookies for any path on `origin`."""
        return [
            cookie
            for cookie in self._cookies.values()
            if cookie.id.covers(origin)
            and (origin.scheme == "https" or not cookie.secure)
            and not cookie.is_expired
        ]

    def accepts(self, cookie: Cookie) -> bool:
        """A link must not sign the user out, nor switch the language of all later pages."""
        if cookie.id in self._from_user and (cookie.is_expired or not cookie.value):
            return False
        return self._initial is None or not _PREFERENCE.search(cookie.id.name)

    def put(self, cookie: Cookie, origin: Origin) -> None:
        """Add, replace or delete a cookie that `origin` has set."""
        if len(cookie.pair) > _MAX_COOKIE_BYTES or not cookie.pair.isprintable():
            return
        self._cookies.pop(cookie.id, None)
        if not cookie.is_expired:
            self._cookies[cookie.id] = cookie
            self._evict(origin)

    def _evict(self, origin: Origin) -> None:
        """Drop the oldest cookies, and last those that are likely to be the session."""

        def importance(cookie: Cookie) -> tuple[bool, bool]:
            return cookie.id in (self._initial or ()), cookie.http_only

        def droppable(cookies: Iterable[Cookie]) -> list[Cookie]:
            return sorted((c for c in cookies if c.id not in self._from_user), key=importance)

        sent = self.for_origin(origin)
        excess = sum(len(cookie.pair) + len("; ") for cookie in sent) - MAX_HEADER_BYTES
        for cookie in droppable(sent)[:-1] if excess > 0 else ():
            if excess > 0:
                excess -= len(self._cookies.pop(cookie.id).pair) + len("; ")
        if len(self._cookies) > MAX_COOKIES + len(self._from_user):
            del self._cookies[droppable(self._cookies.values())[0].id]


class CookieChain:
    """The cookies of one request and its redirects: the jar's, and those that it did not accept."""

    def __init__(self, jar: CookieJar, own: CookieJar | None = None) -> None:
        self.has_received = False
        self._jar = jar
        self._own = own or CookieJar()
        self._deleted: set[CookieId] = set()
        """A site may delete a stale cookie that the jar keeps, and redirect until it is gone."""

    def to_send(self, origin: Origin, path: str) -> list[Cookie]:
        found = {c.id: c for jar in (self._jar, self._own) for c in jar.for_origin(origin)}
        due = (c for c in found.values() if c.id.covers_path(path) and c.id not in self._deleted)
        return sorted(due, key=lambda cookie: -len(cookie.id.path))

    def receive(self, origin: Origin, path: str, set_cookie_headers: Iterable[str]) -> None:
        for header in set_cookie_headers:
            self.has_received = True
            for cookie in _SetCookieParser(header).cookies(origin, path):
                if cookie.id.covers(origin):
                    (self._deleted.add if cookie.is_expired else self._deleted.discard)(cookie.id)
                    (self._jar if self._jar.accepts(cookie) else self._own).put(cookie, origin)


class _SetCookieParser(http.cookiejar.CookieJar):
    """One Set-Cookie header, in the standard library's hands. It stands in for the response too."""

    def __init__(self, header: str) -> None:
        super().__init__()
        self._headers = email.message.Message()
        self._headers["Set-Cookie"] = header
        self._deleted: list[tuple[Any, ...]] = []

    def info(self) -> email.message.Message:
        return self._headers

    def clear(self, *domain_path_name: Any) -> None:
        """This is how `make_cookies` reports a cookie that has expired."""
        self._deleted.append(domain_path_name)

    def cookies(self, origin: Origin, path: str) -> Iterator[Cookie]:
        def domain(parsed: str) -> str:
            # The library's name for the host itself may have ".local" added.
            return parsed if parsed.startswith(".") and parsed[1:] != alone else origin.host

        alone = origin.host if "." not in origin.host or origin.host[-1].isdecimal() else None
        request = urllib.request.Request(f"{origin}{path}")
        for each in self.make_cookies(cast("Any", self), request):
            cookie = Cookie.from_stdlib(each, domain(each.domain), origin)
            # A server on http that says Secure is behind a proxy, or on localhost.
            yield replace(cookie, secure=origin.scheme == "https")
        for parsed, cookie_path, name in self._deleted:
            yield Cookie(CookieId(domain(parsed), origin.port, cookie_path, name), "", expires=0)
