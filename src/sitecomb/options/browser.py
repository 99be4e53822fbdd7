"""Which engine fetches pages, and which Chrome it uses."""

import re
from dataclasses import dataclass
from os import PathLike
from typing import Literal, get_args

from sitecomb.options.fields import Options, one_of, option, path, whole_number

Engine = Literal["auto", "static", "cdp"]


def _cdp_url(value: object) -> object:
    if not isinstance(value, str) or not re.match(r"(?:http|ws)s?://\S+$", value):
        raise ValueError("must be a URL such as http://127.0.0.1:9222")
    return value


@dataclass(frozen=True, kw_only=True)
class ChromeOptions(Options):
    """Browser"""

    chrome: str | PathLike[str] | None = option(
        None, path, "The Chrome to start, if it is not found.", metavar="PATH", from_env=True
    )
    cdp_url: str | None = option(
        None, _cdp_url, "Use this running Chrome, and start none.", metavar="URL", secret=True
    )
    tabs: int = option(4, whole_number(1), "Pages that are rendered at once.", metavar="N")


@dataclass(frozen=True, kw_only=True)
class EngineOptions(ChromeOptions):
    """Browser"""

    engine: Engine = option(
        "auto",
        one_of(*get_args(Engine)),
        "static is HTTP alone, cdp renders in Chrome, auto renders what needs it.",
        metavar="ENGINE",
    )
