"""Detecting a firewall's bot challenge that is served in place of a page."""

import re
from collections.abc import Mapping

from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.net.response import Response

HEAD_BYTES = 16 * 1024

_TITLE = re.compile(
    rb"<title[^>]*>\s*(?:just a moment|one moment(?:, please)?|checking your browser[^<]{0,60}"
    rb"|attention required! \| cloudflare|pardon our interruption|ddos-guard|human verification"
    rb"|vercel security checkpoint|making sure you.{1,6}re not a bot)[\s.!]*(?:\xe2\x80\xa6)?<",
    re.IGNORECASE,
)
_WORDING = re.compile(
    rb"<title[^>]*>\s*(?:captcha|access denied|(?:request |access )?blocked|security check)[\s.!]*<"
    rb"|checking your browser|verify (?:that )?you(?: are|.{1,6}re) (?:(?:a )?human|not a robot)"
    rb"|are you a robot|cf[-_]chl|_incapsula_resource|captcha-delivery|px-captcha"
    rb"|enable javascript and cookies",
    re.IGNORECASE,
)
_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


class BotChallenge(FetchError):
    """A firewall wants proof of a human. A plain refusal is an ordinary FetchError."""


def announces_challenge(headers: Mapping[str, str]) -> bool:
    return any(name in headers for name in _HEADERS)


def refuse_challenge(page: Response) -> None:
    """Strict enough for a page, which may well be an article about captchas."""
    if _TITLE.search(page.body, 0, HEAD_BYTES):
        raise BotChallenge(Reason.BLOCKED, "blocked by a bot challenge", page.status)


def may_be_challenge(head: bytes) -> bool:
    """For a body that is already known not to be what was requested."""
    return any(pattern.search(head, 0, HEAD_BYTES) for pattern in (_TITLE, _WORDING))
