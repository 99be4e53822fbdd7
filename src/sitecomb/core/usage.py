"""`metadata["usage"]`: what a site says about how its text may be used."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

Usage = dict[str, Any]

_PREFERENCE_KEYS = {"Content-Signal": "content_signal", "Content-Usage": "content_usage"}
_FROM_ROBOTS_TXT = ("content_signal", "content_usage", "license")
_PREFERENCE = re.compile(r"(?<![\w-])([a-z][\w-]{0,39}) *= *\"?([\w-]{1,40})", re.ASCII)
_MAX_PREFERENCES, _MAX_URL_LENGTH = 20, 500
_REFUSALS = ("no", "n")
# `ai-train`, `ai-input`, `train-genai`, and the categories that take in every automated use.
_AI_USE = re.compile(r"(?:^|-)(?:gen)?ai(?:-|$)|^(?:tdm|bots|all)$")


def read_preferences(lines: Iterable[str]) -> dict[str, str]:
    """From lines such as `search=yes, ai-train=no`. Where they disagree, a refusal counts."""
    preferences: dict[str, str] = {}
    for line in lines:
        for use, answer in _PREFERENCE.findall(line.lower()):
            if preferences.get(use) not in _REFUSALS and len(preferences) < _MAX_PREFERENCES:
                preferences[use] = answer
    return preferences


def is_address(text: str) -> bool:
    """Each page repeats it, also to a model, so it must be short and cannot be a sentence."""
    return 0 < len(text) <= _MAX_URL_LENGTH and text.isprintable() and " " not in text


def tdm_usage(values: Mapping[str, str]) -> Usage:
    """From headers or <meta> elements, to which the TDM Reservation Protocol gives one form."""
    usage: Usage = {}
    if (reservation := values.get("tdm-reservation", "").strip()) in ("0", "1"):
        usage["tdm_reservation"] = reservation == "1"
    if is_address(policy := values.get("tdm-policy", "").strip()):
        usage["tdm_policy"] = policy
    return usage


def rule_usage(rules: Iterable[str]) -> Usage:
    """From the rules of a robots tag or header."""
    return {rule: True for rule in rules if rule in ("noai", "noimageai")}


def header_usage(headers: Mapping[str, str]) -> Usage:
    """From a response's headers, whose names are in any case, other than X-Robots-Tag."""
    usage = tdm_usage(headers)
    for name, key in _PREFERENCE_KEYS.items():
        lines = (value for each, value in headers.items() if each.lower() == name.lower())
        if preferences := read_preferences(lines):
            usage[f"{key}_header"] = preferences
    return usage


def add_usage(metadata: dict[str, Any], usage: Usage) -> None:
    """What is there already stays, as a page's own tags overrule its headers."""
    if usage:
        metadata["usage"] = usage | metadata.get("usage", {})


def with_robots_txt(usage: Usage, stated: Usage | None) -> Usage:
    """With what robots.txt says today, if that is known, in place of what it said."""
    if stated is None:
        return usage
    return stated | {key: value for key, value in usage.items() if key not in _FROM_ROBOTS_TXT}


def reservation_note(usage: Usage) -> str:
    """A sentence with the statements that reserve the text against AI use, if there are any."""
    found = [
        f"{name}: {use}={answer}"
        for name, key in _PREFERENCE_KEYS.items()
        for use, answer in (*usage.get(key, {}).items(), *usage.get(f"{key}_header", {}).items())
        if answer in _REFUSALS and _AI_USE.search(use)
    ]
    flags = {"tdm_reservation": "TDM-Reservation: 1", "noai": "noai"}
    found += (text for key, text in flags.items() if usage.get(key))
    statements = "; ".join(dict.fromkeys(found))
    return statements and f"the site reserves its text against AI use ({statements})"
