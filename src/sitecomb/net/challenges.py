"""Telling a firewall's browser check from the page that was asked for."""

import re

HEAD_BYTES = 16 * 1024

_TITLE = re.compile(
    rb"<title[^>]*>\s*(?:just a moment|one moment(?:, please)?|checking your browser[^<]{0,60}"
    rb"|attention required! \| cloudflare|pardon our interruption|ddos-guard|human verification"
    rb"|vercel security checkpoint|making sure you.{1,6}re not a bot)[\s.!]*(?:\xe2\x80\xa6)?<",
    re.IGNORECASE,
)
_WORDING = re.compile(
    rb"<title[^>]*>[^<]{0,80}(?:captcha|access denied|blocked|security check|verif|challenge)"
    rb"|checking your browser|verify (?:that )?you are (?:a )?human|are you a robot|cf[-_]chl"
    rb"|_incapsula_resource|captcha-delivery|px-captcha|enable javascript and cookies",
    re.IGNORECASE,
)


def is_challenge(head: bytes) -> bool:
    """Strict enough for a page, which may well be an article about captchas."""
    return _TITLE.search(head, 0, HEAD_BYTES) is not None


def may_be_challenge(head: bytes) -> bool:
    """For a body that is already known not to be what was asked for."""
    return is_challenge(head) or _WORDING.search(head, 0, HEAD_BYTES) is not None
